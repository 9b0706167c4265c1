#pragma once

#include <string>
#include <vector>

#include "lib/data/corpus/budget.hpp"
#include "lib/data/corpus/phrases.hpp"
#include "lib/data/corpus/vocabulary.hpp"

namespace equirun::corpus {

/// Fills `phrases` with the runs of two to four words whose parts go together with an NPMI of at least `threshold`.
/// Once the documents are joined, each is within `limits`. Returns their names in byte order.
std::vector<std::string> find_phrases(const TokenRows& rows, double threshold, FrequencyLimits limits,
                                      const Budget& budget, PhraseSet& phrases);

}  // namespace equirun::corpus
