#include "tools/equirun/artmap/learn_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/diagnostics.hpp"
#include "lib/data/table/source.hpp"
#include "tools/equirun/cli/interrupt.hpp"

namespace equirun::cli {

void LearnCommand::add_learning_flags(const Flags& flags) {
  Flags order = flags.section("Learning");
  order.toggle("--shuffle", "Learn the rows in a random order, and not the file's", shuffle);
  order.choice("--kernel", {"auto", "compact", "grid"},
               "How a device trains; it never changes the result (default: auto)",
               [this](const std::string& word) {
                 kernel = word == "auto"   ? ArtmapKernel::automatic
                          : word == "grid" ? ArtmapKernel::grid
                                           : ArtmapKernel::compact;
               });
  Flags testing = flags.section("Testing");
  testing.text("--test", "TABLE", "Score the model on these rows", test_path_);
  testing.text("--costs", "F.csv", "Test by least expected cost; rows true, columns predicted", costs_path_);
  testing.text("--predictions", "F.csv", "Write the predictions of the test", predictions_path_);
  flags.section("Output").text("--report", "F.html",
                               "Write a page with the learning curve and the categories", report_path_);
  flags.section("Output").number(
      "--save-every", "Also save the model after so many rows of a stream (default: at its end only)",
      save_every_);
  add_table_flags(flags);
}

void LearnCommand::validate() const {
  require(save_every_ == 0 || !output_path.empty(), "--save-every needs -o MODEL");
  require(test_path_.empty() || !folds, "give --test or --folds, not both");
  require(tests() || predictions_path_.empty(),
          "--predictions needs rows to test on; see 'equirun artmap predict' too");
  require(tests() || costs_path_.empty(),
          "--costs needs rows to test on; a model does not store them, so give them to 'equirun artmap "
          "predict'");
  require(std::ranges::count(input_paths(), "-") <= 1, "standard input can be read only once");
}

std::vector<std::string> LearnCommand::input_paths() const {
  return {table_path, test_path_, costs_path_};
}
std::vector<std::string> LearnCommand::output_paths() const {
  return {output_path, predictions_path_, report_path_};
}

void LearnCommand::take_tables(TableReader reader, const ArtmapOptions& options) {
  const bool own_orders = options.members > 1 && options.ensemble_by == EnsembleBy::orders;
  const bool whole = shuffle || own_orders || search || folds || !costs_path_.empty();
  require(!whole || save_every_ == 0,
          "--save-every is for a stream, and these options read the whole table first");
  take_table(std::move(reader), whole);
  if (!costs_path_.empty()) costs_ = read_costs(costs_path_, table().schema(), format().warn);
  if (folds)
    require(*folds <= held_rows()->size(), "--folds {} is more than the {} rows", *folds,
            held_rows()->size());
  if (test_path_.empty()) return;
  TableReader test(test_path_, format(), table().schema(), TableReader::Use::test);
  test_rows_ = read_whole(test);
  test_classes_ = test.schema().classes;
  require(test_rows_.size() != 0, "{} has no rows", io::printable(test_path_));
}

std::unique_ptr<Result> LearnCommand::compute(Team* on) {
  ArtmapEngine engine = engine_on(on);
  auto outcome = std::make_unique<ArtmapOutcome>();
  ArtmapModel model = start();
  const ArtmapOptions given = model.options;
  if (search)
    with_bar(engine, "search %",
             [&] { model.options = search_artmap(engine, *held_rows(), given, *search); });
  learn(engine, std::move(model), *outcome);
  outcome->labels = outcome->stored.schema = table().schema();
  if (tests()) test(engine, given, *outcome);
  if (tests() && outcome->tested.score.rows == 0)
    console.warn("no row of the test table has a target, so there is no score");

  const ArtmapModel& learnt = outcome->stored.model;
  if (std::ranges::any_of(learnt.members, [&](const ArtmapMember& member) {
        return std::max(member.inputs.size(), member.targets.size()) == learnt.options.max_categories;
      })) {
    console.warn(
        fmt::format("the model has reached --max-categories {}, so rows that need another go to the nearest",
                    learnt.options.max_categories));
  }
  outcome->table_path = table_path;
  outcome->table_description = table().description();
  outcome->run_shape = engine.shape();
  outcome->searched = search.has_value();
  outcome->updated = updates;
  outcome->model_path = output_path;
  if (outcome->history->now().rows != 0) {
    outcome->report_path = report_path_;
  } else if (!report_path_.empty()) {
    console.warn("the report is of the first member, which was dealt no row, so none is written");
  }
  return outcome;
}

void LearnCommand::with_bar(ArtmapEngine& engine, const std::string& unit,
                            const std::function<void()>& work) const {
  ProgressBar bar(console, unit);
  engine.progress = [&](double share) { bar.show(static_cast<std::uint64_t>(100 * share), 100, false); };
  work();
  engine.progress = nullptr;
}

void LearnCommand::learn(ArtmapEngine& engine, ArtmapModel model, ArtmapOutcome& outcome) {
  History& history = outcome.history.emplace(model.members.front().inputs.size(), !report_path_.empty());
  ArtmapLearner learner(engine, std::move(model));
  ProgressBar bar(console, "row");
  StreamLog log;
  std::uint64_t saved_rows = 0;
  const bool piped = table::is_piped(table_path);
  for_each_batch([&](const Examples& batch) {
    const auto step = [&] { history.add(learner.learn(batch), batch); };
    outcome.new_rows += batch.size();
    if (held_rows() != nullptr) return with_bar(engine, "learning %", step);
    step();
    if (save_every_ != 0 && outcome.new_rows >= saved_rows + save_every_) {
      const DeferInterrupts deferred;
      const StoredArtmap stored{learner.model(), table().schema()};
      if (writes()) save_artmap(stored, output_path);
      saved_rows = outcome.new_rows;
    }
    if (!piped) bar.show_share(outcome.new_rows, table().share_read());
    if (piped && !console.quiet) log.show(history.now(), table().schema());
  });
  require(outcome.new_rows != 0, "{} has no rows to learn from", io::printable(table_path));
  outcome.stored.model = learner.model();
}

void LearnCommand::test(ArtmapEngine& engine, const ArtmapOptions& given, ArtmapOutcome& outcome) const {
  PredictionSink& sink = outcome.predictions.emplace(sink_path(predictions_path_), outcome.stored.schema);
  const auto take = [&](const ArtmapPredictions& predictions, const Examples& rows) {
    sink.add(predictions);
    outcome.tested.add(predictions, rows);
  };
  if (folds) {
    outcome.tested.name = fmt::format("{} folds", *folds);
    with_bar(engine, "folds %", [&] {
      take(cross_validate_artmap(engine, *held_rows(), given,
                                 {*folds, search, costs_, sink.wants_probabilities()}),
           *held_rows());
    });
    return;
  }
  outcome.tested.name = "Test table";
  const Examples rows = test_rows(outcome.labels);
  take(ArtmapPredictor(engine, outcome.stored.model, costs_).predict(rows, sink.wants_probabilities()), rows);
}

Examples LearnCommand::test_rows(TableSchema& labels) const {
  std::map<std::string, std::uint32_t> numbers;
  for (const std::string& label : labels.classes) numbers.emplace(label, numbers.size());
  Examples renumbered = test_rows_;
  for (std::uint32_t& number : renumbered.classes) {
    if (number == Examples::no_class) continue;
    const auto [entry, added] = numbers.emplace(test_classes_[number], numbers.size());
    if (added) labels.classes.push_back(entry->first);
    number = entry->second;
  }
  return renumbered;
}

}  // namespace equirun::cli
