#include "lib/workloads/topics/device/layout.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "lib/base/arithmetic.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/page_vector.hpp"
#include "lib/base/parallel.hpp"

namespace equirun::topics {

namespace {

// The longest float sum. Most documents fit in one, and so need no atomics.
constexpr std::uint32_t longest_segment = 1024;
// What a word's segments hold on average, at most.
constexpr std::uint32_t word_segment = 256;

// The cpu shape reads and prefetches up to two chunks past a row's end.
constexpr std::size_t entry_padding = 2 * 64;

/// Initialises only the padding, so that the page faults happen on the threads that fill the rest.
PageVector<Entry> entries_for(std::size_t pairs) {
  PageVector<Entry> entries(pairs + entry_padding);
  std::fill_n(&entries[pairs], entry_padding, Entry{});
  return entries;
}

template <class Values>
std::span<const std::byte> bytes_of(const Values& values) {
  return std::as_bytes(std::span(values));
}

/// Calls visit(task) for each segment of a run of pairs.
template <class Visit>
void for_each_segment(const Task& run, const Visit& visit) {
  for (std::uint32_t done = 0; done < run.length; done += longest_segment) {
    visit(Task{run.row, run.begin + done, std::min(longest_segment, run.length - done), run.slot});
  }
}

/// Divides the shard's `rows` into 2^n equal intervals, and a word's pairs with them. Words of similar frequency get the
/// same intervals, so a work-group that takes them reads each document once. Calls visit(task, interval), where
/// `interval` is the number of intervals plus this one's index.
template <class Visit>
void for_each_word_segment(Task run, std::span<const Entry> entries, Shard rows, const Visit& visit) {
  const std::size_t intervals = std::bit_ceil(divide_up(run.length, word_segment));
  const Entry* const end = entries.data() + run.begin + run.length;
  for (std::size_t index = 0; index < intervals; ++index, run.begin += run.length) {
    const std::size_t bound = rows.first + (rows.end - rows.first) * (index + 1) / intervals;
    const Entry* const first = entries.data() + run.begin;
    const Entry* const next =
        index + 1 == intervals
            ? end
            : std::partition_point(first, end, [&](const Entry& entry) { return entry.row < bound; });
    run.length = narrow<std::uint32_t>(next - first);
    for_each_segment(run, [&](const Task& segment) { visit(segment, intervals + index); });
  }
}

void mark_end(std::span<Entry> entries, const Task& segment) {
  float& count = entries[segment.begin + segment.length - 1].count;
  count = -count;
}

/// A task with its sort key: higher kinds go first, and within a kind longer tasks.
struct Ranked {
  std::size_t kind;
  Task task;
};

/// Sorts the tasks into work-groups, pads the last with empty tasks, and puts each group's longest first.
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

/// Frequent words are compute-bound on a GPU and rare ones memory-bound, so it pays to mix them.
void shuffle_groups(std::vector<Task>& tasks, std::size_t tasks_per_group) {
  for (std::size_t group = 1; group < tasks.size() / tasks_per_group; ++group) {
    const std::size_t other = host::random_bits(0, 0, group).word[0] % (group + 1);
    Task* const first = tasks.data() + group * tasks_per_group;
    if (other != group)
      std::swap_ranges(first, first + tasks_per_group, tasks.data() + other * tasks_per_group);
  }
}

}  // namespace

std::vector<Shard> cut_shards(const Problem& problem, std::size_t count, std::size_t step) {
  const Corpus& corpus = problem.corpus();
  // A document's row takes about the memory of 16 pairs.
  const auto work_before = [&](std::size_t document) { return corpus.offsets[document] + 16 * document; };
  const std::uint64_t work = work_before(corpus.documents());
  // With 16 shards, a streamed run needs about a tenth of the memory. The largest size suits a GPU's cache.
  constexpr std::size_t least_count = 16;
  std::uint64_t most_work = 1 << 23;
  // A shard's shares must fit in the smallest buffer limit that OpenCL allows.
  const std::size_t row_bytes = Geometry(problem.options()).row_bytes();
  if (problem.collapsed()) most_work = (96 << 20) / row_bytes;

  const auto cut = [&](std::size_t parts) {
    std::vector<Shard> shards;
    std::size_t end = 0;
    for (std::size_t index = 1; index <= parts; ++index) {
      const std::size_t first = end;
      while (work_before(end) < work / parts * index + work % parts * index / parts) ++end;
      if (end > first) shards.push_back({first, end});
    }
    return shards;
  };
  if (count != 0) return cut(count);

  // And so must the documents' rows, which outweigh their pairs when there are many topics.
  const std::size_t most_documents = problem.active() ? SIZE_MAX : (128 << 20) / row_bytes;
  const auto documents_of = [](Shard shard) { return shard.end - shard.first; };
  for (count = divide_up(work, most_work);;) {
    count = round_up(count, std::max(least_count, step));
    std::vector<Shard> shards = cut(count);
    const std::size_t largest = documents_of(std::ranges::max(shards, {}, documents_of));
    if (largest <= most_documents) return shards;
    count = divide_up(count * largest, most_documents);
  }
}

std::size_t row_bytes(const Geometry& geometry, BatchArray array) {
  if (!geometry.active) return geometry.row_bytes();
  return vector_slots * (array == set_topics ? sizeof(std::uint16_t) : sizeof(float));
}

Shard Layout::rows(BatchArray array) const {
  return array == share_rows ? problem_.share_rows(all()) : problem_.document_rows(all());
}

std::size_t Layout::word_task_bound(Part part) const {
  if (problem_.active())
    return std::min(pairs(part, all()), problem_.words() + pairs(part, all()) / longest_segment);
  std::size_t tasks = 0;
  for (const Shard& shard : shards_) {
    const std::size_t count = pairs(part, shard);
    // A word has under two intervals for each `word_segment` pairs, and a crowded interval is cut again.
    tasks += round_up(std::min(count, problem_.words() + 2 * count / word_segment + count / longest_segment),
                      schedule_.tasks_per_group);
  }
  return schedule_.in_order ? std::min(tasks, problem_.words()) : tasks;
}

PerArray<std::size_t> Layout::sizes() const {
  const Geometry geometry(problem_.options());
  const Shard all = this->all();
  PerArray<std::size_t> bytes{};
  for (const Part part : {Part::training, Part::held_out}) {
    if (problem_.tokens(part) == 0) continue;
    std::size_t tasks = 0;
    std::size_t slots = 0;
    for (std::size_t document = all.first; document < all.end; ++document) {
      const std::uint32_t length = problem_.pairs(part, document);
      tasks += schedule_.in_order ? std::min(length, 1U) : divide_up(length, longest_segment);
      slots += length > longest_segment ? 1 : 0;
    }
    const bool training = part == Part::training;
    bytes[training ? doc_tasks : held_out_tasks] = round_up(tasks, schedule_.tasks_per_group) * sizeof(Task);
    bytes[training ? doc_entries : held_out_entries] = (pairs(part, all) + entry_padding) * sizeof(Entry);
    if (!training || !has_slots()) continue;
    bytes[long_rows] = slots * sizeof(std::uint32_t);
    bytes[scratch] = slots * geometry.sum_row_bytes();
  }
  if (has_word_side()) {
    bytes[word_tasks] = word_task_bound(Part::training) * sizeof(Task);
    bytes[word_entries] = bytes[doc_entries];
  }
  if (has_whole_rows()) bytes[whole_rows] = round_up(documents(), schedule_.tasks_per_group) * sizeof(Task);
  const std::size_t table_rows = rows(doc_rows).end - rows(doc_rows).first;
  bytes[doc_rows] = table_rows * row_bytes(geometry, doc_rows);
  if (problem_.extrapolates()) bytes[previous_rows] = bytes[doc_rows];
  if (problem_.active()) {
    bytes[doc_tasks] = 0;
    bytes[held_out_tasks] = word_task_bound(Part::held_out) * sizeof(Task);
    bytes[set_headers] = documents() * sizeof(SetHeader);
    bytes[set_topics] = table_rows * row_bytes(geometry, set_topics);
    bytes[slot_inverses] = bytes[doc_rows];
    bytes[scratch] = schedule_.copies * bytes[doc_rows];
  }
  if (problem_.collapsed()) bytes[share_rows] = pairs(Part::training, all) * geometry.row_bytes();
  if (dense()) bytes[scratch] = bytes[doc_rows];
  return bytes;
}

void Layout::build(unsigned threads, const Sink& sink) const {
  if (has_word_side()) build_by_word(Part::training, threads, sink);
  build_by_document(Part::training, threads, sink);
  if (problem_.tokens(Part::held_out) > 0)
    problem_.active() ? build_by_word(Part::held_out, threads, sink)
                      : build_by_document(Part::held_out, threads, sink);
  if (problem_.active()) build_headers(sink);
  problem_.corpus().release(first_document(), shards_.back().end);
}

void Layout::build_headers(const Sink& sink) const {
  std::vector<SetHeader> headers;
  headers.reserve(documents());
  const std::uint64_t origin = problem_.vectors_before(first_document());
  for (std::size_t document = first_document(); document < all().end; ++document) {
    const std::uint64_t first = problem_.vectors_before(document);
    headers.push_back({narrow<std::uint32_t>(first - origin),
                       narrow<std::uint32_t>(problem_.vectors_before(document + 1) - first),
                       static_cast<float>(problem_.tokens(Part::training, document)), 1});
  }
  sink(set_headers, bytes_of(headers));
}

void Layout::build_by_document(Part part, unsigned threads, const Sink& sink) const {
  const bool training = part == Part::training;
  std::vector<Task> tasks(documents());
  PageVector<Entry> entries = entries_for(pairs(part, all()));
  parallel_for_each(documents(), threads, [&](std::size_t row) {
    const std::size_t document = first_document() + row;
    tasks[row] = {narrow<std::uint32_t>(row),
                  narrow<std::uint32_t>(pairs(part, {first_document(), document})),
                  problem_.pairs(part, document), Task::in_place};
    Entry* next = &entries[tasks[row].begin];
    problem_.for_each_pair(part, document, [&](auto word, auto count) {
      *next++ = {word, static_cast<float>(count)};
    });
    for_each_segment(tasks[row], [&](const Task& segment) { mark_end(entries, segment); });
  });
  sink(training ? doc_entries : held_out_entries, bytes_of(entries));

  // The dense method looks its tasks up by document.
  if (training && dense()) sink(whole_rows, bytes_of(tasks));
  std::erase_if(tasks, [](const Task& task) { return task.length == 0; });
  if (problem_.active()) return sink(whole_rows, bytes_of(tasks));
  std::vector<Ranked> ranked;
  if (training && problem_.collapsed()) {
    for (const Task& task : tasks) ranked.push_back({0, task});
    sink(
        whole_rows,
        bytes_of(schedule_.in_order ? tasks : arrange(std::exchange(ranked, {}), schedule_.tasks_per_group)));
  }

  if (!schedule_.in_order) {
    std::vector<std::uint32_t> slots;
    for (Task task : tasks) {
      if (task.length > longest_segment) {
        task.slot = narrow<std::uint32_t>(slots.size());
        slots.push_back(task.row);
      }
      for_each_segment(task, [&](const Task& segment) { ranked.push_back({0, segment}); });
    }
    tasks = arrange(std::move(ranked), schedule_.tasks_per_group);
    if (training && has_slots()) sink(long_rows, bytes_of(slots));
  }
  sink(training ? doc_tasks : held_out_tasks, bytes_of(tasks));
}

void Layout::build_by_word(Part part, unsigned threads, const Sink& sink) const {
  // A counting sort by word, then shard, then document.
  const std::size_t words = problem_.words();
  std::vector<std::vector<std::uint32_t>> lengths(shards_.size());
  std::vector<std::vector<std::uint32_t>> cursors(shards_.size());
  parallel_for(shards_.size(), threads, [&](std::size_t shard, unsigned /*worker*/) {
    lengths[shard].resize(words);
    cursors[shard].resize(words);
    for (std::size_t document = shards_[shard].first; document < shards_[shard].end; ++document) {
      problem_.for_each_pair(part, document, [&](auto word, auto) { ++lengths[shard][word]; });
    }
  });

  std::vector<Task> tasks;
  std::size_t placed = 0;
  for (std::uint32_t word = 0; word < words; ++word) {
    const auto begin = narrow<std::uint32_t>(placed);
    for (std::size_t shard = 0; shard < shards_.size(); ++shard) {
      cursors[shard][word] = narrow<std::uint32_t>(placed);
      placed += lengths[shard][word];
    }
    const Task whole{word, begin, narrow<std::uint32_t>(placed - begin), word};
    if (schedule_.in_order && whole.length > 0) {
      tasks.push_back(whole);
    } else if (problem_.active()) {
      for_each_segment(whole, [&](const Task& segment) { tasks.push_back(segment); });
    }
  }

  const bool collapsed = problem_.collapsed();
  const auto first_row = [&](std::size_t document) {
    return collapsed ? pairs(part, {first_document(), document}) : document - first_document();
  };
  PageVector<Entry> entries = entries_for(placed);
  std::vector<std::vector<Task>> segments(shards_.size());
  parallel_for(shards_.size(), threads, [&](std::size_t shard, unsigned /*worker*/) {
    std::vector<std::uint32_t>& cursor = cursors[shard];
    for (std::size_t document = shards_[shard].first; document < shards_[shard].end; ++document) {
      auto row = narrow<std::uint32_t>(first_row(document));
      problem_.for_each_pair(part, document, [&](auto word, auto count) {
        entries[cursor[word]++] = {collapsed ? row++ : row, static_cast<float>(count)};
      });
    }
    if (problem_.active()) return;  // Its sums are of integers, and so have no segments.
    const Shard shard_rows{first_row(shards_[shard].first), first_row(shards_[shard].end)};
    std::vector<Ranked> ranked;
    for (std::uint32_t word = 0; word < words; ++word) {
      const std::uint32_t length = lengths[shard][word];
      for_each_word_segment({word, cursor[word] - length, length, word}, entries, shard_rows,
                            [&](const Task& segment, std::size_t interval) {
                              mark_end(entries, segment);
                              if (!schedule_.in_order) ranked.push_back({interval, segment});
                            });
    }
    segments[shard] = arrange(std::move(ranked), schedule_.tasks_per_group);
    // The launch should end on short tasks.
    if (shard + 1 < shards_.size()) shuffle_groups(segments[shard], schedule_.tasks_per_group);
  });

  for (const std::vector<Task>& more : segments) tasks.insert(tasks.end(), more.begin(), more.end());
  if (problem_.active() && !schedule_.in_order)
    std::ranges::stable_sort(tasks, std::greater(), &Task::length);
  sink(part == Part::training ? word_entries : held_out_entries, bytes_of(entries));
  sink(part == Part::training ? word_tasks : held_out_tasks, bytes_of(tasks));
}

}  // namespace equirun::topics
