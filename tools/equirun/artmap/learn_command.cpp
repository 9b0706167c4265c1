// `artmap fit` and `artmap update`.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "lib/io/diagnostics.hpp"
#include "lib/store/file_lock.hpp"
#include "tools/equirun/artmap/outcome.hpp"
#include "tools/equirun/artmap/table_workload.hpp"

namespace equirun::cli {

namespace {

/// Rows to test on. They are read first, so that a fault in them costs no training.
struct TestRows {
  Examples examples;
  std::vector<std::string> classes;

  /// With their classes numbered as in `labels`, which gains those that it lacks.
  [[nodiscard]] Examples numbered_by(TableSchema& labels) const {
    std::map<std::string, std::uint32_t> numbers;
    for (const std::string& label : labels.classes) numbers.emplace(label, numbers.size());
    Examples renumbered = examples;
    for (std::uint32_t& number : renumbered.classes) {
      if (number == Examples::no_class) continue;
      const auto [entry, added] = numbers.emplace(classes[number], numbers.size());
      if (added) labels.classes.push_back(entry->first);
      number = entry->second;
    }
    return renumbered;
  }
};

class LearnCommand : public TableWorkload {
 protected:
  void add_learning_flags(const Flags& flags) {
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
    testing.text("--test", "TABLE", "Score the model on these rows", test_path);
    testing.text("--costs", "F.csv", "Test by least expected cost; rows true, columns predicted",
                 costs_path_);
    testing.text("--predictions", "F.csv", "Write the predictions of the test", predictions_path_);
    flags.section("Output").text("--report", "F.html",
                                 "Write a page with the learning curve and the categories", report_path_);
    add_table_flags(flags);
  }

  void validate() const override {
    require(test_path.empty() || !folds, "give --test or --folds, not both");
    require(tests() || predictions_path_.empty(),
            "--predictions needs rows to test on; see 'equirun artmap predict' too");
    require(tests() || costs_path_.empty(),
            "--costs needs rows to test on; a model does not store them, so give them to 'equirun artmap "
            "predict'");
    require(std::ranges::count(input_paths(), "-") <= 1, "standard input can be read only once");
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    return {table_path, test_path, costs_path_};
  }
  [[nodiscard]] std::vector<std::string> output_paths() const override {
    return {output_path, predictions_path_, report_path_};
  }

  void take_tables(TableReader reader, const ArtmapOptions& options) {
    const bool own_orders = options.members > 1 && options.ensemble_by == EnsembleBy::orders;
    take_table(std::move(reader), shuffle || own_orders || search || folds || !costs_path_.empty());
    if (!costs_path_.empty()) costs_ = read_costs(costs_path_, table().schema());
    if (test_path.empty()) return;
    TableReader test(test_path, format(), table().schema(), TableReader::Use::test);
    test_.examples = read_whole(test);
    test_.classes = test.schema().classes;
    require(test_.examples.size() != 0, "{} has no rows", io::printable(test_path));
  }

  /// What learning starts from, but for the options that are searched.
  [[nodiscard]] virtual ArtmapModel start() const = 0;

  std::unique_ptr<Result> compute(Device* on) override {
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

    const ArtmapModel& learnt = outcome->stored.model;
    if (std::ranges::any_of(learnt.members, [&](const ArtmapMember& member) {
          return member.inputs.size() == learnt.options.max_categories;
        })) {
      console.warn(
          fmt::format("the limit of {} categories was reached; later rows went to the nearest category",
                      learnt.options.max_categories));
    }
    outcome->table_path = table_path;
    outcome->table_description = table().description();
    outcome->run_shape = engine.shape();
    outcome->searched = search.has_value();
    outcome->model_path = output_path;
    outcome->report_path = report_path_;
    return outcome;
  }

  std::string output_path;
  std::string test_path;
  bool shuffle = false;
  std::optional<std::uint32_t> folds;
  std::optional<ArtmapSearch> search;

 private:
  [[nodiscard]] bool tests() const { return folds || !test_path.empty(); }

  void with_bar(ArtmapEngine& engine, const std::string& unit, const std::function<void()>& work) const {
    ProgressBar bar(console, unit);
    engine.progress = [&](double share) { bar.show(static_cast<std::uint64_t>(100 * share), 100, false); };
    work();
    engine.progress = nullptr;
  }

  void learn(ArtmapEngine& engine, ArtmapModel model, ArtmapOutcome& outcome) {
    History& history = outcome.history.emplace(model.members.front().inputs.size(), !report_path_.empty());
    ArtmapLearner learner(engine, std::move(model));
    ProgressBar bar(console, "row");
    StreamLog log;
    const bool piped = table_path == "-" || !std::filesystem::is_regular_file(table_path);
    for_each_batch([&](const Examples& batch) {
      const auto step = [&] { history.add(learner.learn(batch), batch); };
      outcome.new_rows += batch.size();
      if (held_rows() != nullptr) return with_bar(engine, "learning %", step);
      step();
      if (!piped) bar.show_share(outcome.new_rows, table().share_read());
      if (piped && !console.quiet) log.show(history.now(), table().schema());
    });
    require(outcome.new_rows != 0, "{} has no rows to learn from", io::printable(table_path));
    outcome.stored.model = learner.model();
  }

  void test(ArtmapEngine& engine, const ArtmapOptions& given, ArtmapOutcome& outcome) const {
    PredictionSink& sink = outcome.predictions.emplace(predictions_path_, outcome.stored.schema);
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
    outcome.tested.name = "Test rows";
    const Examples rows = test_.numbered_by(outcome.labels);
    take(ArtmapPredictor(engine, outcome.stored.model, costs_).predict(rows, sink.wants_probabilities()),
         rows);
  }

  std::string costs_path_;
  std::string predictions_path_;
  std::string report_path_;
  TestRows test_;
  Matrix costs_;
};

class ArtmapFitCommand : public LearnCommand {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        parent.command("fit", "Learn to predict a column of a table, in one pass",
                       "equirun artmap fit digits.csv --target digit --folds 5 -o digits.model", chosen);
    add_table_argument(flags);
    Flags columns = flags.section("Columns (by name, or by number from 1; several as A,B)");
    add_columns_flag(columns, "--target", "What to predict; several for regression (default: the last)",
                     roles_.targets);
    add_columns_flag(columns, "--ignore", "Columns to leave out", roles_.ignore);
    add_columns_flag(columns, "--categorical", "Take these as categories, even if they hold numbers",
                     roles_.categorical);
    columns.choice("--task", {"classify", "regress"},
                   "(default: classify text, or at most 20 distinct whole numbers)",
                   [this](const std::string& word) {
                     roles_.task = word == "classify" ? Task::classify : Task::regress;
                   });
    columns.text("--scale-from", "TABLE",
                 "Take types and scaling from this table (default: TABLE, or 1,000 piped rows)", scale_from_);
    add_model_flags(flags.section("Model"));
    flags.section("Learning").number("--seed", "For shuffles and folds (default: 0)", options_.seed);
    flags.section("Testing").number("--folds", "Score by cross-validation", folds);
    flags.section("Output").text("-o,--output", "MODEL", "Save the model", output_path);
    add_learning_flags(flags);
  }

 protected:
  void validate() const override {
    LearnCommand::validate();
    options_for(Task::classify).validate();
    require(folds.value_or(2) >= 2, "--folds must be at least 2");
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    std::vector<std::string> paths = LearnCommand::input_paths();
    paths.push_back(scale_from_);
    return paths;
  }

  void read() override {
    const auto only = [](std::optional<double> value) {
      return value ? std::vector{*value} : std::vector<double>();
    };
    if (searching_) search = ArtmapSearch{only(width_), only(lambda_), only(min_probability_)};
    take_tables({table_path, format(), roles_, scale_from_}, options_);
  }

  [[nodiscard]] ArtmapModel start() const override {
    const TableSchema& schema = table().schema();
    const std::size_t targets = schema.task == Task::classify ? 0 : schema.targets().size();
    return ArtmapModel::blank({Matrix(0, schema.feature_scalings().size()), {}, Matrix(0, targets)},
                              options_for(schema.task));
  }

 private:
  void add_model_flags(Flags model) {
    const ArtmapOptions classify = ArtmapOptions::defaults(Task::classify);
    const ArtmapOptions regress = ArtmapOptions::defaults(Task::regress);
    const auto by_task = [&](double ArtmapOptions::*value) {
      return classify.*value == regress.*value
                 ? fmt::format("{}", classify.*value)
                 : fmt::format("{}; {} to regress", classify.*value, regress.*value);
    };
    model.number("--width",
                 fmt::format("How wide a category may grow, in standard deviations (default: {})",
                             by_task(&ArtmapOptions::width)),
                 width_);
    model.number(
        "--lambda",
        fmt::format("A new category's variance, over the width squared (default: {}; {} if published)",
                    by_task(&ArtmapOptions::lambda),
                    ArtmapOptions::defaults(Task::classify, ArtmapVariance::published).lambda),
        lambda_);
    model.number("--pmin",
                 fmt::format("Match tracking's threshold; 0 turns it off (default: {})",
                             by_task(&ArtmapOptions::min_probability)),
                 min_probability_);
    model.number("--target-width",
                 fmt::format("The width of ARTb, for regression (default: {})", regress.target_width),
                 target_width_);
    model.choice("--variance", {"floor", "published"},
                 "floor keeps a new category's variance under all later ones (default: floor)",
                 [this](const std::string& word) {
                   options_.variance = word == "floor" ? ArtmapVariance::floor : ArtmapVariance::published;
                 });
    model.number(
        "--max-categories",
        fmt::format("Beyond this many, rows go to the nearest (default: {})", options_.max_categories),
        options_.max_categories);
    model.toggle("--search", "Choose those of --width, --lambda and --pmin that are not given", searching_);
    model.number("--ensemble", "Average this many models (default: 1)", options_.members);
    model.choice("--ensemble-by", {"orders", "chunks"},
                 "Each learns all rows in its own order, or a share of them (default: orders)",
                 [this](const std::string& word) {
                   options_.ensemble_by = word == "orders" ? EnsembleBy::orders : EnsembleBy::chunks;
                 });
  }

  [[nodiscard]] ArtmapOptions options_for(Task task) const {
    const ArtmapOptions defaults = ArtmapOptions::defaults(task, options_.variance);
    ArtmapOptions options = options_;
    options.width = width_.value_or(defaults.width);
    options.lambda = lambda_.value_or(defaults.lambda);
    options.min_probability = min_probability_.value_or(defaults.min_probability);
    options.target_width = target_width_.value_or(defaults.target_width);
    options.shuffle = shuffle;
    return options;
  }

  TableRoles roles_;
  std::string scale_from_;
  ArtmapOptions options_;
  std::optional<double> width_, lambda_, min_probability_, target_width_;
  bool searching_ = false;
};

class ArtmapUpdateCommand : public LearnCommand {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("update", "Let a model learn more rows, and new classes",
                                 "equirun artmap update digits.model more.csv -o digits.model", chosen);
    flags.text("MODEL", "", "From 'artmap fit'", model_path_);
    add_table_argument(flags);
    add_columns_flag(flags.section("Columns"), "--target",
                     "Where the table has its targets (default: as in the model)", targets_);
    flags.section("Learning").number("--seed", "For shuffles (default: the model's)", seed_);
    flags.section("Output").value(
        "-o,--output", "MODEL", "Save the model, which may replace the old one",
        [this](const std::string& word) { output_path = word; }, true);
    add_learning_flags(flags);
  }

 protected:
  [[nodiscard]] std::vector<std::string> input_paths() const override {
    std::vector<std::string> paths = LearnCommand::input_paths();
    std::error_code absent;
    if (!std::filesystem::equivalent(model_path_, output_path, absent)) paths.push_back(model_path_);
    return paths;
  }

  void read() override {
    lock_.emplace(model_path_, output_path);
    stored_ = load_artmap(model_path_);
    ArtmapOptions& options = stored_.model.options;
    options.shuffle = shuffle;
    options.seed = seed_.value_or(options.seed);
    take_tables({table_path, format(), stored_.schema, TableReader::Use::learn, targets_}, options);
  }

  [[nodiscard]] ArtmapModel start() const override { return stored_.model; }

 private:
  std::string model_path_;
  std::vector<std::string> targets_;
  std::optional<std::uint64_t> seed_;
  std::optional<store::FileLock> lock_;
  StoredArtmap stored_;
};

}  // namespace

std::unique_ptr<Command> artmap_fit_command() {
  return std::make_unique<ArtmapFitCommand>();
}

std::unique_ptr<Command> artmap_update_command() {
  return std::make_unique<ArtmapUpdateCommand>();
}

}  // namespace equirun::cli
