// A gradient, from weights on the host to the host; and the words of a WAV file, by an untrained network.
#include "lib/base/digest.hpp"
#include "lib/study/cases.hpp"
#include "lib/study/difference.hpp"
#include "lib/workloads/speech/engine.hpp"
#include "lib/workloads/speech/synthetic.hpp"

namespace equirun::bench {

namespace {

struct GradientData {
  explicit GradientData(std::uint32_t frames)
      : batch(speech::synthetic_batch(
            {.frames = frames, .longest_recording = 6000, .span_lengths = {20, 71}, .words = words})) {}

  static constexpr std::uint32_t words = 100;
  speech::Topology topology{{.layers = "h500w21"}, words};
  speech::Batch batch;
  std::vector<float> weights = speech::starting_weights(topology, 0, 0);
};

class GradientJob : public Job {
 public:
  GradientJob(Device& device, const GradientData& data)
      : data_(data),
        engine_(device),
        objective_(engine_.internals().networks->loss(data.topology, data.batch)) {}

  void reset() override { gradient_.assign(data_.weights.size(), 0); }
  void run() override { loss_ = objective_(data_.weights, gradient_); }

  std::string digest() override { return digest_of(std::span(&loss_, 1), gradient_); }

  double error() override {
    std::vector<float> expected(gradient_.size());
    const double largest = worst_difference(gradient_, expected);
    const double loss =
        speech::reference_networks()->loss(data_.topology, data_.batch)(data_.weights, expected);
    return std::max(worst_difference(gradient_, expected) / largest, std::abs(loss_ / loss - 1));
  }

 private:
  const GradientData& data_;
  SpeechEngine engine_;
  speech::Objective objective_;
  std::vector<float> gradient_;
  double loss_ = 0;
};

struct TapeData {
  explicit TapeData(std::uint32_t words) : tape(words, 0) {
    model.words = tape.audio().words;
    model.shortest.assign(model.words.size(), 30);
    model.longest.assign(model.words.size(), 40);
    const speech::Topology topology(model.architecture, model.words.size());
    model.weights = speech::split_weights(topology, speech::starting_weights(topology, 0, 0));
  }

  speech::SyntheticTape tape;
  SpeechModel model;
};

class TapeJob : public Job {
 public:
  TapeJob(Device& device, const TapeData& data) : data_(data), engine_(device) {}

  void reset() override { found_ = {}; }
  void run() override { found_ = predict_speech(engine_, data_.model, data_.tape.audio()); }
  std::string digest() override { return digest_of(found_.values()); }

  double error() override {
    SpeechEngine reference = SpeechEngine(Context::reference());
    return worst_difference(found_.values(),
                            predict_speech(reference, data_.model, data_.tape.audio()).values());
  }

 private:
  const TapeData& data_;
  SpeechEngine engine_;
  Matrix found_;
};

}  // namespace

Input speech_gradient_input(Size size) {
  const auto frames = by_size<std::uint32_t>(size, {4'000, 32'000, 256'000});
  return input_for<GradientJob>(frames, std::make_shared<GradientData>(frames));
}

Input speech_predict_input(Size size) {
  const auto words = by_size<std::uint32_t>(size, {40, 320, 2560});
  return input_for<TapeJob>(words, std::make_shared<TapeData>(words));
}

}  // namespace equirun::bench
