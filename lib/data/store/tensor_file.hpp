// safetensors files with a kind, a format version and a checksum. See docs/topic-storage.md and docs/index.md.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <equirun/matrix.hpp>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/data/store/arrays.hpp"

namespace equirun::store {

struct FileFormat {
  std::string_view name;
  unsigned version;
  /// The checksum covers a hash of each block of the data, so threads can write and verify it together.
  bool in_blocks = false;
};

inline constexpr std::size_t block_bytes = std::size_t{1} << 20;

struct Tensor {
  std::string type;  ///< F32, F64, U8, U16, U32 or U64.
  std::vector<std::uint64_t> shape;
  std::span<const std::byte> bytes;
  /// Instead of `bytes`, for writing in blocks: fills `out` with the elements from `first`, on any thread.
  std::function<void(std::uint64_t first, std::span<std::byte> out)> produce;
};

struct TensorSet {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

struct FileSummary {
  std::uint64_t size_bytes = 0;
  std::string digest;  ///< Of the tensors' bytes alone. Only a format in blocks has one.
};

/// A format in blocks needs a regular file.
FileSummary write_tensors(const std::string& path, FileFormat format, const TensorSet& set,
                          unsigned threads = 1);

/// The bytes of a tensor that TensorFile::lines reads. Throws InputError if a word holds a line break.
std::string join_lines(const std::vector<std::string>& words);

struct VerifyOptions {
  unsigned threads = 0;
  bool stay_resident = true;  ///< Otherwise the file's pages leave the process's memory again.
};

/// A test of a tensor's contents. It runs on each block just after that is hashed, while it is in the CPU's cache.
struct ContentCheck {
  std::string tensor;
  /// For the elements from `first` up to `end`. Any thread may call it.
  std::function<bool(std::size_t first, std::size_t end)> passes;
};

/// A whole file, mapped for reading.
class MappedFile {
 public:
  /// Throws InputError if it cannot be read.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {static_cast<const std::byte*>(pages_), size_};
  }
  /// Takes its pages out of the process's resident memory. They come back when they are read.
  void release() const;

 private:
  void* pages_ = nullptr;
  std::size_t size_ = 0;
};

/// A tensor file, open for reading. Tensors are views of its mapping.
class TensorFile {
 public:
  /// The name of the file's format. Throws InputError if it has none.
  static std::string format_of(const std::string& path);

  /// Throws InputError if the file has another format, a newer version, or any damage.
  TensorFile(const std::string& path, FileFormat format);

  struct Unverified {};
  /// Leaves it to the caller to call verify() before any tensor's contents are trusted.
  TensorFile(const std::string& path, FileFormat format, Unverified /*tag*/);
  /// Only a format in blocks takes options and checks.
  void verify(VerifyOptions options = {}, std::span<const ContentCheck> checks = {});

  [[nodiscard]] const FileSummary& summary() const { return summary_; }
  [[nodiscard]] bool has(const std::string& key) const { return set_.metadata.contains(key); }
  [[nodiscard]] bool has_tensor(const std::string& name) const { return set_.tensors.contains(name); }

  /// These throw InputError if the file lacks what is asked for.
  [[nodiscard]] const std::string& text(const std::string& key) const;
  template <class Number>
  void read_number(const std::string& key, Number& number) const {
    const std::string& digits = text(key);
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc{} || end != digits.data() + digits.size())
      reject_damaged(key + " is not a number");
  }
  /// The choice whose to_string() equals the key's value.
  template <class Choice>
  [[nodiscard]] Choice choice(const std::string& key, std::initializer_list<Choice> choices) const {
    for (const Choice each : choices) {
      if (text(key) == to_string(each)) return each;
    }
    reject_unknown(key);
  }
  [[nodiscard]] const Tensor& tensor(const std::string& name, std::string_view type,
                                     std::size_t dimensions) const;
  /// A copy of a tensor, whose rows may be structs.
  template <class T>
  [[nodiscard]] std::vector<T> elements(const std::string& name, std::string_view type,
                                        std::size_t dimensions) const {
    const std::span<const std::byte> bytes = tensor(name, type, dimensions).bytes;
    if (bytes.size() % sizeof(T) != 0) reject_damaged("a tensor has the wrong shape");
    std::vector<T> copy(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(copy)).begin());
    return copy;
  }
  [[nodiscard]] Matrix matrix(const std::string& name) const;
  [[nodiscard]] Numbers numbers(const std::string& name) const;
  [[nodiscard]] std::string_view characters(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> lines(const std::string& name) const;

  void release() const { file_.release(); }
  [[noreturn]] void reject_damaged(std::string_view why) const;
  /// For a key whose value this version does not know.
  [[noreturn]] void reject_unknown(const std::string& key) const;

 private:
  /// Reads the header, and verifies nothing else. Without a format, it reads only the metadata.
  TensorFile(const std::string& path, const FileFormat* format);
  void parse_header(const FileFormat* format);
  void check_format(FileFormat format);
  [[nodiscard]] const ContentCheck* first_failure(std::span<const ContentCheck> checks,
                                                  std::span<const std::byte> block) const;

  std::string path_;
  MappedFile file_;
  bool in_blocks_ = false;
  std::string_view header_;
  std::span<const std::byte> data_;
  TensorSet set_;
  FileSummary summary_;
};

}  // namespace equirun::store
