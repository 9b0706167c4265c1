#include <cfloat>
#include <limits>

#include "lib/base/host_math.hpp"
#include "lib/base/parallel.hpp"
#include "tests/support/devices.hpp"

using namespace equirun;
using namespace equirun::host;
using test::on_every_device;

namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The worst error, in units in the last place, over floats spread across all bit patterns:
/// every one of them in a full run. `exact` gives the true value, or NaN where there is none.
template <class Ours, class Exact>
double worst_ulps(const Ours& ours, const Exact& exact) {
  const u64 stride = test::full_run() ? 1 : 97;
  std::vector<double> worst(256);
  parallel_for(worst.size(), 0, [&](u64 part, unsigned /*worker*/) {
    double largest = 0;
    for (u64 bits = part << 24; bits < (part + 1) << 24; bits += stride) {
      const float x = from_bits(static_cast<i32>(bits));
      const double expected = exact(x);
      if (std::isnan(expected)) continue;
      const float found = ours(x);
      if (found == static_cast<float>(expected) && (expected == 0 || std::isinf(found))) continue;
      const double error = std::abs(found - expected) / std::ldexp(1.0, std::ilogb(expected) - 23);
      largest = std::isnan(error) ? infinity : std::max(largest, error);
    }
    worst[part] = largest;
  });
  return *std::max_element(worst.begin(), worst.end());
}

float tree_sum(std::vector<float> values) {
  for (std::size_t size = values.size() / 2; size > 0; size /= 2) {
    for (std::size_t i = 0; i < size; ++i) values[i] = values[2 * i] + values[2 * i + 1];
  }
  return values[0];
}

}  // namespace

TEST_CASE("exp is within one ulp over the whole range") {
  const double worst =
      worst_ulps(exact_exp, [](double x) { return std::exp(x) < FLT_MIN ? 0 : std::exp(x); });
  MESSAGE("worst error: ", worst, " ulp");
  CHECK(worst < 1);
  CHECK(worst > 0.49);  // No float function does better, so this shows that errors were measured.
  CHECK(exact_exp(0) == 1);
  CHECK(exact_exp(-infinity) == 0);
  CHECK(exact_exp(-87.3365402F) >= FLT_MIN);
  CHECK(exact_exp(std::nextafter(-87.3365402F, -infinity)) == 0);
  CHECK(exact_exp(88.7228317F) <= FLT_MAX);
  CHECK(exact_exp(std::nextafter(88.7228317F, infinity)) == infinity);
  CHECK(std::isnan(exact_exp(std::nanf(""))));
}

TEST_CASE("log is within one ulp over the whole range") {
  const double worst =
      worst_ulps(exact_log, [](double x) { return std::log(std::abs(x) < FLT_MIN ? 0 : x); });
  MESSAGE("worst error: ", worst, " ulp");
  CHECK(worst < 1);
  CHECK(worst > 0.49);
  CHECK(exact_log(1) == 0);
  CHECK(exact_log(0) == -infinity);
  CHECK(exact_log(infinity) == infinity);
  CHECK(std::isnan(exact_log(-1)));
  CHECK(std::isnan(exact_log(-infinity)));
  CHECK(std::isnan(exact_log(std::nanf(""))));
}

TEST_CASE("exp and log have the host's bits on every device, over the whole range") {
  constexpr const char* text = R"(#include "common/lanes.cl"
KERNEL both(GLOBAL const float* in, GLOBAL float* exps, GLOBAL float* logs) {
  const u64 first = global_index(0) * LANES_PER_ITEM;
  lanes_store(exps + first, 0, lanes_exp(lanes_load(in + first, 0)));
  lanes_store(logs + first, 0, lanes_log(lanes_load(in + first, 0)));
})";
  std::vector<float> inputs(1 << 20);
  for (u32 i = 0; i < inputs.size(); ++i)
    inputs[i] = from_bits(static_cast<i32>(i * 4096 + i % 2 * (i % 4093)));
  on_every_device([&](Device& device) {
    const auto both = device.build(kernel_source("both.cl", text, kernel_target(device)))
                          .kernel<Kernel<In<float>, Out<float>, Out<float>>>("both");
    test::Guarded<float> exps(device, inputs.size());
    test::Guarded<float> logs(device, inputs.size());
    const std::size_t items = inputs.size() / (device.shape() == Shape::cpu ? 16 : 4);
    both.launch({{items / 16}, {16}}, device.upload<float>(inputs), exps.view(), logs.view());
    const auto same = [](float (*ours)(float)) {
      return [ours](float x, float y) { return bits_of(ours(x)) == bits_of(y); };
    };
    CHECK(std::equal(inputs.begin(), inputs.end(), exps.read().begin(), same(exact_exp)));
    CHECK(std::equal(inputs.begin(), inputs.end(), logs.read().begin(), same(exact_log)));
  });
}

TEST_CASE("the generator gives Philox's published answers, and units stay inside the interval") {
  const auto words = [](const RandomBits& bits) { return std::vector<u32>(bits.word, bits.word + 4); };
  CHECK(words(random_bits(0, 0, 0)) == std::vector<u32>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(words(random_bits(0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88)) ==
        std::vector<u32>{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
  CHECK(random_unit(0) > 0);
  CHECK(random_unit(~0U) < 1);
  CHECK(random_unit(1U << 31) == doctest::Approx(0.5));
}

TEST_CASE("lane sums follow the tree of neighbours in both shapes") {
  // Sums 16 rows of CLUSTER_SIZE / 4 vectors each.
  constexpr const char* text = R"(#define SUMS 1
#include "common/lane_sum.cl"
KERNEL_OF_GROUP(SHAPE_CPU ? 1 : GROUP_SIZE) sums(GLOBAL const float* in, GLOBAL float* out) {
#if SHAPE_CPU
  float16 totals[CLUSTER_SIZE / 4], rows[16], fours[4];
  for (u32 block = 0; block < CLUSTER_SIZE / 4; ++block) {
    for (u32 row = 0; row < 16; ++row) rows[row] = lanes_load(in, row * CLUSTER_SIZE / 4 + block);
    for (u32 i = 0; i < 4; ++i) fours[i] = lanes_join_low(rows + 4 * i);
    totals[block] = lanes_join_high(fours);
  }
  lanes_store(out, 0, blocks_sum(totals, CLUSTER_SIZE / 4));
#else
  CLUSTER_SCRATCH(scratch);
  Cluster cluster = {scratch, 0};
  const lanes x = lanes_load(in + 4 * global_index(0), 0);
  float total;
  cluster_sum(&x, &total, &cluster);
  if (global_index(0) % CLUSTER_SIZE == CLUSTER_SIZE - 1) out[global_index(0) / CLUSTER_SIZE] = total;
#endif
})";
  on_every_device([&](Device& device) {
    for (const std::size_t cluster : {4, 32, 128}) {
      CAPTURE(cluster);
      std::vector<float> inputs;
      std::vector<float> expected;
      for (u64 row = 0; row < 16; ++row) {
        std::vector<float> values(4 * cluster);
        for (u64 i = 0; i < values.size(); ++i)
          values[i] = exact_log(3 * random_unit(random_bits(1, row, i).word[0]));
        inputs.insert(inputs.end(), values.begin(), values.end());
        expected.push_back(tree_sum(values));
      }
      const std::size_t group = std::max<std::size_t>(cluster, 64);
      const auto sums = device
                            .build(kernel_source("sums.cl", text, kernel_target(device),
                                                 {{"CLUSTER_SIZE", cluster}, {"GROUP_SIZE", group}}))
                            .kernel<Kernel<In<float>, Out<float>>>("sums");
      test::Guarded<float> out(device, 16);
      sums.launch(device.shape() == Shape::cpu ? Grid{} : Grid{{16 * cluster / group}, {group}},
                  device.upload<float>(inputs), out.view());
      CHECK(out.read() == expected);
    }
  });
}

TEST_CASE("64-bit atomic sums carry, with and without the device's help") {
  constexpr const char* text = R"(#include "prelude/prelude.cl"
KERNEL add(GLOBAL i64* sum) { atomic_add_i64(sum, ((i64)global_index(0) - 1000) * 0x1234567891); })";
  on_every_device([&](Device& device) {
    for (const bool native : {device.info().has_atomic_64, false}) {
      KernelTarget target = kernel_target(device);
      target.has_atomic_64 = native;
      Buffer<i64> sum = device.upload<i64>(std::vector<i64>{5});
      device.build(kernel_source("add.cl", text, target))
          .kernel<Kernel<Out<i64>>>("add")
          .launch({{64}, {64}}, sum);
      CHECK(device.download(sum.view())[0] == 5 + (4096 * 4095 / 2 - 4096 * 1000) * 0x1234567891);
    }
  });
}
