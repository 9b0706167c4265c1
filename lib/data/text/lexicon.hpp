#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "lib/base/page_vector.hpp"

namespace equirun::text {

/// Numbers distinct words from 0, in the order in which they first come. It holds fewer than 2^32.
class Lexicon {
 public:
  static constexpr std::uint32_t absent = UINT32_MAX;

  /// A number of words, and their total length.
  struct Extent {
    std::size_t words = 0;
    std::size_t bytes = 0;
  };

  /// The word's id. A new word gets the id size().
  std::uint32_t intern(std::string_view word);
  /// Gives each word's id, or `absent`. Any threads may call it while one interns words that have room.
  void find(std::span<const std::string_view> words, std::span<std::uint32_t> ids) const;

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] Extent extent() const { return {size_, starts_[size_]}; }
  /// The view lasts until the next new word.
  [[nodiscard]] std::string_view operator[](std::uint32_t id) const {
    return {bytes_.data() + starts_[id], starts_[id + 1] - starts_[id]};
  }

  [[nodiscard]] bool has_room(Extent more) const;
  void make_room(Extent more);
  /// The most memory that it holds until `more` has been added.
  [[nodiscard]] std::size_t peak_bytes(Extent more) const;
  /// Forgets the words, and keeps the memory.
  void clear();

 private:
  struct Slot {
    std::uint64_t key = 0;  ///< The word itself if it is short, and otherwise its hash.
    std::uint32_t id = absent;
  };
  struct Probe {
    std::size_t slot;
    std::uint32_t id;
  };

  [[nodiscard]] Probe probe(std::string_view word, std::uint64_t key) const;

  PageVector<Slot> slots_ = PageVector<Slot>(1024);  ///< Linear probing; at most half full.
  PageVector<std::size_t> starts_ = PageVector<std::size_t>(slots_.size() / 2 + 1, 0);
  PageVector<char> bytes_;
  // On a cache line of its own, since each new word writes it while other threads are in find().
  alignas(64) std::uint32_t size_ = 0;
};

}  // namespace equirun::text
