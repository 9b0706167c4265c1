#include "lib/text/lexicon.hpp"

#include <xxhash.h>

#include <utility>

namespace equirun::text {

std::uint32_t Lexicon::intern(std::string_view word) {
  const auto hash = static_cast<std::uint32_t>(XXH3_64bits(word.data(), word.size()));
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  for (; slots_[at].id != vacant; at = (at + 1) & mask) {
    if (slots_[at].hash == hash && (*this)[slots_[at].id] == word) return slots_[at].id;
  }
  slots_[at] = {hash, size()};
  bytes_ += word;
  starts_.push_back(bytes_.size());
  if (size() > slots_.size() / 2) grow();
  return size() - 1;
}

void Lexicon::grow() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.id == vacant) continue;
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = slot.hash & mask;
    while (slots_[at].id != vacant) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

}  // namespace equirun::text
