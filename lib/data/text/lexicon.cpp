#include "lib/data/text/lexicon.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace equirun::text {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Most words, and nearly all bigrams, fit a key together with their length, and so need no comparison of
/// bytes.
bool is_short(std::string_view word) {
  return word.size() < sizeof(std::uint64_t);
}

std::uint64_t key_of(std::string_view word) {
  if (!is_short(word)) return XXH3_64bits(word.data(), word.size()) | std::uint64_t{1} << 63;
  std::uint64_t key = std::uint64_t{word.size()} << 56;
  if (word.size() < 2) return word.empty() ? key : key | static_cast<unsigned char>(word[0]);
  // Loads that overlap cover any length with no branch, and read nothing beyond the word.
  for (const std::size_t offset : {0, 2, 4, 5}) {
    const std::size_t at = std::min(offset, word.size() - 2);
    std::uint16_t two = 0;
    std::memcpy(&two, &word[at], sizeof two);
    key |= std::uint64_t{two} << 8 * at;
  }
  return key;
}

std::size_t home(std::uint64_t key, std::size_t slots) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return (key ^ key >> 29) * golden_ratio >> (64 - std::countr_zero(slots));
}

}  // namespace

inline Lexicon::Probe Lexicon::probe(std::string_view word, std::uint64_t key) const {
  for (std::size_t at = home(key, slots_.size());; at = (at + 1) & (slots_.size() - 1)) {
    // The id is written last, so a thread that sees it sees the key and the bytes too.
    const std::uint32_t id = __atomic_load_n(&slots_[at].id, __ATOMIC_ACQUIRE);
    if (id == absent || (slots_[at].key == key && (is_short(word) || (*this)[id] == word))) return {at, id};
  }
}

std::uint32_t Lexicon::intern(std::string_view word) {
  const std::uint64_t key = key_of(word);
  Probe found = probe(word, key);
  if (found.id != absent) return found.id;
  if (!has_room({1, word.size()})) {
    make_room({1, word.size()});
    found = probe(word, key);
  }
  std::copy(word.begin(), word.end(), bytes_.data() + starts_[size_]);
  starts_[size_ + 1] = starts_[size_] + word.size();
  slots_[found.slot].key = key;
  __atomic_store_n(&slots_[found.slot].id, size_, __ATOMIC_RELEASE);
  return size_++;
}

void Lexicon::find(std::span<const std::string_view> words, std::span<std::uint32_t> ids) const {
  // A group's slots are all fetched before any is examined, so that the cache misses overlap.
  constexpr std::size_t group = 32;
  std::array<std::uint64_t, group> keys;
  for (std::size_t first = 0; first < words.size(); first += group) {
    const std::size_t count = std::min(group, words.size() - first);
    for (std::size_t index = 0; index < count; ++index) {
      keys[index] = key_of(words[first + index]);
      __builtin_prefetch(&slots_[home(keys[index], slots_.size())]);
    }
    for (std::size_t index = 0; index < count; ++index)
      ids[first + index] = probe(words[first + index], keys[index]).id;
  }
}

bool Lexicon::has_room(Extent more) const {
  return 2 * (size_ + more.words) <= slots_.size() && starts_[size_] + more.bytes <= bytes_.size();
}

void Lexicon::make_room(Extent more) {
  if (const std::size_t bytes = starts_[size_] + more.bytes; bytes > bytes_.size())
    bytes_.resize(std::bit_ceil(bytes));
  const std::size_t slots = std::bit_ceil(2 * (size_ + more.words));
  if (slots <= slots_.size()) return;
  starts_.resize(slots / 2 + 1);
  for (const Slot& slot : std::exchange(slots_, PageVector<Slot>(slots))) {
    if (slot.id == absent) continue;
    std::size_t at = home(slot.key, slots);
    while (slots_[at].id != absent) at = (at + 1) & (slots - 1);
    slots_[at] = slot;
  }
}

std::size_t Lexicon::peak_bytes(Extent more) const {
  // An array that grows is held twice for a moment.
  const auto peak = [](std::size_t size, std::size_t needed) {
    return needed > size ? size + std::bit_ceil(needed) : size;
  };
  return peak(slots_.size(), 2 * (size_ + more.words)) * (sizeof(Slot) + sizeof(std::size_t) / 2) +
         peak(bytes_.size(), starts_[size_] + more.bytes);
}

void Lexicon::clear() {
  if (std::exchange(size_, 0) > 0) std::fill(slots_.begin(), slots_.end(), Slot{});
}

}  // namespace equirun::text
