#include "lib/workloads/terms/index/posts_input.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/ascii.hpp"
#include "lib/data/corpus/source.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/text/dictionary.hpp"

namespace equirun::terms {
namespace {

/// Gives an update's options the index's columns, where they name none.
IndexOptions completed(IndexOptions options, const Settings& stored) {
  const auto fill = [](auto& given, const auto& kept) {
    if (given.empty()) given = kept;
  };
  fill(options.reading.text_column, stored.text_column);
  fill(options.reading.id_column, stored.id_column);
  fill(options.reading.keep_columns, stored.kept_columns);
  fill(options.time_column, stored.time_column);
  fill(options.timezone, stored.zone.name());
  fill(options.time_format, std::string(name_of(stored.time_format)));
  options.deduplicate |= stored.deduplicate;
  return options;
}

PostsInput open_with(const PostsOrigin& origin, const IndexOptions& options, io::Warnings& warnings) {
  const std::string& path = origin.path;
  Settings settings{
      .zone = io::TimeZone(options.timezone.empty() ? "UTC" : options.timezone),
      .time_format = io::time_format_named(options.time_format.empty() ? "auto" : options.time_format),
      .deduplicate = options.deduplicate};
  require(!options.time_column.empty() || settings.time_format == io::TimeFormat::detect,
          OPTION("time_format") " needs " OPTION("time_column"));
  if (!options.dictionary.empty())
    settings.names = text::read_names(options.dictionary, warnings, options.reading.encoding);

  corpus::Source opened = origin.held.empty() ? corpus::open_source(path, options.reading, warnings)
                                              : corpus::open_held(path, origin.held, options.reading);
  auto* const source = std::get_if<corpus::TextSource>(&opened);
  if (source == nullptr) {
    io::reject_at(
        {path},
        "holds word counts, but an index needs the posts' text; if it is text, give " OPTION("format=lines"));
  }
  io::RecordReader& reader = *source->reader;
  const auto name = [&](std::size_t column) {
    return reader.columns()[column].empty() ? std::to_string(column + 1) : reader.columns()[column];
  };
  if (options.reading.text_column.empty()) {
    settings.from_folder = source->columns.id.has_value();
    if (!options.time_column.empty())
      io::reject_at({path}, OPTION("time_column") " needs a table or JSON Lines, and " OPTION("text_column"));
    return {std::move(source->reader), std::move(settings)};
  }

  settings.text_column = name(source->columns.text);
  if (source->columns.id) settings.id_column = name(*source->columns.id);
  for (const std::size_t column : source->columns.kept) {
    require(std::ranges::count(settings.kept_columns, name(column)) == 0,
            OPTION("keep_columns") " has {} twice", io::excerpt(name(column)));
    settings.kept_columns.push_back(name(column));
  }
  if (!options.time_column.empty()) {
    const std::size_t column = reader.find_column(options.time_column, OPTION("time_column"));
    reader.select(column);
    settings.time_column = name(column);
  }
  return {std::move(source->reader), std::move(settings)};
}

[[noreturn]] void reject_change(std::string_view made) {
  reject("the index was made {}, and an update cannot change that; index all the posts again instead", made);
}

/// `given` is the option's value, and `found` the name of the column that it gave.
void require_same(std::string_view option, const std::string& stored, const std::string& given,
                  const std::string& found) {
  if (given == stored || io::folded(found) == io::folded(stored)) return;
  reject_change(stored.empty() ? fmt::format("without {}", option)
                               : fmt::format("with {} {}", option, io::excerpt(stored)));
}

void require_same(const Settings& stored, const IndexOptions& given, const Settings& found) {
  const auto list = [](const std::vector<std::string>& names) {
    return fmt::format("{}", fmt::join(names, ","));
  };
  if (found.from_folder != stored.from_folder)
    reject_change(stored.from_folder ? "from a folder" : "from a file");
  require_same(OPTION("text_column"), stored.text_column, given.reading.text_column, found.text_column);
  require_same(OPTION("id_column"), stored.id_column, given.reading.id_column, found.id_column);
  require_same(OPTION("time_column"), stored.time_column, given.time_column, found.time_column);
  require_same(OPTION("keep_columns"), list(stored.kept_columns), list(given.reading.keep_columns),
               list(found.kept_columns));
  require_same(OPTION("timezone"), stored.zone.name(), given.timezone, found.zone.name());
  if (found.kept_columns.size() != stored.kept_columns.size())
    reject_change("with other " OPTION("keep_columns"));
  if (found.deduplicate != stored.deduplicate) reject_change("without " OPTION("deduplicate"));
  if (!given.dictionary.empty() && found.names != stored.names)
    reject_change(stored.names.empty() ? "without " OPTION("dictionary")
                                       : "with another " OPTION("dictionary"));
}

}  // namespace

PostsInput open_posts(const PostsOrigin& origin, const IndexOptions& options, const Settings* stored,
                      io::Warnings& warnings) {
  IndexOptions given = stored != nullptr ? completed(options, *stored) : options;
  PostsInput input = open_with(origin, given, warnings);
  if (stored != nullptr) {
    require_same(*stored, given, input.settings);
    // How times are spelled belongs to the file, like its encoding, and so may differ.
    const io::TimeFormat format = input.settings.time_format;
    input.settings = *stored;
    input.settings.time_format = format;
  }
  return input;
}

}  // namespace equirun::terms
