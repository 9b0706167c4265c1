// The spoken-word detector. With Math::exact, every result's bits depend on the sound and the options alone.
#pragma once

#include <cstdint>
#include <equirun/audio.hpp>
#include <equirun/matrix_product.hpp>
#include <equirun/report.hpp>
#include <equirun/speech_model.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

namespace speech {
struct Engine;
}

/// Where the work is done. Its device or team must outlive it.
class SpeechEngine {
 public:
  explicit SpeechEngine(const Context& context, Gemm gemm = Gemm::automatic);
  SpeechEngine(SpeechEngine&&) noexcept;
  ~SpeechEngine();

  /// Both are nothing for the reference.
  [[nodiscard]] std::optional<Shape> shape() const;
  [[nodiscard]] std::optional<Gemm> gemm() const;
  [[nodiscard]] const HostContext& context() const { return context_; }
  [[nodiscard]] speech::Engine& internals() const { return *engine_; }

  /// Called now and then with the seconds of sound that a call has read, and with their total, or 0 if unknown.
  std::function<void(double done, double total)> reading;
  Warn warn;

 private:
  HostContext context_;
  std::unique_ptr<speech::Engine> engine_;
};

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
  std::string checkpoint;  ///< A file that is written after each batch.
  bool resume = false;     ///< Go on from it, if it exists.
  /// Beyond this, what was read from the recordings waits in a temporary file.
  std::uint64_t host_memory = std::uint64_t{128} << 20;

  /// Throws InputError, naming the option.
  void validate() const;
};

/// A batch, when it has been learnt.
struct SpeechStep {
  std::uint32_t batch = 0;  ///< From 1.
  std::uint32_t batches = 0;
  std::uint64_t spans = 0;
  std::uint32_t gradients = 0;  ///< How many were computed.
  double first_loss = 0;        ///< For each span, before the batch was learnt, and after.
  double last_loss = 0;
  std::optional<double> validation_loss;  ///< With many hours of sound, only some batches are validated.
  std::optional<double> validation_accuracy;
};

struct SpeechFit {
  SpeechModel model;
  std::vector<SpeechStep> steps;  ///< Those before a resume too.
  std::uint32_t resumed_after = 0;
  std::uint32_t kept_batch = 0;
  AudioSet validation;  ///< The recordings that were left out.
  double read_seconds = 0;
};

/// Reads every recording before it trains. `progress` gets the share of the training that is done, and may throw.
SpeechFit fit_speech(SpeechEngine& engine, const AudioSet& audio, const SpeechOptions& options = {},
                     const std::function<void(double)>& progress = {});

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

struct Detections {
  std::vector<Detection> found;  ///< In order of time.
  double seconds = 0;            ///< Of the recording.

  [[nodiscard]] std::string digest() const;
};

/// Scans a recording of any length, or standard input for "-".
Detections detect_words(SpeechEngine& engine, const SpeechModel& model, const std::string& path,
                        const DetectOptions& options = {});
/// The same for a recording's `path` or `contents`.
Detections detect_words(SpeechEngine& engine, const SpeechModel& model, const Recording& recording,
                        const DetectOptions& options = {});

}  // namespace equirun
#pragma GCC visibility pop
