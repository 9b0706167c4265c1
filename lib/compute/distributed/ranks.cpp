#include <equirun/ranks.hpp>
#include <equirun/version.hpp>

#include "kernels_cl/embedded.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/require.hpp"
#include "lib/compute/distributed/mpi/mpi_world.hpp"

namespace equirun {

namespace {

/// Includes a digest of the kernels, to tell apart development builds with one version number.
std::string exact_version() {
  Digest digest;
  for (const kernels::File& file : kernels::files()) digest.add_values(file.text);
  return fmt::format("{} with kernels {:.8}", version(), digest.text());
}

}  // namespace

Ranks::Ranks() : world_(std::make_shared<distributed::World>()) {}

Ranks Ranks::join() {
  Ranks ranks;
  if (distributed::under_launcher()) ranks.world_ = distributed::join_mpi();
  return ranks;
}

unsigned Ranks::rank() const {
  return world_->rank();
}

unsigned Ranks::count() const {
  return world_->count();
}

unsigned Ranks::cores() const {
  return world_->cores;
}

void Ranks::require_same(Facts facts) const {
  if (count() == 1) return;
  static const std::string own_version = exact_version();
  facts.emplace(facts.begin(), "the version of equirun", own_version);
  const std::vector<Facts> all = world_->gather(facts);
  for (unsigned other = 1; other < count(); ++other) {
    const auto [first, theirs] = std::ranges::mismatch(all[0], all[other]);
    if (first == all[0].end() && theirs == all[other].end()) continue;
    require(first != all[0].end() && theirs != all[other].end() && first->first == theirs->first,
            "{} is doing other work than rank 0", world_->name_of(other));
    reject("the ranks differ in {}: {} has {}, and {} has {}", first->first, world_->name_of(0),
           first->second, world_->name_of(other), theirs->second);
  }
}

bool Ranks::any(bool condition) const {
  std::int64_t holding = condition ? 1 : 0;
  world_->add({&holding, 1});
  return holding > 0;
}

void Ranks::finish() const {
  world_->finish();
}

void Ranks::fail(int status, const std::string& message) const {
  world_->fail(status, message);
  std::abort();  // Compilers do not trust [[noreturn]] on a virtual function.
}

}  // namespace equirun
