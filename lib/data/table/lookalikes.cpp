#include "lib/data/table/lookalikes.hpp"

#include "lib/data/io/normal_form.hpp"
#include "lib/data/table/binding.hpp"

namespace equirun::table {
namespace {

std::string likeness_of(const std::string& label) {
  std::string text = io::folded(label);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

void warn_of_lookalikes(std::span<const std::string> labels, const TableColumn& column, io::Place place,
                        io::Warnings& warnings) {
  LabelMap<const std::string*> seen;
  for (const std::string& label : labels) {
    if (label.size() == 1) continue;  // As codes, a and A are meant to differ.
    const auto [first, added] = seen.emplace(likeness_of(label), &label);
    if (added) continue;
    return warnings.add(
        place, fmt::format("column {} has both {} and {}, which count as different", column_text(column),
                           io::excerpt(*first->second), io::excerpt(label)));
  }
}

}  // namespace equirun::table
