#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace equirun {

/// Base of everything equirun throws. The message is fit to show to a user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file, an option or an argument is wrong. The message is one line.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A device is missing, or it or its driver failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The driver could not give memory, although the budget had room. Smaller pieces may do.
class DeviceMemoryError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The operating system failed us, as with a full disk.
class SystemError : public Error {
 public:
  using Error::Error;
};

}  // namespace equirun
#pragma GCC visibility pop
