// One pass over a table, to learn or to predict, and its score.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <equirun/artmap_tables.hpp>

#include "lib/base/digest.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/text.hpp"
#include "lib/data/table/source.hpp"
#include "lib/workloads/artmap/engine.hpp"

namespace equirun {

namespace {

/// Keeps evenly spaced items of a stream of unknown length. When it has over `most`, it drops every other one.
template <class Item>
class EvenSample {
 public:
  explicit EvenSample(std::size_t most, std::uint64_t first_spacing = 1)
      : most_(most), spacing_(first_spacing) {}

  /// Calls `make` only for an item that is kept.
  template <class Make>
  void offer(const Make& make) {
    if (++offered_ % spacing_ != 0) return;
    items.push_back(make());
    if (items.size() <= most_) return;
    for (std::size_t index = 1; index < items.size(); index += 2) items[index / 2] = std::move(items[index]);
    items.resize(items.size() / 2);
    spacing_ *= 2;
  }

  std::vector<Item> items;

 private:
  std::size_t most_;
  std::uint64_t spacing_;
  std::uint64_t offered_ = 0;
};

/// Records the score and the samples, which training and prediction both have.
class PassRecorder {
 public:
  PassRecorder(ArtmapPass& pass, bool keep_samples) : pass_(pass), keep_samples_(keep_samples) {}

  /// Prediction `index` was made for `row` of the examples.
  void add(const ArtmapPredictions& predictions, std::size_t index, const Examples& examples,
           std::size_t row) {
    const std::uint64_t scored = pass_.score.rows;
    pass_.score.add(predictions, index, examples, row);
    if (!keep_samples_ || pass_.score.rows == scored) return;
    samples_.offer([&] {
      const std::span<const float> features = examples.features.row(row);
      const bool spread = predictions.spreads.rows() != 0;
      return ArtmapPass::Sample{
          {features.begin(), features.end()},
          examples.classes.empty() ? double{examples.targets.row(row)[0]} : examples.classes[row],
          spread ? predictions.means.row(index)[0] : 0,
          spread ? predictions.spreads.row(index)[0] : 0};
    });
  }

  void finish(const ArtmapTable& table) {
    pass_.table_path = table.path();
    pass_.table_description = table.description();
    pass_.samples = std::move(samples_.items);
  }

 private:
  ArtmapPass& pass_;
  bool keep_samples_;
  EvenSample<ArtmapPass::Sample> samples_{1000};
};

/// The learning curve, and the log lines for a piped table.
class LearningCurve {
 public:
  LearningCurve(const TableSchema& schema, std::size_t categories) : now_{.categories = categories} {
    if (schema.task == Task::regress) target_scale_ = schema.targets()[0].scalings[0].scale;
  }

  /// Call after each row, with the category that learnt it.
  void add(const ArtmapScore& score, std::uint64_t category) {
    now_ = {score.rows, target_scale_ ? score.squared_errors[0] : static_cast<double>(score.correct),
            std::max(now_.categories, category + 1)};
    totals_.offer([&] { return now_; });
  }

  [[nodiscard]] std::vector<ArtmapFit::Point> points() const {
    std::vector<Totals> kept = totals_.items;
    // A short last stretch would be mostly noise, so it joins the one before.
    if (!kept.empty()) kept.pop_back();
    if (now_.rows != 0) kept.push_back(now_);
    std::vector<ArtmapFit::Point> curve;
    Totals before;
    for (const Totals& each : kept) {
      curve.push_back({each.rows, score_between(before, each), score_between({}, each), each.categories});
      before = each;
    }
    return curve;
  }

  void log_if_due(const std::function<void(const std::string&)>& log) {
    if (now_.rows == logged_.rows || (now_.rows < 2 * logged_.rows && since_logged_.seconds() < 10)) return;
    const auto since = [&](const Totals& from) {
      const double score = score_between(from, now_);
      return target_scale_ ? fmt::format("{:.4g}", score) : fmt::format("{:.2f}%", 100 * score);
    };
    log(fmt::format("{}, {}: {} {} so far, {} on the last {}", counted(now_.rows, "row", "rows"),
                    counted(now_.categories, "category", "categories"), target_scale_ ? "RMSE" : "accuracy",
                    since({}), since(logged_), grouped(now_.rows - logged_.rows)));
    logged_ = now_;
    since_logged_.lap();
  }

 private:
  struct Totals {
    std::uint64_t rows = 0;
    double sum = 0;  ///< Of correct predictions, or of the first target's squared errors.
    std::uint64_t categories = 0;
  };

  [[nodiscard]] double score_between(const Totals& from, const Totals& to) const {
    const double mean = (to.sum - from.sum) / static_cast<double>(to.rows - from.rows);
    return target_scale_ ? std::sqrt(mean) * *target_scale_ : mean;
  }

  std::optional<double> target_scale_;  // Nothing when classifying.
  Totals now_;
  EvenSample<Totals> totals_{100, 5};
  Totals logged_;
  Stopwatch since_logged_;
};

/// Takes a test's predictions batch by batch.
class TestRecorder {
 public:
  TestRecorder(const TableSchema& schema, const ArtmapRequest& request)
      : request_(request), pass_(test_, request.keep_samples) {
    test_.schema = schema;
    for (const std::string& label : schema.classes) class_numbers_.emplace(label, class_numbers_.size());
  }

  /// Maps the table's class numbers to the test schema's, and adds new classes to that schema.
  const std::vector<std::uint32_t>& match_classes(const ArtmapTable& table) {
    for (const std::string& label : std::span(table.schema().classes).subspan(matches_.size())) {
      const auto [entry, added] = class_numbers_.emplace(label, class_numbers_.size());
      if (added) test_.schema.classes.push_back(label);
      matches_.push_back(entry->second);
    }
    return matches_;
  }

  void add(ArtmapPredictions predictions, const Examples& examples) {
    for (std::size_t row = 0; row < examples.size(); ++row) {
      pass_.add(predictions, row, examples, row);
      if (test_.schema.task == Task::classify) {
        digest_.add_values(
            std::array{predictions.classes[row], std::bit_cast<std::uint32_t>(predictions.confidences[row])});
        strengths_ += predictions.confidences[row];
      } else {
        digest_.add_values(predictions.means.row(row));
        digest_.add_values(predictions.spreads.row(row));
        strengths_ += std::abs(predictions.means.row(row)[0]);
      }
    }
    test_.rows += examples.size();
    if (request_.take) request_.take(std::move(predictions));
  }

  [[nodiscard]] std::uint64_t rows() const { return test_.rows; }

  ArtmapTest finish(const ArtmapTable& table, double read_seconds, std::uint32_t folds = 0) {
    pass_.finish(table);
    test_.read_seconds = read_seconds;
    test_.folds = folds;
    test_.digest = digest_.text();
    test_.mean_strength = test_.rows == 0 ? 0 : strengths_ / static_cast<double>(test_.rows);
    return std::move(test_);
  }

 private:
  const ArtmapRequest& request_;
  ArtmapTest test_;
  PassRecorder pass_;
  std::map<std::string, std::uint32_t> class_numbers_;
  std::vector<std::uint32_t> matches_;
  Digest digest_;
  double strengths_ = 0;
};

/// Rows in a streamed batch. Each takes a float for every feature, and one for every class when it is predicted.
std::size_t streamed_rows(const ArtmapEngine& engine, const TableSchema& schema) {
  const std::size_t bytes = std::min<std::uint64_t>(4 << 20, engine.internals().memory_bytes() / 4);
  return std::clamp<std::size_t>(
      bytes / sizeof(float) / (schema.feature_scalings().size() + schema.classes.size() + 8), 32, 16384);
}

void report_rows(const HostContext& context, const ArtmapTable& table, std::uint64_t rows) {
  report_progress(context, {"row", rows, table.expected_rows(rows), !table.path().empty()});
}

/// An option that was given is the only value to try.
std::optional<ArtmapSearch> search_of(const ArtmapTraining& training) {
  const auto only = [](std::optional<double> value) {
    return value ? std::vector{*value} : std::vector<double>();
  };
  if (!training.search) return std::nullopt;
  return ArtmapSearch{only(training.width), only(training.lambda), only(training.min_probability)};
}

ArtmapModel starting_model(ArtmapEngine& engine, ArtmapTable& table, const ArtmapTraining& training,
                           const StoredArtmap* earlier) {
  const TableSchema& schema = table.schema();
  if (earlier != nullptr) {
    const std::vector<std::string>& known = earlier->schema.classes;
    require(schema.columns == earlier->schema.columns &&
                std::ranges::mismatch(known, schema.classes).in1 == known.end(),
            "the table was not read with the model's schema");
    ArtmapModel model = earlier->model;
    model.options = training.options_for(schema.task, &earlier->model);
    return model;
  }
  ArtmapOptions options = training.options_for(schema.task);
  if (training.search)
    options = search_artmap(engine, table.hold(engine.context()), options, *search_of(training));
  const std::size_t targets = schema.task == Task::classify ? 0 : schema.targets().size();
  return ArtmapModel::blank({Matrix(0, schema.feature_scalings().size()), {}, Matrix(0, targets)}, options);
}

void warn_if_full(const ArtmapModel& model, const Warn& warn) {
  const std::uint32_t limit = model.options.max_categories;
  const auto is_full = [&](const ArtmapMember& member) {
    return std::max(member.inputs.size(), member.targets.size()) == limit;
  };
  if (!warn || std::ranges::none_of(model.members, is_full)) return;
  warn(fmt::format(
      "the model has reached " OPTION("max_categories={}") ", so rows that need another go to the nearest",
      limit));
}

}  // namespace

ArtmapFit fit_artmap(ArtmapEngine& engine, ArtmapTable& table, const ArtmapTraining& training,
                     const StoredArtmap* earlier) {
  const HostContext& context = engine.context();
  const StopScope stoppable(context);
  const ArtmapModel* const earlier_model = earlier != nullptr ? &earlier->model : nullptr;
  training.validate(earlier_model);
  // A table in memory gains nothing from batches, unless the model is saved between them.
  if (training.needs_whole_table(earlier_model) || (table.path().empty() && training.save_every == 0))
    table.hold(context);

  ArtmapModel start = starting_model(engine, table, training, earlier);
  LearningCurve curve(table.schema(), start.members.at(0).inputs.size());
  ArtmapLearner learner(engine, std::move(start));
  ArtmapFit fit;
  PassRecorder recorder(fit, training.keep_samples);
  const bool logged = training.log && !table.path().empty() && table::is_piped(table.path());
  std::uint64_t saved_rows = 0;
  const auto stored_now = [&] {
    StoredArtmap stored{learner.model(), table.schema()};
    // A table in memory may list classes that no row has had yet.
    stored.schema.classes.resize(stored.model.classes);
    return stored;
  };
  const auto learn = [&](const Examples& batch) {
    const ArtmapTrace trace = learner.learn(batch, table.is_held());
    for (std::size_t step = 0; step < trace.rows.size(); ++step) {
      recorder.add(trace.predictions, step, batch, trace.rows[step]);
      curve.add(fit.score, trace.categories[step]);
    }
    fit.rows += batch.size();
    if (table.is_held()) return;
    if (training.save && training.save_every != 0 && fit.rows - saved_rows >= training.save_every) {
      training.save(stored_now());
      saved_rows = fit.rows;
    }
    if (logged) return curve.log_if_due(training.log);
    report_rows(context, table, fit.rows);
  };
  fit.read_seconds = table.for_each_batch(streamed_rows(engine, table.schema()), learn, context);
  require(fit.rows != 0, "{} has no rows to learn from",
          table.path().empty() ? "the table" : input_name(table.path()));

  recorder.finish(table);
  fit.stored = stored_now();
  fit.searched = training.search;
  fit.curve = curve.points();
  warn_if_full(fit.stored.model, context.warn);
  return fit;
}

ArtmapTest predict_artmap(ArtmapEngine& engine, const StoredArtmap& stored, ArtmapTable& table,
                          const ArtmapRequest& request) {
  const StopScope stoppable(engine.context());
  require(table.schema().columns == stored.schema.columns, "the table was not read with the model's schema");
  ArtmapPredictor predictor(engine, stored.model, request.costs);
  TestRecorder recorder(stored.schema, request);
  const auto predict = [&](const Examples& batch) {
    const std::vector<std::uint32_t>& matches = recorder.match_classes(table);
    std::optional<Examples> renumbered;
    for (std::size_t row = 0; row < batch.classes.size(); ++row) {
      const std::uint32_t number = batch.classes[row];
      if (number == Examples::no_class || matches[number] == number) continue;
      if (!renumbered) renumbered = batch;
      renumbered->classes[row] = matches[number];
    }
    const Examples& rows = renumbered ? *renumbered : batch;
    recorder.add(predictor.predict(rows, request.with_probabilities), rows);
    report_rows(engine.context(), table, recorder.rows());
  };
  // A batch from memory is large enough to fill a GPU, and small enough for a CPU to notice a stop soon.
  const std::size_t work_per_row = stored.model.categories() * stored.model.features;
  const std::size_t most = table.path().empty()
                               ? std::clamp<std::size_t>((std::size_t{1} << 33) / work_per_row, 256, 1 << 16)
                               : streamed_rows(engine, stored.schema);
  return recorder.finish(table, table.for_each_batch(most, predict, engine.context()));
}

ArtmapTest cross_validate_artmap(ArtmapEngine& engine, ArtmapTable& table, const ArtmapTraining& training,
                                 const ArtmapRequest& request) {
  training.validate();
  const Examples& rows = table.hold(engine.context());
  const ArtmapFolds folds{training.folds.value_or(ArtmapFolds().folds), search_of(training), request.costs,
                          request.with_probabilities};
  TestRecorder recorder(table.schema(), request);
  recorder.add(cross_validate_artmap(engine, rows, training.options_for(table.schema().task), folds), rows);
  return recorder.finish(table, 0, folds.folds);
}

}  // namespace equirun
