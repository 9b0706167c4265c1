#include "lib/workloads/topics/device/engine.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/host_math.hpp"
#include "lib/base/require.hpp"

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
  return std::ldexp(1.0F, std::min(61 - static_cast<int>(std::bit_width(tokens)), 40));
}

std::size_t summed_words(const Problem& problem) {
  return problem.goal() == Goal::infer ? 0 : problem.words();
}

Demand with_tables(const Problem& problem, const Variant& variant, Demand demand) {
  const Geometry geometry(problem.options());
  // A dozen more rows hold the priors, the totals and the warm-up operands.
  demand.bytes += (problem.words() + problem.pseudo_counts().rows() + 12) * geometry.row_bytes() +
                  summed_words(problem) * geometry.sum_row_bytes() + carried_bytes(variant) + 2048;
  return demand;
}

/// A weight's logarithm lies within 2^7 of zero.
float score_scale(const Problem& problem, Part part) {
  return std::ldexp(1.0F, 62 - 7 - static_cast<int>(std::bit_width(problem.tokens(part))));
}

BatchArray array_of(Table table) {
  return table == Table::documents ? doc_rows : share_rows;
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
                  .asymmetric = options.learn_alpha ||
                                std::ranges::adjacent_find(alpha, std::not_equal_to()) != alpha.end(),
                  .frozen = problem.goal() == Goal::infer};
  variant.long_documents = long_documents(problem, {device, variant});
  return variant;
}

Engine::Engine(Device& device, const Problem& of, const EngineOverrides& overrides, Demand demand)
    : Trainer(of),
      device_(device),
      geometry_(of.options()),
      variant_(choose_variant(device, of, overrides.tuning)),
      portion_(overrides.portion ? *overrides.portion : Portion{{of, overrides.shards, overrides.blocks}}),
      plan_(make_plan(device, of, portion_, {geometry_, variant_.tuning}, with_tables(of, variant_, demand))),
      to_fixed_(fixed_scale(of)),
      kernels_(device, variant_, to_fixed_),
      words_(device, of.words(), geometry_.row_bytes(), variant_.split),
      word_sums_(device, summed_words(of), geometry_.sum_row_bytes(), variant_.split),
      pseudo_counts_(device, of.pseudo_counts().rows(), geometry_.row_bytes(), variant_.split),
      topic_sums_(device.allocate<std::byte>(geometry_.sum_row_bytes())),
      totals_(device.allocate<std::byte>(geometry_.row_bytes())),
      inverse_totals_(device.allocate<std::byte>(geometry_.row_bytes())),
      alpha_(device.allocate<std::byte>(geometry_.row_bytes())),
      beta_(device.allocate<std::byte>(geometry_.row_bytes())),
      scores_(device.allocate<std::int64_t>(Kernels::score_counters)),
      batches_(device, of, plan_, {device, variant_}) {
  device.zero(topic_sums_.view());
  used_ = make_row(1);
  for (std::size_t first = 0; first < of.pseudo_counts().rows(); first += of.piece_rows()) {
    const std::size_t count = std::min(of.piece_rows(), of.words() - first);
    pseudo_counts_.for_each_run(
        first, pad(of.pseudo_counts().values().subspan(first * of.topics(), count * of.topics()), 0),
        [&](Rows to, auto bytes) { device.write(to, bytes); });
  }
}

/// Converts rows to the device's precision and padded width. The result is valid until the next call.
template <class Value>
std::span<const std::byte> Engine::pad(std::span<const Value> rows, double padding) {
  const std::size_t topics = problem.topics();
  const std::size_t columns = geometry_.columns();
  padded_.resize(rows.size() / topics * geometry_.row_bytes());
  const auto fill = [&]<class Stored>(Stored* to) {
    for_rows(rows.size() / topics, [&](std::size_t row, std::size_t end) {
      for (; row < end; ++row) {
        std::transform(&rows[row * topics], &rows[row * topics] + topics, to + row * columns,
                       [](Value value) { return static_cast<Stored>(value); });
        std::fill_n(to + row * columns + topics, columns - topics, static_cast<Stored>(padding));
      }
    });
  };
  geometry_.doubles ? fill(reinterpret_cast<double*>(padded_.data()))
                    : fill(reinterpret_cast<float*>(padded_.data()));
  return padded_;
}

Buffer<std::byte> Engine::make_row(double value) {
  return device_.upload(pad<double>(std::vector(problem.topics(), value), 0));
}

void Engine::write(Table table, std::size_t first, std::span<const double> rows) {
  // The padding takes no share of any pair, since its inverse total is 0. Elsewhere it only has to be positive.
  const auto bytes = pad(rows, table == Table::inverse_totals || table == Table::shares ? 0 : 1);
  if (table == Table::words) {
    words_.for_each_run(first, bytes, [&](Rows to, auto part) { device_.write(to, part); });
  } else if (table == Table::inverse_totals) {
    device_.write(inverse_totals_.view(), bytes);
  } else {
    batches_.write(array_of(table), first, bytes);
  }
}

void Engine::read(Table table, std::size_t first, std::span<double> rows) {
  const std::size_t topics = problem.topics();
  padded_.resize(rows.size() / topics * geometry_.row_bytes());
  if (table == Table::words) {
    words_.for_each_run(first, std::span(padded_), [&](Rows from, auto part) { device_.read(from, part); });
  } else if (table == Table::inverse_totals) {
    device_.read(inverse_totals_.view(), padded_);
  } else {
    batches_.read(array_of(table), first, padded_);
  }
  const auto copy = [&](const auto* from) {
    for_rows(rows.size() / topics, [&](std::size_t row, std::size_t end) {
      for (; row < end; ++row) std::copy_n(from + row * geometry_.columns(), topics, &rows[row * topics]);
    });
  };
  geometry_.doubles ? copy(reinterpret_cast<double*>(padded_.data()))
                    : copy(reinterpret_cast<float*>(padded_.data()));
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
  device_.write(alpha_.view(), pad<double>(priors.alpha, 1));
  device_.write(beta_.view(), pad<double>(beta, 1));
}

void Engine::finalize_words(bool keep_sums) {
  for (std::size_t part = 0; part < words_.parts(); ++part)
    kernels_.topic_finalize({word_sums_.part(part),
                             {},
                             pseudo_counts_.part(part),
                             words_.part(part),
                             topic_sums_,
                             beta_,
                             keep_sums});
  kernels_.topic_invert(topic_sums_, used_, totals_, inverse_totals_, beta_total());
}

void Engine::sweep(std::uint32_t count) {
  for (; count > 0; --count) {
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
  const BatchArray tasks = part == Part::training ? doc_tasks : held_out_tasks;
  const BatchArray entries = part == Part::training ? doc_entries : held_out_entries;
  device_.zero(scores_.view());
  batches_.for_each({tasks, entries, doc_rows}, {}, [&](const BatchView& batch) {
    kernels_.topic_score(batch.side(tasks, entries), batch.arrays[doc_rows], words_, inverse_totals_, alpha_,
                         scores_, score_scale(problem, part));
  });
  return total_score(device_.download(scores_.view()));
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
  for (std::size_t document = 0; document < problem.documents(); ++document) {
    const double total = static_cast<double>(problem.tokens(Part::training, document)) + prior_total;
    normalisers +=
        static_cast<double>(problem.tokens(part, document)) * host::exact_log(static_cast<float>(total));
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
          .disk_bytes = batches_.disk_bytes()};
}

std::unique_ptr<Engine> make_engine(Device& device, const Problem& problem,
                                    const EngineOverrides& overrides) {
  const auto make = problem.collapsed()                                   ? make_collapsed_engine
                    : problem.options().method == TopicMethod::plsa_dense ? make_dense_engine
                                                                          : make_sparse_engine;
  std::unique_ptr<Engine> engine;
  device.within_free_memory([&] { engine = make(device, problem, overrides); });
  return engine;
}

}  // namespace equirun::topics
