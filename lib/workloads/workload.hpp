// What a workload gives to `check`, `compare`, `bench`, `tune`, `show` and the conformance tests. Each workload's
// cases.cpp fills one in, and lib/CMakeLists.txt lists them. docs/architecture.md tells how to add one.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <equirun/study.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/compute/source.hpp"
#include "lib/compute/tuning.hpp"

namespace equirun::workloads {

/// The largest difference, relative to the expected value or, if that is less, to 1. It is infinite for a NaN, or if
/// the sizes differ.
template <class Values>
double worst_error(const Values& found, const Values& expected) {
  double worst = found.size() == expected.size() ? 0 : INFINITY;
  for (std::size_t at = 0; at < found.size() && at < expected.size(); ++at) {
    const double error =
        std::abs(double{found[at]} - expected[at]) / std::max<double>(std::abs(expected[at]), 1);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

/// What a case computed. Any two devices must give equal outcomes.
struct Outcome {
  std::string digest;
  /// What must lie near the reference's. A case that rounds nothing has none, and must have the reference's digest.
  std::vector<double> values;
  /// Values that follow from choices among near ties. Only exact math decides those alike on every device.
  std::vector<double> after_ties;

  template <class Values>
  void add(const Values& more) {
    values.insert(values.end(), more.begin(), more.end());
  }
  [[nodiscard]] bool is_exact() const { return values.empty(); }
  [[nodiscard]] double error_against(const Outcome& reference, Math math = Math::exact) const {
    if (reference.is_exact() && digest != reference.digest) return 1;
    return std::max(worst_error(values, reference.values),
                    math == Math::exact ? worst_error(after_ties, reference.after_ties) : 0);
  }
  bool operator==(const Outcome&) const = default;
};

/// What a case is sized for.
enum class Purpose {
  check,        ///< `check` and `compare`. If the case rounds, lib/study/suite.cpp has its digest.
  faults,       ///< Hundreds of runs on devices that fail or have small limits, and a run on several devices.
  rare_faults,  ///< The same, but it needs programs of its own, so only the full tests make it fail.
  team,         ///< A run on several devices.
  simulator,    ///< A run under Oclgrind, which is thousands of times slower than a CPU.
};

/// A whole run on a seeded input.
struct Case {
  Purpose purpose;
  std::string name;
  /// It takes one device or the reference; and a team too, unless it is for the simulator.
  std::function<Outcome(const Context&)> run;
  std::optional<Shape> only_shape;  ///< For the simulator, which otherwise runs both.
};

using Size = CaseSize;
inline constexpr std::array all_sizes{Size::small, Size::medium, Size::large};

template <class T>
const T& by_size(Size size, const std::array<T, all_sizes.size()>& values) {
  return values.at(static_cast<std::size_t>(size));
}

/// A timed case at one size, ready on a device. Only run() is timed.
class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  /// Comes before each run, and erases the last result, so that a run which does nothing has a wrong digest.
  virtual void reset() = 0;
  /// A quicker reset, after which a run takes the usual time but may give another result.
  virtual void rewind() { reset(); }
  virtual void run() = 0;

  // Of the last run.
  [[nodiscard]] virtual std::string digest() = 0;
  /// Its distance from the reference's result, which is slow to compute. It is 0 or 1 where nothing is rounded.
  [[nodiscard]] virtual double error() = 0;
};

/// A timed case's data at one size, from a seeded generator.
struct Input {
  std::uint64_t amount = 0;  ///< In the case's unit.
  /// The device and this must outlive the runner.
  std::function<std::unique_ptr<Runner>(Device&)> open;
};

/// `Typed` is a Runner that is made from a device and the data.
template <class Typed, class Data>
Input input_for(std::uint64_t amount, const std::shared_ptr<Data>& data) {
  return {amount, [data](Device& device) { return std::make_unique<Typed>(device, *data); }};
}

/// A case of `bench` and `tune`, which sets up its input outside the timed part. docs/bench.md lists the sizes.
struct TimedCase {
  std::string name;
  std::string workload;  ///< The name by which users choose it along with others.
  std::string unit;
  std::function<Input(Size)> generate;
  std::vector<const TuningParameter*> parameters;  ///< Those that change its time, the primitives' too.
};

/// A tuning parameter, with the value that it has on an untuned device.
struct TuningDefault {
  const TuningParameter* parameter;
  std::size_t value = parameter->usual;
};

/// A kind of file that the workload saves.
struct StoredFormat {
  std::string_view name;  ///< As in the file's header.
  Summary (*describe)(const std::string& path, std::size_t top);
};

/// A kernel file, built one way.
struct ProgramVariant {
  Source source;
  std::string name;  ///< Such as "lda-64", if the file has other variants.
};

struct Workload {
  std::string name;
  std::vector<std::string> commands;  ///< The first words of its command lines.
  std::vector<Case> cases;
  std::vector<TimedCase> timed_cases;
  /// Each of its kernel files, as that GPU would get them: the variants that take most time, and enough others to
  /// compile every branch.
  std::function<std::vector<ProgramVariant>(const KernelTarget&, const DeviceInfo&)> programs;
  /// Its own tuning parameters, those that matter most first. It may be null.
  std::function<std::vector<TuningDefault>(const Device&)> tuning;
  std::vector<StoredFormat> formats;
};

/// What NAME_workload() returns, for each NAME in the list. Only the layers above the workloads may call this.
std::span<const Workload> all();

}  // namespace equirun::workloads
