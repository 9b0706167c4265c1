// What every workload command shares: choosing a device, timing, and the common part of the report.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/equirun/commands.hpp"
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

/// A device, or without one the reference.
struct Target {
  std::optional<DeviceInfo> device;
  std::optional<Shape> shape;

  /// Throws if `selector` names nothing.
  static Target find(const std::string& selector, std::optional<Shape> shape);
  /// By the flags, or else by the environment.
  static Target find(const DeviceChoice& choice);
};

struct Run {
  std::optional<DeviceInfo> device;
  std::unique_ptr<Result> result;
  DeviceUsage usage;
  std::vector<ProfileEntry> profile;
  double compute_seconds = 0;
  double total_seconds = 0;

  [[nodiscard]] std::string device_id() const { return device ? device->id : "reference"; }
  [[nodiscard]] std::string device_name() const { return device ? device->name : "double-precision C++"; }
  [[nodiscard]] std::string shape_name() const {
    return result->shape() ? std::string(to_string(*result->shape())) : "none";
  }
};

class Workload : public Command {
 public:
  /// Runs on the device that the flags name.
  ExitStatus run() override;

  /// Checks the options and the output paths, then reads the input.
  void prepare();
  Run run_on(const Target& target);
  void write_files(const Run& run) const;
  [[nodiscard]] Json to_json(const Run& run) const;
  void print_profile(const Run& run) const;

  Console console;
  DeviceChoice device;
  bool repeated = false;  ///< There will be several runs, so input cannot be streamed.

 protected:
  void add_workload_flags(const Flags& flags);

  virtual void validate() const = 0;
  /// Unset paths are empty.
  [[nodiscard]] virtual std::vector<std::string> input_paths() const = 0;
  [[nodiscard]] virtual std::vector<std::string> output_paths() const = 0;
  virtual void read() = 0;
  /// Null stands for the reference.
  virtual std::unique_ptr<Result> compute(Device* on) = 0;
  /// Whether compute() writes there, so that the report must go to standard error.
  [[nodiscard]] virtual bool fills_standard_output() const { return false; }

  /// For input that compute() streams.
  void count_as_reading(double seconds) { read_seconds_ += seconds; }

 private:
  void check_outputs() const;

  bool profile_ = false;
  std::string trace_path_;
  double read_seconds_ = 0;
};

}  // namespace equirun::cli
