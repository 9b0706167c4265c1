#include <fmt/core.h>

#include <cstdlib>
#include <equirun/speech.hpp>

#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

using namespace equirun;

TEST_CASE("spoken digits are learnt, with one digest") {
  const auto archive = test::data_file("speech/fsdd.tar.xz");
  if (!archive) return;
  const test::TempDir folder;
  REQUIRE(std::system(("tar -xf '" + *archive + "' -C '" + folder.path() + "'").c_str()) == 0);
  const auto takes = [&](int first, int end) {
    std::string list = "path,label\n";
    for (const char* speaker : {"george", "jackson", "lucas", "nicolas", "theo", "yweweler"}) {
      for (int clip = 10 * first; clip < 10 * end; ++clip)
        list += fmt::format("recordings/{0}_{1}_{2}.wav,{0}\n", clip % 10, speaker, clip / 10);
    }
    return read_audio_set(folder.write("list.csv", list));
  };
  const AudioSet training = takes(5, 50);
  const AudioSet held_out = takes(0, 5);

  // The defaults take a minute on two cores.
  const bool full = test::full_run();
  const SpeechOptions options = full ? SpeechOptions{} : SpeechOptions{.batches = 6, .batch_seconds = 200};
  test::on_every_device([&](Device& device) {
    if (test::skips_slow_shape(device)) return;
    SpeechEngine engine(device);
    const SpeechModel model = fit_speech(engine, training, options).model;
    const Matrix found = predict_speech(engine, model, held_out);
    CHECK(score_speech(model, held_out, found).accuracy() >= (full ? 0.985 : 0.95));
    CHECK(model.digest() ==
          std::string(full ? "af34a485615886adde6be94bec644e99" : "a05f15bd5c6069ee75a6c3363b4a86e6"));

    SpeechEngine reference = SpeechEngine(Context::reference());
    CHECK(std::ranges::equal(found.values(), predict_speech(reference, model, held_out).values(),
                             [](float a, float b) { return std::abs(a - b) < 1e-3F; }));
  });
}
