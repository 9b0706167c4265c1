#include "lib/workloads/topics/device/batches.hpp"

#include <algorithm>

#include "lib/base/parallel.hpp"
#include "lib/compute/limits.hpp"
#include "lib/compute/primitives/programs.hpp"

namespace equirun::topics {

namespace {

/// Places a batch's arrays in `memory`, unless that is empty. Returns the bytes that they need.
std::size_t place_arrays(const PerArray<std::size_t>& sizes, std::span<std::byte> memory,
                         PerArray<std::span<std::byte>>& places) {
  std::size_t used = 0;
  for (unsigned array = 0; array < scratch; used += round_up(sizes[array++], 64)) {
    if (!memory.empty()) places[array] = memory.subspan(used, sizes[array]);
  }
  return used;
}

}  // namespace

LaunchLimits::LaunchLimits(const Device& device, const Variant& variant) {
  const Geometry geometry(variant.options);
  const DeviceInfo info = primitives::info_in_use(device);
  const std::uint64_t work = unit_work(info, variant.tuning.target.shape);
  // The cost of one topic of one pair, in a dense product's multiplications. Most GPUs are very slow with doubles.
  std::uint64_t cost = stores_shares(variant.options.method) ? 96 : 32;
  if (geometry.doubles) cost *= info.type == DeviceType::cpu ? 2 : 8;
  if (variant.steps > 1 && !geometry.active) cost *= 2;
  tasks_per_group = Schedule(geometry, variant.tuning).tasks_per_group;
  // A pair with active sets costs about as much as one with 256 topics.
  pairs = info.compute_units * work / (cost * (geometry.active ? 256 : geometry.columns()));
  if (stores_shares(variant.options.method) && !variant.tuning.cpu_shape())
    doc_pairs = narrow<std::uint32_t>(std::clamp<std::uint64_t>(work >> 15, 16, 1 << 30));
}

std::vector<LaunchRange> LaunchLimits::cut(std::span<const Task> tasks) const {
  constexpr std::size_t rows_of_a_task = 4;  // A task's overhead: its own row, and its sums.
  std::vector<LaunchRange> ranges;
  std::size_t taken = 0;
  for (std::size_t first = 0; first < tasks.size(); first += tasks_per_group) {
    // A group's first task is its longest, and the others may have to keep in step.
    const std::uint32_t longest = tasks[first].length;
    const std::size_t own = (std::min(longest, doc_pairs) + rows_of_a_task) * tasks_per_group;
    if (ranges.empty() || taken + own > pairs ||
        (longest > doc_pairs) != (ranges.back().longest > doc_pairs)) {
      ranges.push_back({narrow<std::uint32_t>(first)});
      taken = 0;
    }
    taken += own;
    LaunchRange& range = ranges.back();
    range.longest = std::max(range.longest, longest);
    for (const Task& task : tasks.subspan(first, std::min(tasks_per_group, tasks.size() - first))) {
      ++range.count;
      range.pairs += task.length;
    }
  }
  return ranges;
}

std::size_t long_documents(const Problem& problem, const LaunchLimits& limits) {
  std::size_t count = 0;
  for (std::size_t document = 0; limits.doc_pairs < problem.words() && document < problem.documents();
       ++document)
    count += problem.pairs(Part::training, document) > limits.doc_pairs ? 1 : 0;
  return count;
}

std::size_t carried_bytes(const Variant& variant) {
  const Geometry geometry(variant.options);
  return 2 * round_up(variant.long_documents, Schedule(geometry, variant.tuning).tasks_per_group) *
         geometry.row_bytes();
}

Batches::Batches(Device& device, const Problem& problem, const Plan& plan, LaunchLimits limits)
    : device_(device),
      plan_(plan),
      limits_(limits),
      geometry_(problem.options()),
      storage_(plan.batches.size()),
      staging_(plan.staging_sets) {
  for (unsigned array = scratch; array < array_count; ++array)
    shared_[array] = device.allocate<std::byte>(plan.largest[array]);
  device.zero(shared_[scratch].view());
  for (StagingSet& set : staging_) set.buffers = allocate(plan.largest);
  allocate_on_host(problem.context().scratch);

  const unsigned threads = thread_count(problem.context().threads);
  std::vector<std::size_t> in_memory;
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    if (plan.batches[index].resident) storage_[index].buffers = allocate(plan.batches[index].sizes);
    if (plan.batches[index].resident || plan.on_disk) {
      build(index, threads);
    } else {
      in_memory.push_back(index);
    }
  }
  // A batch of one shard offers little parallelism, so several are built at once.
  const auto workers = static_cast<unsigned>(std::clamp<std::size_t>(in_memory.size() / 2, 1, threads));
  parallel_for(in_memory.size(), workers,
               [&](std::size_t index, unsigned /*worker*/) { build(in_memory[index], threads / workers); });
}

Batches::~Batches() {
  try {
    device_.finish();             // Transfers may still be using the host's memory.
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a failed device has no more use for it.
  }
}

Batches::Buffers Batches::allocate(const PerArray<std::size_t>& sizes) {
  Buffers buffers;
  for (unsigned array = 0; array < scratch; ++array)
    buffers[array] = device_.allocate<std::byte>(sizes[array]);
  return buffers;
}

void Batches::allocate_on_host(const std::string& scratch_folder) {
  const auto bytes_of_batch = [&](std::size_t index) {
    return plan_.batches[index].resident
               ? 0
               : place_arrays(plan_.batches[index].sizes, {}, storage_[index].on_host);
  };
  if (plan_.on_disk) {
    std::size_t total = 0;
    for (std::size_t index = 0; index < storage_.size(); ++index) total += bytes_of_batch(index);
    disk_.move_to_disk(scratch_folder);
    disk_.resize(total);
  }
  std::span<std::byte> rest(disk_.data(), disk_.size());
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    if (plan_.batches[index].resident) continue;
    Storage& storage = storage_[index];
    if (plan_.on_disk) {
      rest = rest.subspan(place_arrays(plan_.batches[index].sizes, rest, storage.on_host));
    } else {
      storage.memory = device_.pin(bytes_of_batch(index));
      place_arrays(plan_.batches[index].sizes, storage.memory.bytes(), storage.on_host);
    }
  }
}

void Batches::build(std::size_t index, unsigned threads) {
  const Plan::Batch& batch = plan_.batches[index];
  Storage& storage = storage_[index];
  storage.sizes = batch.sizes;
  batch.layout.build(threads, [&](BatchArray array, std::span<const std::byte> bytes) {
    storage.sizes[array] = bytes.size();
    if (array == word_tasks || array == doc_tasks || array == held_out_tasks || array == whole_rows)
      storage.ranges[array] =
          limits_.cut({reinterpret_cast<const Task*>(bytes.data()), bytes.size() / sizeof(Task)});
    if (batch.resident) return device_.write(storage.buffers[array].slice(0, bytes.size()), bytes);
    storage.on_host[array] = storage.on_host[array].first(bytes.size());
    std::ranges::copy(bytes, storage.on_host[array].begin());
    release(storage.on_host[array]);
  });
}

void Batches::release(std::span<const std::byte> bytes) const {
  if (plan_.on_disk && !bytes.empty()) disk_.release(bytes.data() - disk_.data(), bytes.size());
}

void Batches::drain(StagingSet& set) const {
  set.drained.wait();
  if (const Storage* occupant = std::exchange(set.occupant, nullptr)) {
    for (const std::span<std::byte> array : occupant->on_host) release(array);
  }
}

void Batches::for_each(std::size_t first, std::size_t end, Arrays uses, Arrays changes, const Work& work) {
  // A download into unpinned memory blocks the host, so it is deferred until the next batch's work is queued.
  StagingSet* pending = nullptr;
  Event worked;
  const auto download = [&] {
    if (pending == nullptr) return;
    pending->drained = worked;
    Storage& storage = *pending->occupant;
    for (const BatchArray array : changes)
      pending->drained = device_.fetch(pending->buffers[array].slice(0, storage.sizes[array]),
                                       storage.on_host[array], worked);
    storage.downloaded = std::exchange(pending, nullptr)->drained;
  };

  for (std::size_t index = first; index < end; ++index) {
    Storage& storage = storage_[index];
    StagingSet* set = plan_.batches[index].resident ? nullptr : &staging_[next_set_++ % staging_.size()];
    BatchView view{plan_.batches[index].layout, storage.ranges};
    Buffers& own = set != nullptr ? set->buffers : storage.buffers;
    for (unsigned array = 0; array < array_count; ++array)
      view.arrays[array] = (array < scratch ? own : shared_)[array].slice(0, storage.sizes[array]);
    if (set != nullptr) {
      if (set == pending) download();
      drain(*set);
      set->occupant = &storage;
      Event arrived;
      for (const BatchArray array : uses)
        arrived = device_.send(view.arrays[array], storage.on_host[array], storage.downloaded);
      device_.await(arrived);
    }
    work(view);
    const Event done = set != nullptr ? device_.mark() : Event();
    download();
    pending = set;
    worked = done;
  }
  download();
}

/// Calls copy(batch's index, offset in its array, that part of `rows`) for each batch that holds some of them.
template <class Bytes, class Copy>
void Batches::copy_rows(BatchArray array, std::size_t first, Bytes rows, const Copy& copy) {
  for (StagingSet& set : staging_) drain(set);
  const std::size_t size = row_bytes(geometry_, array);
  auto batch = std::ranges::partition_point(
      plan_.batches, [&](const Plan::Batch& each) { return each.layout.rows(array).end <= first; });
  for (; !rows.empty(); ++batch) {
    const Shard own = batch->layout.rows(array);
    const std::size_t bytes = std::min(rows.size(), (own.end - first) * size);
    copy(static_cast<std::size_t>(batch - plan_.batches.begin()), (first - own.first) * size,
         rows.first(bytes));
    rows = rows.subspan(bytes);
    first = own.end;
  }
}

void Batches::read(BatchArray array, std::size_t first, std::span<std::byte> rows) {
  copy_rows(array, first, rows, [&](std::size_t index, std::size_t offset, std::span<std::byte> part) {
    if (plan_.batches[index].resident)
      return device_.read(storage_[index].buffers[array].slice(offset, part.size()), part);
    const std::span<std::byte> place = storage_[index].on_host[array].subspan(offset, part.size());
    std::ranges::copy(place, part.begin());
    release(place);
  });
}

void Batches::write(BatchArray array, std::size_t first, std::span<const std::byte> rows) {
  copy_rows(array, first, rows, [&](std::size_t index, std::size_t offset, std::span<const std::byte> part) {
    if (plan_.batches[index].resident)
      return device_.write(storage_[index].buffers[array].slice(offset, part.size()), part);
    const std::span<std::byte> place = storage_[index].on_host[array].subspan(offset, part.size());
    std::ranges::copy(part, place.begin());
    release(place);
  });
}

}  // namespace equirun::topics
