#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace equirun::text {

/// Numbers distinct words from 0, in the order in which they first come. It holds fewer than 2^32.
class Lexicon {
 public:
  /// The word's id. A new word gets the id size().
  std::uint32_t intern(std::string_view word);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(starts_.size() - 1); }
  /// The view lasts until the next new word.
  [[nodiscard]] std::string_view operator[](std::uint32_t id) const {
    return {bytes_.data() + starts_[id], starts_[id + 1] - starts_[id]};
  }

 private:
  static constexpr std::uint32_t vacant = UINT32_MAX;
  struct Slot {
    std::uint64_t key = 0;  ///< The word itself if it is short, and otherwise its hash.
    std::uint32_t id = vacant;
  };

  void grow();

  std::vector<Slot> slots_ = std::vector<Slot>(1024);  ///< Linear probing; at most half full.
  std::string bytes_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace equirun::text
