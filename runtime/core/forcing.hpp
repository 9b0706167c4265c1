// $EQUIRUN_FORCE, which makes a device take the paths of other devices, for studies and tests.
#pragma once

#include <equirun/runtime/device_info.hpp>

namespace equirun::detail {

/// Such as "intel 16", or "none".
std::string sub_groups_text(SubGroups sub_groups);

class Forcing {
 public:
  /// Reads the variable. Throws InputError for a word that it does not know.
  Forcing();

  /// Such as "EQUIRUN_FORCE=no-sub-groups", for messages.
  [[nodiscard]] std::string setting() const { return "EQUIRUN_FORCE=" + text_; }
  /// Whether it asks for a size or form of sub-groups, so that doing without them is an error.
  [[nodiscard]] bool demands_sub_groups() const { return size_ || form_; }
  [[nodiscard]] std::size_t most_group_size() const { return most_group_size_; }

  /// Those that the device may use, the preferred first. Unless some are demanded, they start at `info.sub_groups`.
  /// Throws InputError if the device offers none of those demanded.
  [[nodiscard]] std::vector<SubGroups> sub_groups_of(const DeviceInfo& info) const;

  /// With the forced division and limit on groups, and the first of sub_groups_of(info).
  [[nodiscard]] DeviceInfo applied_to(DeviceInfo info) const;

 private:
  void take(std::string_view word);

  std::string text_;
  bool software_division_ = false;
  bool no_sub_groups_ = false;
  std::size_t most_group_size_ = SIZE_MAX;
  std::optional<unsigned> size_;
  std::optional<SubGroupForm> form_;
};

}  // namespace equirun::detail
