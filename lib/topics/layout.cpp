#include "lib/topics/layout.hpp"

#include <algorithm>
#include <bit>

#include "lib/support/arithmetic.hpp"
#include "lib/support/parallel.hpp"

namespace equirun::topics {

namespace {

// The longest float sums. Most documents fit in one, and so need no atomics.
constexpr std::uint32_t document_segment = 1024;
constexpr std::uint32_t word_segment = 256;

// The cpu shape reads and prefetches up to two bunches past a row's end.
constexpr std::size_t entry_padding = 2 * 64;

Side side_of(std::size_t pairs) {
  Side side;
  side.entry_storage = std::make_unique_for_overwrite<Entry[]>(pairs + entry_padding);
  side.entries = {side.entry_storage.get(), pairs + entry_padding};
  std::fill_n(side.entries.begin() + static_cast<std::ptrdiff_t>(pairs), entry_padding, Entry{});
  return side;
}

/// Calls visit(task) for each segment of `row`.
template <class Visit>
void for_each_segment(const Task& row, std::uint32_t segment, const Visit& visit) {
  for (std::uint32_t done = 0; done < row.length; done += segment) {
    visit(Task{row.row, row.begin + done, std::min(segment, row.length - done), row.slot});
  }
}

void mark_end(std::span<Entry> entries, const Task& segment) {
  float& count = entries[segment.begin + segment.length - 1].count;
  count = -count;
}

/// Orders tasks by falling `rank`, which leads with the length, and fills their last group with empty ones.
template <class Rank>
void arrange(std::vector<Task>& tasks, std::size_t tasks_per_group, const Rank& rank) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> order(tasks.size());
  for (std::uint32_t index = 0; index < tasks.size(); ++index) order[index] = {~rank(tasks[index]), index};
  std::sort(order.begin(), order.end());
  std::vector<Task> arranged(round_up(tasks.size(), tasks_per_group), Task{});
  for (std::size_t index = 0; index < order.size(); ++index) arranged[index] = tasks[order[index].second];
  tasks = std::move(arranged);
}

}  // namespace

std::vector<Shard> cut_shards(const Corpus& corpus, std::size_t count) {
  // A document's row takes about the memory of 16 pairs.
  const auto work_before = [&](std::size_t document) { return corpus.offsets[document] + 16 * document; };
  const std::uint64_t work = work_before(corpus.documents());
  // Sixteen lets a run fit in a tenth of its memory. Beyond that, shards are as large as a GPU's cache likes.
  constexpr std::size_t least_count = 16;
  constexpr std::uint64_t most_work = 1 << 23;
  if (count == 0) count = round_up(divide_up(work, most_work), least_count);

  std::vector<Shard> shards;
  std::size_t end = 0;
  for (std::size_t index = 1; index <= count; ++index) {
    const std::size_t first = end;
    while (work_before(end) < work / count * index + work % count * index / count) ++end;
    if (end > first) shards.push_back({first, end});
  }
  return shards;
}

SideSize Layout::size_by_document(Part part) const {
  if (problem_.tokens(part) == 0) return {};
  SideSize size{.entries = entry_padding};
  for (std::size_t index = 0; index < documents(); ++index) {
    const std::uint32_t length = problem_.pairs(part, first_document() + index);
    const std::size_t tasks =
        schedule_.whole_rows ? std::min(length, 1U) : divide_up(length, document_segment);
    size.entries += length;
    size.tasks += tasks;
    size.long_rows += tasks > 1 ? 1 : 0;
  }
  size.tasks = round_up(size.tasks, schedule_.tasks_per_group);
  return size;
}

SideSize Layout::size_by_word() const {
  SideSize size{.entries = entry_padding};
  for (const Shard& shard : shards_) {
    std::size_t pairs = 0;
    for (std::size_t document = shard.first; document < shard.end; ++document) {
      pairs += problem_.pairs(Part::training, document);
    }
    size.entries += pairs;
    size.tasks +=
        round_up(std::min(pairs, problem_.words() + pairs / word_segment), schedule_.tasks_per_group);
  }
  if (schedule_.whole_rows) size.tasks = std::min(size.tasks, problem_.words());
  return size;
}

Side Layout::by_document(Part part, unsigned threads) const {
  if (problem_.tokens(part) == 0) return {};
  std::vector<Task> rows;
  std::size_t pairs = 0;
  for (std::uint32_t row = 0; row < documents(); ++row) {
    const std::uint32_t length = problem_.pairs(part, first_document() + row);
    if (length > 0) rows.push_back({row, narrow<std::uint32_t>(pairs), length, Task::in_place});
    pairs += length;
  }

  Side side = side_of(pairs);
  parallel_for_each(rows.size(), threads, [&](std::size_t index) {
    Entry* next = &side.entries[rows[index].begin];
    problem_.for_each_pair(part, first_document() + rows[index].row, [&](auto word, auto count) {
      *next++ = {word, static_cast<float>(count)};
    });
    for_each_segment(rows[index], document_segment,
                     [&](const Task& segment) { mark_end(side.entries, segment); });
  });

  if (schedule_.whole_rows) {
    side.tasks = std::move(rows);
    return side;
  }
  for (Task row : rows) {
    if (row.length > document_segment) {
      row.slot = narrow<std::uint32_t>(side.long_rows.size());
      side.long_rows.push_back(row.row);
    }
    for_each_segment(row, document_segment, [&](const Task& segment) { side.tasks.push_back(segment); });
  }
  arrange(side.tasks, schedule_.tasks_per_group, [](const Task& task) { return std::uint64_t{task.length}; });
  return side;
}

Side Layout::by_word(unsigned threads) const {
  // A counting sort by word, then shard, then document.
  const std::size_t words = problem_.words();
  std::vector<std::vector<std::uint32_t>> lengths(shards_.size());
  std::vector<std::vector<std::uint32_t>> cursors(shards_.size());
  parallel_for(shards_.size(), threads, [&](std::size_t shard, unsigned /*worker*/) {
    lengths[shard].resize(words);
    cursors[shard].resize(words);
    for (std::size_t document = shards_[shard].first; document < shards_[shard].end; ++document) {
      problem_.for_each_pair(Part::training, document, [&](auto word, auto) { ++lengths[shard][word]; });
    }
  });

  std::vector<Task> rows;
  std::size_t pairs = 0;
  for (std::uint32_t word = 0; word < words; ++word) {
    const auto begin = narrow<std::uint32_t>(pairs);
    for (std::size_t shard = 0; shard < shards_.size(); ++shard) {
      cursors[shard][word] = narrow<std::uint32_t>(pairs);
      pairs += lengths[shard][word];
    }
    if (pairs > begin) rows.push_back({word, begin, narrow<std::uint32_t>(pairs - begin), word});
  }

  Side side = side_of(pairs);
  std::vector<std::vector<Task>> segments(shards_.size());
  parallel_for(shards_.size(), threads, [&](std::size_t shard, unsigned /*worker*/) {
    std::vector<std::uint32_t>& cursor = cursors[shard];
    for (std::size_t document = shards_[shard].first; document < shards_[shard].end; ++document) {
      const auto row = narrow<std::uint32_t>(document - first_document());
      problem_.for_each_pair(Part::training, document, [&](auto word, auto count) {
        side.entries[cursor[word]++] = {row, static_cast<float>(count)};
      });
    }
    for (std::uint32_t word = 0; word < words; ++word) {
      const std::uint32_t length = lengths[shard][word];
      for_each_segment({word, cursor[word] - length, length, word}, word_segment, [&](const Task& segment) {
        mark_end(side.entries, segment);
        if (!schedule_.whole_rows) segments[shard].push_back(segment);
      });
    }
    // Neighbouring teams get words of like frequency in the same documents, and so share those rows in cache.
    arrange(segments[shard], schedule_.tasks_per_group, [&](const Task& task) {
      const std::uint64_t frequency = std::bit_width(lengths[shard][task.row]);
      const std::uint64_t place = task.length == word_segment ? side.entries[task.begin].row : 0;
      return std::uint64_t{task.length} << 48 | frequency << 32 | place;
    });
  });

  if (schedule_.whole_rows) side.tasks = std::move(rows);
  for (const std::vector<Task>& tasks : segments)
    side.tasks.insert(side.tasks.end(), tasks.begin(), tasks.end());
  return side;
}

}  // namespace equirun::topics
