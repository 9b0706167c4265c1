// safetensors files with a kind, a format version and a checksum. See docs/topics.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace equirun::store {

struct FileFormat {
  std::string_view name;
  unsigned version;
};

struct Tensor {
  std::string type;  ///< "F32" or "U8".
  std::vector<std::uint64_t> shape;
  std::span<const std::byte> bytes;
};

struct TensorSet {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

void write_tensors(const std::string& path, FileFormat format, const TensorSet& set);

/// A file in memory, with its checksum verified.
class TensorFile {
 public:
  /// Throws InputError if the file has another format, a newer version, or any damage.
  TensorFile(const std::string& path, FileFormat format);
  TensorFile(const TensorFile&) = delete;
  TensorFile& operator=(const TensorFile&) = delete;

  [[nodiscard]] bool has(const std::string& key) const { return set_.metadata.contains(key); }
  /// These throw InputError if the file lacks what is asked for.
  [[nodiscard]] const std::string& text(const std::string& key) const;
  [[nodiscard]] const Tensor& tensor(const std::string& name, std::string_view type,
                                     std::size_t dimensions) const;
  [[noreturn]] void reject_damaged(std::string_view why) const;

 private:
  void parse_header(std::string_view header, std::span<const std::byte> data, FileFormat format);

  std::string path_;
  std::string bytes_;
  TensorSet set_;
};

}  // namespace equirun::store
