#include "lib/compute/sub_group_probe.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "lib/base/host_math.hpp"

namespace equirun {

namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t probed_digit_bits = 6, probed_keys_per_item = 2;

/// Two of the widest sub-groups, if the device allows.
std::size_t probed_group_size(std::size_t max_group_size) {
  return std::min<std::size_t>(128, std::bit_floor(max_group_size));
}

/// The uneven loop of the kernel, for the sub-group that starts at `first`.
Words mixed_words(const Words& words, std::size_t first, std::size_t size) {
  Words mixed(&words[first], &words[first + size]);
  for (std::size_t step = 0; step <= first / size; ++step) {
    const Words before = mixed;
    for (std::size_t item = 0; item < size; ++item) mixed[item] += 2 * before[item ^ (~step % size)];
  }
  return mixed;
}

/// In the order of kernels_cl/study/sub_group_probe.cl.
Words known_answers(const Words& words, std::size_t items, std::size_t sub_group_size) {
  const std::span own(words.data(), items);
  Words answers(items);
  std::exclusive_scan(own.begin(), own.end(), answers.begin(), 0U);
  answers.insert(answers.end(), items, std::reduce(own.begin(), own.end()));
  answers.insert(answers.end(), items, std::ranges::max(own));
  for (std::size_t item = 0; item < items; ++item) answers.push_back(own[item / 4 * 4 + 2]);
  for (std::size_t first = 0; first < items; first += sub_group_size)
    std::ranges::copy(mixed_words(words, first, sub_group_size), std::back_inserter(answers));

  const auto order = [&](std::size_t key) { return std::pair(words[key] % (1U << probed_digit_bits), key); };
  for (std::size_t key = 0; key < words.size(); ++key) {
    std::uint32_t& place = answers.emplace_back();
    for (std::size_t other = 0; other < words.size(); ++other) place += order(other) < order(key) ? 1 : 0;
  }
  return answers;
}

}  // namespace

Source sub_group_probe_source(const KernelTarget& target, std::size_t max_group_size) {
  return embedded_source("study/sub_group_probe.cl", target,
                         {{"GROUP_SIZE", probed_group_size(max_group_size)},
                          {"DIGIT_BITS", probed_digit_bits},
                          {"KEYS_PER_ITEM", probed_keys_per_item}});
}

bool sub_groups_work(Device& device, SubGroups sub_groups) {
  const std::size_t items = probed_group_size(device.info().max_group_size);
  if (items < std::max(sub_groups.size, 32U)) return false;
  KernelTarget target = kernel_target(device.info());
  target.sub_groups = sub_groups;
  Words words(items * probed_keys_per_item);
  for (std::size_t at = 0; at < words.size(); ++at) words[at] = host::random_bits(0, 0, at).word[0];
  const Words expected = known_answers(words, items, sub_groups.size);

  using Probe = Kernel<In<std::uint32_t>, Out<std::uint32_t>>;
  Buffer<std::uint32_t> results = device.allocate<std::uint32_t>(expected.size());
  device.zero(results.view());
  try {
    const Program program = device.build(sub_group_probe_source(target, items));
    program.kernel<Probe>("probe_sub_groups")
        .launch({{1}, {items}}, device.upload<std::uint32_t>(words), results);
    return device.download(results.view()) == expected;
  } catch (const DeviceMemoryError&) {
    throw;  // It says nothing about the sub-groups.
  } catch (const DeviceError&) {
    return false;
  }
}

}  // namespace equirun
