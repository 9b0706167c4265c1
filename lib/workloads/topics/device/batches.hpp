#pragma once

#include <equirun/host_array.hpp>
#include <equirun/runtime/device.hpp>
#include <initializer_list>

#include "lib/workloads/topics/device/plan.hpp"
#include "lib/workloads/topics/device/stints.hpp"

namespace equirun::topics {

/// Tasks and their entries, in device memory.
struct Side {
  In<Task> tasks;
  In<Entry> entries;
  std::span<const Stint> stints;
};

/// A batch while it is on the device.
struct BatchView {
  template <class T>
  [[nodiscard]] Out<T> as(Piece piece) const {
    return Out<T>(pieces[piece].region());
  }
  [[nodiscard]] Side side(Piece tasks, Piece entries) const {
    return {as<Task>(tasks), as<Entry>(entries), stints[tasks]};
  }

  const Layout& layout;
  const PerPiece<std::vector<Stint>>& stints;
  PerPiece<Out<std::byte>> pieces;
};

/// Holds the corpus and its rows where the plan says, and brings each batch to the device for its turn.
class Batches {
 public:
  using Pieces = std::initializer_list<Piece>;
  using Work = std::function<void(const BatchView&)>;

  Batches(Device& device, const Problem& problem, const Plan& plan, StintLimits limits);
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;
  ~Batches();

  /// Has `work` queue its launches for the batches from `first` up to `end`. The pieces it `uses` are there by then,
  /// and those that it `changes` are kept. Transfers run beside the launches for other batches.
  void for_each(std::size_t first, std::size_t end, Pieces uses, Pieces changes, const Work& work);
  void for_each(Pieces uses, Pieces changes, const Work& work) {
    for_each(0, held_.size(), uses, changes, work);
  }

  /// Rows of doc_rows or share_rows, counted through all the batches.
  void read(Piece piece, std::size_t first, std::span<std::byte> rows);
  void write(Piece piece, std::size_t first, std::span<const std::byte> rows);

  [[nodiscard]] std::uint64_t disk_bytes() const { return disk_.size(); }

 private:
  using Room = PerPiece<Buffer<std::byte>>;

  struct Held {
    PerPiece<std::size_t> sizes{};  // As built.
    PerPiece<std::vector<Stint>> stints;
    Room room;          // If it is resident.
    HostBuffer memory;  // If it waits, but not on disk.
    PerPiece<std::span<std::byte>> waiting;
    Event returned;  // Nothing of its last turn is still on its way.
  };

  struct SharedRoom {
    Room room;
    Held* guest = nullptr;
    Event vacated;
  };

  Room allocate(const PerPiece<std::size_t>& sizes);
  void make_waiting_places(const std::string& scratch_folder);
  void build(std::size_t index, unsigned threads);
  void release(std::span<const std::byte> bytes) const;
  void vacate(SharedRoom& shared) const;
  template <class Bytes, class Copy>
  void copy_rows(Piece piece, std::size_t first, Bytes rows, const Copy& copy);

  Device& device_;
  const Plan& plan_;
  StintLimits limits_;
  std::size_t row_bytes_;
  HostArray<std::byte> disk_;
  std::vector<Held> held_;
  std::vector<SharedRoom> shared_;
  std::size_t next_shared_ = 0;
};

}  // namespace equirun::topics
