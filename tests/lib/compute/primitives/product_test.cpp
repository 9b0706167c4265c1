// On a CPU each form of the gpu shape is a build of its own, so only a full run tries every combination there.
#include "lib/base/host_math.hpp"
#include "lib/compute/primitives/matrix/multiplier.hpp"
#include "tests/lib/compute/primitives/products.hpp"
#include "tests/support/errors.hpp"

namespace equirun::test {

namespace {

bool builds_are_cheap(const Device& device) {
  return full_run() || !skips_slow_shape(device);
}

/// Packed rows that start anywhere, with an alpha and a beta.
ProductCase awkward(std::size_t rows, std::size_t columns, std::size_t depth, bool transpose_a = false,
                    bool transpose_b = false) {
  return {rows, columns, depth, transpose_a, transpose_b, 0.3, -1.7, 1, 1};
}

float activated(float x, matrix::Activation activation) {
  return activation == matrix::Activation::softsign ? x / (1 + std::abs(x))
                                                    : 1 / (1 + host::exact_exp(x < -20 ? 20 : -x));
}

void check_layer(Device& device, MatrixProduct& product, const ProductCase& sizes,
                 matrix::Activation activation, double tolerance = 0) {
  Operands<float> layer(device, sizes);
  matrix::multiply_and_activate(product, layer.a_view(), layer.b_view(), layer.c_view(), activation);
  std::vector<float> expected = layer.expected(0, sizes.depth);
  for (float& x : expected) x = activated(x, activation);
  CHECK(mismatches(layer.result(), expected, tolerance) == 0);
}

void check_pieces(Device& device, MatrixProduct& product, std::size_t rows, std::size_t columns,
                  std::vector<std::uint32_t> cuts, double tolerance = 0) {
  Operands<float> operands(device, {rows, columns, cuts.back(), true});
  const Buffer<std::uint32_t> table = device.upload<std::uint32_t>(cuts);
  if (product.gemm() != Gemm::own) cuts = {0, cuts.back()};
  std::vector<float> expected;
  for (std::size_t piece = 0; piece + 1 < cuts.size(); ++piece)
    std::ranges::copy(operands.expected(cuts[piece], cuts[piece + 1]), std::back_inserter(expected));
  Guarded<float> products(device, expected.size());
  CHECK(matrix::multiply_pieces(product, operands.a_view().transpose(), operands.b_view(), table,
                                products.view()) == cuts.size() - 1);
  CHECK(mismatches(products.read(), expected, tolerance) == 0);
}

}  // namespace

TEST_CASE("a product has the bits of a plain loop, whatever its sizes") {
  on_every_device([](Device& device) {
    MatrixProduct product(device);
    CHECK(product.gemm() == Gemm::own);
    for (const std::size_t depth : {0, 1, 7, 8, 16, 17, 33, 385}) {
      for (const std::size_t rows : {0, 1, 13, 32, 65}) {
        for (const std::size_t columns : {0, 4, 48, 68}) {
          check_product<float>(device, product, {rows, columns, depth});
          check_product<float>(device, product, awkward(columns + 1, rows, depth));
        }
      }
    }
    check_product<float>(device, product, {131, 1008, 274});
    check_product<float>(device, product, {37, 832, 16, false, true});
    check_product<float>(device, product, awkward(37, 701, 803));
  });
}

TEST_CASE("so has every form of it, in floats and doubles") {
  on_every_device([](Device& device) {
    MatrixProduct product(device);
    if (!device.info().has_double) {
      CHECK_FAILS(DeviceError, "has no doubles", check_product<double>(device, product, {1, 1, 1}));
      skip_on(device, "it has no doubles");
    }
    for (unsigned form = builds_are_cheap(device) ? 0 : 15; form < 16; ++form) {
      ProductCase sizes = awkward(75, 141, 403, (form & 1) != 0, (form & 2) != 0);
      if ((form & 4) == 0) sizes = {75, 140, 403, sizes.transpose_a, sizes.transpose_b, 2.5, 1};
      if ((form & 8) == 0) {
        check_product<float>(device, product, sizes);
      } else if (device.info().has_double) {
        check_product<double>(device, product, sizes);
      }
    }
  });
}

TEST_CASE("with an alpha of 0, a and b are not read") {
  on_every_device([](Device& device) {
    MatrixProduct product(device);
    Operands<float> operands(device, {5, 7, 9, false, false, 0, -1.7, 1, 1});
    device.write<float>(operands.a_view().values, std::vector<float>(5 * 9, NAN));
    product.multiply(operands.a_view(), operands.b_view(), operands.c_view(), 0, -1.7F);
    CHECK(mismatches(operands.result(), operands.expected(0, 0)) == 0);
  });
}

TEST_CASE("a layer's products have them too") {
  on_every_device([](Device& device) {
    MatrixProduct product(device);
    check_layer(device, product, {131, 208, 92}, matrix::Activation::softsign);
    check_layer(device, product, {25, 48, 403}, matrix::Activation::softsign);
    if (builds_are_cheap(device)) check_layer(device, product, {25, 48, 403}, matrix::Activation::sigmoid);
    check_pieces(device, product, 92, 208, {0, 7, 7, 430, 500});
    check_pieces(device, product, 833, 16, {3, 50});
    CHECK(matrix::multiply_pieces(product, {}, {}, {}, {}) == 0);
  });
}

// NVIDIA's cards divide by a short cut.
TEST_CASE("an activation divides as the host does") {
  on_every_device([](Device& device) {
    if (device.info().family != GpuFamily::nvidia)
      return skip_on(device, "only NVIDIA's cards take the short cut");
    constexpr std::size_t count = 1 << 22;
    MatrixProduct product(device);
    Buffer<float> buffer = device.allocate<float>(count);
    std::size_t wrong = 0;
    for (std::size_t round = 0; round < 4; ++round) {
      // Bits from all over the range.
      const auto input = [&](std::size_t i) {
        return std::bit_cast<float>(static_cast<std::uint32_t>((round / 2 * count + i) * 0x9E3779B1));
      };
      const matrix::Activation activation =
          round % 2 == 0 ? matrix::Activation::softsign : matrix::Activation::sigmoid;
      std::vector<float> values(count);
      for (std::size_t i = 0; i < count; ++i) values[i] = input(i);
      device.write<float>(buffer, values);
      const matrix::Matrix c = matrix::Matrix::of<float>({buffer, count / 128, 128});
      product.internals().multiply(
          {.c = c, .rows = count / 128, .columns = 128, .beta = 1, .activation = activation});
      device.read<float>(buffer, values);
      for (std::size_t i = 0; i < count; ++i) {
        const float expected = activated(input(i), activation);
        wrong += std::isnan(expected)
                     ? !std::isnan(values[i])
                     : std::bit_cast<std::uint32_t>(values[i]) != std::bit_cast<std::uint32_t>(expected);
      }
    }
    CHECK(wrong == 0);
  });
}

TEST_CASE("tiles, blocks and the cuts between launches leave no trace") {
  on_every_device([](Device& device) {
    MatrixProduct product(device);
    matrix::Tuning& tuning = product.internals().tuning;
    tuning.launch_work = 200'000;
    tuning.launch_depth = 150;
    check_product<float>(device, product, awkward(141, 163, 403));
    if (!builds_are_cheap(device)) return;
    check_layer(device, product, {141, 160, 403}, matrix::Activation::softsign);
    check_product<float>(device, product, awkward(141, 163, 403, true, true));

    DeviceInfo large = device.info();
    large.type = DeviceType::gpu;
    KernelTarget nvidia = kernel_target(device);
    nvidia.family = GpuFamily::nvidia;
    tuning = matrix::choose_tuning(device);
    for (const matrix::Tile& tile : matrix::choose_tuning(nvidia, large).tiles) {
      tuning.tiles = {tile};
      tuning.units = tile.rows / 8;
      check_layer(device, product, {141, 160, 43}, matrix::Activation::softsign);
      check_pieces(device, product, 141, 160, {0, 7, 43});
      check_product<float>(device, product, awkward(141, 163, 43, false, true));
    }
  });
}

TEST_CASE("a device that is too small for the gpu shape gets the cpu shape") {
  on_every_device([](Device& device) {
    if (device.shape() != Shape::gpu || !device.info().has_cpu_shape)
      return skip_on(device, "it has no other shape to fall back on");
    DeviceInfo small = device.info();
    small.max_group_size = 16;
    small.local_memory_bytes = 8 << 10;
    MatrixProduct product(device);
    product.internals().tuning = matrix::choose_tuning(kernel_target(device), small);
    CHECK(product.internals().tuning.target.shape == Shape::cpu);
    check_product<float>(device, product, awkward(37, 101, 53));
  });
}

TEST_CASE("CLBlast and cuBLAS agree with the loop, and keep all of a float's precision") {
  const auto check = [](Device& device) {
    if (skips_slow_shape(device)) return;
    const bool cuda = device.info().backend == "cuda";
    CHECK_FAILS(InputError, cuda ? "needs an OpenCL device" : "needs a CUDA device",
                MatrixProduct(device, cuda ? Gemm::clblast : Gemm::cublas));
    if (device.info().type == DeviceType::cpu) CHECK(MatrixProduct(device).gemm() == Gemm::own);
    std::optional<MatrixProduct> product;
    try {
      product.emplace(device, cuda ? Gemm::cublas : Gemm::clblast);
    } catch (const DeviceError& error) {
      CHECK_CONTAINS(error.what(), "is not installed");
      return skip_on(device, error.what());
    }
    // Sums of this many terms differ by a few 1e-6 with their order, and by 1e-3 in TF32.
    constexpr double tolerance = 5e-5;
    check_product<float>(device, *product, awkward(37, 53, 71), tolerance);
    check_product<float>(device, *product, awkward(5, 3, 0));
    check_layer(device, *product, {13, 48, 92}, matrix::Activation::softsign, tolerance);
    if (!full_run() && device.info().type == DeviceType::cpu)
      return skip_on(device, "transposes, pieces and doubles need EQUIRUN_TEST_FULL");
    check_product<float>(device, *product, awkward(37, 53, 71, false, true), tolerance);
    check_pieces(device, *product, 92, 48, {0, 7, 71}, tolerance);
    if (device.info().has_double)
      check_product<double>(device, *product, awkward(37, 53, 71, true, true), 1e-13);
  };
  on_every_device(check, {.math = Math::fast});
}

TEST_CASE("wrong arguments are named") {
  Device device("cpu", {.cache_directory = ""});
  CHECK_FAILS(InputError, "clblast does not keep the same bits", MatrixProduct(device, Gemm::clblast));
  MatrixProduct product(device);
  Buffer<float> in = device.allocate<float>(12), out = device.allocate<float>(9);
  const MatrixView<float> a{in, 3, 4}, c{out, 3, 3};
  CHECK_FAILS(InputError, "3 x 4 times 3 x 4 does not give 3 x 3", product.multiply(a, a, c));
  CHECK_FAILS(InputError, "4 x 3 times 3 x 4 does not give 3 x 3", product.multiply(a.transpose(), a, c));
  CHECK_FAILS(InputError, "c cannot be transposed", product.multiply(a, a.transpose(), c.transpose()));
  CHECK_FAILS(InputError, "c cannot take the place of a or b", product.multiply(c, c, c));
  CHECK_FAILS(InputError, "a has a pitch of 3 for 4 columns",
              product.multiply({in, 3, 4, 3}, a.transpose(), c));
  CHECK_FAILS(InputError, "b needs 14 elements, and its view has 12",
              product.multiply(a, {in, 3, 4, 5, true}, c));
  CHECK_FAILS(InputError, "the limit for each is", product.multiply({in, SIZE_MAX, 4}, a.transpose(), c));

  Buffer<std::uint32_t> cuts = device.allocate<std::uint32_t>(matrix::max_pieces + 2);
  const MatrixView<float> b{in, 4, 3};
  CHECK_FAILS(InputError, "cannot hold 2 products of 3 x 3",
              matrix::multiply_pieces(product, b, b, cuts.slice(0, 3), out));
  CHECK_FAILS(InputError, "65536 pieces are too many", matrix::multiply_pieces(product, b, b, cuts, out));

  Device other("cpu", {.cache_directory = ""});
  Buffer<float> foreign = other.allocate<float>(12);
  CHECK_FAILS(InputError, "another Device", product.multiply({foreign, 3, 4}, a.transpose(), c));
}

}  // namespace equirun::test
