// Turns the words that a reader found into a corpus's vocabulary.
#pragma once

#include <cstdint>
#include <equirun/read_corpus.hpp>
#include <span>
#include <string_view>

#include "lib/base/diagnostics.hpp"

namespace equirun::corpus {

/// The documents were read, and none has a word that counts.
class NoWords : public InputError {
 public:
  NoWords(io::Place place, const std::string& why, std::size_t count)
      : InputError(place.text() + ": " + why), documents(count) {}

  std::size_t documents;
};

/// Limits on document frequency, both inclusive. These drop nothing.
struct FrequencyLimits {
  std::uint32_t min_df = 1;
  double max_df = 1;

  [[nodiscard]] bool too_rare(std::uint32_t frequency) const { return frequency < min_df; }
  [[nodiscard]] bool too_common(std::uint32_t frequency, std::size_t documents) const {
    return frequency / static_cast<double>(documents) > max_df;
  }
};

/// The limits that were given, or else the defaults for that many documents, or a model's if those are milder.
FrequencyLimits frequency_limits(const ReadOptions& options, std::size_t documents);

/// The pairs come as indices into `names`, each once in a row. Keeps the words within `limits`, in byte order,
/// and renumbers the pairs to match. With `known`, its words come first, and the others follow only if it may grow.
/// Throws InputError naming `path` if no word is left.
void choose_vocabulary(Corpus& corpus, std::span<const std::string_view> names, FrequencyLimits limits,
                       const std::optional<KnownWords>& known, std::string_view path, unsigned threads);

/// Gives counts the known vocabulary: by name if they have names, and otherwise by index.
void adopt_vocabulary(Corpus& counts, const KnownWords& known, std::string_view path, unsigned threads);

}  // namespace equirun::corpus
