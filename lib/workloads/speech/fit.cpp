// Minibatch L-BFGS: some iterations on each batch, from a fresh history.
#include <filesystem>

#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/compute/distributed/communicator.hpp"
#include "lib/workloads/speech/checkpoint.hpp"
#include "lib/workloads/speech/predict.hpp"
#include "lib/workloads/speech/syllabus.hpp"

namespace equirun {

namespace speech {

namespace {

/// The mean loss of a span, plus weight decay, which spares the biases.
Objective regularised(Objective loss, const Topology& topology, std::size_t spans, double decay) {
  return [loss = std::move(loss), &topology, spans, decay](std::span<const float> weights,
                                                           std::span<float> gradient) {
    const double share = 1 / static_cast<double>(spans);
    double value = loss(weights, gradient) * share;
    for (float& slope : gradient) slope *= static_cast<float>(share);
    for (const Layer& layer : topology.layers) {
      if (!layer.has_weights()) continue;
      const std::span<const float> own =
          weights.subspan(layer.first_weight, (layer.weight_rows() - 1) * layer.units);
      value += decay / 2 * dot(own, own);
      for (std::size_t i = 0; i < own.size(); ++i)
        gradient[layer.first_weight + i] += static_cast<float>(decay) * own[i];
    }
    return value;
  };
}

/// Each batch pulls the weights towards its own quirks, which an average evens out. Batch t counts about as t^5, so
/// the last third or so decides, however many there will be.
void add_to_average(std::vector<float>& average, std::span<const float> weights, u32 batch) {
  const float share = 6 / static_cast<float>(batch + 5);
  average.resize(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) average[i] += share * (weights[i] - average[i]);
}

double loss_of(const SpeechStep& step) {
  return step.validation_loss.value_or(INFINITY);
}

u32 rate_for(const AudioSet& audio) {
  const bool narrow =
      std::ranges::any_of(audio.recordings, [](const Recording& each) { return each.rate < 16000; });
  return narrow ? 8000 : 16000;
}

class Trainer {
 public:
  Trainer(SpeechEngine& engine, const AudioSet& audio, const SpeechOptions& options)
      : engine_(engine.internals()),
        audio_(audio),
        options_(options),
        topology_(options.architecture, audio.words.size()),
        features_{options.rate != 0 ? options.rate : rate_for(audio)},
        split_(split_recordings(audio, options.validation, options.seed)),
        store_(engine, audio, features_, options.host_memory),
        syllabus_(store_, audio, split_.training, options) {}

  SpeechFit run(const std::function<void(double)>& progress) {
    Checkpoint state = start();
    const auto resumed_after = static_cast<u32>(state.steps.size());
    const u32 batches = std::max(syllabus_.batches(), resumed_after);
    for (u32 index = resumed_after; index < batches; ++index) {
      const auto stepped = [&](u32 iterations) {
        if (progress) progress((index + static_cast<double>(iterations) / options_.iterations) / batches);
      };
      const SpeechStep step = learn(index, state.weights, stepped);
      add_to_average(state.average, state.weights, step.batch);
      state.steps.push_back(step);
      keep_if_best(state, step.batch % syllabus_.validation_interval() == 0);
      if (!options_.checkpoint.empty() && engine_.ranks.rank() == 0)
        save_checkpoint(state, options_.checkpoint);
      stepped(options_.iterations);
    }
    // This stays out of the checkpoint, from which a longer fit must go on as if it had not ended here.
    if (!state.steps.back().validation_loss) keep_if_best(state, true);

    SpeechFit fit{
        std::move(state.model), std::move(state.steps), resumed_after, state.kept_batch, {audio_.words}};
    for (SpeechStep& step : fit.steps) step.batches = batches;
    for (const u32 recording : split_.validation)
      fit.validation.recordings.push_back(audio_.recordings[recording]);
    return fit;
  }

 private:
  [[nodiscard]] Checkpoint start() const {
    Checkpoint state{.model = {audio_.words, features_, options_.architecture},
                     .weights = starting_weights(topology_, options_.seed, options_.background),
                     .settings = settings()};
    syllabus_.measure_words(state.model);
    Ranks::Facts facts(state.settings.begin(), state.settings.end());
    facts.emplace_back("batches", std::to_string(syllabus_.batches()));
    engine_.ranks.require_same(std::move(facts));

    if (options_.resume && engine_.ranks.rank() == 0 && std::filesystem::exists(options_.checkpoint))
      state = load_checkpoint(options_.checkpoint, state.settings);
    engine_.ranks.internals().share(0, state.model.weights, state.weights, state.average, state.steps,
                                    state.kept_batch);
    return state;
  }

  [[nodiscard]] std::map<std::string, std::string> settings() const {
    Digest heard;
    heard.add_values(store_.digest());
    for (const std::string& word : audio_.words) heard.add_values(word + '\n');
    for (u32 recording = 0; recording < audio_.recordings.size(); ++recording) {
      for (const LabelledSpan& span : audio_.recordings[recording].spans) {
        const Range frames = store_.frames_of(recording, span);
        heard.add_values(
            std::array{recording, store_.frames(recording), frames.first, frames.end, span.word});
      }
    }
    const auto text = [](auto value) { return fmt::format("{}", value); };
    const Architecture& architecture = options_.architecture;
    return {{"audio", heard.text()},
            {"layers", architecture.layers},
            {"activation", text(to_string(architecture.activation))},
            {"parts", text(architecture.parts)},
            {"pooling", architecture.pooling},
            {"rate", text(features_.rate)},
            {"iterations", text(options_.iterations)},
            {"batch-seconds", text(options_.batch_seconds)},
            {"weight-decay", text(options_.weight_decay)},
            {"augmentation", options_.augment ? "on" : "off"},
            {"background", text(options_.background)},
            {"validation", text(options_.validation)},
            {"seed", text(options_.seed)}};
  }

  SpeechStep learn(u32 index, std::vector<float>& weights, const std::function<void(u32)>& stepped) {
    const Batch batch = engine_.features->staged(
        syllabus_.batch(index), features_, {options_.seed, index, options_.augment, options_.background});
    SpeechStep step{.batch = index + 1, .spans = batch.spans.size()};
    if (batch.spans.empty()) return step;
    const Descent descent = minimise(
        regularised(engine_.networks->loss(topology_, batch), topology_, step.spans, options_.weight_decay),
        weights, options_.iterations, stepped);
    require(std::isfinite(descent.last_value), "the gradient overflowed in batch {}; raise the weight decay",
            step.batch);
    step.gradients = descent.evaluations;
    step.first_loss = descent.first_value;
    step.last_loss = descent.last_value;
    return step;
  }

  /// Judges the average after the latest batch. Until one has been validated, the latest is kept.
  void keep_if_best(Checkpoint& state, bool validation_due) {
    SpeechStep& step = state.steps.back();
    if (validation_due && !split_.validation.empty()) validate(state.average, step);
    if (state.kept_batch == 0 || loss_of(step) <= loss_of(state.steps[state.kept_batch - 1])) {
      state.model.weights = split_weights(topology_, state.average);
      state.kept_batch = step.batch;
    }
  }

  void validate(std::span<const float> weights, SpeechStep& step) {
    const Matrix logits =
        span_logits(engine_, store_, audio_, split_.validation, features_, topology_, weights);
    double loss = 0;
    double correct = 0;
    double labelled = 0;
    std::size_t row = 0;
    for (const u32 recording : split_.validation) {
      for (const LabelledSpan& span : audio_.recordings[recording].spans) {
        const std::span<const float> each = logits.row(row++);
        if (span.word == LabelledSpan::no_word) continue;
        for (u32 word = 0; word < each.size(); ++word)
          loss -= host::exact_log(probability_of(word == span.word ? each[word] : -each[word]));
        correct += std::ranges::max_element(each) == each.begin() + span.word ? 1 : 0;
        ++labelled;
      }
    }
    step.validation_loss = loss / labelled;
    step.validation_accuracy = correct / labelled;
  }

  Engine& engine_;
  const AudioSet& audio_;
  const SpeechOptions& options_;
  Topology topology_;
  FeatureSettings features_;
  RecordingSplit split_;
  BandStore store_;
  Syllabus syllabus_;
};

}  // namespace

}  // namespace speech

void SpeechOptions::validate() const {
  const speech::Topology parsed(architecture, 1);
  if (rate != 0) speech::check_rate(rate);
  require(iterations >= 1, "iterations must be at least 1");
  require(batch_seconds == 0 || (batch_seconds >= 1 && batch_seconds <= 36000),
          "a batch holds 1 to 36000 seconds, not {}", batch_seconds);
  require(weight_decay >= 0 && weight_decay <= 1, "weight decay must be from 0 to 1, not {}", weight_decay);
  require(background >= 0 && background <= 16, "background must be from 0 to 16 spans a word, not {}",
          background);
  require(validation >= 0 && validation <= 0.5, "the validation share must be from 0 to 0.5, not {}",
          validation);
  require(!resume || !checkpoint.empty(), "resuming needs a checkpoint file");
}

SpeechFit fit_speech(SpeechEngine& engine, const AudioSet& audio, const SpeechOptions& options,
                     const std::function<void(double)>& progress) {
  options.validate();
  require(!audio.words.empty(), "the recordings have no labels to learn from");
  speech::check_span_lengths(audio);
  const Stopwatch reading;
  speech::Trainer trainer(engine, audio, options);
  const double read_seconds = reading.seconds();
  SpeechFit fit = trainer.run(progress);
  fit.read_seconds = read_seconds;
  return fit;
}

}  // namespace equirun
