// Flags that several commands take.
#pragma once

#include <equirun/read_corpus.hpp>
#include <equirun/runtime/device.hpp>

#include "tools/equirun/console.hpp"
#include "tools/equirun/flags.hpp"

namespace equirun::cli {

struct DeviceChoice {
  std::string selector;  ///< Empty unless --device was given.
  DeviceOptions options;
};

void add_console_flags(const Flags& flags, Console& console);
/// `default_device` is for the help text.
void add_device_flags(const Flags& flags, DeviceChoice& choice, const std::string& default_device);
void add_corpus_flags(const Flags& flags, ReadOptions& options);

}  // namespace equirun::cli
