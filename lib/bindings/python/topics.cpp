#include <equirun/topics.hpp>

#include "lib/bindings/python/bindings.hpp"

namespace equirun::python {

namespace {

using Numbers = nb::ndarray<nb::numpy, nb::ro, nb::ndim<1>, nb::c_contig>;

template <class... Types>
bool point_at(const Numbers& array, std::variant<std::span<Types>...>& span) {
  return with_elements<Types...>(array, [&](auto elements) { span = elements; });
}

/// From SciPy's compressed rows. Gives nothing for any that need converting, rounding or a refusal.
std::optional<Corpus> corpus_of_counts(Job& job, const Numbers& offsets, const Numbers& words,
                                       const Numbers& counts, std::uint64_t width,
                                       std::vector<std::string> names, const ReadOptions& options) {
  CompressedRows rows{.columns = width, .names = std::move(names)};
  if (!point_at(offsets, rows.offsets) || !point_at(words, rows.words) || !point_at(counts, rows.counts))
    return std::nullopt;
  return job.run([&] { return corpus_from_counts(rows, options, job.where.host); });
}

void bind_corpus(nb::module_& module) {
  bind_options<ReadOptions>(module, "ReadOptions")
      .def_rw("keep_previews", &ReadOptions::keep_previews)
      .def(
          "follow",
          [](ReadOptions& options, const TopicModel& model, bool grow, bool indexed) {
            options.known = known_words(model, grow);
            if (indexed) options.known->make_index();
            options.allow_empty = true;  // An estimator must answer for documents that have no known word.
          },
          "model"_a, "grow"_a, "indexed"_a = false);

  nb::class_<Corpus>(module, "Corpus")
      .def_static(
          "read",
          [](Job& job, const Path& path, const ReadOptions& options) {
            return job.run([&] { return read_corpus(path, options, job.where.host); });
          },
          "job"_a, "path"_a, "options"_a)
      .def_static(
          "of_texts",
          [](Job& job, const std::vector<std::string>& texts, const ReadOptions& options) {
            return job.run([&] { return corpus_from_texts(texts, options, job.where.host); });
          },
          "job"_a, "texts"_a, "options"_a)
      .def_static("of_counts", corpus_of_counts, "job"_a, "offsets"_a, "words"_a, "counts"_a, "width"_a,
                  "names"_a, "options"_a)
      .def_prop_ro("documents", &Corpus::documents)
      .def_prop_ro("empty", [](const Corpus& read) { return read.pairs.empty(); })
      .def("lengths_and_frequencies", [](const Corpus& read) {
        std::vector<std::int64_t> lengths(read.documents()), frequencies(read.vocabulary_size);
        for (std::size_t index = 0; index < lengths.size(); ++index) {
          for (const auto [word, count] : read.document(index)) {
            lengths[index] += count;
            frequencies[word] += count;
          }
        }
        return std::pair(to_numpy(std::move(lengths)), to_numpy(std::move(frequencies)));
      });
}

std::vector<std::string> word_names_of(const TopicModel& model) {
  std::vector<std::string> names(model.word_topic.rows());
  for (std::size_t word = 0; word < names.size(); ++word) names[word] = model.word_name(word);
  return names;
}

/// Topics by two coordinates, as on the report's map.
auto places_of(const TopicModel& model, Job& job) {
  const TopicMap map = job.run([&] { return map_topics(model, job.where.host.threads); });
  std::vector<std::pair<double, double>> places;
  places.reserve(map.places.size());
  for (const TopicMap::Place& place : map.places) places.emplace_back(place.x, place.y);
  return places;
}

/// What a fit leaves besides its model, in plain types that Python can pickle: whether it converged, its curve,
/// and the candidates that it was chosen among.
using Candidate = std::tuple<std::uint32_t, std::uint32_t, double, double, double, std::size_t>;
using History = std::tuple<bool, std::vector<std::pair<std::uint32_t, double>>, std::vector<Candidate>>;

std::tuple<TopicModel, History, DocumentTopics, bool> train(Job& job, const TopicModel* earlier,
                                                            const Corpus& corpus, const TopicOptions& options,
                                                            const TopicChoice& choice) {
  TopicFit fit = job.run_on_devices([&](const Context& context) {
    return earlier != nullptr ? update_topics(context, *earlier, corpus, options)
                              : choose_topics(context, corpus, options, choice.topics, choice.choose);
  });
  History history;
  auto& [converged, curve, compared] = history;
  converged = fit.converged;
  for (const auto& [sweep, perplexity] : fit.curve) curve.emplace_back(sweep, perplexity);
  for (const auto& [topics, sweeps, perplexity, coherence, diversity, distinct] : fit.compared)
    compared.emplace_back(topics, sweeps, perplexity, coherence, diversity, distinct);
  return {std::move(fit.model), std::move(history), std::move(fit.doc_topic), fit.cut_short};
}

Report report_of(const TopicModel& model, Job& job, const Corpus& corpus, const TopicOptions& options,
                 const History& history, const Path& heading) {
  return job.run_on_devices([&](const Context& context) {
    const auto& [converged, curve, compared] = history;
    TopicFit fit{model, infer_topics(context, model, corpus, options).doc_topic, converged};
    for (const auto& [sweep, perplexity] : curve) fit.curve.push_back({sweep, perplexity});
    if (curve.empty()) fit.curve.push_back({model.training.iterations, model.training.training_perplexity});
    for (const Candidate& candidate : compared)
      fit.compared.push_back(std::make_from_tuple<TopicCandidate>(candidate));
    return topic_report(fit, corpus, heading, context);
  });
}

void bind_topic_options(nb::module_& module) {
  bind_options<TopicChoice>(module, "TopicChoice").def("validate", &TopicChoice::validate, "options"_a);
  bind_options<TopicOptions>(module, "TopicOptions")
      .def_static("for_plsa", [] { return TopicOptions{.method = TopicMethod::plsa_sparse}; })
      .def(
          "find_seed_words",
          [](TopicOptions& options, Job& job, const std::vector<std::vector<std::string>>& typed,
             const Corpus& corpus) {
            options.seed_words = job.run([&] { return find_seed_words(typed, corpus, job.where.host.warn); });
          },
          "job"_a, "typed"_a, "corpus"_a)
      .def(
          "read_seed_words",
          [](TopicOptions& options, Job& job, const Path& path, const Corpus& corpus) {
            options.seed_words = job.run([&] { return read_seed_words(path, corpus, job.where.host.warn); });
          },
          "job"_a, "path"_a, "corpus"_a);
}

}  // namespace

void bind_topics(nb::module_& module) {
  nb::class_<TopicModel> model_class(module, "TopicModel", nb::dynamic_attr());
  bind_corpus(module);
  bind_topic_options(module);
  bind_files(model_class, load_topic_model, save_topic_model);
  nb::class_<DocumentTopics>(module, "DocumentTopics")
      .def(
          "shares",
          [](const DocumentTopics& table, Job& job) {
            return to_numpy(job.run([&] { return normalize_rows(table, job.where.host.threads); }));
          },
          "job"_a);
  // It is kept in its model's attributes, and so must not keep the model alive.
  nb::class_<TopicInferrer>(module, "TopicInferrer")
      .def_static(
          "of",
          [](Job& job, const TopicModel& model) {
            return job.run([&] { return TopicInferrer(model, job.where.host.threads); });
          },
          "job"_a, "model"_a)
      .def(
          "infer",
          [](const TopicInferrer& inferrer, Job& job, const Corpus& corpus, const TopicOptions& options) {
            auto [shares, perplexity] = job.run_on_devices([&](const Context& context) {
              const TopicInference found = inferrer.infer(context, corpus, options);
              return std::pair(normalize_rows(found.doc_topic, context.threads),
                               found.perplexity.value_or(found.training_perplexity));
            });
            return std::pair(to_numpy(std::move(shares)), perplexity);
          },
          "job"_a, "corpus"_a, "options"_a);
  model_class.def_static("train", train, "job"_a, "earlier"_a.none(), "corpus"_a, "options"_a, "choice"_a)
      .def("report", report_of, "job"_a, "corpus"_a, "options"_a, "history"_a, "heading"_a)
      .def("describe", [](const TopicModel& model) { return describe(model); })
      .def(
          "write_images",
          [](const TopicModel& model, Job& job, const Path& path) {
            job.run([&] { write_topic_images(model, path); });
          },
          "job"_a, "path"_a)
      .def_prop_ro("precision",
                   [](const TopicModel& model) { return model.double_precision ? "double" : "single"; })
      .def("places", places_of, "job"_a)
      .def(
          "top_words", [](const TopicModel& model, std::size_t count) { return top_words(model, count); },
          "count"_a)
      .def(
          "filled",
          [](const TopicModel& model, Job& job) {
            std::vector<bool> filled;
            for (const TopicSummary& topic :
                 job.run([&] { return summarize(model, 0, job.where.host.threads); }))
              filled.push_back(topic.filled());
            return filled;
          },
          "job"_a)
      .def_prop_ro("method", [](const TopicModel& model) { return method_name(model.method); })
      .def_ro("alpha", &TopicModel::alpha)
      .def_ro("beta", &TopicModel::beta)
      .def("word_names", word_names_of)
      .def_ro("coherence", &TopicModel::coherence)
      .def_prop_ro("named", [](const TopicModel& model) { return !model.words.empty(); })
      .def_prop_ro("digest", [](const TopicModel& model) { return model.training.digest; })
      .def_prop_ro("iterations", [](const TopicModel& model) { return model.training.iterations; })
      .def_prop_ro("seed", [](const TopicModel& model) { return model.training.seed; })
      .def_prop_ro("word_topic", [](const TopicModel& model) {
        const Matrix& table = model.word_topic;
        return Returned<const float>(table.values().data(), {table.rows(), table.columns()});
      });
}

}  // namespace equirun::python
