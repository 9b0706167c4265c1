// Times ARTMAP on each device, from rows in host memory to results in host memory, and prints a line of JSON
// for each. artmap_peers.py and artmap_sweeps.py run it.
#include <fmt/core.h>

#include <cmath>
#include <equirun/artmap.hpp>
#include <nlohmann/json.hpp>

#include "benchmarks/program.hpp"
#include "benchmarks/timing.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/require.hpp"
#include "lib/workloads/artmap/synthetic.hpp"
#include "lib/workloads/artmap/training.hpp"

namespace {

using namespace equirun;
using Json = nlohmann::ordered_json;

struct Settings {
  std::vector<std::string> devices;
  std::vector<std::string> kernels;
  std::string table;
  std::string test;
  TableRoles roles;
  artmap::Blobs blobs{.features = 256, .blobs = 2000, .rows_per_blob = 50};
  ArtmapOptions options;
  DeviceOptions device;
  unsigned repeats = 5;
};

struct Work {
  Examples training;
  Examples test;
};

Work work_of(const Settings& settings) {
  if (settings.table.empty()) {
    artmap::Blobs fresh = settings.blobs;
    fresh.draw = 1;
    return {artmap::synthetic_examples(settings.blobs), artmap::synthetic_examples(fresh)};
  }
  TableReader reader(settings.table, {}, settings.roles);
  Examples training = reader.read_rest();
  return {std::move(training),
          TableReader(settings.test, {}, reader.schema(), TableReader::Use::test).read_rest()};
}

/// On a sample of the rows, since the reference is slow.
void check_against_reference(const ArtmapModel& model, const Examples& test, const ArtmapPredictions& found) {
  artmap::Rows sample;
  for (std::size_t row = 0; row < test.size(); row += test.size() / 100 + 1)
    sample.push_back(static_cast<std::uint32_t>(row));
  ArtmapEngine reference = ArtmapEngine(Context::reference());
  const ArtmapPredictions expected =
      ArtmapPredictor(reference, model).predict(artmap::select_rows(test, sample));
  for (std::size_t index = 0; index < sample.size(); ++index) {
    require(std::abs(found.truth_probabilities[sample[index]] - expected.truth_probabilities[index]) < 1e-3,
            "row {} differs from the reference", sample[index] + 1);
  }
}

Json milliseconds_by_step(Device& device, unsigned runs) {
  std::map<std::string, double> totals;
  for (const ProfileEntry& entry : device.take_profile())
    totals[entry.name] += static_cast<double>(entry.duration_ns) / 1e6 / runs;
  return totals;
}

Json measure(const Settings& settings, const Work& work, Device& device, const std::string& kernel) {
  ArtmapEngine engine(device, kernel == "grid"      ? ArtmapKernel::grid
                              : kernel == "compact" ? ArtmapKernel::compact
                                                    : ArtmapKernel::automatic);
  Json line{{"device", device.info().id}, {"name", device.info().name}, {"kernel", kernel}};
  ArtmapModel model;
  line["train_ms"] = benchmarks::median_ms(
      settings.repeats, [] {},
      [&] {
        ArtmapLearner learner(engine, ArtmapModel::blank(work.training, settings.options));
        learner.learn(work.training);
        model = learner.model();
      });
  if (settings.device.profile) line["train_profile"] = milliseconds_by_step(device, settings.repeats + 1);

  ArtmapPredictor predictor(engine, model);
  ArtmapPredictions predictions;
  line["predict_ms"] = benchmarks::median_ms(
      settings.repeats, [] {}, [&] { predictions = predictor.predict(work.test); });
  if (settings.device.profile) line["predict_profile"] = milliseconds_by_step(device, settings.repeats + 1);
  check_against_reference(model, work.test, predictions);

  ArtmapScore score;
  score.add(predictions, work.test);
  Digest digest;
  digest.add_values(model.digest());
  digest.add_values(predictions.confidences);
  line.update({{"rows", work.training.size()},
               {"features", model.features},
               {"classes", model.classes},
               {"categories", model.categories()},
               {"test_rows", work.test.size()},
               {"accuracy", score.accuracy()},
               {"digest", digest.text()}});
  return line;
}

void run(Settings settings) {
  if (settings.devices.empty()) {
    for (const DeviceInfo& info : list_devices().devices) settings.devices.push_back(info.id);
  }
  if (settings.kernels.empty()) settings.kernels = {"auto"};
  const Work work = work_of(settings);
  Json digest;
  for (const std::string& selector : settings.devices) {
    Device device(selector, settings.device);
    for (const std::string& kernel : settings.kernels) {
      const Json line = measure(settings, work, device, kernel);
      require(digest.is_null() || digest == line["digest"], "{} gave other bits with the {} kernel", selector,
              kernel);
      digest = line["digest"];
      fmt::print("{}\n", line.dump());
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return benchmarks::run_program(
      argc, argv, "Times ARTMAP's training and prediction.",
      [&](cli::Flags& /*flags*/, OptionBuilder& add) {
        add.texts("device", "DEVICE", settings.devices, "May be repeated (default: all)");
        add.texts("kernel", "NAME", settings.kernels, "auto, compact or grid; may be repeated");
        add.text("table", "TABLE", settings.table, "Classify this (default: Gaussian blobs)");
        add.text("test", "TABLE", settings.test, "The rows to predict, with --table");
        add.texts("target", "COLUMN", settings.roles.targets, "(default: the last)");
        add.number("features", settings.blobs.features, "n (default: 256)");
        add.number("classes", settings.blobs.blobs, "C (default: 2000)");
        add.number("rows_per_class", settings.blobs.rows_per_blob, "L (default: 50)");
        add.number("width", settings.options.width, "(default: 0.5)");
        add.number("ensemble", settings.options.members, "(default: 1)");
        add.number("threads", settings.device.threads, "For a CPU (default: every core)");
        add.number("repeats", settings.repeats, "(default: 5)");
        add.toggle("profile", settings.device.profile, "Add the device's time by step");
      },
      [&] { run(settings); });
}
