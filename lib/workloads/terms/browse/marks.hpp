#pragma once

#include <span>

#include "lib/workloads/terms/browse/browse.hpp"
#include "lib/workloads/terms/query.hpp"

namespace equirun::terms {

/// Where `text` holds any of the phrases: in order, with those that touch joined.
std::vector<TextRange> find_marks(std::string_view text, std::span<const Phrase> phrases);

}  // namespace equirun::terms
