#include "lib/terms/index_data.hpp"

namespace equirun::terms {

std::optional<std::uint32_t> IndexData::find_word(std::string_view word) const {
  const std::size_t place = words.lower_bound(word);
  if (place == words.size() || words[place] != word) return std::nullopt;
  return static_cast<std::uint32_t>(place);
}

}  // namespace equirun::terms
