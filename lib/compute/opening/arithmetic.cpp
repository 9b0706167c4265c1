#include "lib/compute/opening/arithmetic.hpp"

#include <fmt/format.h>

#include <array>
#include <equirun/check.hpp>

#include "lib/base/host_math.hpp"

namespace equirun {

namespace {

constexpr std::uint32_t samples = 1024;

struct ProbedOperation {
  const char* name;
  float (*expected)(float x, float y, std::uint32_t index);
};

// In the order of kernels_cl/study/probe.cl.
constexpr std::array<ProbedOperation, 11> operations{{
    {"fma", [](float x, float y, std::uint32_t) { return std::fma(x, y, -(x * y)); }},
    {"multiply then add", [](float x, float y, std::uint32_t) { return x * x + y; }},
    {"divide", [](float x, float y, std::uint32_t) { return x / y; }},
    {"exp", [](float x, float, std::uint32_t) { return host::exact_exp(x); }},
    {"log", [](float, float y, std::uint32_t) { return host::exact_log(y); }},
    {"fixed point",
     [](float x, float, std::uint32_t) {
       return static_cast<float>(static_cast<std::int64_t>(x * 1e15F) + static_cast<std::int64_t>(x * 1e9F));
     }},
    {"the sign of zero", [](float x, float, std::uint32_t) { return std::fma(0.0F, x, 0.0F); }},
    {"reciprocal", [](float, float y, std::uint32_t) { return 1 / y; }},
    {"square root", [](float, float y, std::uint32_t) { return std::sqrt(y); }},
    {"random numbers",
     [](float, float, std::uint32_t index) {
       return host::random_unit(host::random_bits(samples, 1, index).word[index % 4]);
     }},
    {"a long loop",
     [](float, float, std::uint32_t index) {
       std::uint32_t state = 1;
       for (std::uint32_t turn = 0; index == 0 && turn < 70 * samples; ++turn) state = (state ^ turn) * 69069;
       return static_cast<float>(state >> 8);
     }},
}};

}  // namespace

CheckResult probe_arithmetic(Device& device) {
  std::vector<float> xs(samples);
  std::vector<float> ys(samples);
  for (std::uint32_t index = 0; index < samples; ++index) {
    const host::RandomBits bits = host::random_bits(0, 0, index);
    xs[index] = 160 * host::random_unit(bits.word[0]) - 80;
    ys[index] = std::ldexp(1 + host::random_unit(bits.word[1]), static_cast<int>(bits.word[2] % 60) - 30);
  }

  using Probe = Kernel<In<float>, In<float>, std::uint32_t, Out<float>>;
  const auto probe =
      device.build(opening::arithmetic_probe_source(kernel_target(device))).kernel<Probe>("probe");
  Buffer<float> out = device.allocate<float>(operations.size() * samples);
  const std::size_t lanes_per_item = device.shape() == Shape::cpu ? 16 : 4;
  probe.launch({.groups = {samples / lanes_per_item}}, device.upload<float>(xs), device.upload<float>(ys),
               samples, out);
  const std::vector<float> results = device.download(out.view());

  std::vector<const char*> wrong;
  const float* result = results.data();
  for (const ProbedOperation& operation : operations) {
    bool same = true;
    for (std::uint32_t index = 0; index < samples; ++index) {
      same &= host::bits_of(*result++) == host::bits_of(operation.expected(xs[index], ys[index], index));
    }
    if (!same) wrong.push_back(operation.name);
  }
  if (wrong.empty())
    return {"arithmetic", true, fmt::format("{} operations match the host's bits", operations.size())};
  return {"arithmetic", false, fmt::format("other bits than the host's for {}", fmt::join(wrong, ", "))};
}

}  // namespace equirun
