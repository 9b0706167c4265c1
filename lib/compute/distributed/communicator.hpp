#pragma once

#include <memory>

#include "lib/compute/distributed/message_buffer.hpp"

namespace equirun::distributed {

/// Collective operations: all the ranks of a communicator make each call together. The base class is a single process.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] virtual unsigned rank() const { return 0; }
  [[nodiscard]] virtual unsigned count() const { return 1; }

  /// Replaces each value by its sum over the ranks.
  virtual void add(std::span<std::int64_t> /*values*/) {}
  virtual void broadcast(std::span<std::byte> /*bytes*/, unsigned /*from*/) {}

  /// Each rank has filled some of the bytes and left zeros in the others. Afterwards each has them all.
  void merge(std::span<std::byte> bytes);

  /// Gives every rank the values that `from` has.
  template <class... Values>
  void share(unsigned from, Values&... values) {
    if (count() == 1) return;
    MessageBuffer buffer;
    if (rank() == from) buffer.put(values...);
    std::uint64_t size = buffer.bytes.size();
    broadcast(std::as_writable_bytes(std::span(&size, 1)), from);
    buffer.bytes.resize(size);
    broadcast(buffer.bytes, from);
    if (rank() != from) buffer.take(values...);
  }

  /// Every rank's value, in order.
  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& own) {
    MessageBuffer buffer;
    buffer.put(own);
    std::vector<T> all;
    for (MessageBuffer& each : gather_buffers(std::move(buffer))) each.take(all.emplace_back());
    return all;
  }

  /// Every rank's list, one after another.
  template <class T>
  [[nodiscard]] std::vector<T> join(std::vector<T> own) {
    if (count() == 1) return own;
    std::vector<T> all;
    for (std::vector<T>& list : gather(own)) std::ranges::move(list, std::back_inserter(all));
    return all;
  }

 private:
  std::vector<MessageBuffer> gather_buffers(MessageBuffer own);
};

/// All the ranks of a job.
class World : public Communicator {
 public:
  World();

  /// The communicator of `ranks`, which ascend. Each of them must call this, and no other rank may.
  virtual Communicator& among(const std::vector<unsigned>& /*ranks*/) { return *this; }
  /// As in Ranks.
  virtual void finish() {}
  [[noreturn]] virtual void fail(int status, const std::string& message);

  /// Such as "rank 2 (node7)".
  [[nodiscard]] std::string name_of(unsigned rank) const;
  /// The ranks on this host, and how many of those come before this one.
  [[nodiscard]] unsigned neighbours() const;
  [[nodiscard]] unsigned local_rank() const;

  std::vector<std::string> hosts;  ///< Of each rank.
  unsigned cores;                  ///< As Ranks::cores().

 protected:
  /// Gathers the ranks' hosts, and divides the cores among ranks that may use the same ones.
  void locate_ranks();
};

/// Ends the process at once, but removes any half-written file. A message is printed unless it is empty.
[[noreturn]] void end_process(int status, const std::string& message);

}  // namespace equirun::distributed
