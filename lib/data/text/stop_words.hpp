#pragma once

#include <string>
#include <vector>

#include "lib/base/diagnostics.hpp"

namespace equirun::text {

/// The terms of `list` and of the file `extra`, distinct and in byte order.
/// `list` is "auto" for English and Chinese, "none", or a file; `extra` may be empty. Files pass through the tokenizer,
/// so words may be separated and capitalised in any way. A # starts a comment that runs to the end of its line.
/// For `main_encoding`, see io::open_side_file.
std::vector<std::string> load_stop_words(const std::string& list, const std::string& extra,
                                         io::Warnings& warnings, const std::string& main_encoding = "auto");

/// Whether `word` is a Chinese bigram that only joins a particle or a pronoun, such as 的, to its neighbour.
bool straddles_particle(std::string_view word);

}  // namespace equirun::text
