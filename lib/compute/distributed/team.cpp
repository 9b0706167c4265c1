#include <equirun/team.hpp>

#include "lib/base/ascii.hpp"
#include "lib/base/require.hpp"
#include "lib/compute/distributed/device_group.hpp"
#include "lib/compute/opening/selection.hpp"

namespace equirun {

namespace {

/// Removes a suffix such as "/gpu" from `word`, and returns its shape.
std::optional<Shape> take_shape(std::string_view& word) {
  for (const Shape shape : {Shape::cpu, Shape::gpu}) {
    if (!word.ends_with(fmt::format("/{}", to_string(shape)))) continue;
    word.remove_suffix(to_string(shape).size() + 1);
    return shape;
  }
  return std::nullopt;
}

std::vector<DeviceInfo> devices_named(std::string_view word, bool for_several_ranks,
                                      const DeviceOptions& options) {
  if (word != "all" && !(for_several_ranks && (word == "auto" || word == "gpu")))
    return {find_device(word, options)};
  Inventory inventory = list_devices();
  if (word == "gpu")
    std::erase_if(inventory.devices, [](const DeviceInfo& device) { return device.type != DeviceType::gpu; });
  std::vector<DeviceInfo> devices = physical_devices(inventory, options);
  // This throws if there is none, and otherwise gives one for opening to refuse.
  if (devices.empty()) return {find_device(word == "all" ? "auto" : word, options)};
  const DeviceType best = devices.front().type;
  if (word != "all") std::erase_if(devices, [&](const DeviceInfo& device) { return device.type != best; });
  return devices;
}

/// If `selector` leaves the choice to us, a device that does not open gives way to the next best, with a warning.
std::vector<Device> open_chosen(std::span<const ChosenDevice> chosen, std::string_view selector,
                                DeviceOptions options, const Ranks& ranks) {
  take_shape(selector);
  if (options.threads == 0 && ranks.count() > 1) options.threads = ranks.cores();
  const std::optional<Shape> usual = options.shape;
  std::vector<Device> devices;
  for (const ChosenDevice& each : chosen) {
    options.shape = each.shape ? each.shape : usual;
    devices.push_back(opening::open_selected(each.info, selector, options));
  }
  return devices;
}

}  // namespace

std::vector<ChosenDevice> find_devices(std::string_view selector, const Ranks& ranks,
                                       const DeviceOptions& options) {
  const distributed::World& world = ranks.internals();
  require(!selector.empty() && !selector.ends_with(','), "the list of devices '{}' has an empty name",
          selector);
  std::vector<ChosenDevice> all;
  for (std::string_view rest = selector; !rest.empty();) {
    std::string_view word = io::take_until(rest, ',');
    const std::optional<Shape> shape = take_shape(word);
    require(!word.empty(), "the list of devices '{}' has an empty name", selector);
    require(word != "reference", "the reference runs alone, and not among the devices '{}'", selector);
    for (const DeviceInfo& info : devices_named(word, world.neighbours() > 1, options)) {
      require(std::ranges::none_of(all, [&](const ChosenDevice& other) { return other.info.id == info.id; }),
              "the list of devices '{}' has {} twice", selector, info.id);
      all.push_back({info, shape});
    }
  }

  // The ranks of a host take the devices in turn. With "auto" or "gpu", each takes only one.
  const bool single = selector == "auto" || selector == "gpu";
  std::vector<ChosenDevice> own;
  for (std::size_t index = world.local_rank() % all.size();
       index < all.size() && !(single && own.size() == 1); index += world.neighbours())
    own.push_back(all[index]);
  return own;
}

std::vector<Device> open_devices(std::span<const ChosenDevice> chosen, DeviceOptions options,
                                 const Ranks& ranks) {
  return open_chosen(chosen, "", std::move(options), ranks);
}

Team::Team(std::vector<Device> devices, const Ranks& ranks, TeamSplit split)
    : group_(std::make_unique<distributed::DeviceGroup>(std::move(devices), ranks, split)) {}

Team::Team(std::string_view selector, const DeviceOptions& options, const Ranks& ranks, TeamSplit split)
    : Team(open_chosen(find_devices(selector, ranks, options), selector, options, ranks), ranks, split) {}

Team::Team(Team&&) noexcept = default;
Team& Team::operator=(Team&&) noexcept = default;
Team::~Team() = default;

std::span<Device> Team::devices() {
  return group_->devices;
}

const Ranks& Team::ranks() const {
  return group_->ranks;
}

const std::vector<TeamMember>& Team::members() const {
  return group_->members;
}

Device* Team::only_device() {
  return members().size() == 1 ? &group_->devices.front() : nullptr;
}

}  // namespace equirun
