#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "lib/base/page_vector.hpp"
#include "lib/base/parallel.hpp"
#include "lib/workloads/topics/problem.hpp"

namespace equirun::topics {

/// The state of training. Each has a column for each topic.
enum class Table {
  documents,       ///< Alpha plus the expected counts.
  words,           ///< Beta plus the expected counts.
  inverse_totals,  ///< One row: the reciprocals of the words' column totals.
  shares           ///< For each training pair, its distribution over the topics (gamma).
};

/// Carries out sweeps, on a device, on a team or as the reference.
class Trainer {
 public:
  explicit Trainer(const Problem& of) : problem(of) {}
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  virtual ~Trainer() = default;

  /// Copy whole rows from `first` on. They are doubles, which hold every trainer's numbers exactly.
  virtual void read(Table table, std::size_t first, std::span<double> rows) = 0;
  virtual void write(Table table, std::size_t first, std::span<const double> rows) = 0;
  /// Whether any of these rows are kept in this process. Writing others does nothing.
  [[nodiscard]] virtual bool holds(Table /*table*/, Shard /*rows*/) const { return true; }
  /// Call this after writing the tables, and before the next sweep.
  virtual void prepare(const Priors& priors) = 0;

  /// May return before the sweeps are done.
  virtual void sweep(std::uint32_t count) = 0;
  virtual void finish() {}
  virtual double log_likelihood(Part part) = 0;

  /// For messages.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual TopicRun run() const { return {}; }
  [[nodiscard]] virtual Math math() const { return Math::exact; }

  /// The rows of a table that belong to these documents, or all of a table that has no rows by document.
  [[nodiscard]] Shard rows_of(Table table, Shard documents) const {
    if (table == Table::documents) return documents;
    if (table != Table::shares) return {0, table == Table::words ? problem.words() : 1};
    if (!problem.collapsed()) return {0, 0};
    return {problem.pairs_before(Part::training, documents.first),
            problem.pairs_before(Part::training, documents.end)};
  }
  [[nodiscard]] std::size_t rows(Table table) const { return rows_of(table, {0, problem.documents()}).end; }

  /// Reads a table in pieces, and calls visit(first, rows) for each.
  template <class Visit>
  void read_all(Table table, const Visit& visit) {
    in_pieces(table, [&](std::size_t first, std::span<double> piece) {
      read(table, first, piece);
      visit(first, piece);
    });
  }

  /// Writes a table in pieces, each of which fill(first, rows) computes.
  template <class Fill>
  void write_all(Table table, const Fill& fill) {
    in_pieces(table, [&](std::size_t first, std::span<double> piece) {
      fill(first, piece);
      write(table, first, piece);
    });
  }

  /// Divides `count` rows into ranges, and calls task(first, end) for them in parallel.
  template <class Task>
  void for_rows(std::size_t count, const Task& task) const {
    const std::size_t run = divide_up(1 << 16, problem.topics());
    parallel_for(divide_up(count, run), problem.context().threads,
                 [&](std::size_t index, unsigned /*worker*/) {
                   task(index * run, std::min((index + 1) * run, count));
                 });
  }

  const Problem& problem;

 private:
  template <class Visit>
  void in_pieces(Table table, const Visit& visit) const {
    const std::size_t step = std::min(problem.piece_rows(), rows(table));
    PageVector<double> piece(step * problem.topics());
    for (std::size_t first = 0; first < rows(table); first += step)
      visit(first, std::span(piece).first(std::min(step, rows(table) - first) * problem.topics()));
  }
};

}  // namespace equirun::topics
