#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "lib/workloads/terms/index_data.hpp"

namespace equirun::terms {
namespace {

constexpr std::size_t block_keys = Postings::block_keys;

class Block {
 public:
  Block(const Postings& postings, std::size_t index) : first_key_(postings.first_keys[index]) {
    const std::uint64_t start = postings.block_starts[index];
    bytes_ = reinterpret_cast<const char*>(&postings.distances[start]);
    width_ = postings.block_starts[index + 1] - start;
  }

  std::uint64_t operator[](std::size_t index) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes_ + index * width_ / 8, sizeof bits);
    return first_key_ + (bits >> index * width_ % 8 & ((std::uint64_t{1} << width_) - 1));
  }

  void prefetch() const {
    for (std::size_t at = 0; at <= width_ * block_keys / 8; at += 64) __builtin_prefetch(bytes_ + at);
  }

  /// The number of keys below `key`.
  [[nodiscard]] std::size_t rank(std::uint64_t key) const {
    std::size_t below = 0;
    for (std::size_t step = block_keys / 2; step > 0; step /= 2)
      below += step * std::size_t{(*this)[below + step - 1] < key};
    return below + std::size_t{(*this)[below] < key};
  }

 private:
  std::uint64_t first_key_;
  const char* bytes_;
  std::size_t width_;
};

/// Galloping search: the index of the last key from `from` on that is at most `key`, or else `from`.
std::size_t gallop(std::span<const std::uint64_t> keys, std::size_t from, std::uint64_t key) {
  std::size_t step = 1;
  for (; from + step < keys.size() && keys[from + step] <= key; step *= 2) from += step;
  while ((step /= 2) > 0) {
    const std::size_t next = std::min(from + step, keys.size() - 1);
    from = keys[next] <= key ? next : from;
  }
  return from;
}

class Segment {
 public:
  Segment(const Postings& postings, std::size_t index)
      : postings_(postings),
        firsts_(postings.first_keys.first(postings.segment_blocks[index + 1])),
        posts_(postings.segment_starts[index + 1] - postings.segment_starts[index]),
        latest_(postings.segment_blocks[index]) {}

  [[nodiscard]] bool empty() const { return latest_ == firsts_.size(); }

  /// The block in which the word's posts start. Words must come in order.
  std::size_t seek(std::uint64_t word) {
    return latest_ = gallop(firsts_, latest_, word << Postings::post_bits);
  }

  /// Calls `visit` with each post of `word`, in order, while it returns true. `current` is from seek().
  template <class Visit>
  void for_each_post(std::uint64_t word, std::size_t current, const Visit& visit) const {
    const std::uint64_t least = word << Postings::post_bits;
    const std::uint64_t posts = posts_;
    Block block(postings_, current);
    for (std::size_t index = block.rank(least);; index = 0) {
      // `post < posts` both detects the next word and keeps a corrupt file within the segment.
      for (std::uint64_t post = 0; index < block_keys && (post = block[index] - least) < posts; ++index) {
        if (!visit(post)) return;
      }
      if (current + 1 == firsts_.size() || firsts_[current + 1] >> Postings::post_bits != word) return;
      block = Block(postings_, ++current);
    }
  }

 private:
  const Postings& postings_;
  std::span<const std::uint64_t> firsts_;
  std::uint64_t posts_;
  std::size_t latest_;
};

}  // namespace

void Postings::mark(std::size_t segment, std::span<const std::uint32_t> words,
                    std::span<std::uint64_t> bits) const {
  Segment keys(*this, segment);
  if (keys.empty()) return;
  const auto set_bit = [bits](std::uint64_t post) {
    bits[post / 64] |= std::uint64_t{1} << post % 64;
    return true;
  };
  // The blocks of 16 words are prefetched before any is read, so that the cache misses overlap.
  std::array<std::size_t, 16> starts{};
  while (!words.empty()) {
    const std::size_t count = std::min(starts.size(), words.size());
    for (std::size_t index = 0; index < count; ++index)
      Block(*this, starts[index] = keys.seek(words[index])).prefetch();
    for (std::size_t index = 0; index < count; ++index)
      keys.for_each_post(words[index], starts[index], set_bit);
    words = words.subspan(count);
  }
}

void Postings::for_each_post(std::uint32_t word, const std::function<bool(std::size_t)>& visit) const {
  bool going = true;
  for (std::size_t segment = 0; segment < segments() && going; ++segment) {
    Segment keys(*this, segment);
    if (keys.empty()) continue;
    const std::size_t first = segment_starts[segment];
    // Skips the repeated key that pads the last block.
    std::uint64_t next = 0;
    keys.for_each_post(word, keys.seek(word), [&](std::uint64_t post) {
      return std::exchange(next, post + 1) > post || (going = visit(first + post));
    });
  }
}

void PackedKeys::assign(std::span<const std::uint64_t> keys) {
  first_keys.clear();
  blocks.clear();
  std::vector<std::uint64_t>& distances = blocks.items;
  for (std::size_t start = 0; start < keys.size(); start += block_keys) {
    const std::span block = keys.subspan(start, std::min(block_keys, keys.size() - start));
    const auto width = static_cast<unsigned>(std::bit_width(block.back() - block.front()));
    const std::size_t first = distances.size();
    distances.resize(first + width + 1);
    // Whole bytes are flushed after each key, so `pending` holds at most one distance and seven bits.
    char* out = reinterpret_cast<char*>(&distances[first]);
    std::uint64_t pending = 0;
    unsigned pending_bits = 0;
    for (std::size_t index = 0; index < block_keys; ++index) {
      pending |= (block[std::min(index, block.size() - 1)] - block.front()) << pending_bits;
      pending_bits += width;
      std::memcpy(out, &pending, sizeof pending);
      out += pending_bits / 8;
      pending >>= pending_bits & ~7U;
      pending_bits %= 8;
    }
    distances.pop_back();
    first_keys.push_back(block.front());
    blocks.end_row();
  }
}

}  // namespace equirun::terms
