#include "lib/text/lexicon.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace equirun::text {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Most words, and nearly all bigrams, fit a key together with their length, and so need no comparison of
/// bytes.
bool is_short(std::string_view word) {
  return word.size() >= 2 && word.size() < sizeof(std::uint64_t);
}

std::uint64_t key_of(std::string_view word) {
  if (!is_short(word)) return XXH3_64bits(word.data(), word.size()) | std::uint64_t{1} << 63;
  // Loads that overlap cover any length with no branch, and read nothing beyond the word.
  std::uint64_t key = std::uint64_t{word.size()} << 56;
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

std::uint32_t Lexicon::intern(std::string_view word) {
  const std::uint64_t key = key_of(word);
  std::size_t at = home(key, slots_.size());
  for (; slots_[at].id != vacant; at = (at + 1) & (slots_.size() - 1)) {
    if (slots_[at].key == key && (is_short(word) || (*this)[slots_[at].id] == word)) return slots_[at].id;
  }
  slots_[at] = {key, size()};
  bytes_ += word;
  starts_.push_back(bytes_.size());
  if (size() > slots_.size() / 2) grow();
  return size() - 1;
}

void Lexicon::grow() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.id == vacant) continue;
    std::size_t at = home(slot.key, slots_.size());
    while (slots_[at].id != vacant) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace equirun::text
