// The primitives are listed as a workload, so that they are timed, tuned and simulated too.
#include <equirun/matrix_product.hpp>
#include <equirun/primitives.hpp>
#include <numeric>

#include "lib/base/arithmetic.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/compute/primitives/matrix/plan.hpp"
#include "lib/compute/primitives/programs.hpp"
#include "lib/compute/primitives/tuning.hpp"
#include "lib/workloads/workload.hpp"

namespace equirun::workloads {

namespace {

using Words = std::vector<std::uint32_t>;

std::shared_ptr<Words> random_words(std::size_t count) {
  auto words = std::make_shared<Words>(count);
  for (std::size_t at = 0; at < count; at += 4)
    std::copy_n(host::random_bits(0, 0, at).word, 4, &(*words)[at]);
  return words;
}

std::size_t array_length(Size size) {
  return by_size<std::size_t>(size, {1 << 19, 1 << 22, 1 << 25});
}

Words places_below(std::size_t count) {
  Words places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

/// Enough distinct keys for several groups, whose counts are therefore all 1.
Outcome arrays_outcome(const Context& context) {
  Words values = places_below(9000);
  for (std::uint32_t& value : values) value = value * 7919 % 9000;
  if (context.device() == nullptr) {
    std::ranges::stable_sort(values, {}, [](std::uint32_t value) { return value >> 8; });
    return {digest_of(Words{8999, 8998}, values, places_below(values.size()))};
  }
  Device& device = *context.device();
  Primitives primitives(device);
  Buffer<std::uint32_t> keys = device.upload<std::uint32_t>(values);
  Buffer<std::uint32_t> counts = device.allocate<std::uint32_t>(values.size());
  Buffer<std::uint32_t> best = device.allocate<std::uint32_t>(2);
  primitives.histogram(keys, counts);
  primitives.top_k(keys, best.view(), device.allocate<std::uint32_t>(2));
  primitives.sort(keys.view(), counts.view(), {8, 14});
  primitives.scan(counts, counts.view(), Scan::exclusive);
  return {
      digest_of(device.download(best.view()), device.download(keys.view()), device.download(counts.view()))};
}

/// An awkward product has transposed factors, rows that are not aligned, and an alpha and a beta.
/// The elements are small whole numbers, so nothing is rounded.
Outcome product_outcome(const Context& context, std::size_t rows, std::size_t columns, std::size_t depth,
                        bool awkward) {
  const std::size_t offset = awkward ? 1 : 0;
  const auto pitch = [&](std::size_t width) { return awkward ? width : round_up(width, 16); };
  const auto filled = [&](std::size_t height, std::size_t width) {
    std::vector<float> values(offset + height * pitch(width));
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = static_cast<float>(at * at % 17);
    return values;
  };
  const std::vector<float> a = filled(rows, depth), b = filled(depth, columns);
  std::vector<float> c = filled(rows, columns);
  const float alpha = awkward ? 0.5F : 1, beta = awkward ? 2 : 0;
  if (Device* const device = context.device()) {
    std::array buffers{device->upload<float>(a), device->upload<float>(b), device->upload<float>(c)};
    const auto view = [&](Buffer<float>& buffer, std::size_t height, std::size_t width, bool transposed) {
      if (transposed) std::swap(height, width);
      return MatrixView<float>{buffer.slice(offset, buffer.size() - offset), height, width, pitch(width),
                               transposed};
    };
    MatrixProduct(*device).multiply(view(buffers[0], rows, depth, awkward),
                                    view(buffers[1], depth, columns, awkward),
                                    view(buffers[2], rows, columns, false), alpha, beta);
    return {digest_of(device->download(buffers[2].view()))};
  }
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      float& sum = c[offset + i * pitch(columns) + j];
      sum *= beta;
      for (std::size_t k = 0; k < depth; ++k)
        sum += alpha * (awkward ? a[1 + k * rows + i] * b[1 + j * depth + k]
                                : a[i * pitch(depth) + k] * b[k * pitch(columns) + j]);
    }
  }
  return {digest_of(c)};
}

/// A run works on arrays that are on the device, and fills `first_` or `second_` or both.
class ArrayRunner : public Runner {
 public:
  ArrayRunner(Device& device, const Words& words, std::size_t first_size, std::size_t second_size)
      : device_(device),
        words_(words),
        primitives_(device),
        first_(device.allocate<std::uint32_t>(first_size)),
        second_(device.allocate<std::uint32_t>(second_size)) {}

  std::string digest() override {
    Digest digest;
    digest.add_values(device_.download(first_.view()));
    digest.add_values(device_.download(second_.view()));
    return digest.text();
  }

 protected:
  double differs_from(const Words& first, const Words& second) {
    return device_.download(first_.view()) == first && device_.download(second_.view()) == second ? 0 : 1;
  }

  Device& device_;
  const Words& words_;
  Primitives primitives_;
  Buffer<std::uint32_t> first_;
  Buffer<std::uint32_t> second_;
};

class SortRunner : public ArrayRunner {
 public:
  SortRunner(Device& device, const Words& keys) : ArrayRunner(device, keys, keys.size(), keys.size()) {}

  void reset() override {
    rewind();
    device_.write(second_.view(), places_below(words_.size()));
  }
  void rewind() override { device_.write(first_.view(), words_); }
  void run() override { primitives_.sort(first_.view(), second_.view()); }

  double error() override {
    Words order = places_below(words_.size());
    std::ranges::stable_sort(order, {}, [&](std::uint32_t place) { return words_[place]; });
    Words keys = words_;
    std::ranges::sort(keys);
    return differs_from(keys, order);
  }
};

class ScanRunner : public ArrayRunner {
 public:
  ScanRunner(Device& device, const Words& values)
      : ArrayRunner(device, values, values.size(), values.size()) {
    device.write(first_.view(), values);
  }

  void reset() override { device_.zero(second_.view()); }
  void run() override { primitives_.scan(first_, second_.view(), Scan::inclusive); }

  double error() override {
    Words sums(words_.size());
    std::partial_sum(words_.begin(), words_.end(), sums.begin());
    return differs_from(words_, sums);
  }
};

class TopRunner : public ArrayRunner {
 public:
  static constexpr unsigned id_bits = 20;

  TopRunner(Device& device, const Words& ids)
      : ArrayRunner(device, ids, wanted, wanted),
        ids_(device.upload<std::uint32_t>(ids)),
        counts_(device.allocate<std::uint32_t>(1 << id_bits)) {}

  void reset() override { device_.zero(first_.view()); }

  void run() override {
    primitives_.histogram(ids_, counts_);
    primitives_.top_k(counts_, first_.view(), second_);
  }

  double error() override {
    Words counts(counts_.size());
    for (const std::uint32_t id : words_) ++counts[id];
    Words best = places_below(counts.size());
    std::ranges::stable_sort(best, std::greater(), [&](std::uint32_t id) { return counts[id]; });
    std::ranges::sort(counts, std::greater());
    best.resize(wanted);
    counts.resize(wanted);
    return differs_from(counts, best);
  }

 private:
  static constexpr std::size_t wanted = 30;

  Buffer<std::uint32_t> ids_;
  Buffer<std::uint32_t> counts_;
};

struct Squares {
  std::size_t side = 0;
  std::vector<float> a, b;
};

class ProductRunner : public Runner {
 public:
  ProductRunner(Device& device, const Squares& data)
      : device_(device),
        data_(data),
        product_(device),
        a_(device.upload<float>(data.a)),
        b_(device.upload<float>(data.b)),
        c_(device.allocate<float>(data.a.size())) {}

  void reset() override { device_.zero(c_.view()); }
  void run() override { product_.multiply(square(a_), square(b_), square(c_)); }

  std::string digest() override {
    const std::vector<float> c = device_.download(c_.view());
    return digest_of(c);
  }

  /// Row by row, c x against a (b x), which takes n^2 steps and misses no element.
  double error() override {
    const auto times = [&](const std::vector<float>& matrix, const std::vector<double>& x) {
      std::vector<double> y(x.size());
      for (std::size_t row = 0; row < y.size(); ++row)
        y[row] = std::inner_product(x.begin(), x.end(), &matrix[row * x.size()], 0.0);
      return y;
    };
    const std::vector<double> x(data_.a.begin(), data_.a.begin() + static_cast<std::ptrdiff_t>(data_.side));
    const std::vector<double> found = times(device_.download(c_.view()), x);
    const std::vector<double> expected = times(data_.a, times(data_.b, x));
    double squares = 0;
    for (std::size_t row = 0; row < x.size(); ++row) squares += std::pow(found[row] - expected[row], 2);
    return std::sqrt(squares / std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
  }

 private:
  MatrixView<float> square(Buffer<float>& values) const { return {values, data_.side, data_.side}; }

  Device& device_;
  const Squares& data_;
  MatrixProduct product_;
  Buffer<float> a_, b_, c_;
};

Input sort_input(Size size) {
  return input_for<SortRunner>(array_length(size), random_words(array_length(size)));
}

Input scan_input(Size size) {
  return input_for<ScanRunner>(array_length(size), random_words(array_length(size)));
}

Input top_k_input(Size size) {
  const auto ids = random_words(array_length(size));
  for (std::uint32_t& id : *ids) {
    // Each power of two of ranks is as likely, as under Zipf's law. An odd factor then scatters the ranks.
    const std::uint32_t least = 1U << (id >> TopRunner::id_bits) % TopRunner::id_bits;
    id = (least + id % least) * 0x9E3779B1U % (1U << TopRunner::id_bits);
  }
  return input_for<TopRunner>(ids->size(), ids);
}

Input product_input(Size size) {
  const auto data = std::make_shared<Squares>(by_size<std::size_t>(size, {1024, 2048, 4096}));
  const auto words = random_words(2 * data->side * data->side);
  for (std::size_t at = 0; at < words->size(); ++at)
    (at % 2 == 0 ? data->a : data->b).push_back(host::random_unit((*words)[at]) - 0.5F);
  return input_for<ProductRunner>(data->side, data);
}

/// Each tile as a plain product uses it, and with the other branches of its loads and stores.
void add_product_programs(const matrix::Tuning& tuning, std::size_t element_bytes,
                          std::vector<ProgramVariant>& programs) {
  const matrix::Matrix square{.element_bytes = element_bytes, .end = 16, .pitch = 4};
  const matrix::GemmArgs plain{.a = square, .b = square, .c = square, .rows = 4, .columns = 4, .depth = 4};
  matrix::GemmArgs transposed = plain, general = plain;
  transposed.a.transposed = general.b.transposed = true;
  general.columns = 3;
  general.beta = 1;
  general.activation = matrix::Activation::softsign;
  for (const matrix::Tile& tile : plain.is_double() ? tuning.double_tiles : tuning.tiles) {
    matrix::Tuning only = tuning;
    only.tiles = only.double_tiles = {tile};
    const auto add = [&](std::string_view name, const matrix::GemmArgs& args) {
      programs.push_back({matrix::plan_for(args, only).source(only.target),
                          fmt::format("{}-{}x{}", name, tile.rows, tile.columns)});
    };
    if (plain.is_double()) {
      add("double", general);
    } else {
      add("plain", plain);
      add("transposed", transposed);
      add("general", general);
    }
  }
}

std::vector<ProgramVariant> primitive_programs(const KernelTarget& target, const DeviceInfo& info) {
  using namespace primitives;
  const Tuning tuning = choose_tuning(target, info);
  constexpr ElementType word{4}, wide{8}, real{8, true, true};
  std::vector<ProgramVariant> programs;
  const auto add = [&](const KernelFile& file, const char* name = "") {
    programs.push_back({file.source(tuning.target), name});
  };
  add(each_file(tuning, real));
  add(histogram_file(tuning));
  add(top_k_file(tuning, real));
  add(scan_file(tuning, word, ScanKind::plain), "sum-u32");
  add(scan_file(tuning, word, ScanKind::plain, Operation::min), "min-u32");
  add(scan_file(tuning, wide, ScanKind::segmented), "segmented-u64");
  add(scan_file(tuning, wide, ScanKind::compact), "compact-u64");
  add(scan_file(tuning, word, ScanKind::runs), "runs-u32");
  add(sort_file(tuning, {tuning, word, 0}), "u32");
  add(sort_file(tuning, {tuning, word, 4}), "u32-u32");
  add(sort_file(tuning, {tuning, wide, 4}), "u64-u32");
  add(sort_file(tuning, {tuning, real, 0}), "f64");
  const matrix::Tuning product = matrix::choose_tuning(target, info);
  add_product_programs(product, sizeof(float), programs);
  if (info.has_double) add_product_programs(product, sizeof(double), programs);
  return programs;
}

std::vector<TuningDefault> primitive_defaults(const Device& device) {
  using namespace primitives::tunable;
  const primitives::Tuning usual = primitives::choose_tuning(device);
  const matrix::Tuning product = matrix::choose_tuning(device);
  const std::size_t tile_rows =
      product.tiles.empty() ? 0 : std::ranges::max(product.tiles, {}, &matrix::Tile::rows).rows;
  return {{&matrix_block_kib, product.block_bytes >> 10},
          {&matrix_strip_bytes},
          {&matrix_tile_rows, tile_rows},
          {&matrix_tile_depth, matrix_tile_depth.in(device.tuning(), device.info().family)},
          {&least_sub_group, least_sub_group.in(device.tuning(), device.info().family)},
          {&sort_bucket_kib, usual.sort_bucket_bytes >> 10},
          {&sort_group_size, usual.sort_group_size},
          {&sort_bytes_per_item, usual.sort_bytes_per_item},
          {&histogram_group_size, usual.histogram_group_size},
          {&histogram_groups_per_unit, usual.histogram_groups_per_unit},
          {&chunks_per_core},
          {&groups_per_unit, usual.groups_per_unit},
          {&group_size, usual.group_size}};
}

}  // namespace

Workload primitives_workload() {
  using namespace primitives::tunable;
  const Purpose simulator = Purpose::simulator;
  return {.name = "primitives",
          .cases = {{simulator, "arrays", arrays_outcome, Shape::gpu},
                    {simulator, "product",
                     [](const Context& on) { return product_outcome(on, 7, 20, 18, false); }},
                    {simulator, "awkward product",
                     [](const Context& on) { return product_outcome(on, 13, 3, 9, true); }}},
          .timed_cases = {{"sort",
                           "primitives",
                           "pairs",
                           sort_input,
                           {&sort_bucket_kib, &sort_group_size, &sort_bytes_per_item, &least_sub_group,
                            &chunks_per_core}},
                          {"scan",
                           "primitives",
                           "values",
                           scan_input,
                           {&chunks_per_core, &groups_per_unit, &group_size, &least_sub_group}},
                          {"top-k",
                           "primitives",
                           "values",
                           top_k_input,
                           {&histogram_group_size, &histogram_groups_per_unit, &group_size}},
                          {"product",
                           "primitives",
                           "rows",
                           product_input,
                           {&matrix_block_kib, &matrix_strip_bytes, &matrix_tile_rows, &matrix_tile_depth}}},
          .programs = primitive_programs,
          .tuning = primitive_defaults};
}

}  // namespace equirun::workloads
