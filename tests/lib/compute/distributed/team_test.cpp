#include <numeric>

#include "lib/compute/distributed/crew.hpp"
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

TEST_CASE("a parcel gives back what was put in, and no more") {
  const std::vector<std::pair<std::string, std::vector<float>>> lists{
      {"one", {1}}, {"", {}}, {"two", {-0.0F, 2}}};
  const Matrix matrix(2, 3, {1, 2, 3, 4, 5, 6});
  team::Parcel parcel;
  parcel.put(lists, 7, matrix);
  std::remove_const_t<decltype(lists)> lists_again(5);
  int number = 0;
  Matrix matrix_again;
  parcel.take(lists_again, number, matrix_again);
  CHECK((lists_again == lists && number == 7 && matrix_again == matrix));
  CHECK_FAILS(SystemError, "cut short", parcel.take(number));
}

TEST_CASE("an exchange gives every device the totals, wherever its buffers are cut") {
  Team all = test::mixed_team();
  team::Roster& roster = all.internals();
  const std::size_t seats = roster.devices.size();
  const team::Crew crew(roster, std::vector<team::Pace>(seats), {{seats}});
  for (const std::size_t count : {1, 1'200'007, 77}) {
    std::vector<std::int64_t> values(count);
    std::iota(values.begin(), values.end(), -(std::int64_t{1} << 32) - 5);
    std::vector<std::array<Buffer<std::int64_t>, 2>> buffers(seats);
    crew.add_up([&](std::size_t seat) {
      Device& device = roster.devices[seat];
      const std::span<const std::int64_t> whole = values;
      const std::size_t cut = count * seat / seats;
      buffers[seat] = {device.upload(whole.first(cut)), device.upload(whole.subspan(cut))};
      return team::Offer{seat, {buffers[seat][0], buffers[seat][1]}, device.mark()};
    });
    for (std::int64_t& value : values) value *= static_cast<std::int64_t>(seats);
    for (std::size_t seat = 0; seat < seats; ++seat) {
      std::vector<std::int64_t> found = roster.devices[seat].download(buffers[seat][0].view());
      std::ranges::copy(roster.devices[seat].download(buffers[seat][1].view()), std::back_inserter(found));
      CHECK((found == values));
    }
  }
}

TEST_CASE("a failure on one device's thread reaches the caller once the others are done") {
  std::vector<int> done(3);
  CHECK_FAILS(DeviceError, "the second",
              team::Roster::each(std::vector<std::size_t>{0, 1, 2}, [&](std::size_t seat) {
                if (seat == 1) throw DeviceError("the second");
                done[seat] = 1;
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
