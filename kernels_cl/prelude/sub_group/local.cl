// The form that any device can run. Each item is a sub-group of its own, so the functions of group/ pass everything
// through local memory.
#pragma once

#define HAS_BALLOT 0
#define shuffle_xor(x, mask) (x)
#define sub_group_sync() group_barrier()
