// The processes of a job that spans machines. Each runs the same program, and makes the same calls in the same order.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

namespace distributed {
class World;
}

/// A handle, which may be copied.
class Ranks {
 public:
  /// A process on its own.
  Ranks();
  /// Under mpirun or srun, loads the MPI plugin and meets the other ranks; throws SystemError if that fails.
  /// Without a launcher, it needs no MPI and gives a process on its own. A process joins once.
  ///
  /// From then until finish(), a rank that is silent for $EQUIRUN_RANK_TIMEOUT seconds (60) ends the job, as fail() does.
  static Ranks join();

  [[nodiscard]] unsigned rank() const;
  [[nodiscard]] unsigned count() const;
  /// This rank's part of the cores that it may use, which other ranks may be allowed too.
  [[nodiscard]] unsigned cores() const;

  /// Names, and their values on this rank.
  using Facts = std::vector<std::pair<std::string, std::string>>;
  /// Throws the same InputError on every rank unless all have these facts, and the same version of equirun.
  void require_same(Facts facts) const;
  /// Whether it holds on any rank.
  [[nodiscard]] bool any(bool condition) const;

  /// Waits for the others to finish too, and leaves the job.
  void finish() const;
  /// Ends every rank with `status`, which is the only way out of an error that the others know nothing of.
  /// Rank 0 prints the message, with this rank's number and host unless all failed alike.
  [[noreturn]] void fail(int status, const std::string& message) const;

  [[nodiscard]] distributed::World& internals() const { return *world_; }

 private:
  std::shared_ptr<distributed::World> world_;
};

}  // namespace equirun
#pragma GCC visibility pop
