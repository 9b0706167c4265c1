#include "tools/equirun/cli/agreement.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"

namespace equirun::cli {

namespace {

std::string contents_of(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  require(path != "-" && !fs::is_other(path, ignored),
          "every rank reads the input, so {} must be a file and not a pipe", io::printable(path));
  if (fs::is_directory(path, ignored)) return "a folder";
  std::ifstream file(path, std::ios::binary);
  if (!file) return "none that it can read";
  Digest digest;
  std::uint64_t size = 0;
  for (std::vector<char> piece(1 << 18); file; size += file.gcount()) {
    file.read(piece.data(), std::ssize(piece));
    digest.add_values(std::span(piece).first(file.gcount()));
  }
  return fmt::format("{} bytes with digest {:.16}", size, digest.text());
}

}  // namespace

void require_same_arguments(const Ranks& ranks, const std::vector<std::string>& arguments) {
  constexpr std::array<std::string_view, 4> own_flags{"--device", "--shape", "--threads", "--scratch"};
  std::string shared;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string_view word = arguments[index];
    if (std::ranges::count(own_flags, word.substr(0, word.find('='))) == 0) {
      shared += fmt::format("{}{}", shared.empty() ? "" : " ", io::printable(word));
    } else if (word.find('=') == std::string_view::npos) {
      ++index;
    }
  }
  ranks.require_same({{"their options", fmt::format("'{}'", shared)}});
}

void require_same_files(const Ranks& ranks, const std::vector<std::string>& paths) {
  if (ranks.count() == 1) return;
  Ranks::Facts facts;
  for (const std::string& path : paths) {
    if (!path.empty()) facts.emplace_back("the file " + io::printable(path), contents_of(path));
  }
  ranks.require_same(std::move(facts));
}

}  // namespace equirun::cli
