#pragma once

#include <equirun/message.hpp>
#include <memory>
#include <stdexcept>

#pragma GCC visibility push(default)
namespace equirun {

/// Base of everything equirun throws. The message is fit to show to a user.
class Error : public std::runtime_error {
 public:
  explicit Error(const Message& message)
      : std::runtime_error(message), message_(std::make_shared<Message>(message)) {}

  [[nodiscard]] const Message& message() const { return *message_; }

 private:
  std::shared_ptr<const Message> message_;  // Copying an exception must not throw.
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

/// A context's `stop` ended the work.
class Stopped : public Error {
 public:
  Stopped() : Error("the work was stopped") {}
};

}  // namespace equirun
#pragma GCC visibility pop
