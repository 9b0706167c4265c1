#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/compute/primitives/tuning.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/workloads/speech/bands/analyser.hpp"
#include "lib/workloads/speech/device/kernels.hpp"
#include "lib/workloads/speech/engine.hpp"
#include "lib/workloads/speech/features/device_featurizer.hpp"
#include "lib/workloads/speech/report.hpp"
#include "lib/workloads/speech/synthetic.hpp"
#include "lib/workloads/workload.hpp"

namespace equirun::workloads {

namespace {

/// From a WAV file to detections. It makes so few iterations that rounding cannot make the weights diverge.
Outcome detector_outcome(const Context& context, std::uint32_t words, SpeechOptions options) {
  options.architecture = {"h20w11,l2norm2,h8w2", Activation::sigmoid, 3, "mean"};
  options.batches = 1;
  const speech::SyntheticRecording synthetic(words, 0);
  SpeechEngine engine(context);
  const SpeechModel model = fit_speech(engine, synthetic.audio(), options).model;
  const Matrix found = predict_speech(engine, model, synthetic.audio());
  Outcome outcome{
      digest_of(model.digest(), found.values(),
                detect_words(engine, model, synthetic.recording().path, {.threshold = 0}).digest())};
  outcome.add(speech::joined_weights(model));
  outcome.add(found.values());
  return outcome;
}

// Oclgrind is too slow for a whole fit, so these run one stage each.

Outcome bands_outcome(const Context& context) {
  const speech::SyntheticRecording synthetic(0, 0, 0.008);
  Outcome outcome;
  const auto take = [&](const audio::BandPiece& piece) {
    for (const float energy : piece.energies) outcome.values.push_back(std::log(energy));
  };
  SpeechEngine(context).internals().bands->read(synthetic.audio().recordings, {8000}, take, nullptr);
  return outcome;
}

Outcome features_outcome(const Context& context) {
  speech::Batch bands{
      Matrix(22, FeatureSettings::bands), {0, 1, 10, 22}, {{0, 1, 1}, {1, 10, 9}, {13, 22, 0}}};
  std::uint64_t drawn = 0;
  for (float& energy : bands.frames.values())
    energy = host::exact_exp(-4 - 12 * host::random_unit(host::random_bits(0, 0, drawn++).word[0]));
  Outcome outcome;
  outcome.add(SpeechEngine(context).internals().features->augmented(bands, {}, {}).frames.values());
  return outcome;
}

/// With `in_full`, a second gradient follows at other weights, and then the logits.
Outcome network_outcome(const Context& context, const Architecture& architecture,
                        const speech::BatchShape& shape, bool in_full) {
  const speech::Topology topology(architecture, shape.words);
  const speech::Batch batch = speech::synthetic_batch(shape);
  std::vector<float> weights = speech::starting_weights(topology, 0, 0);
  std::vector<float> gradient(weights.size());
  const SpeechEngine engine(context);
  speech::Networks& networks = *engine.internals().networks;
  const speech::Objective objective = networks.loss(topology, batch);
  Outcome outcome;
  for (int step = 0; step < (in_full ? 2 : 1); ++step) {
    outcome.values.push_back(objective(weights, gradient));
    outcome.add(gradient);
    weights[0] += 0.5F;
  }
  if (in_full) outcome.add(networks.logits(topology, weights, batch).values());
  return outcome;
}

std::vector<Case> speech_cases() {
  return {{Purpose::check, "speech",
           [](const Context& on) { return detector_outcome(on, 6, {.iterations = 2, .batch_seconds = 10}); }},
          {Purpose::faults, "speech",
           [](const Context& on) { return detector_outcome(on, 4, {.iterations = 1, .batch_seconds = 50}); }},
          {Purpose::team, "speech gradients",
           [](const Context& on) {
             return network_outcome(on, {.layers = "h16w11"}, {9000, 9000, {30, 51}, 3}, true);
           }},
          {Purpose::simulator, "resampling and mel bands", bands_outcome},
          {Purpose::simulator, "speech features", features_outcome},
          {Purpose::simulator, "word network", [](const Context& on) {
             return network_outcome(on, {"h3w11,l3norm2,h2w2", Activation::softsign, 2, "l2"},
                                    {9, 99, {4, 6}, 2}, false);
           }}};
}

struct GradientData {
  explicit GradientData(std::uint32_t frames)
      : batch(speech::synthetic_batch(
            {.frames = frames, .longest_recording = 6000, .span_lengths = {20, 71}, .words = words})) {}

  static constexpr std::uint32_t words = 100;
  speech::Topology topology{{.layers = "h500w21"}, words};
  speech::Batch batch;
  std::vector<float> weights = speech::starting_weights(topology, 0, 0);
};

/// A run goes from weights on the host to their gradient on the host.
class GradientRunner : public Runner {
 public:
  GradientRunner(Device& device, const GradientData& data)
      : data_(data),
        engine_(device),
        objective_(engine_.internals().networks->loss(data.topology, data.batch)) {}

  void reset() override { gradient_.assign(data_.weights.size(), 0); }
  void run() override { loss_ = objective_(data_.weights, gradient_); }

  std::string digest() override { return digest_of(std::span(&loss_, 1), gradient_); }

  double error() override {
    std::vector<float> expected(gradient_.size());
    const double loss =
        speech::reference_networks()->loss(data_.topology, data_.batch)(data_.weights, expected);
    // The terms of a sum may cancel, so the errors are relative to the largest element.
    std::vector<float> found = gradient_;
    const float largest = std::max(std::ranges::max(expected), -std::ranges::min(expected));
    for (std::size_t at = 0; at < found.size(); ++at) {
      found[at] /= largest;
      expected[at] /= largest;
    }
    return std::max(worst_error(found, expected), std::abs(loss_ / loss - 1));
  }

 private:
  const GradientData& data_;
  SpeechEngine engine_;
  speech::Objective objective_;
  std::vector<float> gradient_;
  double loss_ = 0;
};

struct PredictData {
  explicit PredictData(std::uint32_t words) : synthetic(words, 0) {
    model.words = synthetic.audio().words;
    model.shortest.assign(model.words.size(), 30);
    model.longest.assign(model.words.size(), 40);
    const speech::Topology topology(model.architecture, model.words.size());
    model.weights = speech::split_weights(topology, speech::starting_weights(topology, 0, 0));
  }

  speech::SyntheticRecording synthetic;
  SpeechModel model;
};

/// A run goes from a WAV file to its words' probabilities, by an untrained network.
class PredictRunner : public Runner {
 public:
  PredictRunner(Device& device, const PredictData& data) : data_(data), engine_(device) {}

  void reset() override { found_ = {}; }
  void run() override { found_ = predict_speech(engine_, data_.model, data_.synthetic.audio()); }
  std::string digest() override { return digest_of(found_.values()); }

  double error() override {
    SpeechEngine reference(Context::reference());
    return worst_error(found_.values(),
                       predict_speech(reference, data_.model, data_.synthetic.audio()).values());
  }

 private:
  const PredictData& data_;
  SpeechEngine engine_;
  Matrix found_;
};

Input speech_gradient_input(Size size) {
  const auto frames = by_size<std::uint32_t>(size, {4'000, 32'000, 256'000});
  return input_for<GradientRunner>(frames, std::make_shared<GradientData>(frames));
}

Input speech_predict_input(Size size) {
  const auto words = by_size<std::uint32_t>(size, {40, 320, 2560});
  return input_for<PredictRunner>(words, std::make_shared<PredictData>(words));
}

std::vector<ProgramVariant> speech_programs(const KernelTarget& target, const DeviceInfo& info) {
  const primitives::Tuning tuning = primitives::choose_tuning(target, info);
  return {{audio::resample_source(target, 64)},
          {audio::bands_source(target, 64, audio::Framing({48000}))},
          {speech::features_file(tuning).source(tuning.target)},
          {speech::network_file(tuning).source(tuning.target)},
          {speech::spectral_file(tuning, info).source(tuning.target)}};
}

}  // namespace

Workload speech_workload() {
  using namespace primitives::tunable;
  using namespace speech::tunable;
  const auto tuning = [](const Device& device) -> std::vector<TuningDefault> {
    return {{&slice_mib_per_core},
            {&spectra_group_size,
             speech::spectral_file(primitives::choose_tuning(device), device.info()).group_size},
            {&tiles_ahead, tiles_ahead.in(device.tuning(), device.info().family)}};
  };
  return {.name = "speech",
          .commands = {"speech"},
          .cases = speech_cases(),
          .timed_cases = {{"speech-gradient",
                           "speech",
                           "frames",
                           speech_gradient_input,
                           {&slice_mib_per_core, &spectra_group_size, &tiles_ahead, &matrix_block_kib,
                            &matrix_strip_bytes, &matrix_tile_rows, &matrix_tile_depth, &group_size}},
                          {"speech-predict", "speech", "words", speech_predict_input, {&slice_mib_per_core}}},
          .programs = speech_programs,
          .tuning = tuning,
          .formats = {{store::speech_model_name, speech::describe_file}}};
}

}  // namespace equirun::workloads
