// The pairs of some shards, laid out for the kernels. See kernels_cl/topics/layout.cl.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "lib/topics/problem.hpp"

namespace equirun::topics {

/// A run of documents. Float sums never cross a shard's boundary, so the bits depend on where those lie.
struct Shard {
  std::size_t first;
  std::size_t end;
};

/// Shards of about equal work, chosen by the corpus alone. `count` overrides their number, for measuring.
std::vector<Shard> cut_shards(const Corpus& corpus, std::size_t count = 0);

struct Entry {
  std::uint32_t row;
  float count;
};

struct Task {
  static constexpr std::uint32_t in_place = ~0U;

  std::uint32_t row;
  std::uint32_t begin;
  std::uint32_t length;
  std::uint32_t slot;
};

/// What a shape asks of the tasks.
struct Schedule {
  bool whole_rows;  ///< A task for each row, in order; or else one for each segment, a group's longest first.
  std::size_t tasks_per_group;
};

/// The pairs by document, or by word.
struct Side {
  std::unique_ptr<Entry[]> entry_storage;  // Not a vector, so that the threads that fill it touch it first.
  std::span<Entry> entries;
  std::vector<Task> tasks;
  /// By document: those with several tasks, which add up in the slot of the same index.
  std::vector<std::uint32_t> long_rows;
};

/// At least as much as a Side takes.
struct SideSize {
  std::size_t entries = 0;
  std::size_t tasks = 0;
  std::size_t long_rows = 0;
};

/// Lays out neighbouring shards, whose documents are then numbered from 0.
class Layout {
 public:
  Layout(const Problem& problem, std::span<const Shard> shards, Schedule schedule)
      : problem_(problem), shards_(shards), schedule_(schedule) {}

  [[nodiscard]] std::size_t first_document() const { return shards_.front().first; }
  [[nodiscard]] std::size_t documents() const { return shards_.back().end - first_document(); }

  [[nodiscard]] SideSize size_by_document(Part part) const;
  [[nodiscard]] SideSize size_by_word() const;
  [[nodiscard]] Side by_document(Part part, unsigned threads) const;
  [[nodiscard]] Side by_word(unsigned threads) const;

 private:
  const Problem& problem_;
  std::span<const Shard> shards_;
  Schedule schedule_;
};

}  // namespace equirun::topics
