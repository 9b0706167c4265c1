#include <fmt/core.h>

#include "lib/base/require.hpp"
#include "tools/equirun/artmap/learn_command.hpp"

namespace equirun::cli {

namespace {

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
    require(folds.value_or(2) >= 2 && folds.value_or(2) <= ArtmapFolds::limit, "--folds must be from 2 to {}",
            ArtmapFolds::limit);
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

}  // namespace

std::unique_ptr<Command> artmap_fit_command() {
  return std::make_unique<ArtmapFitCommand>();
}

}  // namespace equirun::cli
