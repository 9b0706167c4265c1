// `artmap fit`, `update` and `predict`.
#include <algorithm>
#include <cmath>
#include <equirun/artmap_tables.hpp>
#include <equirun/outputs.hpp>
#include <filesystem>

#include "lib/base/diagnostics.hpp"
#include "lib/base/option_builder.hpp"
#include "tools/equirun/cli/agreement.hpp"
#include "tools/equirun/cli/interrupt.hpp"
#include "tools/equirun/cli/workload_command.hpp"

namespace equirun::cli {

namespace {

/// An ARTMAP command's arguments, and the inputs that it has read.
struct ArtmapArguments {
  std::string model_path, table_path, scale_from, test_path, costs_path;
  std::string output, predictions, report;
  TableFormat format;
  TableRoles roles;
  ArtmapTraining training;

  std::optional<StoredArtmap> model;
  std::optional<ArtmapTable> table, test_table;
  Matrix costs;
};

OptionList file_options(ArtmapArguments& args) {
  OptionBuilder add("Columns");
  add.text("scale_from", "TABLE", args.scale_from,
           "Take types and scaling from this table (default: TABLE, or 1,000 piped rows)");
  add.group = "Testing";
  add.text("test", "TABLE", args.test_path, "Score the model on these rows");
  add.text("costs", "F.csv", args.costs_path,
           "Choose the class of least expected cost; rows true, columns predicted");
  add.group = "Output";
  add.text("output", "MODEL", args.output, "Save the model");
  add.text("predictions", "F.csv", args.predictions, "Write the predictions of the test");
  add.text("report", "F.html", args.report, "Write a page with the learning curve and the categories");
  return add.list;
}

/// Learning gives a fit, predicting gives a test, and learning with --test or --folds gives both.
class ArtmapResult : public Result {
 public:
  ArtmapResult(const ArtmapArguments& args, const ArtmapEngine& engine)
      : args_(args), shape_(engine.shape()) {}

  [[nodiscard]] std::string digest() const override {
    return fit ? fit->stored.model.digest() : test->digest;
  }
  [[nodiscard]] std::optional<Shape> shape() const override { return shape_; }
  [[nodiscard]] Summary summary() const override {
    return fit ? describe(*fit, test ? &*test : nullptr) : describe(*test, *args_.model);
  }

  // An updated model comes last, so that an update that fails can be run again without learning its rows twice.
  void write_files() const override {
    if (!args_.output.empty() && !args_.model) save_artmap(fit->stored, args_.output);
    if (writer) writer->commit();
    if (!args_.report.empty() && fit->score.rows != 0)
      artmap_report(*fit, test ? &*test : nullptr).save(args_.report);
    if (!args_.output.empty() && args_.model) save_artmap(fit->stored, args_.output);
  }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    const auto& that = dynamic_cast<const ArtmapResult&>(other);
    if (auto found =
            fit ? equirun::first_difference(fit->stored.model, that.fit->stored.model) : std::nullopt)
      return found;
    if (test && test->digest != that.test->digest) return "the predictions";
    if (fit && fit->score.rows != 0 && fit->curve.back().overall != that.fit->curve.back().overall)
      return "the predictions made while learning";
    return std::nullopt;
  }

  [[nodiscard]] double deviation_from(const Result& other) const override {
    return std::abs(quality() - dynamic_cast<const ArtmapResult&>(other).quality());
  }

  std::optional<ArtmapFit> fit;
  std::optional<ArtmapTest> test;
  std::optional<ArtmapPredictionWriter> writer;

 private:
  /// On a scale of 1, since the RMSE is in the target's standard deviations.
  [[nodiscard]] double quality() const {
    const ArtmapScore& score = !fit || (test && test->score.rows != 0) ? test->score : fit->score;
    if (score.rows == 0) return test ? test->mean_strength : 0;
    return score.squared_errors.empty() ? score.accuracy() : score.rmse(0);
  }

  const ArtmapArguments& args_;
  std::optional<Shape> shape_;
};

class ArtmapCommand : public WorkloadCommand {
 protected:
  void add_arguments(Flags& flags, bool with_model) {
    if (with_model) flags.argument("MODEL", "From 'artmap fit'", args_.model_path);
    flags.argument("TABLE", "A file, or - for standard input; gzip and zstd too", args_.table_path);
  }

  void add_target_flag(Flags& flags, const char* help) {
    OptionList target = options_of(args_.roles).only({"targets"});
    target["targets"].help = help;
    flags.add(target);
  }

  void add_last_flags(Flags& flags) {
    add_common_flags(
        flags, {{"host_memory", "Refuse to hold a table that needs more (default: the machine's memory)"},
                {"scratch", "Has no effect: nothing here waits on disk"}});
    flags.add(options_of(args_.format));
  }

  void validate() const override {
    require(std::ranges::count(input_paths(), "-") <= 1, "standard input can be read only once");
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    std::error_code absent;
    const bool in_place = std::filesystem::equivalent(args_.model_path, args_.output, absent);
    return {args_.table_path, args_.test_path, args_.costs_path, args_.scale_from,
            in_place ? "" : args_.model_path};
  }

  [[nodiscard]] std::vector<std::string> output_paths() const override {
    return {args_.output, args_.predictions, args_.report};
  }

  /// With the model's schema, if there is a model.
  ArtmapTable& open_table(TableReader::Use use, const HostContext& context) {
    const std::string& path = args_.table_path;
    return args_.table.emplace(
        args_.model ? TableReader(path, args_.format, args_.model->schema, use, args_.roles.targets, context)
                    : TableReader(path, args_.format, args_.roles, args_.scale_from, context),
        path);
  }

  /// Every rank must ask for the same predictions, but only the first writes them.
  ArtmapRequest request_for(ArtmapResult& result, const std::string& path, const TableSchema& schema) const {
    ArtmapRequest request{args_.costs, !path.empty(), !args_.report.empty()};
    if (!path.empty() && writes())
      request.take = std::bind_front(&ArtmapPredictionWriter::add, &result.writer.emplace(path, schema));
    return request;
  }

  ArtmapArguments args_;
};

/// What `fit` and `update` share.
class ArtmapLearnCommand : public ArtmapCommand {
  [[nodiscard]] bool tests() const { return args_.training.folds || !args_.test_path.empty(); }

  void validate() const override {
    const ArtmapTraining& training = args_.training;
    training.validate();
    require(training.save_every == 0 || !args_.output.empty(), "--save-every needs -o MODEL");
    require(training.save_every == 0 || args_.costs_path.empty(),
            "--save-every is for a stream, and --costs reads the whole table first");
    require(args_.test_path.empty() || !training.folds, "give --test or --folds, not both");
    require(tests() || args_.predictions.empty(),
            "--predictions needs rows to test on; see 'equirun artmap predict' too");
    require(tests() || args_.costs_path.empty(),
            "--costs needs rows to test on; a model does not store them, so give them to 'equirun artmap "
            "predict'");
    ArtmapCommand::validate();
  }

  // The test rows and the costs are read now, so that a fault in them wastes no training.
  void read(const HostContext& context) override {
    if (!args_.model_path.empty()) {
      if (writes()) lock_.emplace(args_.model_path, args_.output);
      require_same_files(ranks, {args_.model_path});
      args_.training.validate(&args_.model.emplace(load_artmap(args_.model_path)).model);
    }
    ArtmapTable& table = open_table(TableReader::Use::learn, context);
    const bool costs = !args_.costs_path.empty();
    if (repeated || costs || args_.training.needs_whole_table(args_.model ? &args_.model->model : nullptr))
      table.hold(context);
    if (costs) args_.costs = read_costs(args_.costs_path, table.schema(), context.warn);
    if (args_.test_path.empty()) return;
    args_.test_table.emplace(
        TableReader(args_.test_path, args_.format, table.schema(), TableReader::Use::test, {}, context),
        args_.test_path);
    require(args_.test_table->hold(context).size() != 0, "{} has no rows", io::printable(args_.test_path));
  }

  std::unique_ptr<Result> compute(const Context& context) override {
    ArtmapTraining& training = args_.training;
    training.keep_samples = !args_.report.empty();
    training.save = [this](const StoredArtmap& stored) {
      const DeferInterrupts deferred;
      if (writes()) save_artmap(stored, args_.output);
    };
    if (!console.quiet) training.log = [](const std::string& line) { tell(line + '\n'); };

    ArtmapEngine engine(context, training.kernel);
    auto result = std::make_unique<ArtmapResult>(args_, engine);
    const ArtmapFit& fit = result->fit.emplace(
        fit_artmap(engine, *args_.table, training, args_.model ? &*args_.model : nullptr));
    count_as_reading(fit.read_seconds);
    if (tests()) {
      const ArtmapRequest request = request_for(*result, args_.predictions, fit.stored.schema);
      result->test = training.folds ? cross_validate_artmap(engine, *args_.table, training, request)
                                    : predict_artmap(engine, fit.stored, *args_.test_table, request);
      if (result->test->score.rows == 0)
        console.warn("no row of the test table has a target, so there is no score");
    }
    if (fit.score.rows == 0 && !args_.report.empty())
      console.warn("the report is of the first member, which got no row, so none is written");
    return result;
  }

  std::optional<FileLock> lock_;
};

class ArtmapFitCommand : public ArtmapLearnCommand {
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        parent.command("fit", "Learn to predict a column of a table, in one pass",
                       "equirun artmap fit digits.csv --target digit --folds 5 -o digits.model", chosen);
    add_arguments(flags, false);
    flags.add(options_of(args_.roles));
    flags.add(options_of(args_.training));
    flags.add(file_options(args_));
    add_last_flags(flags);
  }
};

class ArtmapUpdateCommand : public ArtmapLearnCommand {
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("update", "Let a model learn more rows, and new classes",
                                 "equirun artmap update digits.model more.csv -o digits.model", chosen);
    add_arguments(flags, true);
    add_target_flag(flags, "Where the table has its targets (default: as in the model)");
    OptionList training = options_of(args_.training).only({"shuffle", "seed", "save_every", "kernel"});
    training["seed"].help = "For shuffles (default: the model's)";
    OptionList files = file_options(args_).without({"scale_from"});
    files["output"].help = "Save the model, which may replace the old one";
    flags.add(files);
    flags.make_required("output");
    flags.add(training);
    add_last_flags(flags);
  }
};

class ArtmapPredictCommand : public ArtmapCommand {
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("predict", "Predict the rows of a table, as they come",
                                 "equirun artmap predict digits.model new.csv > predictions.csv", chosen);
    add_arguments(flags, true);
    add_target_flag(flags, "Where the table has its targets, or 'none' (default: detected)");
    OptionList files = file_options(args_).only({"predictions", "costs"});
    files["predictions"].help = "Write them here (default: standard output, unless --json)";
    files["costs"].group = "Output";
    flags.add(files);
    add_last_flags(flags);
    OptionBuilder add("Device");
    add.number("seed", args_.training.seed, "Has no effect: nothing here is random");
    flags.add(add.list);
  }

  [[nodiscard]] bool fills_standard_output() const override {
    return args_.predictions.empty() && !console.json && !repeated;
  }

  void read(const HostContext& context) override {
    const TableSchema& schema = args_.model.emplace(load_artmap(args_.model_path)).schema;
    if (!args_.costs_path.empty()) args_.costs = read_costs(args_.costs_path, schema, context.warn);
    ArtmapTable& table = open_table(TableReader::Use::predict, context);
    if (repeated) table.hold(context);
  }

  std::unique_ptr<Result> compute(const Context& context) override {
    Context predicting = context;
    if (fills_standard_output()) predicting.progress = nullptr;  // A bar would mix with the predictions.
    ArtmapEngine engine(predicting);
    auto result = std::make_unique<ArtmapResult>(args_, engine);
    const ArtmapRequest request =
        request_for(*result, fills_standard_output() ? "-" : args_.predictions, args_.model->schema);
    result->test = predict_artmap(engine, *args_.model, *args_.table, request);
    count_as_reading(result->test->read_seconds);
    return result;
  }
};

}  // namespace

void add_artmap_commands(Flags top, const AddCommand& add) {
  const Flags family = top.family("artmap", "Classification and regression by Bayesian ARTMAP");
  add(family, std::make_unique<ArtmapFitCommand>());
  add(family, std::make_unique<ArtmapUpdateCommand>());
  add(family, std::make_unique<ArtmapPredictCommand>());
}

}  // namespace equirun::cli
