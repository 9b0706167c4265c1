#include "lib/study/sheets.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "lib/base/diagnostics.hpp"
#include "lib/base/text.hpp"

namespace equirun::bench {

namespace {

std::string ms_text(double seconds) {
  return figure(seconds * 1e3);
}

std::string share_text(double share) {
  return fmt::format("{:.0f}%", 100 * share);
}

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

Sheet device_sheet(const Comparison& comparison) {
  Sheet sheet{"devices",
              "Devices",
              "",
              "lllrllrl",
              {{"device", "result", "driver", "units", "shape", "equirun", "compiling s", "tuning"}}};
  for (const Entry& entry : comparison.entries) {
    const DeviceResult& device = *entry.device;
    double compile = 0;
    std::size_t timed = 0, compiled = 0;
    for (const CaseResult& each : device.cases) {
      compile += each.seconds ? each.seconds->compile : 0;
      compiled += each.programs_compiled;
      timed += entry.timed(each) != nullptr ? 1 : 0;
    }
    const bool passed = device.error.empty() && timed == device.cases.size();
    sheet.rows.push_back({entry.label,
                          passed       ? "ok"
                          : timed == 0 ? "FAILED"
                                       : fmt::format("FAILED in part: {} ok", timed),
                          device.driver, std::to_string(device.compute_units), device.shape,
                          entry.file->results.version,
                          timed == 0      ? ""
                          : compiled == 0 ? "cached"
                                          : figure(compile),
                          settings_text(device.tuning)});
  }
  return sheet;
}

Sheet failure_sheet(const Comparison& comparison) {
  Sheet sheet{"failures", "Failures", "", "lll", {{"device", "case", "what happened"}}};
  for (const Entry& entry : comparison.entries) {
    if (!entry.device->error.empty())
      sheet.rows.push_back({entry.label, "", first_line(entry.device->error)});
    for (const CaseResult& each : entry.device->cases) {
      if (!each.error.empty())
        sheet.rows.push_back({entry.label, each.name + ' ' + each.size, first_line(each.error)});
    }
  }
  return sheet;
}

Sheet digest_sheet(const Comparison& comparison) {
  Sheet sheet{"digests", "Digests that disagree", "", "lll", {{"case", "digest", "from"}}};
  for (const auto& [of, labels_by_digest] : comparison.disagreements()) {
    for (const auto& [digest, labels] : labels_by_digest) {
      sheet.rows.push_back({of->name + ' ' + of->size,
                            digest + (digest == of->expected_digest ? " (expected)" : ""),
                            labels.empty() ? "no device" : fmt::format("{}", fmt::join(labels, "; "))});
    }
  }
  return sheet;
}

Sheet change_sheet(const Changes& changes) {
  Sheet sheet{"changes",
              "Changes since the baseline",
              "Medians in milliseconds. Those within the noise are left out.",
              "lllrrrr",
              {{"device", "case", "verdict", "before", "now", "change", "allowed"}}};
  for (const Change& change : changes.changes) {
    if (change.verdict == Verdict::same || !change.before->seconds) continue;
    const double before = change.before->seconds->median;
    auto& row =
        sheet.rows.emplace_back(std::vector{change.label, change.before->name + ' ' + change.before->size,
                                            std::string(verdict_name(change.verdict)), ms_text(before)});
    if (change.verdict != Verdict::broken && change.after->seconds) {
      const double now = change.after->seconds->median;
      row.insert(row.end(), {ms_text(now), change_text(now / before), share_text(change.allowed)});
    }
    row.resize(sheet.alignment.size());
  }
  return sheet;
}

Sheet limit_sheet(const Comparison& comparison) {
  Sheet sheet{"limits",
              "Limits",
              "What each device reaches with kernels that do one thing.",
              "lrrrrr",
              {{"device", "copy GB/s", "GFLOP/s", "upload GB/s", "launch µs", "launch and wait µs"}}};
  for (const Entry& entry : comparison.entries) {
    if (const auto& limits = entry.device->limits) {
      sheet.rows.push_back({entry.label, figure(limits->copy_bytes_per_second / 1e9),
                            figure(limits->flops_per_second / 1e9),
                            figure(limits->upload_bytes_per_second / 1e9),
                            figure(limits->launch_seconds * 1e6), figure(limits->round_trip_seconds * 1e6)});
    }
  }
  return sheet;
}

/// A row for each case, and a column for each device.
Sheet grid_sheet(Sheet sheet, const Comparison& comparison, std::span<const CaseResult* const> cases,
                 const std::function<std::string(const Entry&, const CaseResult&, const Times&)>& cell) {
  sheet.alignment = "ll" + std::string(comparison.entries.size(), 'r');
  sheet.rows = {{"case", "size"}};
  for (const Entry& entry : comparison.entries) sheet.rows[0].push_back(entry.label);
  for (const CaseResult* like : cases) {
    auto& row = sheet.rows.emplace_back(std::vector{like->name, like->size});
    for (const Entry& entry : comparison.entries) {
      const CaseResult* each = entry.timed(*like);
      const bool failed = entry.device->find(*like) != nullptr || !entry.device->error.empty();
      row.push_back(each != nullptr && each->seconds ? cell(entry, *each, *each->seconds)
                    : failed                         ? "FAILED"
                                                     : "");
    }
  }
  return sheet;
}

Sheet backend_sheet(const Comparison& comparison) {
  Sheet sheet{
      "backends",
      "OpenCL against CUDA",
      "The same kernels on the same card, in milliseconds. The differences are OpenCL's time over CUDA's.",
      "llrrrr",
      {{"device", "case", "OpenCL", "CUDA", "whole run", "kernels alone"}}};
  for (const auto& [opencl, cuda] : comparison.opencl_and_cuda()) {
    for (const CaseResult* like : comparison.headline_cases(std::array{*opencl, *cuda})) {
      const CaseResult* one = opencl->timed(*like);
      const CaseResult* other = cuda->timed(*like);
      if (one == nullptr || other == nullptr || !one->seconds || !other->seconds) continue;
      const Times& a = *one->seconds;
      const Times& b = *other->seconds;
      sheet.rows.push_back({opencl->label, like->name + ' ' + like->size, ms_text(a.median),
                            ms_text(b.median), change_text(a.median / b.median),
                            b.kernel > 0 ? change_text(a.kernel / b.kernel) : ""});
    }
  }
  return sheet;
}

}  // namespace

std::string Sheet::text() const {
  if (empty()) return {};
  std::vector<std::vector<std::string>> safe = rows;
  for (auto& row : safe) std::ranges::transform(row, row.begin(), io::printable);
  return fmt::format("\n{}{}\n{}", title, note.empty() ? "" : ". " + note, table_text(alignment, safe));
}

std::string device_heading(const DeviceResult& device) {
  return fmt::format("{} ({}), {} shape", device.id, device.name, device.shape);
}

std::string ending_text(const std::string& error) {
  return error.empty() ? "\n" : fmt::format("FAILED  {}\n\n", error);
}

std::string change_text(double ratio) {
  return fmt::format("{:+.0f}%", 100 * (ratio - 1));
}

std::string settings_text(const TunedSettings& settings) {
  std::string text;
  for (const auto& [name, value] : settings)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value);
  return text.empty() ? "defaults" : text;
}

std::string limits_text(const Limits& limits) {
  return fmt::format("copy {} GB/s, fma {} GFLOP/s, upload {} GB/s, a launch {} µs, or {} µs with the wait{}",
                     figure(limits.copy_bytes_per_second / 1e9), figure(limits.flops_per_second / 1e9),
                     figure(limits.upload_bytes_per_second / 1e9), figure(limits.launch_seconds * 1e6),
                     figure(limits.round_trip_seconds * 1e6),
                     limits.has_clock ? "" : "; its driver does not time kernels");
}

Sheet case_sheet(const DeviceResult& device) {
  Sheet sheet{"cases",
              "Cases",
              "In milliseconds. Compiling is not part of a run.",
              "llrrrrrrl",
              {{"case", "size", "median", "spread", "runs", "kernels", "transfers", "compiling", "digest"}}};
  for (const CaseResult& each : device.cases) {
    auto& row = sheet.rows.emplace_back(std::vector{each.name, each.size});
    if (const auto& times = each.seconds) {
      row.insert(row.end(),
                 {ms_text(times->median), share_text(times->spread), std::to_string(each.samples.size()),
                  each.kernels.empty() ? "" : ms_text(times->kernel),
                  each.kernels.empty() ? "" : ms_text(times->transfer), ms_text(times->compile),
                  each.digest.substr(0, 8) + " ok"});
    } else {
      row.resize(sheet.alignment.size());
      row.back() = "FAILED: " + first_line(each.error);
    }
  }
  return sheet;
}

Sheet kernel_sheet(const DeviceResult& device, double least_share) {
  Sheet sheet{"kernels",
              "Kernels",
              "Of each case's largest size. Data that stays in a cache can pass 100% of memory's limit.",
              "llrrrrlr",
              {{"case", "kernel", "calls", "ms", "GB/s", "GFLOP/s", "nearest limit", "share of it"}}};
  for (const CaseResult& each : device.cases) {
    const auto is_larger = [&](const CaseResult& other) {
      return other.name == each.name && other.seconds && other.amount > each.amount;
    };
    if (!each.seconds || std::ranges::any_of(device.cases, is_larger)) continue;
    for (const KernelResult& kernel : each.kernels) {
      if (kernel.is_transfer || kernel.seconds < least_share * each.seconds->kernel) continue;
      sheet.rows.push_back({each.name, kernel.name, fmt::format("{:.0f}", kernel.calls),
                            ms_text(kernel.seconds), report::rate_text(kernel.bytes, kernel.seconds),
                            report::rate_text(kernel.flops, kernel.seconds), kernel.limit,
                            kernel.limit.empty() ? "" : share_text(kernel.share)});
    }
  }
  return sheet;
}

std::vector<Sheet> comparison_sheets(const Comparison& comparison, const Changes* changes) {
  std::vector sheets{device_sheet(comparison), failure_sheet(comparison), digest_sheet(comparison)};
  if (changes != nullptr) sheets.push_back(change_sheet(*changes));
  if (comparison.entries.size() > 1) {
    sheets.push_back(grid_sheet({"speed-ups", "Speed-ups", "Over the slowest device in each row."},
                                comparison, comparison.headline_cases(comparison.entries),
                                [&](const Entry& entry, const CaseResult& each, const Times& /*times*/) {
                                  return figure(comparison.speed_up(entry, each).value_or(0)) + "×";
                                }));
  }
  sheets.push_back(backend_sheet(comparison));
  sheets.push_back(limit_sheet(comparison));
  sheets.push_back(grid_sheet(
      {"times", "Times", "Medians in milliseconds, with their spread."}, comparison, comparison.cases,
      [](const Entry& /*entry*/, const CaseResult& /*each*/, const Times& times) {
        return fmt::format("{} ± {}", ms_text(times.median), share_text(times.spread));
      }));
  std::erase_if(sheets, [](const Sheet& sheet) { return sheet.empty(); });
  return sheets;
}

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 4> names{"same", "faster", "slower", "broken"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string digest_summary(const Comparison& comparison) {
  const auto ran = std::ranges::count_if(comparison.cases, [&](const CaseResult* like) {
    return std::ranges::any_of(comparison.entries, [&](const Entry& entry) {
      const CaseResult* each = entry.device->find(*like);
      return each != nullptr && !each->digest.empty();
    });
  });
  if (ran == 0) return "No case ran.";
  const std::size_t disagreeing = comparison.disagreements().size();
  if (disagreeing != 0)
    return fmt::format("Digests disagree in {} of {}.", disagreeing, counted(ran, "case", "cases"));
  return fmt::format("Every device has the expected digest wherever it ran, in {}.",
                     counted(ran, "case", "cases"));
}

}  // namespace equirun::bench
