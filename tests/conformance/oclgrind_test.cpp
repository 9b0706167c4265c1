// The listed cases under Oclgrind, which reports races and bad accesses on standard error for CTest to find.
#include "lib/compute/opening/opening.hpp"
#include "lib/study/suite.hpp"
#include "tests/support/devices.hpp"

using namespace equirun;

namespace {

/// Oclgrind 21.10 widens a vector's true to 255, which spoils the last bits of software division in the cpu shape.
Device simulator(Shape shape = Shape::gpu) {
  return opening::open_even_if_inexact(find_device("oclgrind"), {.shape = shape, .cache_directory = ""});
}

}  // namespace

TEST_CASE("every workload's kernels match the reference, in both shapes") {
  for (const Shape shape : {Shape::gpu, Shape::cpu}) {
    Device device = simulator(shape);  // One for all the cases, since some share programs.
    for (const workloads::Case* each : bench::cases_for(workloads::Purpose::simulator)) {
      if (each->only_shape.value_or(shape) != shape) continue;
      INFO(each->name, ", ", std::string(to_string(shape)), " shape");
      const workloads::Outcome expected = each->run(Context::reference());
      REQUIRE_FALSE((expected == workloads::Outcome()));
      CHECK(each->run(device).error_against(expected) < 1e-4);
    }
  }
}

TEST_CASE("planted race") {
  Device device = simulator();
  Buffer<int> out = device.allocate<int>(1);
  const Source source{"race.cl", "kernel void race(global int* out) { *out = get_global_id(0); }"};
  device.build(source).kernel<Kernel<Out<int>>>("race").launch({{1}, {2}}, out);
  CHECK(device.download(out.view())[0] <= 1);
}
