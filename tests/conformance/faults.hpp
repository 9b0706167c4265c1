// What the tests on faulty devices share.
#pragma once

#include "lib/study/suite.hpp"
#include "tests/conformance/faulty_device.hpp"

namespace equirun::test {

using workloads::Case, workloads::Outcome;

/// Every workload's cases for these tests; in a full run, the rare ones too.
const std::vector<const Case*>& fault_cases();
const Case& fault_case(std::string_view name);

/// The device is closed on return, so that what it leaked can be counted.
Outcome run_on(const Case& each, Device device);

/// Each device that is to be tested.
const std::vector<Underlay>& underlays();

/// The outcome on a plain device, which team_test.cpp compares with the reference's.
const Outcome& plain_outcome(const Case& each);

}  // namespace equirun::test
