// `speech fit`, `predict` and `detect`.
#include <algorithm>
#include <cmath>
#include <equirun/outputs.hpp>
#include <equirun/speech.hpp>
#include <filesystem>

#include "lib/base/option_builder.hpp"
#include "tools/equirun/cli/workload_command.hpp"

namespace equirun::cli {

namespace {

/// A speech command's arguments, and the inputs that it has read.
struct SpeechTask {
  std::string model_path, audio_path, test_path;
  AudioOptions reading;
  Gemm gemm = Gemm::automatic;

  std::string output, predictions, report, labels;
  ListedIn listed = ListedIn::text;

  SpeechModel model;
  AudioSet audio, test;
};

class SpeechResult : public Result {
 public:
  SpeechResult(const SpeechEngine& engine, const SpeechTask& task)
      : task_(task), threads_(engine.context().threads), shape_(engine.shape()), gemm_(engine.gemm()) {}

  [[nodiscard]] std::optional<Shape> shape() const final { return shape_; }

 protected:
  /// Adds "gemm" as the first field of the JSON object.
  [[nodiscard]] Summary with_gemm(Summary found) const {
    found.json.insert(1, fmt::format(R"("gemm":"{}",)", gemm_ ? to_string(*gemm_) : "none"));
    return found;
  }

  void write_scored(const SpeechPredictions& scored, const SpeechFit* fit = nullptr) const {
    if (!task_.predictions.empty()) write_predictions(scored, task_.predictions, threads_);
    if (!task_.report.empty()) speech_report(scored, task_.audio_path, fit).save(task_.report);
  }

  const SpeechTask& task_;

 private:
  unsigned threads_;
  std::optional<Shape> shape_;
  std::optional<Gemm> gemm_;
};

class SpeechFitResult : public SpeechResult {
 public:
  SpeechFitResult(SpeechEngine& engine, const SpeechTask& task, const SpeechOptions& options)
      : SpeechResult(engine, task), fit_(fit_speech(engine, task.audio, options)) {
    if (!task.test_path.empty()) {
      tested_.emplace(engine, fit_.model, task.test, SpeechPredictions::Role::test);
    } else if (!fit_.validation_indices.empty()) {
      tested_.emplace(engine, fit_.model, fit_.validation, SpeechPredictions::Role::validation);
    }
  }

  [[nodiscard]] std::string digest() const override { return fit_.model.digest(); }
  [[nodiscard]] Summary summary() const override {
    return with_gemm(describe(fit_, task_.audio_path, tested_ ? &*tested_ : nullptr, task_.test_path));
  }

  // The model comes first, as it took the longest to make.
  void write_files() const override {
    if (!task_.output.empty()) save_speech_model(fit_.model, task_.output);
    if (tested_) write_scored(*tested_, &fit_);
  }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    const auto& theirs = dynamic_cast<const SpeechFitResult&>(other);
    if (auto found = equirun::first_difference(fit_.model, theirs.fit_.model)) return found;
    return tested_ && theirs.tested_ ? equirun::first_difference(*tested_, *theirs.tested_) : std::nullopt;
  }

  [[nodiscard]] double deviation_from(const Result& other) const override {
    return std::abs(quality() - dynamic_cast<const SpeechFitResult&>(other).quality());
  }

 private:
  // Rounding makes single weights drift apart over many steps. The precision and the loss drift far less.
  [[nodiscard]] double quality() const {
    return tested_ && tested_->score.spans != 0 ? tested_->score.mean_average_precision()
                                                : fit_.steps.back().last_loss;
  }

  SpeechFit fit_;
  std::optional<SpeechPredictions> tested_;
};

class SpeechPredictResult : public SpeechResult {
 public:
  SpeechPredictResult(SpeechEngine& engine, const SpeechTask& task)
      : SpeechResult(engine, task), found_(engine, task.model, task.audio) {}

  [[nodiscard]] std::string digest() const override { return found_.digest(); }
  [[nodiscard]] Summary summary() const override {
    return with_gemm(describe(found_, task_.audio_path, task_.listed));
  }
  void write_files() const override { write_scored(found_); }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    return equirun::first_difference(found_, dynamic_cast<const SpeechPredictResult&>(other).found_);
  }

  [[nodiscard]] double deviation_from(const Result& other) const override {
    const std::span<const float> theirs =
        dynamic_cast<const SpeechPredictResult&>(other).found_.probabilities.values();
    float largest = 0;
    for (std::size_t index = 0; index < theirs.size(); ++index)
      largest = std::max(largest, std::abs(found_.probabilities.values()[index] - theirs[index]));
    return largest;
  }

 private:
  SpeechPredictions found_;
};

class SpeechDetectResult : public SpeechResult {
 public:
  SpeechDetectResult(SpeechEngine& engine, const SpeechTask& task, const DetectOptions& options)
      : SpeechResult(engine, task), scan_(detect_words(engine, task.model, task.audio_path, options)) {}

  [[nodiscard]] std::string digest() const override { return scan_.digest(); }
  [[nodiscard]] Summary summary() const override {
    return with_gemm(describe(scan_, task_.model, task_.audio_path, task_.listed));
  }

  void write_files() const override {
    if (!task_.labels.empty()) write_labels(scan_, task_.model, task_.labels);
  }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    return equirun::first_difference(scan_, dynamic_cast<const SpeechDetectResult&>(other).scan_,
                                     task_.model);
  }

  // Compares the scores' sum above the threshold. Unlike a count, it barely moves when rounding adds or drops a word.
  [[nodiscard]] double deviation_from(const Result& other) const override {
    const Detections& theirs = dynamic_cast<const SpeechDetectResult&>(other).scan_;
    double excess = 0;
    for (const Detection& found : scan_.found) excess += found.score - scan_.threshold;
    for (const Detection& found : theirs.found) excess -= found.score - scan_.threshold;
    return std::abs(excess) /
           static_cast<double>(std::max<std::size_t>({1, scan_.found.size(), theirs.found.size()}));
  }

 private:
  Detections scan_;
};

class SpeechCommand : public WorkloadCommand {
 protected:
  /// Adds the flag that writes the list of `predict` or `detect` to a file, or with "-" to standard output.
  void add_list_output(Flags& flags, const char* id, const char* kind, std::string& path,
                       const std::string& help) {
    OptionBuilder add("Output");
    add.text(id, kind, path, help + "; - for standard output");
    add.list[id].set = [this, id, &path, set = add.list[id].set](const std::string& word) {
      set(word == "-" ? "/dev/stdout" : word);
      task_.listed = ListedIn::neither;
      if (path == "/dev/stdout") piped_id_ = id;
    };
    add.group = "Device";
    add.number("seed", unused_seed_, "Has no effect: nothing here is random");
    flags.add(add.list);
  }

  void add_engine_flags(Flags& flags) {
    add_common_flags(flags, {{"host_memory", "What exceeds this waits on disk (default: 128M)"}});
    flags.add(options_of(task_.gemm));
  }

  void validate() const override {
    require(piped_id_.empty() || !(console.json || repeated),
            "{} needs a file's name, as {} fills standard output", mention(piped_id_),
            repeated ? "'compare'" : "--json");
    require(std::ranges::count(input_paths(), "-") <= 1, "standard input can be read only once");
  }

  [[nodiscard]] bool fills_standard_output() const override { return !piped_id_.empty(); }
  [[nodiscard]] std::vector<std::string> input_paths() const override {
    return {task_.model_path, task_.audio_path, task_.test_path};
  }
  [[nodiscard]] std::vector<std::string> output_paths() const override {
    return {task_.output, task_.predictions, task_.report, task_.labels, options_.checkpoint};
  }

  void read(const HostContext& /*context*/) override {
    task_.model = load_speech_model(task_.model_path);
    if (console.json || repeated) task_.listed = ListedIn::json;
  }

  /// Also refuses an output that would overwrite one of the recordings.
  [[nodiscard]] AudioSet read_audio(const std::string& path, const HostContext& context) const {
    AudioSet audio = read_audio_set(path, task_.reading, context);
    // Resolving every path is slow, and only an output that exists can be a recording.
    std::vector<std::string> replaced = output_paths();
    std::erase_if(replaced, [](const std::string& output) { return !std::filesystem::exists(output); });
    std::vector<std::string> recordings(audio.recordings.size());
    std::ranges::transform(audio.recordings, recordings.begin(), &Recording::path);
    if (writes()) check_outputs(replaced, std::move(recordings));
    return audio;
  }

  SpeechTask task_;
  SpeechOptions options_;

 private:
  std::string piped_id_;
  std::optional<std::uint64_t> unused_seed_;
};

class SpeechFitCommand : public SpeechCommand {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "fit", "Learn the words that are labelled in recordings",
        "equirun speech fit train.csv --test test.csv --report words.html -o words.model", chosen);
    flags.argument(
        "AUDIO", "A CSV list (path,label[,start,end]), a folder per word, or recordings with Audacity labels",
        task_.audio_path);
    OptionList training = options_of(options_);
    Option& plain = training["augment"];
    plain.id = "no_augment";
    plain.help = "Learn the words only as they are, without other voices, rooms and noise";
    plain.set = [this](const std::string& /*yes*/) { options_.augment = false; };
    flags.add(training);

    OptionBuilder add("Testing");
    add.text("test", "AUDIO", task_.test_path, "Score the model on these recordings");
    add.text("predictions", "F.csv", task_.predictions,
             "Write the probabilities of the test, or else of the validation");
    add.text("report", "F.html", task_.report, "Write a page of their precision, recall and mistakes");
    add.group = "Output";
    add.text("output", "MODEL", task_.output, "Save the model");
    flags.add(add.list);
    flags.add(options_of(task_.reading));
    add_engine_flags(flags);
  }

 private:
  void validate() const override {
    SpeechCommand::validate();
    options_.validate();
    require(!options_.resume || !repeated,
            "'compare' trains from the start on each device, so leave out --resume");
    check_not_streamed(options_.checkpoint, "a checkpoint");
    const bool tests = !task_.test_path.empty() || options_.validation > 0;
    require(tests || task_.predictions.empty(), "--predictions needs --test AUDIO or --validation");
    require(tests || task_.report.empty(), "--report needs --test AUDIO or --validation");
  }

  void read(const HostContext& context) override {
    task_.audio = read_audio(task_.audio_path, context);
    if (task_.test_path.empty() || task_.audio.words.empty())
      return;  // The fit refuses a set without labels.
    task_.test = read_audio(task_.test_path, context);
    check_labels(task_.test, task_.test_path, task_.audio.words, !task_.report.empty(), context.warn);
    check_recordings(task_.test, context);
  }

  [[nodiscard]] bool saves_on_stop() const override { return !options_.checkpoint.empty(); }

  std::unique_ptr<Result> compute(const Context& context) override {
    SpeechEngine engine(context, task_.gemm);
    auto result = std::make_unique<SpeechFitResult>(engine, task_, options_);
    options_.checkpoint.clear();  // Only the first run of 'compare' writes files.
    return result;
  }
};

class SpeechPredictCommand : public SpeechCommand {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("predict", "Name the word of each file or span, and score any labels",
                                 "equirun speech predict words.model clips/ --predictions words.csv", chosen);
    flags.argument("MODEL", "From 'speech fit'", task_.model_path);
    flags.argument("AUDIO",
                   "A recording, - for standard input, a folder of them, or labelled audio as for 'fit'",
                   task_.audio_path);
    add_list_output(flags, "predictions", "F.csv", task_.predictions, "Write each word's probability");
    OptionBuilder add("Output");
    add.text("report", "F.html", task_.report,
             "Write a page of precision, recall and mistakes; needs labels");
    flags.add(add.list);
    flags.add(options_of(task_.reading));
    add_engine_flags(flags);
  }

 private:
  void read(const HostContext& context) override {
    SpeechCommand::read(context);
    task_.audio = read_audio(task_.audio_path, context);
    check_labels(task_.audio, task_.audio_path, task_.model.words, !task_.report.empty(), context.warn);
  }

  std::unique_ptr<Result> compute(const Context& context) override {
    SpeechEngine engine(context, task_.gemm);
    return std::make_unique<SpeechPredictResult>(engine, task_);
  }
};

class SpeechDetectCommand : public SpeechCommand {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        parent.command("detect", "Find a model's words in a recording of any length",
                       "equirun speech detect words.model interview.flac --labels found.txt", chosen);
    flags.argument("MODEL", "From 'speech fit'", task_.model_path);
    flags.argument("RECORDING", "WAV, FLAC, Ogg or MP3, or - for standard input", task_.audio_path);
    flags.add(options_of(detecting_));
    add_list_output(flags, "labels", "F.txt", task_.labels, "Write the words as Audacity labels");
    add_engine_flags(flags);
  }

 private:
  void validate() const override {
    SpeechCommand::validate();
    const std::string& path = task_.audio_path;
    std::error_code reported_on_opening;
    require(!repeated || (path != "-" && !std::filesystem::is_other(path, reported_on_opening)),
            "'compare' scans the recording once for each run, so save {} to a file first", input_name(path));
  }

  std::unique_ptr<Result> compute(const Context& context) override {
    SpeechEngine engine(context, task_.gemm);
    return std::make_unique<SpeechDetectResult>(engine, task_, detecting_);
  }

  DetectOptions detecting_;
};

}  // namespace

void add_speech_commands(Flags top, const AddCommand& add) {
  const Flags family = top.family("speech", "Learn spoken words, and find them in recordings");
  add(family, std::make_unique<SpeechFitCommand>());
  add(family, std::make_unique<SpeechPredictCommand>());
  add(family, std::make_unique<SpeechDetectCommand>());
}

}  // namespace equirun::cli
