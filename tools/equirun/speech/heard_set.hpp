#pragma once

#include <equirun/speech.hpp>

#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

/// What a model made of each span of an audio set, in the order of the input. Both must outlive this.
class HeardSet {
 public:
  /// `name` is such as "Test set".
  HeardSet(SpeechEngine& engine, const SpeechModel& model, const AudioSet& audio, std::string name);

  /// Of the probabilities' bits.
  [[nodiscard]] std::string digest() const;
  [[nodiscard]] std::optional<std::string> first_difference(const HeardSet& other) const;
  /// In any one probability.
  [[nodiscard]] double largest_difference(const HeardSet& other) const;
  /// Null unless some span is labelled with one of the model's words.
  [[nodiscard]] const SpeechScore* score() const { return score_.spans != 0 ? &score_ : nullptr; }

  /// Prints any score, and the word of each span without a label; only of the first few if `brief` or scored.
  void print(bool brief) const;
  /// Adds nothing without a score.
  void add_score(Json& object) const;
  /// `predictions`: each span's word.
  void add_spans(Json& object) const;
  void write_csv(const std::string& path, unsigned threads) const;
  /// `page` holds the rest of what page/report.js lists. It needs a score.
  void write_report(const std::string& path, Json page) const;

 private:
  struct Row {
    const Recording* recording;
    const LabelledSpan* span;
    std::uint32_t word;  // The most probable.
    float probability;

    [[nodiscard]] bool labelled() const { return span->word != LabelledSpan::no_word; }
  };

  void print_score() const;
  void print_unlabelled(bool brief) const;
  [[nodiscard]] Json describe(const Row& row) const;

  const SpeechModel& model_;
  const AudioSet& audio_;
  std::string name_;
  Matrix probabilities_;
  SpeechScore score_;
  std::vector<Row> rows_;
};

}  // namespace equirun::cli
