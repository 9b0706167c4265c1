#include "lib/report/confusion.hpp"

#include <algorithm>

#include "lib/base/diagnostics.hpp"

namespace equirun::report {

std::vector<std::vector<std::uint64_t>> Confusion::matrix() const {
  std::vector counts(labels.size(), std::vector<std::uint64_t>(labels.size()));
  for (const Cell& cell : cells) counts[cell.truth][cell.predicted] = cell.count;
  return counts;
}

void Confusion::print_matrix(Writer& out, std::string_view source, std::string_view kind) const {
  const auto counts = matrix();
  std::vector<std::vector<std::string>> rows{{""}};
  for (std::size_t truth = 0; truth < labels.size(); ++truth) {
    const std::string label = io::printable(labels[truth]);
    rows[0].push_back(label);
    rows.push_back({label});
    for (const std::uint64_t count : counts[truth]) rows.back().push_back(count == 0 ? "." : grouped(count));
  }
  out.print("\n{0}, true {1} by predicted {1}:\n", source, kind);
  out.table("l" + std::string(labels.size(), 'r'), rows);
}

void Confusion::print_commonest_mistakes(Writer& out, std::string_view source,
                                         const std::string& units) const {
  std::vector<Cell> mistakes = cells;
  std::erase_if(mistakes, [](const Cell& cell) { return cell.truth == cell.predicted; });
  if (mistakes.empty()) return;
  std::ranges::stable_sort(mistakes, std::greater(), &Cell::count);
  mistakes.resize(std::min<std::size_t>(mistakes.size(), 10));
  std::vector<std::vector<std::string>> rows{{"true", "predicted", units}};
  for (const Cell& cell : mistakes)
    rows.push_back(
        {io::printable(labels[cell.truth]), io::printable(labels[cell.predicted]), grouped(cell.count)});
  out.print("\n{}, the commonest mistakes:\n", source);
  out.table("llr", rows);
}

}  // namespace equirun::report
