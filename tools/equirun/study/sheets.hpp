// The tables of benchmark results, as text, for the terminal, Markdown and the page alike.
#pragma once

#include "lib/study/comparison.hpp"

namespace equirun::cli {

struct Sheet {
  std::string name;  ///< For the page to place it by.
  std::string title;
  std::string note;
  std::string alignment;                       ///< As for print_table.
  std::vector<std::vector<std::string>> rows;  ///< The header first.

  [[nodiscard]] bool empty() const { return rows.size() < 2; }
  /// Prints nothing if it is empty.
  void print() const;
};

/// Such as "opencl:0 (its name), cpu shape".
std::string device_heading(const bench::DeviceResult& device);
/// Ends a device's part of the output, with its error if it has one.
void print_ending(const std::string& error);
/// Such as "sort.group_size=256, ...", or "defaults".
std::string settings_text(const TunedSettings& settings);

// Of one device.
std::string limits_text(const bench::Limits& limits);
Sheet case_sheet(const bench::DeviceResult& device);
/// Of each case at its largest size, those that take at least `least_share` of its kernels' time.
Sheet kernel_sheet(const bench::DeviceResult& device, double least_share);

/// Those that compare devices, without the empty ones.
std::vector<Sheet> comparison_sheets(const bench::Comparison& comparison, const bench::Changes* changes);

std::string_view to_string(bench::Verdict verdict);
/// A sentence on whether the digests agree.
std::string digest_summary(const bench::Comparison& comparison);

}  // namespace equirun::cli
