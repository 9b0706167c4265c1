#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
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
KERNEL churn(GLOBAL const u32* in, GLOBAL u32* out, u32 rounds) {
  u32 value = in[global_index(0)];
  for (u32 turn = 0; turn < rounds; ++turn) value = (value ^ (value >> 15)) * 2654435761u;
  out[global_index(0)] = value;
}
KERNEL rotate_three(GLOBAL const u32* a, GLOBAL const u32* b, GLOBAL const u32* c, u32 absent,
                    GLOBAL u32* x, GLOBAL u32* y, GLOBAL u32* z) {
  *x = b ? *b : absent;
  *y = c ? *c : absent;
  *z = a ? *a : absent;
}
)";

using Places = Kernel<Out<u32>, u32, u32>;
using Shift = Kernel<In<u32>, Out<u32>, std::uint64_t>;
using Churn = Kernel<In<u32>, Out<u32>, u32>;
using RotateThree = Kernel<std::span<const In<u32>>, u32, std::span<const Out<u32>>>;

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

u32 churned(u32 value, u32 rounds) {
  for (u32 turn = 0; turn < rounds; ++turn) value = (value ^ (value >> 15)) * 2654435761U;
  return value;
}

std::span<u32> words_of(const HostBuffer& host) {
  return {reinterpret_cast<u32*>(host.bytes().data()), host.bytes().size() / sizeof(u32)};
}

/// Calls it a GPU, since a CPU is given no pinned memory.
Device opened_as_gpu(DeviceInfo info, const DeviceOptions& options = {}) {
  info.type = DeviceType::gpu;
  return {info, backend::open(info, options), options};
}

/// Streams `from` through two pairs of buffers, and counts the wrong results in `to`.
std::size_t pipeline_errors(Device& device, std::span<u32> from, std::span<u32> to, std::size_t part,
                            u32 rounds) {
  std::iota(from.begin(), from.end(), 1);
  std::ranges::fill(to, 0);
  const auto churn = build(device).kernel<Churn>("churn");
  struct Slot {
    Buffer<u32> in, out;
    Event computed, fetched;
  };
  std::array<Slot, 2> slots;
  for (Slot& slot : slots) slot = {device.allocate<u32>(part), device.allocate<u32>(part)};
  Event last;
  for (std::size_t first = 0; first < from.size(); first += part) {
    Slot& slot = slots[first / part % 2];
    device.await(device.send(slot.in.view(), from.subspan(first, part), slot.computed));
    device.await(slot.fetched);
    churn.launch({{part / 64}, {64}}, slot.in, slot.out, rounds);
    slot.computed = device.mark();
    last = slot.fetched = device.fetch(slot.out.view(), to.subspan(first, part), slot.computed);
  }
  last.wait();
  std::size_t errors = 0;
  for (std::size_t i = to.size(); i-- > 0;) errors += to[i] != churned(from[i], rounds) ? 1 : 0;
  return errors;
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

TEST_CASE("zeroing ends in the right place, also beyond 4 GiB") {
  on_every_device([](Device& device) {
    const std::size_t size = std::size_t{device.info().type == DeviceType::cpu ? 600U : 5000U} << 20;
    if (size > device.info().max_buffer_bytes) return test::skip_on(device, "it has no buffer that large");
    Buffer<std::uint8_t> bytes = device.allocate<std::uint8_t>(size);
    // A CPU would take long to touch all its pages.
    const std::size_t first = device.info().type == DeviceType::cpu ? size - 1000 : 3;
    const std::array places{first - 1, first, first + (size - first) / 2, size - 2, size - 1};
    for (const std::size_t place : places)
      device.write(bytes.slice(place, 1), std::array<std::uint8_t, 1>{7});
    device.zero(bytes.slice(first, size - 1 - first));
    for (const std::size_t place : places)
      CHECK(device.download(bytes.slice(place, 1))[0] == (place == first - 1 || place == size - 1 ? 7 : 0));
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
    CHECK_FAILS(InputError, "a grid of 1 x 65536 x 1 groups", shift.launch({{1, 65536}}, {}, buffer, 0));
    CHECK_FAILS(InputError, "65 items along z", shift.launch({{1}, {1, 1, 65}}, {}, buffer, 0));
    if (device.info().backend != "cuda") {
      const Source fixed{"fixed", "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void idle() {}"};
      CHECK_FAILS(DeviceError, "groups of 8 x 1 x 1 items, and the kernel takes 4 x 1 x 1",
                  device.build(fixed).kernel<Kernel<>>("idle").launch({{1}, {8}}));
      return test::skip_on(device, "OpenCL leaves the sizes of arguments to the driver");
    }
    const auto narrow = program.kernel<Kernel<In<u32>, Out<u32>, u32>>("shift");
    CHECK_FAILS(DeviceError, "parameter 3 takes 8 bytes, not 4", narrow.launch({}, {}, buffer, 0));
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
  CHECK(opencl::with_source_locations("<kernel>:" + last + ":14: error\n<kernel>:1:2: note", text) ==
        "mine.cl:3:14: error\nsource:1:2: note");
}

TEST_CASE("after a fork, a device refuses and does not hang") {
  on_every_device([](Device& device) {
    Buffer<u32> values = device.upload<u32>(std::vector<u32>{7});
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      try {
        static_cast<void>(device.download(values.view()));
      } catch (const DeviceError& error) {
        _exit(std::string_view(error.what()).find("fork before the first use") == std::string_view::npos);
      }
      _exit(2);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(device.download(values.view())[0] == 7);
  });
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
        CHECK(profile[0].is_transfer);
        CHECK_FALSE(profile[1].is_transfer);
        CHECK(profile[1].work.bytes >= profile[2].work.bytes);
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

    std::filesystem::path entry;
    for (const auto& each : std::filesystem::directory_iterator(folder.path("kernel cache"))) {
      if (each.path().extension() != ".probe") entry = each;
    }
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

  const Inventory with_llvmpipe{
      {{.id = "opencl:0", .type = DeviceType::cpu, .compute_units = 8},
       {.id = "opencl:1", .type = DeviceType::cpu, .compute_units = 2, .has_cpu_shape = true}}};
  CHECK(select_device(with_llvmpipe, "auto").id == "opencl:1");
  CHECK(with_llvmpipe.devices[0].own_shape() == Shape::gpu);
}

TEST_CASE("a large write goes through pinned memory, and frees the host's at once") {
  on_every_device([](Device& usual) {
    if (usual.shape() == Shape::cpu) return test::skip_on(usual, "it concerns the gpu shape");
    Device device = opened_as_gpu(usual.info(), {.profile = true});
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

TEST_CASE("sends, kernels and fetches keep their order over two alternating buffers") {
  on_every_device([](Device& usual) {
    constexpr std::size_t part = 1 << 16, count = 9 * part;
    Device as_gpu = opened_as_gpu(usual.info());
    for (Device* device : {&usual, &as_gpu}) {
      const HostBuffer pinned_from = device->pin(count * sizeof(u32)),
                       pinned_to = device->pin(count * sizeof(u32));
      std::vector<u32> from(count), to(count);
      // A quick kernel would overtake the transfers, and they a slow one.
      for (const u32 rounds : {1, 60}) {
        CAPTURE(rounds);
        CHECK(pipeline_errors(*device, words_of(pinned_from), words_of(pinned_to), part, rounds) == 0);
        CHECK(pipeline_errors(*device, from, to, part, rounds) == 0);
      }
    }
  });
}

TEST_CASE("send_copy follows its `after`, and is done with the host's memory on return") {
  on_every_device([](Device& usual) {
    Device as_gpu = opened_as_gpu(usual.info());
    for (Device* device : {&usual, &as_gpu}) {
      const auto churn = build(*device).kernel<Churn>("churn");
      for (const std::size_t count : {1, 3 << 20}) {  // The second is staged.
        constexpr u32 rounds = 2'000'000;
        Buffer<u32> in = device->upload<u32>(std::vector<u32>(count, 5)), out = device->allocate<u32>(1);
        std::vector<u32> next(count, 6);
        device->await(device->send_copy(in.view(), next, churn.launch({}, in, out, rounds)));
        std::ranges::fill(next, 7);
        CHECK(device->download(out.view()).front() == churned(5, rounds));
        CHECK(device->download(in.view()) == std::vector<u32>(count, 6));
      }
    }
  });
}

TEST_CASE("an empty transfer's event follows its `after` and its queue") {
  on_every_device([](Device& device) {
    constexpr u32 rounds = 2'000'000;
    const u32 expected = churned(5, rounds);
    const auto churn = build(device).kernel<Churn>("churn");
    const Buffer<u32> in = device.upload<u32>(std::vector<u32>{5});
    Buffer<u32> out = device.upload<u32>(std::vector<u32>{0});
    const HostBuffer host = device.pin(sizeof(u32));
    words_of(host)[0] = 0;
    const Event computed = device.send(View<u32>(), {}, churn.launch({}, in, out, rounds));
    device.fetch(out.view(), words_of(host), computed);
    device.fetch(View<u32>(), {}, {}).wait();
    CHECK(words_of(host)[0] == expected);
  });
}

TEST_CASE("transfers touch only their views, and survive the dropping of what they use") {
  on_every_device([](Device& usual) {
    constexpr std::size_t count = 1 << 20;
    std::vector<u32> seen(count);
    HostBuffer kept;
    {
      Device device = opened_as_gpu(usual.info());
      test::Guarded<u32> guarded(device, count);
      HostBuffer host = device.pin(count * sizeof(u32));
      std::ranges::fill(words_of(host), 3);
      const Event sent = device.send(guarded.view(), words_of(host), device.mark());
      host = {};
      device.fetch(guarded.view(), seen, sent);
      device.finish();
      CHECK(std::ranges::count(seen, 3) == count);
      CHECK(guarded.read() == seen);

      Buffer<u32> buffer = device.allocate<u32>(count);
      device.fetch(buffer.view(), seen, device.zero(buffer.view()));
    }
    CHECK(std::ranges::count(seen, 0) == count);
    {
      Device device = opened_as_gpu(usual.info());
      kept = device.pin(sizeof(u32));
      const Buffer<u32> buffer = device.upload<u32>(std::vector<u32>{8});
      device.fetch(buffer.view(), words_of(kept), device.mark()).wait();
    }
    CHECK(words_of(kept)[0] == 8);
  });
}

TEST_CASE("pinned memory is aligned, moves, and lies outside the budget") {
  on_every_device(
      [](Device& device) {
        HostBuffer first = device.pin(1009);
        const HostBuffer second = std::exchange(first, {});
        CHECK(first.bytes().empty());
        CHECK(second.bytes().size() == 1009);
        CHECK(reinterpret_cast<std::uintptr_t>(second.bytes().data()) % 64 == 0);
        CHECK(device.usage().peak_memory_bytes == 0);
        CHECK(device.pin(0).bytes().empty());
      },
      {.memory_limit = 1000});
}

TEST_CASE("misuse of a transfer is named") {
  on_every_device([](Device& device) {
    Device other(device.info());
    Buffer<u32> buffer = device.allocate<u32>(2), foreign = other.allocate<u32>(2);
    std::vector<u32> two(2), three(3);
    CHECK_FAILS(InputError, "send: 12 bytes on the host", device.send(buffer.view(), three));
    CHECK_FAILS(InputError, "fetch: 12 bytes on the host", device.fetch(buffer.view(), three, {}));
    CHECK_FAILS(InputError, "buffer belongs to another", device.send(foreign.view(), two));
    CHECK_FAILS(InputError, "buffer belongs to another", device.fetch(foreign.view(), two, {}));
    CHECK_FAILS(InputError, "event belongs to another", device.send(buffer.view(), two, other.mark()));
    CHECK_FAILS(InputError, "event belongs to another", device.fetch(buffer.view(), two, other.mark()));
    CHECK_FAILS(InputError, "event belongs to another", device.await(other.mark()));
  });
}

TEST_CASE("the profile lists sends and fetches, and counts from the earliest start") {
  on_every_device(
      [](Device& device) {
        const auto churn = build(device).kernel<Churn>("churn");
        const Buffer<u32> in = device.upload<u32>(std::vector<u32>{5});
        Buffer<u32> out = device.allocate<u32>(1), other = device.allocate<u32>(1);
        const HostBuffer from = device.pin(sizeof(u32)), to = device.pin(sizeof(u32));
        words_of(from)[0] = 1;
        static_cast<void>(device.take_profile());
        const Event computed = churn.launch({}, in, out, 1'000'000);
        device.await(device.send(other.view(), words_of(from)));
        device.fetch(out.view(), words_of(to), computed);
        device.fetch(View<u32>(), {}, device.mark());
        const std::vector<ProfileEntry> profile = device.take_profile();
        REQUIRE(profile.size() == 3);
        CHECK(profile[1].name == "send");
        CHECK(profile[2].name == "fetch");
        CHECK(std::min(profile[0].start_ns, profile[1].start_ns) == 0);
        CHECK(std::max(profile[0].start_ns, profile[1].start_ns) <
              600'000'000'000);  // Nothing wrapped round.
        CHECK(profile[2].start_ns > profile[0].start_ns);
      },
      {.profile = true});
}

TEST_CASE("a list of views stands for one pointer each") {
  on_every_device([](Device& device) {
    const Program program = build(device);
    const auto rotate = program.kernel<RotateThree>("rotate_three", 3);
    const Buffer<u32> a = device.upload<u32>(std::vector<u32>{10}),
                      c = device.upload<u32>(std::vector<u32>{30});
    test::Guarded<u32> x(device, 1), y(device, 1), z(device, 1);
    const std::vector<In<u32>> in{a, {}, c};
    const std::vector<Out<u32>> out{x.view(), y.view(), z.view()};
    rotate.launch({}, in, 7, out);
    CHECK(x.read()[0] == 7);
    CHECK(y.read()[0] == 30);
    CHECK(z.read()[0] == 10);

    const std::vector<In<u32>> four{a, a, a, a};
    CHECK_FAILS(InputError, "a list of 4 views; the kernel takes lists of 3",
                rotate.launch({}, four, 7, std::span(out).first(2)));
    CHECK_FAILS(InputError, "a list of 0 views", rotate.launch({}, in, 7, {}));
    CHECK_FAILS(DeviceError, "takes 7 parameters, not 3", program.kernel<RotateThree>("rotate_three"));
  });
}

TEST_CASE("a kernel runs on several openings of a device at once, with ever wider grids") {
  on_every_device([](Device& first) {
    constexpr u32 openings = 4, widest = 400, rounds = 1000;
    std::deque<Device> others;
    std::vector<Device*> devices{&first};
    while (devices.size() < openings) devices.push_back(&others.emplace_back(first.info(), first.options()));
    std::vector<Churn> kernels;
    std::vector<Buffer<u32>> ins, outs;
    for (Device* device : devices) {
      kernels.push_back(build(*device).kernel<Churn>("churn"));
      ins.push_back(device->upload<u32>(std::vector<u32>(widest + openings, 5)));
      outs.push_back(device->allocate<u32>(widest + openings));
    }
    for (u32 width = openings; width <= widest; width += openings) {
      for (u32 i = 0; i < openings; ++i) kernels[i].launch({.groups = {width + i}}, ins[i], outs[i], rounds);
    }
    for (u32 i = 0; i < openings; ++i)
      CHECK(devices[i]->download(outs[i].slice(0, widest)) == std::vector<u32>(widest, churned(5, rounds)));
  });
}
