// The man page and the shells' completions, from the declarations that give --help, so that they cannot drift apart.
#pragma once

#include <span>
#include <string>

#include "tools/equirun/cli/flags.hpp"

namespace equirun::cli {

/// In roff.
std::string manual_page(const CommandSyntax& top);

/// What may complete the last of `words`: a line for each, with any description after a tab. None for a file's name.
std::string completions(const CommandSyntax& top, std::span<const std::string> words);

}  // namespace equirun::cli
