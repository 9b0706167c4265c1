#include "lib/compute/distributed/mpi/watchdog.hpp"

#include <array>
#include <charconv>
#include <set>

#include "lib/base/require.hpp"
#include "lib/base/stopwatch.hpp"

namespace equirun::distributed {

namespace {

using namespace std::chrono_literals;

constexpr int system_failure = 3;
constexpr double beat_seconds = 0.25;

}  // namespace

double Watchdog::timeout_seconds() {
  const char* const chosen = std::getenv("EQUIRUN_RANK_TIMEOUT");
  if (chosen == nullptr || *chosen == '\0') return 60;
  const std::string_view text = chosen;
  unsigned seconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
  require(error == std::errc() && end == text.end() && seconds > 0,
          "EQUIRUN_RANK_TIMEOUT is '{}'; it must be a whole number of seconds, from 1", text);
  return seconds;
}

Watchdog::Watchdog(const EquirunMpi& mpi, const World& world, double timeout_seconds)
    : mpi_(mpi), rank_(world.rank()), timeout_seconds_(timeout_seconds) {
  for (unsigned rank = 0; rank < world.count(); ++rank) {
    names_.push_back(world.name_of(rank));
    if ((rank == 0) != (rank_ == 0)) peers_[rank] = {};
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Watchdog::finish() {
  {
    const std::scoped_lock lock(mutex_);
    finishing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Watchdog::fail(int status, const std::string& message) {
  {
    const std::scoped_lock lock(mutex_);
    constexpr std::size_t most = EQUIRUN_MPI_NOTE_BYTES - 8;
    failures_[rank_] = {status, message.size() <= most ? message : message.substr(0, most) + " ..."};
  }
  changed_.notify_one();
  thread_.join();  // It ends the process.
  end_process(status, message);
}

void Watchdog::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Stopwatch since_turn;
  Stopwatch since_beat;
  while (!stop.stop_requested()) {
    // A long gap means that this process was suspended, and the others most likely with it.
    const double passed = std::min(since_turn.lap(), beat_seconds);
    for (auto& [rank, peer] : peers_) peer.silent_seconds += passed;
    collect();
    if (rank_ == 0 ? lead() : follow()) return;
    if (since_beat.seconds() >= beat_seconds && !reported_) {
      since_beat.lap();
      post_to_peers(Kind::alive);
    }
    changed_.wait_for(lock, finishing_ ? 1ms : 20ms);
  }
}

void Watchdog::collect() {
  std::array<char, EQUIRUN_MPI_NOTE_BYTES> note{};
  std::uint32_t from = 0;
  for (std::size_t size = 0; mpi_.collect(&from, note.data(), &size) == 0 && size > 0;) {
    Peer& peer = peers_[from];
    peer.silent_seconds = 0;
    const auto kind = static_cast<Kind>(note[0]);
    const int status = static_cast<unsigned char>(note[1]);
    if (kind == Kind::finished) peer.finished = true;
    if (kind == Kind::failed) failures_[from] = {status, {&note[2], size - 2}};
    if (kind == Kind::leave) released_ = true;
    if (kind == Kind::stop) end_process(status, {});
  }
}

bool Watchdog::lead() {
  for (const auto& [rank, peer] : peers_) {
    if (!peer.finished && peer.silent_seconds > timeout_seconds_)
      failures_.try_emplace(rank, Failure{system_failure, silence_of(rank)});
  }
  if (failures_.empty()) {
    const bool over =
        finishing_ && std::ranges::all_of(peers_, [](auto& peer) { return peer.second.finished; });
    if (over) post_to_peers(Kind::leave);
    return over;
  }
  // Bad input stops every rank at about the same time, and then deserves one message.
  if (!first_failure_) first_failure_ = Clock::now();
  if (failures_.size() < names_.size() && Clock::now() - *first_failure_ < 1s) return false;
  const Failure failure = verdict();
  // Print first, since a launcher kills the rest when any rank exits.
  std::fputs(failure.message.c_str(), stderr);
  post_to_peers(Kind::stop, {failure.status, {}});
  end_process(failure.status, {});
}

bool Watchdog::follow() {
  if (!reported_ && !failures_.empty()) post_to_peers(Kind::failed, failures_.at(rank_));
  if (!reported_ && failures_.empty() && finishing_) post_to_peers(Kind::finished);
  reported_ = finishing_ || !failures_.empty();
  // Rank 1 goes first, so that the launcher usually ends the others before they repeat it.
  if (peers_[0].silent_seconds > timeout_seconds_ + (rank_ == 1 ? 0 : 3)) {
    failures_[0] = {system_failure, silence_of(0)};
    std::fputs(verdict().message.c_str(), stderr);
    end_process(system_failure, {});
  }
  return released_;
}

Watchdog::Failure Watchdog::verdict() const {
  const Failure& first = failures_.begin()->second;
  std::set<std::string> said;
  std::string lines;
  for (const auto& [rank, failure] : failures_) {
    if (said.insert(failure.message).second)
      lines += fmt::format("equirun: {}: {}\n", names_[rank], failure.message);
  }
  const bool unanimous = failures_.size() == names_.size() && said.size() == 1;
  return {first.status, unanimous ? fmt::format("equirun: {}\n", first.message) : lines};
}

std::string Watchdog::silence_of(unsigned rank) const {
  return fmt::format("no sign of life for {:.0f} s; it was killed or stopped, or the network is down",
                     peers_.at(rank).silent_seconds);
}

void Watchdog::post_to_peers(Kind kind, const Failure& failure) const {
  const std::string note =
      std::string{static_cast<char>(kind), static_cast<char>(failure.status)} + failure.message;
  // A note that cannot be sent shows as silence.
  for (const auto& [rank, peer] : peers_) mpi_.post(rank, note.data(), note.size());
}

}  // namespace equirun::distributed
