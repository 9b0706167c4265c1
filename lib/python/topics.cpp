#include <equirun/topics.hpp>

#include "lib/corpus/compressed_rows.hpp"
#include "lib/corpus/vocabulary.hpp"
#include "lib/python/bindings.hpp"
#include "lib/topics/seed_words.hpp"
#include "lib/topics/views/views.hpp"

namespace equirun::python {

namespace {

/// Where the command would refuse documents that have no known word, an estimator must still answer for them.
template <class Read>
Corpus read_for(Job& job, ReadOptions options, const Read& read) {
  options.threads = job.where.threads;
  options.warn = job.warn();
  return job.run([&] {
    try {
      return read(options);
    } catch (const corpus::NoWords& none) {
      if (!options.known || options.known->grow) throw;
      return Corpus{.offsets = std::vector<std::uint64_t>(none.documents + 1)};
    }
  });
}

using Numbers = nb::ndarray<nb::numpy, nb::ro, nb::ndim<1>, nb::c_contig>;

template <class... Types>
bool point_at(const Numbers& array, std::variant<std::span<Types>...>& span) {
  return with_elements<Types...>(array, [&](auto elements) { span = elements; });
}

/// From SciPy's compressed rows. Gives nothing for any that need converting, rounding or a refusal.
std::optional<Corpus> corpus_of_counts(Job& job, const Numbers& offsets, const Numbers& words,
                                       const Numbers& counts, std::uint64_t width,
                                       std::vector<std::string> names, const ReadOptions& given) {
  require(width <= Corpus::max_words, "X has {} columns; the limit is {}", width, Corpus::max_words);
  require(names.empty() || names.size() == width, "the vocabulary has {} words, and X has {} columns",
          names.size(), width);
  corpus::CompressedRows rows;
  if (!point_at(offsets, rows.offsets) || !point_at(words, rows.words) || !point_at(counts, rows.counts))
    return std::nullopt;
  bool plain = false;
  Corpus read = read_for(job, given, [&](const ReadOptions& options) {
    Corpus made{.vocabulary_size = static_cast<std::uint32_t>(width), .words = std::move(names)};
    plain = corpus::take_compressed_rows(rows, made, "X", options.threads);
    if (plain && options.known) corpus::adopt_vocabulary(made, *options.known, "X", options.threads);
    return made;
  });
  return plain ? std::optional(std::move(read)) : std::nullopt;
}

void bind_corpus(nb::module_& module) {
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def(nb::init<>())
      .def_rw("text_column", &ReadOptions::text_column)
      .def_rw("id_column", &ReadOptions::id_column)
      .def_rw("keep_columns", &ReadOptions::keep_columns)
      .def_rw("vocab", &ReadOptions::vocab)
      .def_rw("stop_words", &ReadOptions::stop_words)
      .def_rw("extra_stop_words", &ReadOptions::extra_stop_words)
      .def_rw("min_df", &ReadOptions::min_df)
      .def_rw("max_df", &ReadOptions::max_df)
      .def_rw("stem", &ReadOptions::stem)
      .def_rw("phrases", &ReadOptions::phrases)
      .def(
          "follow",
          [](ReadOptions& options, const TopicModel& model, bool grow) {
            options.known = known_words(model, grow);
          },
          "model"_a, "grow"_a);

  nb::class_<Corpus>(module, "Corpus")
      .def_static(
          "read",
          [](Job& job, const Path& path, const ReadOptions& given) {
            return read_for(job, given,
                            [&](const ReadOptions& options) { return read_corpus(path, options); });
          },
          "job"_a, "path"_a, "options"_a)
      .def_static(
          "of_texts",
          [](Job& job, const std::vector<std::string>& texts, const ReadOptions& given) {
            return read_for(job, given,
                            [&](const ReadOptions& options) { return corpus_from_texts(texts, options); });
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

TopicEngine topic_engine(Team* team) {
  return team != nullptr ? TopicEngine(*team) : TopicEngine::reference();
}

TopicOptions for_job(TopicOptions options, const Job& job) {
  options.progress = [](const TopicProgress& /*progress*/) { check_stop(); };
  options.threads = job.where.threads;
  return options;
}

void find_seeds_for(TopicOptions& options, Job& job, const std::vector<std::vector<std::string>>& lists,
                    const Corpus& read) {
  const io::Place place{"seed_words"};
  std::vector<topics::TypedSeeds> typed;
  typed.reserve(lists.size());
  for (const std::vector<std::string>& words : lists) typed.push_back({place, words});
  io::Warnings warnings;
  options.seed_words = job.run([&] { return topics::find_seed_words(typed, read, place, warnings); });
  warnings.report(job.warn());
}

std::vector<std::string> word_names_of(const TopicModel& model) {
  std::vector<std::string> names(model.word_topic.rows());
  for (std::size_t word = 0; word < names.size(); ++word) names[word] = model.word_name(word);
  return names;
}

/// Topics by two coordinates, as on the report's map.
auto places_of(const TopicModel& model, Job& job) {
  const TopicMap map = job.run([&] { return map_topics(model, job.where.threads); });
  std::vector<std::pair<double, double>> places;
  places.reserve(map.places.size());
  for (const TopicMap::Place& place : map.places) places.emplace_back(place.x, place.y);
  return places;
}

void bind_topic_options(nb::module_& module) {
  nb::enum_<TopicMethod> methods(module, "TopicMethod");
  for (const TopicMethod method : topic_methods)
    methods.value(std::string(method_name(method)).c_str(), method);
  nb::class_<TopicOptions>(module, "TopicOptions")
      .def(nb::init<>())
      .def_rw("method", &TopicOptions::method)
      .def_rw("topics", &TopicOptions::topics)
      .def_rw("alpha", &TopicOptions::alpha)
      .def_rw("beta", &TopicOptions::beta)
      .def_rw("learn_alpha", &TopicOptions::learn_alpha)
      .def_rw("learn_beta", &TopicOptions::learn_beta)
      .def_rw("seed", &TopicOptions::seed)
      .def_rw("holdout", &TopicOptions::holdout)
      .def_rw("iterations", &TopicOptions::iterations)
      .def_rw("tolerance", &TopicOptions::tolerance)
      .def_rw("max_iterations", &TopicOptions::max_iterations)
      .def("find_seed_words", find_seeds_for, "job"_a, "lists"_a, "corpus"_a);
}

}  // namespace

void bind_topics(nb::module_& module) {
  nb::class_<TopicModel> model_class(module, "TopicModel");
  bind_corpus(module);
  bind_topic_options(module);
  bind_files(model_class, load_topic_model, save_topic_model);
  model_class
      .def_static(
          "train",
          [](Job& job, const TopicModel* earlier, const Corpus& read, const TopicOptions& given) {
            return job.run_on_team([&](Team* team) {
              const TopicOptions options = for_job(given, job);
              TopicFit fit = earlier != nullptr ? update_topics(topic_engine(team), *earlier, read, options)
                                                : fit_topics(topic_engine(team), read, options);
              return std::pair(std::move(fit.model), fit.converged);
            });
          },
          "job"_a, "earlier"_a.none(), "corpus"_a, "options"_a)
      .def(
          "infer",
          [](const TopicModel& model, Job& job, const Corpus& read, const TopicOptions& options) {
            TopicInference found = job.run_on_team([&](Team* team) {
              TopicInference inferred = infer_topics(topic_engine(team), model, read, for_job(options, job));
              inferred.doc_topic = normalize_rows(std::move(inferred.doc_topic));
              return inferred;
            });
            return std::pair(to_numpy(std::move(found.doc_topic)),
                             found.perplexity.value_or(found.training_perplexity));
          },
          "job"_a, "corpus"_a, "options"_a)
      .def("places", places_of, "job"_a)
      .def("top_words", top_words, "count"_a)
      .def_ro("method", &TopicModel::method)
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
