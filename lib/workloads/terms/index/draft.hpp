#pragma once

#include <algorithm>
#include <cstdint>
#include <equirun/host_context.hpp>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/digest.hpp"
#include "lib/base/host_memory.hpp"
#include "lib/base/page_vector.hpp"
#include "lib/base/parallel.hpp"
#include "lib/data/store/spill.hpp"
#include "lib/workloads/terms/index/analyzer.hpp"
#include "lib/workloads/terms/index/files.hpp"

namespace equirun::terms {

/// Keeps indexing within the context's host_memory. Each stage claims what it needs in memory. Arrays that can spill
/// share the rest, and move to disk once they outgrow it.
class MemoryBudget {
 public:
  explicit MemoryBudget(const HostContext& context)
      : limit_bytes_(context.host_memory),
        threads_(thread_count(context.threads)),
        spills_(context.scratch) {}

  [[nodiscard]] store::SpillArea& spills() { return spills_; }
  [[nodiscard]] unsigned threads() const { return threads_; }

  /// Reserves memory for the whole build.
  void set_aside(std::uint64_t bytes) { fixed_bytes_ += bytes; }

  void end_reading() { reading_ = false; }

  /// Throws InputError unless `bytes` fit. For any thread.
  void require(std::uint64_t bytes) const {
    require_host_memory(fixed_bytes_ + bytes, limit_bytes_,
                        reading_ ? "; the posts still unread may need more" : "");
  }

  /// The same, and moves the spillable arrays to disk if they could not also grow by `spill_bytes`.
  void claim(std::uint64_t bytes, std::uint64_t spill_bytes = 0) {
    require(bytes);
    if (fixed_bytes_ + bytes + spills_.memory_bytes() + spill_bytes > target_bytes()) spills_.move_to_disk();
  }

  /// How many threads can each take `bytes` beside `shared_bytes`; at least one.
  [[nodiscard]] unsigned threads_for(std::uint64_t bytes, std::uint64_t shared_bytes) const {
    const std::uint64_t spare = target_bytes() - std::min(target_bytes(), fixed_bytes_ + shared_bytes);
    return static_cast<unsigned>(std::clamp<std::uint64_t>(spare / (bytes + 1), 1, threads_));
  }

 private:
  /// Without a limit, half of the machine is left to others and to the file cache.
  [[nodiscard]] std::uint64_t target_bytes() const {
    return limit_bytes_ != 0 ? limit_bytes_ : installed_memory_bytes() / 2;
  }

  std::uint64_t fixed_bytes_ = 16 << 20;  ///< The code, the libraries and the reader's buffers.
  std::uint64_t limit_bytes_;
  unsigned threads_;
  bool reading_ = true;
  store::SpillArea spills_;
};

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

/// An index under construction. Words and column values are numbered by first appearance, not yet in byte order.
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

/// Puts a closed draft's words and values in order, inverts it, and writes the index. It consumes the draft.
IndexSummary write_index(Draft& draft, const Settings& settings, MemoryBudget& budget,
                         const std::string& path);

}  // namespace equirun::terms
