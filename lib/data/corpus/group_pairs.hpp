#pragma once

#include <cstdint>
#include <equirun/corpus.hpp>

#include "lib/data/corpus/budget.hpp"

namespace equirun::corpus {

/// Moves the pairs into rows, given each one's document. Sets the offsets up to the last document that has a
/// pair. In memory it works in place; on disk it needs room for a copy.
void group_by_document(Corpus& corpus, HostArray<std::uint32_t> documents, const Budget& budget);

}  // namespace equirun::corpus
