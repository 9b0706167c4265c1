#include "lib/data/io/records.hpp"

#include <algorithm>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/io/normal_form.hpp"

namespace equirun::io {

std::string column_list(std::span<const std::string> columns) {
  constexpr std::size_t max_listed = 40;
  return excerpt_list(columns.size(), max_listed,
                      [&](std::size_t index) -> std::string_view { return columns[index]; });
}

std::size_t find_column(std::span<const std::string> columns, std::string_view column, std::string_view flag,
                        std::string_view path) {
  for (const bool exact : {true, false}) {
    const auto matches = [&](std::string_view name) {
      return exact ? name == column : folded(name) == folded(column);
    };
    const auto found = std::find_if(columns.begin(), columns.end(), matches);
    if (found == columns.end()) continue;
    const auto other = std::find_if(found + 1, columns.end(), matches);
    if (other == columns.end()) return found - columns.begin();
    reject_at({path}, "columns {} and {} are both called {}; give {} a number", found - columns.begin() + 1,
              other - columns.begin() + 1, excerpt(column), flag);
  }
  const std::size_t number = parse_index(column).value_or(0);
  if (number < 1 || number > columns.size()) {
    reject_at({path}, "has no column {} for {}; its columns are {}", excerpt(column), flag,
              column_list(columns));
  }
  return number - 1;
}

std::optional<char> given_delimiter(std::string_view delimiter, std::string_view format) {
  if (delimiter.empty()) return format == "tsv" ? std::optional('\t') : std::nullopt;
  if (delimiter == "tab" || delimiter == "\\t" || delimiter == "\t") return '\t';
  require(delimiter.size() == 1 && delimiter != "\"" && !is_space(delimiter[0]),
          OPTION("delimiter") " {} must be \"tab\" or one ASCII character other than a space or a quote",
          excerpt(delimiter));
  return delimiter[0];
}

void BlankTexts::count(const RecordBatch& batch) {
  for (std::size_t record = 0; record < batch.size(); ++record) {
    if (trim(batch[record][0]).empty() && count_++ == 0) first_ = batch.places[record];
  }
}

void BlankTexts::warn(const RecordReader& reader, std::string_view records, Warnings& warnings) const {
  if (count_ == 0 || reader.is_held()) return;
  warnings.add(first_, fmt::format("{} without text, kept as empty ones: {}", records, count_));
}

}  // namespace equirun::io
