// The spoken-word detector. With Math::exact, every result's bits depend on the sound and the options alone.
#pragma once

#include <cstdint>
#include <equirun/audio.hpp>
#include <equirun/matrix_product.hpp>
#include <equirun/report.hpp>
#include <equirun/speech_model.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

namespace speech {
struct Engine;
}

/// Keeps a context's devices ready for any number of calls. Each call reports its progress in seconds of sound while
/// it reads, and `fit_speech` then in iterations. A stop on one rank throws Stopped on all.
class SpeechEngine {
 public:
  explicit SpeechEngine(const Context& context, Gemm gemm = Gemm::automatic);
  SpeechEngine(SpeechEngine&&) noexcept;
  ~SpeechEngine();

  /// Both are nothing for the reference.
  [[nodiscard]] std::optional<Shape> shape() const;
  [[nodiscard]] std::optional<Gemm> gemm() const;
  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] speech::Engine& internals() const { return *engine_; }

 private:
  Context context_;
  std::unique_ptr<speech::Engine> engine_;
};

OptionList options_of(Gemm& gemm);

struct SpeechOptions {
  Architecture architecture;
  std::uint32_t rate = 0;  ///< 0 takes 16,000 Hz, or 8,000 if a recording has less than that.

  std::uint32_t batches = 0;      ///< 0 takes as many as suit the amount of sound.
  std::uint32_t iterations = 16;  ///< Of L-BFGS, on each batch.
  double batch_seconds = 0;       ///< Of sound in a batch. 0 takes 750, or more for a large dictionary.
  double weight_decay = 5e-5;     ///< Half of this times the squared weights joins the mean loss of a span.
  bool augment = true;            ///< Whether each batch hears the words in other voices, rooms and noise.
  double background = 6;          ///< Spans that hold no word, for each that holds one.
  /// The share of the recordings that is left out of training. If above 0, the batch that did best on them is kept.
  double validation = 0;
  std::uint64_t seed = 0;

  // These change no result.
  std::string
      checkpoint;  ///< A file that is written after each batch. A stop gives up only the batch in progress.
  bool resume = false;  ///< Goes on from the checkpoint, if it exists, to the bits of an unbroken run.

  /// Throws InputError, naming the option.
  void validate() const;
};

OptionList options_of(SpeechOptions& options);

/// The record of one batch of training.
struct SpeechStep {
  std::uint32_t batch = 0;  ///< From 1.
  std::uint64_t spans = 0;
  std::uint32_t gradients = 0;  ///< How many were computed.
  double first_loss = 0;        ///< For each span, before the batch was learnt, and after.
  double last_loss = 0;
  std::optional<double> validation_loss;  ///< With many hours of sound, only some batches are validated.
  std::optional<double> validation_accuracy;
  std::uint32_t batches = 0;  ///< Of the whole fit.
};

struct SpeechFit {
  SpeechModel model;
  std::vector<SpeechStep> steps;  ///< Those before a resume too.
  std::uint32_t resumed_after = 0;
  std::uint32_t kept_batch = 0;
  AudioSet validation;  ///< The recordings that were left out.
  double read_seconds = 0;
  std::vector<std::uint32_t> validation_indices;  ///< Of those in the whole set.
  AudioTotals audio;                              ///< Of the whole set.
};

/// Reads every recording before it trains. Beyond the context's `host_memory`, or 128 MiB if that is unset, what was
/// read waits in a temporary file.
SpeechFit fit_speech(SpeechEngine& engine, const AudioSet& audio, const SpeechOptions& options = {});

/// Throws what predict_speech would for these recordings, so that a bad one is found before a long training.
void check_recordings(const AudioSet& audio, const HostContext& context = {});
/// Warns of labels that are not among `words`. With `for_report`, throws InputError for a set that has no others.
void check_labels(const AudioSet& audio, const std::string& audio_path, const std::vector<std::string>& words,
                  bool for_report, const Warn& warn);

/// For each span, in the order of the set, each of the model's words' probability. They need not add up to 1.
/// Of a span without a label, only the first minute counts.
Matrix predict_speech(SpeechEngine& engine, const SpeechModel& model, const AudioSet& audio);

struct PrecisionRecall {
  float threshold = 0;
  double precision = 0;
  double recall = 0;
};

struct WordScore {
  std::uint64_t spans = 0;
  double average_precision = 0;        ///< Means nothing if there are no spans.
  std::vector<PrecisionRecall> curve;  ///< At each threshold that finds more of them, from the highest.
};

/// Probabilities against labels. Spans without a label are passed over.
struct SpeechScore {
  std::uint64_t spans = 0;  ///< Those whose word the model has.
  std::uint64_t correct = 0;
  std::uint64_t unknown = 0;     ///< Those with other words. They count against precision only.
  std::vector<WordScore> words;  ///< The model's.
  std::vector<std::vector<std::uint64_t>> confusion;  ///< By true word, then by the most probable.

  [[nodiscard]] double accuracy() const;
  /// Over the words that have spans.
  [[nodiscard]] double mean_average_precision() const;
};

SpeechScore score_speech(const SpeechModel& model, const AudioSet& audio, const Matrix& probabilities);

/// predict_speech and score_speech in one, in the order of the input. The model and the set must outlive it.
struct SpeechPredictions {
  struct Row {
    const Recording* recording = nullptr;
    const LabelledSpan* span = nullptr;
    std::uint32_t word = 0;  ///< The most probable of the model's words.
    float probability = 0;

    [[nodiscard]] bool labelled() const { return span->word != LabelledSpan::no_word; }
  };

  /// What the set is to the model. Summaries and reports name it so.
  enum class Role { other, test, validation };

  SpeechPredictions(SpeechEngine& engine, const SpeechModel& trained, const AudioSet& set,
                    Role of_set = Role::other);

  /// Of the probabilities' bits.
  [[nodiscard]] std::string digest() const;

  const SpeechModel& model;
  const AudioSet& audio;
  Role role;
  std::vector<Row> rows;  ///< One for each span.
  Matrix probabilities;   ///< Those rows by the model's words.
  SpeechScore score;      ///< Its `spans` is 0 unless some label is one of the model's words.
};

struct Detection {
  std::uint32_t word = 0;  ///< An index of the model's words.
  double start = 0;        ///< In seconds.
  double end = 0;
  float score = 0;  ///< A probability.

  friend bool operator==(const Detection&, const Detection&) = default;
};

struct DetectOptions {
  double threshold = 0.5;  ///< The least score.
};

OptionList options_of(DetectOptions& options);

struct Detections {
  std::vector<Detection> found;  ///< In order of time.
  double seconds = 0;            ///< Of the recording.
  double threshold = 0;
  double scan_seconds = 0;  ///< The time that the scan took, with decoding and without compiling.

  [[nodiscard]] std::string digest() const;
};

/// Scans a recording of any length, or standard input for "-".
Detections detect_words(SpeechEngine& engine, const SpeechModel& model, const std::string& path,
                        const DetectOptions& options = {});
/// The same for a recording's `path` or `contents`.
Detections detect_words(SpeechEngine& engine, const SpeechModel& model, const Recording& recording,
                        const DetectOptions& options = {});

/// Names the first value whose bits differ, with both values; nothing if all agree.
std::optional<std::string> first_difference(const SpeechModel& a, const SpeechModel& b);
std::optional<std::string> first_difference(const SpeechPredictions& a, const SpeechPredictions& b);
std::optional<std::string> first_difference(const Detections& a, const Detections& b,
                                            const SpeechModel& model);

/// Which part of a summary lists every span or detection, of which there may be millions.
enum class ListedIn { neither, text, json };

/// What the command prints. The paths only name the inputs.
Summary describe(const SpeechModel& model);
Summary describe(const SpeechFit& fit, const std::string& audio_path,
                 const SpeechPredictions* tested = nullptr, const std::string& test_path = {});
Summary describe(const SpeechPredictions& predictions, const std::string& audio_path, ListedIn listed);
Summary describe(const Detections& detections, const SpeechModel& model, const std::string& path,
                 ListedIn listed);

/// A page of precision, recall and mistakes, and with `fit` of the training too. Its heading is the last part of
/// `audio_path`. Throws InputError if the predictions have no score.
Report speech_report(const SpeechPredictions& predictions, const std::string& audio_path = {},
                     const SpeechFit* fit = nullptr);

/// A CSV file with a row for each span. Here and below, a failure leaves an older file whole.
void write_predictions(const SpeechPredictions& predictions, const std::string& path, unsigned threads = 0);
/// Audacity's labels: start, end and word, between tabs.
void write_labels(const Detections& detections, const SpeechModel& model, const std::string& path);

}  // namespace equirun
#pragma GCC visibility pop
