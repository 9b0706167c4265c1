#include "lib/data/table/source.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "lib/base/ascii.hpp"
#include "lib/data/table/formats.hpp"
#include "lib/data/table/limits.hpp"

namespace equirun::table {
namespace {

/// Tells ARFF and LIBSVM from delimited text, which it calls csv. It waits for no line after the first row.
std::string_view detect_text_format(io::TextFile& file, const TableSchema* schema) {
  constexpr std::size_t max_lines = 10'000;
  for (std::size_t lines = 1, seen = 0; lines <= max_lines; ++lines) {
    const std::string_view text = file.peek_lines(lines);
    if (text.size() == seen) break;
    const std::string_view line = io::trim(text.substr(std::exchange(seen, text.size())));
    if (line.empty()) continue;
    if (line.starts_with("{\"") || line.starts_with("[{"))
      io::reject_at({file.path()}, "is JSON, which is not read as a table; export it as CSV first");
    if (starts_arff(line)) return "arff";
    if (is_libsvm_row(line)) return "libsvm";
    // A label alone is a LIBSVM row of zeros.
    const bool lone_number = parse_cell(line).is_number();
    if (schema != nullptr && lone_number && has_libsvm_columns(*schema)) return "libsvm";
    // With a schema, a line that could be a row must not wait for the next.
    const bool unclear = schema == nullptr && (lone_number || line.starts_with('#'));
    if (!unclear && !io::is_comment(line) && !line.starts_with('%')) break;
  }
  return "csv";
}

/// An option that cannot take effect is an error, so that nobody believes that it did.
void refuse_delimiter(const std::string& path, const TableFormat& format, std::string_view what) {
  if (!format.delimiter.empty()) io::reject_at({path}, OPTION("delimiter") " does not apply to {}", what);
}

}  // namespace

void Source::set_width(std::uint64_t width) {
  io::check_width(width, {heading_.path});
  heading_.names.resize(width);
  for (std::size_t index = 0; index < width; ++index) {
    if (heading_.names[index].empty()) heading_.names[index] = std::to_string(index + 1);
  }
}

bool is_piped(const std::string& path) {
  std::error_code reported_on_opening;
  return path == "-" || path == "/dev/stdin" || !std::filesystem::is_regular_file(path, reported_on_opening);
}

std::unique_ptr<Source> open_source(const std::string& path, const TableFormat& format,
                                    const TableSchema* schema, io::Warnings& warnings) {
  constexpr std::array<std::string_view, 8> known{"auto", "csv",  "tsv",    "spaces",
                                                  "xlsx", "arff", "libsvm", "npy"};
  std::string_view name = format.format;
  require(std::ranges::count(known, name) > 0,
          OPTION("format") " {} is unknown; use auto, csv, tsv, spaces, xlsx, arff, libsvm or npy",
          io::excerpt(name));
  const bool blanks = format.delimiter == " " || (format.delimiter.empty() && name == "spaces");
  io::TableOptions layout{.delimiter = blanks ? ' ' : io::given_delimiter(format.delimiter, name),
                          .header = format.header,
                          .typed = true};

  const io::Buffering buffering = is_piped(path) ? io::Buffering::prompt : io::Buffering::whole_pieces;
  std::unique_ptr<io::Stream> bytes = io::open_decompressed(path, buffering);
  if (name == "npy" || starts_npy(bytes->peek_lines(8, 1))) {
    refuse_delimiter(path, format, "a NumPy array");
    return open_npy(std::move(bytes), path);
  }
  io::TextFile file = io::open_text_or_sheet(std::move(bytes), path, {format.encoding}, warnings, buffering);
  if (name == "xlsx" && !file.is_sheet()) io::reject_at({path}, "is not an xlsx workbook");
  if (file.is_sheet()) {
    refuse_delimiter(path, format, "an xlsx workbook");
    layout.delimiter = ',';
    return open_separated(std::move(file), layout, schema);
  }
  if (file.peek_lines(1).empty()) io::reject_at({path}, "is empty");
  if (name == "auto" && !layout.delimiter) name = detect_text_format(file, schema);
  if (name != "arff" && name != "libsvm") return open_separated(std::move(file), layout, schema);
  refuse_delimiter(path, format, name == "arff" ? "ARFF" : "LIBSVM");
  return name == "arff" ? open_arff(std::move(file)) : open_libsvm(std::move(file), format.encoding, schema);
}

}  // namespace equirun::table
