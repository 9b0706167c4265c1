// Results from any machines, side by side.
#pragma once

#include "lib/study/results.hpp"

namespace equirun::bench {

struct ResultsFile {
  std::string path;
  Results results;
};

/// One device in one file.
struct Entry {
  std::string label;  ///< Short, and unlike the others'.
  const ResultsFile* file;
  const DeviceResult* device;

  /// The same for one card, or one kind of processor, under every driver.
  [[nodiscard]] const std::string& hardware() const {
    return device->type == "cpu" ? file->results.processor : device->name;
  }
  /// Null unless it ran that case, to the right digest.
  [[nodiscard]] const CaseResult* timed(const CaseResult& like) const;
};

/// A case for which the devices, and the digests that their files expected, do not all agree.
struct Disagreement {
  const CaseResult* of;
  std::map<std::string, std::vector<std::string>> labels_by_digest;
};

/// The files must outlive it.
struct Comparison {
  /// Throws InputError unless all are of one suite version.
  explicit Comparison(std::span<const ResultsFile> files);

  [[nodiscard]] std::vector<Disagreement> disagreements() const;
  /// Each case at the size that most of those entries have a time for; among such sizes, the largest.
  [[nodiscard]] std::vector<const CaseResult*> headline_cases(std::span<const Entry> among) const;
  /// Over the slowest device for that case; nothing if the entry has no time.
  [[nodiscard]] std::optional<double> speed_up(const Entry& entry, const CaseResult& like) const;
  /// Each card's OpenCL entry with its CUDA one, from the same file if there is one.
  [[nodiscard]] std::vector<std::pair<const Entry*, const Entry*>> opencl_and_cuda() const;

  std::uint64_t suite;
  std::vector<Entry> entries;
  std::vector<const CaseResult*> cases;  ///< One for each name and size.
};

enum class Verdict { same, faster, slower, broken };

struct Change {
  std::string label;
  const CaseResult* before;
  const CaseResult* after;  ///< Null if the device failed before it came to that case.
  Verdict verdict;
  double allowed = 0;  ///< The share by which the medians may differ.

  [[nodiscard]] bool is_regression() const {
    return verdict == Verdict::slower || verdict == Verdict::broken;
  }
};

struct Changes {
  std::vector<Change> changes;
  std::vector<std::string> unmatched;  ///< The entries that the baseline lacks.
  std::vector<std::string> vanished;   ///< The baseline's that no entry matches.
};

/// Each entry is compared with the one that has the same hardware, platform, shape and limits in the baseline, under any driver.
/// A case is slower if its median rose by more than `tolerance` plus the noise, and even its fastest run is slower
/// than the old median. Throws InputError for another suite version, or if there is nothing to compare.
Changes changes_since(const Comparison& baseline, const Comparison& now, double tolerance);

}  // namespace equirun::bench
