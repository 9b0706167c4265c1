#pragma once

#include <equirun/speech.hpp>

#include "tools/equirun/cli/workload_command.hpp"

namespace equirun::cli {

/// What the speech commands share: an engine, a progress bar, and the reading of labelled audio.
class SpeechWorkload : public Workload {
 protected:
  void add_reader_flags(const Flags& flags);
  /// Adds the flags of every workload too.
  void add_engine_flags(const Flags& flags);
  /// --seed and --host-memory, for a command that needs neither.
  static void add_idle_flags(const Flags& flags);
  /// An output for which "-" is standard output.
  void add_pipeable_output(Flags flags, const std::string& name, const std::string& kind,
                           const std::string& help, std::string& path);

  void validate() const override;
  [[nodiscard]] bool fills_standard_output() const override { return !piped_flag_.empty(); }
  [[nodiscard]] AudioSet read_audio(const std::string& path) const;
  /// Warns of labels that are not among `words`. With `for_report`, refuses a set that has no others.
  void check_labels(const AudioSet& audio, const std::string& path, const std::vector<std::string>& words,
                    bool for_report) const;

  std::unique_ptr<Result> compute(Team* on) final;
  /// `on` is null for the reference.
  virtual std::unique_ptr<Result> compute_with(SpeechEngine& engine, Team* on) = 0;
  /// A change of `unit` starts a new bar.
  void show_progress(const std::string& unit, double done, double total);

 private:
  AudioOptions reading_;
  Gemm gemm_ = Gemm::automatic;
  std::string piped_flag_;
  std::optional<ProgressBar> bar_;
  std::string bar_unit_;
};

/// What every speech result says of its engine.
class SpeechResult : public Result {
 public:
  explicit SpeechResult(const SpeechEngine& engine) : shape_(engine.shape()), gemm_(engine.gemm()) {}

  [[nodiscard]] std::optional<Shape> shape() const final { return shape_; }
  void add_to(Json& object) const override;

 private:
  std::optional<Shape> shape_;
  std::optional<Gemm> gemm_;
};

}  // namespace equirun::cli
