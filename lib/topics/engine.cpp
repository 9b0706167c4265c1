#include "lib/topics/engine.hpp"

#include <algorithm>
#include <numeric>

#include "lib/kernels/host_math.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/require.hpp"
#include "lib/topics/column_totals.hpp"
#include "lib/topics/start.hpp"

namespace equirun::topics {

namespace {

// No sum exceeds the number of tokens by more than rounding, so this scale keeps all below 2^62.
// At the limit of 2^40 tokens the unit is 2^-20 of a token.
float fixed_scale(const Problem& problem) {
  const auto token_bits = static_cast<int>(std::bit_width(problem.tokens(Part::training)));
  return std::ldexp(1.0F, std::min(61 - token_bits, 40));
}

Tuning choose_tuning(const Device& device, const Problem& problem, const Geometry& geometry) {
  const Tuning tuning = default_tuning(kernel_target(device), device.info().max_group_size, geometry);
  if (device.options().shape.value_or(tuning.target.shape) != tuning.target.shape) {
    throw DeviceError(fmt::format("{} ({}) has groups of {} items, too few for {} topics in the gpu shape",
                                  device.info().id, device.info().name, device.info().max_group_size,
                                  problem.topics()));
  }
  return tuning;
}

void copy_without_padding(const Matrix& from, Matrix& to, std::size_t first_row) {
  for (std::size_t row = 0; row < from.rows(); ++row) {
    std::copy_n(from.row(row).begin(), to.columns(), to.row(first_row + row).begin());
  }
}

}  // namespace

Engine::Engine(Device& device, const Problem& problem, const EngineOverrides& overrides)
    : device_(device),
      problem_(problem),
      geometry_(problem.topics()),
      tuning_(overrides.tuning ? *overrides.tuning : choose_tuning(device, problem, geometry_)),
      shards_(cut_shards(problem.corpus(), overrides.shards)),
      plan_(make_plan(device, problem, shards_, schedule_of(geometry_, tuning_), geometry_.columns())),
      to_fixed_(fixed_scale(problem)),
      kernels_(device, geometry_, tuning_, problem.corrected(), to_fixed_) {
  load_words();
  load_batches();
  device_.finish();
}

void Engine::load_words() {
  const std::size_t columns = geometry_.columns();
  const Matrix table = start_words(problem_, columns);
  const std::vector<double> totals = column_totals(table);
  std::vector<float> used(columns);
  std::vector<float> inverse_totals(columns);
  for (std::size_t topic = 0; topic < problem_.topics(); ++topic) {
    used[topic] = 1;
    inverse_totals[topic] = static_cast<float>(1 / totals[topic]);
  }

  word_topic_ = device_.upload(table.values());
  used_columns_ = device_.upload<float>(used);
  inverse_totals_ = device_.upload<float>(inverse_totals);
  word_sums_ = device_.allocate<std::int64_t>(word_topic_.size());
  topic_sums_ = device_.allocate<std::int64_t>(columns);
  scores_ = device_.allocate<std::int64_t>(Kernels::score_counters);
  device_.zero(word_sums_.view());
  device_.zero(topic_sums_.view());
}

void Engine::load_batches() {
  const unsigned threads = thread_count(problem_.options().threads);
  const auto start = [&](const Layout& batch) {
    return start_documents(problem_, batch.first_document(), batch.documents(), geometry_.columns());
  };
  for (const BatchSize& size : plan_.rooms) rooms_.emplace_back(device_, size, geometry_.columns());

  if (plan_.resident()) {
    // One side at a time, so that the host never holds two.
    for (std::size_t index = 0; index < rooms_.size(); ++index) {
      const Layout& batch = plan_.batches[index];
      rooms_[index].by_word.load(device_, batch.by_word(threads));
      rooms_[index].load_by_document(device_, batch.by_document(Part::training, threads));
      rooms_[index].held_out.load(device_, batch.by_document(Part::held_out, threads));
      rooms_[index].load_table(device_, start(batch));
    }
    return;
  }
  waiting_.resize(plan_.batches.size());
  const auto each = static_cast<unsigned>(std::max<std::size_t>(threads / waiting_.size(), 1));
  parallel_for(waiting_.size(), threads, [&](std::size_t index, unsigned /*worker*/) {
    const Layout& batch = plan_.batches[index];
    waiting_[index] = {batch.by_word(each), batch.by_document(Part::training, each),
                       batch.by_document(Part::held_out, each), start(batch)};
  });
}

void Engine::sweep() {
  const TableView words{word_topic_, static_cast<float>(problem_.beta())};
  for (std::size_t index = 0; index < plan_.batches.size(); ++index) {
    BatchRoom& room = room_of(index);
    if (!plan_.resident()) {
      room.load_table(device_, waiting_[index].doc_topic);
      room.by_word.load(device_, waiting_[index].by_word);
      room.load_by_document(device_, waiting_[index].by_document);
    }
    // Words first: they need the old documents, which the second pass replaces in place.
    const TableView documents{room.doc_topic, static_cast<float>(problem_.alpha())};
    kernels_.topic_update(room.by_word.view(), words, documents, inverse_totals_, word_sums_);
    kernels_.topic_update(room.by_document.view(), documents, words, inverse_totals_, room.long_sums);
    kernels_.topic_settle(room.long_sums, room.long_rows, documents, {});
    if (!plan_.resident()) device_.read(room.doc_topic, waiting_[index].doc_topic.values());
  }
  kernels_.topic_settle(word_sums_, {}, words, topic_sums_);
  const auto prior_total = static_cast<float>(problem_.beta() * static_cast<double>(problem_.words()));
  const Event done = kernels_.topic_invert(topic_sums_, used_columns_, inverse_totals_, prior_total);
  // Staying one sweep ahead keeps the device busy, the queue short and the progress bar true.
  std::exchange(previous_sweep_, done).wait();
}

double Engine::log_likelihood(Part part) {
  // A weight's logarithm lies within 2^7 of zero.
  const auto token_bits = static_cast<int>(std::bit_width(problem_.tokens(part)));
  const float to_fixed = std::ldexp(1.0F, 62 - 7 - token_bits);
  device_.zero(scores_.view());
  for (std::size_t index = 0; index < plan_.batches.size(); ++index) {
    BatchRoom& room = room_of(index);
    SideRoom& side = part == Part::training ? room.by_document : room.held_out;
    if (!plan_.resident()) {
      room.load_table(device_, waiting_[index].doc_topic);
      side.load(device_, part == Part::training ? waiting_[index].by_document : waiting_[index].held_out);
    }
    kernels_.topic_score(side.view(), room.doc_topic, word_topic_, inverse_totals_, scores_, to_fixed);
  }

  // The kernel leaves the documents' rows unnormalised. Each sums to its tokens plus the prior.
  double normalisers = 0;
  const double prior_total = problem_.alpha() * static_cast<double>(problem_.topics());
  for (std::size_t document = 0; document < problem_.documents(); ++document) {
    const double total = static_cast<double>(problem_.tokens(Part::training, document)) + prior_total;
    normalisers +=
        static_cast<double>(problem_.tokens(part, document)) * host::exact_log(static_cast<float>(total));
  }
  const std::vector<std::int64_t> scores = device_.download(scores_.view());
  return static_cast<double>(std::accumulate(scores.begin(), scores.end(), std::int64_t{0})) / to_fixed -
         normalisers;
}

Tables Engine::take_tables() {
  // Freed first, since on a CPU the device's memory is the host's.
  word_sums_ = {};
  const auto fetch = [&](In<float> rows, Matrix& to, std::size_t first_row) {
    if (to.columns() == geometry_.columns()) {
      return device_.read(rows, to.values().subspan(first_row * to.columns(), rows.size()));
    }
    Matrix padded(rows.size() / geometry_.columns(), geometry_.columns());
    device_.read(rows, padded.values());
    copy_without_padding(padded, to, first_row);
  };

  Tables tables{{problem_.documents(), problem_.topics()}, {problem_.words(), problem_.topics()}};
  fetch(word_topic_, tables.word_topic, 0);
  for (std::size_t index = 0; index < plan_.batches.size(); ++index) {
    const std::size_t first = plan_.batches[index].first_document();
    if (plan_.resident()) {
      fetch(rooms_[index].doc_topic, tables.doc_topic, first);
    } else {
      copy_without_padding(std::exchange(waiting_[index], {}).doc_topic, tables.doc_topic, first);
    }
  }
  check_mass(tables.word_topic, problem_.beta(), "words");
  check_mass(tables.doc_topic, problem_.alpha(), "documents");
  return tables;
}

// Every token is shared out in full, so an overflow, a NaN or a lost launch shows in the total.
void Engine::check_mass(const Matrix& table, double prior, const char* what) const {
  const double found = std::reduce(table.values().begin(), table.values().end(), 0.0,
                                   [](double a, double b) { return a + b; });
  const double expected = static_cast<double>(problem_.tokens(Part::training)) +
                          prior * static_cast<double>(table.values().size());
  if (std::abs(found - expected) <= 1e-3 * expected) return;
  throw DeviceError(
      fmt::format("{} ({}) computed wrongly: the {}' weights add up to {}, not {}; try 'equirun check'",
                  device_.info().id, device_.info().name, what, found, expected));
}

}  // namespace equirun::topics

equirun::TopicFit equirun::fit_topics(Device& device, const Corpus& corpus, const TopicOptions& options) {
  const topics::Problem problem(corpus, options);
  topics::Engine engine(device, problem);
  TopicFit fit = topics::train(problem, engine);
  fit.run.shape = engine.shape();
  fit.run.shards = engine.shards();
  fit.run.resident_shards = engine.resident_shards();
  return fit;
}
