// The cases of all the workloads, and the digests that they must have.
#pragma once

#include "lib/workloads/workload.hpp"

namespace equirun::bench {

using workloads::all_sizes, workloads::Input, workloads::Runner, workloads::Size, workloads::TimedCase;

/// Goes up whenever a timed case's work or digest changes, since results are compared only within one version.
constexpr unsigned suite_version = 2;

std::string_view size_name(Size size);

std::vector<const workloads::Case*> cases_for(workloads::Purpose purpose);

/// The timed cases that are named, or whose workload is, in the list's order; all for no names. Throws InputError.
std::vector<const TimedCase*> find_cases(std::span<const std::string> names = {});

/// Empty if the table has none. Only timed cases have sizes.
std::string stored_digest(std::string_view name, Size size = Size::small);

/// The stored digest. A case that rounds nothing needs none: the digest of `finished` serves if its result equals the
/// reference's.
std::string required_digest(const TimedCase& of, Size size, Runner& finished);

}  // namespace equirun::bench
