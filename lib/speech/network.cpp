#include "lib/speech/network.hpp"

namespace equirun::speech {

std::vector<Candidate> Networks::scan(const Topology& topology, std::span<const float> weights,
                                      Batch recording, const Sweep& sweep) {
  constexpr u32 starts_at_once = 2048;
  const auto for_each_span = [&](u32 from, const auto& visit) {
    for (u32 index = from; index < std::min(from + starts_at_once, sweep.size()); ++index) {
      const u32 first = sweep.starts.first + index * Sweep::step;
      for (u32 length = 0; length < sweep.lengths.size(); ++length) {
        const Span span{first, first + sweep.lengths[length]};
        if (span.end <= recording.frames.rows()) visit(index, length, span);
      }
    }
  };

  std::vector<Candidate> best(sweep.size());
  for (u32 from = 0; from < sweep.size(); from += starts_at_once) {
    recording.spans.clear();
    for_each_span(from, [&](u32 /*index*/, u32 /*length*/, Span span) { recording.spans.push_back(span); });
    const Matrix found = logits(topology, weights, recording);
    std::size_t row = 0;
    for_each_span(from, [&](u32 index, u32 length, Span /*span*/) {
      const std::span<const float> each = found.row(row++);
      for (u32 word = 0; word < each.size(); ++word) {
        const bool allowed = length >= sweep.words[word].first && length < sweep.words[word].end;
        if (allowed && each[word] > best[index].logit) best[index] = {each[word], length, word};
      }
    });
  }
  return best;
}

}  // namespace equirun::speech
