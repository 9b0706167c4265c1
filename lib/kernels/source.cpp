#include <equirun/kernels.hpp>

#include "kernels_cl/embedded.hpp"
#include "lib/io/ascii.hpp"
#include "lib/support/require.hpp"

namespace equirun {

namespace {

const kernels::File* find_file(std::string_view path) {
  for (const kernels::File& file : kernels::files()) {
    if (file.path == path) return &file;
  }
  return nullptr;
}

// Drivers differ in how they find headers, and their caches miss changes to them, so they get none.
void expand(std::string_view name, std::string_view text, std::string& out) {
  constexpr std::string_view directive = "#include \"";
  // `#pragma once` becomes an include guard, which still works inside the branches of an #if.
  std::string guard;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = io::take_until(text, '\n');
    if (line == "#pragma once") {
      guard = "ONCE_";
      for (const char c : name) guard += io::is_alphanumeric(c) ? c : '_';
      out += fmt::format("#ifndef {0}\n#define {0}\n#line {1} \"{2}\"\n", guard, number + 1, name);
    } else if (line.starts_with(directive)) {
      const std::string_view rest = line.substr(directive.size());
      const std::string_view path = rest.substr(0, rest.find('"'));
      const kernels::File* file = find_file(path);
      require(file != nullptr, "{}:{}: equirun has no kernel file '{}'", name, number, path);
      out += fmt::format("#line 1 \"{}\"\n", path);
      expand(path, file->text, out);
      out += fmt::format("#line {} \"{}\"\n", number + 1, name);
    } else {
      out.append(line).push_back('\n');
      // A skipped branch skips its #line directives too, and the count would then be off.
      if (line.starts_with("#el") || line.starts_with("#endif")) {
        out += fmt::format("#line {} \"{}\"\n", number + 1, name);
      }
    }
  }
  if (!guard.empty()) out += "#endif\n";
}

}  // namespace

KernelTarget kernel_target(const Device& device) {
  return {device.shape(), device.options().math, device.info().shuffle_width, device.info().has_atomic_64,
          device.info().has_warp_reduce};
}

Source kernel_source(const std::string& name, std::string_view text, const KernelTarget& target,
                     Defines defines) {
  defines["SHAPE_CPU"] = target.shape == Shape::cpu ? 1 : 0;
  defines["MATH_FAST"] = target.math == Math::fast ? 1 : 0;
  defines["SHUFFLE_WIDTH"] = target.shuffle_width;
  defines["HAS_ATOMIC_64"] = target.has_atomic_64 ? 1 : 0;
  defines["HAS_WARP_REDUCE"] = target.has_warp_reduce ? 1 : 0;
  Source source{name, {}, std::move(defines)};
  expand(name, text, source.text);
  return source;
}

Source embedded_source(const std::string& path, const KernelTarget& target, Defines defines) {
  const kernels::File* file = find_file(path);
  require(file != nullptr, "equirun has no kernel file '{}'", path);
  return kernel_source(path, file->text, target, std::move(defines));
}

}  // namespace equirun
