#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "lib/base/page_vector.hpp"
#include "lib/base/scratch.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/data/store/rows.hpp"

namespace equirun::store {

/// Holds arrays that only grow: in memory at first, and after move_to_disk() in files without names.
class SpillArea {
 public:
  /// Appends whose places are settled, but whose bytes are still to be copied. Threads that must take turns to
  /// append can so do the slow part together.
  class Copies {
   public:
    /// The bytes that were appended must last until this is called, on the thread that appended them.
    void finish();

   private:
    friend SpillArea;
    std::shared_lock<std::shared_mutex> in_place_;
    std::vector<std::function<void()>> copies_;
  };

  class Bytes {
   public:
    explicit Bytes(std::shared_mutex& moving) : moving_(moving) {}

    [[nodiscard]] std::uint64_t size() const { return size_; }
    void append(std::span<const std::byte> bytes, Copies& later);
    /// For any number of threads, while nothing else goes on.
    void read(std::uint64_t offset, std::span<std::byte> out) const;

   private:
    friend SpillArea;
    void move_beside(const std::string& path);

    std::shared_mutex& moving_;
    std::uint64_t size_ = 0;
    std::vector<PageVector<std::byte>> pieces_;
    std::optional<OutputFile> file_;
  };

  /// Memory is taken in pieces of this size, which is a huge page's.
  static constexpr std::size_t piece_bytes = std::size_t{2} << 20;

  /// `scratch` is as in HostContext.
  explicit SpillArea(const std::string& scratch) : beside_(scratch_folder(scratch) + "/equirun-spill") {}

  /// A new array, which lasts as long as the area.
  Bytes& add();
  /// Allows for each array to take its next piece.
  [[nodiscard]] std::uint64_t memory_bytes() const;
  /// Waits for other threads' copies. This thread must have none unfinished.
  void move_to_disk();

 private:
  std::string beside_;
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

  /// Leaves `more` changed.
  void append(Rows<T>& more, SpillArea::Copies& later) {
    for (std::uint64_t& start : more.starts) start += items.size();
    starts.append(std::span(more.starts).subspan(1), later);
    items.append(more.items, later);
  }

  Spill<T> items;
  Spill<std::uint64_t> starts;
};

}  // namespace equirun::store
