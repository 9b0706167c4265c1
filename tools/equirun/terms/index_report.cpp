#include "tools/equirun/terms/index_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/data/io/time_zone.hpp"

namespace equirun::cli {

void add_index(Json& object, const IndexSummary& summary) {
  const io::TimeZone zone(summary.timezone);
  const auto time = [&](std::optional<std::int64_t> seconds) {
    return seconds ? Json(zone.format(*seconds)) : Json();
  };
  object.update({{"digest", summary.digest},
                 {"posts", summary.posts},
                 {"terms", summary.terms},
                 {"vocabulary_size", summary.vocabulary_size},
                 {"deduplicated", summary.deduplicated},
                 {"duplicates_removed", summary.duplicates_removed},
                 {"names", summary.names},
                 {"columns", summary.columns},
                 {"timezone", summary.timezone},
                 {"first_time", time(summary.first_time)},
                 {"last_time", time(summary.last_time)},
                 {"file_bytes", summary.file_bytes},
                 {"text_bytes", summary.text_bytes},
                 {"bytes_per_term", summary.bytes_per_term()}});
}

void print_index(const IndexSummary& summary, const std::string& time) {
  const io::TimeZone zone(summary.timezone);
  std::vector<std::vector<std::string>> rows{{"Posts", grouped(summary.posts)},
                                             {"Terms", grouped(summary.terms)},
                                             {"Words", grouped(summary.vocabulary_size) + " distinct"}};
  if (summary.deduplicated) rows.push_back({"Duplicates", grouped(summary.duplicates_removed) + " removed"});
  if (summary.names > 0) rows.push_back({"Names", grouped(summary.names) + " in the dictionary"});
  if (summary.first_time && summary.last_time) {
    rows.push_back({"Span", fmt::format("{} to {} ({})", zone.format(*summary.first_time),
                                        zone.format(*summary.last_time), summary.timezone)});
  }
  if (!summary.columns.empty())
    rows.push_back({"Columns", io::printable(fmt::format("{}", fmt::join(summary.columns, ", ")))});
  rows.push_back(
      {"Size", fmt::format("{}: {} of text, and {:.1f} bytes a term", size_text(summary.file_bytes),
                           size_text(summary.text_bytes), summary.bytes_per_term())});
  if (!time.empty()) rows.push_back({"Time", time});
  rows.push_back({"Digest", summary.digest});
  print_table("ll", rows);
}

}  // namespace equirun::cli
