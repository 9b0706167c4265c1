#include <map>
#include <numbers>

#include "lib/base/digest.hpp"
#include "lib/workloads/speech/features/augmentation.hpp"
#include "tests/lib/workloads/speech/sounds.hpp"
#include "tests/support/devices.hpp"

using namespace equirun;
using namespace equirun::speech;
using test::add_recording;
using test::mixed_sounds;

namespace {

/// Not a number if any value is none.
float largest_difference(std::span<const float> a, std::span<const float> b) {
  REQUIRE(a.size() == b.size());
  float largest = 0;
  for (std::size_t i = 0; i < a.size() && !std::isnan(largest); ++i)
    largest = std::max(std::abs(a[i] - b[i]), largest);
  return largest;
}

std::span<const float> rows_of(const Matrix& matrix, std::size_t first, std::size_t count) {
  return matrix.values().subspan(first * matrix.columns(), count * matrix.columns());
}

std::string digest_of_batch(const Batch& batch) {
  Digest digest;
  digest.add_values(batch.frames.values());
  digest.add_values(batch.starts);
  digest.add_values(batch.spans);
  return digest.text();
}

std::map<u32, std::size_t> count_labels(const Batch& batch) {
  std::map<u32, std::size_t> counts;
  for (const Span& span : batch.spans) ++counts[span.word];
  return counts;
}

void on_every_featurizer(const std::function<void(Featurizer&)>& body) {
  body(*reference_featurizer());
  test::on_every_device([&](Device& device) { body(*device_featurizer(device)); });
}

}  // namespace

TEST_CASE("features match the reference, with the same bits in every shape and budget") {
  const Batch bands = mixed_sounds(300);
  const FeatureSettings settings{8000};
  const AugmentationOptions options{.seed = 3, .batch = 1, .background = 4};
  const Batch plain = reference_featurizer()->plain(bands);
  const Batch augmented = reference_featurizer()->augmented(bands, settings, options);
  for (const u64 limit : {u64{0}, u64{1} << 20, u64{3} << 20}) {
    const auto check = [&](Device& device) {
      const auto featurizer = device_featurizer(device);
      const Batch own_plain = featurizer->plain(bands);
      const Batch own_augmented = featurizer->augmented(bands, settings, options);
      CHECK(largest_difference(own_plain.frames.values(), plain.frames.values()) < 2e-5F);
      CHECK(largest_difference(own_augmented.frames.values(), augmented.frames.values()) < 2e-5F);
      CHECK(digest_of_batch(own_plain) == "c1a2be3338c4fa8b8bb811aebec6d3df");
      CHECK(digest_of_batch(own_augmented) == "5a0e24e7c8aeb32f4b9837239e559e2b");
      CHECK(device.usage().memory_bytes == 0);
      CHECK(device.usage().peak_memory_bytes <= device.memory_budget() / 4);
    };
    test::on_every_device(check, {.memory_limit = limit});
  }
}

TEST_CASE("a cosine over the roots of the bands gives just its own coefficient") {
  const double floor_root = std::pow(2, -1.5);
  for (u32 k = 1; k < FeatureSettings::coefficients; ++k) {
    // A first frame sets the level at 1, two frames on.
    Batch bands{Matrix(3, 32), {0, 3}};
    for (u32 band = 0; band < 32; ++band) {
      const double unweighted = (band + 4) * (band + 4) / 16.0;
      const double root = floor_root + 0.3 + 0.2 * std::cos(std::numbers::pi * k * (band + 0.5) / 32);
      bands.frames.row(0)[band] = static_cast<float>(unweighted * std::pow(10, 0.06));
      bands.frames.row(2)[band] = static_cast<float>(unweighted * (std::pow(root, 8) - 1.0 / 4096));
    }
    std::vector<float> expected(FeatureSettings::coefficients);
    expected[0] = static_cast<float>(coefficient_scale(0) * 32 * 0.3);
    expected[k] = static_cast<float>(coefficient_scale(k) * 16 * 0.2);
    CHECK(largest_difference(reference_featurizer()->plain(bands).frames.row(2), expected) < 1e-5F);
  }
}

TEST_CASE("a frame's features depend on no frame out of reach, nor on another recording") {
  constexpr u32 reach = Featurizer::reach;
  Batch bands;
  add_recording(bands, 200, {{90, 130, 1}});
  add_recording(bands, 40, {{0, 40, 2}});
  Batch changed = bands;
  for (const u32 frame : {100, 199}) std::ranges::fill(changed.frames.row(frame), 1e6F);
  on_every_featurizer([&](Featurizer& featurizer) {
    const Matrix before = featurizer.plain(bands).frames;
    const Matrix after = featurizer.plain(changed).frames;
    for (u32 frame = 0; frame < before.rows(); ++frame) {
      const bool reached =
          (frame >= 100 - reach && frame <= 100 + reach) || (frame >= 199 - reach && frame < 200);
      CHECK(std::ranges::equal(before.row(frame), after.row(frame)) != reached);
    }
  });
}

TEST_CASE("silence gives zeros, so a word within it is like its clip at any gain") {
  Batch clip;
  add_recording(clip, 40, {{0, 40, 1}});
  on_every_featurizer([&](Featurizer& featurizer) {
    Matrix expected(140, FeatureSettings::coefficients);
    std::ranges::copy(featurizer.plain(clip).frames.values(), expected.row(50).begin());
    for (const float gain : {1.0F, 1e-4F, 1e37F}) {
      Batch padded{Matrix(140, 32), {0, 140}};
      std::ranges::transform(clip.frames.values(), padded.frames.row(50).begin(),
                             [&](float energy) { return gain * energy; });
      for (float& energy : padded.frames.values()) energy += FEATURE_SILENCE;
      const Matrix features = featurizer.plain(padded).frames;
      CHECK(largest_difference(features.values(), expected.values()) < 1e-4F);
      CHECK(largest_difference(rows_of(features, 0, 50), rows_of(expected, 0, 50)) == 0);
    }
  });
}

TEST_CASE("augmentation takes silence, the largest energies, a lone frame and nothing at all") {
  std::vector<Batch> batches(4);
  add_recording(batches[0], 300, {}, 0);
  add_recording(batches[1], 1, {{0, 1, 0}});
  add_recording(batches[2], 30, {{0, 30, 0}});
  std::ranges::fill(batches[2].frames.values(), std::numeric_limits<float>::max());
  on_every_featurizer([&](Featurizer& featurizer) {
    for (const Batch& bands : batches) {
      for (u32 batch = 0; batch < 8; ++batch) {
        const Batch augmented = featurizer.augmented(bands, {48000}, {.batch = batch, .background = 16});
        CHECK(augmented.frames.rows() == augmented.starts.back());
        CHECK(
            std::ranges::all_of(augmented.frames.values(), [](float value) { return std::abs(value) < 50; }));
      }
    }
  });
}

TEST_CASE("a piece may hold nothing but a pause") {
  const Batch bands = mixed_sounds(200);
  const Batch expected = reference_featurizer()->augmented(bands, {}, {});
  const auto check = [&](Device& device) {
    CHECK(largest_difference(device_featurizer(device)->augmented(bands, {}, {}).frames.values(),
                             expected.frames.values()) < 2e-5F);
  };
  test::on_every_device(check, {.memory_limit = 400 << 10});
}

TEST_CASE("a training batch has each word once, and background spans that stay off the words") {
  const Batch bands = mixed_sounds(120);
  for (const bool augment : {true, false}) {
    for (const double background : {0.0, 0.5, 4.0}) {
      for (u32 batch = 0; batch < 6; ++batch) {
        const Batch augmented = plan_augmentation(bands, {}, {1, batch, augment, background}).layout;
        std::map<u32, std::size_t> expected = count_labels(bands);
        if (background > 0)
          expected[Span::background] = static_cast<std::size_t>(std::ceil(background * 125));
        CHECK(count_labels(augmented) == expected);

        double most_overlap = 0;
        for (const Span& span : augmented.spans) {
          REQUIRE(span.first < span.end);
          REQUIRE(span.end <= augmented.starts.at(augmented.recording_of(span.first) + 1));
          for (const Span& word : augmented.spans) {
            if (span.word != Span::background || word.word == Span::background || word.end - word.first < 20)
              continue;
            if (std::max(std::abs(1.0 * span.first - word.first), std::abs(1.0 * span.end - word.end)) >
                word_leeway)
              continue;
            const double shared = 1.0 * std::min(span.end, word.end) - std::max(span.first, word.first);
            most_overlap = std::max(
                most_overlap, shared / (std::max(span.end, word.end) - std::min(span.first, word.first)));
          }
        }
        CHECK(most_overlap < word_overlap);
      }
    }
  }
}

TEST_CASE("an augmented word is made of that word's frames") {
  Batch bands;
  for (u32 clip = 0; clip < 40; ++clip) add_recording(bands, 30 + clip, {{0, 30 + clip, clip}});
  for (u32 word = 40; word < 80; word += 2)
    add_recording(bands, 400, {{60, 100, word}, {100, 170, word + 1}});
  const AugmentationPlan plan = plan_augmentation(bands, {}, {.background = 2});
  for (const Span& span : plan.layout.spans) {
    if (span.word == Span::background) continue;
    const Span& source = bands.spans[span.word];
    const auto own = std::count_if(plan.recipes.begin() + span.first, plan.recipes.begin() + span.end,
                                   [&](const host::FrameRecipe& recipe) {
                                     return recipe.row >= source.first && recipe.row < source.end;
                                   });
    CHECK(own + 9 >= span.end - span.first);
    CHECK(2 * own > source.end - source.first);
  }
}

TEST_CASE("without augmentation or background, a training batch is the plain one") {
  const Batch bands = mixed_sounds(30);
  on_every_featurizer([&](Featurizer& featurizer) {
    const Batch augmented = featurizer.augmented(bands, {}, {.augment = false, .background = 0});
    CHECK(augmented.starts == bands.starts);
    CHECK(largest_difference(augmented.frames.values(), featurizer.plain(bands).frames.values()) < 1e-3F);
  });
}

TEST_CASE("each seed and each batch has its own augmentation") {
  const Batch bands = mixed_sounds(10);
  const auto digest = [&](u64 seed, u32 batch) {
    return digest_of_batch(reference_featurizer()->augmented(bands, {}, {seed, batch}));
  };
  CHECK(digest(0, 0) == digest(0, 0));
  CHECK(digest(0, 0) != digest(0, 1));
  CHECK(digest(0, 0) != digest(1, 0));
}
