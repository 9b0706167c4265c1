// Lists, label files, WAV headers, and what libsndfile makes of recordings.
#include <sndfile.h>

#include <array>
#include <cmath>
#include <equirun/audio.hpp>

#include "lib/data/sound/decoder.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/files.hpp"

namespace equirun::fuzz {
namespace {

std::string recording_file(int format, int channels, int frames, int rate = 8000) {
  const std::string path = scratch_path("recording");
  SF_INFO info{.samplerate = rate, .channels = channels, .format = format};
  SNDFILE* const file = sf_open(path.c_str(), SFM_WRITE, &info);
  expect(file != nullptr, "libsndfile writes the format");
  std::vector<float> samples(frames * channels);
  for (std::size_t index = 0; index < samples.size(); ++index)
    samples[index] = static_cast<float>(index % 7) / 8;
  sf_writef_float(file, samples.data(), frames);
  sf_close(file);
  return test::read_file(path);
}

void decode_recording(std::string_view input) {
  const auto contents = std::make_shared<const std::string>(input);
  io::Warnings warnings;
  audio::Decoder decoder(audio::Input("recording", contents), warnings);
  std::vector<float> samples;
  while (decoder.read(samples)) {
    if (samples.size() > 1 << 16) return;
  }
  for (const float sample : samples) expect(std::isfinite(sample), "samples are finite");
  expect(audio::Decoder(audio::Input("recording", contents), warnings).measure() > 0,
         "a recording has sound");
}

/// The input is the file set/a.txt, beside the recording set/a.wav. `opened` is either, or their folder.
void read_labels(std::string_view input, const char* format, std::string_view opened) {
  static const std::string recording =
      scratch_file("set/a.wav", recording_file(SF_FORMAT_WAV | SF_FORMAT_PCM_U8, 1, 3000, 1000));
  constexpr std::array<std::optional<bool>, 3> headers{std::nullopt, true, false};
  const AudioOptions options{.format = format,
                             .header = headers[take_choice(input, headers.size())],
                             .warn = [](const std::string& /*line*/) {}};
  // Only files of the scratch folder may be named.
  std::string text(input);
  std::erase(text, '/');
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 1))
    text.insert(at + 1, 1, '\t');
  scratch_file("set/a.txt", text);
  const AudioSet set = read_audio_set(scratch_path(opened), options, {.threads = 1});
  for (const Recording& each : set.recordings) {
    for (const LabelledSpan& span : each.spans) {
      expect(span.start >= 0 && span.start < span.end && span.end <= each.seconds,
             "a span lies in its recording");
      expect(span.word == LabelledSpan::no_word || span.word < set.words.size(), "a span's word is listed");
    }
  }
}

void read_list(std::string_view input) {
  const char* const format = take_choice(input, 2) == 0 ? "" : "list";
  read_labels(input, format, "set/a.txt");
}

void read_label_track(std::string_view input) {
  const char* const opened = take_choice(input, 2) == 0 ? "set/a.wav" : "set";
  read_labels(input, "audacity", opened);
}

Seeds list_seeds() {
  return {seed({0, 0}, {"Clips\npath,label,start,end\na.wav,yes,,\n\"a.wav\",7.0,0.5,0:01.5\na.wav,,2,3\n"}),
          seed({1, 2}, {"0,5;1;a.wav;no\n1;2;a.wav;No\n"}),
          seed({0, 0}, {"Word\tFile name\tOffset\nyes\ta.wav\t1\n"})};
}

Seeds label_track_seeds() {
  return {seed({0, 0}, {"0.5\t1.0\tyes\n\\\t100\t200\n1\t1\tpoint\n2,0\t3,0\t\n"}),
          seed({1, 0}, {"Labels\n0.5 1.0 two words\n"})};
}

Seeds recording_seeds() {
  const std::string wave = recording_file(SF_FORMAT_WAV | SF_FORMAT_PCM_16, 2, 20);
  return {
      wave,
      std::string(wave).replace(40, 4, "\xff\xff\xff\xff"),
      recording_file(SF_FORMAT_WAVEX | SF_FORMAT_FLOAT, 3, 8),
      recording_file(SF_FORMAT_AIFF | SF_FORMAT_PCM_24, 1, 20),
      recording_file(SF_FORMAT_FLAC | SF_FORMAT_PCM_16, 1, 40),
      recording_file(SF_FORMAT_OGG | SF_FORMAT_OPUS, 1, 400),
      recording_file(SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, 1, 400),
  };
}

}  // namespace

Targets audio_targets() {
  return {{"audio_list", read_list, list_seeds,
           "path file label word start end onset a.wav .flac 1:02:03.5 1e9 .0 \"\" sep=;"},
          {"label_track", read_label_track, label_track_seeds, "\\\t 1:02:03.5 1e9 nan -1 0,5 \"\""},
          {"recording", decode_recording, recording_seeds,
           "RIFF WAVE data LIST fact RF64 fLaC OggS ID3 Xing ftyp \xff\xff\xff\x7f"}};
}

}  // namespace equirun::fuzz
