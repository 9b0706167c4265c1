#include <array>
#include <equirun/artmap_tables.hpp>

#include "lib/base/option_builder.hpp"

namespace equirun {

namespace {

constexpr std::array variance_names{"floor", "published"};
constexpr std::array ensemble_names{"orders", "chunks"};
/// Within this, no variance overflows or comes near a denormal.
constexpr Range width_range{0.001, 1000};

/// `overrides` holds the four that ArtmapTraining may leave unset. For a plain ArtmapOptions it is `options` itself.
template <class Overrides>
OptionBuilder model_options(Overrides& overrides, ArtmapOptions& options) {
  OptionBuilder add("Model");
  const ArtmapOptions classify = ArtmapOptions::defaults(Task::classify);
  const ArtmapOptions regress = ArtmapOptions::defaults(Task::regress);
  const ArtmapOptions published = ArtmapOptions::defaults(Task::classify, ArtmapVariance::published);
  add.number("width", overrides.width,
             fmt::format("How wide a category may grow, in standard deviations (default: {}; {} to regress)",
                         classify.width, regress.width),
             width_range);
  add.number(
      "lambda", overrides.lambda,
      fmt::format("A new category's variance, over the width squared (default: {}; {} to regress; {} if "
                  "published)",
                  classify.lambda, regress.lambda, published.lambda),
      {1e-6, 1});
  add.number(
      "min_probability", overrides.min_probability,
      fmt::format("Match tracking's threshold; 0 turns it off (default: {})", classify.min_probability),
      {0, 1});
  add.number("seed", overrides.seed, "For shuffles and folds (default: 0)");
  add.number("target_width", options.target_width, "The width of ARTb, which clusters a regression's targets",
             width_range);
  add.choice("variance", options.variance, {variance_names.begin(), variance_names.end()},
             "floor keeps a new category's variance under all later ones");
  add.number("max_categories", options.max_categories, "Beyond this many, rows go to the nearest",
             {1, ArtmapOptions::category_limit});
  add.number("members", options.members, "Average this many models", {1, ArtmapOptions::member_limit});
  add.choice("ensemble_by", options.ensemble_by, {ensemble_names.begin(), ensemble_names.end()},
             "Each learns all rows in its own order, or a share of them");
  add.toggle("shuffle", options.shuffle, "Learn the rows in a random order, and not the table's");
  return add;
}

}  // namespace

std::string_view to_string(ArtmapVariance variance) {
  return variance_names.at(static_cast<std::size_t>(variance));
}

std::string_view to_string(EnsembleBy by) {
  return ensemble_names.at(static_cast<std::size_t>(by));
}

ArtmapOptions ArtmapOptions::defaults(Task task, ArtmapVariance variance) {
  ArtmapOptions options{.variance = variance};
  if (variance == ArtmapVariance::published) {
    options.lambda = 0.01;
  } else if (task == Task::regress) {
    // A wide category blurs a smooth target, where it would only move a border between classes.
    options.width = 0.3;
    options.lambda = 0.7;
  }
  return options;
}

OptionList options_of(ArtmapOptions& options) {
  return model_options(options, options).list;
}

void ArtmapOptions::validate() const {
  validate_ranges(*this);
}

OptionList options_of(ArtmapTraining& training) {
  OptionBuilder add = model_options(training, training.options);
  add.toggle("search", training.search,
             "Choose those of " OPTION("width") ", " OPTION("lambda") " and " OPTION(
                 "min_probability") " that are not given");
  add.group = "Testing";
  add.number("folds", training.folds, "Score by cross-validation", {2, ArtmapFolds::limit});
  add.group = "Output";
  add.number("save_every", training.save_every,
             "Also save the model after so many rows of a stream (default: at its end only)");
  add.group = "Device";
  add.choice("kernel", training.kernel, {"auto", "compact", "grid"},
             "How a device trains; it never changes the result");
  return add.list;
}

ArtmapOptions ArtmapTraining::options_for(Task task, const ArtmapModel* earlier) const {
  ArtmapOptions chosen = earlier != nullptr ? earlier->options : options;
  chosen.shuffle = options.shuffle;
  chosen.seed = seed.value_or(chosen.seed);
  if (earlier != nullptr) return chosen;
  const ArtmapOptions usual = ArtmapOptions::defaults(task, options.variance);
  chosen.width = width.value_or(usual.width);
  chosen.lambda = lambda.value_or(usual.lambda);
  chosen.min_probability = min_probability.value_or(usual.min_probability);
  return chosen;
}

bool ArtmapTraining::needs_whole_table(const ArtmapModel* earlier) const {
  const ArtmapOptions& model = earlier != nullptr ? earlier->options : options;
  return options.shuffle || (model.members > 1 && model.ensemble_by == EnsembleBy::orders) || search || folds;
}

void ArtmapTraining::validate(const ArtmapModel* earlier) const {
  validate_ranges(*this);
  require(earlier == nullptr || !(search || folds),
          OPTION("search") " and " OPTION("folds") " are for a new model, and not for an update");
  require(save_every == 0 || !needs_whole_table(earlier),
          OPTION("save_every") " is for a stream, and the other options read the whole table first");
}

}  // namespace equirun
