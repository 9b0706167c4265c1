#include <filesystem>

#include <equirun/outputs.hpp>
#include "tools/equirun/artmap/learn_command.hpp"
#include "tools/equirun/cli/agreement.hpp"

namespace equirun::cli {

namespace {

class ArtmapUpdateCommand : public LearnCommand {
 public:
  ArtmapUpdateCommand() { updates = true; }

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
    if (writes()) lock_.emplace(model_path_, output_path);
    require_same_files(ranks, {model_path_});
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
  std::optional<FileLock> lock_;
  StoredArtmap stored_;
};

}  // namespace

std::unique_ptr<Command> artmap_update_command() {
  return std::make_unique<ArtmapUpdateCommand>();
}

}  // namespace equirun::cli
