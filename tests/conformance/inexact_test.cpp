// Results must not depend on a driver's division and square root, or on what it does with denormals.
#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <equirun/check.hpp>
#include <equirun/kernels.hpp>
#include <fstream>
#include <set>

#include "lib/study/search.hpp"
#include "tests/conformance/inexact_driver.hpp"
#include "tests/support/files.hpp"
#include "tests/support/skip.hpp"

namespace equirun::test {
namespace {

bool runs_in_shell(const std::string& command) {
  return std::system(command.c_str()) == 0;  // NOLINT(cert-env33-c, concurrency-mt-unsafe)
}

/// The lines of a program's LLVM IR that divide floats or call an OpenCL function which a driver may round as it likes.
/// The estimates of software division are left out.
std::vector<std::string> inexact_lines(const Source& source) {
  static const std::set<std::string, std::less<>> exact{"fma", "fabs", "fmax", "fmin", "max", "min"};
  const TempDir folder;
  REQUIRE(runs_in_shell(fmt::format(
      "clang -x cl -cl-std=CL1.2 -target spir64 -w -S -emit-llvm -Xclang -disable-llvm-passes '{}' -o '{}'",
      folder.write("in.cl", source.with_defines()), folder.path("out.ll"))));
  std::vector<std::string> found;
  std::ifstream ir(folder.path("out.ll"));
  bool estimates = false;
  for (std::string line; std::getline(ir, line);) {
    const auto has = [&](std::string_view text) { return line.find(text) != std::string::npos; };
    if (line.starts_with("define")) estimates = has("software_reciprocal") || has("software_sqrt");
    if (!line.starts_with("  ") || !has("float")) continue;
    bool inexact = (has(" fdiv ") && !estimates) || has(" frem ") || has("@llvm.fmuladd");
    // OpenCL's own functions have mangled names, and ours are static.
    if (const std::size_t at = line.find("@_Z"); at != std::string::npos && !has("@_ZL")) {
      std::size_t digits = 0;
      const std::size_t length = std::stoul(line.substr(at + 3), &digits);
      const std::string name = line.substr(at + 3 + digits, length);
      inexact = !exact.contains(name) && !name.starts_with("convert_") && !name.starts_with("vload") &&
                !name.starts_with("vstore") && !name.starts_with("shuffle") &&
                !(name == "rsqrt" && estimates);
    }
    if (inexact) found.push_back(line);
  }
  return found;
}

// No macro can change the operator /, so a compiler shows that the estimates are its only use.
TEST_CASE("with software division, no program has another inexact operation") {
  if (!runs_in_shell("clang --version >/dev/null 2>&1")) return skip("clang is not installed");
  const DeviceInfo gpu{
      .type = DeviceType::gpu, .max_group_size = 1024, .local_memory_bytes = 48 << 10, .has_double = true};
  for (const Shape shape : {Shape::cpu, Shape::gpu}) {
    const KernelTarget target{.shape = shape, .software_division = true, .has_atomic_64 = true};
    std::vector sources{embedded_source("study/probe.cl", target)};
    for (const workloads::Workload& workload : workloads::all()) {
      for (const auto& program : workload.programs(target, gpu)) sources.push_back(program.source);
    }
    for (Source& source : sources) {
      INFO(source.name, " in the ", to_string(shape), " shape");
      if (source.defines.at("PTX_ARCHITECTURE") != 0) continue;
      // Some variants are listed only with fast math.
      source.defines["MATH_FAST"] = 0;
      source.defines["SOFTWARE_DIVISION"] = 1;
      for (const std::string& line : inexact_lines(source)) FAIL_CHECK(line);
    }
  }
  const char* planted = "KERNEL f(GLOBAL float* x) { x[0] = x[1] / 3.0f + sqrt(x[2]) + native_recip(x[3]); }";
  CHECK(inexact_lines(
            kernel_source("planted.cl", std::string("#include \"prelude/prelude.cl\"\n") + planted, {}))
            .size() == 3);
}

bool flushes_denormals(Device& device) {
  Buffer<float> x = device.upload<float>(std::vector{0x1p-100F, 0x1p-140F, 0x1p-30F});
  build_text(device, "tiny.cl", R"(#include "prelude/prelude.cl"
KERNEL tiny(GLOBAL float* x) { x[0] *= x[2]; x[1] *= 0x1p40f; })")
      .kernel<Kernel<Out<float>>>("tiny")
      .launch({}, x);
  const std::vector<float> products = device.download(x.view());
  return products[0] == 0 && products[1] == 0;
}

void check_stored_digests(Device& device) {
  for (const CheckResult& result : self_test(device))
    CHECK_MESSAGE(result.passed, result.name, ": ", result.detail);
  if (!full_run() && skips_slow_shape(device)) return;
  for (const bench::TimedCase* each : bench::find_cases()) {
    INFO(each->name);
    const bench::Input input = each->generate(bench::Size::small);
    const auto runner = input.open(device);
    runner->reset();
    runner->run();
    CHECK(runner->digest() == bench::required_digest(*each, bench::Size::small, *runner));
  }
}

TEST_CASE("every case has its stored digest on an inexact driver") {
  std::vector<Inexactness> drivers{{}};
  if (full_run()) drivers.push_back({.flushes_denormals = false});
  on_every_device([&](Device& native) {
    if (!full_run() && skips_slow_shape(native)) return;
    for (const Inexactness& inexactness : drivers) {
      const InexactDriver driver(inexactness);
      Device device = with_software_division(native);
      if (inexactness.flushes_denormals && !flushes_denormals(device)) {
        CHECK(device.info().platform != "Portable Computing Language");
        skip_on(device, "it does not flush denormals when asked");
      }
      check_stored_digests(device);
    }
    // The faults must reach the programs.
    const InexactDriver driver({1 << 19, 1 << 20});
    Device spoilt = with_software_division(native);
    if (spoilt.info().backend == "opencl") CHECK_FALSE(probe_arithmetic(spoilt).passed);
  });
}

}  // namespace
}  // namespace equirun::test
