#include "lib/data/corpus/source.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "lib/base/parallel.hpp"
#include "lib/data/image/image_format.hpp"
#include "lib/data/io/table_layout.hpp"

namespace equirun::corpus {
namespace {

enum Input : std::uint8_t {
  folder = 1,
  lines = 2,
  table = 4,
  json_lines = 8,
  counts = 16,
  sheet = 32,
  image_folder = 64
};

/// An option that cannot take effect is an error, so that nobody believes that it did.
void check_options(const ReadOptions& options, const std::string& path, Input input, std::string_view what) {
  constexpr int columns = table | sheet | json_lines;
  constexpr int raw_text = folder | lines | columns;
  const auto only_for = [&](int inputs, bool given, std::string_view option) {
    if (given && (inputs & input) == 0) io::reject_at({path}, "{} does not apply to {}", option, what);
  };
  const int with_format = options.format == "xlsx"     ? sheet
                          : options.format == "text"   ? folder
                          : options.format == "images" ? image_folder
                                                       : ~(folder | image_folder | sheet);
  only_for(with_format, options.format != "auto", OPTION("format"));
  only_for(~image_folder, options.encoding != "auto", OPTION("encoding"));
  only_for(table, !options.delimiter.empty(), OPTION("delimiter"));
  only_for(table | sheet, options.header.value_or(false), OPTION("header"));
  only_for(columns, !options.text_column.empty(), OPTION("text_column"));
  only_for(columns, !options.id_column.empty(), OPTION("id_column"));
  only_for(columns, !options.keep_columns.empty(), OPTION("keep_columns"));
  only_for(folder | image_folder, !options.exclude.empty(), OPTION("exclude"));
  only_for(counts, !options.vocab.empty(), OPTION("vocab"));
  only_for(raw_text, options.stop_words != "auto" && options.stop_words != "none", OPTION("stop_words"));
  only_for(raw_text, !options.extra_stop_words.empty(), OPTION("extra_stop_words"));
  only_for(raw_text, !options.stem.empty(), OPTION("stem"));
  only_for(raw_text, options.phrases, OPTION("phrases"));
  only_for(raw_text | image_folder, options.min_df.value_or(1) > 1, OPTION("min_df"));
  only_for(raw_text | image_folder, options.max_df.value_or(1) < 1, OPTION("max_df"));
}

io::TableOptions table_options(const ReadOptions& options) {
  return {.delimiter = io::given_delimiter(options.delimiter, options.format),
          .header = options.header,
          .known_column = options.text_column};
}

TextSource with_columns(std::unique_ptr<io::RecordReader> reader, const std::string& path,
                        const ReadOptions& options) {
  if (options.text_column.empty()) {
    io::reject_at(
        {path},
        "has the columns {}; choose one with " OPTION("text_column") ", or give " OPTION("format=lines"),
        reader->column_list());
  }
  TextColumns columns{.text = reader->find_column(options.text_column, OPTION("text_column"))};
  if (!options.id_column.empty()) columns.id = reader->find_column(options.id_column, OPTION("id_column"));
  for (const std::string& name : options.keep_columns)
    columns.kept.push_back(reader->find_column(name, OPTION("keep_columns")));
  return {std::move(reader), std::move(columns)};
}

enum class FileKind : std::uint8_t { text, image };

/// Looks at a sample, so that the files of a large folder of text are opened only once. The sample is scattered,
/// since a regular step could hit only the captions between images.
bool sample_has_image(const std::vector<std::string>& files) {
  constexpr std::size_t samples = 256;
  constexpr std::uint64_t prime = 2'654'435'761;
  for (std::size_t sample = 0; sample < std::min(samples, files.size()); ++sample) {
    if (io::image_format_of_file(files[sample * prime % files.size()])) return true;
  }
  return false;
}

/// Decides whether a folder's files are read as images or as text: as the options say, or else as most are.
/// Removes the others, with a warning. Throws InputError for a tie, or if images were asked for and there is none.
FileKind keep_one_kind(std::vector<std::string>& files, const std::string& root, const ReadOptions& options,
                       unsigned threads, io::Warnings& warnings) {
  const bool detect = options.format == "auto";
  if (detect && !sample_has_image(files)) return FileKind::text;

  std::vector<FileKind> kinds(files.size());
  parallel_for_each(files.size(), threads, [&](std::size_t index) {
    kinds[index] = io::image_format_of_file(files[index]) ? FileKind::image : FileKind::text;
  });
  const auto images = static_cast<std::size_t>(std::ranges::count(kinds, FileKind::image));
  if (detect && 2 * images == files.size())
    io::reject_at({root}, "has as many images as other files; give " OPTION("format=images") " or " OPTION(
                              "format=text"));
  const bool as_images = detect ? 2 * images > files.size() : options.format == "images";
  if (as_images && images == 0) io::reject_at({root}, "the corpus is empty: it has no image");

  const FileKind kept = as_images ? FileKind::image : FileKind::text;
  std::string skipped = as_images ? "skipped: not an image" : "skipped: an image";
  if (detect)
    skipped += as_images ? ", as most files are"
                         : " among text; " OPTION("format=images") " reads the images instead";
  std::size_t index = 0;
  for (std::string& file : std::exchange(files, {})) {
    if (kinds[index++] == kept) {
      files.push_back(std::move(file));
    } else {
      warnings.add({file}, skipped);
    }
  }
  return kept;
}

Source open_documents(const std::string& path, const ReadOptions& options, Images images, unsigned threads,
                      io::Warnings& warnings) {
  std::vector<std::string> files = io::list_files(path, options.exclude, warnings, io::Hidden::warn);
  if (images == Images::accept && keep_one_kind(files, path, options, threads, warnings) == FileKind::image) {
    check_options(options, path, image_folder, "a folder of images");
    return ImageSource{std::move(files)};
  }
  check_options(options, path, folder, "a folder, where each file is one document of raw text");
  return TextSource(io::open_folder(path, std::move(files), options.encoding, warnings),
                    {.text = 1, .id = 0});
}

}  // namespace

TextSource::TextSource(std::unique_ptr<io::RecordReader> records, TextColumns parts)
    : reader(std::move(records)), columns(std::move(parts)) {
  reader->select(columns.text);
  if (columns.id) reader->select(*columns.id);
  for (const std::size_t column : columns.kept) reader->select(column);
}

TextSource open_held(const std::string& name, std::vector<io::HeldColumn> columns,
                     const ReadOptions& options) {
  const bool lone = columns.size() == 1 && options.text_column.empty();
  check_options(options, name, lone ? lines : json_lines, "texts in memory");
  std::unique_ptr<io::RecordReader> reader = io::open_held(name, std::move(columns));
  return lone ? TextSource(std::move(reader), {}) : with_columns(std::move(reader), name, options);
}

void check_held_counts(const std::string& name, const ReadOptions& options) {
  check_options(options, name, counts, "counts or tokens, which are taken as they are");
}

Source open_source(const std::string& path, const ReadOptions& options, io::Warnings& warnings, Images images,
                   unsigned threads) {
  std::error_code reported_on_opening;
  if (path != "-" && std::filesystem::is_directory(path, reported_on_opening))
    return open_documents(path, options, images, threads, warnings);

  std::unique_ptr<io::Stream> bytes = io::open_decompressed(path);
  if (images == Images::accept && options.format != "lines" &&
      io::image_format(bytes->peek(io::image_head_bytes)))
    io::reject_at({path}, "is one image; give a folder of images");
  io::TextFile file = io::open_text_or_sheet(std::move(bytes), path, {options.encoding}, warnings);
  if (file.peek().empty()) io::reject_at({path}, "is empty");
  if (file.is_sheet()) {
    check_options(options, path, sheet, "an xlsx workbook");
    io::TableOptions layout = table_options(options);
    layout.delimiter = ',';
    return with_columns(io::open_delimited(std::move(file), layout), path, options);
  }
  switch (const Format format = choose_format(file, options)) {
    case Format::lines:
      check_options(options, path, lines, "raw text with a document on each line");
      return TextSource(io::open_lines(std::move(file)), {});
    case Format::delimited:
      check_options(options, path, table, "a table of raw text");
      return with_columns(io::open_delimited(std::move(file), table_options(options)), path, options);
    case Format::json_lines:
      check_options(options, path, json_lines, "JSON Lines");
      return with_columns(io::open_json_lines(std::move(file)), path, options);
    default:
      check_options(options, path, counts, "word counts, which are taken as they are");
      return CountSource{std::move(file), format};
  }
}

}  // namespace equirun::corpus
