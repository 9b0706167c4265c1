#include <equirun/version.hpp>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "tools/equirun/artmap/model_report.hpp"
#include "tools/equirun/cli/commands.hpp"
#include "tools/equirun/cli/shared_flags.hpp"
#include "tools/equirun/speech/summaries.hpp"
#include "tools/equirun/terms/index_report.hpp"
#include "tools/equirun/topics/topic_report.hpp"

namespace equirun::cli {

namespace {

class ShowCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        parent.command("show", "Describe a saved model or index", "equirun show news.model --top 15", chosen);
    flags.text("FILE", "", "A model or an index, saved with -o", path_);
    flags.section("Output").number("--top", fmt::format("Words to show for each topic (default: {})", top_),
                                   top_);
    add_console_flags(flags, console_);
  }

  ExitStatus run() override {
    const std::string format = store::TensorFile::format_of(path_);
    if (format == store::term_index_name) {
      show_index();
    } else if (format == store::artmap_model_name) {
      show_artmap();
    } else if (format == store::speech_model_name) {
      show_speech();
    } else {
      show_model();
    }
    return exit_done;
  }

 private:
  void show_index() const {
    const IndexSummary summary = TermIndex(path_).summary();
    if (console_.json) {
      Json object{{"version", version()}};
      add_index(object, summary);
      print_json(object);
    } else {
      print_index(summary, {});
    }
  }

  void show_artmap() const {
    const StoredArtmap stored = load_artmap(path_);
    if (console_.json) {
      Json object{{"version", version()}, {"digest", stored.model.digest()}};
      add_artmap(object, stored);
      print_json(object);
    } else {
      print_artmap(stored);
      print_classes(stored);
      fmt::print("\nDigest  {}\n", stored.model.digest());
    }
  }

  void show_speech() const {
    const SpeechModel model = load_speech_model(path_);
    if (console_.json) {
      Json object{{"version", version()}, {"digest", model.digest()}};
      add_speech_model(object, model);
      print_json(object);
    } else {
      print_speech_model(model);
      print_word_lengths(model);
      fmt::print("\nDigest  {}\n", model.digest());
    }
  }

  void show_model() const {
    const TopicModel model = load_topic_model(path_);
    if (console_.json) {
      Json object{{"version", version()}, {"digest", model.training.digest}};
      add_topics(object, model, top_);
      print_json(object);
    } else {
      print_topics(model, top_);
      fmt::print("\nDigest  {}\n", io::printable(model.training.digest));
    }
  }

  std::string path_;
  std::size_t top_ = default_top_words;
  Console console_;
};

}  // namespace

std::unique_ptr<Command> show_command() {
  return std::make_unique<ShowCommand>();
}

}  // namespace equirun::cli
