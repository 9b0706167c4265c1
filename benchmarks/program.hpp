#pragma once

#include <cstdio>
#include <exception>

#include "lib/base/option_builder.hpp"
#include "tools/equirun/cli/flags.hpp"

namespace equirun::benchmarks {

/// Parses the flags that `declare` adds, and runs `body`. Returns the exit status, after printing any error.
inline int run_program(int argc, char** argv, const std::string& summary,
                       const std::function<void(cli::Flags&, OptionBuilder&)>& declare,
                       const std::function<void()>& body) {
  const auto declare_all = [&](cli::Flags flags) {
    OptionBuilder add("Options");
    declare(flags, add);
    flags.add(add.list);
  };
  try {
    if (cli::parse_arguments({argv[0], summary}, {argv + 1, argv + argc}, declare_all)) body();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}

}  // namespace equirun::benchmarks
