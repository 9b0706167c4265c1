#include <fmt/core.h>

#include <equirun/topics.hpp>
#include <nlohmann/json.hpp>

#include "tools/equirun/outputs.hpp"
#include "tools/equirun/topic_outputs.hpp"
#include "tools/equirun/workload.hpp"

namespace equirun::cli {

namespace {

class TopicResult : public Result {
 public:
  TopicResult(TopicFit fit, const Corpus& corpus, const TopicOutputs& outputs, unsigned threads)
      : fit_(std::move(fit)), corpus_(corpus), outputs_(outputs), threads_(threads) {}

  [[nodiscard]] std::string digest() const override { return fit_.model.training.digest; }
  [[nodiscard]] std::optional<Shape> shape() const override { return fit_.run.shape; }

  void add_to(Json& object) const override {
    object["seconds"]["sweeps"] = fit_.run.sweep_seconds;
    object.update({{"shards", fit_.run.shards},
                   {"resident_shards", fit_.run.resident_shards},
                   {"converged", fit_.converged}});
    add_topics(object, fit_.model, outputs_.top);
  }

  void print() const override {
    print_topics(fit_.model, outputs_.top);
    if (fit_.run.resident_shards < fit_.run.shards) {
      fmt::print("{} shards took turns on the device, {} at a time\n", fit_.run.shards,
                 fit_.run.resident_shards);
    }
  }

  void write_files() const override { outputs_.write(fit_, corpus_, threads_); }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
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

  TopicFit fit_;
  const Corpus& corpus_;
  const TopicOutputs& outputs_;
  unsigned threads_;
};

class FitCommand : public Workload {
 public:
  explicit FitCommand(TopicMethod method) { options_.method = method; }

  void declare(Flags parent, const std::function<void()>& chosen) override {
    const std::string_view name = workload_name(options_.method);
    const std::string method(method_name(options_.method));
    Flags flags = parent.command(
        "fit", "Find the topics of a corpus",
        fmt::format("equirun {} fit news.txt --topics 20 --doc-topics topics.csv -o news.model", name),
        chosen);
    flags.text("CORPUS", "", "A file, a folder, or - for standard input; gzip and zstd too", corpus_path_);

    Flags model = flags.section("Model");
    model.number("--topics", fmt::format("How many, from 1 to {}", TopicOptions::max_topics), options_.topics,
                 true);
    model.choice("--method", {method}, fmt::format("The algorithm (default: {})", method),
                 [](const std::string&) {});
    if (options_.method == TopicMethod::lda_stream) {
      model.number("--alpha", fmt::format("A document's prior, per topic (default: {})", options_.alpha),
                   options_.alpha);
      model.number("--beta", fmt::format("A topic's prior, per word (default: {})", options_.beta),
                   options_.beta);
    }
    model.number("--iterations", "Run exactly this many sweeps (default: until converged)",
                 options_.iterations);
    model.number(
        "--tolerance",
        fmt::format("Converged means less relative gain a sweep than this (default: {})", options_.tolerance),
        options_.tolerance);
    model.number("--max-iterations",
                 fmt::format("Stop waiting for that after (default: {})", options_.max_iterations),
                 options_.max_iterations);
    model.number("--holdout", "The share of tokens to withhold and score (default: 0)", options_.holdout);
    model.number("--seed", "For the random start (default: 0)", options_.seed);

    outputs_.declare(flags);
    add_workload_flags(flags);
    flags.section("Device").number("--resident-shards",
                                   "The most shards on the device at a time (default: all that fit)",
                                   options_.resident_shards);
    flags.section("Device").value(
        "--host-memory", "SIZE", "Refuse work that needs more (default: the machine's memory)",
        [this](const std::string& word) { options_.host_memory_limit = parse_size("--host-memory", word); });
    add_corpus_flags(flags, reading_);
  }

 protected:
  void validate() const override {
    options_.validate();
    check_outside_folder(output_paths(), corpus_path_, reading_.exclude);
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    return {corpus_path_, reading_.vocab, stop_words_path(reading_), reading_.extra_stop_words};
  }

  [[nodiscard]] std::vector<std::string> output_paths() const override { return outputs_.paths(); }

  void read() override {
    reading_.threads = device.options.threads;
    reading_.warn = [this](const std::string& line) { console.warn(line); };
    reading_.keep_previews = !outputs_.report_path.empty();
    reading_.host_memory_limit = options_.host_memory_limit;
    corpus_ = read_corpus(corpus_path_, reading_);
  }

  std::unique_ptr<Result> compute(Device* on) override {
    TopicFit fit = fit_with_progress(on);
    if (!options_.iterations && !fit.converged) {
      console.warn(
          fmt::format("not converged after {} sweeps; raise --max-iterations", options_.max_iterations));
    }
    if (options_.method == TopicMethod::plsa_sparse &&
        fit.model.training.perplexity > corpus_.vocabulary_size) {
      console.warn(
          "on held-out tokens this model is worse than guessing; PLSA has no prior and overfits, which lda "
          "avoids");
    }
    return std::make_unique<TopicResult>(std::move(fit), corpus_, outputs_, device.options.threads);
  }

 private:
  TopicFit fit_with_progress(Device* on) const {
    ProgressBar bar(console, "sweep");
    TopicOptions options = options_;
    options.threads = device.options.threads;
    options.progress = [&](const TopicProgress& progress) {
      bar.show(progress.iteration, progress.expected_iterations, !options_.iterations);
    };
    return on != nullptr ? fit_topics(*on, corpus_, options) : fit_topics_reference(corpus_, options);
  }

  std::string corpus_path_;
  ReadOptions reading_;
  TopicOptions options_;
  TopicOutputs outputs_;
  Corpus corpus_;
};

}  // namespace

std::unique_ptr<Command> lda_fit_command() {
  return std::make_unique<FitCommand>(TopicMethod::lda_stream);
}

std::unique_ptr<Command> plsa_fit_command() {
  return std::make_unique<FitCommand>(TopicMethod::plsa_sparse);
}

}  // namespace equirun::cli
