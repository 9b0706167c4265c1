#include "lib/workloads/artmap/cohort.hpp"

#include <algorithm>
#include <cmath>

#include "lib/base/arithmetic.hpp"
#include "lib/base/require.hpp"
#include "lib/workloads/artmap/orders.hpp"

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

Cohort::Cohort(Engine& engine, std::vector<ArtmapModel> models) : models_(std::move(models)) {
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
  traced_targets_ = {traced.counts, {traced.means.values().begin(), traced.means.values().end()}};
  inputs_ = engine.bank(first.features, std::move(inputs));
  if (first.task() == Task::regress) targets_ = engine.bank(first.targets, std::move(targets));
}

void Cohort::learn(const Examples& examples, const std::vector<Rows>& rows, ArtmapTrace* trace,
                   const std::function<void(double)>& progress) {
  std::vector<Lesson> lessons;
  for (std::size_t index = 0; index < models_.size(); ++index) {
    ArtmapModel& model = models_[index];
    for (Rows& order : member_orders(model, rows[index])) {
      Lesson& lesson = lessons.emplace_back(Lesson{std::move(order)});
      lesson.outcomes.reserve(lesson.rows.size());
      for (const u32 row : lesson.rows) {
        lesson.outcomes.push_back(targets_ ? 0 : examples.classes[row]);
        if (!targets_) model.classes = std::max<std::size_t>(model.classes, examples.classes[row] + 1);
      }
    }
    model.rows += rows[index].size();
  }
  if (targets_) {
    targets_->learn(examples.targets, lessons, {}, {});
    for (Lesson& lesson : lessons) lesson.outcomes = lesson.chosen;
  }
  if (trace != nullptr) {
    learn_traced(examples, lessons, *trace, progress);
  } else {
    inputs_->learn(examples.features, lessons, {}, progress);
  }
}

void Cohort::learn_traced(const Examples& examples, std::span<Lesson> lessons, ArtmapTrace& trace,
                          const std::function<void(double)>& progress) {
  const ArtmapModel& model = first_model();
  Lesson& lesson = lessons.front();
  trace.predictions = blank_predictions(lesson.rows.size(), model.classes, model.targets, false);
  trace.predictions.spreads = {};
  Watch watch{narrow<u32>(model.classes), &trace.predictions};
  std::size_t step = 0;
  if (targets_) {
    watch.outcomes = narrow<u32>(traced_targets_.counts.size());
    for (const u32 outcome : lesson.outcomes) watch.outcomes = std::max(watch.outcomes, outcome + 1);
    watch.on_votes = [&](std::span<const std::int64_t> votes) {
      traced_targets_.predict(votes, trace.predictions.means.row(step));
      traced_targets_.learn(lesson.outcomes[step], examples.targets.row(lesson.rows[step]));
      ++step;
    };
  }
  inputs_->learn(examples.features, lessons, watch, progress);
  trace.rows = std::move(lesson.rows);
  trace.categories = std::move(lesson.chosen);
}

void Cohort::TargetMeans::predict(std::span<const std::int64_t> votes, std::span<float> into) const {
  for (std::size_t target = 0; target < into.size(); ++target) {
    double sum = 0;
    double total = 0;
    for (std::size_t category = 0; category < counts.size(); ++category) {
      sum += static_cast<double>(votes[category]) * means[category * into.size() + target];
      total += static_cast<double>(votes[category]);
    }
    into[target] = total == 0 ? 0 : static_cast<float>(sum / total);
  }
}

void Cohort::TargetMeans::learn(u32 category, std::span<const float> targets) {
  if (category == counts.size()) {
    counts.push_back(0);
    means.resize(means.size() + targets.size());
  }
  const float inverse = 1 / static_cast<float>(++counts[category]);
  for (std::size_t target = 0; target < targets.size(); ++target) {
    float& mean = means[category * targets.size() + target];
    mean = std::fma(targets[target] - mean, inverse, mean);
  }
}

std::vector<ArtmapModel> Cohort::models() const {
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

}  // namespace equirun::artmap
