#include "lib/topics/layout.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include "lib/kernels/host_math.hpp"
#include "lib/support/arithmetic.hpp"
#include "lib/support/parallel.hpp"

namespace equirun::topics {

namespace {

// The longest float sum. Most documents fit in one, and so need no atomics.
constexpr std::uint32_t longest_segment = 1024;
// What a word's segments hold on average, at most.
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

/// Calls visit(task) for each segment of a run of pairs.
template <class Visit>
void for_each_segment(const Task& run, const Visit& visit) {
  for (std::uint32_t done = 0; done < run.length; done += longest_segment) {
    visit(Task{run.row, run.begin + done, std::min(longest_segment, run.length - done), run.slot});
  }
}

/// Cuts a word's pairs in a shard, whose documents are `rows`, into a power of two of equal stretches.
/// Words of like frequency so get the same stretches, and a group that takes them reads each document once.
/// Calls visit(task, stretch), where `stretch` is the number of stretches plus this one's index.
template <class Visit>
void for_each_word_segment(Task run, std::span<const Entry> entries, Shard rows, const Visit& visit) {
  const std::size_t stretches = std::bit_ceil(divide_up(run.length, word_segment));
  const Entry* const end = entries.data() + run.begin + run.length;
  for (std::size_t index = 0; index < stretches; ++index, run.begin += run.length) {
    const std::size_t bound = rows.first + (rows.end - rows.first) * (index + 1) / stretches;
    const Entry* const first = entries.data() + run.begin;
    const Entry* const next =
        index + 1 == stretches
            ? end
            : std::partition_point(first, end, [&](const Entry& entry) { return entry.row < bound; });
    run.length = narrow<std::uint32_t>(next - first);
    for_each_segment(run, [&](const Task& segment) { visit(segment, stretches + index); });
  }
}

void mark_end(std::span<Entry> entries, const Task& segment) {
  float& count = entries[segment.begin + segment.length - 1].count;
  count = -count;
}

/// A task, and where it goes: higher kinds first, and within a kind the longer.
struct Ranked {
  std::size_t kind;
  Task task;
};

/// Fills whole groups, the last with empty tasks, and puts each group's longest tasks first.
std::vector<Task> arrange(std::vector<Ranked> ranked, std::size_t tasks_per_group) {
  std::sort(ranked.begin(), ranked.end(), [](const Ranked& a, const Ranked& b) {
    return std::tie(a.kind, a.task.length, b.task.begin) > std::tie(b.kind, b.task.length, a.task.begin);
  });
  std::vector<Task> tasks(round_up(ranked.size(), tasks_per_group), Task{});
  std::transform(ranked.begin(), ranked.end(), tasks.begin(), [](const Ranked& each) { return each.task; });
  for (Task* group = tasks.data(); group != tasks.data() + tasks.size(); group += tasks_per_group) {
    std::sort(group, group + tasks_per_group,
              [](const Task& a, const Task& b) { return a.length > b.length; });
  }
  return tasks;
}

/// Frequent words keep a GPU's cores busy and rare ones its memory, so they are best run side by side.
void shuffle_groups(std::vector<Task>& tasks, std::size_t tasks_per_group) {
  for (std::size_t group = 1; group < tasks.size() / tasks_per_group; ++group) {
    const std::size_t other = host::random_bits(0, 0, group).word[0] % (group + 1);
    Task* const first = tasks.data() + group * tasks_per_group;
    if (other != group)
      std::swap_ranges(first, first + tasks_per_group, tasks.data() + other * tasks_per_group);
  }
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
        schedule_.whole_rows ? std::min(length, 1U) : divide_up(length, longest_segment);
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
    // A word has under two stretches for each `word_segment` pairs, and a crowded stretch is cut again.
    size.tasks +=
        round_up(std::min(pairs, problem_.words() + 2 * pairs / word_segment + pairs / longest_segment),
                 schedule_.tasks_per_group);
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
    for_each_segment(rows[index], [&](const Task& segment) { mark_end(side.entries, segment); });
  });

  if (schedule_.whole_rows) {
    side.tasks = std::move(rows);
    return side;
  }
  std::vector<Ranked> ranked;
  for (Task row : rows) {
    if (row.length > longest_segment) {
      row.slot = narrow<std::uint32_t>(side.long_rows.size());
      side.long_rows.push_back(row.row);
    }
    for_each_segment(row, [&](const Task& segment) { ranked.push_back({0, segment}); });
  }
  side.tasks = arrange(std::move(ranked), schedule_.tasks_per_group);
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
    const Shard shard_rows{shards_[shard].first - first_document(), shards_[shard].end - first_document()};
    std::vector<Ranked> ranked;
    for (std::uint32_t word = 0; word < words; ++word) {
      const std::uint32_t length = lengths[shard][word];
      for_each_word_segment({word, cursor[word] - length, length, word}, side.entries, shard_rows,
                            [&](const Task& segment, std::size_t stretch) {
                              mark_end(side.entries, segment);
                              if (!schedule_.whole_rows) ranked.push_back({stretch, segment});
                            });
    }
    segments[shard] = arrange(std::move(ranked), schedule_.tasks_per_group);
    // The launch should end on short tasks.
    if (shard + 1 < shards_.size()) shuffle_groups(segments[shard], schedule_.tasks_per_group);
  });

  if (schedule_.whole_rows) side.tasks = std::move(rows);
  for (const std::vector<Task>& tasks : segments)
    side.tasks.insert(side.tasks.end(), tasks.begin(), tasks.end());
  return side;
}

}  // namespace equirun::topics
