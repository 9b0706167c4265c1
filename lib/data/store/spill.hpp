#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "lib/base/page_vector.hpp"
#include "lib/base/scratch.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/data/store/rows.hpp"

namespace equirun::store {

/// Holds arrays that only grow: in memory at first, and after move_to_disk() in scratch files.
class SpillArea {
 public:
  /// Deferred copies. Threads take turns to reserve their ranges with append(), and then copy in parallel.
  class Copies {
   public:
    /// The bytes that were appended must last until this is called, on the thread that appended them.
    void finish();

   private:
    friend SpillArea;
    std::shared_lock<std::shared_mutex> in_place_;  ///< Makes move_to_disk() wait.
    std::vector<std::function<void()>> copies_;
  };

  class Bytes {
   public:
    explicit Bytes(SpillArea& area) : area_(area) {}
    Bytes(const Bytes&) = delete;
    Bytes& operator=(const Bytes&) = delete;
    ~Bytes();

    [[nodiscard]] std::uint64_t size() const { return size_; }
    void append(std::span<const std::byte> bytes, Copies& later);
    /// Threads may read together, but not while the area is changed.
    void read(std::uint64_t offset, std::span<std::byte> out) const;

   private:
    friend SpillArea;
    void move_to_file();
    void write_to_file(std::uint64_t offset, std::span<const std::byte> bytes) const;
    [[noreturn]] void fail(const char* action) const;

    SpillArea& area_;
    std::uint64_t size_ = 0;
    std::vector<PageVector<std::byte>> pieces_;
    int file_ = -1;
  };

  /// Memory is taken in pieces of this size, which is a huge page's.
  static constexpr std::size_t piece_bytes = std::size_t{2} << 20;

  /// `scratch` is as in HostContext.
  explicit SpillArea(const std::string& scratch) : folder_(scratch_folder(scratch)) {}

  /// A new array, which lasts as long as the area.
  Bytes& add();
  /// The memory in use, and one more piece for each array to grow into.
  [[nodiscard]] std::uint64_t memory_bytes() const;
  /// Waits for other threads' copies. This thread must have none unfinished.
  void move_to_disk();

 private:
  std::string folder_;
  std::shared_mutex moving_;
  std::deque<Bytes> arrays_;
  bool on_disk_ = false;
};

/// An array of T in a SpillArea.
template <class T>
class Spill {
 public:
  explicit Spill(SpillArea& area) : bytes_(&area.add()) {}

  [[nodiscard]] std::uint64_t size() const { return bytes_->size() / sizeof(T); }
  void append(std::span<const T> values, SpillArea::Copies& later) {
    bytes_->append(std::as_bytes(values), later);
  }
  void append(std::span<const T> values) {
    SpillArea::Copies copies;
    append(values, copies);
    copies.finish();
  }
  void push_back(T value) { append({&value, 1}); }
  void read(std::uint64_t first, std::span<T> out) const {
    bytes_->read(first * sizeof(T), std::as_writable_bytes(out));
  }

 private:
  SpillArea::Bytes* bytes_;
};

template <class T>
struct SpilledRows {
  explicit SpilledRows(SpillArea& area) : items(area), starts(area) { starts.push_back(0); }

  /// Shifts `more.starts` to their positions here.
  void append(Rows<T>& more, SpillArea::Copies& later) {
    for (std::uint64_t& start : more.starts) start += items.size();
    starts.append(std::span(more.starts).subspan(1), later);
    items.append(more.items, later);
  }

  Spill<T> items;
  Spill<std::uint64_t> starts;
};

}  // namespace equirun::store
