#include "lib/study/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "lib/base/diagnostics.hpp"

namespace equirun::bench {

namespace {

std::string short_name(const Results& results, const DeviceResult& device) {
  if (device.type != "cpu")
    return fmt::format("{}, {}", device.name, device.backend == "cuda" ? "CUDA" : "OpenCL");
  const std::string runtime = device.platform.ends_with("(PoCL)")
                                  ? "PoCL " + device.driver.substr(0, device.driver.find_first_of("+ "))
                                  : device.platform;
  return fmt::format("{}, {}", results.processor.substr(0, results.processor.find(" (family")), runtime);
}

/// Where entries share a label, appends the facts in which they differ until the labels do too.
void make_distinct(std::vector<Entry>& entries) {
  const std::array<std::function<std::string(const Entry&)>, 7> facts{
      [](const Entry& of) { return of.device->shape + " shape"; },
      [](const Entry& of) { return fmt::format("{} units", of.device->compute_units); },
      [](const Entry& of) { return of.device->driver; },
      [](const Entry& of) { return of.device->tuning.empty() ? "defaults" : "tuned"; },
      [](const Entry& of) { return std::filesystem::path(of.file->path).filename().string(); },
      [](const Entry& of) { return of.device->id; },
      [&](const Entry& of) { return fmt::format("no. {}", &of - entries.data() + 1); }};
  for (const auto& fact : facts) {
    const std::vector<Entry> before = entries;
    for (std::size_t one = 0; one < entries.size(); ++one) {
      for (std::size_t other = 0; other < entries.size(); ++other) {
        if (before[one].label == before[other].label && fact(entries[one]) != fact(entries[other]))
          entries[one].label = fmt::format("{}, {}", before[one].label, fact(entries[one]));
      }
    }
  }
}

void require_same_suite(const ResultsFile& one, const ResultsFile& other) {
  require(
      one.results.suite == other.results.suite,
      "{} is of suite version {} and {} of version {}, so they timed other work and are not compared; run "
      "'equirun bench' again with one version of equirun",
      io::printable(one.path), one.results.suite, io::printable(other.path), other.results.suite);
}

const Entry* counterpart(const Entry& entry, std::span<const Entry> among) {
  const auto setting = [](const Entry& of) {
    const DeviceResult& device = *of.device;
    return std::tie(of.hardware(), device.backend, device.platform, device.shape, device.compute_units,
                    device.memory_limit);
  };
  const auto likeness = [&](const Entry& other) {
    return std::tuple(setting(other) == setting(entry), other.device->driver == entry.device->driver,
                      other.device->id == entry.device->id);
  };
  const auto best = std::ranges::max_element(among, {}, likeness);
  return best != among.end() && setting(*best) == setting(entry) ? &*best : nullptr;
}

Change judge(const std::string& label, const CaseResult& before, const CaseResult* after, double tolerance) {
  if (after == nullptr || !before.seconds || !after->seconds) return {label, &before, after, Verdict::broken};
  const Times& old = *before.seconds;
  const Times& now = *after->seconds;
  const double allowed = tolerance + 2 * std::hypot(old.spread, now.spread);
  const bool slower =
      now.median > old.median * (1 + allowed) && std::ranges::min(after->samples) > old.median;
  const bool faster =
      old.median > now.median * (1 + allowed) && std::ranges::min(before.samples) > now.median;
  return {label, &before, after,
          slower   ? Verdict::slower
          : faster ? Verdict::faster
                   : Verdict::same,
          allowed};
}

}  // namespace

const CaseResult* Entry::timed(const CaseResult& like) const {
  const CaseResult* found = device->find(like);
  return found != nullptr && found->seconds && found->digest == found->expected_digest ? found : nullptr;
}

Comparison::Comparison(std::span<const ResultsFile> files) : suite(files.front().results.suite) {
  for (const ResultsFile& file : files) {
    require_same_suite(files.front(), file);
    require(!file.results.devices.empty(), "{} holds no device", io::printable(file.path));
    for (const DeviceResult& device : file.results.devices) {
      const std::string& label = file.results.label;
      const std::string name = short_name(file.results, device);
      entries.push_back({label.empty()                      ? name
                         : file.results.devices.size() == 1 ? label
                                                            : fmt::format("{}: {}", label, name),
                         &file, &device});
      for (const CaseResult& each : device.cases) {
        const auto named = [&](const CaseResult* other) { return other->name == each.name; };
        if (std::ranges::any_of(cases,
                                [&](const auto* other) { return named(other) && other->size == each.size; }))
          continue;
        const auto last = std::find_if(cases.rbegin(), cases.rend(), named);
        cases.insert(last == cases.rend() ? cases.end() : last.base(), &each);
      }
    }
  }
  make_distinct(entries);
}

std::vector<Disagreement> Comparison::disagreements() const {
  std::vector<Disagreement> found;
  for (const CaseResult* like : cases) {
    Disagreement digests{like};
    for (const Entry& entry : entries) {
      const CaseResult* each = entry.device->find(*like);
      if (each == nullptr || each->digest.empty()) continue;
      digests.labels_by_digest[each->digest].push_back(entry.label);
      digests.labels_by_digest.try_emplace(each->expected_digest);
    }
    if (digests.labels_by_digest.size() > 1) found.push_back(digests);
  }
  return found;
}

std::vector<const CaseResult*> Comparison::headline_cases(std::span<const Entry> among) const {
  const auto merit = [&](const CaseResult* like) {
    std::pair<std::size_t, std::uint64_t> count_and_amount;
    for (const Entry& entry : among) {
      if (const CaseResult* each = entry.timed(*like))
        count_and_amount = {count_and_amount.first + 1, each->amount};
    }
    return count_and_amount;
  };
  std::vector<const CaseResult*> best;
  for (const CaseResult* each : cases) {
    if (best.empty() || best.back()->name != each->name) best.push_back(each);
    if (merit(each) > merit(best.back())) best.back() = each;
  }
  return best;
}

std::optional<double> Comparison::speed_up(const Entry& entry, const CaseResult& like) const {
  const auto seconds = [&](const Entry& of) {
    const CaseResult* each = of.timed(like);
    return each != nullptr && each->seconds ? each->seconds->median : 0;
  };
  if (seconds(entry) == 0) return std::nullopt;
  return seconds(std::ranges::max(entries, {}, seconds)) / seconds(entry);
}

std::vector<std::pair<const Entry*, const Entry*>> Comparison::opencl_and_cuda() const {
  std::vector<std::pair<const Entry*, const Entry*>> pairs;
  for (const Entry& opencl : entries) {
    const auto likeness = [&](const Entry& other) {
      return std::pair(other.device->backend == "cuda" && other.hardware() == opencl.hardware(),
                       other.file == opencl.file);
    };
    const Entry& cuda = *std::ranges::max_element(entries, {}, likeness);
    if (opencl.device->backend == "opencl" && likeness(cuda).first) pairs.emplace_back(&opencl, &cuda);
  }
  return pairs;
}

Changes changes_since(const Comparison& baseline, const Comparison& now, double tolerance) {
  const ResultsFile& old_file = *baseline.entries.front().file;
  require_same_suite(old_file, *now.entries.front().file);
  Changes found;
  for (const Entry& entry : now.entries) {
    const Entry* old = counterpart(entry, baseline.entries);
    if (old == nullptr) {
      found.unmatched.push_back(entry.label);
      continue;
    }
    for (const CaseResult& before : old->device->cases) {
      const CaseResult* after = entry.device->find(before);
      if (old->timed(before) == nullptr || (after == nullptr && entry.device->error.empty())) continue;
      Change& change = found.changes.emplace_back(judge(entry.label, before, after, tolerance));
      if (after != nullptr && after->digest != before.digest) change.verdict = Verdict::broken;
    }
  }
  for (const Entry& old : baseline.entries) {
    if (counterpart(old, now.entries) == nullptr) found.vanished.push_back(old.label);
  }
  require(
      !found.changes.empty(),
      "the baseline {} has no time for any of these cases on the same hardware, platform, shape and threads",
      io::printable(old_file.path));
  return found;
}

}  // namespace equirun::bench
