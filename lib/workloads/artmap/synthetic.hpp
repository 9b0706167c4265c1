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
  std::uint64_t draw = 0;   ///< Each value gives other rows around the same centres.
};

/// Row i comes from Gaussian blob i % blobs. The rows have the same bits on every machine.
Examples synthetic_examples(const Blobs& blobs);

}  // namespace equirun::artmap
