#include "tests/support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "tests/support/skip.hpp"

namespace equirun::test {

namespace fs = std::filesystem;

TempDir::TempDir() {
  std::string pattern = fs::temp_directory_path() / "equirun-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  root_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string TempDir::path(std::string_view name) const {
  return name.empty() ? root_ : root_ / name;
}

std::string TempDir::write(std::string_view name, std::string_view bytes) const {
  const fs::path file = root_ / name;
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << bytes << std::flush)) {
    throw std::runtime_error("cannot write " + file.string());
  }
  return file;
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::optional<std::string> data_file(std::string_view relative_path) {
  const char* root = std::getenv("EQUIRUN_DATA");
  if (root != nullptr && fs::exists(fs::path(root) / relative_path)) return fs::path(root) / relative_path;
  skip(std::string(relative_path) + " is not under EQUIRUN_DATA");
  return std::nullopt;
}

}  // namespace equirun::test
