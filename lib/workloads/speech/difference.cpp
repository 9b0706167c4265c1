// Where two runs of the same work first differ.
#include <algorithm>
#include <bit>
#include <equirun/speech.hpp>

#include "lib/base/diagnostics.hpp"

namespace equirun {

namespace {

/// `place(row, column)` names a value.
template <class Place>
std::optional<std::string> first_different_value(const Matrix& a, const Matrix& b, const Place& place) {
  require(a.rows() == b.rows() && a.columns() == b.columns(), "cannot compare results of different sizes");
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  const auto [x, y] = std::ranges::mismatch(a.values(), b.values(), {}, bits, bits);
  if (x == a.values().end()) return std::nullopt;
  const auto index = static_cast<std::size_t>(x - a.values().begin());
  return fmt::format("{}: {} against {}", place(index / a.columns(), index % a.columns()), *x, *y);
}

}  // namespace

std::optional<std::string> first_difference(const SpeechModel& a, const SpeechModel& b) {
  require(a.weights.size() == b.weights.size(), "cannot compare networks of different depths");
  for (std::size_t layer = 0; layer < a.weights.size(); ++layer) {
    const auto place = [&](std::size_t weight, std::size_t unit) {
      return fmt::format("weight {} of unit {} in layer {}", weight, unit, layer);
    };
    if (auto found = first_different_value(a.weights[layer], b.weights[layer], place)) return found;
  }
  return std::nullopt;
}

std::optional<std::string> first_difference(const SpeechPredictions& a, const SpeechPredictions& b) {
  return first_different_value(a.probabilities, b.probabilities, [&](std::size_t row, std::size_t word) {
    return fmt::format("the probability of {} at {} s of {}", io::excerpt(a.model.words[word]),
                       a.rows[row].span->start, io::printable(a.rows[row].recording->name));
  });
}

std::optional<std::string> first_difference(const Detections& a, const Detections& b,
                                            const SpeechModel& model) {
  if (a.found == b.found) return std::nullopt;
  const auto [x, y] = std::ranges::mismatch(a.found, b.found);
  const auto text = [&](auto found, auto end) {
    return found == end
               ? "none"
               : fmt::format("{} from {} to {} s, scoring {}", io::excerpt(model.words.at(found->word)),
                             found->start, found->end, found->score);
  };
  return fmt::format("detection {}: {} against {}", x - a.found.begin() + 1, text(x, a.found.end()),
                     text(y, b.found.end()));
}

}  // namespace equirun
