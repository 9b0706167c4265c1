#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/data/store/output_file.hpp"
#include "tools/equirun/speech/speech_workload.hpp"
#include "tools/equirun/speech/summaries.hpp"

namespace equirun::cli {

namespace {

/// What the flags ask for, and what was read.
struct SpeechDetectJob {
  std::string model_path;
  std::string recording_path;
  std::string labels_path;
  DetectOptions options;
  SpeechModel model;
};

class SpeechDetectResult : public SpeechResult {
 public:
  SpeechDetectResult(const SpeechEngine& engine, Detections detections, double scan_seconds,
                     const SpeechDetectJob& job)
      : SpeechResult(engine),
        detections_(std::move(detections)),
        times_real_time_(detections_.seconds / scan_seconds),
        job_(job) {}

  [[nodiscard]] std::string digest() const override { return detections_.digest(); }

  void add_to(Json& object) const override {
    SpeechResult::add_to(object);
    object.update({{"audio_seconds", detections_.seconds},
                   {"times_real_time", times_real_time_},
                   {"threshold", job_.options.threshold}});
    add_speech_model(object, job_.model);
    Json& list = object["detections"] = Json::array();
    for (const Detection& found : detections_.found)
      list.push_back(
          {{"word", word_of(found)}, {"start", found.start}, {"end", found.end}, {"score", found.score}});
  }

  void print() const override {
    fmt::print("{:<12}{}: {}, scanned at {:.0f} times real time\n", "Recording",
               input_name(job_.recording_path), sound_length_text(detections_.seconds), times_real_time_);
    print_speech_model(job_.model);
    fmt::print("{:<12}{} with a score of {} or more\n", "Found",
               counted(detections_.found.size(), "word", "words"), job_.options.threshold);
    if (detections_.found.empty() || !job_.labels_path.empty()) return;
    std::vector<std::vector<std::string>> rows{{"start", "end", "word", "score"}};
    for (const Detection& found : detections_.found) {
      rows.push_back({fmt::format("{:.2f}", found.start), fmt::format("{:.2f}", found.end),
                      io::printable(word_of(found)), fmt::format("{:.3f}", found.score)});
    }
    fmt::print("\n");
    print_table("rrlr", rows);
  }

  void write_files() const override {
    if (job_.labels_path.empty()) return;
    std::string text;
    // Audacity's labels have no quoting, so a tab or a line break in a word must not be written as it is.
    for (const Detection& found : detections_.found)
      text += fmt::format("{:.6f}\t{:.6f}\t{}\n", found.start, found.end, io::printable(word_of(found)));
    store::OutputFile file(job_.labels_path);
    file.write(text);
    file.commit();
  }

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    const std::vector<Detection>& own = detections_.found;
    const std::vector<Detection>& theirs = dynamic_cast<const SpeechDetectResult&>(other).detections_.found;
    if (own == theirs) return std::nullopt;
    const auto [a, b] = std::ranges::mismatch(own, theirs);
    const auto text = [&](auto found, auto end) {
      return found == end ? "none"
                          : fmt::format("{} from {} to {} s, scoring {}", io::excerpt(word_of(*found)),
                                        found->start, found->end, found->score);
    };
    return fmt::format("detection {}: {} against {}", a - own.begin() + 1, text(a, own.end()),
                       text(b, theirs.end()));
  }

  [[nodiscard]] double deviation_from(const Result& other) const override {
    const auto& that = dynamic_cast<const SpeechDetectResult&>(other);
    const auto count = std::max<std::size_t>({1, detections_.found.size(), that.detections_.found.size()});
    return std::abs(total_margin() - that.total_margin()) / static_cast<double>(count);
  }

 private:
  [[nodiscard]] const std::string& word_of(const Detection& found) const {
    return job_.model.words[found.word];
  }

  /// Unlike a count, this barely moves when rounding tips a word over the threshold.
  [[nodiscard]] double total_margin() const {
    double total = 0;
    for (const Detection& found : detections_.found) total += found.score - job_.options.threshold;
    return total;
  }

  Detections detections_;
  double times_real_time_;
  const SpeechDetectJob& job_;
};

class SpeechDetectCommand : public SpeechWorkload {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        parent.command("detect", "Find a model's words in a recording of any length",
                       "equirun speech detect words.model interview.flac --labels found.txt", chosen);
    flags.text("MODEL", "", "From 'speech fit'", job_.model_path);
    flags.text("RECORDING", "", "WAV, FLAC, Ogg or MP3, or - for standard input", job_.recording_path);
    flags.number("--threshold",
                 fmt::format("The least score, from 0 to 1 (default: {})", job_.options.threshold),
                 job_.options.threshold);
    add_pipeable_output(flags.section("Output"), "--labels", "F.txt", "Write the words as Audacity labels",
                        job_.labels_path);
    add_engine_flags(flags);
    add_idle_flags(flags);
  }

 protected:
  void validate() const override {
    SpeechWorkload::validate();
    const std::string& path = job_.recording_path;
    std::error_code reported_on_opening;
    require(!repeated || (path != "-" && !std::filesystem::is_other(path, reported_on_opening)),
            "'compare' scans the recording once for each run, so save {} to a file first", input_name(path));
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    return {job_.model_path, job_.recording_path};
  }
  [[nodiscard]] std::vector<std::string> output_paths() const override { return {job_.labels_path}; }

  void read() override { job_.model = load_speech_model(job_.model_path); }

  std::unique_ptr<Result> compute_with(SpeechEngine& engine, Team* on) override {
    const auto build_seconds = [on] {
      return on != nullptr ? on->devices().front().usage().build_seconds : 0;
    };
    const double built_before = build_seconds();
    const Stopwatch scanning;
    Detections detections = detect_words(engine, job_.model, job_.recording_path, job_.options);
    const double scan_seconds = scanning.seconds() - (build_seconds() - built_before);
    return std::make_unique<SpeechDetectResult>(engine, std::move(detections), scan_seconds, job_);
  }

 private:
  SpeechDetectJob job_;
};

}  // namespace

std::unique_ptr<Command> speech_detect_command() {
  return std::make_unique<SpeechDetectCommand>();
}

}  // namespace equirun::cli
