#include "lib/workloads/terms/index/files.hpp"

#include <algorithm>
#include <equirun/corpus.hpp>
#include <equirun/version.hpp>

#include "lib/data/store/output_file.hpp"

namespace equirun::terms {

namespace {

/// Calls visit(key, name) for each column, so that writing and reading use the same keys.
template <class AnySettings, class Visit>
void for_each_column(AnySettings& settings, const Visit& visit) {
  visit("text_column", settings.text_column);
  visit("id_column", settings.id_column);
  visit("time_column", settings.time_column);
  for (std::size_t column = 0; column < settings.kept_columns.size(); ++column)
    visit(column_key(column), settings.kept_columns[column]);
}

Settings read_settings(const store::TensorFile& file) {
  Settings settings{.from_folder = file.text("input") == "folder",
                    .zone = io::TimeZone(file.text("timezone")),
                    .time_format = io::time_format_named(file.text("time_format")),
                    .deduplicate = file.text("deduplicate") == "yes",
                    .names = file.lines("dictionary")};
  while (file.has(column_key(settings.kept_columns.size()))) settings.kept_columns.emplace_back();
  for_each_column(settings, [&](const std::string& key, std::string& name) { name = file.text(key); });
  return settings;
}

void read_totals(const store::TensorFile& file, IndexSummary& summary) {
  file.read_number("terms", summary.terms);
  if (file.has("first_time")) {
    file.read_number("first_time", summary.first_time.emplace());
    file.read_number("last_time", summary.last_time.emplace());
  }
}

/// Opens a file's arrays and collects bounds checks for them, since a crafted file can have a valid checksum.
class CheckedArrays {
 public:
  explicit CheckedArrays(const store::TensorFile& file) : file_(file) {}

  void expect(bool condition, const std::string& name) const {
    if (!condition) file_.reject_damaged(fmt::format("'{}' does not fit the rest", name));
  }

  template <class T>
  [[nodiscard]] std::span<const T> exactly(const std::string& name) const {
    const std::span<const std::byte> bytes = file_.tensor(name, fmt::format("U{}", 8 * sizeof(T)), 1).bytes;
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  /// `count` numbers, whose bits within `mask` are below `bound`.
  store::Numbers below(const std::string& name, std::uint64_t count, std::uint64_t bound,
                       std::uint64_t mask = UINT64_MAX) {
    const store::Numbers numbers = file_.numbers(name);
    expect(numbers.size() == count && (count == 0 || bound > 0), name);
    numbers.visit([&]<class T>(std::span<const T> values) {
      const auto most = static_cast<T>(std::min<std::uint64_t>(bound - 1, std::numeric_limits<T>::max()));
      const auto passes = [values, most, kept = static_cast<T>(mask)](std::size_t first, std::size_t end) {
        T beyond = 0;
        for (const T value : values.subspan(first, end - first)) beyond |= T{(value & kept) > most};
        return beyond == 0;
      };
      checks.push_back({name, passes});
    });
    return numbers;
  }

  /// Offsets that ascend from 0 to `total`, in steps of at most `max_step`.
  store::Numbers starts(const std::string& name, std::uint64_t total, std::uint64_t max_step = UINT64_MAX) {
    const store::Numbers numbers = file_.numbers(name);
    expect(!numbers.empty() && numbers[0] == 0 && numbers[numbers.size() - 1] == total, name);
    numbers.visit([&]<class T>(std::span<const T> values) {
      const auto passes = [values, most = static_cast<T>(std::min(max_step, total))](std::size_t first,
                                                                                     std::size_t end) {
        T wrong = 0;
        for (std::size_t at = std::max<std::size_t>(first, 1); at < end; ++at) {
          wrong |= T{values[at] < values[at - 1]};
          wrong |= T{static_cast<T>(values[at] - values[at - 1]) > most};
        }
        return wrong == 0;
      };
      checks.push_back({name, passes});
    });
    return numbers;
  }

  store::Strings strings(const std::string& name, std::optional<std::uint64_t> count = {}) {
    const std::string_view bytes = file_.characters(name + ".bytes");
    const store::Strings strings{bytes, starts(name + ".starts", bytes.size())};
    expect(strings.size() == count.value_or(strings.size()), name);
    return strings;
  }

  std::vector<store::ContentCheck> checks;

 private:
  const store::TensorFile& file_;
};

Postings open_postings(CheckedArrays& arrays, std::uint64_t posts) {
  Postings postings{.first_keys = arrays.exactly<std::uint64_t>("postings.first_keys"),
                    .distances = arrays.exactly<std::uint64_t>("postings.distances")};
  arrays.expect(!postings.distances.empty(), "postings.distances");
  postings.segment_starts = arrays.starts("postings.segment_starts", posts, Postings::max_segment_posts);
  postings.segment_blocks = arrays.starts("postings.segment_blocks", postings.first_keys.size());
  postings.block_starts =
      arrays.starts("postings.block_starts", postings.distances.size() - 1, Postings::max_distance_bits);
  arrays.expect(postings.block_starts.size() == postings.first_keys.size() + 1, "postings.block_starts");
  arrays.expect(postings.segment_blocks.size() == postings.segment_starts.size(), "postings.segment_blocks");
  for (std::size_t segment = 0; segment < postings.segments(); ++segment)
    arrays.expect(postings.segment_starts[segment] % 64 == 0, "postings.segment_starts");
  return postings;
}

}  // namespace

std::string column_key(std::size_t column) {
  return fmt::format("column_{}", column);
}

std::map<std::string, std::string> metadata_of(const Settings& settings, const IndexSummary& summary) {
  std::map<std::string, std::string> metadata{{"equirun_version", std::string(version())},
                                              {"input", settings.from_folder ? "folder" : "file"},
                                              {"timezone", settings.zone.name()},
                                              {"time_format", std::string(name_of(settings.time_format))},
                                              {"deduplicate", settings.deduplicate ? "yes" : "no"},
                                              {"terms", std::to_string(summary.terms)}};
  for_each_column(settings, [&](const std::string& key, const std::string& name) { metadata[key] = name; });
  if (summary.first_time && summary.last_time) {
    metadata["first_time"] = std::to_string(*summary.first_time);
    metadata["last_time"] = std::to_string(*summary.last_time);
  }
  return metadata;
}

StoredIndex::StoredIndex(const std::string& path, store::VerifyOptions options)
    : file(path, index_format, store::TensorFile::Unverified{}) {
  std::vector<store::ContentCheck> checks;
  try {
    checks = describe();
  } catch (const InputError&) {
    file.verify(options);  // Plain damage is the likelier cause, and the clearer message.
    throw;
  }
  file.verify(options, checks);
  summary.digest = file.summary().digest;
}

std::vector<store::ContentCheck> StoredIndex::describe() {
  settings = read_settings(file);
  summary = settings.summary();
  read_totals(file, summary);
  CheckedArrays arrays(file);

  data.words = arrays.strings("words");
  data.texts = arrays.strings("texts");
  const std::uint64_t words = data.words.size();
  const std::uint64_t posts = data.texts.size();
  arrays.expect(words <= Corpus::max_words && posts > 0 && posts <= max_posts, "texts");

  Collection& collection = data.collection;
  collection.tokens = arrays.exactly<std::uint32_t>("tokens");
  arrays.below("tokens", collection.tokens.size(), 2 * words, TOKEN_BIN_MASK);
  collection.post_starts = arrays.starts("post_starts", collection.tokens.size());
  arrays.expect(collection.posts() == posts, "post_starts");
  collection.word_posts = arrays.below("word_posts", words, posts + 1);
  data.postings = open_postings(arrays, posts);

  if (settings.has_ids()) data.ids = arrays.strings("ids", posts);
  for (const std::string& name : settings.kept_columns) {
    const std::string prefix = column_key(data.columns.size());
    const store::Strings values = arrays.strings(prefix);
    data.columns.push_back({name, values, arrays.below(prefix + ".codes", posts, values.size())});
  }
  if (settings.has_times()) {
    constexpr std::int64_t furthest = std::int64_t{1} << 40;
    const std::int64_t first = summary.first_time.value_or(1);
    const std::int64_t last = summary.last_time.value_or(0);
    arrays.expect(first > -furthest && last < furthest && first <= last + 1, "times");
    data.time_origin = first - 1;
    data.times = arrays.below("times", posts, last - data.time_origin + 1);
  }
  data.zone = settings.zone;
  data.duplicates = arrays.below("duplicates", file.numbers("duplicates").size(), posts + 1);

  summary.posts = posts;
  summary.vocabulary_size = words;
  summary.duplicates_removed = data.duplicates.size();
  summary.file_bytes = file.summary().size_bytes;
  summary.text_bytes = data.texts.bytes.size() + data.ids.bytes.size();
  return std::move(arrays.checks);
}

}  // namespace equirun::terms

namespace equirun {

struct TermIndex::State : terms::StoredIndex {
  State(const std::string& path, unsigned threads) : StoredIndex(path, {.threads = threads}), whole(path) {}

  store::MappedFile whole;  ///< For save().
};

TermIndex::TermIndex(const std::string& path, unsigned threads)
    : state_(std::make_shared<const State>(path, threads)) {}

const IndexSummary& TermIndex::summary() const {
  return state_->summary;
}

const terms::IndexData& TermIndex::data() const {
  return state_->data;
}

std::string TermIndex::format_time(std::int64_t time) const {
  return data().zone.format(time);
}

void TermIndex::save(const std::string& path) const {
  store::OutputFile output(path);
  output.write(state_->whole.bytes());
  output.commit();
}

Post TermIndex::post(std::uint64_t index) const {
  require(index < summary().posts, "there is no post {}; the index has {}, counted from 0", index,
          summary().posts);
  const terms::IndexData& stored = data();
  const std::uint64_t removed_before = stored.duplicates.visit([&](auto places) -> std::uint64_t {
    return std::upper_bound(places.begin(), places.end(), index) - places.begin();
  });
  Post post{.id = stored.ids.size() > 0 ? std::string(stored.ids[index])
                                        : std::to_string(index + removed_before + 1),
            .text = std::string(stored.texts[index])};
  if (const std::int64_t time = state_->time(index); time != io::no_time) post.time = time;
  for (const terms::StoredColumn& column : stored.columns)
    post.columns.emplace_back(column.values[column.codes[index]]);
  return post;
}

}  // namespace equirun
