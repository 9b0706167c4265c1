#pragma once

#include <cstdint>
#include <equirun/matrix.hpp>
#include <memory>
#include <span>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// A read-only table of documents by topics: alpha plus the topic's expected count in the document. With many topics it
/// keeps only each document's active set, until it is asked for the whole Matrix. Copies share their numbers.
class DocumentTopics {
 public:
  /// Document d has the slots from offsets[d] up to offsets[d + 1].
  struct ActiveSets {
    std::vector<double> alpha;
    std::vector<std::uint64_t> offsets;
    HostArray<std::uint16_t> topics;
    HostArray<float> counts;     ///< Without alpha.
    std::vector<float> spreads;  ///< For each document. A topic outside its set weighs alpha times this.
  };

  DocumentTopics(Matrix weights = {});
  explicit DocumentTopics(ActiveSets sets);

  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] std::size_t columns() const;
  /// Null if the table is dense.
  [[nodiscard]] const ActiveSets* active_sets() const;
  /// One row, which is written to `room` if it is not stored whole.
  [[nodiscard]] std::span<const float> row(std::size_t index, std::vector<float>& room) const;
  /// If the numbers lie on disk, takes some rows out of the process's memory until they are used again.
  void release(std::size_t first_row, std::size_t count) const;

  /// These expand active sets, the first time.
  operator const Matrix&() const;
  [[nodiscard]] std::span<const float> row(std::size_t index) const { return matrix().row(index); }
  [[nodiscard]] std::span<const float> values() const { return matrix().values(); }
  friend bool operator==(const DocumentTopics& a, const DocumentTopics& b) {
    return a.matrix() == b.matrix();
  }

 private:
  struct State;

  [[nodiscard]] const Matrix& matrix() const { return *this; }

  std::shared_ptr<State> state_;
};

}  // namespace equirun
#pragma GCC visibility pop
