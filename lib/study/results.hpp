// What `equirun bench` measured, and its JSON file, which docs/bench.md describes.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "lib/report/profile.hpp"

namespace equirun::bench {

struct Limits {
  double copy_bytes_per_second = 0;  ///< Read and written.
  double flops_per_second = 0;
  double upload_bytes_per_second = 0;
  double launch_seconds = 0;      ///< Of one among many.
  double round_trip_seconds = 0;  ///< A launch, and the wait for it.
  bool has_clock = true;          ///< Otherwise kernels and transfers are not timed.
};

struct KernelResult : report::Step {
  /// Whichever of "memory", "arithmetic" and "launches" would take longest at the device's limits, and that time
  /// over the measured one. Empty and 0 for a transfer, or if either time is unknown.
  std::string limit;
  double share = 0;
};

struct Times {
  // Of a run. The median is by the host's clock, and the kernels and transfers are by the device's.
  double median = 0;
  double spread = 0;
  double kernel = 0;
  double transfer = 0;
  // Once, before the runs.
  double compile = 0;
  double upload = 0;
};

struct CaseResult {
  std::string name;
  std::string workload;
  std::string size;
  std::uint64_t amount = 0;
  std::string unit;
  std::string digest;  ///< Empty if it never got so far.
  std::string expected_digest;
  std::string error;  ///< Empty if it passed. Only then are there times.
  std::optional<Times> seconds;
  std::vector<double> samples;
  std::uint64_t programs_compiled = 0;  ///< Others came from the kernel cache, or from an earlier case.
  std::vector<KernelResult> kernels;
};

struct DeviceResult {
  std::string id;
  std::string name;
  std::string backend;
  std::string platform;
  std::string driver;
  std::string type;
  std::string shape;
  std::uint64_t compute_units = 0;  ///< Those in use.
  std::uint64_t memory_limit = 0;
  TunedSettings tuning;
  std::string error;  ///< Of the device as a whole.
  std::optional<Limits> limits;
  std::vector<CaseResult> cases;

  [[nodiscard]] bool passed() const;
  [[nodiscard]] const CaseResult* find(const CaseResult& like) const;
};

struct Results {
  std::uint64_t suite = 0;
  std::string version;
  std::string date;
  std::string label;
  std::string processor;  ///< The host's.
  std::vector<DeviceResult> devices;
};

/// No devices yet, and all else as it is here and now.
Results start_results();

/// For Results, DeviceResult, CaseResult and Limits.
template <class T>
nlohmann::ordered_json to_json(const T& value);
/// Throws InputError, naming the field.
template <class T>
T from_json(const nlohmann::ordered_json& json);

/// Throws InputError, naming the file.
Results read_results(const std::string& path);

}  // namespace equirun::bench
