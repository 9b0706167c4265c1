#include "lib/data/store/tensor_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>
#include <system_error>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/page_vector.hpp"
#include "lib/base/parallel.hpp"
#include "lib/data/io/json_bounds.hpp"
#include "lib/data/store/output_file.hpp"

namespace equirun::store {

namespace {

using Json = nlohmann::ordered_json;
using Bytes = std::span<const std::byte>;

// A file starts with the header's size, this text, and a checksum of everything after the checksum.
constexpr std::string_view opening = R"({"__metadata__":{"checksum":")";
constexpr std::size_t size_bytes = sizeof(std::uint64_t);
constexpr std::size_t checksum_digits = 32;
constexpr std::size_t max_header_bytes = std::size_t{8} << 20;

std::size_t element_bytes(std::string_view type) {
  return type == "U64" || type == "F64" ? 8 : type == "F32" || type == "U32" ? 4 : type == "U16" ? 2 : 1;
}

std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// `data` is the tensors, or their blocks' hashes.
std::string checksum_of(std::string_view header, std::vector<Bytes> data) {
  data.insert(data.begin(), std::as_bytes(std::span(header)).subspan(opening.size() + checksum_digits));
  return detail::digest_parts(data);
}

/// A tensor and its place in the data.
struct Extent {
  const Tensor* tensor;
  std::uint64_t begin;
  std::uint64_t end;
};

/// Writes the data from `offset` on, and returns its blocks' hashes.
std::vector<Hash128> write_blocks(const OutputFile& file, std::uint64_t offset,
                                  const std::vector<Extent>& extents, unsigned threads) {
  const std::uint64_t total = extents.empty() ? 0 : extents.back().end;
  std::vector<Hash128> hashes(divide_up(total, block_bytes));
  std::vector<PageVector<std::byte>> buffers(thread_count(threads));
  parallel_for(hashes.size(), threads, [&](std::size_t index, unsigned worker) {
    const std::uint64_t start = index * block_bytes;
    PageVector<std::byte>& block = buffers[worker];
    block.resize(std::min(block_bytes, total - start));
    for (const auto& [tensor, begin, end] : extents) {
      const std::uint64_t from = std::max(begin, start);
      const std::uint64_t to = std::min(end, start + block.size());
      if (from >= to) continue;
      const std::span out = std::span(block).subspan(from - start, to - from);
      if (tensor->produce) {
        tensor->produce((from - begin) / element_bytes(tensor->type), out);
      } else {
        std::memcpy(out.data(), &tensor->bytes[from - begin], out.size());
      }
    }
    hashes[index] = hash_of(block);
    file.write_at(offset + start, block);
    file.start_flush(offset + start, block.size());
  });
  return hashes;
}

}  // namespace

FileSummary write_tensors(const std::string& path, FileFormat format, const TensorSet& set,
                          unsigned threads) {
  Json entries;
  entries["__metadata__"] = {{"checksum", std::string(checksum_digits, '0')},
                             {"format", format.name},
                             {"format_version", std::to_string(format.version)}};
  entries["__metadata__"].update(Json(set.metadata));

  std::vector<Extent> extents;
  std::uint64_t offset = 0;
  for (const std::size_t width : {8, 4, 2, 1}) {  // Wider elements first, so that all are aligned.
    for (const auto& [name, tensor] : set.tensors) {
      if (element_bytes(tensor.type) != width) continue;
      std::uint64_t size = width;
      for (const std::uint64_t extent : tensor.shape) size *= extent;
      entries[name] = {
          {"dtype", tensor.type}, {"shape", tensor.shape}, {"data_offsets", {offset, offset + size}}};
      extents.push_back({&tensor, offset, offset + size});
      offset += size;
    }
  }
  std::string header = entries.dump();
  header.resize(round_up(header.size(), 8), ' ');
  const std::uint64_t header_bytes = header.size();
  FileSummary summary{.size_bytes = size_bytes + header_bytes + offset};

  OutputFile file(path);
  const auto write_header = [&](const std::vector<Bytes>& data) {
    header.replace(opening.size(), checksum_digits, checksum_of(header, data));
    file.write(std::as_bytes(std::span(&header_bytes, 1)));
    file.write(header);
  };
  if (format.in_blocks) {
    const std::vector<Hash128> hashes = write_blocks(file, size_bytes + header_bytes, extents, threads);
    write_header({std::as_bytes(std::span(hashes))});
    summary.digest = digest_of(hashes);
  } else {
    std::vector<Bytes> parts;
    parts.reserve(extents.size());
    for (const Extent& extent : extents) parts.push_back(extent.tensor->bytes);
    write_header(parts);
    for (const Bytes part : parts) file.write(part);
  }
  file.commit();
  return summary;
}

std::string join_lines(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) {
    if (word.find('\n') != std::string::npos) reject("the word {} holds a line break", io::excerpt(word));
    text.append(word).push_back('\n');
  }
  return text;
}

MappedFile::MappedFile(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status {};
  std::string failure;
  if (descriptor < 0 || fstat(descriptor, &status) != 0) {
    failure = std::generic_category().message(errno);
  } else if (!S_ISREG(status.st_mode)) {
    failure = "it is not a regular file";
  } else if (status.st_size > 0) {
    size_ = static_cast<std::size_t>(status.st_size);
    pages_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor, 0);
    if (pages_ == MAP_FAILED) failure = std::generic_category().message(errno);
  }
  if (descriptor >= 0) close(descriptor);
  require(failure.empty(), "cannot read {}: {}", io::printable(path), failure);
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(pages_, size_);
}

void MappedFile::release() const {
  if (size_ > 0) madvise(pages_, size_, MADV_DONTNEED);
}

std::string TensorFile::format_of(const std::string& path) {
  return TensorFile(path, nullptr).text("format");
}

TensorFile::TensorFile(const std::string& path, const FileFormat* format)
    : path_(io::printable(path)), file_(path) {
  const Bytes all = file_.bytes();
  require(all.size() > size_bytes && as_text(all.subspan(size_bytes)).starts_with(opening),
          "{} is not a model, an index or a checkpoint of equirun", path_);
  std::uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, all.data(), size_bytes);
  if (header_bytes > all.size() - size_bytes) reject_damaged("it is cut short");
  if (header_bytes % 8 != 0 || header_bytes > max_header_bytes ||
      header_bytes < opening.size() + checksum_digits)
    reject_damaged("its header's size is wrong");
  header_ = as_text(all.subspan(size_bytes, header_bytes));
  data_ = all.subspan(size_bytes + header_bytes);
  summary_.size_bytes = all.size();
  if (!io::is_modest_json(header_)) reject_damaged("its header is malformed");
  try {
    parse_header(format);
  } catch (const Json::exception&) {
    reject_damaged("its header is malformed");
  }
}

TensorFile::TensorFile(const std::string& path, FileFormat format) : TensorFile(path, format, Unverified{}) {
  verify();
}

TensorFile::TensorFile(const std::string& path, FileFormat format, Unverified /*tag*/)
    : TensorFile(path, &format) {}

void TensorFile::check_format(FileFormat format) {
  in_blocks_ = format.in_blocks;
  require(text("format") == format.name, "{} holds {}, not '{}'", path_, io::excerpt(text("format")),
          format.name);
  unsigned version = 0;
  read_number("format_version", version);
  require(version <= format.version,
          "{} has format version {}, and this equirun reads up to {}; upgrade equirun", path_, version,
          format.version);
}

void TensorFile::parse_header(const FileFormat* format) {
  Json entries = Json::parse(header_);
  entries.at("__metadata__").get_to(set_.metadata);
  if (format == nullptr) return;
  check_format(*format);  // First, since a newer version may have tensors that make no sense here.
  entries.erase("__metadata__");

  std::size_t used = 0;
  for (const auto& [name, entry] : entries.items()) {
    for (const char* key : {"shape", "data_offsets"}) {
      if (!std::ranges::all_of(entry.at(key), &Json::is_number_unsigned))
        reject_damaged("a tensor's size is wrong");
    }
    Tensor tensor{entry.at("dtype"), entry.at("shape")};
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<std::uint64_t, std::uint64_t>>();
    std::uint64_t size = element_bytes(tensor.type);
    bool wrong = begin % size != 0;
    for (const std::uint64_t extent : tensor.shape) wrong |= __builtin_mul_overflow(size, extent, &size);
    if (wrong || begin > end || end - begin != size) reject_damaged("a tensor's size is wrong");
    if (end > data_.size()) reject_damaged("it is cut short");
    tensor.bytes = data_.subspan(begin, size);
    set_.tensors[name] = tensor;
    used += size;
  }
  if (used != data_.size()) reject_damaged("its size is wrong");
}

const ContentCheck* TensorFile::first_failure(std::span<const ContentCheck> checks, Bytes block) const {
  for (const ContentCheck& check : checks) {
    const Tensor& tensor = set_.tensors.at(check.tensor);
    const std::byte* const start = tensor.bytes.data();
    const std::ptrdiff_t from = std::max(block.data(), start) - start;
    const std::ptrdiff_t to = std::min(block.data() + block.size(), start + tensor.bytes.size()) - start;
    const std::size_t width = element_bytes(tensor.type);
    if (from < to && !check.passes(from / width, to / width)) return &check;
  }
  return nullptr;
}

void TensorFile::verify(VerifyOptions options, std::span<const ContentCheck> checks) {
  std::vector<Hash128> hashes(in_blocks_ ? divide_up(data_.size(), block_bytes) : 0);
  std::vector<const ContentCheck*> failures(hashes.size());
  parallel_for(hashes.size(), options.threads, [&](std::size_t index, unsigned /*worker*/) {
    const Bytes rest = data_.subspan(index * block_bytes);
    const Bytes block = rest.first(std::min(block_bytes, rest.size()));
    hashes[index] = hash_of(block);
    failures[index] = first_failure(checks, block);
    if (!options.stay_resident) release();
  });
  const Bytes covered = in_blocks_ ? std::as_bytes(std::span(hashes)) : data_;
  if (checksum_of(header_, {covered}) != header_.substr(opening.size(), checksum_digits))
    reject_damaged("its checksum does not match");
  for (const ContentCheck* failure : failures) {
    if (failure != nullptr) reject_damaged(fmt::format("'{}' does not fit the rest", failure->tensor));
  }
  if (in_blocks_) summary_.digest = digest_of(covered);
}

const std::string& TensorFile::text(const std::string& key) const {
  const auto found = set_.metadata.find(key);
  if (found == set_.metadata.end()) reject_damaged(fmt::format("it lacks '{}'", key));
  return found->second;
}

const Tensor& TensorFile::tensor(const std::string& name, std::string_view type,
                                 std::size_t dimensions) const {
  const auto found = set_.tensors.find(name);
  if (found == set_.tensors.end() || found->second.type != type || found->second.shape.size() != dimensions) {
    reject_damaged(fmt::format("it lacks '{}'", name));
  }
  return found->second;
}

Matrix TensorFile::matrix(const std::string& name) const {
  const std::vector<std::uint64_t>& shape = tensor(name, "F32", 2).shape;
  return {shape[0], shape[1], elements<float>(name, "F32", 2)};
}

Numbers TensorFile::numbers(const std::string& name) const {
  const auto found = set_.tensors.find(name);
  const auto width =
      static_cast<unsigned>(found == set_.tensors.end() ? 1 : element_bytes(found->second.type));
  const Bytes bytes = tensor(name, fmt::format("U{}", 8 * width), 1).bytes;
  return {bytes.data(), bytes.size() / width, width};
}

std::string_view TensorFile::characters(const std::string& name) const {
  return as_text(tensor(name, "U8", 1).bytes);
}

std::vector<std::string> TensorFile::lines(const std::string& name) const {
  std::vector<std::string> words;
  for (std::string_view rest = characters(name); !rest.empty();)
    words.emplace_back(io::take_until(rest, '\n'));
  return words;
}

void TensorFile::reject_damaged(std::string_view why) const {
  reject("{} is damaged: {}", path_, why);
}

void TensorFile::reject_unknown(const std::string& key) const {
  reject_damaged(fmt::format("this equirun knows no {} {}", key, io::excerpt(text(key))));
}

}  // namespace equirun::store
