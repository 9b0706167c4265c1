#pragma once

#include <cstdint>
#include <equirun/topics.hpp>
#include <vector>

namespace equirun::topics {

enum class Part { training, held_out };

/// A corpus split into training and held-out tokens, with the model's constants. It copies no pair.
class Problem {
 public:
  /// Validates both, and refers to them from then on.
  Problem(const Corpus& corpus, const TopicOptions& options);

  [[nodiscard]] const Corpus& corpus() const { return corpus_; }
  [[nodiscard]] const TopicOptions& options() const { return options_; }
  [[nodiscard]] std::size_t documents() const { return corpus_.documents(); }
  [[nodiscard]] std::size_t words() const { return corpus_.vocabulary_size; }
  [[nodiscard]] std::size_t topics() const { return options_.topics; }

  /// Whether a pair's own share is taken out, as in LDA.
  [[nodiscard]] bool corrected() const { return options_.method == TopicMethod::lda_stream; }
  [[nodiscard]] double alpha() const { return corrected() ? options_.alpha : plsa_floor; }
  [[nodiscard]] double beta() const { return corrected() ? options_.beta : plsa_floor; }

  /// Throws InputError unless the corpus, the result and `working_bytes` fit in the host's memory together.
  void require_memory(std::uint64_t working_bytes) const;

  /// The tokens of `part` in the documents before `document`.
  [[nodiscard]] std::uint64_t tokens_before(Part part, std::size_t document) const {
    return in_part(part, token_offsets_[document]);
  }
  [[nodiscard]] std::uint64_t tokens(Part part) const { return tokens_before(part, documents()); }
  [[nodiscard]] std::uint64_t tokens(Part part, std::size_t document) const {
    return tokens_before(part, document + 1) - tokens_before(part, document);
  }
  [[nodiscard]] std::uint32_t pairs(Part part, std::size_t document) const {
    return part == Part::training ? lengths_[document].training : lengths_[document].held_out;
  }

  /// Calls visit(word, count) for each word with tokens in `part`, in ascending order.
  template <class Visit>
  void for_each_pair(Part part, std::size_t document, const Visit& visit) const {
    std::uint64_t position = token_offsets_[document];
    std::uint64_t before = in_part(part, position);
    for (const Pair pair : corpus_.document(document)) {
      position += pair.count;
      const std::uint64_t after = in_part(part, position);
      if (after > before) visit(pair.word, static_cast<std::uint32_t>(after - before));
      before = after;
    }
  }

 private:
  // Keeps an unseen word's perplexity finite, and a product of two floors and 1 / tokens a normal float.
  static constexpr double plsa_floor = 0x1p-30;
  static constexpr std::uint64_t million = 1'000'000;

  struct Lengths {
    std::uint32_t training;
    std::uint32_t held_out;
  };

  /// How many of the corpus's first `tokens` belong to `part`. The held-out ones are evenly spaced.
  [[nodiscard]] std::uint64_t in_part(Part part, std::uint64_t tokens) const {
    const std::uint64_t held_out = tokens * held_out_per_million_ / million;
    return part == Part::held_out ? held_out : tokens - held_out;
  }

  const Corpus& corpus_;
  const TopicOptions& options_;
  std::uint64_t held_out_per_million_ = 0;
  std::vector<std::uint64_t> token_offsets_;
  std::vector<Lengths> lengths_;
};

}  // namespace equirun::topics
