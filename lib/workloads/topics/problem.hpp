#pragma once

#include <array>
#include <cstdint>
#include <equirun/topics.hpp>
#include <functional>
#include <numeric>
#include <vector>

namespace equirun::topics {

enum class Part { training, held_out };

/// Updating and inferring start from a model. Inferring does not change its word table.
enum class Goal { fit, update, infer };

constexpr bool stores_shares(TopicMethod method) {
  return method == TopicMethod::lda_cvb || method == TopicMethod::lda_cvb0;
}

inline bool has_active_sets(const TopicOptions& options) {
  return options.topics >= 16 && !options.double_precision &&
         (options.method == TopicMethod::lda_stream || options.method == TopicMethod::plsa_sparse);
}

/// The slots of an active set come in vectors of this many.
inline constexpr std::size_t vector_slots = 16;

/// A range of documents. Float sums never cross a shard's boundary, so the boundaries affect the result's bits. The type
/// also serves for other ranges of rows.
struct Shard {
  std::size_t first;
  std::size_t end;
};

struct Priors {
  std::vector<double> alpha;
  double beta = 0;

  [[nodiscard]] double alpha_total() const { return std::accumulate(alpha.begin(), alpha.end(), 0.0); }
};

/// The documents that have one number of training tokens.
struct LengthClass {
  std::uint64_t length = 0;
  std::uint64_t documents = 0;
  std::uint64_t held_out_tokens = 0;
};

/// A corpus split into training and held-out tokens, with the model's constants. It copies no pair.
class Problem {
 public:
  /// Validates the corpus and the options, and keeps references to the corpus and the model. The model overrides the
  /// options.
  Problem(const Corpus& corpus, TopicOptions options, Goal goal = Goal::fit,
          const TopicModel* model = nullptr, const Context& context = Context::reference());

  [[nodiscard]] const Corpus& corpus() const { return corpus_; }
  [[nodiscard]] const TopicOptions& options() const { return options_; }
  [[nodiscard]] const HostContext& context() const { return context_; }
  [[nodiscard]] const Ranks& ranks() const { return ranks_; }
  [[nodiscard]] distributed::World& world() const { return ranks_.internals(); }
  [[nodiscard]] Goal goal() const { return goal_; }
  /// Null in a fit.
  [[nodiscard]] const TopicModel* model() const { return model_; }
  [[nodiscard]] std::size_t documents() const { return corpus_.documents(); }
  [[nodiscard]] std::size_t words() const { return corpus_.vocabulary_size; }
  [[nodiscard]] std::size_t topics() const { return options_.topics; }

  /// Whether a pair's own share is subtracted from the counts before it is updated, as in LDA.
  [[nodiscard]] bool corrected() const { return workload_name(options_.method) == "lda"; }
  [[nodiscard]] bool collapsed() const { return stores_shares(options_.method); }
  [[nodiscard]] bool active() const { return options_.active_sets.value_or(false); }
  [[nodiscard]] bool extrapolates() const { return options_.momentum > 0; }
  /// How often `stream` corrects its guess at a pair's share: see kernels_cl/topics/pair.cl. Other methods take 0.
  [[nodiscard]] unsigned steps() const { return steps_; }
  [[nodiscard]] const Priors& first_priors() const { return priors_; }
  /// Added to the word table in every sweep: an updated model's counts, and the seed words'. It may be empty.
  [[nodiscard]] const Matrix& pseudo_counts() const { return pseudo_counts_; }
  [[nodiscard]] double pseudo_count_total() const { return pseudo_count_total_; }
  /// For each seeded topic, its words.
  [[nodiscard]] const std::vector<std::vector<std::uint32_t>>& seeds() const { return seeds_; }

  [[nodiscard]] std::uint64_t memory_limit() const;
  /// The limit, less what the corpus and the result take.
  [[nodiscard]] std::uint64_t spare_memory() const { return memory_limit() - own_memory(); }
  /// Throws InputError if `working_bytes` exceeds spare_memory().
  void require_memory(std::uint64_t working_bytes) const;
  [[nodiscard]] bool result_on_disk() const;
  /// How many rows of a table the host handles at a time. It is the same on every rank.
  [[nodiscard]] std::size_t piece_rows() const { return piece_rows_; }

  /// The tokens of `part` in the documents before `document`.
  [[nodiscard]] std::uint64_t tokens_before(Part part, std::size_t document) const {
    return in_part(part, token_offsets_[document]);
  }
  [[nodiscard]] std::uint64_t tokens(Part part) const { return tokens_before(part, documents()); }
  [[nodiscard]] std::uint64_t tokens(Part part, std::size_t document) const {
    return tokens_before(part, document + 1) - tokens_before(part, document);
  }
  [[nodiscard]] std::uint64_t pairs_before(Part part, std::size_t document) const {
    if (held_out_per_million_ == 0) return part == Part::training ? corpus_.offsets[document] : 0;
    return pair_offsets_[static_cast<std::size_t>(part)][document];
  }
  [[nodiscard]] std::uint32_t pairs(Part part, std::size_t document) const {
    return static_cast<std::uint32_t>(pairs_before(part, document + 1) - pairs_before(part, document));
  }
  /// The vectors of the active sets of the documents before `document`.
  [[nodiscard]] std::uint64_t vectors_before(std::size_t document) const { return vector_offsets_[document]; }
  /// Where documents lie in the tables that have a row for each, or for each vector of their active sets.
  [[nodiscard]] Shard document_rows(Shard documents) const {
    return active() ? Shard{vectors_before(documents.first), vectors_before(documents.end)} : documents;
  }
  /// Where they lie in the table that has a row for each training pair.
  [[nodiscard]] Shard share_rows(Shard documents) const {
    return {pairs_before(Part::training, documents.first), pairs_before(Part::training, documents.end)};
  }
  /// In ascending order of length.
  [[nodiscard]] const std::vector<LengthClass>& lengths() const { return lengths_; }
  /// Those with training tokens.
  [[nodiscard]] std::size_t filled_documents() const {
    return documents() - (lengths_.front().length == 0 ? lengths_.front().documents : 0);
  }
  /// A binary search: `holds` must be true up to some document, and false after it.
  template <class Holds>
  [[nodiscard]] std::size_t last_document_where(const Holds& holds) const {
    std::size_t low = 0;
    for (std::size_t high = documents(); high - low > 1;) {
      const std::size_t middle = low + (high - low) / 2;
      (holds(middle) ? low : high) = middle;
    }
    return low;
  }
  /// Each word's training tokens. Inference has none.
  [[nodiscard]] const std::vector<std::uint64_t>& word_counts() const { return word_counts_; }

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
  static constexpr std::uint64_t million = 1'000'000;

  /// How many of the corpus's first `tokens` belong to `part`. The held-out ones are evenly spaced.
  [[nodiscard]] std::uint64_t in_part(Part part, std::uint64_t tokens) const {
    const std::uint64_t held_out = tokens * held_out_per_million_ / million;
    return part == Part::held_out ? held_out : tokens - held_out;
  }

  [[nodiscard]] std::uint64_t doc_topic_bytes() const;
  [[nodiscard]] std::uint64_t own_memory() const;
  [[nodiscard]] std::size_t agree_on_piece_rows() const;
  [[nodiscard]] double mean_length() const;
  [[nodiscard]] bool annealing_pays() const;
  void adopt_model();
  void choose_priors();
  void split_tokens();
  void count_lengths();
  void count_words();
  void size_active_sets();
  void fill_pseudo_counts();
  [[nodiscard]] unsigned choose_steps() const;

  const Corpus& corpus_;
  TopicOptions options_;
  Goal goal_;
  const TopicModel* model_;
  HostContext context_;
  Ranks ranks_;
  std::size_t piece_rows_ = 1;
  Priors priors_;
  Matrix pseudo_counts_;
  double pseudo_count_total_ = 0;
  std::vector<std::vector<std::uint32_t>> seeds_;
  std::uint64_t held_out_per_million_ = 0;
  std::vector<std::uint64_t> token_offsets_;
  std::array<std::vector<std::uint64_t>, 2> pair_offsets_;  // Only if tokens are held out.
  std::vector<std::uint64_t> vector_offsets_;
  std::vector<LengthClass> lengths_;
  std::vector<std::uint64_t> word_counts_;
  unsigned steps_ = 0;
};

/// Calls visit(document, worker) for every document, on one thread in order, and releases the pairs behind it.
void for_each_document(const Corpus& corpus, unsigned threads,
                       const std::function<void(std::size_t document, unsigned worker)>& visit);

}  // namespace equirun::topics
