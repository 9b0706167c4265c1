#include "tools/equirun/artmap/table_workload.hpp"

#include <algorithm>

#include "lib/base/host_memory.hpp"

namespace equirun::cli {

namespace {

Matrix stacked(const std::vector<Examples>& batches, Matrix Examples::*part) {
  std::size_t rows = 0;
  for (const Examples& batch : batches) rows += (batch.*part).rows();
  Matrix all(rows, (batches.front().*part).columns());
  auto next = all.values().begin();
  for (const Examples& batch : batches) next = std::ranges::copy((batch.*part).values(), next).out;
  return all;
}

}  // namespace

void TableWorkload::add_table_argument(Flags flags) {
  flags.text("TABLE", "", "A file, or - for standard input; gzip and zstd too", table_path);
}

void TableWorkload::add_table_flags(const Flags& flags) {
  format_.warn = [this](const std::string& line) { console.warn(line); };
  add_format_flags(flags, format_, "csv, tsv, spaces, xlsx, arff, libsvm or npy");
  add_workload_flags(flags);
  flags.section("Device").value(
      "--host-memory", "SIZE", "Refuse to hold a table that needs more (default: the machine's memory)",
      [this](const std::string& word) { host_memory_limit_ = parse_size("--host-memory", word); });
}

void TableWorkload::add_columns_flag(Flags flags, const std::string& name, const std::string& help,
                                     std::vector<std::string>& columns) {
  flags.repeated(name, "COLUMNS", help, [&columns](const std::string& word) { add_listed(word, columns); });
}

std::size_t TableWorkload::batch_rows(const TableSchema& schema) const {
  const std::uint64_t limit = device.options.memory_limit;
  const std::size_t bytes = std::min<std::uint64_t>(4 << 20, limit == 0 ? UINT64_MAX : limit / 8);
  // Predictions have a number for each class.
  return std::clamp<std::size_t>(
      bytes / sizeof(float) / (schema.feature_scalings().size() + schema.classes.size() + 8), 32, 16384);
}

Examples TableWorkload::read_whole(TableReader& reader) const {
  std::vector<Examples> batches;
  std::uint64_t bytes = 0;
  const std::size_t most = batch_rows(reader.schema());
  for (Examples batch; reader.read(batch, most); batch = {}) {
    bytes += 2 * (batch.features.values().size_bytes() + batch.targets.values().size_bytes());
    require_host_memory(bytes, host_memory_limit_, "; a single model in file order would stream the table");
    batches.push_back(std::move(batch));
  }
  if (batches.empty()) return {Matrix(0, reader.schema().feature_scalings().size())};
  Examples all{stacked(batches, &Examples::features), {}, stacked(batches, &Examples::targets)};
  for (const Examples& batch : batches)
    all.classes.insert(all.classes.end(), batch.classes.begin(), batch.classes.end());
  return all;
}

void TableWorkload::take_table(TableReader reader, bool whole) {
  if (whole || repeated) held_ = read_whole(reader);
  reader_ = std::move(reader);
}

void TableWorkload::for_each_batch(const std::function<void(const Examples&)>& take) {
  if (held_) {
    if (held_->size() != 0) take(*held_);
    return;
  }
  const std::size_t most = batch_rows(reader_->schema());
  for (Examples batch;; take(batch)) {
    const Stopwatch reading;
    const bool more = reader_->read(batch, most);
    count_as_reading(reading.seconds());
    if (!more) return;
  }
}

ArtmapEngine TableWorkload::engine_on(Team* on) const {
  return on != nullptr ? ArtmapEngine(*on, kernel) : ArtmapEngine(Context::reference());
}

}  // namespace equirun::cli
