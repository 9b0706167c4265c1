// The tables of benchmark results, as text, for the terminal, Markdown and the page alike.
#pragma once

#include "lib/study/comparison.hpp"

namespace equirun::bench {

struct Sheet {
  std::string name;  ///< For the page to place it by.
  std::string title;
  std::string note;
  std::string alignment;                       ///< As for table_text.
  std::vector<std::vector<std::string>> rows;  ///< The header first.

  [[nodiscard]] bool empty() const { return rows.size() < 2; }
  /// For a terminal; nothing if it is empty.
  [[nodiscard]] std::string text() const;
};

/// Such as "opencl:0 (its name), cpu shape".
std::string device_heading(const DeviceResult& device);
/// Ends a device's part of the output, with its error if it has one.
std::string ending_text(const std::string& error);
/// A ratio of 1.25 as "+25%".
std::string change_text(double ratio);
/// Such as "sort.group_size=256, ...", or "defaults".
std::string settings_text(const TunedSettings& settings);

// Of one device.
std::string limits_text(const Limits& limits);
Sheet case_sheet(const DeviceResult& device);
/// Of each case at its largest size, those that take at least `least_share` of its kernels' time.
Sheet kernel_sheet(const DeviceResult& device, double least_share);

/// Those that compare devices, without the empty ones.
std::vector<Sheet> comparison_sheets(const Comparison& comparison, const Changes* changes);

std::string_view verdict_name(Verdict verdict);
/// A sentence on whether the digests agree.
std::string digest_summary(const Comparison& comparison);

}  // namespace equirun::bench
