// A driver's threads do not follow fork(), so in the child its calls would wait for ever.
#pragma once

namespace equirun::detail {

/// Whether a driver was started by a process that this one was forked from.
bool is_forked();

/// Throws DeviceError if so.
void require_unforked();

/// Before each call that may start a driver. It includes require_unforked().
void note_driver_use();

}  // namespace equirun::detail
