#include <algorithm>
#include <equirun/speech.hpp>
#include <map>

#include "lib/base/require.hpp"

namespace equirun {

namespace {

struct Ranked {
  float probability;
  bool is_word;
};

/// Equal probabilities pass a threshold together, so their order does not count.
WordScore score_ranking(std::vector<Ranked> ranking) {
  std::ranges::sort(ranking, std::greater{}, &Ranked::probability);
  WordScore score{.spans = static_cast<std::uint64_t>(std::ranges::count(ranking, true, &Ranked::is_word))};
  double found = 0;
  double recall = 0;
  for (std::size_t index = 0; index < ranking.size(); ++index) {
    found += ranking[index].is_word ? 1 : 0;
    if (index + 1 < ranking.size() && ranking[index + 1].probability == ranking[index].probability) continue;
    const PrecisionRecall point{ranking[index].probability, found / static_cast<double>(index + 1),
                                found / static_cast<double>(score.spans)};
    if (!(point.recall > recall)) continue;
    score.average_precision += (point.recall - recall) * point.precision;
    recall = point.recall;
    score.curve.push_back(point);
  }
  return score;
}

}  // namespace

double SpeechScore::accuracy() const {
  return spans == 0 ? 0 : static_cast<double>(correct) / static_cast<double>(spans);
}

double SpeechScore::mean_average_precision() const {
  double sum = 0;
  double count = 0;
  for (const WordScore& word : words) {
    sum += word.average_precision;
    count += word.spans > 0 ? 1 : 0;
  }
  return count == 0 ? 0 : sum / count;
}

SpeechScore score_speech(const SpeechModel& model, const AudioSet& audio, const Matrix& probabilities) {
  const std::size_t words = model.words.size();
  std::map<std::string_view, std::size_t> known;
  for (std::size_t word = 0; word < words; ++word) known[model.words[word]] = word;

  struct Labelled {
    std::size_t row;
    std::size_t word;  // Past the model's if it lacks it.
  };
  std::vector<Labelled> labelled;
  std::size_t rows = 0;
  for (const Recording& recording : audio.recordings) {
    for (const LabelledSpan& span : recording.spans) {
      if (span.word != LabelledSpan::no_word) {
        const auto found = known.find(audio.words.at(span.word));
        labelled.push_back({rows, found == known.end() ? words : found->second});
      }
      ++rows;
    }
  }
  require(probabilities.rows() == rows && probabilities.columns() == words,
          "{} by {} probabilities for {} spans and {} words", probabilities.rows(), probabilities.columns(),
          rows, words);

  SpeechScore score;
  score.confusion.assign(words, std::vector<std::uint64_t>(words));
  for (const auto [row, word] : labelled) {
    ++(word < words ? score.spans : score.unknown);
    if (word == words) continue;
    const std::span<const float> each = probabilities.row(row);
    const auto predicted = static_cast<std::size_t>(std::ranges::max_element(each) - each.begin());
    ++score.confusion[word][predicted];
    score.correct += predicted == word ? 1 : 0;
  }
  for (std::size_t word = 0; word < words; ++word) {
    std::vector<Ranked> ranking;
    ranking.reserve(labelled.size());
    for (const Labelled& span : labelled)
      ranking.push_back({probabilities.row(span.row)[word], span.word == word});
    score.words.push_back(score_ranking(std::move(ranking)));
  }
  return score;
}

}  // namespace equirun
