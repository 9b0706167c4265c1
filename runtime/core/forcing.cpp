#include "runtime/core/forcing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <equirun/error.hpp>
#include <sstream>

namespace equirun::detail {

namespace {

/// In the order of SubGroupForm.
constexpr std::array<std::string_view, 5> form_names{"none", "ptx", "khr", "intel", "amd"};

}  // namespace

std::string sub_groups_text(SubGroups sub_groups) {
  const std::string_view form = form_names.at(static_cast<std::size_t>(sub_groups.form));
  return sub_groups.size == 0 ? std::string(form) : fmt::format("{} {}", form, sub_groups.size);
}

Forcing::Forcing() {
  if (const char* text = std::getenv("EQUIRUN_FORCE")) text_ = text;
  std::istringstream words(text_);
  for (std::string word; std::getline(words >> std::ws, word, ',');) {
    if (!word.empty()) take(word);
  }
  if (no_sub_groups_ && demands_sub_groups())
    throw InputError(fmt::format("{} both forbids sub-groups and asks for them", setting()));
}

void Forcing::take(std::string_view word) {
  const auto set_if = [&](std::string_view name, auto& field, auto value) {
    if (word == name) field = value;
    return word == name;
  };
  bool known = set_if("software-division", software_division_, true);
  known |= set_if("no-sub-groups", no_sub_groups_, true);
  for (unsigned size = 4; size <= 64; size *= 2)
    known |= set_if(fmt::format("sub-group-size={}", size), size_, size);
  for (std::size_t form = 1; form < form_names.size(); ++form)
    known |=
        set_if(fmt::format("sub-group-form={}", form_names[form]), form_, static_cast<SubGroupForm>(form));
  for (std::size_t size = 1; size <= 1024; size *= 2)
    known |= set_if(fmt::format("max-group-size={}", size), most_group_size_, size);
  if (known) return;
  throw InputError(
      fmt::format("EQUIRUN_FORCE has '{}', but takes software-division, no-sub-groups, "
                  "sub-group-size=4|8|16|32|64, sub-group-form=ptx|khr|intel|amd and "
                  "max-group-size=1|2|4|...|1024, between commas",
                  word));
}

std::vector<SubGroups> Forcing::sub_groups_of(const DeviceInfo& info) const {
  const std::vector<SubGroups>& offered = info.offered_sub_groups;
  if (no_sub_groups_) return {};
  if (!demands_sub_groups()) return {std::ranges::find(offered, info.sub_groups), offered.end()};
  std::vector<SubGroups> allowed;
  std::vector<std::string> names;
  for (const SubGroups each : offered) {
    if (each.size == size_.value_or(each.size) && each.form == form_.value_or(each.form))
      allowed.push_back(each);
    names.push_back(sub_groups_text(each));
  }
  if (!allowed.empty()) return allowed;
  if (names.empty()) names.push_back(sub_groups_text({}));
  throw InputError(fmt::format("{} asks for sub-groups that {} ({}) does not offer; it has {}", setting(),
                               info.id, info.name, fmt::join(names, ", ")));
}

DeviceInfo Forcing::applied_to(DeviceInfo info) const {
  const std::vector<SubGroups> allowed = sub_groups_of(info);
  info.sub_groups = allowed.empty() ? SubGroups{} : allowed.front();
  info.software_division |= software_division_;
  info.max_group_size = std::min(info.max_group_size, most_group_size_);
  return info;
}

}  // namespace equirun::detail
