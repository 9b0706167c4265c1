// The pairs of some shards, laid out for the kernels. See kernels_cl/topics/layout.cl.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "lib/workloads/topics/device/geometry.hpp"
#include "lib/workloads/topics/problem.hpp"

namespace equirun::topics {

/// Divides the corpus into shards of about equal work, depending only on it and on the size of a row. Their number is a
/// multiple of `step`, a power of two, unless `count` overrides it.
std::vector<Shard> cut_shards(const Problem& problem, std::size_t count = 0, std::size_t step = 1);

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

/// A Document of kernels_cl/topics/active/sets.cl.
struct SetHeader {
  std::uint32_t first;
  std::uint32_t vectors;
  float tokens;
  float spread;
};

/// The arrays of a batch of shards. A method leaves those that it does not need empty.
enum BatchArray : unsigned {
  word_tasks,
  word_entries,  ///< Their rows are documents, or pairs if the method stores shares.
  doc_tasks,
  doc_entries,
  held_out_tasks,  ///< By document, or with active sets by word.
  held_out_entries,
  long_rows,      ///< The documents with several tasks. The i-th is summed in slot i.
  whole_rows,     ///< A task for each document, over doc_entries.
  set_headers,    ///< A SetHeader for each document.
  set_topics,     ///< Of Table::active_topics.
  doc_rows,       ///< Of Table::documents.
  previous_rows,  ///< Of Table::previous_documents.
  share_rows,     ///< Of Table::shares.
  // The batches share one buffer on the device for each of these.
  scratch,  ///< Zero at first: the sums of long documents or of active sets, or the dense method's R phi.
  slot_inverses,  ///< The inverse total of each slot's topic.
  array_count
};

template <class T>
using PerArray = std::array<T, array_count>;

/// The size of a row in an array that holds a table.
std::size_t row_bytes(const Geometry& geometry, BatchArray array);

/// Lays out neighbouring shards, whose documents are then numbered from 0.
class Layout {
 public:
  using Sink = std::function<void(BatchArray, std::span<const std::byte>)>;

  Layout(const Problem& problem, std::span<const Shard> shards, Schedule schedule)
      : problem_(problem), shards_(shards), schedule_(schedule) {}

  [[nodiscard]] std::span<const Shard> shards() const { return shards_; }
  [[nodiscard]] std::size_t first_document() const { return shards_.front().first; }
  [[nodiscard]] std::size_t documents() const { return shards_.back().end - first_document(); }
  /// Where the batch's part of a table starts and ends in the whole.
  [[nodiscard]] Shard rows(BatchArray array) const;

  /// In bytes. The word tasks may take less.
  [[nodiscard]] PerArray<std::size_t> sizes() const;
  /// Builds the tasks and entries by word and then by document, so that the host never holds both.
  void build(unsigned threads, const Sink& sink) const;

 private:
  [[nodiscard]] bool dense() const { return problem_.options().method == TopicMethod::plsa_dense; }
  [[nodiscard]] bool has_word_side() const {
    return problem_.active() || (problem_.goal() != Goal::infer && !dense());
  }
  [[nodiscard]] bool has_whole_rows() const { return problem_.collapsed() || dense() || problem_.active(); }
  [[nodiscard]] bool has_slots() const { return !has_whole_rows() && !schedule_.in_order; }
  [[nodiscard]] std::size_t pairs(Part part, Shard documents) const {
    return problem_.pairs_before(part, documents.end) - problem_.pairs_before(part, documents.first);
  }
  [[nodiscard]] Shard all() const { return {first_document(), shards_.back().end}; }
  [[nodiscard]] std::size_t word_task_bound(Part part) const;
  void build_by_document(Part part, unsigned threads, const Sink& sink) const;
  void build_by_word(Part part, unsigned threads, const Sink& sink) const;
  void build_headers(const Sink& sink) const;

  const Problem& problem_;
  std::span<const Shard> shards_;
  Schedule schedule_;
};

}  // namespace equirun::topics
