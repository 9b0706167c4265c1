#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/data/store/spill.hpp"
#include "lib/workloads/terms/index/batch.hpp"
#include "lib/workloads/terms/index/header.hpp"
#include "lib/workloads/terms/index/memory_budget.hpp"
#include "lib/workloads/terms/index/seen_posts.hpp"
#include "lib/workloads/terms/index/vocabulary.hpp"

namespace equirun::terms {

/// The posts so far. Words and columns' values are numbered as they came, and not yet in byte order.
class Draft {
 public:
  struct Column {
    text::Lexicon values;
    store::Spill<std::uint32_t> codes;
  };
  /// Where a segment starts.
  struct Boundary {
    std::uint64_t post = 0;
    std::uint64_t token = 0;
  };
  struct TimeSpan {
    std::int64_t first = INT64_MAX;
    std::int64_t last = INT64_MIN;
  };

  Draft(const Settings& settings, MemoryBudget& budget);

  /// Takes a batch's posts but for its duplicates, and changes it; the caller then finishes its copies.
  /// `other_bytes` is the memory in use outside the draft. Throws InputError at a limit.
  void append(Batch& batch, std::uint64_t other_bytes);
  /// Ends the last segment, and frees what only append() needs.
  void close();

  [[nodiscard]] std::uint64_t posts() const { return texts.starts.size() - 1; }
  /// The most that it holds, spills apart, until `more` has been appended.
  [[nodiscard]] std::uint64_t peak_bytes(const Batch& more) const;

  Vocabulary vocabulary;
  store::SpilledRows<std::uint32_t> tokens;
  store::SpilledRows<char> texts;
  store::SpilledRows<char> ids;
  std::vector<Column> columns;
  store::Spill<io::TimeReadings> times;
  TimeSpan day_first_span;
  TimeSpan month_first_span;
  io::OrderEvidence date_order;
  store::Spill<std::uint32_t> duplicates;  ///< See IndexData.
  std::vector<Boundary> boundaries{{}};

 private:
  void number_words(Batch& batch);
  void remove_duplicates(Batch& batch);
  void cut_segments(const store::Rows<std::uint32_t>& more);
  void number_values(Batch::Column& more, text::Lexicon& values);

  MemoryBudget& budget_;
  std::optional<SeenPosts> seen_;
  std::vector<std::uint32_t> new_ids_;
};

}  // namespace equirun::terms
