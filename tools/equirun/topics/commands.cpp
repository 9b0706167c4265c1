// `fit`, `update` and `infer`, of lda and plsa.
#include <cmath>
#include <equirun/outputs.hpp>
#include <equirun/topics.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/base/option_builder.hpp"
#include "tools/equirun/cli/workload_command.hpp"

namespace equirun::cli {

namespace {

/// What a topic command was told, and what it has read.
struct TopicTask {
  std::string model_path;
  std::string corpus_path;
  ReadOptions reading;
  TopicOptions options;

  std::string output, doc_topics, topic_words, report, ldavis, topic_images;
  std::size_t top = default_top_words;

  std::optional<TopicModel> model;
  Corpus corpus;
};

OptionList output_options(TopicTask& task) {
  OptionBuilder add("Output");
  add.text("output", "MODEL", task.output, "Save the model");
  add.text("doc_topics", "F.csv", task.doc_topics, "Write P(topic | document)");
  add.text("topic_words", "F.csv", task.topic_words, "Write P(word | topic)");
  add.text("report", "F.html", task.report, "Write a page for exploring the topics");
  add.text("ldavis", "F.json", task.ldavis, "Write the arguments of pyLDAvis.prepare");
  add.text("topic_images", "F.png", task.topic_images, "Draw each topic of a folder of images");
  add.number("top", task.top, "Words to show for each topic");
  return add.list;
}

class FitResult : public Result {
 public:
  FitResult(TopicFit fit, const TopicTask& task, unsigned threads)
      : fit_(std::move(fit)), task_(task), threads_(threads) {}

  [[nodiscard]] std::string digest() const override { return fit_.model.training.digest; }
  [[nodiscard]] std::optional<Shape> shape() const override { return fit_.run.shape; }
  [[nodiscard]] Summary summary() const override {
    return describe(fit_, task_.corpus, task_.model ? &*task_.model : nullptr, task_.top);
  }

  // A new model comes first, as it took the longest to make. An updated one comes last, so that an update that
  // fails can be run again without adding its documents twice.
  void write_files() const override {
    const TopicModel& model = fit_.model;
    if (!task_.output.empty() && !task_.model) save_topic_model(model, task_.output);
    if (!task_.doc_topics.empty()) write_doc_topics(task_.corpus, fit_.doc_topic, task_.doc_topics, threads_);
    if (!task_.topic_words.empty()) write_topic_words(model, task_.topic_words, threads_);
    if (!task_.report.empty())
      topic_report(fit_, task_.corpus, task_.corpus_path, {threads_}).save(task_.report);
    if (!task_.ldavis.empty()) write_ldavis(model, task_.corpus, fit_.doc_topic, task_.ldavis, threads_);
    if (!task_.topic_images.empty()) write_topic_images(model, task_.topic_images);
    if (task_.model) save_topic_model(model, task_.output);
  }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    const TopicFit& theirs = dynamic_cast<const FitResult&>(other).fit_;
    if (fit_.model.topics() != theirs.model.topics()) return "the number of topics that was chosen";
    return equirun::first_difference(fit_, theirs);
  }

  // Single weights drift apart over many sweeps, and the likelihood far less.
  [[nodiscard]] double deviation_from(const Result& other) const override {
    const TopicTraining& theirs = dynamic_cast<const FitResult&>(other).fit_.model.training;
    return std::abs(fit_.model.training.training_perplexity / theirs.training_perplexity - 1);
  }

 private:
  TopicFit fit_;
  const TopicTask& task_;
  unsigned threads_;
};

class InferResult : public Result {
 public:
  InferResult(TopicInference found, const TopicTask& task, unsigned threads)
      : found_(std::move(found)), task_(task), threads_(threads) {}

  [[nodiscard]] std::string digest() const override { return found_.digest; }
  [[nodiscard]] std::optional<Shape> shape() const override { return found_.run.shape; }
  [[nodiscard]] Summary summary() const override {
    return describe(found_, *task_.model, task_.corpus, task_.top);
  }

  void write_files() const override {
    if (!task_.doc_topics.empty())
      write_doc_topics(task_.corpus, found_.doc_topic, task_.doc_topics, threads_);
  }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    return equirun::first_difference(found_, dynamic_cast<const InferResult&>(other).found_);
  }

  [[nodiscard]] double deviation_from(const Result& other) const override {
    return std::abs(
        found_.training_perplexity / dynamic_cast<const InferResult&>(other).found_.training_perplexity - 1);
  }

 private:
  TopicInference found_;
  const TopicTask& task_;
  unsigned threads_;
};

class TopicCommand : public WorkloadCommand {
 public:
  /// `method` is the default of lda or of plsa.
  explicit TopicCommand(TopicMethod method) : workload_(workload_name(method)) {
    task_.options.method = method;
  }

 protected:
  void add_arguments(Flags& flags, bool with_model) {
    if (with_model) flags.argument("MODEL", fmt::format("Saved by '{} fit -o'", workload_), task_.model_path);
    flags.argument("CORPUS", "A file, a folder, or - for standard input; gzip and zstd too",
                   task_.corpus_path);
  }

  /// Notes which are given, since under --resume the others come from the checkpoint.
  OptionList training_options() {
    OptionList list = options_of(task_.options);
    for (Option& option : list.all) {
      option.set = [this, id = option.id, set = option.set](const std::string& text) {
        task_.options.given.push_back(id);
        set(text);
      };
    }
    return list;
  }

  /// Those that remain when a model says how words are chosen.
  OptionList reading_for_model() {
    return options_of(task_.reading).without({"stop_words", "stem", "phrases", "phrase_threshold"});
  }

  void validate() const override {
    require(!task_.options.resume || !repeated,
            "'compare' trains from the start on each device, so leave out --resume");
    require(!choice_.topics.empty() || task_.options.resume, "--topics is required");
    choice().validate(task_.options);
    check_outside_folder(output_paths(), task_.corpus_path, task_.reading.exclude);
    check_not_streamed(task_.options.checkpoint, "a checkpoint");
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    const ReadOptions& reading = task_.reading;
    // An update may write over its model.
    return {task_.corpus_path,        reading.vocab, stop_words_path(reading.stop_words),
            reading.extra_stop_words, seeds_path_,   task_.output.empty() ? task_.model_path : ""};
  }

  [[nodiscard]] std::vector<std::string> output_paths() const override {
    return {task_.output, task_.doc_topics,   task_.topic_words,       task_.report,
            task_.ldavis, task_.topic_images, task_.options.checkpoint};
  }

  void read(const HostContext& context) override {
    if (!task_.model_path.empty()) {
      const bool update = !task_.output.empty();
      if (update && writes()) lock_.emplace(task_.model_path, task_.output);
      const std::string_view workload =
          workload_name(task_.model.emplace(load_topic_model(task_.model_path)).method);
      require(workload == workload_, "{0} is a model of {1}; use 'equirun {1}'",
              io::printable(task_.model_path), workload);
      task_.reading.known = known_words(*task_.model, update);
    }
    // A rank takes only its own shards into memory, and does not know them yet.
    if (ranks.count() > 1) task_.reading.pair_memory = 4 << 20;
    task_.reading.keep_previews = task_.options.record_curve = !task_.report.empty();
    task_.corpus = read_corpus(task_.corpus_path, task_.reading, context);
    require(task_.topic_images.empty() || are_image_words(task_.corpus.words),
            "--topic-images needs a folder of images, and this corpus is of words");
    if (!seeds_path_.empty())
      task_.options.seed_words = read_seed_words(seeds_path_, task_.corpus, context.warn);
  }

  /// 0 topics stands for the checkpoint's.
  [[nodiscard]] TopicChoice choice() const { return choice_.topics.empty() ? TopicChoice{{0}} : choice_; }

  [[nodiscard]] bool saves_on_stop() const override { return !task_.options.checkpoint.empty(); }

  std::unique_ptr<Result> result_of(TopicFit fit, const Context& context) {
    task_.options.checkpoint.clear();  // Only the first run of 'compare' writes files.
    if (fit.cut_short)
      console.warn(fmt::format("not converged after {} sweeps; raise --max-iterations",
                               fit.model.training.iterations));
    return std::make_unique<FitResult>(std::move(fit), task_, context.threads);
  }

  const std::string workload_;
  TopicTask task_;
  TopicChoice choice_{{1}};
  std::string seeds_path_;

 private:
  std::optional<FileLock> lock_;
};

class TopicFitCommand : public TopicCommand {
 public:
  using TopicCommand::TopicCommand;

  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "fit", "Find the topics of a corpus",
        fmt::format("equirun {} fit news.txt --topics 20 --report news.html -o news.model", workload_),
        chosen);
    add_arguments(flags, false);
    choice_.topics.clear();
    flags.add(options_of(choice_));
    OptionBuilder add("Model");
    add.text("seed_words", "FILE", seeds_path_,
             "A line of words for each of the first topics to gather around");
    flags.add(add.list);
    flags.add(training_options());
    flags.add(output_options(task_));
    add_common_flags(flags);
    flags.add(options_of(task_.reading));
  }

 private:
  std::unique_ptr<Result> compute(const Context& context) override {
    return result_of(choose_topics(context, task_.corpus, task_.options, choice().topics, choice_.choose),
                     context);
  }
};

class TopicUpdateCommand : public TopicCommand {
 public:
  using TopicCommand::TopicCommand;

  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "update", "Add documents, and their new words, to a model",
        fmt::format("equirun {} update news.model today.txt -o news.model", workload_), chosen);
    add_arguments(flags, true);
    OptionList training = training_options().without({"method", "seed_weight"});
    if (workload_ == "lda") {
      for (const char* id : {"alpha", "beta"}) {
        Option& prior = training[id];
        prior.kind = "auto";
        prior.help = "Learn it again, with the new documents (default: the model's)";
        prior.set = [id, set = prior.set](const std::string& word) {
          OptionBuilder::index_of(id, {"auto"}, word);
          set(word);
        };
      }
    }
    flags.add(workload_ == "lda" ? training : training.without({"precision"}));
    flags.add(output_options(task_));
    add_common_flags(flags);
    OptionList reading = reading_for_model();
    reading["extra_stop_words"].help = "Words never to add";
    reading["min_df"].help =
        "Add no word in fewer documents (default: the model's, or less for few documents)";
    reading["max_df"].help =
        "Add no word in a larger share of them (default: the model's; 1 below 100 documents)";
    flags.add(reading);
  }

 private:
  void validate() const override {
    require(!task_.output.empty(), "-o MODEL is required; it may be the model that is updated");
    TopicCommand::validate();
    // The new model may replace the old one, but nothing else may.
    std::vector<std::string> others = output_paths();
    others.erase(others.begin());
    if (writes()) check_outputs(others, {task_.model_path});
  }

  std::unique_ptr<Result> compute(const Context& context) override {
    return result_of(update_topics(context, *task_.model, task_.corpus, task_.options), context);
  }
};

class TopicInferCommand : public TopicCommand {
 public:
  using TopicCommand::TopicCommand;

  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "infer", "Find a model's topics in new documents",
        fmt::format("equirun {} infer news.model today.txt --doc-topics today.csv", workload_), chosen);
    add_arguments(flags, true);
    OptionList inference = options_of(task_.options).only({"iterations", "holdout", "resident_shards"});
    inference["iterations"].help = fmt::format("Sweeps (default: {})", TopicOptions::infer_iterations);
    flags.add(inference);
    flags.add(output_options(task_).only({"doc_topics", "top"}));
    add_common_flags(flags);
    flags.add(reading_for_model().without({"extra_stop_words", "min_df", "max_df"}));
  }

 private:
  std::unique_ptr<Result> compute(const Context& context) override {
    return std::make_unique<InferResult>(infer_topics(context, *task_.model, task_.corpus, task_.options),
                                         task_, context.threads);
  }
};

}  // namespace

void add_topic_commands(Flags top, const AddCommand& add) {
  for (const auto& [method, summary] :
       {std::pair(TopicMethod::lda_stream, "Topics by latent Dirichlet allocation"),
        std::pair(TopicMethod::plsa_sparse, "Topics by probabilistic latent semantic analysis")}) {
    const Flags family = top.family(std::string(workload_name(method)), summary);
    add(family, std::make_unique<TopicFitCommand>(method));
    add(family, std::make_unique<TopicInferCommand>(method));
    add(family, std::make_unique<TopicUpdateCommand>(method));
  }
}

}  // namespace equirun::cli
