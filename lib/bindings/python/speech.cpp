#include <equirun/speech.hpp>

#include "lib/bindings/python/bindings.hpp"

namespace equirun::python {

namespace {

/// An enumeration cannot be bound as a class of options, so this holds one.
struct SpeechEngineOptions {
  Gemm gemm = Gemm::automatic;

  template <class Work>
  [[nodiscard]] auto run(Job& job, const Work& work) const {
    return job.run_on_devices([&](const Context& context) {
      SpeechEngine engine(context, gemm);
      return work(engine);
    });
  }

  friend OptionList options_of(SpeechEngineOptions& options) { return equirun::options_of(options.gemm); }
};

/// A file at `path`, or with `contents` the bytes of one, which `path` then only names.
Recording recording_of(const Path& path, const std::optional<nb::bytes>& contents) {
  Recording recording{path, path};
  if (contents) recording.contents = std::make_shared<const std::string>(contents->c_str(), contents->size());
  return recording;
}

void bind_audio(nb::module_& module) {
  bind_options<AudioOptions>(module, "AudioOptions");
  nb::class_<Recording>(module, "Recording").def_static("of", recording_of, "path"_a, "contents"_a.none());
  nb::class_<AudioSet>(module, "AudioSet")
      .def_static(
          "read",
          [](Job& job, const Path& path, const AudioOptions& options) {
            return job.run([&] { return read_audio_set(path, options, job.where.host); });
          },
          "job"_a, "path"_a, "options"_a)
      .def_static(
          "of_clips",
          [](Job& job, const std::vector<Recording>& clips, const std::vector<std::string>& labels) {
            return job.run([&] { return audio_set_from_clips(clips, labels, job.where.host); });
          },
          "job"_a, "clips"_a, "labels"_a)
      .def("subset", &AudioSet::subset, "indices"_a)
      .def("totals",
           [](const AudioSet& audio) {
             const auto [recordings, spans, seconds] = audio.totals();
             return std::tuple(recordings, spans, seconds);
           })
      .def("files", [](const AudioSet& audio) {
        std::vector<Path> paths;
        for (const Recording& recording : audio.recordings) {
          if (!recording.contents) paths.emplace_back(recording.path);
        }
        return paths;
      });
}

/// What a fit leaves besides its model, in plain types that Python can pickle: the totals of its audio, the
/// recordings that it left out, its steps, and the batches that it resumed after and kept.
using PlainStep = std::tuple<std::uint32_t, std::uint64_t, std::uint32_t, double, double,
                             std::optional<double>, std::optional<double>>;
using SpeechHistory = std::tuple<std::tuple<std::uint64_t, std::uint64_t, double>, std::vector<std::uint32_t>,
                                 std::vector<PlainStep>, std::uint32_t, std::uint32_t>;

std::pair<SpeechModel, SpeechHistory> train_detector(Job& job, const SpeechEngineOptions& where,
                                                     const AudioSet& audio, const SpeechOptions& options) {
  SpeechFit fit = where.run(job, [&](SpeechEngine& engine) { return fit_speech(engine, audio, options); });
  std::vector<PlainStep> steps;
  steps.reserve(fit.steps.size());
  for (const auto& [batch, spans, gradients, first, last, loss, accuracy, batches] : fit.steps)
    steps.emplace_back(batch, spans, gradients, first, last, loss, accuracy);
  const auto [recordings, spans, seconds] = fit.audio;
  return {
      std::move(fit.model),
      SpeechHistory{
          {recordings, spans, seconds}, fit.validation_indices, steps, fit.resumed_after, fit.kept_batch}};
}

Report detector_report(const SpeechPredictions& found, const Path& heading,
                       const std::optional<SpeechHistory>& history) {
  if (!history) return speech_report(found, heading);
  const auto& [audio, validation, steps, resumed_after, kept_batch] = *history;
  SpeechFit fit{.resumed_after = resumed_after,
                .kept_batch = kept_batch,
                .validation_indices = validation,
                .audio = std::make_from_tuple<AudioTotals>(audio)};
  for (const PlainStep& step : steps) fit.steps.push_back(std::make_from_tuple<SpeechStep>(step));
  return speech_report(found, heading, &fit);
}

void bind_speech_predictions(nb::module_& module) {
  nb::enum_<SpeechPredictions::Role>(module, "AudioRole")
      .value("other", SpeechPredictions::Role::other)
      .value("test", SpeechPredictions::Role::test)
      .value("validation", SpeechPredictions::Role::validation);
  nb::class_<SpeechPredictions>(module, "SpeechPredictions")
      .def("probabilities", [](const SpeechPredictions& found) { return to_numpy(found.probabilities); })
      .def("labels",
           [](const SpeechPredictions& found) {
             std::vector<std::string> labels;
             labels.reserve(found.rows.size());
             for (const SpeechPredictions::Row& row : found.rows)
               labels.push_back(row.labelled() ? found.audio.words[row.span->word] : "");
             return labels;
           })
      .def("describe", [](const SpeechPredictions& found) { return describe(found, "", ListedIn::neither); })
      .def("report", detector_report, "heading"_a, "history"_a.none())
      .def(
          "write",
          [](const SpeechPredictions& found, Job& job, const Path& path) {
            job.run([&] { write_predictions(found, path, job.where.host.threads); });
          },
          "job"_a, "path"_a);
}

auto detect_in(const SpeechModel& model, Job& job, const SpeechEngineOptions& where,
               const Recording& recording, const DetectOptions& options, const std::optional<Path>& labels) {
  const Detections detections =
      where.run(job, [&](SpeechEngine& engine) { return detect_words(engine, model, recording, options); });
  if (labels) job.run([&] { write_labels(detections, model, *labels); });
  std::vector<std::tuple<std::string, double, double, float>> found;
  found.reserve(detections.found.size());
  for (const auto& [word, start, end, score] : detections.found)
    found.emplace_back(model.words[word], start, end, score);
  return found;
}

}  // namespace

void bind_speech(nb::module_& module) {
  bind_options<SpeechEngineOptions>(module, "SpeechEngineOptions");
  bind_options<SpeechOptions>(module, "SpeechOptions").def("validate", &SpeechOptions::validate);
  bind_options<DetectOptions>(module, "DetectOptions");
  bind_audio(module);
  bind_speech_predictions(module);
  nb::class_<SpeechModel> model_class(module, "SpeechModel");
  bind_files(model_class, load_speech_model, save_speech_model);
  model_class.def_static("train", train_detector, "job"_a, "where"_a, "audio"_a, "options"_a)
      .def(
          "predict",
          [](const SpeechModel& model, Job& job, const SpeechEngineOptions& where, const AudioSet& audio,
             SpeechPredictions::Role role) {
            return where.run(
                job, [&](SpeechEngine& engine) { return SpeechPredictions(engine, model, audio, role); });
          },
          "job"_a, "where"_a, "audio"_a, "role"_a, nb::keep_alive<0, 1>(), nb::keep_alive<0, 4>())
      .def(
          "check_labels",
          [](const SpeechModel& model, Job& job, const AudioSet& audio, const Path& name, bool for_report) {
            check_labels(audio, name, model.words, for_report, job.where.host.warn);
          },
          "job"_a, "audio"_a, "name"_a, "for_report"_a)
      .def("detect", detect_in, "job"_a, "where"_a, "recording"_a, "options"_a, "labels"_a.none())
      .def("describe", [](const SpeechModel& model) { return describe(model); })
      .def_ro("words", &SpeechModel::words)
      .def_prop_ro("digest", &SpeechModel::digest);
}

}  // namespace equirun::python
