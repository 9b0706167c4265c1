// The frames and the tables with which the device takes some units through a network.
#pragma once

#include <equirun/runtime/device.hpp>

#include "lib/workloads/speech/device/layout.hpp"
#include "lib/workloads/speech/device/units.hpp"

namespace equirun::speech {

template <template <class> class Array>
struct SliceOf {
  struct Tables {
    Array<host::Sources> sources;  ///< For each of the layer's rows.
    // For the backward pass:
    Array<u32> cuts;    ///< The rows or tiles at which units start, and their end.
    Array<u32> starts;  ///< In `tributaries`, for each row of the layer below.
    Array<host::Tributary> tributaries;
  };

  Array<float> frames;  ///< Padded to a vector each, with a 1 and zeros.
  Array<u32> words;     ///< Of its spans.
  // For each tile of a spectral layer:
  Array<host::Sources> tile_frames;
  Array<host::Sources> tile_rows;
  std::vector<Tables> layers;
};

template <class T>
using HostArray = std::vector<T>;
using Slice = SliceOf<HostArray>;
using DeviceSlice = SliceOf<Buffer>;

Slice make_slice(const Topology& topology, const Batch& batch, const Units& all, Range units, Pass pass);
DeviceSlice upload_slice(Device& device, const Slice& slice);

/// What some units take on the device, in floats: one number for each buffer.
class Needs {
 public:
  /// A spectral layer keeps its own spectra in `windows`, and its frames' spectra in `deltas`.
  enum Kind { values, windows, deltas, kinds };

  explicit Needs(std::size_t layers) : floats_(kinds * layers + 2) {}
  Needs(const Topology& topology, const Batch& batch, const Units& all, Range unit, Pass pass);

  [[nodiscard]] std::size_t of(Kind kind, std::size_t layer) const {
    return floats_[2 + layer * kinds + kind];
  }
  [[nodiscard]] std::size_t tables() const { return floats_[0]; }
  /// For one layer at a time, and each unit.
  [[nodiscard]] std::size_t gradients() const { return floats_[1]; }

  [[nodiscard]] u64 bytes() const;
  [[nodiscard]] u64 largest_bytes() const;
  [[nodiscard]] Needs plus(const Needs& other) const;
  [[nodiscard]] Needs at_least(const Needs& other) const;

 private:
  std::vector<std::size_t> floats_;
};

}  // namespace equirun::speech
