#include "lib/compute/source.hpp"

#include <algorithm>
#include <equirun/digest.hpp>
#include <mutex>

#include "kernels_cl/embedded.hpp"
#include "lib/base/ascii.hpp"
#include "runtime/core/line_directive.hpp"

namespace equirun {

namespace {

const kernels::File* find_file(std::string_view path) {
  for (const kernels::File& file : kernels::files()) {
    if (file.path == path) return &file;
  }
  return nullptr;
}

/// Expands #include lines itself, since drivers differ in how they find headers and their caches miss changes to them.
class Expansion {
 public:
  std::string text;

  void add(std::string_view name, std::string_view rest, const FindInclude& find) {
    open_.emplace_back(name);
    // `#pragma once` becomes an include guard, which still works inside the branches of an #if.
    bool guarded = false;
    for (std::size_t number = 1; !rest.empty(); ++number) {
      const std::string_view line = io::take_until(rest, '\n');
      const std::string_view directive = directive_in(line);
      if (directive.starts_with("pragma once") && !std::exchange(guarded, true)) {
        text += fmt::format("#ifndef ONCE_{0}\n#define ONCE_{0}\n", digest_of(name));
      } else if (directive.starts_with("include")) {
        include(find(path_in(directive, {name, number}), {name, number}), find);
      } else {
        text.append(line).push_back('\n');
        // The compiler ignores #line in a skipped branch, so one is added after each #else, #elif and #endif.
        if (line.ends_with('\\') || !(directive.starts_with("el") || directive.starts_with("endif")))
          continue;
      }
      text += detail::line_directive(name, number + 1);
    }
    if (guarded) text += "#endif\n";
    open_.pop_back();
  }

 private:
  static std::string_view directive_in(std::string_view line) {
    line = io::trim(line);
    return line.starts_with('#') ? io::trim(line.substr(1)) : std::string_view();
  }

  static std::string_view path_in(std::string_view directive, io::Place place) {
    const std::size_t open = directive.find_first_of("\"<");
    const std::size_t close = directive.find_first_of("\">", open + 1);
    require(open != directive.npos && close != directive.npos, "{}:{}: #include needs a path in quotes",
            io::printable(place.file), place.line);
    return directive.substr(open + 1, close - open - 1);
  }

  void include(const IncludedFile& file, const FindInclude& find) {
    if (std::ranges::count(open_, file.name) != 0) return;  // Its guard would leave it empty.
    // Only the compiler evaluates guards, so repeated includes could make the text grow exponentially.
    if (++includes_ > max_includes || text.size() > max_bytes || open_.size() > max_depth) {
      reject("{}: its includes go beyond the limit of {} files, {} levels or {} MiB",
             io::printable(open_.front()), max_includes, max_depth, max_bytes >> 20);
    }
    text += detail::line_directive(file.name, 1);
    add(file.name, file.text, file.embedded ? find_embedded : find);
  }

  static constexpr std::size_t max_includes = 10'000;
  static constexpr std::size_t max_depth = 200;
  static constexpr std::size_t max_bytes = std::size_t{32} << 20;

  std::vector<std::string> open_;
  std::size_t includes_ = 0;
};

}  // namespace

KernelTarget kernel_target(const DeviceInfo& info, Shape shape, Math math) {
  return {shape,
          math,
          info.family,
          info.compute_capability,
          info.sub_groups,
          info.software_division,
          info.has_atomic_64};
}

KernelTarget kernel_target(const Device& device) {
  return kernel_target(device.info(), device.shape(), device.options().math);
}

IncludedFile find_embedded(std::string_view path, io::Place from) {
  const kernels::File* file = find_file(path);
  require(file != nullptr, "{}:{}: equirun has no kernel file '{}'", io::printable(from.file), from.line,
          io::printable(path));
  return {std::string(path), std::string(file->text), true};
}

namespace {

Defines with_target(Defines defines, const KernelTarget& target) {
  defines["SHAPE_CPU"] = target.shape == Shape::cpu ? 1 : 0;
  defines["MATH_FAST"] = target.math == Math::fast ? 1 : 0;
  const SubGroups sub_groups = target.shape == Shape::gpu ? target.sub_groups : SubGroups{};
  defines["SUB_GROUP_FORM"] = static_cast<std::int64_t>(sub_groups.form);
  defines["SUB_GROUP_SIZE"] = sub_groups.size;
  defines["PTX_ARCHITECTURE"] = target.compute_capability;
  // Local memory is banked by words on these, so a plain load cannot tear.
  defines["LOADS_WHOLE_WORDS"] = target.family != GpuFamily::other ? 1 : 0;
  defines["SOFTWARE_DIVISION"] = target.software_division && target.math == Math::exact ? 1 : 0;
  defines["HAS_ATOMIC_64"] = target.has_atomic_64 ? 1 : 0;
  return defines;
}

}  // namespace

Source kernel_source(const std::string& name, std::string_view text, const KernelTarget& target,
                     Defines defines, const FindInclude& find) {
  Expansion expansion;
  expansion.add(name, text, find);
  return {name, std::move(expansion.text), with_target(std::move(defines), target)};
}

Source embedded_source(const std::string& path, const KernelTarget& target, Defines defines) {
  // Expanding takes as long as a small job does, so each file is expanded once.
  static std::mutex mutex;
  static std::map<std::string, std::string> expanded;
  const std::scoped_lock lock(mutex);
  std::string& text = expanded[path];
  if (text.empty()) {
    const kernels::File* file = find_file(path);
    require(file != nullptr, "equirun has no kernel file '{}'", path);
    text = kernel_source(path, file->text, target).text;
  }
  return {path, text, with_target(std::move(defines), target)};
}

}  // namespace equirun
