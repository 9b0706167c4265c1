#include <equirun/topics.hpp>

#include <fmt/format.h>

#include <unordered_set>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/data/io/text_file.hpp"
#include "lib/data/text/stemmer.hpp"
#include "lib/data/text/tokenizer.hpp"

namespace equirun {

namespace {

/// Finds what people type among a corpus's words.
class SeedFinder {
 public:
  explicit SeedFinder(const Corpus& corpus) {
    for (std::uint32_t word = 0; word < corpus.vocabulary_size; ++word) names_.insert(corpus.word_name(word));
    if (!corpus.filter.stemmer.empty()) stemmer_.emplace(corpus.filter.stemmer);
  }

  /// Tries the text as typed, and then tokenised and stemmed like the corpus: as a phrase, or else word by word.
  std::vector<std::string> find(const std::string& typed) {
    if (names_.contains(typed)) return {typed};
    std::vector<std::string> words;
    for (const text::Word& word : tokenizer_.split(typed))
      words.emplace_back(stemmer_ ? stemmer_->stem(word.text) : word.text);
    if (const std::string phrase = fmt::format("{}", fmt::join(words, "_")); names_.contains(phrase))
      return {phrase};
    std::erase_if(words, [&](const std::string& word) { return !names_.contains(word); });
    return words;
  }

 private:
  std::unordered_set<std::string> names_;
  text::Tokenizer tokenizer_;
  std::optional<text::Stemmer> stemmer_;
};

/// One topic's words, as they were typed.
struct TypedSeeds {
  io::Place place;
  std::vector<std::string> words;
};

/// Skips unknown words, with one warning at `whole`. Throws InputError if a topic is left with none.
std::vector<std::vector<std::string>> match_seeds(const std::vector<TypedSeeds>& typed, const Corpus& corpus,
                                                  io::Place whole, const Warn& warn, io::Warnings& warnings) {
  SeedFinder finder(corpus);
  std::vector<std::vector<std::string>> seeds;
  std::vector<std::string> missing;
  for (const auto& [place, given] : typed) {
    std::vector<std::string>& words = seeds.emplace_back();
    for (const std::string& word : given) {
      const std::vector<std::string> found = finder.find(word);
      if (found.empty()) missing.push_back(io::excerpt(word));
      words.insert(words.end(), found.begin(), found.end());
    }
    if (words.empty() && !given.empty())
      io::reject_at(place, "none of these seed words is in the vocabulary, such as {}",
                    io::excerpt(given[0]));
  }
  if (!missing.empty())
    warnings.add(whole, fmt::format("skipped seed words that are not in the vocabulary: {}",
                                    fmt::join(missing, ", ")));
  warnings.report(warn);
  return seeds;
}

}  // namespace

std::vector<std::vector<std::string>> find_seed_words(const std::vector<std::vector<std::string>>& typed,
                                                      const Corpus& corpus, const Warn& warn) {
  const io::Place place{"seed_words"};
  std::vector<TypedSeeds> placed;
  placed.reserve(typed.size());
  for (const std::vector<std::string>& words : typed) placed.push_back({place, words});
  io::Warnings warnings;
  return match_seeds(placed, corpus, place, warn, warnings);
}

std::vector<std::vector<std::string>> read_seed_words(const std::string& path, const Corpus& corpus,
                                                      const Warn& warn) {
  io::Warnings warnings;
  std::string text = io::read_side_file(path, "auto", warnings);
  for (const std::string_view separator : {"，", "、", "；", "\u3000", "\u00a0"}) {
    for (std::size_t at = text.find(separator); at != std::string::npos; at = text.find(separator, at))
      text.replace(at, separator.size(), separator.size(), ' ');
  }
  std::vector<TypedSeeds> typed;
  std::uint64_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = io::trim(io::take_until(rest, '\n'));
    TypedSeeds seeds{{path, ++number}};
    if (line.starts_with('#')) continue;
    while (!line.empty()) {
      const std::string_view word = line.substr(0, line.find_first_of(" \t,;\""));
      line.remove_prefix(std::min(word.size() + 1, line.size()));
      if (!word.empty()) seeds.words.emplace_back(word);
    }
    if (!seeds.words.empty()) typed.push_back(std::move(seeds));
  }
  if (typed.empty()) io::reject_at({path}, "has no seed words");
  return match_seeds(typed, corpus, {path}, warn, warnings);
}

}  // namespace equirun
