#pragma once

#include <functional>

#include "lib/compute/primitives/launcher.hpp"
#include "lib/workloads/terms/collection.hpp"

namespace equirun::terms {

using primitives::u32;
using primitives::u64;

/// A batch of posts that fits device memory, as walk.cl takes it. Its size is the number of its tokens and posts.
struct Piece {
  In<u32> tokens;
  In<u32> starts;
  In<u32> matches;  ///< Empty if all match.

  // Where its posts are in the index: from `first_post` on, or at `places`.
  std::size_t first_post = 0;
  std::span<const u32> places;

  bool long_posts = false;  ///< Some 32 adjacent posts are so long that they need a whole group.

  [[nodiscard]] u32 posts() const { return narrow<u32>(starts.size() - 1); }
  [[nodiscard]] std::size_t masks() const { return divide_up(posts(), 32); }
  [[nodiscard]] u64 index_post(u32 post) const { return places.empty() ? first_post + post : places[post]; }
};

/// Brings the matching posts to the device, in order.
class Pieces {
 public:
  /// Returns whether to go on. The piece lasts until the next one comes.
  using Use = std::function<bool(const Piece&)>;

  /// Device memory for each unit of a piece's size: its tokens and starts, or a resident piece's matches.
  static constexpr std::size_t bytes_per_unit = 5;

  /// For the posts from `first`, a multiple of 64, up to `end`.
  Pieces(Device& device, const Collection& collection, std::size_t first, std::size_t end)
      : device_(device), collection_(collection), first_(first), end_(std::min(end, collection.posts())) {}

  [[nodiscard]] std::size_t whole_size() const { return size_of(first_, end_); }

  /// Makes every post resident, unless a group of 64 consecutive posts exceeds `max_size`.
  void make_resident(std::size_t max_size);
  /// The size of the largest resident piece, or 0.
  [[nodiscard]] std::size_t resident_size() const { return resident_size_; }

  /// `max_size` is at least resident_size(). Returns the number of pieces; throws InputError if a post exceeds it.
  std::size_t for_each(const PostSet& matches, std::size_t max_size, const Use& use);

  void release_memory() { sent_ = {}; }
  void evict() {
    resident_.clear();
    resident_size_ = 0;
  }

 private:
  struct Resident {
    std::size_t first_post;
    Buffer<u32> tokens;
    Buffer<u32> starts;
    bool long_posts;
  };

  [[nodiscard]] std::size_t size_of(std::size_t first, std::size_t end) const {
    return collection_.post_starts[end] - collection_.post_starts[first] + end - first;
  }
  [[nodiscard]] bool has_long_posts(std::span<const u32> starts) const;
  std::size_t for_each_resident(const PostSet& matches, const Use& use);
  std::size_t for_each_packed(const PostSet& matches, std::size_t max_size, const Use& use);
  Piece pack(std::span<const u32> posts);

  Device& device_;
  Collection collection_;
  std::size_t first_;
  std::size_t end_;
  std::vector<Resident> resident_;
  std::size_t resident_size_ = 0;
  primitives::Scratch sent_;
  std::vector<u32> packed_posts_;
};

}  // namespace equirun::terms
