#include <filesystem>
#include <numeric>

#include "runtime/core/backend.hpp"
#include "runtime/opencl/build_log.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/files.hpp"

using namespace equirun;
using test::on_every_device;

namespace {

using u32 = std::uint32_t;

constexpr const char* kernel_text = R"(#include "prelude/prelude.cl"
KERNEL places(GLOBAL u32* out, u32 width, u32 height) {
  const u64 x = global_index(0), y = global_index(1), z = global_index(2);
  out[(z * height + y) * width + x] = (u32)(x + 1000 * y + 1000000 * z);
}
KERNEL shift(GLOBAL const u32* in, GLOBAL u32* out, u64 by) {
  out[global_index(0)] = in ? in[global_index(0)] + (u32)(by >> 32) + OFFSET : 7;
}
)";

using Places = Kernel<Out<u32>, u32, u32>;
using Shift = Kernel<In<u32>, Out<u32>, std::uint64_t>;

Program build(Device& device, int offset = 0) {
  return device.build(kernel_source("test.cl", kernel_text, kernel_target(device), {{"OFFSET", offset}}));
}

/// Runs a kernel whose result shows which program it came from.
u32 offset_in(Device& device, const Program& program) {
  Buffer<u32> in = device.upload<u32>(std::vector<u32>{0});
  Buffer<u32> out = device.allocate<u32>(1);
  program.kernel<Shift>("shift").launch({}, in, out, 0);
  return device.download(out.view())[0];
}

}  // namespace

TEST_CASE("buffers and views move data, and zero touches only its view") {
  on_every_device([](Device& device) {
    std::vector<u32> values(1009);
    std::iota(values.begin(), values.end(), 1);
    Buffer<u32> buffer = device.upload<u32>(values);
    device.write(buffer.slice(3, 2), std::vector<u32>{50, 60});
    device.zero(buffer.slice(1001, 7)).wait();
    values[3] = 50;
    values[4] = 60;
    std::fill_n(values.begin() + 1001, 7, 0);
    CHECK(device.download(buffer.view()) == values);
    CHECK(device.download(device.allocate<u32>(0).view()).empty());
    CHECK_FAILS(InputError, "do not lie within 1009", buffer.slice(1009, 1));
    CHECK_FAILS(InputError, "8 bytes on the host", device.write(buffer.view(), std::vector<u32>{1, 2}));
  });
}

TEST_CASE("grids of one, two and three dimensions reach every item once") {
  on_every_device([](Device& device) {
    const auto places = build(device).kernel<Places>("places");
    for (const Grid& grid : {Grid{{7}, {3}}, Grid{{3, 5}, {4, 2}}, Grid{{2, 3, 5}, {4, 2, 3}}}) {
      const auto width = static_cast<u32>(grid.groups.x * grid.group_size.x);
      const auto height = static_cast<u32>(grid.groups.y * grid.group_size.y);
      std::vector<u32> expected(grid.groups.volume() * grid.group_size.volume());
      for (u32 i = 0; i < expected.size(); ++i) {
        expected[i] = i % width + 1000 * (i / width % height) + 1000000 * (i / width / height);
      }
      test::Guarded<u32> out(device, expected.size());
      places.launch(grid, out.view(), width, height).wait();
      CHECK(out.read() == expected);
    }
  });
}

TEST_CASE("launches run in order, take 64-bit values and empty views, and skip empty grids") {
  on_every_device([](Device& device) {
    const auto shift = build(device).kernel<Shift>("shift");
    Buffer<u32> first = device.allocate<u32>(5);
    test::Guarded<u32> second(device, 5);
    shift.launch({{5}}, {}, first, 0);
    shift.launch({{5}}, first, second.view(), std::uint64_t{3} << 32);
    shift.launch({{0}}, {}, second.view(), 0).wait();
    first = {};  // Queued work keeps what it needs.
    CHECK(second.read() == std::vector<u32>(5, 10));
  });
}

TEST_CASE("misuse of a kernel is named") {
  on_every_device([](Device& device) {
    const Program program = build(device);
    const auto shift = program.kernel<Shift>("shift");
    Buffer<u32> buffer = device.allocate<u32>(8);
    Device other(device.info());
    Buffer<u32> foreign = other.allocate<u32>(8);
    CHECK_FAILS(DeviceError, "find kernel absent", program.kernel<Shift>("absent"));
    CHECK_FAILS(DeviceError, "takes 3 parameters, not 1", program.kernel<Kernel<u32>>("shift"));
    CHECK_FAILS(InputError, "groups of",
                shift.launch({{1}, {device.info().max_group_size + 1}}, {}, buffer, 0));
    CHECK_FAILS(InputError, "argument 2 starts at byte 4", shift.launch({}, {}, buffer.slice(1, 1), 0));
    CHECK_FAILS(InputError, "another Device", shift.launch({}, {}, foreign, 0));
  });
}

TEST_CASE("a build error names the device, and the author's own file and line") {
  on_every_device([](Device& device) {
    const auto source = kernel_source("mine.cl", "#include \"common/lanes.cl\"\n\nKERNEL f() { oops; }\n",
                                      kernel_target(device));
    const std::string message =
        test::message_of<DeviceError>([&] { static_cast<void>(device.build(source)); });
    CHECK_CONTAINS(message, device.info().id);
    CHECK_CONTAINS(message, "oops");
    CHECK_CONTAINS(message, device.info().backend == "cuda" ? "mine.cl(3)" : "mine.cl:3");
  });
  CHECK_FAILS(InputError, "a.cl:2: equirun has no kernel file 'no.cl'",
              kernel_source("a.cl", "\n#include \"no.cl\"", {}));
}

TEST_CASE("a log that ignores #line is corrected") {
  const std::string text =
      kernel_source("mine.cl", "#include \"common/lanes.cl\"\n\noops", {}).with_defines();
  const std::string last = std::to_string(std::count(text.begin(), text.end(), '\n'));
  CHECK(opencl::with_true_places("<kernel>:" + last + ":14: error\n<kernel>:1:2: note", text) ==
        "mine.cl:3:14: error\nsource:1:2: note");
}

TEST_CASE("the memory budget counts live buffers") {
  on_every_device(
      [](Device& device) {
        Buffer<u32> first = device.allocate<u32>(200);
        CHECK_FAILS(DeviceError, "800 bytes of the budget of 1000", device.allocate<u32>(51));
        CHECK_FAILS(DeviceError, "largest buffer", device.allocate<u32>(SIZE_MAX / 2));
        first = {};
        const Buffer<u32> second = device.allocate<u32>(100);
        CHECK(device.usage().memory_bytes == 400);
        CHECK(device.usage().peak_memory_bytes == 800);
      },
      {.memory_limit = 1000});
}

TEST_CASE("the profile lists the work in order, without the warm-up") {
  on_every_device(
      [](Device& device) {
        const Program program = build(device);
        device.warm_up([&] { offset_in(device, program); });
        offset_in(device, program);
        const std::vector<ProfileEntry> profile = device.take_profile();
        REQUIRE(profile.size() == 3);
        CHECK(profile[0].name == "write");
        CHECK(profile[1].name == "shift");
        CHECK(profile[2].name == "read");
        CHECK(profile[1].duration_ns > 0);
        CHECK(profile[2].start_ns > profile[1].start_ns);
        CHECK(device.take_profile().empty());
      },
      {.profile = true});
}

TEST_CASE("the kernel cache serves only the same source and options, and survives damage") {
  for (const DeviceInfo& info : list_devices().devices) {
    CAPTURE(info.id);
    const test::TempDir folder;
    const auto from_cache = [&](int offset, Math math = Math::exact,
                                const std::string& name = "kernel cache") {
      Device device(info, {.math = math, .cache_directory = folder.path(name)});
      CHECK(offset_in(device, build(device, offset)) == offset);
      CHECK(offset_in(device, build(device, offset)) == offset);
      CHECK(device.usage().programs_compiled + device.usage().programs_from_cache == 1);
      return device.usage().programs_from_cache == 1;
    };
    CHECK_FALSE(from_cache(1));
    CHECK(from_cache(1));

    const std::filesystem::path entry =
        std::filesystem::directory_iterator(folder.path("kernel cache"))->path();
    const std::string whole = test::read_file(entry);
    std::string altered = whole;
    altered[altered.size() / 2] ^= 1;
    for (const std::string& damaged : {altered, whole.substr(0, whole.size() / 2), std::string()}) {
      folder.write("kernel cache/" + entry.filename().string(), damaged);
      CHECK_FALSE(from_cache(1));
      CHECK(from_cache(1));
    }
    CHECK_FALSE(from_cache(2));
    CHECK_FALSE(from_cache(1, Math::fast));
    folder.write("file", "");
    CHECK_FALSE(from_cache(1, Math::exact, "file/cannot be a folder"));
  }
}

TEST_CASE("a CPU limited to one thread can be opened and closed again and again") {
  const DeviceInfo cpu = find_device("cpu");
  const test::TempDir cache;
  for (int round = 0; round < 200; ++round) {
    Device device(cpu, {.threads = 1, .cache_directory = cache.path()});
    REQUIRE(offset_in(device, build(device, 1)) == 1);
  }
}

TEST_CASE("selectors pick one device or say why not") {
  const Inventory inventory{
      {{.id = "opencl:0", .name = "Xeon", .backend = "opencl", .platform = "PoCL", .type = DeviceType::cpu},
       {.id = "opencl:1", .name = "H200", .backend = "opencl", .platform = "NVIDIA", .type = DeviceType::gpu},
       {.id = "cuda:0", .name = "H200", .backend = "cuda", .platform = "CUDA", .type = DeviceType::gpu}}};
  CHECK(select_device(inventory, "auto").id == "cuda:0");
  CHECK(select_device(inventory, "gpu").id == "cuda:0");
  CHECK(select_device(inventory, "cpu").id == "opencl:0");
  CHECK(select_device(inventory, "pocl").id == "opencl:0");
  CHECK(select_device(inventory, "opencl:1").id == "opencl:1");
  CHECK_FAILS(InputError, "opencl:1 (H200), cuda:0 (H200)", select_device(inventory, "h200"));
  CHECK_FAILS(DeviceError, "no device matches 'cuda:1'", select_device(inventory, "cuda:1"));

  const Inventory cpu_only{{inventory.devices[0]}, {{"cuda", "no driver", "install it"}}};
  CHECK(select_device(cpu_only, "auto").id == "opencl:0");
  CHECK_FAILS(DeviceError, "cuda: no driver; install it", select_device(cpu_only, "gpu"));
}

TEST_CASE("a large write goes through pinned memory, and frees the host's at once") {
  on_every_device([](Device& usual) {
    if (usual.shape() == Shape::cpu) return;
    DeviceInfo info = usual.info();
    info.type = DeviceType::gpu;  // A CPU is written to directly.
    Device device(info, backend::open(info, {.profile = true}), {.profile = true});
    // More than once round the ring, with a short last part.
    std::vector<u32> values((42 << 18) + 5);
    std::iota(values.begin(), values.end(), 0);
    const std::vector<u32> expected = values;
    test::Guarded<u32> guarded(device, values.size());
    static_cast<void>(device.take_profile());
    device.write(guarded.view(), values);
    std::ranges::fill(values, 0);
    CHECK(device.take_profile().size() == 6);
    CHECK(guarded.read() == expected);
  });
}
