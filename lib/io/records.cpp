#include "lib/io/records.hpp"

#include <algorithm>
#include <charconv>

#include "lib/io/ascii.hpp"

namespace equirun::io {

std::string RecordReader::column_list() const {
  constexpr std::size_t max_listed = 40;
  return excerpt_list(columns_.size(), max_listed,
                      [&](std::size_t index) -> std::string_view { return columns_[index]; });
}

std::size_t RecordReader::find_column(std::string_view column, std::string_view flag) const {
  for (const bool exact : {true, false}) {
    const auto matches = [&](std::string_view name) {
      return exact ? name == column : equal_ignoring_case(name, column);
    };
    const auto found = std::find_if(columns_.begin(), columns_.end(), matches);
    if (found == columns_.end()) continue;
    const auto other = std::find_if(found + 1, columns_.end(), matches);
    if (other == columns_.end()) return found - columns_.begin();
    reject_at({path_}, "columns {} and {} are both called {}; give {} a number", found - columns_.begin() + 1,
              other - columns_.begin() + 1, excerpt(column), flag);
  }
  std::size_t number = 0;
  const char* const end = column.data() + column.size();
  if (std::from_chars(column.data(), end, number).ptr != end || number < 1 || number > columns_.size()) {
    reject_at({path_}, "has no column {} for {}; its columns are {}", excerpt(column), flag, column_list());
  }
  return number - 1;
}

}  // namespace equirun::io
