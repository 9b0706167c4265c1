#include "lib/speech/engine.hpp"

#include "lib/speech/device/device_networks.hpp"
#include "lib/speech/device/split_networks.hpp"
#include "lib/speech/features/split_featurizer.hpp"

namespace equirun {

SpeechEngine::SpeechEngine(std::unique_ptr<speech::Engine> engine) : engine_(std::move(engine)) {}

SpeechEngine::SpeechEngine(Device& device, Gemm gemm) {
  auto networks = std::make_unique<speech::DeviceNetworks>(device, gemm);
  const Gemm chosen = networks->gemm();
  engine_ = std::make_unique<speech::Engine>(speech::Engine{audio::device_band_reader(device),
                                                            speech::device_featurizer(device),
                                                            std::move(networks), device.shape(), chosen});
}

SpeechEngine::SpeechEngine(Team& team, Gemm gemm) : SpeechEngine(team.devices().front(), gemm) {
  if (team.only_device() != nullptr) return;
  engine_->features = speech::split_featurizer(team.internals());
  engine_->networks = speech::split_networks(team.internals(), gemm);
  engine_->ranks = team.ranks();
}

SpeechEngine SpeechEngine::reference() {
  return SpeechEngine(std::make_unique<speech::Engine>(speech::Engine{
      audio::reference_band_reader(), speech::reference_featurizer(), speech::reference_networks()}));
}

SpeechEngine::SpeechEngine(SpeechEngine&&) noexcept = default;
SpeechEngine::~SpeechEngine() = default;

std::optional<Shape> SpeechEngine::shape() const {
  return engine_->shape;
}

std::optional<Gemm> SpeechEngine::gemm() const {
  return engine_->gemm;
}

float speech::probability_of(float logit) {
  return 1 / (1 + host::exact_exp(std::min(-logit, 80.0F)));
}

}  // namespace equirun
