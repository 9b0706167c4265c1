#include <nlohmann/json.hpp>

#include "lib/report/page.hpp"
#include "tools/equirun/speech/heard_set.hpp"
#include "tools/equirun/speech/speech_workload.hpp"
#include "tools/equirun/speech/summaries.hpp"

namespace equirun::cli {

namespace {

/// What the flags ask for, and what was read.
struct SpeechPredictJob {
  std::string model_path;
  std::string audio_path;
  std::string predictions_path;
  std::string report_path;
  SpeechModel model;
  AudioSet audio;
};

class SpeechPredictResult : public SpeechResult {
 public:
  SpeechPredictResult(SpeechEngine& engine, const SpeechPredictJob& job, unsigned threads)
      : SpeechResult(engine),
        job_(job),
        threads_(threads),
        heard_(engine, job.model, job.audio, "With a label") {}

  [[nodiscard]] std::string digest() const override { return heard_.digest(); }

  void add_to(Json& object) const override {
    SpeechResult::add_to(object);
    add_audio(object, job_.audio);
    add_speech_model(object, job_.model);
    heard_.add_score(object);
    heard_.add_spans(object);
  }

  void print() const override {
    print_audio("Audio", job_.audio_path, job_.audio);
    print_speech_model(job_.model);
    heard_.print(!job_.predictions_path.empty());
  }

  void write_files() const override {
    if (!job_.predictions_path.empty()) heard_.write_csv(job_.predictions_path, threads_);
    if (job_.report_path.empty()) return;
    Json page{{"audio", page_heading(job_.audio_path)}, {"digest", digest()}};
    add_audio(page, job_.audio);
    heard_.write_report(job_.report_path, page);
  }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    return heard_.first_difference(dynamic_cast<const SpeechPredictResult&>(other).heard_);
  }

  [[nodiscard]] double deviation_from(const Result& other) const override {
    return heard_.largest_difference(dynamic_cast<const SpeechPredictResult&>(other).heard_);
  }

 private:
  const SpeechPredictJob& job_;
  unsigned threads_;
  HeardSet heard_;
};

class SpeechPredictCommand : public SpeechWorkload {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("predict", "Name the word of each file or span, and score any labels",
                                 "equirun speech predict words.model clips/ --predictions words.csv", chosen);
    flags.text("MODEL", "", "From 'speech fit'", job_.model_path);
    flags.text("AUDIO", "",
               "A recording, - for standard input, a folder of them, or labelled audio as for 'fit'",
               job_.audio_path);
    Flags output = flags.section("Output");
    add_pipeable_output(output, "--predictions", "F.csv", "Write each word's probability",
                        job_.predictions_path);
    output.text("--report", "F.html", "Write a page of precision, recall and mistakes; needs labels",
                job_.report_path);
    add_reader_flags(flags);
    add_engine_flags(flags);
    add_idle_flags(flags);
  }

 protected:
  [[nodiscard]] std::vector<std::string> input_paths() const override {
    return {job_.model_path, job_.audio_path};
  }
  [[nodiscard]] std::vector<std::string> output_paths() const override {
    return {job_.predictions_path, job_.report_path};
  }

  void read() override {
    job_.model = load_speech_model(job_.model_path);
    job_.audio = read_audio(job_.audio_path);
    check_labels(job_.audio, job_.audio_path, job_.model.words, !job_.report_path.empty());
  }

  std::unique_ptr<Result> compute_with(SpeechEngine& engine, Team* /*on*/) override {
    return std::make_unique<SpeechPredictResult>(engine, job_, device.options.threads);
  }

 private:
  SpeechPredictJob job_;
};

}  // namespace

std::unique_ptr<Command> speech_predict_command() {
  return std::make_unique<SpeechPredictCommand>();
}

}  // namespace equirun::cli
