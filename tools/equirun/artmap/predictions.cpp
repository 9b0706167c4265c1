#include "tools/equirun/artmap/predictions.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>

#include "lib/report/csv.hpp"

namespace equirun::cli {

PredictionSink::PredictionSink(const std::string& path, const TableSchema& schema)
    : to_standard_output_(path == standard_output), class_order_(schema.class_order()) {
  if (!path.empty() && !to_standard_output_) file_ = std::make_unique<store::OutputFile>(path);
  std::vector<std::string> header;
  if (schema.task == Task::classify) {
    header.emplace_back("prediction");
    for (const std::string& label : schema.classes) class_cells_.push_back(report::csv_cell(label));
    for (const std::uint32_t index : class_order_)
      header.push_back(report::csv_cell("p_" + schema.classes[index]));
  } else {
    const std::vector<TableColumn> targets = schema.targets();
    for (const TableColumn& target : targets) {
      targets_.push_back(target.scalings[0]);
      for (const std::string kind : {"prediction", "spread"}) {
        header.push_back(targets.size() == 1 ? kind
                                             : report::csv_cell(fmt::format("{}_{}", kind, target.name)));
      }
    }
  }
  write(fmt::format("{}\n", fmt::join(header, ",")));
}

void PredictionSink::add(const ArtmapPredictions& predictions) {
  const bool classified = targets_.empty();
  const std::size_t rows = classified ? predictions.classes.size() : predictions.means.rows();
  fmt::memory_buffer text;
  for (std::size_t row = 0; row < rows; ++row) {
    if (classified) {
      digest_.add_values(std::span(predictions.classes).subspan(row, 1));
      digest_.add_values(std::span(predictions.confidences).subspan(row, 1));
    } else {
      digest_.add_values(predictions.means.row(row));
      digest_.add_values(predictions.spreads.row(row));
    }
    strengths_ += classified ? predictions.confidences[row] : std::abs(predictions.means.row(row)[0]);
    if (!wants_probabilities()) continue;
    if (classified) text.append(class_cells_[predictions.classes[row]]);
    for (const std::uint32_t index : class_order_)
      fmt::format_to(fmt::appender(text), ",{}", predictions.probabilities.row(row)[index]);
    for (std::size_t target = 0; target < targets_.size(); ++target) {
      const Scaling& scaling = targets_[target];
      // In double, since a float would lose a small spread about a large mean.
      fmt::format_to(fmt::appender(text), "{}{:.12g},{:.9g}", target == 0 ? "" : ",",
                     predictions.means.row(row)[target] * scaling.scale + scaling.mean,
                     predictions.spreads.row(row)[target] * scaling.scale);
    }
    text.push_back('\n');
  }
  rows_ += rows;
  write({text.data(), text.size()});
}

void PredictionSink::write(std::string_view text) {
  if (file_) file_->write(text);
  if (to_standard_output_ &&
      (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)) {
    throw std::system_error(errno, std::generic_category());
  }
}

void PredictionSink::commit() const {
  if (file_) file_->commit();
}

}  // namespace equirun::cli
