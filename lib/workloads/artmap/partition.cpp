// The engine for several devices; see split_engine.
#include <fmt/core.h>

#include <numeric>
#include <optional>

#include "lib/base/digest.hpp"
#include "lib/compute/distributed/calibration.hpp"
#include "lib/workloads/artmap/device/device_engine.hpp"
#include "lib/workloads/artmap/training.hpp"

namespace equirun {

void pack(distributed::MessageBuffer& buffer, ArtmapPredictions& predictions) {
  buffer.serialize(predictions.classes, predictions.confidences, predictions.truth_probabilities,
                   predictions.probabilities, predictions.means, predictions.spreads);
}

}  // namespace equirun

namespace equirun::artmap {

void pack(distributed::MessageBuffer& buffer, Module& module) {
  buffer.serialize(module.categories.counts, module.categories.means, module.categories.squares,
                   module.map_field);
}

namespace {

class SplitEngine : public Engine {
 public:
  SplitEngine(distributed::DeviceGroup& of, ArtmapKernel kernel)
      : group(of), engines(of.devices.size()), learning(of), predicting(of) {
    distributed::run_concurrently(group.locals(), [&](std::size_t local) {
      Device& device = group.devices[local];
      engines[local] = std::make_unique<DeviceEngine>(device, choose_tuning(device, kernel));
    });
    // One device may get all the modules of a set, so the smallest device sets the limit.
    for (const auto& engine : engines) memory_bytes_ = std::min(memory_bytes_, engine->memory_bytes());
    memory_bytes_ = std::ranges::min(group.world().gather(memory_bytes_));
  }

  [[nodiscard]] std::optional<Shape> shape() const override { return engines.front()->shape(); }
  [[nodiscard]] u64 memory_bytes() const override { return memory_bytes_; }
  std::unique_ptr<ModuleSet> module_set(std::size_t features, std::vector<Module> modules) override;
  std::unique_ptr<Predictor> predictor(const ArtmapModel& model, const Matrix& costs) override;

  /// Throws InputError unless every rank has the same rows.
  void require_same_rows(const Matrix& rows) const {
    if (group.ranks.count() == 1) return;
    group.ranks.require_same(
        {{"the table", fmt::format("{} rows, digest {:.16}", rows.rows(), digest_of(rows.values()))}});
  }

  distributed::DeviceGroup& group;
  std::vector<std::unique_ptr<DeviceEngine>> engines;  ///< By local device.
  distributed::Calibration learning;
  distributed::Calibration predicting;

 private:
  u64 memory_bytes_ = UINT64_MAX;
};

class SplitModuleSet : public ModuleSet {
 public:
  SplitModuleSet(SplitEngine& engine, std::size_t features, std::vector<Module> modules)
      : engine_(engine), features_(features), unplaced_(std::move(modules)), sets_(engine.engines.size()) {}

  void learn(const Matrix& rows, std::span<Sequence> sequences, const Prequential& prequential,
             const std::function<void(double)>& progress) override {
    engine_.require_same_rows(rows);
    if (!partition_) place(rows, sequences);
    partition_->for_each([&](std::size_t local) {
      sets_[local]->learn(rows, share_of(sequences, local),
                          partition_->is_root(local) ? prequential : Prequential{},
                          local == partition_->locals().front() ? progress : nullptr);
    });

    distributed::World& world = engine_.group.world();
    std::vector<std::vector<u32>> chosen;
    for (const std::size_t local : partition_->locals()) {
      for (Sequence& sequence : share_of(sequences, local)) chosen.push_back(std::move(sequence.chosen));
    }
    chosen = world.join(std::move(chosen));
    for (std::size_t index = 0; index < sequences.size(); ++index)
      sequences[index].chosen = std::move(chosen[index]);
    if (prequential.predictions != nullptr) world.share(partition_->root_rank(), *prequential.predictions);
  }

  [[nodiscard]] std::vector<Module> modules() override {
    if (!partition_) return unplaced_;
    std::vector<Module> own;
    for (const std::size_t local : partition_->locals())
      std::ranges::move(sets_[local]->modules(), std::back_inserter(own));
    return engine_.group.world().join(std::move(own));
  }

 private:
  template <class T>
  [[nodiscard]] std::span<T> share_of(std::span<T> all, std::size_t local) const {
    const distributed::Share share = partition_->share(local);
    return all.subspan(share.first, share.size());
  }

  /// Calibrates the devices on the first rows, and assigns each module to a device permanently.
  void place(const Matrix& rows, std::span<const Sequence> sequences) {
    constexpr std::size_t most_steps = 256;
    const Sequence& first = sequences.front();
    const std::ptrdiff_t steps = narrow<std::ptrdiff_t>(std::min(first.rows.size(), most_steps));
    const auto prepare = [&](std::size_t local, std::size_t parts) {
      const Sequence sequence{first_rows(steps), {first.outcomes.begin(), first.outcomes.begin() + steps}};
      const Matrix some = select_rows_of(rows, {first.rows.begin(), first.rows.begin() + steps});
      return [this, local, some, copies = std::vector<Sequence>(parts, sequence)]() mutable {
        std::vector<Module> blank(copies.size(), Module{unplaced_.front().options});
        engine_.engines[local]->module_set(features_, std::move(blank))->learn(some, copies, {}, {});
      };
    };
    const distributed::DivisibleWork work{{sequences.size()},
                                          sequences.size() * first.rows.size() * sizeof(u32),
                                          static_cast<double>(first.rows.size() + 1)};
    partition_.emplace(
        engine_.learning.divide(work, {prepare, sequences.size(), static_cast<double>(steps + 1)}));
    partition_->for_each([&](std::size_t local) {
      const std::span<Module> own = share_of(std::span(unplaced_), local);
      sets_[local] = engine_.engines[local]->module_set(
          features_, {std::move_iterator(own.begin()), std::move_iterator(own.end())});
    });
    unplaced_ = {};
  }

  SplitEngine& engine_;
  std::size_t features_;
  std::vector<Module> unplaced_;
  std::optional<distributed::Partition> partition_;
  std::vector<std::unique_ptr<ModuleSet>> sets_;  // By local device; null if it is idle.
};

class SplitPredictor : public Predictor {
 public:
  SplitPredictor(SplitEngine& engine, ArtmapModel model, Matrix costs)
      : engine_(engine),
        model_(std::move(model)),
        costs_(std::move(costs)),
        predictors_(engine.engines.size()) {}

  ArtmapPredictions predict(const Examples& examples, bool with_probabilities) override {
    // Checked before the rows are divided, so that the message has a row's number in the whole table.
    require_finite(examples.features, "feature", engine_.engines.front()->device.options().threads);
    engine_.require_same_rows(examples.features);
    ArtmapPredictions all =
        blank_predictions(examples.size(), model_.classes, model_.targets, with_probabilities);
    if (examples.size() == 0) return all;

    const std::size_t windows = divide_up(examples.size(), WINDOW);
    const auto model_size = static_cast<double>(model_.categories() * model_.features + 1);
    distributed::DivisibleWork work{{windows}, 0, model_size};
    for (const std::span<std::byte> array : arrays_of(all)) work.bytes += array.size();
    const auto prepare = [&](std::size_t local, std::size_t parts) {
      return [this, local, some = select_rows(examples, rows_of(examples, {0, parts}))] {
        predictor(local).predict(some, false);
      };
    };
    const distributed::Partition partition = engine_.predicting.divide(work, {prepare, windows, model_size});
    partition.for_each([&](std::size_t local) {
      const Rows rows = rows_of(examples, partition.share(local));
      place_predictions(predictor(local).predict(select_rows(examples, rows), with_probabilities), rows, all);
    });
    for (const std::span<std::byte> array : arrays_of(all)) engine_.group.world().merge(array);
    return all;
  }

 private:
  static Rows rows_of(const Examples& examples, distributed::Share windows) {
    Rows rows(std::min(windows.end * WINDOW, examples.size()) - windows.first * WINDOW);
    std::iota(rows.begin(), rows.end(), narrow<u32>(windows.first * WINDOW));
    return rows;
  }

  static std::vector<std::span<std::byte>> arrays_of(ArtmapPredictions& all) {
    const auto bytes = [](auto&& values) { return std::as_writable_bytes(std::span(values)); };
    return {bytes(all.classes),
            bytes(all.confidences),
            bytes(all.truth_probabilities),
            bytes(all.probabilities.values()),
            bytes(all.means.values()),
            bytes(all.spreads.values())};
  }

  /// Uploads the model at first use, so that idle devices never get it.
  Predictor& predictor(std::size_t local) {
    if (!predictors_[local]) predictors_[local] = engine_.engines[local]->predictor(model_, costs_);
    return *predictors_[local];
  }

  SplitEngine& engine_;
  ArtmapModel model_;
  Matrix costs_;
  std::vector<std::unique_ptr<Predictor>> predictors_;  // By local device.
};

std::unique_ptr<ModuleSet> SplitEngine::module_set(std::size_t features, std::vector<Module> modules) {
  return std::make_unique<SplitModuleSet>(*this, features, std::move(modules));
}

std::unique_ptr<Predictor> SplitEngine::predictor(const ArtmapModel& model, const Matrix& costs) {
  return std::make_unique<SplitPredictor>(*this, model, costs);
}

}  // namespace

std::unique_ptr<Engine> split_engine(distributed::DeviceGroup& group, ArtmapKernel kernel) {
  return std::make_unique<SplitEngine>(group, kernel);
}

}  // namespace equirun::artmap
