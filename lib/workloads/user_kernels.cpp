#include <algorithm>
#include <array>
#include <equirun/kernels.hpp>
#include <filesystem>

#include "lib/compute/source.hpp"
#include "lib/data/io/text_file.hpp"

namespace equirun {

namespace {

/// The rest of kernels_cl may change with any version.
constexpr std::array<std::string_view, 3> public_kernel_files{"prelude/prelude.cl", "common/math.cl",
                                                              "common/random.cl"};

std::string read_kernel_file(const std::string& path) {
  io::Warnings ignored;  // Bytes that are not UTF-8 are replaced, which does a comment no harm.
  std::string text = io::read_text(path, "utf-8", ignored);
  // A compiler would take a NUL for the end of the source.
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    const auto line = static_cast<std::uint64_t>(std::count(text.data(), text.data() + nul, '\n'));
    io::reject_at({path, line + 1}, "has a NUL byte");
  }
  return text;
}

IncludedFile find_users_include(std::string_view path, io::Place from) {
  if (std::ranges::count(public_kernel_files, path) != 0) return find_embedded(path, from);
  const std::string name = (std::filesystem::path(from.file).parent_path() / path).lexically_normal();
  std::error_code absent;
  require(std::filesystem::is_regular_file(name, absent), "{}:{}: there is no file {}; equirun's own are {}",
          io::printable(from.file), from.line, io::printable(name),
          io::excerpt_list(public_kernel_files.size(), public_kernel_files.size(),
                           [](std::size_t index) { return public_kernel_files.at(index); }));
  return {name, read_kernel_file(name)};
}

}  // namespace

Program build_text(Device& device, const std::string& path, const std::string& text, const Defines& defines) {
  const std::string name = std::filesystem::path(path).lexically_normal();
  return device.build(kernel_source(name, text, kernel_target(device), defines, find_users_include));
}

Program build_file(Device& device, const std::string& path, const Defines& defines) {
  return build_text(device, path, read_kernel_file(path), defines);
}

}  // namespace equirun
