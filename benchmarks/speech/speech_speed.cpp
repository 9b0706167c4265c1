// Times one gradient of the word detector's network, from weights on the host to a gradient on the host.
#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "benchmarks/program.hpp"
#include "benchmarks/timing.hpp"
#include "lib/base/digest.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "lib/workloads/speech/device/device_networks.hpp"
#include "lib/workloads/speech/synthetic.hpp"

using namespace equirun;
using namespace equirun::speech;

namespace {

struct Settings {
  std::string selector = "auto";
  DeviceOptions device;
  Architecture architecture{.layers = "h1000w21", .parts = 4, .pooling = "mean"};
  BatchShape batch{.frames = 36000, .longest_recording = 6000, .span_lengths = {20, 71}, .words = 100};
  std::uint64_t micro_batch_bytes = 0;
  unsigned repeats = 9;
  std::string save;
};

/// For a peer: the work, and the answer to check its own against.
void save_work(const std::string& path, const Batch& batch, const std::vector<Matrix>& weights,
               const std::vector<Matrix>& gradient) {
  store::TensorSet set;
  const auto add = [&](const std::string& name, const Matrix& matrix) {
    set.tensors[name] = {"F32", {matrix.rows(), matrix.columns()}, std::as_bytes(matrix.values())};
  };
  add("frames", batch.frames);
  for (std::size_t index = 0; index < weights.size(); ++index) {
    add(fmt::format("weights.{}", index), weights[index]);
    add(fmt::format("gradient.{}", index), gradient[index]);
  }
  set.tensors["starts"] = {"U32", {batch.starts.size()}, std::as_bytes(std::span(batch.starts))};
  set.tensors["spans"] = {"U32", {batch.spans.size(), 3}, std::as_bytes(std::span(batch.spans))};
  store::write_tensors(path, {"equirun speech benchmark", 1}, set);
}

void run(const Settings& settings) {
  Device device(settings.selector, settings.device);
  DeviceNetworks networks(device, Gemm::automatic);
  if (settings.micro_batch_bytes != 0) networks.micro_batch_bytes = settings.micro_batch_bytes;
  const Topology topology(settings.architecture, settings.batch.words);
  const Batch batch = synthetic_batch(settings.batch);
  const std::vector<float> weights = starting_weights(topology, 0, 0);
  std::vector<float> gradient(weights.size());
  const Objective objective = networks.loss(topology, batch);
  double loss = 0;
  const double ms = benchmarks::median_ms(
      settings.repeats, [&] { static_cast<void>(device.take_profile()); },
      [&] { loss = objective(weights, gradient); });

  std::map<std::string, double> profile;
  for (const ProfileEntry& entry : device.take_profile())
    profile[entry.name] += static_cast<double>(entry.duration_ns) / 1e6;
  const nlohmann::ordered_json line{{"device", device.info().id},
                                    {"name", device.info().name},
                                    {"spans", batch.spans.size()},
                                    {"ms", ms},
                                    {"loss", loss},
                                    {"digest", digest_of(gradient)},
                                    {"profile", profile}};
  fmt::print("{}\n", line.dump());
  if (!settings.save.empty())
    save_work(settings.save, batch, split_weights(topology, weights), split_weights(topology, gradient));
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return benchmarks::run_program(
      argc, argv, "Times a gradient of the word detector, on random frames that all lie in spans.",
      [&](cli::Flags& /*flags*/, OptionBuilder& add) {
        add.text("device", "DEVICE", settings.selector, "(default: auto)");
        add.text("layers", "TEXT", settings.architecture.layers, "(default: h1000w21)");
        add.text("pooling", "NAME", settings.architecture.pooling, "(default: mean)");
        add.number("frames", settings.batch.frames, "(default: 36000)");
        add.number("words", settings.batch.words, "(default: 100)");
        add.choice("math", settings.device.math, {"exact", "fast"}, "Of the kernels");
        add.size("micro_batch", settings.micro_batch_bytes, "(default: what suits the device)");
        add.number("threads", settings.device.threads, "For a CPU (default: every core)");
        add.number("repeats", settings.repeats, "(default: 9)");
        add.toggle("profile", settings.device.profile, "Add the device's time by step");
        add.text("save", "FILE", settings.save, "Write the work and its answer, for a peer");
      },
      [&] { run(settings); });
}
