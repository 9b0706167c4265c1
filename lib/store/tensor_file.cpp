#include "lib/store/tensor_file.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "lib/io/diagnostics.hpp"
#include "lib/store/output_file.hpp"
#include "lib/support/digest.hpp"

namespace equirun::store {

namespace {

using Json = nlohmann::ordered_json;

// The header's size comes first, then this, then the digest of every byte that follows the digest.
constexpr std::string_view opening = R"({"__metadata__":{"checksum":")";
constexpr std::size_t size_bytes = sizeof(std::uint64_t);
constexpr std::size_t digest_digits = 32;

std::size_t element_bytes(std::string_view type) {
  return type == "F32" ? 4 : 1;
}

}  // namespace

void write_tensors(const std::string& path, FileFormat format, const TensorSet& set) {
  Json header;
  header["__metadata__"] = {{"checksum", std::string(digest_digits, '0')},
                            {"format", format.name},
                            {"format_version", std::to_string(format.version)}};
  header["__metadata__"].update(Json(set.metadata));

  std::vector<std::span<const std::byte>> parts(1);
  std::size_t offset = 0;
  for (const std::size_t width : {4, 1}) {  // Wider elements first, so that all are aligned.
    for (const auto& [name, tensor] : set.tensors) {
      if (element_bytes(tensor.type) != width) continue;
      const std::size_t end = offset + tensor.bytes.size();
      header[name] = {{"dtype", tensor.type}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
      parts.push_back(tensor.bytes);
      offset = end;
    }
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  parts.front() = std::as_bytes(std::span(text)).subspan(opening.size() + digest_digits);
  const std::string checksum = digest_of(parts);
  std::copy(checksum.begin(), checksum.end(), text.begin() + opening.size());
  parts.front() = std::as_bytes(std::span(text));

  OutputFile file(path);
  const std::uint64_t header_bytes = text.size();
  file.write(std::as_bytes(std::span(&header_bytes, 1)));
  for (const auto part : parts) file.write(part);
  file.commit();
}

TensorFile::TensorFile(const std::string& path, FileFormat format) : path_(io::printable(path)) {
  std::error_code error;
  const std::uintmax_t file_bytes = std::filesystem::file_size(path, error);
  require(!error, "cannot read {}: {}", path_, error.message());
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), "cannot read {}: {}", path_, std::generic_category().message(errno));

  constexpr std::size_t digest_start = size_bytes + opening.size();
  constexpr std::size_t digest_end = digest_start + digest_digits;
  bytes_.resize(digest_start);
  file.read(bytes_.data(), digest_start);
  require(file && bytes_.ends_with(opening), "{} is not a file that equirun saved", path_);
  bytes_.resize(std::max<std::uintmax_t>(file_bytes, digest_end));
  file.read(bytes_.data() + digest_start, static_cast<std::streamsize>(bytes_.size() - digest_start));

  const std::span<const std::byte> all = std::as_bytes(std::span(bytes_));
  std::uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, all.data(), size_bytes);
  if (!file || header_bytes > all.size() - size_bytes) reject_damaged("it is cut short");
  if (digest_of({all.subspan(digest_end)}) != bytes_.substr(digest_start, digest_digits)) {
    reject_damaged("its checksum does not match");
  }
  try {
    parse_header(std::string_view(bytes_).substr(size_bytes, header_bytes),
                 all.subspan(size_bytes + header_bytes), format);
  } catch (const Json::exception&) {
    reject_damaged("its header is malformed");
  }
}

void TensorFile::parse_header(std::string_view header, std::span<const std::byte> data, FileFormat format) {
  Json entries = Json::parse(header);
  entries.at("__metadata__").get_to(set_.metadata);
  entries.erase("__metadata__");
  require(text("format") == format.name, "{} holds {}, not '{}'", path_, io::excerpt(text("format")),
          format.name);
  const auto version = Json::parse(text("format_version")).get<unsigned>();
  require(version <= format.version,
          "{} has format version {}, and this equirun reads up to {}; upgrade equirun", path_, version,
          format.version);

  std::size_t used = 0;
  for (const auto& [name, entry] : entries.items()) {
    Tensor tensor{entry.at("dtype"), entry.at("shape"), {}};
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<std::uint64_t, std::uint64_t>>();
    std::uint64_t size = element_bytes(tensor.type);
    bool overflow = false;
    for (const std::uint64_t extent : tensor.shape) overflow |= __builtin_mul_overflow(size, extent, &size);
    if (overflow || begin > end || end > data.size() || end - begin != size)
      reject_damaged("a tensor's size is wrong");
    tensor.bytes = data.subspan(begin, size);
    set_.tensors[name] = tensor;
    used += size;
  }
  if (used != data.size()) reject_damaged("its header's size is wrong");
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

void TensorFile::reject_damaged(std::string_view why) const {
  reject("{} is damaged: {}", path_, why);
}

}  // namespace equirun::store
