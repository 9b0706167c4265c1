#include "tools/equirun/artmap/outcome.hpp"
#include "tools/equirun/artmap/table_workload.hpp"

namespace equirun::cli {

namespace {

class PredictCommand : public TableWorkload {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("predict", "Predict the rows of a table, as they come",
                                 "equirun artmap predict digits.model new.csv > predictions.csv", chosen);
    flags.text("MODEL", "", "From 'artmap fit'", model_path_);
    add_table_argument(flags);
    add_columns_flag(flags.section("Columns"), "--target",
                     "Where the table has its targets, or 'none' (default: detected)", targets_);
    Flags output = flags.section("Output");
    output.text("--predictions", "F.csv", "Write them here (default: standard output, unless --json)",
                predictions_path_);
    output.text("--costs", "F.csv", "Choose the class of least expected cost; rows true, columns predicted",
                costs_path_);
    add_table_flags(flags);
    flags.section("Device").number("--seed", "Has no effect: nothing here is random", seed_);
  }

 protected:
  void validate() const override {}
  [[nodiscard]] std::vector<std::string> input_paths() const override {
    return {model_path_, table_path, costs_path_};
  }
  [[nodiscard]] std::vector<std::string> output_paths() const override { return {predictions_path_}; }
  [[nodiscard]] bool fills_standard_output() const override {
    return predictions_path_.empty() && !console.json && !repeated;
  }

  void read() override {
    stored_ = load_artmap(model_path_);
    if (!costs_path_.empty()) costs_ = read_costs(costs_path_, stored_.schema, format().warn);
    take_table({table_path, format(), stored_.schema, TableReader::Use::predict, targets_}, false);
  }

  std::unique_ptr<Result> compute(Team* on) override {
    ArtmapEngine engine = engine_on(on);
    ArtmapPredictor predictor(engine, stored_.model, costs_);
    auto outcome = std::make_unique<ArtmapOutcome>();
    outcome->tested.name = "With a target";
    PredictionSink& sink = outcome->predictions.emplace(
        fills_standard_output() ? PredictionSink::standard_output : sink_path(predictions_path_),
        stored_.schema);
    ProgressBar bar(console, "row");
    for_each_batch([&](const Examples& batch) {
      const ArtmapPredictions predictions = predictor.predict(batch, sink.wants_probabilities());
      sink.add(predictions);
      outcome->tested.add(predictions, batch);
      if (!fills_standard_output()) bar.show_share(sink.rows(), table().share_read());
    });
    outcome->table_path = table_path;
    outcome->table_description = table().description();
    outcome->run_shape = engine.shape();
    outcome->stored = stored_;
    outcome->labels = table().schema();
    return outcome;
  }

 private:
  std::string model_path_;
  std::string predictions_path_;
  std::string costs_path_;
  std::vector<std::string> targets_;
  std::uint64_t seed_ = 0;
  StoredArtmap stored_;
  Matrix costs_;
};

}  // namespace

std::unique_ptr<Command> artmap_predict_command() {
  return std::make_unique<PredictCommand>();
}

}  // namespace equirun::cli
