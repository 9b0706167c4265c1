// Minibatch L-BFGS: some iterations on each batch, from a fresh history.
#include <filesystem>

#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/text.hpp"
#include "lib/compute/distributed/communicator.hpp"
#include "lib/workloads/speech/engine.hpp"
#include "lib/workloads/speech/sampler.hpp"

namespace equirun {

namespace speech {

namespace {

/// The mean loss of a span, plus weight decay on all but the biases.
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

/// Polynomial-decay averaging (Shamir and Zhang 2013), which smooths out each batch's overfitting. Batch t has a
/// weight of about t^5, so the last third of the batches dominates, whatever their number.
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
      : engine_(engine),
        ranks_(engine.internals().ranks),
        audio_(audio),
        options_(options),
        topology_(options.architecture, audio.words.size()),
        features_{options.rate != 0 ? options.rate : rate_for(audio)},
        split_(split_recordings(audio, options.validation, options.seed)),
        store_(engine, audio, features_),
        sampler_(store_, audio, split_.training, options) {}

  SpeechFit run() {
    Checkpoint state = start();
    const auto resumed_after = static_cast<u32>(state.steps.size());
    const u32 batches = std::max(sampler_.batches(), resumed_after);
    for (u32 index = resumed_after; index < batches; ++index) {
      const auto stepped = [&](u32 iterations) {
        report(
            {"iteration", u64{index} * options_.iterations + iterations, u64{batches} * options_.iterations},
            state);
      };
      const SpeechStep step = train_on_batch(index, state.weights, stepped);
      add_to_average(state.average, state.weights, step.batch);
      state.steps.push_back(step);
      keep_if_best(state, step.batch % sampler_.validation_interval() == 0);
      if (!options_.checkpoint.empty() && ranks_.rank() == 0) save_checkpoint(state, options_.checkpoint);
      stepped(options_.iterations);
    }
    // This last validation is not saved, since a longer fit that resumes from here would not have made it.
    if (!state.steps.back().validation_loss) keep_if_best(state, true);

    for (SpeechStep& step : state.steps) step.batches = batches;
    return {.model = std::move(state.model),
            .steps = std::move(state.steps),
            .resumed_after = resumed_after,
            .kept_batch = state.kept_batch,
            .validation = audio_.subset(split_.validation),
            .validation_indices = split_.validation,
            .audio = audio_.totals()};
  }

 private:
  /// Training stops only here. The checkpoint already holds every finished batch.
  void report(const Progress& progress, const Checkpoint& state) const {
    const Context& context = engine_.context();
    try {
      stop_together(engine_, [&] { report_progress(context, progress); });
    } catch (...) {
      if (options_.checkpoint.empty() || !context.warn) throw;
      const std::string path = io::printable(options_.checkpoint);
      context.warn(state.steps.empty()
                       ? fmt::format("no batch was finished, so nothing was saved in {}", path)
                       : fmt::format("saved {} in {}; " OPTION("resume") " goes on from there",
                                     counted(state.steps.size(), "batch", "batches"), path));
      throw;
    }
  }

  [[nodiscard]] Checkpoint start() const {
    Checkpoint state{.model = {audio_.words, features_, options_.architecture},
                     .weights = starting_weights(topology_, options_.seed, options_.background),
                     .settings = settings()};
    sampler_.set_word_lengths(state.model);
    Ranks::Facts facts(state.settings.begin(), state.settings.end());
    facts.emplace_back("batches", std::to_string(sampler_.batches()));
    ranks_.require_same(std::move(facts));

    if (options_.resume && ranks_.rank() == 0 && std::filesystem::exists(options_.checkpoint))
      state = load_checkpoint(options_.checkpoint, state.settings);
    ranks_.internals().share(0, state.model.weights, state.weights, state.average, state.steps,
                             state.kept_batch);
    return state;
  }

  /// Everything that affects the result, under the names that checkpoints store.
  [[nodiscard]] std::map<std::string, std::string> settings() const {
    Digest audio_digest;
    audio_digest.add_values(store_.digest());
    for (const std::string& word : audio_.words) audio_digest.add_values(word + '\n');
    for (u32 recording = 0; recording < audio_.recordings.size(); ++recording) {
      for (const LabelledSpan& span : audio_.recordings[recording].spans) {
        const Range frames = store_.frames_of(recording, span);
        audio_digest.add_values(
            std::array{recording, store_.frames(recording), frames.first, frames.end, span.word});
      }
    }
    std::map<std::string, std::string> all{{"audio", audio_digest.text()},
                                           {"augmentation", options_.augment ? "on" : "off"}};
    SpeechOptions settled = options_;
    settled.rate = features_.rate;
    for (Option& option : options_of(settled).without({"augment", "batches", "checkpoint", "resume"}).all) {
      std::ranges::replace(option.id, '_', '-');
      all[option.id] = option.get();
    }
    return all;
  }

  SpeechStep train_on_batch(u32 index, std::vector<float>& weights, const std::function<void(u32)>& stepped) {
    const Engine& stages = engine_.internals();
    const Batch batch = stages.features->augmented(
        sampler_.batch(index), features_, {options_.seed, index, options_.augment, options_.background});
    SpeechStep step{.batch = index + 1, .spans = batch.spans.size()};
    if (batch.spans.empty()) return step;
    const Descent descent = minimise(
        regularised(stages.networks->loss(topology_, batch), topology_, step.spans, options_.weight_decay),
        weights, options_.iterations, stepped);
    require(std::isfinite(descent.last_value),
            "the gradient overflowed in batch {}; raise " OPTION("weight_decay"), step.batch);
    step.gradients = descent.evaluations;
    step.first_loss = descent.first_value;
    step.last_loss = descent.last_value;
    return step;
  }

  /// Keeps the averaged weights if their validation loss is the best so far, or if none has been measured yet.
  void keep_if_best(Checkpoint& state, bool validation_due) {
    SpeechStep& step = state.steps.back();
    if (validation_due && !split_.validation.empty()) validate(state.average, step);
    if (state.kept_batch == 0 || loss_of(step) <= loss_of(state.steps[state.kept_batch - 1])) {
      state.model.weights = split_weights(topology_, state.average);
      state.kept_batch = step.batch;
    }
  }

  void validate(std::span<const float> weights, SpeechStep& step) {
    const Matrix logits = span_logits(engine_, store_, audio_, split_.validation, topology_, weights);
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

  SpeechEngine& engine_;
  Ranks ranks_;
  const AudioSet& audio_;
  const SpeechOptions& options_;
  Topology topology_;
  FeatureSettings features_;
  RecordingSplit split_;
  BandStore store_;
  BatchSampler sampler_;
};

}  // namespace

}  // namespace speech

SpeechFit fit_speech(SpeechEngine& engine, const AudioSet& audio, const SpeechOptions& options) {
  const StopScope no_stop{std::stop_token()};  // See stop_together.
  options.validate();
  require(!audio.words.empty(),
          "the recordings have no labels to learn from; give a CSV list with the columns path and label, a "
          "folder for each word, or an Audacity label file beside each recording");
  speech::check_span_lengths(audio);
  const Stopwatch reading;
  speech::Trainer trainer(engine, audio, options);
  const double read_seconds = reading.seconds();
  SpeechFit fit = trainer.run();
  fit.read_seconds = read_seconds;
  return fit;
}

}  // namespace equirun
