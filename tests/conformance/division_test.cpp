// Software division and square root against IEEE 754's results.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <equirun/kernels.hpp>

#include "tests/conformance/inexact_driver.hpp"
#include "tests/support/skip.hpp"

namespace equirun::test {
namespace {

using std::uint32_t;
using std::uint64_t;

enum Operation : uint32_t { divide, reciprocal, square_root, softsign };
enum Operands : uint32_t { every_float, random_pairs, near_ties, edges };

// Writes the operands of cases `first`, `first + step`, ... With HAS_DOUBLE it also writes the right results: a double
// has enough digits for rounding twice to be harmless.
constexpr const char* operands_text = R"(#include "common/random.cl"
#if HAS_DOUBLE && !defined(__CUDACC__)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// A run of ones or of zeros, often with an extreme exponent.
INLINE float edge(u32 bits) {
  const u32 run = (1u << bits % 24) - (1u << (bits >> 5) % (bits % 24 + 1));
  const u32 exponent = bits >> 10 & 1 ? bits >> 11 : (bits >> 11) % 6 - 3 + (bits >> 20 & 1) * 128;
  return from_bits((bits & 0x80000000u) | (exponent & 255) << 23 | ((bits >> 21 & 1 ? ~run : run) & 0x7FFFFF));
}

INLINE float with_exponent(float x, u32 bits) {
  return from_bits((bits_of(x) & 0x7FFFFF) | (bits & 0xFF800000u));
}

KERNEL operands(u32 operation, u32 kind, u64 first, u32 step, GLOBAL float* as, GLOBAL float* bs,
                GLOBAL float* expected) {
  const u64 index = first + global_index(0) * step;
  float a = 1.0f, b = from_bits((u32)index);
  if (kind != 0) {
    const RandomBits random = random_bits(1, kind, index);
    a = kind == 3 ? edge(random.word[0]) : from_bits(random.word[0]);
    b = kind == 3 ? edge(random.word[1]) : from_bits(random.word[1]);
    if (kind == 2) {
      // dividend * 2^shift = divisor * tie + gap, for an odd `tie` of 25 bits: as near to a tie as quotients come.
      // A short divisor stands for an even one. Newton's method inverts it modulo 2^32.
      const u32 divisor = (0x800000 | (u32)index % 0x800000) >> (random.word[2] % 16 < 12 ? 0 : random.word[2] % 4 + 1) | 1;
      const i32 gap = ((i32)(random.word[3] % 32) - 16) / (1 << (random.word[3] >> 30)) | 1;
      const u32 shift = 24 + (random.word[2] >> 31);
      u32 inverse = divisor;
      for (u32 turn = 0; turn < 4; ++turn) inverse *= 2 - divisor * inverse;
      const u32 tie = (u32)-gap * inverse % (1u << shift) | 1u << 24;
      a = with_exponent((float)(u32)(((i64)divisor * tie + gap) >> shift), random.word[0]);
      b = with_exponent((float)divisor, random.word[1]);
    }
  }
  // These two have narrower domains.
  const i32 size = bits_of(b) & 0x7FFFFFFF;
  if (operation != 0) a = 1.0f;
  if (operation == 1 && (size < 2 << 23 || size > 252 << 23)) b = 1.0f;
  if (operation == 3 && (size < 1 << 23 || size >= 255 << 23)) b = size % 2 == 0 ? 0.0f : -0.0f;
  as[global_index(0)] = a;
  bs[global_index(0)] = b;
#if HAS_DOUBLE
  const double dividend = operation == 3 ? b : a, divisor = operation == 3 ? 1.0f + fabs(b) : b;
  expected[global_index(0)] = (float)(operation == 2 ? sqrt(divisor) : dividend / divisor);
#endif
})";

// Counts the wrong results in wrong[0], and leaves one such case after it. Any NaN will do for another.
constexpr const char* judge_text = R"(#include "common/activation.cl"
KERNEL judge(u32 operation, GLOBAL const float* as, GLOBAL const float* bs, GLOBAL const u32* expected,
             GLOBAL u32* wrong) {
  const u64 first = global_index(0) * LANES;
  const real a = real_at(as + first), b = real_at(bs + first);
  union {
    real all;
    u32 each[LANES];
  } found;
  if (operation == 0) found.all = exact_divide(a, b);
  else if (operation == 1) found.all = reciprocal(b);
  else if (operation == 2) found.all = exact_sqrt(b);
  else found.all = softsign(b);
  u32 differ = 0;
  for (u32 i = 0; i < LANES; ++i) {
    const u32 x = found.each[i], y = expected[first + i];
    differ |= (u32)((x != y) & ((x << 1 <= 0xFF000000u) | (y << 1 <= 0xFF000000u))) << i;
  }
  if (differ == 0 || atomic_add_u32(wrong, 1u) != 0) return;
  const u32 i = 31 - leading_zeros(differ);
  wrong[1] = bits_of(as[first + i]);
  wrong[2] = bits_of(bs[first + i]);
  wrong[3] = found.each[i];
  wrong[4] = expected[first + i];
})";

using Generate = Kernel<uint32_t, uint32_t, uint64_t, uint32_t, Out<float>, Out<float>, Out<uint32_t>>;
using Judge = Kernel<uint32_t, In<float>, In<float>, In<uint32_t>, Out<uint32_t>>;

std::vector<uint32_t> host_results(Operation operation, const std::vector<float>& as,
                                   const std::vector<float>& bs) {
  std::vector<uint32_t> results(as.size());
  for (std::size_t i = 0; i < as.size(); ++i) {
    const float quotient = operation == softsign ? bs[i] / (1 + std::abs(bs[i])) : as[i] / bs[i];
    results[i] = std::bit_cast<uint32_t>(operation == square_root ? std::sqrt(bs[i]) : quotient);
  }
  return results;
}

Judge software_judge(Device& device, const Inexactness& inexactness) {
  KernelTarget target = kernel_target(device);
  target.software_division = true;
  Source source = kernel_source("judge.cl", judge_text, target);
  // Changing the text here serves CUDA too, and keeps the device from reusing another judge's program.
  source.text = with_inexact_estimates(source.text, inexactness);
  const InexactDriver driver(inexactness);
  return device.build(source).kernel<Judge>("judge");
}

/// Runs every `step`th of 2^32 cases through each judge. Returns a wrong result for each, or nothing.
std::vector<std::string> wrong_results(Device& device, const Generate& generate,
                                       std::span<const Judge> judges, Operation operation, Operands kind,
                                       uint32_t step) {
  const std::size_t batch = device.info().type == DeviceType::cpu || step > 1 ? 1 << 18 : 1 << 24;
  const std::size_t items = batch / (device.shape() == Shape::cpu ? 16 : 1);
  Buffer<float> as = device.allocate<float>(batch), bs = device.allocate<float>(batch);
  Buffer<uint32_t> expected = device.allocate<uint32_t>(batch);
  std::vector<Buffer<uint32_t>> wrong(judges.size());
  for (Buffer<uint32_t>& each : wrong) each = device.upload<uint32_t>(std::vector<uint32_t>(5));
  for (uint64_t first = 0; first < uint64_t{1} << 32; first += batch * step) {
    generate.launch({{batch / 64}, {64}}, operation, kind, first, step, as, bs, expected);
    if (!device.info().has_double) {
      expected = device.upload<uint32_t>(
          host_results(operation, device.download(as.view()), device.download(bs.view())));
    }
    for (std::size_t i = 0; i < judges.size(); ++i)
      judges[i].launch({{items / 64}, {64}}, operation, as, bs, expected, wrong[i]);
    device.finish();
  }
  std::vector<std::string> messages;
  for (const Buffer<uint32_t>& each : wrong) {
    const std::vector<uint32_t> words = device.download(each.view());
    messages.push_back(words[0] == 0 ? ""
                                     : fmt::format("{} wrong, such as {:08x} and {:08x}: {:08x} for {:08x}",
                                                   words[0], words[1], words[2], words[3], words[4]));
  }
  return messages;
}

TEST_CASE("software division and square root are correctly rounded") {
  // Ordinary errors with flushing, and without it the largest that are allowed, on either side.
  std::vector<Inexactness> drivers{{}};
  if (full_run()) {
    drivers.insert(drivers.end(), {{-509, -500, false}, {500, 509, false}});
  } else {
    skip("software division for every float and billions of pairs; set EQUIRUN_TEST_FULL");
  }
  on_every_device([&](Device& device) {
    const bool slow = device.info().type == DeviceType::cpu && device.shape() == Shape::gpu;
    const uint32_t step = !full_run() ? 4099 : slow ? 67 : 1;
    const auto generate = device
                              .build(kernel_source("operands.cl", operands_text, kernel_target(device),
                                                   {{"HAS_DOUBLE", device.info().has_double}}))
                              .kernel<Generate>("operands");
    std::vector<Judge> judges;
    judges.reserve(drivers.size());
    for (const Inexactness& driver : drivers) judges.push_back(software_judge(device, driver));
    const auto check = [&](Operation operation, Operands kind) {
      INFO("operation ", operation, ", operands ", kind);
      for (const std::string& wrong : wrong_results(device, generate, judges, operation, kind, step))
        CHECK(wrong == "");  // NOLINT(readability-container-size-empty): this prints it.
    };
    for (const Operation operation : {divide, reciprocal, square_root, softsign}) {
      check(operation, every_float);
      // A sample of all floats would miss zeros, infinities and significands of all ones.
      if (operation == divide || step > 1) check(operation, edges);
    }
    check(divide, random_pairs);
    check(divide, near_ties);

    // The test must see wrong results where there are some.
    const Judge spoilt = software_judge(device, {1 << 19, 1 << 20});
    for (const Operation operation : {divide, reciprocal, square_root})
      CHECK_FALSE(wrong_results(device, generate, {&spoilt, 1}, operation, every_float, 16411)[0].empty());
  });
}

TEST_CASE("a user's plain sqrt is correctly rounded on an inexact driver") {
  constexpr const char* text = R"(#include "prelude/prelude.cl"
// Names that only common/math.cl takes.
INLINE float exact_sqrt(float x) { return sqrt(x); }
INLINE float reciprocal(float x) { return x; }
KERNEL roots(GLOBAL float* values) {
  GLOBAL float* own = values + global_index(0) * 48;
  own[0] = reciprocal(exact_sqrt(own[0]));
  vstore3(sqrt(vload3(0, own + 1)), 0, own + 1);
  vstore4(sqrt(vload4(1, own)), 1, own);
  vstore8(sqrt(vload8(1, own)), 1, own);
  vstore16(sqrt(vload16(1, own)), 1, own);
  for (u32 i = 16; i < 24; ++i) vstore2(sqrt(vload2(i, own)), i, own);
})";
  std::vector<float> values(std::size_t{48} * 64), expected(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::bit_cast<float>(static_cast<uint32_t>(i * 696'319));
    expected[i] = std::sqrt(values[i]);
  }
  on_every_device([&](Device& native) {
    if (native.info().backend != "opencl") return skip_on(native, "its sqrt is always correctly rounded");
    const InexactDriver driver({});
    Device device = with_software_division(native);
    Buffer<float> buffer = device.upload<float>(values);
    build_text(device, "roots.cl", text).kernel<Kernel<Out<float>>>("roots").launch({{1}, {64}}, buffer);
    CHECK(device.download(buffer.view()) == expected);
  });
}

}  // namespace
}  // namespace equirun::test
