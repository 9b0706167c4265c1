// Ways of looking at a topic model. No result depends on the number of threads.
#pragma once

#include <array>
#include <cstdint>
#include <equirun/topic_model.hpp>
#include <vector>

#include "lib/data/corpus/image_word.hpp"

namespace equirun {

/// Enough of a model to rank each topic's words by Sievert and Shirley's relevance,
/// log P(word | topic) - (1 - lambda) log P(word). Counts are expected tokens, without the prior.
struct TopicLexicon {
  static constexpr std::size_t ranks = 30;
  static constexpr unsigned lambda_steps = 100;
  static constexpr std::size_t commonest = 5000;
  static constexpr std::size_t max_spread = 20;

  struct Part {
    std::uint32_t topic = 0;
    double share = 0;  ///< Of the word's count.
  };
  struct Word {
    std::uint32_t index = 0;  ///< In the vocabulary.
    float probability = 0;    ///< The topics' probabilities of it, weighted by their shares.
    double count = 0;
    std::vector<Part> spread;  ///< Largest first, until 99% is covered or there are `max_spread`.
  };
  struct Use {
    std::uint32_t word = 0;  ///< In `words`.
    float probability = 0;
    float count = 0;
  };

  /// The `commonest` words and all that `topics` refers to, likeliest first. A word without tokens is left out.
  std::vector<Word> words;
  /// The words that are among a topic's first `ranks` at some step of lambda from 0 to 1, in the order of
  /// `words`, which also settles ties.
  std::vector<std::vector<Use>> topics;
};

TopicLexicon topic_lexicon(const TopicModel& model, unsigned threads = 0);

/// Red, green, blue and opacity for each region, row by row: the mean colour of its words, and their weight
/// relative to the heaviest region's.
using RegionPicture = std::array<std::array<std::uint8_t, 4>, std::size_t{ImageWord::grid} * ImageWord::grid>;

/// These throw InputError unless are_image_words.
std::vector<RegionPicture> topic_pictures(const TopicModel& model);
RegionPicture document_picture(const Corpus& corpus, std::size_t document);

}  // namespace equirun
