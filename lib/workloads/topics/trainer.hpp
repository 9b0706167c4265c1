#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <variant>

#include "lib/base/page_vector.hpp"
#include "lib/base/parallel.hpp"
#include "lib/workloads/topics/problem.hpp"

namespace equirun::topics {

/// The state of training. Each has a column for each topic, except that with active sets the documents' three tables
/// have a row for each vector of slots.
enum class Table {
  documents,           ///< Alpha plus the expected counts; with active sets, just the counts.
  words,               ///< Beta plus the expected counts.
  inverse_totals,      ///< One row: the reciprocals of the words' column totals.
  shares,              ///< For each training pair, its distribution over the topics (gamma).
  previous_documents,  ///< For extrapolating: the counts before the last sweep.
  previous_words,
  active_topics  ///< The topic in each slot.
};

constexpr bool by_document(Table table) {
  return table != Table::words && table != Table::previous_words && table != Table::inverse_totals;
}

/// The word table that training starts from. Every document starts spread evenly over the topics.
struct Start {
  /// A row is its prior, plus `even`, plus `known` times its pseudo-counts.
  struct Fill {
    float even = 0;
    float known = 0;
  };
  struct Cell {
    std::uint32_t word;
    std::uint32_t topic;
    float count;
  };

  std::vector<Fill> words;  ///< Empty in inference, where the table is written instead.
  std::vector<Cell> cells;  ///< Added to those rows. No two are the same cell.
};

/// What is done to the tables before a sweep.
struct Step {
  std::uint32_t number = 0;  ///< The sweeps before this one.
  float momentum = 0;
  const Priors* priors = nullptr;  ///< New ones.
  float kept = 1;                  ///< The share of the documents' counts that annealing leaves.

  /// Whether active sets are chosen anew. They change most in the first sweeps.
  [[nodiscard]] bool selects() const { return number < 12 ? number % 3 == 0 : number % 5 == 2; }
};

/// Carries out sweeps, on a device, on a team or as the reference.
class Trainer {
 public:
  /// Doubles hold every trainer's numbers exactly, and floats are quicker.
  using Values = std::variant<std::span<float>, std::span<double>>;
  using ConstValues = std::variant<std::span<const float>, std::span<const double>>;

  explicit Trainer(const Problem& of) : problem(of) {}
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  virtual ~Trainer() = default;

  /// Copy whole rows from `first` on.
  virtual void read(Table table, std::size_t first, Values rows) = 0;
  virtual void write(Table table, std::size_t first, ConstValues rows) = 0;
  /// Whether any of these rows are kept in this process. Writing others does nothing.
  [[nodiscard]] virtual bool holds(Table /*table*/, Shard /*rows*/) const { return true; }
  /// Fills every table but the shares, with the problem's first priors.
  virtual void start(const Start& from) = 0;
  /// Call this after filling or writing the tables, and before the next sweep.
  virtual void prepare(const Priors& priors) = 0;

  /// May return before the sweeps are done. Those after the first follow `step`, but keep its priors.
  virtual void sweep(std::uint32_t count, Step step) = 0;
  virtual void finish() {}
  virtual double log_likelihood(Part part) = 0;
  /// For each topic, the expected tokens in the documents' or the words' table that came from its prior: see priors.cpp.
  virtual std::vector<double> prior_draws(Table table) = 0;

  /// For messages.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual TopicRun run() const { return {}; }
  [[nodiscard]] virtual Math math() const { return Math::exact; }

  /// The rows of a table that belong to these documents, or all of a table that has no rows by document.
  [[nodiscard]] Shard rows_of(Table table, Shard documents) const {
    const bool previous = table == Table::previous_documents || table == Table::previous_words;
    if ((previous && !problem.extrapolates()) || (table == Table::shares && !problem.collapsed()) ||
        (table == Table::active_topics && !problem.active()))
      return {0, 0};
    if (!by_document(table)) return {0, table == Table::inverse_totals ? 1 : problem.words()};
    return table == Table::shares ? problem.share_rows(documents) : problem.document_rows(documents);
  }
  [[nodiscard]] std::size_t rows(Table table) const { return rows_of(table, {0, problem.documents()}).end; }
  [[nodiscard]] std::size_t columns(Table table) const {
    return problem.active() && by_document(table) ? vector_slots : problem.topics();
  }
  /// How many rows the host handles at a time.
  [[nodiscard]] std::size_t piece_rows(Table table) const {
    return problem.piece_rows() * problem.topics() / columns(table);
  }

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
      write(table, first, std::span<const double>(piece));
    });
  }

  /// Calls visit(first row, its piece) for the pieces of a word table that the host holds whole.
  template <class Value, class Visit>
  void for_pieces(std::span<Value> table, const Visit& visit) const {
    const std::size_t most = problem.piece_rows() * problem.topics();
    for (std::size_t at = 0; at < table.size(); at += most)
      visit(at / problem.topics(), table.subspan(at, std::min(most, table.size() - at)));
  }

  /// Divides `count` rows into ranges, and calls task(first, end) for them in parallel.
  template <class Task>
  void for_rows(std::size_t count, std::size_t width, const Task& task) const {
    const std::size_t run = divide_up(1 << 19, width);
    parallel_for(divide_up(count, run), problem.context().threads,
                 [&](std::size_t index, unsigned /*worker*/) {
                   task(index * run, std::min((index + 1) * run, count));
                 });
  }

  const Problem& problem;

 private:
  template <class Visit>
  void in_pieces(Table table, const Visit& visit) const {
    const std::size_t step = std::min(piece_rows(table), rows(table));
    PageVector<double> piece(step * columns(table));
    for (std::size_t first = 0; first < rows(table); first += step)
      visit(first, std::span(piece).first(std::min(step, rows(table) - first) * columns(table)));
  }
};

}  // namespace equirun::topics
