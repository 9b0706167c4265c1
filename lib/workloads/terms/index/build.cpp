// Builds or updates an index: opens the posts, analyses them in parallel into a draft, and writes that.
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <equirun/outputs.hpp>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "lib/base/ascii.hpp"
#include "lib/base/stop.hpp"
#include "lib/data/corpus/source.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/io/pipeline.hpp"
#include "lib/data/io/records.hpp"
#include "lib/data/text/dictionary.hpp"
#include "lib/workloads/terms/index/analyzer.hpp"
#include "lib/workloads/terms/index/draft.hpp"
#include "lib/workloads/terms/index/files.hpp"

namespace equirun {
namespace terms {
namespace {

/// Posts, opened with the columns that Analyzer expects, and the settings by which to index them.
struct PostsInput {
  std::unique_ptr<io::RecordReader> reader;
  Settings settings;
};

/// A file or a folder; or columns in memory, and then `path` only names them in messages.
struct PostsOrigin {
  std::string path;
  std::vector<io::HeldColumn> held;
};

/// Fills an update's unset options from the index's settings.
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

/// `stored` is null for a new index. Throws InputError if the options or the input conflict with it.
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

/// The most that a thread holds for a batch: the text in its several forms, its words, and their tokens.
constexpr std::uint64_t batch_bytes(std::uint64_t text_bytes, std::uint64_t fields) {
  // One long post needs more, since the buffers of a single post then grow too.
  return (text_bytes > 2 * io::TextFile::chunk_bytes ? 64 : 24) * text_bytes + 64 * fields;
}
constexpr std::uint64_t usual_batch_bytes = batch_bytes(io::TextFile::chunk_bytes, 0);

/// Passes an index's posts to the draft as if they had just been read.
void append_stored(const StoredIndex& index, Draft& draft) {
  const IndexData& data = index.data;
  Batch batch;
  const auto flush = [&] {
    draft.append(batch, 2 * usual_batch_bytes);
    batch.copies.finish();
    batch.reset(data.columns.size(), 0);
    index.file.release();
  };
  batch.reset(data.columns.size(), 0);

  // All words are added first and in order, so that the ids in the stored tokens stay valid.
  for (std::size_t word = 0; word < data.words.size(); ++word) {
    batch.new_words.intern(data.words[word]);
    if (batch.new_words.size() == 1U << 14) flush();
  }
  flush();
  if (draft.vocabulary.words().size() != data.words.size()) index.file.reject_damaged("it has a word twice");

  for (std::size_t post = 0; post < data.texts.size(); ++post) {
    batch.tokens.add_row(data.collection.post(post));
    batch.texts.add_row(data.texts[post]);
    if (index.settings.has_ids()) batch.ids.add_row(data.ids[post]);
    if (index.settings.has_times()) batch.times.push_back({index.time(post), index.time(post)});
    for (std::size_t column = 0; column < data.columns.size(); ++column) {
      const StoredColumn& stored = data.columns[column];
      batch.columns[column].codes.push_back(
          batch.columns[column].values.intern(stored.values[stored.codes[post]]));
    }
    if (batch.texts.items.size() + 32 * batch.size() >= 2 * io::TextFile::chunk_bytes) flush();
  }
  flush();

  std::vector<std::uint32_t> duplicates;
  for (std::size_t next = 0; next < data.duplicates.size(); duplicates.clear()) {
    while (next < data.duplicates.size() && duplicates.size() < 1U << 16)
      duplicates.push_back(static_cast<std::uint32_t>(data.duplicates[next++]));
    draft.duplicates.append(duplicates);
    flush();
  }
}

void append_input(PostsInput& input, const HostContext& context, MemoryBudget& budget, Draft& draft,
                  io::Warnings& warnings) {
  struct Worker {
    io::RecordBatch records;
    Analyzer analyzer;
    Batch batch;
    std::uint64_t bytes = 0;  ///< For its largest batch.
    double share_read = 0;
  };
  const text::Dictionary dictionary(input.settings.names);
  const Analysis analysis{input.settings, dictionary, draft.vocabulary, warnings};
  std::atomic<std::uint64_t> workers_bytes{0};
  std::uint64_t posts_read = 0;
  io::BlankTexts blanks;

  // The threads take at most a quarter of the memory, since the vocabulary's size is not yet known.
  io::run_pipeline<Worker>(
      budget.threads_for(4 * usual_batch_bytes, 0),
      [&](Worker& worker) {
        const bool more = input.reader->read(worker.records);
        worker.share_read = input.reader->share_read();
        return more;
      },
      [&](Worker& worker) {
        input.reader->parse(worker.records);
        std::uint64_t text_bytes = 0;
        for (const std::string_view field : worker.records.fields) text_bytes += field.size();
        if (const std::uint64_t bytes = batch_bytes(text_bytes, worker.records.fields.size());
            bytes > worker.bytes)
          budget.require(workers_bytes += bytes - std::exchange(worker.bytes, bytes));
        worker.analyzer.analyze(worker.records, analysis, worker.batch);
      },
      [&](Worker& worker) {
        posts_read += worker.batch.size();
        blanks.count(worker.records);
        draft.append(worker.batch, workers_bytes);
        const double expected =
            worker.share_read > 0 ? static_cast<double>(posts_read) / worker.share_read : 0;
        report_progress(context, {"post", posts_read, static_cast<std::uint64_t>(expected), true});
      },
      [](Worker& worker) { worker.batch.copies.finish(); });
  blanks.warn(*input.reader, "posts", warnings);
#ifdef __GLIBC__
  malloc_trim(0);  // The later stages' budgets assume that the threads' memory was returned.
#endif
}

/// Values such as "Food" and "food" are kept apart, which their author may not have meant.
void warn_of_lookalikes(const text::Lexicon& values, const std::string& column, io::Place place,
                        io::Warnings& warnings) {
  constexpr std::uint32_t most_categories = 10'000;
  if (values.size() > most_categories) return;
  text::Tokenizer tokenizer;
  std::map<std::string, std::string_view> by_normal_form;
  for (std::uint32_t code = 0; code < values.size(); ++code) {
    if (tokenizer.split(values[code]).empty()) continue;
    std::string_view normal = io::trim(tokenizer.normalized());
    if (normal.ends_with('.')) normal.remove_suffix(1);
    const auto [earlier, is_new] = by_normal_form.emplace(normal, values[code]);
    if (is_new) continue;
    return warnings.add(
        place, fmt::format("the column {} has values that look alike but are kept apart, such as {} and {}",
                           io::excerpt(column), io::excerpt(earlier->second), io::excerpt(values[code])));
  }
}

void check_output(const std::string& path) {
  std::error_code absent;
  require(!std::filesystem::is_other(path, absent), "cannot write {}: an index needs a regular file",
          io::printable(path));
  store::OutputFile::check_writable(path);
}

IndexSummary build(const StoredIndex* old, const PostsOrigin& posts, const std::string& index_path,
                   const IndexOptions& options, const HostContext& context) {
  io::Warnings warnings;
  PostsInput input = open_posts(posts, options, old != nullptr ? &old->settings : nullptr, warnings);
  Settings& settings = input.settings;
  MemoryBudget budget(context);
  // Up to three copies of the dictionary exist: the new settings', the old index's, and the one being written.
  for (const std::string& name : settings.names) budget.set_aside(3 * (sizeof(std::string) + name.size()));
  Draft draft(settings, budget);
  if (old != nullptr) append_stored(*old, draft);
  append_input(input, context, budget, draft, warnings);
  draft.close();
  budget.end_reading();
  if (draft.posts() == 0) io::reject_at({posts.path}, "has no posts");
  if (const io::TimeFormat shown = draft.date_order.conclude(warnings); shown != io::TimeFormat::detect)
    settings.time_format = shown;
  if (draft.tokens.items.size() == 0) warnings.add({posts.path}, "no post has a word");
  for (std::size_t column = 0; column < draft.columns.size(); ++column)
    warn_of_lookalikes(draft.columns[column].values, settings.kept_columns[column], {posts.path}, warnings);
  warnings.report(options.reading.warn ? options.reading.warn : context.warn);
  return write_index(draft, settings, budget, index_path);
}

IndexSummary index_posts(const std::optional<std::string>& old_index_path, const PostsOrigin& posts,
                         const std::string& index_path, const IndexOptions& options,
                         const HostContext& context) {
  const StopScope stoppable(context);
  check_output(index_path);
  if (!old_index_path) return build(nullptr, posts, index_path, options, context);
  // Without this, one of two updates at once would silently lose its posts.
  const FileLock lock(*old_index_path, index_path);
  const StoredIndex old(*old_index_path, {.threads = context.threads, .stay_resident = false});
  return build(&old, posts, index_path, options, context);
}

PostsOrigin origin_of(std::span<const PostColumn> columns) {
  require(!columns.empty(), "{} has no columns", io::held_input);
  PostsOrigin origin{io::held_input};
  for (const auto& [name, values] : columns) origin.held.push_back({name, values});
  return origin;
}

}  // namespace
}  // namespace terms

IndexSummary build_term_index(const std::string& posts_path, const std::string& index_path,
                              const IndexOptions& options, const HostContext& context) {
  return terms::index_posts(std::nullopt, {posts_path}, index_path, options, context);
}

IndexSummary update_term_index(const std::string& old_index_path, const std::string& posts_path,
                               const std::string& index_path, const IndexOptions& options,
                               const HostContext& context) {
  return terms::index_posts(old_index_path, {posts_path}, index_path, options, context);
}

IndexSummary build_term_index(std::span<const PostColumn> posts, const std::string& index_path,
                              const IndexOptions& options, const HostContext& context) {
  return terms::index_posts(std::nullopt, terms::origin_of(posts), index_path, options, context);
}

IndexSummary update_term_index(const std::string& old_index_path, std::span<const PostColumn> posts,
                               const std::string& index_path, const IndexOptions& options,
                               const HostContext& context) {
  return terms::index_posts(old_index_path, terms::origin_of(posts), index_path, options, context);
}

}  // namespace equirun
