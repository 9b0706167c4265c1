// The fixed work that `equirun bench` times and `equirun tune` searches over.
#pragma once

#include <array>
#include <equirun/runtime/device.hpp>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace equirun::bench {

/// Goes up whenever a case's work or digest changes, since results are compared only within one.
constexpr unsigned suite_version = 1;

enum class Size { small, medium, large };
constexpr std::array all_sizes{Size::small, Size::medium, Size::large};

std::string_view to_string(Size size);

template <class T>
const T& by_size(Size size, const std::array<T, all_sizes.size()>& values) {
  return values.at(static_cast<std::size_t>(size));
}

/// A case at one size, ready on a device. Only run() is timed.
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  /// Comes before each run, and takes away the last one's result, so that a run that does nothing shows.
  virtual void reset() = 0;
  /// Enough of that for the next run to take as long, though it may then give another result.
  virtual void rewind() { reset(); }
  virtual void run() = 0;

  // Of the last run.
  [[nodiscard]] virtual std::string digest() = 0;
  /// How far it lies from the reference's result, which is slow to find. It is 0 or 1 where nothing is rounded.
  [[nodiscard]] virtual double error() = 0;
};

/// A case's data at one size, from a seeded generator.
struct Input {
  std::uint64_t amount = 0;  ///< In the case's unit.
  /// The device and this must outlive the job.
  std::function<std::unique_ptr<Job>(Device&)> open;
};

/// `Typed` is a Job that is made from a device and the data.
template <class Typed, class Data>
Input input_for(std::uint64_t amount, const std::shared_ptr<Data>& data) {
  return {amount, [data](Device& device) { return std::make_unique<Typed>(device, *data); }};
}

struct Case {
  std::string_view name;
  std::string_view workload;
  std::string_view unit;
  Input (*generate)(Size);
  std::array<std::string_view, all_sizes.size()> digests;
};

std::span<const Case> suite();

/// The cases that are named, or whose workload is, in the suite's order; all for no names. Throws InputError.
std::vector<const Case*> find_cases(std::span<const std::string> names);

}  // namespace equirun::bench
