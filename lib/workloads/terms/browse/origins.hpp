#pragma once

#include "lib/workloads/terms/browse/browse.hpp"

namespace equirun::terms {

/// For each byte of `normalized`, which a Tokenizer made of `text`, the bytes of `text` that it came from.
/// The tokenizer keeps no such map, as indexing has no use for one, so this aligns its input with its output.
std::vector<TextRange> origins(std::string_view text, std::string_view normalized);

}  // namespace equirun::terms
