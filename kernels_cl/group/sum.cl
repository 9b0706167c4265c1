// group_scan() for counts.
#pragma once
#include "prelude/prelude.cl"

typedef u32 Sum;
#define identity() 0U
#define join(a, b) ((a) + (b))
#include "group/scan.cl"
