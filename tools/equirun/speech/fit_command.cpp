#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include <equirun/outputs.hpp>
#include "lib/base/require.hpp"
#include "lib/report/page.hpp"
#include "lib/workloads/speech/predict.hpp"
#include "tools/equirun/speech/heard_set.hpp"
#include "tools/equirun/speech/speech_workload.hpp"
#include "tools/equirun/speech/summaries.hpp"

namespace equirun::cli {

namespace {

/// What the flags ask for, and what was read.
struct SpeechFitJob {
  std::string audio_path;
  std::string test_path;
  std::string model_path;
  std::string predictions_path;
  std::string report_path;
  SpeechOptions options;
  AudioSet audio;
  AudioSet test;
};

std::optional<std::string> first_different_weight(const SpeechModel& own, const SpeechModel& theirs) {
  for (std::size_t layer = 0; layer < own.weights.size(); ++layer) {
    const std::span<const float> a = own.weights[layer].values();
    const std::span<const float> b = theirs.weights[layer].values();
    const std::size_t units = own.weights[layer].columns();
    for (std::size_t index = 0; index < a.size(); ++index) {
      if (std::bit_cast<std::uint32_t>(a[index]) == std::bit_cast<std::uint32_t>(b[index])) continue;
      return fmt::format("weight {} of unit {} in layer {}: {} against {}", index / units, index % units,
                         layer, a[index], b[index]);
    }
  }
  return std::nullopt;
}

class SpeechFitResult : public SpeechResult {
 public:
  SpeechFitResult(SpeechEngine& engine, SpeechFit fit, const SpeechFitJob& job, unsigned threads)
      : SpeechResult(engine), fit_(std::move(fit)), job_(job), threads_(threads) {
    if (!job.test_path.empty()) {
      heard_.emplace(engine, fit_.model, job.test, "Test set");
    } else if (job.options.validation > 0) {
      heard_.emplace(engine, fit_.model, fit_.validation, "Validation set");
    }
  }

  [[nodiscard]] std::string digest() const override { return fit_.model.digest(); }

  void add_to(Json& object) const override {
    SpeechResult::add_to(object);
    object["seconds"]["features"] = fit_.read_seconds;
    add_audio(object, job_.audio);
    add_speech_model(object, fit_.model);
    add_training(object, fit_);
    if (!heard_) return;
    object["predictions_digest"] = heard_->digest();
    heard_->add_score(object);
  }

  void print() const override {
    print_audio("Audio", job_.audio_path, job_.audio);
    print_speech_model(fit_.model);
    print_training(fit_);
    if (!job_.test_path.empty()) print_audio("Test", job_.test_path, job_.test);
    if (heard_) heard_->print(true);
  }

  void write_files() const override {
    // First, as it took the longest to make.
    if (!job_.model_path.empty()) save_speech_model(fit_.model, job_.model_path);
    if (!job_.predictions_path.empty()) heard_->write_csv(job_.predictions_path, threads_);
    if (job_.report_path.empty()) return;
    Json page{{"audio", page_heading(job_.audio_path)}, {"digest", digest()}};
    add_audio(page, job_.audio);
    add_training(page, fit_);
    heard_->write_report(job_.report_path, page);
  }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    const auto& that = dynamic_cast<const SpeechFitResult&>(other);
    if (auto found = first_different_weight(fit_.model, that.fit_.model)) return found;
    return heard_ ? heard_->first_difference(*that.heard_) : std::nullopt;
  }

  [[nodiscard]] double deviation_from(const Result& other) const override {
    return std::abs(quality() - dynamic_cast<const SpeechFitResult&>(other).quality());
  }

 private:
  // Single weights drift apart over many steps, and these far less.
  [[nodiscard]] double quality() const {
    const SpeechScore* score = heard_ ? heard_->score() : nullptr;
    return score != nullptr ? score->mean_average_precision() : fit_.steps.back().last_loss;
  }

  SpeechFit fit_;
  const SpeechFitJob& job_;
  unsigned threads_;
  std::optional<HeardSet> heard_;
};

class SpeechFitCommand : public SpeechWorkload {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "fit", "Learn the words that are labelled in recordings",
        "equirun speech fit train.csv --test test.csv --report words.html -o words.model", chosen);
    flags.text("AUDIO", "",
               "A CSV list (path,label[,start,end]), a folder per word, or recordings with Audacity labels",
               job_.audio_path);
    add_network_flags(flags.section("Network"));
    add_training_flags(flags.section("Training"));

    SpeechOptions& options = job_.options;
    Flags testing = flags.section("Testing");
    testing.text("--test", "AUDIO", "Score the model on these recordings", job_.test_path);
    testing.number(
        "--validation",
        fmt::format("Leave out this share of the recordings, and keep the batch that does best on them "
                    "(default: {})",
                    options.validation),
        options.validation);
    testing.text("--predictions", "F.csv", "Write the probabilities of the test, or else of the validation",
                 job_.predictions_path);
    testing.text("--report", "F.html", "Write a page of their precision, recall and mistakes",
                 job_.report_path);

    Flags output = flags.section("Output");
    output.text("-o,--output", "MODEL", "Save the model", job_.model_path);
    output.text("--checkpoint", "FILE", "Save the training after each batch", options.checkpoint);
    output.toggle("--resume", "Go on from the checkpoint, if it exists", options.resume);
    add_reader_flags(flags);
    add_engine_flags(flags);
    flags.section("Device").value(
        "--host-memory", "SIZE",
        fmt::format("Beyond this, the sound waits in a temporary file (default: {}M)",
                    options.host_memory >> 20),
        [&options](const std::string& word) { options.host_memory = parse_size("--host-memory", word); });
  }

 protected:
  void validate() const override {
    SpeechWorkload::validate();
    const SpeechOptions& options = job_.options;
    require(!options.resume || !options.checkpoint.empty(), "--resume needs --checkpoint FILE");
    require(!options.resume || !repeated,
            "'compare' trains from the start on each device, so leave out --resume");
    options.validate();
    check_not_streamed(options.checkpoint, "a checkpoint");
    const bool tests = !job_.test_path.empty() || options.validation > 0;
    require(tests || job_.predictions_path.empty(), "--predictions needs --test AUDIO or --validation");
    require(tests || job_.report_path.empty(), "--report needs --test AUDIO or --validation");
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    return {job_.audio_path, job_.test_path};
  }
  [[nodiscard]] std::vector<std::string> output_paths() const override {
    return {job_.model_path, job_.predictions_path, job_.report_path, job_.options.checkpoint};
  }

  void read() override {
    job_.options.augment = job_.options.augment && !plain_;
    job_.audio = read_audio(job_.audio_path);
    require(!job_.audio.words.empty(),
            "{} has no labels to learn from; give a CSV list with the columns path and label, a folder for "
            "each word, or an Audacity label file beside each recording",
            input_name(job_.audio_path));
    if (job_.test_path.empty()) return;
    job_.test = read_audio(job_.test_path);
    check_labels(job_.test, job_.test_path, job_.audio.words, !job_.report_path.empty());
    speech::check_audio(job_.test, device.options.threads);
  }

  std::unique_ptr<Result> compute_with(SpeechEngine& engine, Team* /*on*/) override {
    SpeechFit fit = fit_speech(engine, job_.audio, job_.options,
                               [this](double share) { show_progress("training %", 100 * share, 100); });
    job_.options.checkpoint.clear();  // Only the first run of 'compare' writes files.
    return std::make_unique<SpeechFitResult>(engine, std::move(fit), job_, device.options.threads);
  }

 private:
  void add_network_flags(Flags network) {
    Architecture& shape = job_.options.architecture;
    network.text(
        "--layers", "LIST",
        fmt::format("Such as h256w7,mean2,h256w5: hHwW has H units over W frames of 10 ms; meanR and "
                    "lPnormR pool R frames (default: {})",
                    shape.layers),
        shape.layers);
    network.choice("--activation", {"softsign", "sigmoid"},
                   fmt::format("Of the hidden units (default: {})", to_string(shape.activation)),
                   [&shape](const std::string& word) {
                     shape.activation = word == "softsign" ? Activation::softsign : Activation::sigmoid;
                   });
    network.number("--parts", fmt::format("Pool each word in so many parts (default: {})", shape.parts),
                   shape.parts);
    network.text("--pooling", "NAME",
                 fmt::format("Of a part: mean, or a norm such as l2 (default: {})", shape.pooling),
                 shape.pooling);
    network.number("--rate", "Resample to so many Hz (default: 16000, or 8000 if a recording has less)",
                   job_.options.rate);
  }

  void add_training_flags(Flags training) {
    SpeechOptions& options = job_.options;
    const auto number = [&](const std::string& name, std::string_view help, auto& value) {
      training.number(name, fmt::format("{} (default: {})", help, value), value);
    };
    number("--batches", "How many; 0 takes as many as suit the amount of sound", options.batches);
    number("--iterations", "Of L-BFGS, on each batch", options.iterations);
    number("--batch-seconds", "The sound in a batch; 0 takes 750, or more for a large dictionary",
           options.batch_seconds);
    number("--weight-decay", "The penalty on squared weights", options.weight_decay);
    number("--background", "Spans without a word, for each with one", options.background);
    training.toggle("--no-augment", "Learn the words only as they are, without other voices, rooms and noise",
                    plain_);
    number("--seed", "For the first weights, the batches and augmenting", options.seed);
  }

  SpeechFitJob job_;
  bool plain_ = false;
};

}  // namespace

std::unique_ptr<Command> speech_fit_command() {
  return std::make_unique<SpeechFitCommand>();
}

}  // namespace equirun::cli
