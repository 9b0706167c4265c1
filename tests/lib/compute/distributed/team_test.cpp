#include <numeric>

#include "lib/compute/distributed/calibration.hpp"
#include "tests/lib/compute/distributed/teams.hpp"

using namespace equirun;

TEST_CASE("each piece of hardware is listed once, by its best driver") {
  const auto device = [](const std::string& id, const std::string& platform, const std::string& hardware) {
    const bool cpu = hardware == "host";
    return DeviceInfo{.id = id,
                      .name = cpu ? platform + "'s CPU" : "Card",
                      .backend = id.substr(0, id.find(':')),
                      .platform = platform,
                      .type = cpu ? DeviceType::cpu : DeviceType::gpu,
                      .hardware = hardware};
  };
  const auto ids = [](const std::vector<DeviceInfo>& devices) {
    std::string text;
    for (const DeviceInfo& info : physical_devices({devices})) text += info.id + ' ';
    return text;
  };
  CHECK(ids({device("opencl:0", "PoCL", "host"), device("opencl:1", "Intel", "host"),
             device("opencl:2", "NVIDIA", "a"), device("opencl:3", "NVIDIA", "b"),
             device("cuda:0", "CUDA", "b")}) == "cuda:0 opencl:2 opencl:0 ");
  CHECK(ids({device("opencl:0", "Old", ""), device("opencl:1", "Old", "")}) == "opencl:0 opencl:1 ");
  CHECK(ids({device("opencl:0", "Old", ""), device("cuda:0", "CUDA", "a")}) == "cuda:0 ");
}

TEST_CASE("a message buffer gives back what was put in, and no more") {
  const std::vector<std::pair<std::string, std::vector<float>>> lists{
      {"one", {1}}, {"", {}}, {"two", {-0.0F, 2}}};
  const Matrix matrix(2, 3, {1, 2, 3, 4, 5, 6});
  distributed::MessageBuffer buffer;
  buffer.put(lists, 7, matrix);
  std::remove_const_t<decltype(lists)> lists_again(5);
  int number = 0;
  Matrix matrix_again;
  buffer.take(lists_again, number, matrix_again);
  CHECK((lists_again == lists && number == 7 && matrix_again == matrix));
  CHECK_FAILS(SystemError, "cut short", buffer.take(number));
}

TEST_CASE("an exchange gives every device the totals, wherever its buffers are cut") {
  Team all = test::mixed_team();
  distributed::DeviceGroup& group = all.internals();
  const std::size_t devices = group.devices.size();
  const distributed::Partition partition(group, {{devices}}, std::vector<distributed::Throughput>(devices));
  for (const std::size_t count : {1, 1'200'007, 77}) {
    std::vector<std::int64_t> values(count);
    std::iota(values.begin(), values.end(), -(std::int64_t{1} << 32) - 5);
    std::vector<std::array<Buffer<std::int64_t>, 2>> buffers(devices);
    partition.all_reduce([&](std::size_t local) {
      Device& device = group.devices[local];
      const std::span<const std::int64_t> whole = values;
      const std::size_t cut = count * local / devices;
      buffers[local] = {device.upload(whole.first(cut)), device.upload(whole.subspan(cut))};
      return distributed::DeviceSums{local, {buffers[local][0], buffers[local][1]}, device.mark()};
    });
    for (std::int64_t& value : values) value *= static_cast<std::int64_t>(devices);
    for (std::size_t local = 0; local < devices; ++local) {
      std::vector<std::int64_t> found = group.devices[local].download(buffers[local][0].view());
      std::ranges::copy(group.devices[local].download(buffers[local][1].view()), std::back_inserter(found));
      CHECK((found == values));
    }
  }
}

TEST_CASE("a team reports the shares and speeds of its work") {
  std::vector<Device> twice;
  twice.emplace_back("cpu");
  twice.emplace_back("cpu");
  Team team(std::move(twice));
  const std::vector<distributed::Throughput> throughputs{{1}, {4}};
  const distributed::Partition partition(team.internals(), {{10}}, throughputs);
  CHECK(partition.locals() == std::vector<std::size_t>{1});
  CHECK(partition.share(1).size() == 10);
  CHECK((team.members()[0].share == 0 && team.members()[0].speed == 0.25));
  CHECK((team.members()[1].share == 1 && team.members()[1].speed == 1));
}

TEST_CASE("a calibration samples every device once, again for far larger work, and never for an even split") {
  for (const TeamSplit split : {TeamSplit::automatic, TeamSplit::even}) {
    Team team = test::mixed_team(split);
    distributed::Calibration calibration(team.internals());
    const auto sampled_devices = [&](std::size_t parts) {
      std::vector<std::size_t> largest(team.devices().size());
      const auto prepare = [&](std::size_t local, std::size_t some) {
        largest[local] = some;
        return [&, local] { team.devices()[local].finish(); };
      };
      const distributed::Partition partition = calibration.divide({{parts}}, {prepare, parts});
      CHECK(partition.share_of_global(partition.globals().back()).end == parts);
      CHECK(std::ranges::max(largest) <= parts);
      return largest.size() - std::ranges::count(largest, 0);
    };
    const std::size_t expected = split == TeamSplit::even ? 0 : team.devices().size();
    CHECK(sampled_devices(5) == expected);
    CHECK(sampled_devices(10) == 0);
    CHECK(sampled_devices(50) == expected);
  }
}

TEST_CASE("a failure on one device's thread reaches the caller once the others are done") {
  std::vector<int> done(3);
  CHECK_FAILS(DeviceError, "the second",
              distributed::run_concurrently(std::vector<std::size_t>{0, 1, 2}, [&](std::size_t local) {
                if (local == 1) throw DeviceError("the second");
                done[local] = 1;
              }));
  CHECK(done == std::vector{1, 0, 1});
}

TEST_CASE("a team must have devices, and one kind of arithmetic") {
  CHECK_FAILS(InputError, "needs a device", Team(std::vector<Device>()));
  std::vector<Device> devices;
  devices.emplace_back("cpu");
  devices.emplace_back("cpu", DeviceOptions{.math = Math::fast});
  CHECK_FAILS(InputError, "same math", Team(std::move(devices)));
}
