#include "lib/workloads/speech/synthetic.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "lib/base/host_math.hpp"
#include "lib/base/require.hpp"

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

SyntheticRecording::SyntheticRecording(u32 words, u64 seed, double pause_seconds)
    : descriptor_(memfd_create("synthetic", MFD_CLOEXEC)), audio_{{"fall", "rise", "warble"}} {
  constexpr u32 rate = 11025;
  u64 drawn = 0;
  const auto draw = [&] { return double{host::random_unit(host::random_bits(seed, 0, drawn++).word[0])}; };
  std::vector<std::int16_t> samples;
  const auto add = [&](double level) {
    samples.push_back(static_cast<std::int16_t>(level + 60 * (draw() - 0.5)));
  };
  const auto now = [&] { return static_cast<double>(samples.size()) / rate; };
  const auto pause = [&] {
    for (const double end = now() + pause_seconds + pause_seconds * draw(); now() < end;) add(0);
  };
  Recording synthetic{
      .path = fmt::format("/proc/self/fd/{}", descriptor_), .name = "synthetic", .rate = rate};
  for (u32 index = 0; index < words; ++index) {
    pause();
    const LabelledSpan span{now(), now() + 0.3 + 0.1 * draw(), index % 3};
    synthetic.spans.push_back(span);
    const double pitch = 350 + 50 * draw();
    for (double phase = 0; now() < span.end; phase -= std::floor(phase)) {
      const double done = (now() - span.start) / (span.end - span.start);
      const std::array height{1 - done, done, std::abs(std::fmod(6 * done, 2) - 1)};
      phase += pitch * (1 + 4 * height[span.word]) / rate;
      add(16000 * (std::abs(phase - 0.5) - 0.25));
    }
  }
  pause();
  synthetic.seconds = now();

  const auto bytes = static_cast<u32>(2 * samples.size());
  const auto tag = [](const char(&text)[5]) {
    return std::bit_cast<u32>(std::array{text[0], text[1], text[2], text[3]});
  };
  const std::array<u32, 11> header{tag("RIFF"), 36 + bytes, tag("WAVE"), tag("fmt "), 16,   0x10001,
                                   rate,        2 * rate,   0x100002,    tag("data"), bytes};
  if (write(descriptor_, header.data(), sizeof header) != sizeof header ||
      write(descriptor_, samples.data(), bytes) != bytes) {
    close(descriptor_);
    throw SystemError("cannot make a recording in memory");
  }
  audio_.recordings.push_back(std::move(synthetic));
}

SyntheticRecording::~SyntheticRecording() {
  close(descriptor_);
}

}  // namespace equirun::speech
