#include "lib/workloads/artmap/training.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/base/arithmetic.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/compute/shuffle.hpp"

namespace equirun::artmap {

Module target_module(ArtmapOptions options, ArtCategories categories) {
  options.width = options.target_width;
  options.min_probability = 0;
  std::vector<MapEntry> map_field;
  map_field.reserve(categories.size());
  for (u32 category = 0; category < categories.size(); ++category)
    map_field.push_back({category, 0, categories.counts[category]});
  return {options, std::move(categories), std::move(map_field)};
}

Trainer::Trainer(Engine& engine, std::vector<ArtmapModel> models) : models_(std::move(models)) {
  const ArtmapModel& first = first_model();
  std::vector<Module> inputs;
  std::vector<Module> targets;
  for (ArtmapModel& model : models_) {
    for (ArtmapMember& member : std::exchange(model.members, {})) {
      inputs.push_back({model.options, std::move(member.inputs), std::move(member.map_field)});
      targets.push_back(target_module(model.options, std::move(member.targets)));
    }
  }
  const ArtCategories& traced = targets.front().categories;
  replayed_counts_ = traced.counts;
  replayed_means_.assign(traced.means.values().begin(), traced.means.values().end());
  inputs_ = engine.module_set(first.features, std::move(inputs));
  if (first.task() == Task::regress) targets_ = engine.module_set(first.targets, std::move(targets));
}

void Trainer::learn(const Examples& examples, const std::vector<Rows>& rows, ArtmapTrace* trace,
                    const std::function<void(double)>& progress) {
  std::vector<Sequence> sequences;
  for (std::size_t index = 0; index < models_.size(); ++index) {
    ArtmapModel& model = models_[index];
    for (Rows& order : member_orders(model, rows[index])) {
      Sequence& sequence = sequences.emplace_back(Sequence{std::move(order)});
      sequence.outcomes.reserve(sequence.rows.size());
      for (const u32 row : sequence.rows) {
        sequence.outcomes.push_back(targets_ ? 0 : examples.classes[row]);
        if (!targets_) model.classes = std::max<std::size_t>(model.classes, examples.classes[row] + 1);
      }
    }
    model.rows += rows[index].size();
  }
  if (targets_) {
    targets_->learn(examples.targets, sequences, {}, {});
    for (Sequence& sequence : sequences) sequence.outcomes = sequence.chosen;
  }
  if (trace == nullptr) return inputs_->learn(examples.features, sequences, {}, progress);

  Sequence& first = sequences.front();
  trace->predictions =
      blank_predictions(first.rows.size(), first_model().classes, first_model().targets, false);
  trace->predictions.spreads = {};
  Prequential prequential{narrow<u32>(first_model().classes), &trace->predictions};
  std::size_t step = 0;
  if (targets_) {
    prequential.outcomes = narrow<u32>(replayed_counts_.size());
    for (const u32 outcome : first.outcomes)
      prequential.outcomes = std::max(prequential.outcomes, outcome + 1);
    prequential.on_votes = [&](std::span<const std::int64_t> votes) {
      predict_and_replay(votes, first.outcomes[step], examples.targets.row(first.rows[step]),
                         trace->predictions.means.row(step));
      ++step;
    };
  }
  inputs_->learn(examples.features, sequences, prequential, progress);
  trace->rows = std::move(first.rows);
  trace->categories = std::move(first.chosen);
}

/// Predicts the vote-weighted mean of ARTb's categories, and then lets category `outcome` learn the targets.
void Trainer::predict_and_replay(std::span<const std::int64_t> votes, u32 outcome,
                                 std::span<const float> targets, std::span<float> prediction) {
  for (std::size_t target = 0; target < targets.size(); ++target) {
    double sum = 0;
    double total = 0;
    for (std::size_t category = 0; category < replayed_counts_.size(); ++category) {
      sum += static_cast<double>(votes[category]) * replayed_means_[category * targets.size() + target];
      total += static_cast<double>(votes[category]);
    }
    prediction[target] = total == 0 ? 0 : static_cast<float>(sum / total);
  }
  if (outcome == replayed_counts_.size()) {
    replayed_counts_.push_back(0);
    replayed_means_.resize(replayed_means_.size() + targets.size());
  }
  const float inverse = 1 / static_cast<float>(++replayed_counts_[outcome]);
  for (std::size_t target = 0; target < targets.size(); ++target) {
    float& mean = replayed_means_[outcome * targets.size() + target];
    mean = std::fma(targets[target] - mean, inverse, mean);
  }
}

std::vector<ArtmapModel> Trainer::models() const {
  std::vector<Module> inputs = inputs_->modules();
  std::vector<Module> targets = targets_ ? targets_->modules() : std::vector<Module>(inputs.size());
  std::vector<ArtmapModel> models = models_;
  std::size_t next = 0;
  for (ArtmapModel& model : models) {
    for (; model.members.size() < model.options.members; ++next) {
      model.members.push_back({std::move(inputs[next].categories), std::move(targets[next].categories),
                               std::move(inputs[next].map_field)});
    }
  }
  return models;
}

void check_examples(const ArtmapModel& model, const Examples& examples, unsigned threads) {
  const std::size_t rows = examples.size();
  require(examples.features.columns() == model.features, "the model has {} features, and the rows have {}",
          model.features, examples.features.columns());
  require(rows <= ArtmapModel::row_limit - model.rows, "a model learns at most {} rows",
          ArtmapModel::row_limit);
  require_finite(examples.features, "feature", threads);
  if (model.task() == Task::regress) {
    require(examples.targets.rows() == rows && examples.targets.columns() == model.targets,
            "the model needs {} by {} targets, not {} by {}", rows, model.targets, examples.targets.rows(),
            examples.targets.columns());
    require_finite(examples.targets, "target");
    return;
  }
  require(examples.classes.size() == rows, "there are {} classes for {} rows", examples.classes.size(), rows);
  for (std::size_t row = 0; row < rows; ++row) {
    require(examples.classes[row] < ArtmapModel::class_limit, "row {} has no class below {}", row + 1,
            ArtmapModel::class_limit);
  }
}

std::function<void(double)> progress_in(const HostContext& context, std::string_view unit, u64 total) {
  return [&context, unit, total](double share) {
    const StopScope stoppable(context);
    report_progress(context, {unit, static_cast<u64>(share * static_cast<double>(total)), total});
  };
}

Matrix select_rows_of(const Matrix& matrix, const Rows& rows) {
  Matrix selected(matrix.rows() == 0 ? 0 : rows.size(), matrix.columns());
  for (std::size_t index = 0; index < selected.rows(); ++index) {
    std::ranges::copy(matrix.row(rows[index]), selected.row(index).begin());
  }
  return selected;
}

Rows first_rows(std::size_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::vector<Rows> member_orders(const ArtmapModel& model, const Rows& rows) {
  const ArtmapOptions& options = model.options;
  const u64 stream = model.rows * ArtmapOptions::member_limit;
  Rows order = options.shuffle ? shuffled(rows, options.seed, stream) : rows;
  std::vector<Rows> orders(options.members);
  if (options.ensemble_by == EnsembleBy::chunks) {
    // Round-robin, since contiguous chunks of a table sorted by class would give each member one class.
    for (std::size_t step = 0; step < order.size(); ++step) {
      orders[(model.rows + step) % options.members].push_back(order[step]);
    }
  } else {
    orders[0] = std::move(order);
    for (u32 member = 1; member < options.members; ++member) {
      orders[member] = shuffled(rows, options.seed, stream + member);
    }
  }
  return orders;
}

std::vector<Split> stratified_folds(const Examples& examples, const Rows& rows, u32 folds, u64 seed) {
  constexpr u64 folds_stream = u64{1} << 63;
  Rows places = shuffled(first_rows(rows.size()), seed, folds_stream + rows.size());
  std::ranges::stable_sort(places, {}, [&](u32 place) {
    const u32 row = rows[place];
    return examples.classes.empty() ? double{examples.targets.row(row)[0]} : examples.classes[row];
  });
  std::vector<u32> fold_of(rows.size());
  for (u32 rank = 0; rank < places.size(); ++rank) fold_of[places[rank]] = rank % folds;

  std::vector<Split> splits(folds);
  for (u32 fold = 0; fold < folds; ++fold) {
    for (std::size_t place = 0; place < rows.size(); ++place) {
      (fold_of[place] == fold ? splits[fold].held_out : splits[fold].training).push_back(rows[place]);
    }
  }
  return splits;
}

Examples select_rows(const Examples& examples, const Rows& rows) {
  Examples selected{select_rows_of(examples.features, rows), {}, select_rows_of(examples.targets, rows)};
  if (!examples.classes.empty()) {
    for (const u32 row : rows) selected.classes.push_back(examples.classes[row]);
  }
  return selected;
}

}  // namespace equirun::artmap
