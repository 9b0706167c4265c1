#include "lib/workloads/speech/engine.hpp"

#include "lib/base/stop.hpp"
#include "lib/workloads/speech/device/device_networks.hpp"
#include "lib/workloads/speech/partition.hpp"

namespace equirun {

SpeechEngine::SpeechEngine(const Context& context, Gemm gemm)
    : context_(context), engine_(std::make_unique<speech::Engine>()) {
  if (context.device() == nullptr && context.team() == nullptr) {
    *engine_ = {audio::reference_band_reader(context), speech::reference_featurizer(),
                speech::reference_networks()};
    return;
  }
  Device& device = context.device() != nullptr ? *context.device() : context.team()->devices().front();
  auto networks = std::make_unique<speech::DeviceNetworks>(device, gemm);
  const Gemm chosen = networks->gemm();
  *engine_ = {audio::device_band_reader(device, 0, context), speech::device_featurizer(device),
              std::move(networks), &device, chosen};
  if (context.device() != nullptr) return;
  engine_->features = speech::split_featurizer(context.team()->internals());
  engine_->networks = speech::split_networks(context.team()->internals(), gemm);
  engine_->ranks = context.ranks();
}

SpeechEngine::SpeechEngine(SpeechEngine&&) noexcept = default;
SpeechEngine::~SpeechEngine() = default;

std::optional<Shape> SpeechEngine::shape() const {
  return engine_->device != nullptr ? std::optional(engine_->device->shape()) : std::nullopt;
}

std::optional<Gemm> SpeechEngine::gemm() const {
  return engine_->gemm;
}

void speech::stop_together(const SpeechEngine& engine, const std::function<void()>& work) {
  bool stopped = false;
  try {
    const StopScope stoppable(engine.context());
    if (work) work();
    check_stop();
  } catch (const Stopped&) {
    stopped = true;
  }
  if (engine.internals().ranks.any(stopped)) throw Stopped();
}

float speech::probability_of(float logit) {
  return 1 / (1 + host::exact_exp(std::min(-logit, 80.0F)));
}

}  // namespace equirun
