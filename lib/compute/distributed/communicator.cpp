#include "lib/compute/distributed/communicator.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "lib/base/parallel.hpp"
#include "lib/base/scratch.hpp"

namespace equirun::distributed {

namespace {

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

}  // namespace

void Communicator::merge(std::span<std::byte> bytes) {
  if (count() == 1) return;
  // Only one rank sets each byte, so adding words never carries between bytes.
  constexpr std::size_t piece_bytes = std::size_t{4} << 20;
  std::vector<std::int64_t> words;
  for (std::size_t first = 0; first < bytes.size(); first += piece_bytes) {
    const std::span<std::byte> piece = bytes.subspan(first, std::min(piece_bytes, bytes.size() - first));
    words.assign(divide_up(piece.size(), sizeof(std::int64_t)), 0);
    std::memcpy(words.data(), piece.data(), piece.size());
    add(words);
    std::memcpy(piece.data(), words.data(), piece.size());
  }
}

std::vector<MessageBuffer> Communicator::gather_buffers(MessageBuffer own) {
  std::vector<std::int64_t> sizes(count());
  sizes[rank()] = std::ssize(own.bytes);
  add(sizes);
  std::vector<MessageBuffer> all(count());
  all[rank()] = std::move(own);
  for (unsigned from = 0; from < count(); ++from) {
    all[from].bytes.resize(sizes[from]);
    broadcast(all[from].bytes, from);
  }
  return all;
}

World::World() : hosts{host_name()}, cores(thread_count(0)) {}

void World::locate_ranks() {
  hosts = join(hosts);
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
  std::vector<cpu_set_t> all = gather(allowed);
  unsigned sharing = 0;
  for (unsigned other = 0; other < count(); ++other) {
    CPU_AND(&all[other], &all[other], &allowed);
    sharing += hosts[other] == hosts[rank()] && CPU_COUNT(&all[other]) > 0 ? 1 : 0;
  }
  cores = std::max(cores / std::max(sharing, 1U), 1U);
}

void World::fail(int status, const std::string& message) {
  end_process(status, message);
}

std::string World::name_of(unsigned rank) const {
  return fmt::format("rank {} ({})", rank, hosts[rank]);
}

unsigned World::neighbours() const {
  return narrow<unsigned>(std::ranges::count(hosts, hosts[rank()]));
}

unsigned World::local_rank() const {
  return narrow<unsigned>(std::ranges::count(std::span(hosts).first(rank()), hosts[rank()]));
}

void end_process(int status, const std::string& message) {
  remove_unfinished_output();
  if (!message.empty()) std::fprintf(stderr, "equirun: %s\n", message.c_str());
  _exit(status);
}

}  // namespace equirun::distributed
