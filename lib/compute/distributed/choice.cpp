// From a selector to the devices of one rank.
#include "lib/compute/distributed/choice.hpp"

#include "lib/base/ascii.hpp"
#include "lib/base/require.hpp"
#include "lib/compute/distributed/group.hpp"
#include "runtime/core/discovery.hpp"

namespace equirun {

namespace {

/// Takes a shape off the end of `word`.
std::optional<Shape> take_shape(std::string_view& word) {
  for (const Shape shape : {Shape::cpu, Shape::gpu}) {
    if (!word.ends_with(fmt::format("/{}", to_string(shape)))) continue;
    word.remove_suffix(to_string(shape).size() + 1);
    return shape;
  }
  return std::nullopt;
}

std::vector<DeviceInfo> devices_named(std::string_view word, bool for_several_ranks) {
  if (word != "all" && !(for_several_ranks && (word == "auto" || word == "gpu"))) return {find_device(word)};
  const Inventory inventory = list_devices();
  const DeviceInfo best = select_device(inventory, word == "all" ? "auto" : word);
  std::vector<DeviceInfo> devices = physical_devices(inventory);
  if (word != "all")
    std::erase_if(devices, [&](const DeviceInfo& device) { return device.type != best.type; });
  return devices;
}

}  // namespace

std::vector<ChosenDevice> find_devices(std::string_view selector, const Ranks& ranks) {
  const team::World& world = ranks.internals();
  require(!selector.empty() && !selector.ends_with(','), "the list of devices '{}' has an empty name",
          selector);
  std::vector<ChosenDevice> all;
  for (std::string_view rest = selector; !rest.empty();) {
    std::string_view word = io::take_until(rest, ',');
    const std::optional<Shape> shape = take_shape(word);
    require(!word.empty(), "the list of devices '{}' has an empty name", selector);
    require(word != "reference", "the reference runs alone, and not among the devices '{}'", selector);
    for (const DeviceInfo& info : devices_named(word, world.neighbours() > 1)) {
      require(std::ranges::none_of(all, [&](const ChosenDevice& other) { return other.info.id == info.id; }),
              "the list of devices '{}' has {} twice", selector, info.id);
      all.push_back({info, shape});
    }
  }

  // One that is left to choose takes one, however many there are.
  const bool single = selector == "auto" || selector == "gpu";
  std::vector<ChosenDevice> own;
  for (std::size_t index = world.local_rank() % all.size();
       index < all.size() && !(single && own.size() == 1); index += world.neighbours())
    own.push_back(all[index]);
  return own;
}

std::vector<Device> team::open_chosen(std::span<const ChosenDevice> chosen, std::string_view selector,
                                      DeviceOptions options, const Ranks& ranks) {
  take_shape(selector);
  if (options.threads == 0 && ranks.count() > 1) options.threads = ranks.cores();
  const std::optional<Shape> usual = options.shape;
  std::vector<Device> devices;
  for (const ChosenDevice& each : chosen) {
    options.shape = each.shape ? each.shape : usual;
    devices.push_back(detail::open_selected(each.info, selector, options));
  }
  return devices;
}

std::vector<Device> open_devices(std::span<const ChosenDevice> chosen, DeviceOptions options,
                                 const Ranks& ranks) {
  return team::open_chosen(chosen, "", std::move(options), ranks);
}

}  // namespace equirun
