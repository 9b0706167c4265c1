#include "lib/speech/synthetic.hpp"

#include "lib/kernels/host_math.hpp"

namespace equirun::speech {

Batch synthetic_batch(const BatchShape& shape) {
  u64 drawn = 0;
  const auto draw = [&] { return host::random_bits(0, 0, drawn++).word[0]; };
  Batch batch{Matrix(shape.frames, FeatureSettings::coefficients)};
  for (float& value : batch.frames.values()) value = 4 * host::random_unit(draw()) - 2;
  while (batch.starts.back() < shape.frames) {
    const u32 start = batch.starts.back();
    const u32 end = std::min(start + 1 + draw() % shape.longest_recording, shape.frames);
    batch.starts.push_back(end);
    for (u32 first = start; first < end;) {
      const u32 length = shape.span_lengths.first + draw() % shape.span_lengths.size();
      const u32 word = draw() % (shape.words + 1);
      batch.spans.push_back(
          {first, std::min(first + length, end), word < shape.words ? word : Span::background});
      first += shape.gaps_and_overlaps ? draw() % (2 * length + 1) : length;
    }
  }
  if (shape.gaps_and_overlaps) std::ranges::reverse(batch.spans);
  return batch;
}

}  // namespace equirun::speech
