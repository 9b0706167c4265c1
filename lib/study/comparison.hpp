// Results from any machines, side by side.
#pragma once

#include "lib/study/results.hpp"

namespace equirun::bench {

struct ResultsFile {
  std::string path;
  Results results;
};

/// A device of some file.
struct Entrant {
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
  /// Each case at the largest of the sizes that the most of those have a time for.
  [[nodiscard]] std::vector<const CaseResult*> headline_cases(std::span<const Entrant> among) const;
  /// Over the slowest device for that case; nothing if the entrant has no time.
  [[nodiscard]] std::optional<double> speed_up(const Entrant& entrant, const CaseResult& like) const;
  /// Each card's OpenCL entrant with its CUDA one, from the same file if there is one.
  [[nodiscard]] std::vector<std::pair<const Entrant*, const Entrant*>> opencl_and_cuda() const;

  std::uint64_t suite;
  std::vector<Entrant> entrants;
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
  std::vector<std::string> unmatched;  ///< The entrants that the baseline lacks.
  std::vector<std::string> vanished;   ///< The baseline's that no entrant matches.
};

/// An entrant is held against the same hardware, platform, shape and limits in the baseline, under any driver.
/// Medians differ if they lie further apart than `tolerance` and the noise together, and the runs do not overlap
/// by half. Throws InputError for another suite version, or if there is nothing to compare.
Changes changes_since(const Comparison& baseline, const Comparison& now, double tolerance);

}  // namespace equirun::bench
