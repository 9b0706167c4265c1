// XML files in a zip archive, as Office keeps its documents.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "lib/data/io/stream.hpp"

struct XML_ParserStruct;
struct zip;
struct zip_file;

namespace equirun::io {

/// An opening tag. Names have lost their namespace prefixes.
struct XmlTag {
  std::string_view name;
  const char** attributes;

  /// Empty if the tag lacks it.
  [[nodiscard]] std::string_view attribute(std::string_view key) const;
};

class XmlHandler {
 public:
  virtual ~XmlHandler() = default;
  virtual void open(const XmlTag& tag) = 0;
  /// Text may come in several parts.
  virtual void text(std::string_view /*part*/) {}
  virtual void close(std::string_view /*name*/) {}
};

/// Holds the archive's bytes, since its directory is at the end. Everything here throws InputError.
class XmlArchive {
 public:
  XmlArchive(std::unique_ptr<Stream> bytes, std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool has(const std::string& member) const;
  /// Shows all of `member` to `handler`.
  void parse(const std::string& member, XmlHandler& handler) const;
  /// Throws if `unpacked_bytes` is beyond the limit on expansion.
  void check_expansion(std::uint64_t unpacked_bytes) const;

  [[noreturn]] void reject_damage(std::string_view cause) const;

 private:
  friend class XmlParser;

  std::unique_ptr<Stream> bytes_;
  std::string path_;
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::uint64_t size_bytes_ = 0;
  /// Summed over every parse, since a workbook may name one part many times.
  mutable std::uint64_t unpacked_bytes_ = 0;
};

/// Shows a member of an archive to a handler, a piece at a time. Both must outlive it.
class XmlParser {
 public:
  XmlParser(const XmlArchive& archive, const std::string& member, XmlHandler& handler);
  XmlParser(const XmlParser&) = delete;
  XmlParser& operator=(const XmlParser&) = delete;

  /// Returns false after the last piece.
  bool parse_piece();

 private:
  template <class Call>
  static void dispatch(void* self, Call call);

  const XmlArchive& archive_;
  XmlHandler& handler_;
  std::unique_ptr<zip_file, int (*)(zip_file*)> file_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::exception_ptr failure_;
  std::uint64_t left_bytes_ = 0;
  std::uint64_t quiet_bytes_ = 0;  ///< Since Expat last reported anything.
  std::size_t depth_ = 0;
};

}  // namespace equirun::io
