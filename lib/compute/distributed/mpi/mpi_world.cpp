#include "lib/compute/distributed/mpi/mpi_world.hpp"

#include <map>
#include <optional>

#include "lib/base/require.hpp"
#include "lib/compute/distributed/mpi/watchdog.hpp"
#include "runtime/core/plugin.hpp"

namespace equirun::distributed {

namespace {

/// How many ranks the launcher says that it started: Open MPI's mpirun, or one of MPICH's kind.
std::optional<unsigned long> announced_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* value = std::getenv(name)) return std::strtoul(value, nullptr, 10);
  }
  return std::nullopt;
}

const EquirunMpi& load_mpi() {
  try {
    return detail::open_plugin<EquirunMpi>(detail::find_plugin("EQUIRUN_MPI_PLUGIN", "libequirun_mpi.so"),
                                           EQUIRUN_MPI_ENTRY, EQUIRUN_MPI_VERSION);
  } catch (const DeviceError& error) {
    throw SystemError(
        fmt::format("cannot run as one of several ranks: {}; install Open MPI ('sudo apt install "
                    "libopenmpi-dev') and build equirun from source",
                    error.what()));
  }
}

void check_mpi(const EquirunMpi& mpi, int status) {
  if (status != 0) throw SystemError(fmt::format("MPI failed: {}", mpi.last_error()));
}

/// `Base` is Communicator or World.
template <class Base>
class MpiCommunicator : public Base {
 public:
  explicit MpiCommunicator(const EquirunMpi& plugin) : mpi(plugin) {}

  [[nodiscard]] unsigned rank() const override { return place; }
  [[nodiscard]] unsigned count() const override { return size; }
  void add(std::span<std::int64_t> values) override {
    check_mpi(mpi, mpi.add(id, values.data(), values.size()));
  }
  void broadcast(std::span<std::byte> bytes, unsigned from) override {
    check_mpi(mpi, mpi.broadcast(id, bytes.data(), bytes.size(), from));
  }

  const EquirunMpi& mpi;
  std::uint32_t id = 0;
  std::uint32_t place = 0;
  std::uint32_t size = 1;
};

class MpiWorld : public MpiCommunicator<World> {
 public:
  MpiWorld() : MpiCommunicator(load_mpi()) {
    const double timeout = Watchdog::timeout_seconds();
    check_mpi(mpi, mpi.start(&place, &size));
    // Otherwise each would do the whole job, and write the same files.
    if (announced_ranks().value_or(size) != size) {
      throw SystemError(fmt::format(
          "the launcher started {} ranks, but MPI sees {}; use the mpirun of the MPI that equirun was built "
          "with, or srun with its MPI type set to pmix",
          *announced_ranks(), size));
    }
    locate_ranks();
    watchdog_.emplace(mpi, *this, timeout);
  }

  Communicator& among(const std::vector<unsigned>& ranks) override {
    if (ranks.size() == size) return *this;
    const auto [entry, is_new] = groups_.try_emplace(ranks, mpi);
    MpiCommunicator<Communicator>& group = entry->second;
    if (is_new) {
      check_mpi(mpi, mpi.make_group(ranks.data(), ranks.size(), &group.id));
      group.place = static_cast<std::uint32_t>(std::ranges::find(ranks, place) - ranks.begin());
      group.size = static_cast<std::uint32_t>(ranks.size());
    }
    return group;
  }

  void finish() override {
    if (!watchdog_) return;
    watchdog_->finish();
    watchdog_.reset();
    check_mpi(mpi, mpi.finish());
  }

  [[noreturn]] void fail(int status, const std::string& message) override {
    if (watchdog_) watchdog_->fail(status, message);
    end_process(status, message);
  }

 private:
  std::map<std::vector<unsigned>, MpiCommunicator<Communicator>> groups_;
  std::optional<Watchdog> watchdog_;
};

}  // namespace

bool under_launcher() {
  const auto is = [](const char* name, std::string_view value) {
    const char* const found = std::getenv(name);
    return found != nullptr && found == value;
  };
  if (is("EQUIRUN_MPI", "off")) return false;
  if (const std::optional<unsigned long> ranks = announced_ranks()) return *ranks > 1;
  return std::getenv("PMIX_RANK") != nullptr && !is("SLURM_STEP_NUM_TASKS", "1");
}

std::unique_ptr<World> join_mpi() {
  return std::make_unique<MpiWorld>();
}

}  // namespace equirun::distributed
