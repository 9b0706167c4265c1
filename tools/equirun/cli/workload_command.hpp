// What every command that runs a workload shares: its context, its timing, and the common part of its output.
#pragma once

#include <map>
#include <optional>

#include "tools/equirun/cli/commands.hpp"
#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

/// The file that --stop-words names, or nothing.
inline std::string stop_words_path(const std::string& stop_words) {
  return stop_words == "auto" || stop_words == "none" ? "" : stop_words;
}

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
  [[nodiscard]] virtual Summary summary() const = 0;
  virtual void write_files() const = 0;

  // `other` comes from the same command.
  [[nodiscard]] virtual std::optional<std::string> first_difference(const Result& other) const = 0;
  /// A relative difference in quality, which rounding alone keeps small.
  [[nodiscard]] virtual double deviation_from(const Result& other) const = 0;
  /// Whether nothing is rounded, so that the reference must give the same bits too.
  [[nodiscard]] virtual bool exact() const { return false; }
};

struct Run {
  std::vector<DeviceReport> devices;  ///< Of every rank; none for the reference.
  std::unique_ptr<Result> result;
  double compile_seconds = 0;  ///< The devices compile side by side, so this is the longest of their times.
  double compute_seconds = 0;
  double total_seconds = 0;
};

class WorkloadCommand : public Command {
 public:
  /// Runs on the devices that the flags name.
  ExitStatus run() override;

  // The steps of that, for `compare`.
  /// Checks the options and the output paths.
  void check();
  /// These take null for the reference.
  void read_input(const HostContext& context);
  Run run_on(Team* team);
  void write_files(const Run& run) const;
  [[nodiscard]] Json to_json(const Run& run) const;
  void print_profile(const Run& run) const;

  Console console;
  ContextOptions where;
  Ranks ranks;
  bool repeated = false;  ///< There will be several runs, so input cannot be streamed.

 protected:
  /// Those of the console and the context. `own_help` replaces the help of options that a workload treats differently.
  void add_common_flags(Flags& flags, const std::map<std::string, std::string>& own_help = {});

  virtual void validate() const = 0;
  /// Unset paths are empty.
  [[nodiscard]] virtual std::vector<std::string> input_paths() const = 0;
  [[nodiscard]] virtual std::vector<std::string> output_paths() const = 0;
  virtual void read(const HostContext& context) = 0;
  virtual std::unique_ptr<Result> compute(const Context& context) = 0;
  /// Whether compute() keeps a checkpoint. From its first progress on, an interrupt then asks it to stop.
  [[nodiscard]] virtual bool saves_on_stop() const { return false; }
  /// Whether compute() writes there, so that the report must go to standard error.
  [[nodiscard]] virtual bool fills_standard_output() const { return false; }

  /// Only rank 0 does. The others must take the same steps all the same.
  [[nodiscard]] bool writes() const { return ranks.rank() == 0; }

  /// For input that compute() streams.
  void count_as_reading(double seconds) { read_seconds_ += seconds; }

 private:
  std::unique_ptr<Team> open_and_read();
  [[nodiscard]] std::vector<std::string> all_output_paths() const;

  double read_seconds_ = 0;
};

}  // namespace equirun::cli
