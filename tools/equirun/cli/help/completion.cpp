#include <algorithm>
#include <utility>

#include "lib/base/ascii.hpp"
#include "tools/equirun/cli/help/help.hpp"

namespace equirun::cli {

namespace {

const FlagSyntax* find_flag(const CommandSyntax& command, std::string_view name) {
  const auto found = std::ranges::find_if(
      command.flags, [&](const FlagSyntax& flag) { return std::ranges::count(flag.names, name) != 0; });
  return found == command.flags.end() ? nullptr : &*found;
}

/// The fixed words among a flag's values, as in "auto|none|FILE". Asking the drivers for their devices would be slow.
std::vector<std::string_view> values_of(const FlagSyntax& flag) {
  if (flag.kind.starts_with("DEVICE")) return {"auto", "cpu", "gpu", "all"};
  std::vector<std::string_view> values;
  for (std::string_view rest = flag.kind; flag.kind.find('|') != std::string::npos && !rest.empty();) {
    const std::string_view value = io::take_until(rest, '|');
    if (io::to_lower(value) == value) values.push_back(value);
  }
  return values;
}

}  // namespace

std::string completions(const CommandSyntax& top, std::span<const std::string> words) {
  if (words.empty()) return {};
  const CommandSyntax* command = &top;
  const FlagSyntax* unfilled = nullptr;
  for (const std::string& word : words.first(words.size() - 1)) {
    if (std::exchange(unfilled, nullptr) != nullptr) continue;
    if (const FlagSyntax* flag = find_flag(*command, word)) {
      if (!flag->kind.empty()) unfilled = flag;
      continue;
    }
    if (command->name == "compare") command = &top;  // Another command follows its flags and any "--".
    const auto inner = std::ranges::find(command->commands, word, &CommandSyntax::name);
    if (inner != command->commands.end()) command = &*inner;
  }

  const std::string& typed = words.back();
  std::string lines;
  const auto offer = [&](const std::string& word, std::string_view description = {}) {
    if (word.starts_with(typed))
      lines += word + (description.empty() ? "" : "\t" + std::string(description)) + '\n';
  };
  const std::size_t equals =
      unfilled == nullptr && typed.starts_with("--") ? typed.find('=') : std::string::npos;
  if (equals != std::string::npos) unfilled = find_flag(*command, typed.substr(0, equals));
  if (unfilled != nullptr) {
    // Words beside FILE wait for a first letter, or the shell would offer no files.
    if (unfilled->kind.ends_with("FILE") && typed.size() == equals + 1) return {};
    for (const std::string_view value : values_of(*unfilled))
      offer(typed.substr(0, equals + 1) + std::string(value));
  } else if (typed.starts_with('-')) {
    for (const FlagSyntax& flag : command->flags) offer(flag.names.back(), flag.help);
  } else {
    for (const CommandSyntax& inner : command->commands) offer(inner.name, inner.summary);
  }
  return lines;
}

}  // namespace equirun::cli
