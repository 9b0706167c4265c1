// The file of an index: its settings, and its arrays once they are mapped.
#pragma once

#include <cstdint>
#include <equirun/term_index.hpp>
#include <map>
#include <string>
#include <vector>

#include "lib/data/io/time_column.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "lib/workloads/terms/index_data.hpp"

namespace equirun::terms {

inline constexpr store::FileFormat index_format{store::term_index_name, 1, true};
inline constexpr std::uint64_t max_posts = UINT32_MAX;

/// How an index was made, which an update must repeat. A column has its name in the input, or is empty.
struct Settings {
  std::string text_column;
  std::string id_column;
  std::string time_column;
  std::vector<std::string> kept_columns;
  bool from_folder = false;
  io::TimeZone zone;
  io::TimeFormat time_format = io::TimeFormat::detect;
  bool deduplicate = false;
  std::vector<std::string> names;

  [[nodiscard]] bool has_ids() const { return from_folder || !id_column.empty(); }
  [[nodiscard]] bool has_times() const { return !time_column.empty(); }
  /// The fields of a summary that follow from the settings.
  [[nodiscard]] IndexSummary summary() const {
    return {.columns = kept_columns,
            .timezone = zone.name(),
            .deduplicated = deduplicate,
            .names = names.size(),
            .text_column = text_column,
            .id_column = id_column,
            .time_column = time_column};
  }
};

/// Names a kept column in the metadata, and starts its tensors' names.
std::string column_key(std::size_t column);

/// The metadata holds the settings except the dictionary, and the totals that the arrays do not give.
std::map<std::string, std::string> metadata_of(const Settings& settings, const IndexSummary& summary);

/// An index's file, mapped and validated: no offset or id in it leads outside its arrays.
struct StoredIndex {
  /// Throws InputError.
  StoredIndex(const std::string& path, store::VerifyOptions options);

  [[nodiscard]] std::int64_t time(std::size_t post) const {
    const std::uint64_t stored = data.times.empty() ? 0 : data.times[post];
    return stored == 0 ? io::no_time : data.time_origin + static_cast<std::int64_t>(stored);
  }

  store::TensorFile file;
  Settings settings;
  IndexSummary summary;
  IndexData data;

 private:
  /// Finds the arrays, and returns what must still be checked of their contents.
  std::vector<store::ContentCheck> describe();
};

}  // namespace equirun::terms
