#include "lib/workloads/topics/device/engine.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/host_math.hpp"
#include "lib/base/require.hpp"
#include "lib/compute/primitives/programs.hpp"

namespace equirun::topics {

namespace {

// No sum exceeds the number of tokens by more than rounding, so this scale keeps all below 2^62.
// At the limit of 2^40 tokens the unit is 2^-20 of a token.
float fixed_scale(const Problem& problem) {
  // An inferred document's bits must not depend on how many others there are.
  const std::uint64_t tokens =
      problem.goal() == Goal::infer
          ? Corpus::max_tokens
          : problem.tokens(Part::training) + static_cast<std::uint64_t>(problem.pseudo_count_total());
  const auto bits = static_cast<int>(std::bit_width(tokens));
  // With active sets, a tail takes up to 256 times its tokens, and a GPU adds the sums' low halves in local memory.
  return std::ldexp(1.0F, problem.active() ? std::min(53 - bits, 24) : std::min(61 - bits, 40));
}

std::size_t summed_words(const Problem& problem) {
  return problem.goal() == Goal::infer ? 0 : problem.words();
}

std::size_t previous_words(const Problem& problem) {
  return problem.extrapolates() ? problem.words() : 0;
}

/// The start reaches the device through a buffer of this size.
std::size_t upload_bytes(const Problem& problem) {
  return std::min<std::size_t>(16 * (problem.documents() + problem.words()), 1 << 18);
}

Demand with_tables(const Problem& problem, const Variant& variant, Demand demand) {
  const Geometry geometry(problem.options());
  // A few more rows hold the priors, the totals and the warm-up operands.
  demand.bytes += (problem.words() + previous_words(problem) + problem.pseudo_counts().rows() + 14) *
                      geometry.row_bytes() +
                  summed_words(problem) * geometry.sum_row_bytes() + carried_bytes(variant) +
                  upload_bytes(problem) + 2048;
  return demand;
}

/// A weight's logarithm lies within 2^7 of zero.
float score_scale(const Problem& problem, Part part) {
  return std::ldexp(1.0F, 62 - 7 - static_cast<int>(std::bit_width(problem.tokens(part))));
}

BatchArray array_of(Table table) {
  switch (table) {
    case Table::documents:
      return doc_rows;
    case Table::previous_documents:
      return previous_rows;
    case Table::active_topics:
      return set_topics;
    default:
      return share_rows;
  }
}

}  // namespace

Variant choose_variant(const Device& device, const Problem& problem, const std::optional<Tuning>& forced) {
  const DeviceInfo& info = device.info();
  const TopicOptions& options = problem.options();
  if (options.double_precision && !info.has_double) {
    throw DeviceError(fmt::format(
        "{} ({}) has no doubles, which " OPTION("precision=double") " needs; 'equirun devices' lists others",
        info.id, info.name));
  }
  const Tuning tuning =
      choose_tuning(kernel_target(device), info.max_group_size, Geometry(options), device.tuning());
  if (!forced && device.options().shape.value_or(tuning.target.shape) != tuning.target.shape) {
    throw DeviceError(fmt::format("{} ({}) has groups of {} items, too few for {} topics in the gpu shape",
                                  info.id, info.name, info.max_group_size, problem.topics()));
  }
  const std::vector<double>& alpha = problem.first_priors().alpha;
  Variant variant{.options = options,
                  .tuning = forced.value_or(tuning),
                  .split = choose_table_split(info, problem),
                  .steps = problem.steps(),
                  .asymmetric = options.learn_alpha ||
                                std::ranges::adjacent_find(alpha, std::not_equal_to()) != alpha.end(),
                  .frozen = problem.goal() == Goal::infer};
  variant.long_documents = long_documents(problem, {device, variant});
  // The rest of the kernel takes under 4 KiB.
  variant.local_tally =
      problem.active() && !variant.frozen && Geometry(options).row_bytes() + 4096 <= info.local_memory_bytes;
  return variant;
}

struct Engine::Format {
  std::size_t columns;
  std::size_t padded_columns;
  std::size_t value_bytes;
  double padding = 0;

  template <class Value>
  [[nodiscard]] bool is_array_of() const {
    return columns == padded_columns && value_bytes == sizeof(Value);
  }

  /// Calls visit(pointer to the stored values).
  template <class Visit>
  void as_stored(std::byte* bytes, const Visit& visit) const {
    if (value_bytes == sizeof(std::uint16_t)) return visit(reinterpret_cast<std::uint16_t*>(bytes));
    value_bytes == sizeof(float) ? visit(reinterpret_cast<float*>(bytes))
                                 : visit(reinterpret_cast<double*>(bytes));
  }
};

Engine::Engine(Device& device, const Problem& of, const EngineOverrides& overrides, Demand demand)
    : Trainer(of),
      device_(device),
      geometry_(of.options()),
      variant_(choose_variant(device, of, overrides.tuning)),
      portion_(overrides.portion ? *overrides.portion : Portion{{of, overrides.shards, overrides.blocks}}),
      plan_(make_plan(device, of, portion_,
                      {geometry_, variant_.tuning, primitives::info_in_use(device).compute_units},
                      with_tables(of, variant_, demand))),
      to_fixed_(fixed_scale(of)),
      kernels_(device, variant_, to_fixed_),
      words_(device, of.words(), geometry_.row_bytes(), variant_.split),
      word_sums_(device, summed_words(of), geometry_.sum_row_bytes(), variant_.split),
      pseudo_counts_(device, of.pseudo_counts().rows(), geometry_.row_bytes(), variant_.split),
      previous_words_(device, previous_words(of), geometry_.row_bytes(), variant_.split),
      topic_sums_(device.allocate<std::byte>(geometry_.sum_row_bytes())),
      totals_(device.allocate<std::byte>(geometry_.row_bytes())),
      inverse_totals_(device.allocate<std::byte>(geometry_.row_bytes())),
      alpha_(device.allocate<std::byte>(geometry_.row_bytes())),
      beta_(device.allocate<std::byte>(geometry_.row_bytes())),
      scores_(device.allocate<std::int64_t>(Kernels::score_counters)),
      batches_(device, of, plan_, {device, variant_}),
      earlier_alpha_(device.allocate<std::byte>(geometry_.row_bytes())),
      earlier_beta_(device.allocate<std::byte>(geometry_.row_bytes())),
      upload_(device.allocate<std::byte>(upload_bytes(of))) {
  device.zero(topic_sums_.view());
  word_sums_.zero(device);
  used_ = make_row(1);
  Format format = format_of(Table::words);
  format.padding = 0;
  for_pieces(of.pseudo_counts().values(), [&](std::size_t first, std::span<const float> rows) {
    pseudo_counts_.for_each_run(first, pad(rows, format),
                                [&](Rows to, auto bytes) { device.write(to, bytes); });
  });
}

Engine::Format Engine::format_of(Table table) const {
  if (geometry_.active && by_document(table))
    return {vector_slots, vector_slots, row_bytes(geometry_, array_of(table)) / vector_slots};
  // The padding takes no share of any pair, since its inverse total is 0. In the two main tables it must be positive.
  return {problem.topics(), geometry_.columns(), geometry_.row_bytes() / geometry_.columns(),
          table == Table::documents || table == Table::words ? 1.0 : 0.0};
}

/// Converts rows to the device's precision and padded width. The result is valid until the next call.
template <class Value>
std::span<const std::byte> Engine::pad(std::span<const Value> rows, const Format& format) {
  if (format.is_array_of<Value>()) return std::as_bytes(rows);
  const std::size_t count = rows.size() / format.columns;
  padded_.resize(count * format.padded_columns * format.value_bytes);
  format.as_stored(padded_.data(), [&]<class Stored>(Stored* all) {
    for_rows(count, format.columns, [&](std::size_t row, std::size_t end) {
      for (; row < end; ++row) {
        const std::span<const Value> from = rows.subspan(row * format.columns, format.columns);
        Stored* const rest = std::transform(from.begin(), from.end(), all + row * format.padded_columns,
                                            [](Value value) { return static_cast<Stored>(value); });
        std::fill_n(rest, format.padded_columns - format.columns, static_cast<Stored>(format.padding));
      }
    });
  });
  return padded_;
}

Buffer<std::byte> Engine::make_row(double value) {
  return device_.upload(pad<double>(std::vector(problem.topics(), value), format_of(Table::inverse_totals)));
}

/// For the tables that are not by document. Calls copy(view, its part of `bytes`).
template <class Bytes, class Copy>
void Engine::copy_rows(Table table, std::size_t first, Bytes bytes, const Copy& copy) {
  if (table == Table::inverse_totals) return copy(inverse_totals_.view(), bytes);
  (table == Table::words ? words_ : previous_words_).for_each_run(first, bytes, copy);
}

void Engine::write(Table table, std::size_t first, ConstValues rows) {
  const auto bytes = std::visit([&](auto values) { return pad(values, format_of(table)); }, rows);
  if (by_document(table)) return batches_.write(array_of(table), first, bytes);
  copy_rows(table, first, bytes, [&](Rows to, auto part) { device_.write(to, part); });
}

void Engine::read(Table table, std::size_t first, Values rows) {
  const Format format = format_of(table);
  const auto read_bytes = [&](std::span<std::byte> bytes) {
    if (by_document(table)) return batches_.read(array_of(table), first, bytes);
    copy_rows(table, first, bytes, [&](Rows from, auto part) { device_.read(from, part); });
  };
  const auto read_values = [&]<class Value>(std::span<Value> values) {
    const std::size_t count = values.size() / format.columns;
    if (format.is_array_of<Value>()) {
      // A driver would take the page faults on one thread.
      for_rows(count, format.columns, [&](std::size_t row, std::size_t end) {
        for (std::size_t at = row * format.columns; at < end * format.columns; at += 512) values[at] = 0;
      });
      return read_bytes(std::as_writable_bytes(values));
    }
    padded_.resize(count * format.padded_columns * format.value_bytes);
    read_bytes(padded_);
    format.as_stored(padded_.data(), [&](const auto* all) {
      for_rows(count, format.columns, [&](std::size_t row, std::size_t end) {
        for (; row < end; ++row) {
          const auto* const from = all + row * format.padded_columns;
          std::transform(from, from + format.columns, &values[row * format.columns],
                         [](auto value) { return static_cast<Value>(value); });
        }
      });
    });
  };
  std::visit(read_values, rows);
}

template <class Value, class Launch>
void Engine::upload_in_pieces(std::span<const Value> values, const Launch& launch) {
  const std::size_t most = upload_.size() / sizeof(Value);
  for (std::size_t first = 0; first < values.size(); first += most) {
    const std::span<const Value> piece = values.subspan(first, std::min(most, values.size() - first));
    const Out<Value> view(upload_.slice(0, piece.size_bytes()).region());
    device_.write(view, piece);
    launch(first, view);
  }
}

void Engine::start(const Start& from) {
  set_priors(problem.first_priors());
  start_documents();
  if (from.words.empty()) return;
  for (std::size_t part = 0; part < words_.parts(); ++part) {
    const std::size_t rows = words_.part(part).size() / geometry_.row_bytes();
    upload_in_pieces(std::span(from.words).subspan(part * variant_.split.rows(), rows),
                     [&](std::size_t first, auto fills) {
                       kernels_.topic_fill(words_.part(part), first, fills, pseudo_counts_.part(part), beta_);
                     });
  }
  upload_in_pieces(std::span(from.cells),
                   [&](std::size_t /*first*/, auto cells) { kernels_.topic_add(words_, cells); });
  for (std::size_t part = 0; part < words_.parts(); ++part)
    kernels_.topic_advance(
        {.table = words_.part(part), .prior = beta_, .next_prior = beta_, .totals = topic_sums_});
  invert_totals();
}

void Engine::start_documents() {
  batches_.for_each({}, {doc_rows}, [&](const BatchView& batch) {
    std::vector<Start::Fill> fills(batch.layout.documents());
    for (std::size_t document = batch.layout.first_document(); Start::Fill & fill : fills) {
      fill.even = static_cast<float>(static_cast<double>(problem.tokens(Part::training, document++)) /
                                     static_cast<double>(problem.topics()));
    }
    upload_in_pieces<Start::Fill>(fills, [&](std::size_t first, auto piece) {
      kernels_.topic_fill(batch.arrays[doc_rows], first, piece, {}, alpha_);
    });
  });
}

void Engine::prepare(const Priors& priors) {
  set_priors(priors);
  if (!problem.collapsed()) return;
  recount();
  finalize();
}

void Engine::set_priors(const Priors& priors) {
  priors_ = priors;
  const std::vector<double> beta(problem.topics(), priors.beta);
  device_.write(alpha_.view(), pad<double>(priors.alpha, format_of(Table::words)));
  device_.write(beta_.view(), pad<double>(beta, format_of(Table::words)));
}

void Engine::begin_sweep(const Step& step) {
  step_ = step;
  const bool new_beta = step.priors != nullptr && step.priors->beta != priors_.beta;
  if (step.priors != nullptr) {
    std::swap(alpha_, earlier_alpha_);
    std::swap(beta_, earlier_beta_);
    set_priors(*step.priors);
  }
  if (!problem.extrapolates() && !new_beta) return;
  for (std::size_t part = 0; part < words_.parts(); ++part) {
    kernels_.topic_advance({words_.part(part), previous_words_.part(part), step.momentum, 1,
                            new_beta ? earlier_beta_ : beta_, beta_, topic_sums_});
  }
  invert_totals();
}

void Engine::advance_documents(const BatchView& batch) {
  if (!problem.extrapolates() && step_.priors == nullptr && step_.kept == 1) return;
  kernels_.topic_advance({batch.arrays[doc_rows], batch.arrays[previous_rows], step_.momentum, step_.kept,
                          step_.priors != nullptr ? earlier_alpha_ : alpha_, alpha_});
}

FinalizeArguments Engine::word_part(std::size_t part) {
  return {word_sums_.part(part), {}, pseudo_counts_.part(part), words_.part(part), topic_sums_, beta_};
}

void Engine::finalize_words(bool keep_sums) {
  for (std::size_t part = 0; part < words_.parts(); ++part) {
    FinalizeArguments arguments = word_part(part);
    arguments.keep = keep_sums;
    kernels_.topic_finalize(arguments);
  }
  invert_totals();
}

void Engine::sweep(std::uint32_t count, Step step) {
  for (; count > 0; --count, ++step.number, step.priors = nullptr) {
    begin_sweep(step);
    for (std::size_t block = 0; block < plan_.block_ends.size(); ++block) {
      visit_block(block);
      finalize();
    }
    throttle();
  }
}

double Engine::log_likelihood(Part part) {
  return likelihood_of(problem, priors_, part, score(part));
}

std::int64_t Engine::score(Part part) {
  device_.zero(scores_.view());
  score_documents(part, score_scale(problem, part));
  return total_score(device_.download(scores_.view()));
}

void Engine::score_documents(Part part, float to_fixed) {
  const BatchArray tasks = part == Part::training ? doc_tasks : held_out_tasks;
  const BatchArray entries = part == Part::training ? doc_entries : held_out_entries;
  batches_.for_each({tasks, entries, doc_rows}, {}, [&](const BatchView& batch) {
    kernels_.topic_score(batch.side(tasks, entries), batch.arrays[doc_rows], words_, inverse_totals_, alpha_,
                         scores_, to_fixed);
  });
}

std::vector<double> Engine::prior_draws(Table table) {
  return draws_of(problem, priors_, count_draws(table));
}

std::vector<std::int64_t> Engine::count_draws(Table table) {
  device_.zero(scores_.view());
  if (table == Table::documents) {
    count_document_draws();
  } else {
    for (std::size_t part = 0; part < words_.parts(); ++part)
      kernels_.topic_count_draws(words_.part(part), beta_, topic_sums_);
  }
  const std::vector<std::int64_t> sums = device_.download(Out<std::int64_t>(topic_sums_.view().region()));
  device_.zero(topic_sums_.view());
  std::vector<std::int64_t> counts(problem.topics() + 1);
  // The order of kernels_cl/common/fixed.cl.
  for (std::size_t topic = 0; topic < problem.topics(); ++topic)
    counts[topic] = sums[topic / 16 * 16 + topic % 4 * 4 + topic / 4 % 4];
  if (geometry_.active) counts.back() = total_score(device_.download(scores_.view()));
  return counts;
}

void Engine::count_document_draws() {
  batches_.for_each({doc_rows}, {}, [&](const BatchView& batch) {
    kernels_.topic_count_draws(batch.arrays[doc_rows], alpha_, topic_sums_);
  });
}

std::vector<double> draws_of(const Problem& problem, const Priors& priors,
                             std::span<const std::int64_t> counts) {
  // The tokens outside active sets are spread so thinly that all count as drawn from the prior.
  const double outside = static_cast<double>(counts.back()) / priors.alpha_total();
  std::vector<double> draws(problem.topics());
  for (std::size_t topic = 0; topic < draws.size(); ++topic)
    draws[topic] =
        (static_cast<double>(counts[topic]) + outside * priors.alpha[topic]) / fixed_scale(problem);
  return draws;
}

std::int64_t total_score(std::span<const std::int64_t> scores) {
  std::uint64_t total = 0;  // Unsigned, since the parts may wrap around.
  for (const std::int64_t score : scores) total += static_cast<std::uint64_t>(score);
  return static_cast<std::int64_t>(total);
}

double likelihood_of(const Problem& problem, const Priors& priors, Part part, std::int64_t score) {
  // The kernel leaves the documents' rows unnormalised. Each sums to its tokens plus the prior.
  double normalisers = 0;
  const double prior_total = priors.alpha_total();
  for (const auto [length, documents, held_out_tokens] : problem.lengths()) {
    normalisers += static_cast<double>(part == Part::training ? length * documents : held_out_tokens) *
                   host::exact_log(static_cast<float>(static_cast<double>(length) + prior_total));
  }
  return static_cast<double>(score) / score_scale(problem, part) - normalisers;
}

std::uint64_t sum_bytes(const Problem& problem) {
  const std::size_t tables = problem.options().method == TopicMethod::lda_cvb ? 2 : 1;
  return tables * summed_words(problem) * Geometry(problem.options()).sum_row_bytes();
}

std::string Engine::name() const {
  return fmt::format("{} ({})", device_.info().id, device_.info().name);
}

TopicRun Engine::run() const {
  return {.shape = variant_.tuning.target.shape,
          .shards = portion_.division.shards.size(),
          .resident_shards = plan_.resident_shards,
          .blocks = plan_.block_ends.size(),
          .active_slots = geometry_.active ? rows(Table::documents) * vector_slots : 0,
          .disk_bytes = batches_.disk_bytes()};
}

std::unique_ptr<Engine> make_engine(Device& device, const Problem& problem,
                                    const EngineOverrides& overrides) {
  const auto make = problem.active()                                      ? make_active_engine
                    : problem.collapsed()                                 ? make_collapsed_engine
                    : problem.options().method == TopicMethod::plsa_dense ? make_dense_engine
                                                                          : make_sparse_engine;
  std::unique_ptr<Engine> engine;
  device.within_free_memory([&] { engine = make(device, problem, overrides); });
  return engine;
}

}  // namespace equirun::topics
