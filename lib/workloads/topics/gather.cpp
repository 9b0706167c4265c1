// Reads the result out of a trainer.
#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <numeric>

#include "lib/data/corpus/windows.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun::topics {

namespace {

/// Reads a table in pieces, adds each to `digest`, and calls visit(first row, values). Returns it if it is `kept`.
template <class Visit>
HostArray<float> read_pieces(Trainer& trainer, Table table, bool kept, Digest& digest, const Visit& visit) {
  const std::size_t rows = trainer.rows(table);
  const std::size_t columns = trainer.columns(table);
  const std::size_t step = std::min(trainer.piece_rows(table), rows);
  HostArray<float> values;
  if (by_document(table) && kept && trainer.problem.result_on_disk())
    values.move_to_disk(trainer.problem.context().scratch);
  values.resize((kept ? rows : step) * columns);
  // The digest takes one thread, so it overlaps the next read if that goes elsewhere.
  const bool overlaps =
      kept && rows > step && !values.on_disk() && thread_count(trainer.problem.context().threads) > 1;
  std::future<void> digested;
  for (std::size_t first = 0; first < rows; first += step) {
    const std::size_t at = kept ? first * columns : 0;
    const std::span piece(&values[at], std::min(step, rows - first) * columns);
    trainer.read(table, first, piece);
    if (digested.valid()) digested.get();
    if (overlaps) {
      digested = std::async(std::launch::async, [&digest, piece] { digest.add_values(piece); });
    } else {
      digest.add_values(piece);
    }
    visit(first, piece);
    values.release(at, piece.size());
  }
  if (digested.valid()) digested.get();
  values.resize(kept ? rows * columns : 0);
  return values;
}

void require_total(const Trainer& trainer, std::string_view owners, double found, double expected,
                   double tolerance) {
  if (std::abs(found - expected) <= tolerance * expected) return;
  throw DeviceError(
      fmt::format("{} computed wrongly: the {}' weights add up to {}, not {}; try 'equirun check'{}",
                  trainer.name(), owners, found, expected,
                  trainer.problem.options().resume ? ", also where the checkpoint was written" : ""));
}

Matrix gather_dense(Trainer& trainer, Table table, bool kept, double expected, double tolerance,
                    Digest& digest) {
  const std::size_t columns = trainer.columns(table);
  std::atomic<double> found = 0;
  HostArray<float> values =
      read_pieces(trainer, table, kept, digest, [&](std::size_t, std::span<const float> piece) {
        trainer.for_rows(piece.size() / columns, columns, [&](std::size_t first, std::size_t end) {
          found += std::transform_reduce(piece.data() + first * columns, piece.data() + end * columns, 0.0,
                                         std::plus(), [](float value) { return double{value}; });
        });
      });
  require_total(trainer, table == Table::words ? "words" : "documents", found, expected, tolerance);
  return {kept ? trainer.rows(table) : 0, columns, std::move(values)};
}

DocumentTopics gather_active(Trainer& trainer, const Priors& priors, bool kept, Digest& digest) {
  const Problem& problem = trainer.problem;
  DocumentTopics::ActiveSets sets{.alpha = priors.alpha};
  if (kept && problem.result_on_disk()) sets.topics.move_to_disk(problem.context().scratch);
  sets.topics.resize(kept ? trainer.rows(Table::active_topics) * vector_slots : 0);
  read_pieces(trainer, Table::active_topics, false, digest,
              [&](std::size_t first, std::span<const float> piece) {
                if (!kept) return;
                std::ranges::transform(piece, &sets.topics[first * vector_slots],
                                       [](float topic) { return static_cast<std::uint16_t>(topic); });
                sets.topics.release(first * vector_slots, piece.size());
              });
  sets.counts = read_pieces(trainer, Table::documents, kept, digest, [](auto...) {});

  const std::size_t documents = kept ? problem.documents() : 0;
  for (std::size_t document = 0; document <= documents; ++document)
    sets.offsets.push_back(problem.vectors_before(document) * vector_slots);
  sets.spreads.resize(documents);
  const double alpha_total = priors.alpha_total();
  corpus::for_each_window(sets.offsets, sets.counts, [&](std::size_t first, std::size_t end) {
    parallel_for_each(end - first, problem.context().threads, [&](std::size_t index) {
      const std::size_t document = first + index;
      const auto tokens = static_cast<double>(problem.tokens(Part::training, document));
      double held = 0;
      double other_priors = alpha_total;
      for (std::size_t slot = sets.offsets[document]; slot < sets.offsets[document + 1]; ++slot) {
        held += sets.counts[slot];
        other_priors -= priors.alpha[sets.topics[slot]];
      }
      // Each pair's share of a slot is rounded to 2^-29 of the document, or finer.
      const double rounding = 0x1p-30 * problem.pairs(Part::training, document) *
                              static_cast<double>(sets.offsets[document + 1] - sets.offsets[document]);
      if (!(held <= tokens)) require_total(trainer, "documents", held, tokens, 1e-3 + rounding);
      sets.spreads[document] =
          static_cast<float>(1 + std::max(tokens - held, 0.0) / std::max(other_priors, alpha_total / 1024));
    });
    sets.topics.release();
  });
  return DocumentTopics(std::move(sets));
}

}  // namespace

Matrix gather_words(Trainer& trainer, const Priors& priors, Digest& digest) {
  const Problem& problem = trainer.problem;
  const double expected = static_cast<double>(problem.tokens(Part::training)) + problem.pseudo_count_total() +
                          priors.beta * static_cast<double>(problem.topics() * problem.words());
  return gather_dense(trainer, Table::words, true, expected, 1e-3, digest);
}

DocumentTopics gather_documents(Trainer& trainer, const Priors& priors, Digest& digest) {
  const Problem& problem = trainer.problem;
  const bool kept = problem.ranks().rank() == 0;
  if (problem.active()) return gather_active(trainer, priors, kept, digest);
  // cvb and cvb0 sum a document sequentially, so their rounding error can grow with its length.
  std::uint32_t chain = 0;
  for (std::size_t document = 0; problem.collapsed() && document < problem.documents(); ++document)
    chain = std::max(chain, problem.pairs(Part::training, document));
  const double expected = static_cast<double>(problem.tokens(Part::training)) +
                          priors.alpha_total() * static_cast<double>(problem.documents());
  return gather_dense(trainer, Table::documents, kept, expected, 1e-3 + chain * 0x1p-23, digest);
}

}  // namespace equirun::topics
