// Reads tables in batches, and writes predictions as CSV.
#include <fmt/ranges.h>

#include <cerrno>
#include <cstdio>
#include <equirun/artmap_tables.hpp>
#include <system_error>

#include "lib/base/host_memory.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/report/csv.hpp"

namespace equirun {

ArtmapTable::ArtmapTable(HeldTable table, TableSchema schema)
    : in_memory_(std::move(table)), schema_(std::move(schema)) {
  if (!in_memory_.labels.empty()) schema_.classes = in_memory_.labels;
}

std::uint64_t ArtmapTable::expected_rows(std::uint64_t rows_read) const {
  if (held_ || !reader_) return held_ ? held_->size() : in_memory_.rows;
  const double share = reader_->share_read();
  return share == 0 ? 0 : static_cast<std::uint64_t>(static_cast<double>(rows_read) / share);
}

const Examples& ArtmapTable::hold(const HostContext& context) {
  if (held_) return *held_;
  const std::size_t width = schema().feature_scalings().size();
  const std::size_t target_count = schema().task == Task::classify ? 0 : schema().targets().size();
  const auto require_room = [&](std::uint64_t rows) {
    // Learning takes a second copy.
    require_host_memory(2 * rows * (width + target_count) * sizeof(float), context.host_memory,
                        reader_ ? "; a single model in file order would stream the table" : "");
  };
  if (!reader_ && in_memory_.rows != 0) {
    require_room(in_memory_.rows);
    encode_table(
        in_memory_, schema_, SIZE_MAX, [&](Examples all) { held_ = std::move(all); }, context);
    return *held_;
  }

  std::size_t rows = 0;
  HostArray<float> features, targets;
  std::vector<std::uint32_t> classes;
  const auto append = [&](const Examples& batch) {
    require_room(rows += batch.size());
    features.append(batch.features.values().data(), batch.features.values().size());
    if (target_count != 0) targets.append(batch.targets.values().data(), batch.targets.values().size());
    classes.insert(classes.end(), batch.classes.begin(), batch.classes.end());
  };
  for_each_batch((1 << 20) / (width + 8) + 1, append, context);
  return held_.emplace(Examples{Matrix(rows, width, std::move(features)), std::move(classes),
                                Matrix(target_count == 0 ? 0 : rows, target_count, std::move(targets))});
}

double ArtmapTable::for_each_batch(std::size_t most, const std::function<void(const Examples&)>& take,
                                   const HostContext& context) {
  const StopScope stoppable(context);
  if (held_ && held_->size() != 0) take(*held_);
  if (!held_ && !reader_) encode_table(in_memory_, schema_, most, take, context);
  if (held_ || !reader_) return 0;
  double seconds = 0;
  for (Examples batch;; take(batch)) {
    check_stop();
    const Stopwatch reading;
    const bool more = reader_->read(batch, most);
    seconds += reading.seconds();
    if (!more) return seconds;
  }
}

ArtmapPredictionWriter::ArtmapPredictionWriter(const std::string& path, const TableSchema& schema)
    : file_(path == "-" ? nullptr : std::make_unique<store::OutputFile>(path)),
      class_order_(schema.class_order()) {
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
      for (const std::string kind : {"prediction", "spread"})
        header.push_back(targets.size() == 1 ? kind : report::csv_cell(kind + '_' + target.name));
    }
  }
  write(fmt::format("{}\n", fmt::join(header, ",")));
}

ArtmapPredictionWriter::~ArtmapPredictionWriter() = default;

void ArtmapPredictionWriter::add(const ArtmapPredictions& predictions) {
  require(predictions.probabilities.columns() == class_order_.size() &&
              predictions.spreads.columns() == targets_.size(),
          "the predictions lack their probabilities, or are of another model");
  fmt::memory_buffer text;
  for (std::size_t row = 0; row < predictions.size(); ++row) {
    if (targets_.empty()) text.append(class_cells_[predictions.classes[row]]);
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
  write({text.data(), text.size()});
}

void ArtmapPredictionWriter::write(std::string_view text) {
  if (file_) return file_->write(text);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw SystemError("cannot write to standard output: " + std::generic_category().message(errno));
}

void ArtmapPredictionWriter::commit() const {
  if (file_) file_->commit();
}

}  // namespace equirun
