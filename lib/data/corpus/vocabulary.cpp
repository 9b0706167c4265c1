#include "lib/data/corpus/vocabulary.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/data/corpus/count_formats.hpp"
#include "lib/data/corpus/rows.hpp"
#include "lib/data/corpus/windows.hpp"
#include "lib/data/text/lexicon.hpp"

struct equirun::KnownWords::Index {
  explicit Index(std::span<const std::string> names) {
    for (std::uint32_t word = 0; word < names.size(); ++word) {
      if (lexicon.intern(names[word]) == first_index.size()) first_index.push_back(word);
    }
  }

  text::Lexicon lexicon;
  std::vector<std::uint32_t> first_index;  ///< Of each distinct name.
};

void equirun::KnownWords::make_index() {
  index = std::make_shared<Index>(words);
}

namespace equirun::corpus {
namespace {

std::vector<std::uint32_t> document_frequencies(const Corpus& corpus, std::size_t words, unsigned threads) {
  const std::size_t parts = std::clamp<std::size_t>(corpus.pairs.size() / (8 * words + 65536), 1, threads);
  std::vector<std::vector<std::uint32_t>> frequencies(parts, std::vector<std::uint32_t>(words));
  for_each_row_in_parts(corpus.offsets, corpus.pairs, parts,
                        [&](std::size_t part, std::size_t /*document*/, std::span<const Pair> row) {
                          for (const Pair pair : row) ++frequencies[part][pair.word];
                        });
  return add_up(std::move(frequencies));
}

/// Each name's index among the known words, or dropped_word.
std::vector<std::uint32_t> find_known(std::span<const std::string_view> names, const KnownWords& known) {
  const auto index = known.index ? known.index : std::make_shared<KnownWords::Index>(known.words);
  const auto& [lexicon, first_index] = *index;
  std::vector<std::uint32_t> ids(names.size());
  lexicon.find(names, ids);
  for (std::uint32_t id = 0; id < ids.size(); ++id) {
    // A vocabulary file may repeat a name or leave one blank. Such words are told apart by their places alone.
    const bool in_place = id < known.words.size() && known.words[id] == names[id];
    const bool absent = ids[id] == text::Lexicon::absent || names[id].empty();
    ids[id] = in_place ? id : absent ? dropped_word : first_index[ids[id]];
  }
  return ids;
}

using WordNamer = std::function<std::string(std::uint32_t)>;

/// The model left such a word out on purpose, as it does a stop word.
bool was_too_common(const WordFilter& filter, std::string_view word) {
  return std::binary_search(filter.common_words.begin(), filter.common_words.end(), word);
}

UnknownWords count_unknown(const Corpus& corpus, std::span<const std::uint32_t> new_ids,
                           const WordNamer& name) {
  std::vector<std::uint64_t> tokens(new_ids.size());
  corpus.pairs.for_each_piece([&](std::span<const Pair> piece) {
    for (const Pair pair : piece) tokens[pair.word] += pair.count;
  });
  UnknownWords unknown;
  std::vector<std::pair<std::uint64_t, std::string>> ranking;
  constexpr std::size_t listed = 10;
  for (std::uint32_t id = 0; id < new_ids.size(); ++id) {
    if (new_ids[id] != dropped_word || tokens[id] == 0 || was_too_common(corpus.filter, name(id))) continue;
    ++unknown.words;
    unknown.tokens += tokens[id];
    if (ranking.size() == listed && tokens[id] < ranking.back().first) continue;
    std::pair entry(tokens[id], name(id));
    const auto place = std::ranges::find_if(ranking, [&](const auto& other) {
      return other.first != entry.first ? other.first < entry.first : other.second > entry.second;
    });
    ranking.insert(place, std::move(entry));
    if (ranking.size() > listed) ranking.pop_back();
  }
  for (auto& [count, word] : ranking) unknown.commonest.push_back(std::move(word));
  return unknown;
}

/// Renumbers the pairs of a corpus that has been given the known vocabulary, with any additions.
void renumber_as_known(Corpus& corpus, std::span<const std::uint32_t> new_ids, const KnownWords& known,
                       const WordNamer& name, std::string_view path, unsigned threads) {
  if (corpus.vocabulary_size > Corpus::max_words)
    io::reject_at({path}, "would bring the model beyond the limit of {} words", Corpus::max_words);
  corpus.unknown = count_unknown(corpus, new_ids, name);
  corpus.first_word_id = known.first_word_id;
  tidy_rows(corpus, path, threads, new_ids);
  if (!corpus.pairs.empty()) return;
  const std::vector<std::string>& commonest = corpus.unknown.commonest;
  const std::string listed =
      io::excerpt_list(std::min<std::size_t>(commonest.size(), 5), 5,
                       [&](std::size_t index) -> std::string_view { return commonest[index]; });
  throw NoWords(
      {path},
      fmt::format("has no word that the model knows{}{}",
                  known.grow ? ", and no new one within " OPTION("min_df") " and " OPTION("max_df") : "",
                  commonest.empty() ? "" : "; its commonest are " + listed),
      corpus.documents());
}

}  // namespace

FrequencyLimits frequency_limits(const ReadOptions& options, std::size_t documents) {
  FrequencyLimits usual{default_min_df(documents), default_max_df(documents)};
  if (options.known) {
    const WordFilter& stored = options.known->filter;
    usual.min_df = std::min(usual.min_df, stored.min_df);
    // In a handful of documents, any word may be in most.
    if (usual.max_df < 1) usual.max_df = stored.max_df;
  }
  return {options.min_df.value_or(usual.min_df), options.max_df.value_or(usual.max_df)};
}

void choose_vocabulary(Corpus& corpus, std::span<const std::string_view> names, FrequencyLimits limits,
                       const std::optional<KnownWords>& known, std::string_view path, unsigned threads) {
  std::vector<std::uint32_t> new_ids =
      known ? find_known(names, *known) : std::vector<std::uint32_t>(names.size(), dropped_word);
  std::vector<std::uint32_t> added;
  std::size_t too_rare = 0;
  std::vector<std::string> too_common;
  if (!known || known->grow) {
    const std::vector<std::uint32_t> frequencies =
        document_frequencies(corpus, names.size(), thread_count(threads));
    for (std::uint32_t id = 0; id < names.size(); ++id) {
      if (frequencies[id] == 0 || new_ids[id] != dropped_word || was_too_common(corpus.filter, names[id]))
        continue;
      if (limits.too_rare(frequencies[id])) {
        ++too_rare;
      } else if (limits.too_common(frequencies[id], corpus.documents())) {
        too_common.emplace_back(names[id]);
      } else {
        added.push_back(id);
      }
    }
  }
  std::ranges::stable_sort(added, {}, [&](std::uint32_t id) { return names[id]; });

  const bool unnamed = known && known->index && !known->grow;
  corpus.words = known && !unnamed ? known->words : std::vector<std::string>();
  for (const std::uint32_t id : added) {
    new_ids[id] = static_cast<std::uint32_t>(corpus.words.size());
    corpus.words.emplace_back(names[id]);
  }
  corpus.vocabulary_size = static_cast<std::uint32_t>(unnamed ? known->words.size() : corpus.words.size());
  if (known) {
    const auto name = [&](std::uint32_t id) { return std::string(names[id]); };
    return renumber_as_known(corpus, new_ids, *known, name, path, threads);
  }
  if (added.empty()) {
    io::reject_at({path},
                  "no word is left: " OPTION("min_df={}") " drops {} and " OPTION(
                      "max_df={}") " drops {}; try " OPTION("min_df=1") " and " OPTION("max_df=1.0"),
                  limits.min_df, too_rare, limits.max_df, too_common.size());
  }
  std::ranges::sort(too_common);
  corpus.filter.common_words = std::move(too_common);
  corpus.filter.min_df = limits.min_df;
  corpus.filter.max_df = limits.max_df;
  tidy_rows(corpus, path, threads, new_ids);
}

void adopt_vocabulary(Corpus& counts, const KnownWords& known, std::string_view path, unsigned threads) {
  counts.filter = known.filter;
  if (!counts.words.empty()) {
    const std::vector<std::string> words = std::move(counts.words);
    const std::vector<std::string_view> names(words.begin(), words.end());
    return choose_vocabulary(counts, names, {}, known, path, threads);
  }
  const auto name = [first = counts.first_word_id](std::uint32_t id) { return std::to_string(id + first); };
  std::vector<std::uint32_t> new_ids(counts.vocabulary_size, dropped_word);
  counts.vocabulary_size = std::max(known.vocabulary_size, known.grow ? counts.vocabulary_size : 0);
  std::iota(new_ids.data(), new_ids.data() + std::min<std::size_t>(new_ids.size(), counts.vocabulary_size),
            0);
  if (!known.index || known.grow) counts.words = known.words;
  for (std::uint32_t id = known.vocabulary_size; !known.words.empty() && id < counts.vocabulary_size; ++id)
    counts.words.push_back(name(id));
  renumber_as_known(counts, new_ids, known, name, path, threads);
}

WordList read_word_list(io::TextFile file) {
  std::vector<std::string> words;
  for (io::Chunk chunk; file.read(chunk);) {
    for (std::string_view rest = chunk.text; !rest.empty();)
      words.emplace_back(io::trim(io::take_until(rest, '\n')));
    if (words.size() > Corpus::max_words) {
      io::reject_at({file.path()}, "has more words than the limit of {}", Corpus::max_words);
    }
  }
  while (!words.empty() && words.back().empty()) words.pop_back();
  if (words.empty()) io::reject_at({file.path()}, "the vocabulary is empty");
  text::Lexicon seen;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::uint32_t distinct = seen.size();
    if (words[index].empty()) {
      file.warnings().add({file.path(), index + 1}, "a blank line leaves a word unnamed");
    } else if (seen.intern(words[index]) < distinct) {
      file.warnings().add({file.path(), index + 1}, "repeats an earlier word; each keeps its own id");
    }
  }
  return {file.path(), std::move(words)};
}

}  // namespace equirun::corpus
