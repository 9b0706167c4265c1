#pragma once

#include <cstdint>
#include <equirun/examples.hpp>

namespace equirun::artmap {

struct Blobs {
  std::size_t features = 2;
  std::size_t blobs = 2;
  std::size_t rows_per_blob = 1;
  float deviation = 0.1F;   ///< Within a blob. That of the centres is 1.
  std::size_t classes = 0;  ///< Blob i has class i % classes; 0 gives each its own.
  std::size_t targets = 0;  ///< If not 0, rows have that many noisy targets instead of a class.
  std::uint64_t draw = 0;   ///< Another gives other rows about the same centres.
};

/// Rows from Gaussian blobs, which take turns. They have the same bits on every machine.
Examples synthetic_examples(const Blobs& blobs);

}  // namespace equirun::artmap
