#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/base/digest.hpp"
#include "lib/base/page_vector.hpp"
#include "lib/data/store/spill.hpp"
#include "lib/workloads/terms/index/batch.hpp"
#include "lib/workloads/terms/index/header.hpp"
#include "lib/workloads/terms/index/memory_budget.hpp"
#include "lib/workloads/terms/index/vocabulary.hpp"

namespace equirun::terms {

/// Finds duplicates by a 128-bit hash of each post's words. Among 2^32 posts, the chance of a false one is 2^-65.
class SeenPosts {
 public:
  /// Adds posts, and lists those to keep: the ones without words, or whose words no earlier post has.
  std::vector<std::size_t> add(const store::Rows<std::uint32_t>& tokens);
  /// The most memory that it holds until `more` posts have been added.
  [[nodiscard]] std::size_t peak_bytes(std::size_t more) const;

 private:
  [[nodiscard]] std::size_t slots_for(std::size_t more) const;
  bool insert(Hash128 hash);

  PageVector<Hash128> slots_;  ///< Linear probing; at most three quarters full, and zero where vacant.
  std::size_t size_ = 0;
  std::vector<std::uint32_t> words_;
  std::vector<Hash128> hashes_;
};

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

  /// Appends a batch's posts, except duplicates. It changes the batch, whose copies the caller must then finish.
  /// `other_bytes` is the memory in use outside the draft. Throws InputError at a limit.
  void append(Batch& batch, std::uint64_t other_bytes);
  /// Ends the last segment, and frees what only append() needs.
  void close();

  [[nodiscard]] std::uint64_t posts() const { return texts.starts.size() - 1; }
  /// The most memory that it needs while `more` is appended, not counting the arrays that can spill.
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

/// Puts a closed draft's words and values in order, inverts it, and writes the index. It uses the draft up.
IndexSummary write_index(Draft& draft, const Settings& settings, MemoryBudget& budget,
                         const std::string& path);

}  // namespace equirun::terms
