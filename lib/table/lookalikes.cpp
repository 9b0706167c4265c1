#include "lib/table/lookalikes.hpp"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "lib/table/binding.hpp"

namespace equirun::table {
namespace {

std::string folded(const std::string& label) {
  const std::unique_ptr<void, decltype(&std::free)> bytes(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(label.c_str())), std::free);
  std::string text = bytes ? static_cast<const char*>(bytes.get()) : label;
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

void warn_of_lookalikes(std::span<const std::string> labels, const TableColumn& column, io::Place place,
                        io::Warnings& warnings) {
  LabelMap<const std::string*> seen;
  for (const std::string& label : labels) {
    if (label.size() == 1) continue;  // As codes, a and A are meant to differ.
    const auto [first, added] = seen.emplace(folded(label), &label);
    if (added) continue;
    return warnings.add(
        place, fmt::format("column {} has both {} and {}, which count as different", column_text(column),
                           io::excerpt(*first->second), io::excerpt(label)));
  }
}

}  // namespace equirun::table
