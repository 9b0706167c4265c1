#include <cstdlib>
#include <equirun/matrix_product.hpp>
#include <filesystem>

#include "runtime/core/shared_library.hpp"
#include "runtime/cuda/plugin_loader.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/files.hpp"

using namespace equirun;

namespace {

class UsePlugin {
 public:
  explicit UsePlugin(const std::string& path) { setenv("EQUIRUN_CUDA_PLUGIN", path.c_str(), 1); }
  UsePlugin(const UsePlugin&) = delete;
  UsePlugin& operator=(const UsePlugin&) = delete;
  ~UsePlugin() { unsetenv("EQUIRUN_CUDA_PLUGIN"); }
};

/// The fakes lie beside the real plugin's folder.
std::string fake(const std::string& name) {
  return std::filesystem::path(cuda::plugin_path()).parent_path().parent_path() / "fakes" /
         ("lib" + name + ".so");
}

std::string why_absent(const std::string& path) {
  const UsePlugin use(path);
  const Inventory inventory = list_devices();
  for (const DeviceInfo& device : inventory.devices) CHECK(device.backend == "opencl");
  CHECK_FALSE(inventory.devices.empty());
  REQUIRE_FALSE(inventory.absences.empty());
  const Absence& absence = inventory.absences.back();
  CHECK_FAILS(DeviceError, absence.reason, Device("cuda:0"));
  return absence.backend + ": " + absence.reason + "; " + absence.remedy;
}

}  // namespace

TEST_CASE("a missing or faulty plugin is explained, and OpenCL still works") {
  const test::TempDir folder;
  CHECK_CONTAINS(why_absent(folder.path("none.so")), "cuda: there is no plugin at");
  CHECK_CONTAINS(why_absent(folder.path("none.so")), "install equirun with pip");
  CHECK_CONTAINS(why_absent(folder.write("text.so", "not a library")), "text.so");
  CHECK_CONTAINS(why_absent(fake("fake_other_entry")), "is not an equirun plugin");
  CHECK_CONTAINS(why_absent(fake("fake_other_version")), "has version 999, but this equirun needs version 7");
  CHECK_CONTAINS(why_absent(fake("fake_no_driver")),
                 "the fake driver is too old; for an NVIDIA GPU, install its driver");
}

TEST_CASE("the back end drives a plugin, passes on its errors and gives back every handle") {
  const std::string path = fake("fake_working");
  const UsePlugin use(path);
  const auto live_handles = detail::SharedLibrary(path).get<int()>("fake_live_handles");
  {
    // The fake could not run the probe that exact math needs.
    Device device("cuda:1", {.math = Math::fast, .profile = true, .cache_directory = ""});
    CHECK(device.info().name == "Fake GPU");
    CHECK(device.shape() == Shape::gpu);
    Buffer<int> buffer = device.upload<int>(std::vector<int>(12, 1));
    const auto fill = device.build({"good.cl", "fill"}).kernel<Kernel<Out<int>, int>>("fill");
    fill.launch({{1, 3}, {1, 1, 2}}, buffer.slice(4, 6), 9).wait();
    device.zero(buffer.slice(1, 1));
    CHECK(device.download(buffer.view()) == std::vector{1, 0, 1, 1, 9, 9, 9, 9, 9, 9, 1, 1});
    CHECK(device.take_profile().at(1).duration_ns == 2'000'000);

    CHECK_FAILS(DeviceError, "cuda:1 (Fake GPU): build bad.cl: the fake compiler's log",
                device.build({"bad.cl", "?"}));
    CHECK_FAILS(DeviceError, "out of fake memory", device.allocate<int>(5000));
    CHECK(device.usage().memory_bytes == 48);
    CHECK_FAILS(InputError, "gpu shape only", Device("cuda:0", {.shape = Shape::cpu}));
    CHECK(live_handles() > 0);
  }
  CHECK(live_handles() == 0);
}

TEST_CASE("a plugin's queues wait for what they are told to, and for nothing else") {
  const std::string path = fake("fake_working");
  const UsePlugin use(path);
  const auto live_handles = detail::SharedLibrary(path).get<int()>("fake_live_handles");
  const std::vector<int> ones(4, 1);
  std::vector<int> seen(4);
  {
    Device device("cuda:0", {.math = Math::fast, .cache_directory = ""});
    const auto fill = device.build({"good.cl", "fill"}).kernel<Kernel<Out<int>, int>>("fill");
    Buffer<int> buffer = device.upload<int>(seen);

    const Event sent = device.send(buffer.view(), ones);
    CHECK(device.download(buffer.view()) == std::vector{0, 0, 0, 0});
    device.await(sent);
    fill.launch({{2}}, buffer, 9);
    const Event fetched = device.fetch(buffer.view(), seen, device.mark());
    const Event sent_again = device.send(buffer.view(), ones, fetched);
    CHECK(seen == std::vector{0, 0, 0, 0});
    sent_again.wait();
    CHECK(seen == std::vector{9, 9, 1, 1});

    device.fetch(buffer.view(), seen, {});
    device.send(View<int>(), {}, device.fetch(View<int>(), {}, {})).wait();
    CHECK(seen == ones);

    device.fetch(buffer.view(), seen, fill.launch({{4}}, buffer, 5));
    device.finish();
    CHECK(seen == std::vector{5, 5, 5, 5});

    // The fake refuses to pin the larger size.
    for (const int size_bytes : {4096, 4097}) {
      const int before = live_handles();
      HostBuffer host = device.pin(size_bytes);
      CHECK(host.bytes().size() == size_bytes);
      CHECK(live_handles() - before == (size_bytes == 4096 ? 1 : 0));
      device.fetch(buffer.view(), seen, fill.launch({{4}}, buffer, size_bytes));
      host = {};
      CHECK(seen == std::vector<int>(4, size_bytes));
    }
  }
  CHECK(live_handles() == 0);
}

TEST_CASE("a matrix product reaches the plugin's BLAS") {
  const UsePlugin use(fake("fake_working"));
  Device device("cuda:0", {.math = Math::fast});
  MatrixProduct product(device, Gemm::cublas);
  Buffer<float> values = device.upload<float>(std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20});
  const MatrixView<float> a{values.slice(1, 3), 2, 1, 2}, b{values.slice(4, 5), 2, 2, 3};
  const MatrixView<float> c{values.slice(9, 2), 1, 2};
  product.multiply(a.transpose(), b, c, 2, -1);
  CHECK(device.download(c.values) == std::vector<float>{2 * (2 * 5 + 4 * 8) - 10, 2 * (2 * 6 + 4 * 9) - 20});

  Buffer<double> doubles = device.allocate<double>(2);
  const MatrixView<double> one{doubles.slice(0, 1), 1, 1}, other{doubles.slice(1, 1), 1, 1};
  CHECK_FAILS(DeviceError, "the fake BLAS has no doubles", product.multiply(one, one, other));
}
