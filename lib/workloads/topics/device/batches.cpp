#include "lib/workloads/topics/device/batches.hpp"

#include <algorithm>

#include "lib/base/parallel.hpp"

namespace equirun::topics {

namespace {

/// Cuts a batch's pieces out of `memory`, or for an empty one only counts. Returns the bytes that they take.
std::size_t place_pieces(const PerPiece<std::size_t>& sizes, std::span<std::byte> memory,
                         PerPiece<std::span<std::byte>>& places) {
  std::size_t used = 0;
  for (unsigned piece = 0; piece < scratch; used += round_up(sizes[piece++], 64)) {
    if (!memory.empty()) places[piece] = memory.subspan(used, sizes[piece]);
  }
  return used;
}

}  // namespace

Batches::Batches(Device& device, const Problem& problem, const Plan& plan, StintLimits limits)
    : device_(device),
      plan_(plan),
      limits_(limits),
      row_bytes_(Geometry(problem.options()).row_bytes()),
      held_(plan.batches.size()),
      shared_(plan.shared_rooms) {
  for (SharedRoom& shared : shared_) shared.room = allocate(plan.room);
  make_waiting_places(problem.context().scratch);

  const unsigned threads = thread_count(problem.context().threads);
  std::vector<std::size_t> in_memory;
  for (std::size_t index = 0; index < held_.size(); ++index) {
    if (plan.batches[index].resident) held_[index].room = allocate(plan.batches[index].sizes);
    if (plan.batches[index].resident || plan.on_disk) {
      build(index, threads);
    } else {
      in_memory.push_back(index);
    }
  }
  // A batch of one shard has little for several threads to share, so they take a batch each.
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

Batches::Room Batches::allocate(const PerPiece<std::size_t>& sizes) {
  Room room;
  for (unsigned piece = 0; piece < piece_count; ++piece)
    room[piece] = device_.allocate<std::byte>(sizes[piece]);
  device_.zero(room[scratch].view());
  return room;
}

void Batches::make_waiting_places(const std::string& scratch_folder) {
  const auto bytes_of_batch = [&](std::size_t index) {
    return plan_.batches[index].resident ? 0
                                         : place_pieces(plan_.batches[index].sizes, {}, held_[index].waiting);
  };
  if (plan_.on_disk) {
    std::size_t total = 0;
    for (std::size_t index = 0; index < held_.size(); ++index) total += bytes_of_batch(index);
    disk_.move_to_disk(scratch_folder);
    disk_.resize(total);
  }
  std::span<std::byte> rest(disk_.data(), disk_.size());
  for (std::size_t index = 0; index < held_.size(); ++index) {
    if (plan_.batches[index].resident) continue;
    Held& held = held_[index];
    if (plan_.on_disk) {
      rest = rest.subspan(place_pieces(plan_.batches[index].sizes, rest, held.waiting));
    } else {
      held.memory = device_.pin(bytes_of_batch(index));
      place_pieces(plan_.batches[index].sizes, held.memory.bytes(), held.waiting);
    }
  }
}

void Batches::build(std::size_t index, unsigned threads) {
  const Plan::Batch& batch = plan_.batches[index];
  Held& held = held_[index];
  held.sizes = batch.sizes;
  batch.layout.build(threads, [&](Piece piece, std::span<const std::byte> bytes) {
    held.sizes[piece] = bytes.size();
    if (piece == word_tasks || piece == doc_tasks || piece == held_out_tasks || piece == whole_rows)
      held.stints[piece] =
          limits_.cut({reinterpret_cast<const Task*>(bytes.data()), bytes.size() / sizeof(Task)});
    if (batch.resident) return device_.write(held.room[piece].slice(0, bytes.size()), bytes);
    held.waiting[piece] = held.waiting[piece].first(bytes.size());
    std::ranges::copy(bytes, held.waiting[piece].begin());
    release(held.waiting[piece]);
  });
}

void Batches::release(std::span<const std::byte> bytes) const {
  if (plan_.on_disk && !bytes.empty()) disk_.release(bytes.data() - disk_.data(), bytes.size());
}

void Batches::vacate(SharedRoom& shared) const {
  shared.vacated.wait();
  if (const Held* guest = std::exchange(shared.guest, nullptr)) {
    for (const std::span<std::byte> piece : guest->waiting) release(piece);
  }
}

void Batches::for_each(std::size_t first, std::size_t end, Pieces uses, Pieces changes, const Work& work) {
  // A fetch into memory that is not pinned makes the host wait, so it is put off until the next batch is on its way.
  SharedRoom* leaving = nullptr;
  Event worked;
  const auto send_back = [&] {
    if (leaving == nullptr) return;
    leaving->vacated = worked;
    Held& held = *leaving->guest;
    for (const Piece piece : changes)
      leaving->vacated =
          device_.fetch(leaving->room[piece].slice(0, held.sizes[piece]), held.waiting[piece], worked);
    held.returned = std::exchange(leaving, nullptr)->vacated;
  };

  for (std::size_t index = first; index < end; ++index) {
    Held& held = held_[index];
    SharedRoom* shared = plan_.batches[index].resident ? nullptr : &shared_[next_shared_++ % shared_.size()];
    BatchView view{plan_.batches[index].layout, held.stints};
    for (unsigned piece = 0; piece < piece_count; ++piece)
      view.pieces[piece] = (shared != nullptr ? shared->room : held.room)[piece].slice(0, held.sizes[piece]);
    if (shared != nullptr) {
      if (shared == leaving) send_back();
      vacate(*shared);
      shared->guest = &held;
      Event arrived;
      for (const Piece piece : uses)
        arrived = device_.send(view.pieces[piece], held.waiting[piece], held.returned);
      device_.await(arrived);
    }
    work(view);
    const Event done = shared != nullptr ? device_.mark() : Event();
    send_back();
    leaving = shared;
    worked = done;
  }
  send_back();
}

/// Calls copy(batch's index, offset in its piece, that part of `rows`) for each batch that holds some of them.
template <class Bytes, class Copy>
void Batches::copy_rows(Piece piece, std::size_t first, Bytes rows, const Copy& copy) {
  for (SharedRoom& shared : shared_) vacate(shared);
  auto batch = std::ranges::partition_point(
      plan_.batches, [&](const Plan::Batch& each) { return each.layout.rows(piece).end <= first; });
  for (; !rows.empty(); ++batch) {
    const Shard own = batch->layout.rows(piece);
    const std::size_t bytes = std::min(rows.size(), (own.end - first) * row_bytes_);
    copy(static_cast<std::size_t>(batch - plan_.batches.begin()), (first - own.first) * row_bytes_,
         rows.first(bytes));
    rows = rows.subspan(bytes);
    first = own.end;
  }
}

void Batches::read(Piece piece, std::size_t first, std::span<std::byte> rows) {
  copy_rows(piece, first, rows, [&](std::size_t index, std::size_t offset, std::span<std::byte> part) {
    if (plan_.batches[index].resident)
      return device_.read(held_[index].room[piece].slice(offset, part.size()), part);
    const std::span<std::byte> place = held_[index].waiting[piece].subspan(offset, part.size());
    std::ranges::copy(place, part.begin());
    release(place);
  });
}

void Batches::write(Piece piece, std::size_t first, std::span<const std::byte> rows) {
  copy_rows(piece, first, rows, [&](std::size_t index, std::size_t offset, std::span<const std::byte> part) {
    if (plan_.batches[index].resident)
      return device_.write(held_[index].room[piece].slice(offset, part.size()), part);
    const std::span<std::byte> place = held_[index].waiting[piece].subspan(offset, part.size());
    std::ranges::copy(part, place.begin());
    release(place);
  });
}

}  // namespace equirun::topics
