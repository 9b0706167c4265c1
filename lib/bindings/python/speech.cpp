#include <algorithm>
#include <equirun/speech.hpp>

#include "lib/bindings/python/bindings.hpp"
#include "lib/data/sound/set_builder.hpp"

namespace equirun::python {

namespace {

/// A file at `path`, or with `contents` the bytes of one, which `path` then only names.
Recording recording_of(const Path& path, const std::optional<nb::bytes>& contents) {
  Recording recording{path, path};
  if (contents) recording.contents = std::make_shared<const std::string>(contents->c_str(), contents->size());
  return recording;
}

AudioOptions audio_options(Job& job) {
  return {.threads = job.where.threads, .warn = job.warn()};
}

AudioSet set_of_clips(Job& job, const std::vector<Recording>& clips, const std::vector<std::string>& labels) {
  require(labels.size() == clips.size(), "X has {} clips, and y has {} labels", clips.size(), labels.size());
  return job.run([&] {
    const AudioOptions options = audio_options(job);
    io::Warnings warnings;
    audio::SetBuilder builder(options, warnings);
    for (std::size_t index = 0; index < clips.size(); ++index)
      builder.add_held(clips[index].path, clips[index].contents, labels[index]);
    AudioSet set = builder.finish();
    warnings.report(options.warn);
    return set;
  });
}

/// For each span in the order of the set: its row in the input, and its label, which may be empty.
std::vector<std::pair<std::uint32_t, std::string>> spans_of(const AudioSet& set) {
  std::vector<std::pair<std::uint32_t, std::string>> spans;
  for (const Recording& recording : set.recordings) {
    for (const LabelledSpan& span : recording.spans)
      spans.emplace_back(span.row, span.word == LabelledSpan::no_word ? "" : set.words[span.word]);
  }
  return spans;
}

template <class Work>
auto run_on_speech_engine(Job& job, const Work& work) {
  return job.run_on_team([&](Team* team) {
    SpeechEngine engine = team != nullptr ? SpeechEngine(*team) : SpeechEngine(Context::reference());
    engine.reading = [](double /*done*/, double /*total*/) { check_stop(); };
    engine.warn = job.warn();
    return work(engine);
  });
}

auto detect_in(const SpeechModel& model, Job& job, const Recording& recording, double threshold) {
  const Detections detections = run_on_speech_engine(
      job, [&](SpeechEngine& engine) { return detect_words(engine, model, recording, {threshold}); });
  std::vector<std::tuple<std::string, double, double, float>> found;
  found.reserve(detections.found.size());
  for (const Detection& each : detections.found)
    found.emplace_back(model.words[each.word], each.start, each.end, each.score);
  return found;
}

void bind_speech_options(nb::module_& module) {
  nb::enum_<Activation>(module, "Activation")
      .value("softsign", Activation::softsign)
      .value("sigmoid", Activation::sigmoid);
  nb::class_<Architecture>(module, "Architecture")
      .def_rw("layers", &Architecture::layers)
      .def_rw("activation", &Architecture::activation)
      .def_rw("parts", &Architecture::parts)
      .def_rw("pooling", &Architecture::pooling);
  nb::class_<SpeechOptions>(module, "SpeechOptions")
      .def(nb::init<>())
      .def_rw("architecture", &SpeechOptions::architecture)
      .def_rw("batches", &SpeechOptions::batches)
      .def_rw("iterations", &SpeechOptions::iterations)
      .def_rw("batch_seconds", &SpeechOptions::batch_seconds)
      .def_rw("weight_decay", &SpeechOptions::weight_decay)
      .def_rw("augment", &SpeechOptions::augment)
      .def_rw("background", &SpeechOptions::background)
      .def_rw("validation", &SpeechOptions::validation)
      .def_rw("seed", &SpeechOptions::seed);
}

}  // namespace

void bind_speech(nb::module_& module) {
  bind_speech_options(module);
  nb::class_<Recording>(module, "Recording").def_static("of", recording_of, "path"_a, "contents"_a.none());
  nb::class_<AudioSet>(module, "AudioSet")
      .def_static(
          "read",
          [](Job& job, const Path& path) {
            return job.run([&] { return read_audio_set(path, audio_options(job)); });
          },
          "job"_a, "path"_a)
      .def_static("of_clips", set_of_clips, "job"_a, "clips"_a, "labels"_a)
      .def("spans", spans_of);
  nb::class_<SpeechModel> model_class(module, "SpeechModel");
  bind_files(model_class, load_speech_model, save_speech_model);
  model_class
      .def_static(
          "train",
          [](Job& job, const AudioSet& set, const SpeechOptions& options) {
            return run_on_speech_engine(job, [&](SpeechEngine& engine) {
              return fit_speech(engine, set, options, [](double /*share*/) { check_stop(); }).model;
            });
          },
          "job"_a, "audio"_a, "options"_a)
      .def(
          "predict",
          [](const SpeechModel& model, Job& job, const AudioSet& set) {
            return to_numpy(run_on_speech_engine(
                job, [&](SpeechEngine& engine) { return predict_speech(engine, model, set); }));
          },
          "job"_a, "audio"_a)
      .def("detect", detect_in, "job"_a, "recording"_a, "threshold"_a)
      .def_ro("words", &SpeechModel::words)
      .def_ro("architecture", &SpeechModel::architecture)
      .def_prop_ro("digest", &SpeechModel::digest);
}

}  // namespace equirun::python
