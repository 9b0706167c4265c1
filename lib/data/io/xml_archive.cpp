#include "lib/data/io/xml_archive.hpp"

#include <expat.h>
#include <zip.h>

#include <new>
#include <utility>

#include "lib/base/diagnostics.hpp"
#include "lib/data/io/expansion.hpp"

namespace equirun::io {
namespace {

constexpr std::size_t max_archive_bytes = std::size_t{1} << 30;

// Expat keeps every open element, and reads an unfinished tag again with each piece.
constexpr std::size_t max_depth = 256;
constexpr std::size_t max_tag_bytes = std::size_t{4} << 20;

std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

}  // namespace

std::string_view XmlTag::attribute(std::string_view key) const {
  for (const char** pair = attributes; pair[0] != nullptr; pair += 2) {
    if (local_name(pair[0]) == key) return pair[1];
  }
  return {};
}

XmlArchive::XmlArchive(std::unique_ptr<Stream> bytes, std::string path)
    : bytes_(std::move(bytes)), path_(std::move(path)), zip_(nullptr, zip_discard) {
  const std::string_view all = bytes_->peek(max_archive_bytes + 1);
  if (all.size() > max_archive_bytes)
    reject_at({path_}, "is larger than the limit of {} GiB; save it as CSV", max_archive_bytes >> 30);
  size_bytes_ = all.size();
  zip_source_t* const source = zip_source_buffer_create(all.data(), all.size(), 0, nullptr);
  if (source == nullptr) throw std::bad_alloc();
  zip_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
  if (zip_) return;
  zip_source_free(source);
  reject_damage("its directory is missing, as if it were cut short");
}

bool XmlArchive::has(const std::string& member) const {
  return zip_name_locate(zip_.get(), member.c_str(), ZIP_FL_NOCASE) >= 0;
}

void XmlArchive::parse(const std::string& member, XmlHandler& handler) const {
  for (XmlParser parser(*this, member, handler); parser.parse_piece();) {
  }
}

void XmlArchive::check_expansion(std::uint64_t unpacked_bytes) const {
  if (expands_too_far(size_bytes_, unpacked_bytes)) reject_expansion(path_, "save it as CSV");
}

void XmlArchive::reject_damage(std::string_view cause) const {
  reject_at({path_}, "is damaged: {}", cause);
}

/// An exception must not pass through Expat, which is C.
template <class Call>
void XmlParser::dispatch(void* self, Call call) {
  XmlParser& parser = *static_cast<XmlParser*>(self);
  parser.quiet_bytes_ = 0;
  try {
    if (!parser.failure_) call(parser);
  } catch (...) {
    parser.failure_ = std::current_exception();
    XML_StopParser(parser.parser_.get(), XML_FALSE);
  }
}

XmlParser::XmlParser(const XmlArchive& archive, const std::string& member, XmlHandler& handler)
    : archive_(archive),
      handler_(handler),
      file_(zip_fopen(archive.zip_.get(), member.c_str(), ZIP_FL_NOCASE), zip_fclose),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!file_) archive.reject_damage(fmt::format("its part {} cannot be opened", excerpt(member)));
  if (!parser_) throw std::bad_alloc();
  zip_stat_t status{};
  zip_stat(archive.zip_.get(), member.c_str(), ZIP_FL_NOCASE, &status);
  left_bytes_ = status.size;
  archive.check_expansion(left_bytes_);
  archive.unpacked_bytes_ += left_bytes_;
  archive.check_expansion(archive.unpacked_bytes_);

  XML_SetUserData(parser_.get(), this);
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, const char*, const char*, const char*, int) {
    dispatch(self, [](XmlParser& parser) {
      parser.archive_.reject_damage("its XML has a DOCTYPE, which xlsx forbids");
    });
  });
  XML_SetStartElementHandler(parser_.get(), [](void* self, const char* name, const char** attributes) {
    dispatch(self, [&](XmlParser& parser) {
      if (++parser.depth_ > max_depth) parser.archive_.reject_damage("its XML is nested too deeply");
      parser.handler_.open({local_name(name), attributes});
    });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
    dispatch(self, [&](XmlParser& parser) { parser.handler_.text({text, static_cast<std::size_t>(size)}); });
  });
  XML_SetEndElementHandler(parser_.get(), [](void* self, const char* name) {
    dispatch(self, [&](XmlParser& parser) {
      --parser.depth_;
      parser.handler_.close(local_name(name));
    });
  });
}

bool XmlParser::parse_piece() {
  void* const buffer = XML_GetBuffer(parser_.get(), Stream::piece_bytes);
  if (buffer == nullptr) throw std::bad_alloc();
  const zip_int64_t size = zip_fread(file_.get(), buffer, Stream::piece_bytes);
  if (size < 0) archive_.reject_damage(zip_file_strerror(file_.get()));
  if (std::cmp_greater(size, left_bytes_)) archive_.reject_damage("a part is longer than its directory says");
  left_bytes_ -= size;
  quiet_bytes_ += size;
  if (quiet_bytes_ > max_tag_bytes) archive_.reject_damage("its XML has a tag that does not end");
  const XML_Status status = XML_ParseBuffer(parser_.get(), static_cast<int>(size), size == 0);
  if (failure_) std::rethrow_exception(failure_);
  if (status != XML_STATUS_OK) archive_.reject_damage(XML_ErrorString(XML_GetErrorCode(parser_.get())));
  return size > 0;
}

}  // namespace equirun::io
