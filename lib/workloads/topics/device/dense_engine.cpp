// The products and launches of kernels_cl/topics/dense.cl, over tiles of documents by words. Each tile continues a
// product's sequential sums from the previous tile, so the tile size does not change the result.
#include <bit>
#include <equirun/matrix_product.hpp>

#include "lib/workloads/topics/device/engine.hpp"

namespace equirun::topics {

namespace {

struct Tile {
  [[nodiscard]] std::size_t cell_bytes(const Geometry& geometry) const {
    return documents * words * geometry.row_bytes() / geometry.columns();
  }
  /// Includes phi and R^T theta for the tile's words.
  [[nodiscard]] std::size_t bytes(const Geometry& geometry) const {
    return cell_bytes(geometry) + 2 * words * geometry.row_bytes();
  }

  std::size_t documents;
  std::size_t words;
};

constexpr Tile least_tile{16, 16};

/// A CPU wants its cells in cache, and a GPU wants products large enough to fill it.
Tile best_tile(const Device& device, const Problem& problem) {
  const Tile most = device.info().type == DeviceType::cpu ? Tile{1024, 1024} : Tile{16384, 16384};
  const auto cover = [](std::size_t count) { return std::bit_ceil(std::max<std::size_t>(count, 16)); };
  return {std::min(most.documents, cover(problem.documents())), std::min(most.words, cover(problem.words()))};
}

Demand tile_demand(const Device& device, const Problem& problem) {
  const Geometry geometry(problem.options());
  return {least_tile.bytes(geometry), best_tile(device, problem).bytes(geometry)};
}

template <class T>
class DenseEngine : public Engine {
 public:
  DenseEngine(Device& device, const Problem& of, const EngineOverrides& overrides)
      : Engine(device, of, overrides, tile_demand(device, of)),
        tile_(granted_tile()),
        product_(device),
        cells_(device.allocate<std::byte>(tile_.cell_bytes(geometry_))),
        phi_(device.allocate<std::byte>(tile_.words * geometry_.row_bytes())),
        by_word_(device.allocate<std::byte>(phi_.size())),
        scale_(kernels_.kernel<decltype(scale_)>("dense_scale")),
        divide_(kernels_.kernel<decltype(divide_)>("dense_divide")),
        tally_(kernels_.kernel<decltype(tally_)>("dense_tally")),
        documents_(kernels_.kernel<decltype(documents_)>("dense_documents")) {
    // The products leave the padding alone.
    device.zero(by_word_.view());
    kernels_.warm_up_once([&] {
      WarmUpOperands dummy(device, variant_);
      scale_.launch(kernels_.grid_of(1), dummy.input, 0, 0, dummy.input, dummy.output);
      divide_.launch(kernels_.grid_of(1), dummy.tasks, {}, 0, 0, 0, 0, dummy.output);
      tally_.launch(kernels_.grid_of(1), dummy.input, dummy.input, 0, 0, dummy.output, 1);
      documents_.launch(kernels_.grid_of(1), dummy.output, dummy.input, 0, 1);
    });
  }

 private:
  using u32 = std::uint32_t;

  [[nodiscard]] Tile granted_tile() const {
    Tile tile = best_tile(device_, problem);
    tile.words = std::min(tile.words, variant_.split.rows());
    const std::uint64_t most =
        std::min(least_tile.bytes(geometry_) + plan_.optional_bytes, device_.info().max_buffer_bytes);
    while (tile.bytes(geometry_) > most &&
           tile.documents * tile.words > least_tile.documents * least_tile.words)
      (tile.documents > tile.words ? tile.documents : tile.words) /= 2;
    return tile;
  }

  [[nodiscard]] Grid grid_for(std::size_t rows) const {
    return kernels_.grid_of(divide_up(rows, variant_.tuning.dense_run()) *
                            geometry_.slices(variant_.tuning.target.shape));
  }

  static MatrixView<T> matrix(Rows all, Shard rows, std::size_t columns, std::size_t pitch) {
    const std::size_t count = rows.end - rows.first;
    return {View<T>(all.region()).slice(rows.first * pitch, count * pitch), count, columns, pitch};
  }

  [[nodiscard]] MatrixView<T> table(Rows all, Shard rows) const {
    return matrix(all, rows, problem.topics(), geometry_.columns());
  }

  Event visit_block(std::size_t /*block*/) override {
    batches_.for_each({whole_rows, doc_entries, doc_rows, previous_rows}, {doc_rows, previous_rows},
                      [&](const BatchView& batch) {
                        advance_documents(batch);
                        for (std::size_t first = 0; first < problem.words(); first += tile_.words)
                          take_words(batch, {first, std::min(first + tile_.words, problem.words())});
                        documents_.launch(grid_for(batch.layout.documents()), batch.arrays[doc_rows],
                                          batch.arrays[scratch], narrow<u32>(batch.layout.documents()),
                                          static_cast<float>(priors_.alpha[0]));
                      });
    return mark_sums();
  }

  void take_words(const BatchView& batch, Shard words) {
    const auto count = narrow<u32>(words.end - words.first);
    const std::size_t part = words.first / variant_.split.rows();
    const auto in_part = narrow<u32>(words.first % variant_.split.rows());
    scale_.launch(grid_for(count), words_.part(part), in_part, count, inverse_totals_, phi_);
    const MatrixView<T> phi = table(phi_, {0, count});
    const Rows theta = batch.arrays[doc_rows];
    const std::size_t origin = batch.layout.first_document();

    for (std::size_t first = 0; first < batch.layout.documents(); first += tile_.documents) {
      const Shard tile{first, std::min(first + tile_.documents, batch.layout.documents())};
      const auto cells = [&](Shard rows) {
        return matrix(cells_, {rows.first - first, rows.end - first}, count, pitch(count));
      };
      product_.multiply(table(theta, tile), phi.transpose(), cells(tile));
      divide_.launch(kernels_.grid_of((tile.end - first) * variant_.tuning.group_size),
                     batch.as<Task>(whole_rows), batch.as<Entry>(doc_entries), narrow<u32>(first),
                     narrow<u32>(words.first), count, narrow<u32>(pitch(count)), cells_);
      product_.multiply(cells(tile), phi, table(batch.arrays[scratch], tile), 1, words.first == 0 ? 0 : 1);

      for (const Shard& shard : batch.layout.shards()) {
        const Shard rows{std::max(shard.first - origin, tile.first), std::min(shard.end - origin, tile.end)};
        if (rows.first >= rows.end) continue;
        product_.multiply(cells(rows).transpose(), table(theta, rows), table(by_word_, {0, count}), 1,
                          origin + rows.first == shard.first ? 0 : 1);
        if (origin + rows.end == shard.end)
          tally_.launch(grid_for(count), phi_, by_word_, in_part, count, word_sums_.part(part), to_fixed_);
      }
    }
  }

  static std::size_t pitch(std::size_t words) { return round_up(words, 16); }

  Tile tile_;
  MatrixProduct product_;
  Buffer<std::byte> cells_;
  Buffer<std::byte> phi_;
  Buffer<std::byte> by_word_;
  Kernel<Rows, u32, u32, Rows, Rows> scale_;
  Kernel<In<Task>, In<Entry>, u32, u32, u32, u32, Rows> divide_;
  Kernel<Rows, Rows, u32, u32, Rows, float> tally_;
  Kernel<Rows, Rows, u32, float> documents_;
};

}  // namespace

std::unique_ptr<Engine> make_dense_engine(Device& device, const Problem& problem,
                                          const EngineOverrides& overrides) {
  if (problem.options().double_precision)
    return std::make_unique<DenseEngine<double>>(device, problem, overrides);
  return std::make_unique<DenseEngine<float>>(device, problem, overrides);
}

}  // namespace equirun::topics
