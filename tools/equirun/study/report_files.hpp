// The three forms of `equirun report`. Each throws as store::OutputFile does.
#pragma once

#include "tools/equirun/cli/console.hpp"
#include "tools/equirun/study/sheets.hpp"

namespace equirun::cli {

struct BenchReport {
  const bench::Comparison& comparison;
  const bench::Changes* changes;  ///< Null without a baseline.

  /// Sentences on the digests, the failures and the baseline.
  [[nodiscard]] std::vector<std::string> summary() const;
  [[nodiscard]] std::size_t regressions() const;
  [[nodiscard]] Json to_json() const;

  void write_html(const std::string& path) const;
  void write_markdown(const std::string& path) const;
  /// A row for each device, case and size.
  void write_csv(const std::string& path) const;
};

}  // namespace equirun::cli
