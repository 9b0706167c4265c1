#pragma once

#include <array>
#include <cstdint>
#include <equirun/corpus.hpp>
#include <equirun/document_topics.hpp>
#include <equirun/matrix.hpp>
#include <equirun/read_corpus.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

enum class TopicMethod { lda_stream, lda_cvb, lda_cvb0, plsa_sparse, plsa_dense };

inline constexpr std::array topic_methods{TopicMethod::lda_stream, TopicMethod::lda_cvb,
                                          TopicMethod::lda_cvb0, TopicMethod::plsa_sparse,
                                          TopicMethod::plsa_dense};

/// "lda" or "plsa".
std::string_view workload_name(TopicMethod method);
/// Such as "stream" or "sparse".
std::string_view method_name(TopicMethod method);

/// How a model came about. The sizes count its updates too, and the rest is of the latest training.
struct TopicTraining {
  std::uint64_t documents = 0;
  std::uint64_t pairs = 0;
  std::uint64_t tokens = 0;  ///< The held-out ones too.
  std::uint32_t updates = 0;
  std::uint64_t seed = 0;
  std::uint32_t iterations = 0;
  double holdout = 0;
  double training_perplexity = 0;
  std::optional<double> perplexity;  ///< Of the held-out tokens.
  std::string digest;                ///< Of the word and document weights.
};

struct TopicModel {
  TopicMethod method = TopicMethod::lda_stream;
  bool double_precision = false;
  /// The priors, alpha with a value for each topic. In PLSA they are a tiny floor.
  std::vector<double> alpha;
  double beta = 0;
  /// Words by topics: beta plus the word's expected count in the topic.
  Matrix word_topic;
  /// As in Corpus.
  std::vector<std::string> words;
  std::uint32_t first_word_id = 0;
  WordFilter filter;
  TopicTraining training;
  /// topic_coherence, on the corpus that gave the topic most of its tokens. A model of format version 1 has none.
  std::vector<double> coherence;

  [[nodiscard]] std::size_t topics() const { return word_topic.columns(); }
  [[nodiscard]] std::string word_name(std::size_t word) const;

  /// Throws InputError if the sizes disagree, or a weight or a prior is not a positive number.
  void validate() const;
};

/// For ReadOptions::known. With `grow`, the corpus may add words, as update_topics allows.
KnownWords known_words(const TopicModel& model, bool grow = false);

struct TopicSummary {
  double share = 0;  ///< Of all tokens.
  std::vector<std::string> words;
  std::vector<float> probabilities;
  std::optional<double> coherence;
  /// The share of its `diversity_words` likeliest words that are among no other topic's.
  double diversity = 0;
  bool empty = false;  ///< It holds less than one token.
  std::optional<std::size_t>
      copy_of;  ///< An earlier topic, from which it differs in under a tenth of its tokens.

  [[nodiscard]] bool filled() const { return !empty && !copy_of; }
};

inline constexpr std::size_t default_top_words = 10;
inline constexpr std::size_t coherence_words = 10;
inline constexpr std::size_t diversity_words = 25;

/// The indices of each topic's `top` likeliest words; of equals, the earlier in the vocabulary comes first.
std::vector<std::vector<std::uint32_t>> top_words(const TopicModel& model, std::size_t top,
                                                  unsigned threads = 0);

/// For each topic, the mean NPMI of the pairs of its `coherence_words` likeliest words, by the documents that
/// hold them: from -1, never together, to 1, never apart. The corpus has the model's vocabulary.
std::vector<double> topic_coherence(const TopicModel& model, const Corpus& corpus, unsigned threads = 0);

/// Describes each topic by its `top` likeliest words.
std::vector<TopicSummary> summarize(const TopicModel& model, std::size_t top, unsigned threads = 0);

/// Means over the topics.
struct TopicQuality {
  std::optional<double> coherence;
  double diversity = 0;
};

TopicQuality mean_quality(const std::vector<TopicSummary>& topics);

struct TopicMap {
  static constexpr std::size_t neighbours = 4;

  struct Neighbour {
    std::uint32_t topic = 0;
    double distance = 0;  ///< The root of the Jensen-Shannon divergence in bits: from 0 to 1.
  };
  struct Place {
    double x = 0;
    double y = 0;
    std::vector<Neighbour> nearest;  ///< By the distance itself, not by the map.
  };

  std::vector<Place> places;
  double explained = 1;  ///< The share of the squared distances that the two axes keep.
  double cutoff = 0;     ///< A topic's smaller probabilities were pooled, as if of one word.
};

/// Lays the topics out by classical multidimensional scaling. Exact distances need a term for each word and
/// pair of topics; `cutoff` rises until there are at most `max_terms`, for which 0 picks a few seconds of work.
TopicMap map_topics(const TopicModel& model, unsigned threads = 0, std::uint64_t max_terms = 0);

/// Scales each column to sum to 1: P(word | topic) from `word_topic`.
Matrix normalize_columns(Matrix weights);
/// Scales each row to sum to 1: P(topic | document) from `doc_topic`.
Matrix normalize_rows(Matrix weights);
Matrix normalize_rows(const DocumentTopics& doc_topic, unsigned threads = 0);

/// Writes CSV: `word,topic_0,...`, with P(word | topic).
void write_topic_words(const TopicModel& model, const std::string& path, unsigned threads = 0);
/// Writes CSV: `document`, the corpus's kept columns, and `topic_0,...` with P(topic | document).
void write_doc_topics(const Corpus& corpus, const DocumentTopics& doc_topic, const std::string& path,
                      unsigned threads = 0);

/// Writes the arguments of pyLDAvis.prepare as a JSON object. The corpus has the model's vocabulary.
void write_ldavis(const TopicModel& model, const Corpus& corpus, const DocumentTopics& doc_topic,
                  const std::string& path, unsigned threads = 0);

/// Whether there are words, and all are those of images.
bool are_image_words(const std::vector<std::string>& words);
/// Writes a PNG sheet with a picture of each topic. Throws InputError unless are_image_words.
void write_topic_images(const TopicModel& model, const std::string& path);

/// Writes a safetensors file. A failure leaves an older file whole.
void save_topic_model(const TopicModel& model, const std::string& path);
/// Throws InputError if the file is not a topic model, is damaged, or has a newer format.
TopicModel load_topic_model(const std::string& path);

}  // namespace equirun
#pragma GCC visibility pop
