#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/base/require.hpp"
#include "lib/workloads/artmap/device/device_engine.hpp"

namespace equirun::artmap {

namespace {

/// Rows times categories times features in one launch: a millisecond or two on a large GPU.
constexpr std::size_t piece_work = std::size_t{1} << 35;

/// The categories of all members as one module. It needs no map field.
std::vector<Module> pooled(const ArtmapModel& model) {
  constexpr std::size_t limit = 2'000'000;
  const std::size_t count = model.categories();
  require(count <= limit, "the ensemble has {} categories, and at most {} can predict", count, limit);
  std::vector<Module> one(1);
  one[0] = {model.options, {{}, Matrix(count, model.features), Matrix(count, model.features)}};
  ArtCategories& all = one[0].categories;
  for (const ArtmapMember& member : model.members) {
    const std::size_t first = all.size() * model.features;
    std::ranges::copy(member.inputs.means.values(), all.means.values().subspan(first).begin());
    std::ranges::copy(member.inputs.squares.values(), all.squares.values().subspan(first).begin());
    all.counts.insert(all.counts.end(), member.inputs.counts.begin(), member.inputs.counts.end());
  }
  return one;
}

/// The map fields of all members, sorted by outcome (CSR). In regression each member has outcomes of its own.
struct FieldByOutcome {
  std::vector<u32> member_starts{0};
  std::vector<u32> starts;
  std::vector<host::FieldEntry> field_entries;

  explicit FieldByOutcome(const ArtmapModel& model) {
    // With fewer rows than chunks, some members are blank.
    const auto members = static_cast<double>(std::ranges::count_if(
        model.members, [](const ArtmapMember& member) { return member.inputs.size() != 0; }));
    std::vector<std::pair<u32, host::FieldEntry>> entries;
    u32 first_outcome = 0;
    for (const ArtmapMember& member : model.members) {
      if (member.inputs.size() == 0) continue;
      for (const MapEntry& entry : member.map_field) {
        const auto share = static_cast<float>(entry.count / (member.inputs.counts[entry.category] * members));
        entries.push_back(
            {first_outcome + entry.outcome,
             {member_starts.back() + entry.category, narrow<u32>(member_starts.size() - 1), share}});
      }
      member_starts.push_back(narrow<u32>(member_starts.back() + member.inputs.size()));
      first_outcome += narrow<u32>(member.targets.size());
    }
    std::ranges::stable_sort(entries, {}, &std::pair<u32, host::FieldEntry>::first);
    starts.resize(model.classes + first_outcome + 1);
    for (const auto& [outcome, field_entry] : entries) {
      ++starts[outcome + 1];
      field_entries.push_back(field_entry);
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
  }
};

/// The means and variances of ARTb's categories, in the layout of artmap_regress.
std::vector<float> target_gaussians(const ArtmapModel& model) {
  std::vector<float> gaussians;
  for (std::size_t target = 0; target < model.targets; ++target) {
    for (const ArtmapMember& member : model.members) {
      const ArtCategories& all = member.targets;
      for (std::size_t k = 0; k < all.size(); ++k) {
        gaussians.push_back(all.means.row(k)[target]);
        gaussians.push_back(static_cast<float>(model.options.variance_of(
            all.squares.row(k)[target], all.counts[k], model.options.target_width)));
      }
    }
  }
  return gaussians;
}

/// Scales the largest cost to near 1, so that no expected cost overflows or underflows. The factor is a power of two,
/// so no choice changes.
std::vector<float> scaled_costs(std::span<const float> costs) {
  int exponent = 0;
  if (!costs.empty()) std::frexp(std::ranges::max(costs), &exponent);
  std::vector<float> scaled;
  for (const float cost : costs) {
    const float share = std::ldexp(cost, -exponent);
    scaled.push_back(std::isnormal(share) ? share : 0);
  }
  return scaled;
}

/// Element `index` of a row, in an array laid out as [windows][length][WINDOW].
float windowed(const std::vector<float>& values, std::size_t length, std::size_t row, std::size_t index) {
  return values[(row / WINDOW * length + index) * WINDOW + row % WINDOW];
}

class DevicePredictor : public Predictor {
 public:
  DevicePredictor(DeviceEngine& engine, const ArtmapModel& model, const Matrix& costs)
      : engine_(engine),
        device_(engine.device),
        arena_(engine, model.features, pooled(model)),
        targets_(model.targets) {
    const FieldByOutcome field(model);
    members_ = narrow<u32>(field.member_starts.size() - 1);
    outcomes_ = narrow<u32>(field.starts.size() - 1);
    const std::vector<float> scaled = scaled_costs(costs.values());
    const std::vector<float> gaussians = target_gaussians(model);
    const std::array sizes{std::span(field.member_starts).size_bytes(), std::span(field.starts).size_bytes(),
                           std::span(field.field_entries).size_bytes(), std::span(scaled).size_bytes(),
                           std::span(gaussians).size_bytes()};
    constexpr std::string_view needs = "the model's map field and costs need";
    require_buffer(device_, std::ranges::max(sizes), needs);
    engine_.within_free_memory([&] {
      require_memory(device_, std::reduce(sizes.begin(), sizes.end()), needs);
      // All at once, so that a failed try keeps none.
      std::tie(member_starts_, starts_, field_entries_, costs_, gaussians_) =
          std::tuple{device_.upload<u32>(field.member_starts), device_.upload<u32>(field.starts),
                     device_.upload<host::FieldEntry>(field.field_entries), device_.upload<float>(scaled),
                     device_.upload<float>(gaussians)};
    });
  }

  ArtmapPredictions predict(const Examples& examples, bool with_probabilities) override {
    ArtmapPredictions all;
    engine_.within_free_memory([&] { all = in_pieces(examples, with_probabilities); });
    return all;
  }

 private:
  ArtmapPredictions in_pieces(const Examples& examples, bool with_probabilities) {
    const std::size_t count = examples.size();
    ArtmapPredictions all = blank_predictions(count, outcomes_, targets_, with_probabilities);
    const Out<u32> not_finite = engine_.scratch.flag.get<u32>(device_, 1);
    transposed_ = device_.zero(not_finite);
    // True classes and predictions are transferred for many pieces at once, so that no piece waits for the last.
    const std::size_t piece = piece_rows(count);
    const std::size_t run = round_up(engine_.piece_bytes() / 64 + 1, piece);
    for (std::size_t start = 0; start < count; start += run) {
      const std::size_t end = std::min(start + run, count);
      std::vector<u32> known(all.classes.empty() ? 0 : end - start, Examples::no_class);
      if (!examples.classes.empty()) std::copy_n(&examples.classes[start], known.size(), known.begin());
      const In<u32> truths = engine_.fill<u32>(engine_.scratch.outcomes, known);
      const auto predictions = engine_.scratch.predictions.get<host::Prediction>(device_, known.size());
      for (std::size_t first = start; first < end; first += piece) {
        const auto rows = narrow<u32>(std::min(piece, end - first));
        const auto values =
            examples.features.values().subspan(first * arena_.features, std::size_t{rows} * arena_.features);
        const In<float> probabilities = probabilities_of(values, rows, not_finite);
        if (targets_ != 0) {
          regress(probabilities, first, rows, all);
          continue;
        }
        classify(probabilities, rows, first - start, truths, predictions);
        if (with_probabilities) fetch(probabilities, first, rows, all.probabilities);
      }
      engine_.download_predictions(predictions, outcomes_, start, all);
    }
    if (device_.download(not_finite).front() != 0) require_finite(examples.features, "feature");
    return all;
  }

  [[nodiscard]] const host::Module& module() const { return arena_.modules.front(); }
  [[nodiscard]] std::size_t distances_per_row() const {
    return std::size_t{host::spans_of(arena_.features)} * module().categories;
  }

  /// The rows to predict at a time: a whole number of tiles, chosen so that the pieces are about equal.
  [[nodiscard]] std::size_t piece_rows(std::size_t rows) const {
    const std::size_t stride = host::stride_of(arena_.features);
    const std::size_t row_bytes =
        sizeof(float) * (2 * stride + distances_per_row() + members_ + outcomes_ + 2 * targets_ + 4);
    const std::size_t row_work = stride * module().categories + costs_.size();
    const std::size_t work = std::min(piece_work, engine_.units() * engine_.unit_work() / 4);
    const std::size_t tile = engine_.tuning.tile_rows();
    const std::size_t tiles = std::clamp<std::size_t>(
        std::min(engine_.piece_bytes() / row_bytes, work / row_work) / tile, 1, Grid::most_groups.z);
    return round_up(divide_up(rows + 1, divide_up(rows + 1, tiles * tile)), tile);
  }

  /// The buffer is free once the last piece is transposed, so on a GPU this upload overlaps with its scoring.
  In<float> upload(std::span<const float> values) {
    if (device_.info().type == DeviceType::cpu) return engine_.fill(engine_.scratch.rows, values);
    const auto rows = engine_.scratch.rows.get<float>(device_, values.size());
    device_.await(device_.send_copy(rows, values, transposed_));
    return rows;
  }

  In<float> probabilities_of(std::span<const float> values, u32 rows, Out<u32> not_finite) {
    auto& scratch = engine_.scratch;
    const Tuning& tuning = engine_.tuning;
    const u32 features = arena_.features;
    const std::size_t padded = round_up(rows, tuning.tile_rows());
    const auto columns = scratch.columns.get<float>(device_, padded * host::stride_of(features));
    const auto distances = scratch.distances.get<float>(device_, padded * distances_per_row());
    const auto totals = scratch.totals.get<float>(device_, padded * members_);
    const auto probabilities = scratch.probabilities.get<float>(device_, padded * outcomes_);
    transposed_ = engine_.transpose.launch(engine_.grid({padded / WINDOW}), arena_.words, module(), features,
                                           upload(values), rows, columns, not_finite);
    transposed_.counts_as({2 * values.size_bytes()});
    engine_.score_rows
        .launch({{host::spans_of(features), divide_up(module().categories, tuning.tile_categories()),
                  padded / tuning.tile_rows()},
                 {tuning.tile_group()}},
                arena_.words, module(), features, columns, distances)
        .counts_as({.flops = 4 * padded * module().categories * features});
    engine_.softmax
        .launch(engine_.grid({divide_up(rows, WINDOW), members_}), arena_.words, module(), features,
                member_starts_, distances, totals)
        .counts_as({(distances.size() + padded * module().categories) * sizeof(float)});
    const std::size_t stretch = divide_up(outcomes_, tuning.cpu_shape() ? 1 : 256);
    // An item adds its entries one by one and waits for memory at each, so a launch may take only few.
    const u64 most = (engine_.unit_work() >> 13) + 1;
    for (u64 first = 0; first <= field_entries_.size(); first += most) {
      engine_.posterior.launch(engine_.row_grid(rows, divide_up(outcomes_, stretch)), distances,
                               distances_per_row(), totals, members_, rows, starts_, field_entries_,
                               outcomes_, narrow<u32>(stretch), narrow<u32>(first),
                               narrow<u32>(std::min<u64>(first + most, UINT32_MAX)), probabilities);
    }
    return probabilities;
  }

  void classify(In<float> probabilities, u32 rows, u64 first_row, In<u32> truths,
                Out<host::Prediction> predictions) {
    const bool with_costs = costs_.size() != 0;
    const u64 most = with_costs ? (engine_.unit_work() >> 10) / outcomes_ + 1 : outcomes_;
    for (u64 first = 0; first < outcomes_; first += most) {
      engine_.classify.launch(engine_.row_grid(rows), probabilities, outcomes_, rows, costs_,
                              with_costs ? 1 : 0, narrow<u32>(first),
                              narrow<u32>(std::min<u64>(first + most, outcomes_)), first_row, truths,
                              predictions);
    }
  }

  void fetch(In<float> probabilities, std::size_t first, u32 rows, Matrix& into) {
    const std::vector<float> all = device_.download(probabilities);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t k = 0; k < outcomes_; ++k) into.row(first + row)[k] = windowed(all, outcomes_, row, k);
    }
  }

  void regress(In<float> probabilities, std::size_t first, u32 rows, ArtmapPredictions& into) {
    const auto results = engine_.scratch.means.get<float>(device_, round_up(rows, WINDOW) * 2 * targets_);
    engine_.regress.launch(engine_.row_grid(rows, targets_), probabilities, outcomes_, rows, gaussians_,
                           results);
    const std::vector<float> all = device_.download(results);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t target = 0; target < targets_; ++target) {
        into.means.row(first + row)[target] = windowed(all, 2 * targets_, row, 2 * target);
        into.spreads.row(first + row)[target] = windowed(all, 2 * targets_, row, 2 * target + 1);
      }
    }
  }

  DeviceEngine& engine_;
  Device& device_;
  Arena arena_;
  std::size_t targets_;
  u32 members_ = 0;
  u32 outcomes_ = 0;
  Buffer<u32> member_starts_;
  Buffer<u32> starts_;
  Buffer<host::FieldEntry> field_entries_;
  Buffer<float> costs_;
  Buffer<float> gaussians_;
  Event transposed_;
};

}  // namespace

std::unique_ptr<Predictor> DeviceEngine::predictor(const ArtmapModel& model, const Matrix& costs) {
  return std::make_unique<DevicePredictor>(*this, model, costs);
}

}  // namespace equirun::artmap
