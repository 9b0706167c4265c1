#include <algorithm>

#include "lib/workloads/terms/index/inversion.hpp"

namespace equirun::terms {
namespace {

/// Reads like a Spill.
template <class T>
struct InMemory {
  std::span<const T> values;

  [[nodiscard]] std::uint64_t size() const { return values.size(); }
  void read(std::uint64_t first, std::span<T> out) const {
    std::copy_n(&values[first], out.size(), out.data());
  }
};

template <class Vector>
InMemory<typename Vector::value_type> in_memory(const Vector& values) {
  return {values};
}

template <class Stored, template <class> class Source, class T, class Convert>
store::Tensor converted(Source<T> source, Convert convert) {
  const auto produce = [=](std::uint64_t first, std::span<std::byte> bytes) {
    const std::span out(reinterpret_cast<Stored*>(bytes.data()), bytes.size() / sizeof(Stored));
    std::array<T, 16384 / sizeof(T)> values;
    for (std::size_t done = 0; done < out.size(); done += values.size()) {
      const std::span part = std::span(values).first(std::min(values.size(), out.size() - done));
      source.read(first + done, part);
      std::ranges::transform(part, &out[done], [&](T value) { return static_cast<Stored>(convert(value)); });
    }
  };
  return {.type = fmt::format("U{}", 8 * sizeof(Stored)), .shape = {source.size()}, .produce = produce};
}

/// A tensor of the narrowest type that holds `most`.
template <class Source, class Convert = std::identity>
store::Tensor narrowest(Source source, std::uint64_t most, Convert convert = {}) {
  return most <= UINT8_MAX    ? converted<std::uint8_t>(source, convert)
         : most <= UINT16_MAX ? converted<std::uint16_t>(source, convert)
         : most <= UINT32_MAX ? converted<std::uint32_t>(source, convert)
                              : converted<std::uint64_t>(source, convert);
}

template <template <class> class Source, class T>
store::Tensor unchanged(Source<T> source) {
  const auto produce = [=](std::uint64_t first, std::span<std::byte> bytes) {
    source.read(first, {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)});
  };
  return {.type = fmt::format("U{}", 8 * sizeof(T)), .shape = {source.size()}, .produce = produce};
}

using Tensors = std::map<std::string, store::Tensor>;

template <class Bytes, class Starts>
void add_strings(Tensors& tensors, const std::string& name, Bytes bytes, Starts starts) {
  tensors[name + ".bytes"] = unchanged(bytes);
  tensors[name + ".starts"] = narrowest(starts, bytes.size());
}

void add_postings(Tensors& tensors, const Draft& draft, const Inversion& inversion) {
  tensors["postings.segment_starts"] =
      narrowest(in_memory(draft.boundaries), draft.posts(), [](Draft::Boundary start) { return start.post; });
  tensors["postings.segment_blocks"] =
      narrowest(in_memory(inversion.segment_blocks), inversion.first_keys.size());
  tensors["postings.first_keys"] = unchanged(inversion.first_keys);
  tensors["postings.block_starts"] = narrowest(inversion.blocks.starts, inversion.blocks.items.size());
  tensors["postings.distances"] = unchanged(inversion.blocks.items);
  const PageVector<std::uint32_t>& posts = inversion.word_posts;
  tensors["word_posts"] = narrowest(in_memory(posts), posts.empty() ? 0 : std::ranges::max(posts));
}

void add_times(Tensors& tensors, const Draft& draft, io::TimeFormat format, IndexSummary& summary) {
  const bool month_first = format == io::TimeFormat::month_first;
  const auto [first, last] = month_first ? draft.month_first_span : draft.day_first_span;
  const bool any = first <= last;
  if (any) std::tie(summary.first_time, summary.last_time) = std::pair(first, last);
  tensors["times"] = narrowest(draft.times, any ? last - first + 1 : 0,
                               [month_first, origin = first - 1](io::TimeReadings both) {
                                 const std::int64_t time = month_first ? both.month_first : both.day_first;
                                 return time == io::no_time ? 0 : time - origin;
                               });
}

/// The vocabulary in order, then each column's values. Each lexicon is freed as soon as it is sorted.
std::vector<SortedStrings> sort_lexicons(Draft& draft, MemoryBudget& budget) {
  std::vector<text::Lexicon*> lexicons{&draft.vocabulary.words()};
  for (Draft::Column& column : draft.columns) lexicons.push_back(&column.values);
  std::uint64_t held = 0;
  for (const text::Lexicon* lexicon : lexicons) held += lexicon->peak_bytes({});

  std::vector<SortedStrings> sorted;
  for (text::Lexicon* lexicon : lexicons) {
    budget.claim(held + SortedStrings::peak_bytes(*lexicon));
    held += sorted.emplace_back(*lexicon, budget.threads()).memory_bytes();
    held -= std::exchange(*lexicon, {}).peak_bytes({});
  }
  return sorted;
}

}  // namespace

IndexSummary write_index(Draft& draft, const Settings& settings, MemoryBudget& budget,
                         const std::string& path) {
  const std::vector<SortedStrings> sorted = sort_lexicons(draft, budget);
  const SortedStrings& words = sorted.front();
  std::uint64_t held = 0;
  for (const SortedStrings& strings : sorted) held += strings.memory_bytes();
  const Inversion inversion(draft, words, budget, held);

  IndexSummary summary = settings.summary();
  summary.posts = draft.posts();
  summary.terms = inversion.terms;
  summary.vocabulary_size = words.places.size();
  summary.duplicates_removed = draft.duplicates.size();
  summary.text_bytes = draft.texts.items.size() + draft.ids.items.size();

  store::TensorSet set;
  Tensors& tensors = set.tensors;
  tensors["tokens"] =
      converted<std::uint32_t>(draft.tokens.items, [places = words.places.data()](std::uint32_t token) {
        return with_word(token, places[TOKEN_WORD(token)]);
      });
  tensors["post_starts"] = narrowest(draft.tokens.starts, draft.tokens.items.size());
  tensors["duplicates"] = narrowest(draft.duplicates, draft.posts());
  add_postings(tensors, draft, inversion);
  add_strings(tensors, "words", in_memory(words.bytes), in_memory(words.starts));
  add_strings(tensors, "texts", draft.texts.items, draft.texts.starts);
  if (settings.has_ids()) add_strings(tensors, "ids", draft.ids.items, draft.ids.starts);
  if (settings.has_times()) add_times(tensors, draft, settings.time_format, summary);
  for (std::size_t column = 0; column < draft.columns.size(); ++column) {
    const SortedStrings& values = sorted[column + 1];
    add_strings(tensors, column_key(column), in_memory(values.bytes), in_memory(values.starts));
    tensors[column_key(column) + ".codes"] =
        narrowest(draft.columns[column].codes, values.places.size() - 1,
                  [&values](std::uint32_t code) { return values.places[code]; });
  }
  const std::string names = store::join_lines(settings.names);
  tensors["dictionary"] = unchanged(in_memory(names));
  set.metadata = metadata_of(settings, summary);

  held += inversion.word_posts.size() * sizeof(std::uint32_t);
  const unsigned threads = budget.threads_for(store::block_bytes, held);
  budget.claim(held + threads * store::block_bytes);
  const store::FileSummary file = store::write_tensors(path, index_format, set, threads);
  summary.file_bytes = file.size_bytes;
  summary.digest = file.digest;
  return summary;
}

}  // namespace equirun::terms
