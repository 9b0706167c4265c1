#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "lib/compute/distributed/communicator.hpp"
#include "lib/compute/distributed/mpi/plugin_api.h"

namespace equirun::distributed {

/// A thread in each rank that ends the job if any rank fails or falls silent. The others may by then be waiting for
/// it inside MPI, which would last for ever. Rank 0 hears from all the others, and they from rank 0.
class Watchdog {
 public:
  /// $EQUIRUN_RANK_TIMEOUT, or its default. Throws InputError if it is no such number.
  static double timeout_seconds();

  Watchdog(const EquirunMpi& mpi, const World& world, double timeout_seconds);

  /// Returns once every rank has called it.
  void finish();
  [[noreturn]] void fail(int status, const std::string& message);

 private:
  using Clock = std::chrono::steady_clock;

  enum class Kind : char { alive, finished, failed, leave, stop };

  struct Failure {
    int status = 0;
    std::string message;
  };

  struct Peer {
    double silent_seconds = 0;
    bool finished = false;
  };

  void run(const std::stop_token& stop);
  /// One turn of rank 0, and of any other rank. Each returns whether the job is over.
  bool lead();
  bool follow();
  void collect();
  void post_to_peers(Kind kind, const Failure& failure = {0, {}}) const;
  [[nodiscard]] Failure verdict() const;
  [[nodiscard]] std::string silence_of(unsigned rank) const;

  const EquirunMpi& mpi_;
  const unsigned rank_;
  std::vector<std::string> names_;
  const double timeout_seconds_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool finishing_ = false;
  std::map<unsigned, Failure> failures_;

  std::map<unsigned, Peer> peers_;
  std::optional<Clock::time_point> first_failure_;
  bool reported_ = false;  // A follower has sent its last note.
  bool released_ = false;
  std::jthread thread_;
};

}  // namespace equirun::distributed
