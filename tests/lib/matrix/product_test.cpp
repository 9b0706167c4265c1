#include "lib/matrix/layers.hpp"
#include "tests/lib/matrix/products.hpp"

namespace equirun::test {

TEST_CASE("a product has the bits of a plain loop") {
  on_every_device([](Device& device) {
    MatrixProduct product(device);
    for (const bool ta : {false, true})
      for (const bool tb : {false, true}) {
        check_product<float>(device, product, {131, 208, 274, ta, tb});
        check_product<float>(device, product, {37, 301, 803, ta, tb, 0.3, -1.7, 1, 1});
      }
    check_product<double>(device, product, {37, 301, 803, true, true, 0.3, -1.7, 1, 1});
    Operands<float> operands(device, {92, 48, 500, true});
    const std::vector<std::uint32_t> cuts{0, 7, 7, 430, 500};
    Guarded<float> products(device, 4 * 92 * 48);
    matrix::multiply_pieces(product, operands.a_view().transpose(), operands.b_view(),
                            device.upload<std::uint32_t>(cuts), products.view());
    std::vector<float> expected;
    for (std::size_t i = 0; i < 4; ++i)
      for (float x : operands.expected(cuts[i], cuts[i + 1])) expected.push_back(x);
    CHECK(mismatches(products.read(), expected) == 0);
    Operands<float> layer(device, {131, 208, 92});
    matrix::multiply_and_squash(product, layer.a_view(), layer.b_view(), layer.c_view(),
                                matrix::Squash::softsign);
    expected = layer.expected(0, 92);
    for (float& x : expected) x /= 1 + std::abs(x);
    CHECK(mismatches(layer.result(), expected) == 0);
  });
}

}  // namespace equirun::test
