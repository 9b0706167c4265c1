// What every workload command shares: choosing a device, timing, and the common part of the report.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/equirun/commands.hpp"
#include "tools/equirun/device_report.hpp"
#include "tools/equirun/shared_flags.hpp"

namespace equirun::cli {

/// What one run of a workload computed.
class Result {
 public:
  Result() = default;
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  virtual ~Result() = default;

  [[nodiscard]] virtual std::string digest() const = 0;
  /// Nothing for the reference.
  [[nodiscard]] virtual std::optional<Shape> shape() const = 0;
  virtual void add_to(Json& object) const = 0;
  virtual void print() const = 0;
  virtual void write_files() const = 0;

  // `other` comes from the same command.
  [[nodiscard]] virtual std::optional<std::string> first_difference(const Result& other) const = 0;
  /// A relative difference in quality, which rounding alone keeps small.
  [[nodiscard]] virtual double deviation_from(const Result& other) const = 0;
  /// Whether nothing is rounded, so that the reference must give the same bits too.
  [[nodiscard]] virtual bool exact() const { return false; }
};

/// This rank's devices, or without any the reference.
using Target = std::vector<ChosenDevice>;

/// Throws if `selector` names nothing.
Target find_target(const std::string& selector, const Ranks& ranks = {});
/// By the flags, or else by the environment.
std::string selector_of(const DeviceChoice& choice);
Target find_target(const DeviceChoice& choice, const Ranks& ranks = {});

struct Run {
  std::vector<DeviceReport> devices;  ///< Of every rank; none for the reference.
  std::unique_ptr<Result> result;
  double compute_seconds = 0;
  double total_seconds = 0;

  [[nodiscard]] bool on_device() const { return !devices.empty(); }
};

class Workload : public Command {
 public:
  /// Runs on the devices that the flags name.
  ExitStatus run() override;

  /// Checks the options and the output paths, then reads the input.
  void prepare();
  /// With the `selector` that gave the target, a device that was left to us and does not open gives way to the next.
  Run run_on(const Target& target, std::string_view selector = "");
  void write_files(const Run& run) const;
  [[nodiscard]] Json to_json(const Run& run) const;
  void print_profile(const Run& run) const;

  Console console;
  DeviceChoice device;
  Ranks ranks;
  bool repeated = false;  ///< There will be several runs, so input cannot be streamed.

 protected:
  void add_workload_flags(const Flags& flags);

  virtual void validate() const = 0;
  /// Unset paths are empty.
  [[nodiscard]] virtual std::vector<std::string> input_paths() const = 0;
  [[nodiscard]] virtual std::vector<std::string> output_paths() const = 0;
  virtual void read() = 0;
  /// Null stands for the reference.
  virtual std::unique_ptr<Result> compute(Team* on) = 0;
  /// Whether compute() writes there, so that the report must go to standard error.
  [[nodiscard]] virtual bool fills_standard_output() const { return false; }

  /// Only rank 0 does. The others must take the same steps all the same.
  [[nodiscard]] bool writes() const { return ranks.rank() == 0; }

  /// For input that compute() streams.
  void count_as_reading(double seconds) { read_seconds_ += seconds; }

 private:
  [[nodiscard]] std::vector<std::string> all_output_paths() const;
  void check_outputs() const;

  bool profile_ = false;
  std::string trace_path_;
  double read_seconds_ = 0;
};

}  // namespace equirun::cli
