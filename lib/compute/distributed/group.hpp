#pragma once

#include <memory>

#include "lib/compute/distributed/parcel.hpp"

namespace equirun::team {

/// Ranks that make each of these calls together. The base class is a process on its own.
class Group {
 public:
  Group() = default;
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  virtual ~Group() = default;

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
    Parcel parcel;
    if (rank() == from) parcel.put(values...);
    std::uint64_t size = parcel.bytes.size();
    broadcast(std::as_writable_bytes(std::span(&size, 1)), from);
    parcel.bytes.resize(size);
    broadcast(parcel.bytes, from);
    if (rank() != from) parcel.take(values...);
  }

  /// Every rank's value, in order.
  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& own) {
    Parcel parcel;
    parcel.put(own);
    std::vector<T> all;
    for (Parcel& each : gather_parcels(std::move(parcel))) each.take(all.emplace_back());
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
  std::vector<Parcel> gather_parcels(Parcel own);
};

/// All the ranks of a job.
class World : public Group {
 public:
  World();

  /// The group of these ranks, which ascend. This is one of them, and the others ask too.
  virtual Group& among(const std::vector<unsigned>& /*ranks*/) { return *this; }
  /// As in Ranks.
  virtual void finish() {}
  [[noreturn]] virtual void fail(int status, const std::string& message);

  /// Such as "rank 2 (node7)".
  [[nodiscard]] std::string name_of(unsigned rank) const;
  /// The ranks on this host, and how many of those come before this one.
  [[nodiscard]] unsigned neighbours() const;
  [[nodiscard]] unsigned local_rank() const;

  std::vector<std::string> hosts;  ///< Of each rank.
  unsigned cores;

 protected:
  /// Learns where the others run.
  void meet();
};

/// Ends the process at once, but removes any half-written file. A message is printed unless it is empty.
[[noreturn]] void end_process(int status, const std::string& message);

}  // namespace equirun::team
