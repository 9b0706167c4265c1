// `fit` and `update`, of lda and plsa.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "lib/io/diagnostics.hpp"
#include "lib/store/file_lock.hpp"
#include "lib/topics/checks.hpp"
#include "tools/equirun/interrupt.hpp"
#include "tools/equirun/outputs.hpp"
#include "tools/equirun/topic_command.hpp"
#include "tools/equirun/topic_outputs.hpp"

namespace equirun::cli {

namespace {

class TopicResult : public Result {
 public:
  /// `earlier` is the model that was updated, if any.
  TopicResult(TopicFit fit, const Corpus& corpus, const TopicModel* earlier, const TopicOutputs& outputs,
              unsigned threads)
      : fit_(std::move(fit)), corpus_(corpus), earlier_(earlier), outputs_(outputs), threads_(threads) {}

  [[nodiscard]] std::string digest() const override { return fit_.model.training.digest; }
  [[nodiscard]] std::optional<Shape> shape() const override { return fit_.run.shape; }

  void add_to(Json& object) const override {
    add_topic_run(object, fit_.run);
    object.update({{"resumed_after", fit_.run.resumed_after}, {"converged", fit_.converged}});
    if (earlier_ != nullptr) {
      object.update({{"new_documents", corpus_.documents()}, {"new_words", new_words()}});
      add_unknown_words(object, corpus_);
    }
    add_candidates(object, fit_.compared);
    add_topics(object, fit_.model, outputs_.top);
  }

  void print() const override {
    print_candidates(fit_.compared, fit_.model.topics());
    if (earlier_ != nullptr) {
      fmt::print("Added {} and {}\n", counted(corpus_.documents(), "document", "documents"),
                 counted(new_words(), "new word", "new words"));
      print_unknown_words(corpus_, "Not added");
    }
    print_topics(fit_.model, outputs_.top);
    print_topic_run(fit_.run);
  }

  void write_files() const override { outputs_.write(fit_, corpus_, threads_, earlier_ != nullptr); }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    if (fit_.model.topics() != fit_of(other).model.topics()) return "the number of topics that was chosen";
    return equirun::first_difference(fit_, fit_of(other));
  }

  // Single weights drift apart over many sweeps, and the likelihood far less.
  [[nodiscard]] double deviation_from(const Result& other) const override {
    return std::abs(
        fit_.model.training.training_perplexity / fit_of(other).model.training.training_perplexity - 1);
  }

 private:
  static const TopicFit& fit_of(const Result& result) {
    return dynamic_cast<const TopicResult&>(result).fit_;
  }

  [[nodiscard]] std::size_t new_words() const {
    return corpus_.vocabulary_size - earlier_->word_topic.rows();
  }

  TopicFit fit_;
  const Corpus& corpus_;
  const TopicModel* earlier_;
  const TopicOutputs& outputs_;
  unsigned threads_;
};

class TopicTrainCommand : public TopicCommand {
 protected:
  using TopicCommand::TopicCommand;

  virtual TopicFit train(TopicEngine engine, const TopicOptions& options) = 0;

  void add_training_flags(const Flags& flags) {
    Flags model = flags.section("Model");
    model.number("--iterations", "Run exactly this many sweeps (default: until converged)",
                 options_.iterations);
    model.number(
        "--tolerance",
        fmt::format("Converged means less relative gain a sweep than this (default: {})", options_.tolerance),
        options_.tolerance);
    model.number("--max-iterations",
                 fmt::format("Stop waiting for that after (default: {})", options_.max_iterations),
                 options_.max_iterations);
    add_holdout_flag(flags);
    model.number("--seed", "For the random start (default: 0)", options_.seed);

    outputs_.declare(flags);
    Flags output = flags.section("Output");
    output.text("--checkpoint", "FILE", "Save the training now and then, at its end, and on Ctrl-C",
                options_.checkpoint);
    output.number("--checkpoint-every",
                  fmt::format("Seconds between those (default: {})", options_.checkpoint_seconds),
                  options_.checkpoint_seconds);
    output.toggle("--resume", "Go on from the checkpoint, if it exists", options_.resume);
    add_run_flags(flags);
  }

  void validate() const override {
    require(!options_.resume || !repeated,
            "'compare' trains from the start on each device, so leave out --resume");
    check_outside_folder(output_paths(), corpus_path_, reading_.exclude);
    check_not_streamed(options_.checkpoint, "a checkpoint");
  }

  [[nodiscard]] std::vector<std::string> output_paths() const override {
    std::vector<std::string> paths = outputs_.paths();
    paths.push_back(options_.checkpoint);
    return paths;
  }

  void read() override {
    reading_.keep_previews = options_.record_curve = !outputs_.report_path.empty();
    read_inputs(true);
    outputs_.corpus_path = corpus_path_;
    outputs_.check(corpus_);
  }

  std::unique_ptr<Result> compute(Team* on) override {
    TopicFit fit = train_with_progress(on);
    options_.checkpoint.clear();  // Only the first run of 'compare' writes files.
    if (!options_.iterations && !fit.converged) {
      console.warn(
          fmt::format("not converged after {} sweeps; raise --max-iterations", options_.max_iterations));
    }
    if (workload_ == "plsa" && fit.model.training.perplexity > corpus_.vocabulary_size) {
      console.warn(
          "on held-out tokens this model is worse than guessing; PLSA has no prior and overfits, which lda "
          "avoids");
    }
    return std::make_unique<TopicResult>(std::move(fit), corpus_, model_path_.empty() ? nullptr : &model_,
                                         outputs_, options_.threads);
  }

  TopicOutputs outputs_;

 private:
  TopicFit train_with_progress(Team* on) {
    struct Interrupted {
      std::uint32_t sweeps;
    };
    // With a checkpoint, Ctrl-C waits for the sweep to end and be saved. A second one does not.
    std::optional<DeferInterrupts> deferred;
    try {
      ProgressBar bar(console, "sweep");
      TopicOptions options = options_;
      options.progress = [&](const TopicProgress& progress) {
        if (!deferred && !options.checkpoint.empty()) deferred.emplace();
        if (deferred && ranks.any(DeferInterrupts::pending())) throw Interrupted{progress.iteration};
        bar.show(progress.iteration, progress.expected_iterations, !options_.iterations);
      };
      return train(engine_on(on), options);
    } catch (const Interrupted& interrupted) {
      console.warn(fmt::format("saved {} in {}; --resume goes on from there",
                               counted(interrupted.sweeps, "sweep", "sweeps"),
                               io::printable(options_.checkpoint)));
      ranks.finish();
      DeferInterrupts::leave(writes());
    }
  }
};

class TopicFitCommand : public TopicTrainCommand {
 public:
  explicit TopicFitCommand(TopicMethod method) : TopicTrainCommand(method) {}

  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "fit", "Find the topics of a corpus",
        fmt::format("equirun {} fit news.txt --topics 20 --report news.html -o news.model", workload_),
        chosen);
    add_corpus_argument(flags);

    Flags model = flags.section("Model");
    model.value(
        "--topics", "N[,N...]",
        fmt::format("How many, from 1 to {}; several are compared, and the best is kept",
                    TopicOptions::max_topics),
        [this](const std::string& list) { set_counts(list); }, true);
    model.choice("--choose", {"perplexity", "coherence"},
                 "What makes one of those best (default: perplexity, held out)",
                 [this](const std::string& word) {
                   criterion_ = word == "coherence" ? TopicCriterion::coherence : TopicCriterion::perplexity;
                 });
    add_method_flag(model);
    if (workload_ == "lda") {
      add_prior_flag(model, "--alpha", "A document's prior, per topic", fmt::format("{}", options_.alpha),
                     options_.alpha, options_.learn_alpha);
      add_prior_flag(model, "--beta", "A topic's prior, per word", "4 / (topics + 12), but at least 0.01",
                     options_.beta, options_.learn_beta);
    } else {
      model.choice("--precision", {"single", "double"}, "Of the arithmetic (default: single)",
                   [this](const std::string& word) { options_.double_precision = word == "double"; });
    }
    model.text("--seed-words", "FILE", "A line of words for each of the first topics to gather around",
               seeds_path_);
    model.number("--seed-weight",
                 fmt::format("A seed word's extra count in its topic, relative to its own (default: {})",
                             options_.seed_weight),
                 options_.seed_weight);
    add_training_flags(flags);
    add_corpus_flags(flags, reading_);
  }

 protected:
  void validate() const override {
    validate_topic_counts(counts_, options_);
    TopicTrainCommand::validate();
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    std::vector<std::string> paths = corpus_paths();
    paths.push_back(seeds_path_);
    return paths;
  }

  void read() override {
    TopicTrainCommand::read();
    if (!seeds_path_.empty()) options_.seed_words = read_seed_words(seeds_path_, corpus_, reading_.warn);
  }

  TopicFit train(TopicEngine engine, const TopicOptions& options) override {
    return choose_topics(engine, corpus_, options, counts_, criterion_);
  }

 private:
  void set_counts(const std::string& list) {
    std::vector<std::string> words;
    add_listed(list, words);
    for (const std::string& word : words)
      counts_.push_back(static_cast<std::uint32_t>(parse_whole("--topics", word, UINT32_MAX)));
  }

  void add_method_flag(Flags& flags) {
    std::vector<std::string> names;
    for (const TopicMethod method : topic_methods) {
      if (workload_name(method) == workload_) names.emplace_back(method_name(method));
    }
    flags.choice("--method", names, fmt::format("The algorithm (default: {})", method_name(options_.method)),
                 [this](const std::string& word) {
                   options_.method = *std::ranges::find(topic_methods, word, method_name);
                 });
  }

  template <class Value>
  static void add_prior_flag(Flags& flags, const std::string& name, std::string_view help,
                             std::string_view usual, Value& value, bool& learned) {
    flags.value(name, "X|auto", fmt::format("{}; auto learns it (default: {})", help, usual),
                [name, &value, &learned](const std::string& word) {
                  learned = word == "auto";
                  if (!learned) value = parse_real(name, word);
                });
  }

  std::vector<std::uint32_t> counts_;
  TopicCriterion criterion_ = TopicCriterion::perplexity;
  std::string seeds_path_;
};

class TopicUpdateCommand : public TopicTrainCommand {
 public:
  explicit TopicUpdateCommand(TopicMethod method) : TopicTrainCommand(method) {}

  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "update", "Add documents, and their new words, to a model",
        fmt::format("equirun {} update news.model today.txt -o news.model", workload_), chosen);
    add_model_argument(flags);
    add_corpus_argument(flags);
    if (workload_ == "lda") {
      Flags model = flags.section("Model");
      model.choice("--alpha", {"auto"}, "Learn it from the new documents (default: the model's)",
                   [this](const std::string&) { options_.learn_alpha = true; });
      model.choice("--beta", {"auto"}, "Learn it again (default: the model's)",
                   [this](const std::string&) { options_.learn_beta = true; });
    }
    add_training_flags(flags);
    add_known_corpus_flags(flags, reading_, true);
  }

 protected:
  void validate() const override {
    require(!outputs_.model_path.empty(), "-o MODEL is required; it may be the model that is updated");
    validate_topic_counts({1}, options_);
    TopicTrainCommand::validate();
    // The new model may replace the old one, but nothing else may.
    std::vector<std::string> others = output_paths();
    others.erase(std::ranges::find(others, outputs_.model_path));
    if (writes()) cli::check_outputs(others, {model_path_});
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override { return corpus_paths(); }

  void read() override {
    if (writes()) lock_.emplace(model_path_, outputs_.model_path);
    TopicTrainCommand::read();
  }

  TopicFit train(TopicEngine engine, const TopicOptions& options) override {
    return update_topics(engine, model_, corpus_, options);
  }

 private:
  std::optional<store::FileLock> lock_;
};

}  // namespace

std::unique_ptr<Command> topic_fit_command(TopicMethod method) {
  return std::make_unique<TopicFitCommand>(method);
}

std::unique_ptr<Command> topic_update_command(TopicMethod method) {
  return std::make_unique<TopicUpdateCommand>(method);
}

}  // namespace equirun::cli
