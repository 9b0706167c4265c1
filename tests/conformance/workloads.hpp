// A small run of each workload, as the digest of its results.
#pragma once

#include <equirun/team.hpp>
#include <functional>

#include "tests/conformance/faulty_device.hpp"

namespace equirun::test {

struct Workload {
  std::string name;
  std::function<std::string(Team&)> run;
  bool has_own_programs = false;  ///< It costs more builds and shows little else, so only full runs take it.

  [[nodiscard]] std::string on(Device device) const;
};

const std::vector<Workload>& workloads();
const Workload& workload(std::string_view name);

/// Each device that is to be tested.
const std::vector<Underlay>& underlays();

/// The digest on the plain device, which other tests hold against the reference.
const std::string& plain_digest(const Workload& workload);

}  // namespace equirun::test
