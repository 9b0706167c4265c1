#include "lib/compute/opening/opening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <equirun/check.hpp>

#include "lib/base/host_memory.hpp"
#include "lib/base/require.hpp"
#include "lib/compute/opening/arithmetic.hpp"
#include "lib/compute/opening/group_size.hpp"
#include "lib/compute/opening/speed.hpp"
#include "lib/compute/sub_group_probe.hpp"
#include "runtime/core/backend.hpp"
#include "runtime/core/forcing.hpp"

namespace equirun {

namespace opening {

namespace {

Shape shape_of(const DeviceInfo& info, const DeviceOptions& options) {
  return options.shape.value_or(info.own_shape());
}

Probed with_its_division(const DeviceInfo& info, const DeviceOptions& options, OldFailures old_failures) {
  DeviceInfo bare = info;
  bare.sub_groups = {};  // They have yet to be probed, and may not even build.
  const auto run = [](Device& device) {
    const CheckResult result = probe_arithmetic(device);
    return Answer{result.passed, result.detail};
  };
  const Source source = arithmetic_probe_source(kernel_target(bare, shape_of(info, options)));
  return {info, answer_of({source, "", run}, bare, options, old_failures)};
}

/// A driver that claims to round correctly, but fails the probe, gets software division if that mends it.
Probed with_exact_division(DeviceInfo info, const DeviceOptions& options, OldFailures old_failures) {
  info = detail::Forcing().applied_to(info);
  Probed claimed = with_its_division(info, options, old_failures);
  if (claimed.arithmetic.passed || info.software_division) return claimed;
  info.software_division = true;
  const Probed mended = with_its_division(info, options, old_failures);
  return mended.arithmetic.passed ? mended : claimed;
}

bool sub_groups_pass(DeviceInfo info, SubGroups sub_groups, DeviceOptions options, OldFailures old_failures) {
  info.sub_groups = sub_groups;
  options.shape = Shape::gpu;
  const auto run = [&](Device& device) { return Answer{sub_groups_work(device, sub_groups)}; };
  const Source source = sub_group_probe_source(kernel_target(info), info.max_group_size);
  return answer_of({source, "", run}, info, options, old_failures).passed;
}

/// The first that work, of those that the driver offers and $EQUIRUN_FORCE allows.
SubGroups working_sub_groups(const DeviceInfo& info, const DeviceOptions& options, OldFailures old_failures) {
  const detail::Forcing forcing;
  if (forcing.demands_sub_groups()) old_failures = OldFailures::retry;  // A failure is then an error.
  std::vector<std::string> failed;
  for (const SubGroups each : forcing.sub_groups_of(info)) {
    const bool proven = each.form == SubGroupForm::ptx && !forcing.demands_sub_groups();
    if (proven || sub_groups_pass(info, each, options, old_failures)) return each;
    failed.push_back(detail::sub_groups_text(each));
  }
  require(!forcing.demands_sub_groups(), "{} asks for sub-groups that fail their probe on {} ({}): {}",
          forcing.setting(), info.id, info.name, fmt::join(failed, ", "));
  return {};
}

/// Fast math promises no bits, so it passes unprobed.
Probed with_arithmetic_for(const DeviceInfo& info, const DeviceOptions& options, OldFailures old_failures) {
  if (options.math == Math::exact) return with_exact_division(info, options, old_failures);
  return {detail::Forcing().applied_to(info), {true}};
}

std::string inexact_text(const Probed& probed) {
  return fmt::format("{} ({}) fails the probe of its arithmetic, with {}", probed.info.id, probed.info.name,
                     probed.arithmetic.detail);
}

/// `info` has its division already.
Device open_with_division(DeviceInfo info, const DeviceOptions& options) {
  fit_group_size(info, options);
  // Only the gpu shape uses sub-groups, but a force is checked in either.
  if (shape_of(info, options) == Shape::gpu || detail::Forcing().demands_sub_groups())
    info.sub_groups = working_sub_groups(info, options, OldFailures::trust);
  size_launches(info, options);
  Device device(info, backend::open(info, options), options);
  if (info.shares_host_memory) device.set_memory_share(host_memory_share({&info, 1}));
  return device;
}

Device open_if_exact(const DeviceInfo& info, const DeviceOptions& options) {
  Probed probed = with_arithmetic_for(info, options, OldFailures::trust);
  if (!probed.arithmetic.passed) probed = with_arithmetic_for(info, options, OldFailures::retry);
  if (probed.arithmetic.passed) return open_with_division(probed.info, options);
  throw DeviceError(inexact_text(probed) +
                    ". Use another device, or give up the same bits with " OPTION("math=fast"));
}

}  // namespace

Probed probe_fully(const DeviceInfo& info, const DeviceOptions& options) {
  Probed probed = with_exact_division(info, options, OldFailures::retry);
  fit_group_size(probed.info, options);
  // PoCL 5 offers several that fail, at seconds for each try, and its own shape has no use for them.
  const bool unused = shape_of(info, options) == Shape::cpu;
  probed.info.sub_groups =
      working_sub_groups(probed.info, options, unused ? OldFailures::trust : OldFailures::retry);
  return probed;
}

std::string why_inexact(const DeviceInfo& info, const DeviceOptions& options) {
  try {
    const Probed probed = with_arithmetic_for(info, options, OldFailures::trust);
    return probed.arithmetic.passed ? "" : inexact_text(probed);
  } catch (const InputError& error) {
    return error.what();
  }
}

Device open_even_if_inexact(const DeviceInfo& info, const DeviceOptions& options) {
  return open_with_division(with_arithmetic_for(info, options, OldFailures::retry).info, options);
}

std::uint64_t host_memory_share(std::span<const DeviceInfo> sharers) {
  // A GPU's buffers cannot be paged out, and the host keeps its own copies, so the host then has a share too.
  const bool has_gpu =
      std::ranges::any_of(sharers, [](const DeviceInfo& each) { return each.type != DeviceType::cpu; });
  const std::size_t shares = sharers.size() + (has_gpu ? 1 : 0);
  return shares > 1 ? installed_memory_bytes() / shares : UINT64_MAX;
}

}  // namespace opening

Device::Device(const DeviceInfo& info, const DeviceOptions& options)
    : Device(opening::open_if_exact(info, options)) {}

DeviceInfo probe_device(const DeviceInfo& info, const DeviceOptions& options) {
  return opening::probe_fully(info, options).info;
}

}  // namespace equirun
