#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <equirun/version.hpp>
#include <filesystem>

#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/option_builder.hpp"
#include "lib/compute/distributed/communicator.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun::topics {

namespace {

std::string corpus_fingerprint(const Corpus& corpus) {
  Digest digest;
  digest.add_values(corpus.offsets);
  for_each_document(corpus, 1, [&](std::size_t document, unsigned /*worker*/) {
    digest.add_values(corpus.document(document));
  });
  return fmt::format("{} documents, {} words, digest {:.16}", corpus.documents(), corpus.vocabulary_size,
                     digest.text());
}

std::string seeds_fingerprint(const Problem& problem) {
  std::string text;
  for (const std::vector<std::uint32_t>& words : problem.seeds())
    text += fmt::format("{};", fmt::join(words, ","));
  return text.empty() ? "none" : fmt::format("digest {:.16}", digest_of(text));
}

constexpr store::FileFormat checkpoint_format{"equirun topic checkpoint", 2, true};

constexpr std::array stored_tables{std::pair(Table::documents, "doc_topic"),
                                   std::pair(Table::words, "word_topic"),
                                   std::pair(Table::inverse_totals, "inverse_totals"),
                                   std::pair(Table::shares, "shares"),
                                   std::pair(Table::previous_documents, "previous_doc_topic"),
                                   std::pair(Table::previous_words, "previous_word_topic"),
                                   std::pair(Table::active_topics, "active_topics")};

/// The rows that rank 0 needs next while it saves. An empty request ends the save.
struct Request {
  Table table = Table::documents;
  std::size_t first = 0;
  std::size_t values = 0;
};

/// Reads rows as a collective call: the other ranks take part from serve_requests().
std::vector<double> request(Trainer& trainer, Request wanted) {
  trainer.problem.world().share(0, wanted);
  std::vector<double> rows(wanted.values);
  if (!rows.empty()) trainer.read(wanted.table, wanted.first, std::span(rows));
  return rows;
}

void serve_requests(Trainer& trainer) {
  while (!request(trainer, {}).empty()) continue;
}

/// Reads the elements from `first` on, which need not be whole rows.
template <class Stored>
void copy_out(Trainer& trainer, Table table, std::uint64_t first, std::span<std::byte> out) {
  const std::size_t columns = trainer.columns(table);
  const std::size_t count = out.size() / sizeof(Stored);
  const std::vector<double> rows =
      request(trainer, {table, first / columns, round_up(first % columns + count, columns)});
  std::vector<Stored> values(count);
  std::transform(&rows[first % columns], &rows[first % columns] + count, values.begin(),
                 [](double value) { return static_cast<Stored>(value); });
  std::memcpy(out.data(), values.data(), out.size());
}

template <class Stored>
void copy_in(const store::Tensor& tensor, std::size_t first, std::span<double> out) {
  std::copy_n(reinterpret_cast<const Stored*>(tensor.bytes.data()) + first, out.size(), out.begin());
}

/// A setting's key in the file, which spells an option's id as a flag.
std::string key_of(const Message& setting) {
  return "setting " + setting.spelled([](std::string_view id, std::string_view /*value*/) {
    std::string key = "__" + std::string(id);
    std::ranges::replace(key, '_', '-');
    return key;
  });
}

/// Rejects NaN, and values far beyond any count of tokens.
bool is_weight(double value) {
  return std::abs(value) < 0x1p60;
}

/// Version 1 had no momentum, annealing or active sets.
std::string stored_setting(const store::TensorFile& file, const Message& setting) {
  const std::string key = key_of(setting);
  if (file.text("format_version") == "1") {
    if (key == key_of(OPTION("momentum")) || key == key_of(OPTION("anneal"))) return "0";
    if (key == key_of(OPTION("active_sets"))) return "no";
  }
  return file.text(key);
}

/// The options that say when to stop. They may change on resuming.
constexpr std::array ending_ids{"iterations", "max_iterations", "tolerance"};

/// Those that still bind after `sweeps`. A run that has reached its count may go on until it converges.
void store_ending(store::TensorSet& set, const TopicOptions& options, std::uint32_t sweeps) {
  if (options.iterations > sweeps) set.metadata["ending iterations"] = std::to_string(*options.iterations);
  if (options.max_iterations > sweeps)
    set.metadata["ending max_iterations"] = std::to_string(options.max_iterations);
  set.metadata["ending tolerance"] = fmt::format("{}", options.tolerance);
}

bool checkpoint_exists(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error) || error;
}

store::Tensor doubles_tensor(const std::vector<double>& values) {
  return {"F64", {values.size()}, std::as_bytes(std::span(values))};
}

}  // namespace

Ranks::Facts settings_of(const Problem& problem, Math math) {
  const TopicOptions& options = problem.options();
  const auto prior = [](bool learned, double value) {
    return fmt::format("{}{}", learned ? "auto from " : "", value);
  };
  return {
      {"corpus", corpus_fingerprint(problem.corpus())},
      {"model", problem.model() != nullptr ? problem.model()->training.digest : "none"},
      {OPTION("method"), fmt::format("{} ({})", method_name(options.method), workload_name(options.method))},
      {OPTION("topics"), std::to_string(options.topics)},
      {OPTION("precision"), options.double_precision ? "double" : "single"},
      {OPTION("math"), math == Math::fast ? "fast" : "exact"},
      {OPTION("alpha"), prior(options.learn_alpha, problem.first_priors().alpha[0])},
      {OPTION("beta"), prior(options.learn_beta, problem.first_priors().beta)},
      {OPTION("momentum"), fmt::format("{}", options.momentum)},
      {OPTION("anneal"), std::to_string(options.anneal.value_or(0))},
      {OPTION("active_sets"), problem.active() ? "yes" : "no"},
      {OPTION("holdout"), fmt::format("{}", options.holdout)},
      {OPTION("seed"), std::to_string(options.seed)},
      {OPTION("seed_words"), seeds_fingerprint(problem)},
      {OPTION("seed_weight"), problem.seeds().empty() ? "unused" : fmt::format("{}", options.seed_weight)}};
}

TopicOptions with_checkpoint_settings(TopicOptions options, const Ranks& ranks) {
  if (!options.resume) return options;
  std::vector<std::string> ids{"method", "topics",      "precision", "alpha", "beta",       "momentum",
                               "anneal", "active_sets", "holdout",   "seed",  "seed_weight"};
  std::vector<std::string> values;
  if (ranks.rank() == 0 && checkpoint_exists(options.checkpoint)) {
    const store::TensorFile file(options.checkpoint, checkpoint_format, store::TensorFile::Unverified{});
    // With the other workload's checkpoint, the method that differs is the error to report.
    const bool same =
        stored_setting(file, OPTION("method")).ends_with(fmt::format("({})", workload_name(options.method)));
    for (std::size_t index = 0; same && index < ids.size(); ++index)
      values.push_back(stored_setting(file, mention(ids[index])));
    for (const std::string id : ending_ids) {
      if (!same || !file.has("ending " + id)) continue;
      ids.push_back(id);
      values.push_back(file.text("ending " + id));
    }
  }
  ranks.internals().share(0, ids, values);

  TopicOptions usual{.method = workload_name(options.method) == "lda" ? TopicMethod::lda_stream
                                                                      : TopicMethod::plsa_sparse};
  OptionList defaults = options_of(usual);
  OptionList own = options_of(options);
  const auto is_open = [&](const std::string& id) {
    return own[id].get() == defaults[id].get() && std::ranges::count(options.given, id) == 0;
  };
  const bool ending_given = !std::ranges::all_of(ending_ids, is_open);
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::string& id = ids[index];
    const std::string& value = values[index];
    if (id == "topics" && options.topics == 0)
      options.topics = static_cast<std::uint32_t>(parse_whole(id, value, TopicOptions::max_topics));
    if (std::ranges::count(own.all, id, &Option::id) == 0 || value == "unused") continue;
    // A prior that is learnt from a given start has no spelling as an option.
    const bool learnt = value.starts_with("auto from ");
    const bool open = is_open(id) && !(id == "iterations" && ending_given);
    const bool lacks_start =
        learnt && own[id].get() == "auto" && !(id == "alpha" ? options.alpha : options.beta);
    if (!open && !lacks_start) continue;
    if (learnt) own[id].set(value.substr(value.rfind(' ') + 1));
    own[id].set(value.substr(0, value.find(' ')));
  }
  return options;
}

void require_same_work(const Problem& problem, Math math) {
  if (problem.ranks().count() == 1) return;
  TopicOptions options = problem.options();
  if (!options.checkpoint.empty()) options.checkpoint = "one";  // Only rank 0 uses the path.
  Ranks::Facts facts = settings_of(problem, math);
  const OptionList ending =
      options_of(options).only({"iterations", "max_iterations", "tolerance", "checkpoint", "resume"});
  for (const Option& option : ending.all)
    facts.emplace_back(mention(option.id), option.get().empty() ? "none" : option.get());
  facts.emplace_back("the scoring of a curve", options.record_curve ? "yes" : "no");
  problem.ranks().require_same(std::move(facts));
}

Checkpoint::Checkpoint(Trainer& trainer)
    : trainer_(trainer),
      path_(trainer.problem.options().checkpoint),
      settings_(settings_of(trainer.problem, trainer.math())) {}

void Checkpoint::save(const TrainingState& state) const {
  if (trainer_.problem.ranks().rank() != 0) return serve_requests(trainer_);
  store::TensorSet set;
  for (const auto& [name, value] : settings_) set.metadata[key_of(name)] = value;
  store_ending(set, trainer_.problem.options(), state.sweeps);
  set.metadata["equirun_version"] = version();
  set.metadata["iterations"] = std::to_string(state.sweeps);
  set.metadata["beta"] = fmt::format("{}", state.priors.beta);

  std::vector<std::uint32_t> sweeps(state.scores.size());
  std::vector<double> likelihoods(sweeps.size());
  std::ranges::transform(state.scores, sweeps.begin(), &Score::sweep);
  std::ranges::transform(state.scores, likelihoods.begin(), &Score::likelihood);
  set.tensors = {{"alpha", doubles_tensor(state.priors.alpha)},
                 {"scored_sweeps", {"U32", {sweeps.size()}, std::as_bytes(std::span(sweeps))}},
                 {"log_likelihoods", doubles_tensor(likelihoods)}};
  const bool doubles = trainer_.problem.options().double_precision;
  for (const auto& stored : stored_tables) {
    set.tensors[stored.second] = {.type = doubles ? "F64" : "F32",
                                  .shape = {trainer_.rows(stored.first), trainer_.columns(stored.first)},
                                  .produce = [&](std::uint64_t first, std::span<std::byte> out) {
                                    (doubles ? copy_out<double> : copy_out<float>)(trainer_, stored.first,
                                                                                   first, out);
                                  }};
  }
  // One thread, since only this one may use the device.
  store::write_tensors(path_, checkpoint_format, set, 1);
  request(trainer_, {});
}

void Checkpoint::read_state(store::TensorFile& file, TrainingState& state) const {
  file.verify({.threads = trainer_.problem.context().threads, .stay_resident = false});
  for (const auto& [name, value] : settings_) {
    const std::string then = stored_setting(file, name);
    require(then == value, "cannot resume from {}: its {} is {}, and this run's is {}{}",
            io::printable(path_), name, io::printable(then), value,
            key_of(name) == "setting corpus" ? "; give the same input, and the options that read it" : "");
  }

  const std::size_t topics = trainer_.problem.topics();
  file.read_number("iterations", state.sweeps);
  file.read_number("beta", state.priors.beta);
  state.priors.alpha = file.elements<double>("alpha", "F64", 1);
  const auto sweeps = file.elements<std::uint32_t>("scored_sweeps", "U32", 1);
  const auto likelihoods = file.elements<double>("log_likelihoods", "F64", 1);
  if (state.priors.alpha.size() != topics || sweeps.size() != likelihoods.size())
    file.reject_damaged("a tensor has the wrong shape");
  const auto positive = [](double prior) { return prior > 0 && is_weight(prior); };
  if (!positive(state.priors.beta) || !std::ranges::all_of(state.priors.alpha, positive))
    file.reject_damaged("a prior is out of range");
  for (std::size_t index = 0; index < sweeps.size(); ++index)
    state.scores.push_back({sweeps[index], likelihoods[index]});
}

bool Checkpoint::load(TrainingState& state) const {
  distributed::World& world = trainer_.problem.world();
  std::optional<store::TensorFile> file;
  if (world.rank() == 0 && checkpoint_exists(path_))
    read_state(file.emplace(path_, checkpoint_format, store::TensorFile::Unverified{}), state);
  if (!trainer_.problem.ranks().any(file.has_value())) return false;
  world.share(0, state.sweeps, state.priors.alpha, state.priors.beta, state.scores);

  const bool doubles = trainer_.problem.options().double_precision;
  const auto topics = static_cast<double>(trainer_.problem.topics());
  for (const auto& [table, name] : stored_tables) {
    if (trainer_.rows(table) == 0) continue;
    const std::size_t columns = trainer_.columns(table);
    const store::Tensor* tensor = file ? &file->tensor(name, doubles ? "F64" : "F32", 2) : nullptr;
    if (file && tensor->shape != std::vector<std::uint64_t>{trainer_.rows(table), columns})
      file->reject_damaged("a tensor has the wrong shape");
    const auto valid = [&, indexes = table == Table::active_topics](double value) {
      return indexes ? value >= 0 && value < topics : is_weight(value);
    };
    trainer_.write_all(table, [&](std::size_t first, std::span<double> rows) {
      if (file) {
        (doubles ? copy_in<double> : copy_in<float>)(*tensor, first * columns, rows);
        if (!std::ranges::all_of(rows, valid)) file->reject_damaged("a weight is out of range");
        file->release();
      }
      world.broadcast(std::as_writable_bytes(rows), 0);
    });
  }
  trainer_.prepare(state.priors);
  return true;
}

}  // namespace equirun::topics
