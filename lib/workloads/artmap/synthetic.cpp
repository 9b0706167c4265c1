#include "lib/workloads/artmap/synthetic.hpp"

#include "lib/base/arithmetic.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/parallel.hpp"

namespace equirun::artmap {

namespace {

/// The sum of eight uniform numbers, which is near enough to a standard normal one.
float bell(std::uint64_t stream, std::uint64_t element) {
  std::int32_t sum = -4 * 65535;
  for (const std::uint32_t word : host::random_bits(0, stream, element).word) {
    sum += static_cast<std::int32_t>((word >> 16) + (word & 0xFFFF));
  }
  return static_cast<float>(sum) * (1.2247449F / 65536);
}

}  // namespace

Examples synthetic_examples(const Blobs& blobs) {
  const std::size_t rows = blobs.blobs * blobs.rows_per_blob;
  const std::size_t columns = blobs.features + blobs.targets;
  Matrix centres(blobs.blobs, columns);
  for (std::size_t index = 0; index < centres.values().size(); ++index)
    centres.values()[index] = bell(0, index);

  Examples examples{Matrix(rows, blobs.features), std::vector<std::uint32_t>(blobs.targets == 0 ? rows : 0),
                    Matrix(blobs.targets == 0 ? 0 : rows, blobs.targets)};
  parallel_for_each(rows, 0, [&](std::size_t row) {
    const std::size_t blob = row % blobs.blobs;
    for (std::size_t column = 0; column < columns; ++column) {
      (column < blobs.features ? examples.features.row(row)[column]
                               : examples.targets.row(row)[column - blobs.features]) =
          centres.row(blob)[column] + blobs.deviation * bell(1 + blobs.draw, row * columns + column);
    }
    if (blobs.targets == 0)
      examples.classes[row] = narrow<std::uint32_t>(blobs.classes == 0 ? blob : blob % blobs.classes);
  });
  return examples;
}

}  // namespace equirun::artmap
