#pragma once

#include <equirun/artmap.hpp>

#include "tools/equirun/cli/workload_command.hpp"

namespace equirun::cli {

/// What the ARTMAP commands share: a table that is streamed if it can be, and an engine.
class TableWorkload : public Workload {
 protected:
  void add_table_argument(Flags flags);
  /// Adds the flags of every workload too.
  void add_table_flags(const Flags& flags);
  static void add_columns_flag(Flags flags, const std::string& name, const std::string& help,
                               std::vector<std::string>& columns);

  [[nodiscard]] const TableFormat& format() const { return format_; }
  /// With `whole`, or for more than one run, all rows are read now.
  void take_table(TableReader reader, bool whole);
  /// Refuses a table that outgrows --host-memory.
  Examples read_whole(TableReader& reader) const;
  [[nodiscard]] const TableReader& table() const { return *reader_; }
  /// Null while the table is streamed.
  [[nodiscard]] const Examples* held_rows() const { return held_ ? &*held_ : nullptr; }
  /// Hands over the held rows, or the table batch by batch.
  void for_each_batch(const std::function<void(const Examples&)>& take);

  [[nodiscard]] ArtmapEngine engine_on(Team* on) const;
  /// Every rank must ask for the same predictions, but only the first keeps them.
  [[nodiscard]] std::string sink_path(const std::string& path) const {
    return writes() || path.empty() ? path : "/dev/null";
  }

  std::string table_path;
  ArtmapKernel kernel = ArtmapKernel::automatic;

 private:
  [[nodiscard]] std::size_t batch_rows(const TableSchema& schema) const;

  TableFormat format_;
  std::uint64_t host_memory_limit_ = 0;
  std::optional<TableReader> reader_;
  std::optional<Examples> held_;
};

}  // namespace equirun::cli
