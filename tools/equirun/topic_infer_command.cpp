#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "lib/topics/checks.hpp"
#include "tools/equirun/outputs.hpp"
#include "tools/equirun/topic_command.hpp"
#include "tools/equirun/topic_report.hpp"

namespace equirun::cli {

namespace {

struct InferJob {
  const TopicModel& model;
  const Corpus& corpus;
  const TopicOptions& options;
  std::string doc_topics_path;
  std::size_t top = default_top_words;
};

class TopicInferResult : public Result {
 public:
  TopicInferResult(TopicInference inference, const InferJob& job)
      : inference_(std::move(inference)), job_(job) {}

  [[nodiscard]] std::string digest() const override { return inference_.digest; }
  [[nodiscard]] std::optional<Shape> shape() const override { return inference_.run.shape; }

  void add_to(Json& object) const override {
    add_topic_run(object, inference_.run);
    add_unknown_words(object, job_.corpus);
    add_inference(object, job_.model, job_.corpus, inference_, job_.top);
  }

  void print() const override {
    print_inference(job_.model, job_.corpus, inference_, job_.top);
    print_topic_run(inference_.run);
  }

  void write_files() const override {
    if (!job_.doc_topics_path.empty())
      write_doc_topics(job_.corpus, inference_.doc_topic, job_.doc_topics_path, job_.options.threads);
  }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    return equirun::first_difference(inference_, inference_of(other));
  }

  [[nodiscard]] double deviation_from(const Result& other) const override {
    return std::abs(inference_.training_perplexity / inference_of(other).training_perplexity - 1);
  }

 private:
  static const TopicInference& inference_of(const Result& result) {
    return dynamic_cast<const TopicInferResult&>(result).inference_;
  }

  TopicInference inference_;
  const InferJob& job_;
};

class TopicInferCommand : public TopicCommand {
 public:
  explicit TopicInferCommand(TopicMethod method) : TopicCommand(method) {}

  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "infer", "Find a model's topics in new documents",
        fmt::format("equirun {} infer news.model today.txt --doc-topics today.csv", workload_), chosen);
    add_model_argument(flags);
    add_corpus_argument(flags);
    flags.section("Model").number("--iterations",
                                  fmt::format("Sweeps (default: {})", TopicOptions::infer_iterations),
                                  options_.iterations);
    add_holdout_flag(flags);
    Flags output = flags.section("Output");
    output.text("--doc-topics", "F.csv", "Write P(topic | document)", job_.doc_topics_path);
    output.number("--top", fmt::format("Words to show for each topic (default: {})", job_.top), job_.top);
    add_run_flags(flags);
    add_known_corpus_flags(flags, reading_, false);
  }

 protected:
  void validate() const override {
    validate_topic_counts({1}, options_);
    check_outside_folder(output_paths(), corpus_path_, reading_.exclude);
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    std::vector<std::string> paths = corpus_paths();
    paths.push_back(model_path_);
    return paths;
  }

  [[nodiscard]] std::vector<std::string> output_paths() const override { return {job_.doc_topics_path}; }

  void read() override { read_inputs(false); }

  std::unique_ptr<Result> compute(Team* on) override {
    return std::make_unique<TopicInferResult>(infer_topics(engine_on(on), model_, corpus_, options_), job_);
  }

 private:
  InferJob job_{model_, corpus_, options_};
};

}  // namespace

std::unique_ptr<Command> topic_infer_command(TopicMethod method) {
  return std::make_unique<TopicInferCommand>(method);
}

}  // namespace equirun::cli
