#include "lib/workloads/terms/match.hpp"

#include <algorithm>

#include "lib/base/parallel.hpp"

namespace equirun::terms {

namespace {

using Bits = std::vector<std::uint64_t>;

std::vector<std::uint32_t> accepted_words(const IndexData& data, const QueryWord& word) {
  const store::Strings& words = data.words;
  std::vector<std::uint32_t> ids;
  // The words are sorted, so this word and all that start with it are adjacent.
  for (std::size_t id = words.lower_bound(word.text); id < words.size() && word.accepts(words[id]); ++id)
    ids.push_back(narrow<std::uint32_t>(id));
  if (!word.may_end_a_bigram) return ids;

  // Finds the bigrams that end with this character. Its last byte is far rarer than its first, so search for that.
  const std::size_t size = word.text.size();
  for (std::size_t end = size - 1;
       (end = words.bytes.find(word.text.back(), end)) != std::string_view::npos;) {
    if (words.bytes.substr(++end - size, size) != word.text) continue;
    words.starts.visit([&](auto starts) {
      const auto next = std::lower_bound(starts.begin(), starts.end(), end);
      if (*next == end) ids.push_back(narrow<std::uint32_t>(next - starts.begin() - 1));
    });
  }
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

/// A query whose words are resolved to the ids of one index.
class Matcher {
 public:
  Matcher(const IndexData& data, const Query& query)
      : data_(data), kind_(query.kind), pattern_(data, query.phrase) {
    for (const Query& part : query.parts) parts_.emplace_back(data, part);
    if (!query.name.empty()) name_ = data.words.find(query.name);
    reads_posts_ = (!name_ && query.phrase.size() > 1) || std::ranges::any_of(parts_, &Matcher::reads_posts_);
  }

  [[nodiscard]] bool reads_posts() const { return reads_posts_; }

  /// Clears the bits of the segment's posts that do not match.
  void narrow(std::size_t segment, std::span<std::uint64_t> bits) const {
    if (std::ranges::all_of(bits, [](std::uint64_t word) { return word == 0; })) return;
    if (kind_ == Query::Kind::phrase) return narrow_to_phrase(segment, bits);
    if (kind_ == Query::Kind::all_of)
      return for_each_part([&](const Matcher& part) { part.narrow(segment, bits); });

    Bits unmatched(bits.begin(), bits.end());
    for_each_part([&](const Matcher& part) {
      Bits found = unmatched;
      part.narrow(segment, found);
      for (std::size_t word = 0; word < bits.size(); ++word) unmatched[word] &= ~found[word];
    });
    const std::uint64_t flip = kind_ == Query::Kind::any_of ? ~std::uint64_t{0} : 0;
    for (std::size_t word = 0; word < bits.size(); ++word) bits[word] &= unmatched[word] ^ flip;
  }

 private:
  /// Parts that the postings alone can decide go first, which leaves fewer posts to read.
  template <class Visit>
  void for_each_part(const Visit& visit) const {
    for (const bool reading : {false, true}) {
      for (const Matcher& part : parts_) {
        if (part.reads_posts_ == reading) visit(part);
      }
    }
  }

  void narrow_to_phrase(std::size_t segment, std::span<std::uint64_t> bits) const {
    if (pattern_.choices().empty()) std::ranges::fill(bits, 0);
    const auto keep_holders = [&](std::span<const std::uint32_t> words) {
      Bits holders(bits.size());
      data_.postings.mark(segment, words, holders);
      for (std::size_t word = 0; word < bits.size(); ++word) bits[word] &= holders[word];
    };
    if (name_) return keep_holders({&*name_, 1});
    std::ranges::for_each(pattern_.choices(), keep_holders);
    if (!reads_posts_) return;
    const std::size_t first = data_.postings.segment_starts[segment];
    // Prefetching all the posts first lets the cache misses overlap.
    for_each_bit(bits, first,
                 [&](std::size_t post) { __builtin_prefetch(data_.collection.post(post).data()); });
    for_each_bit(bits, 0, [&](std::size_t post) {
      if (pattern_.occurrences(data_.collection.post(first + post)) == 0)
        bits[post / 64] &= ~(std::uint64_t{1} << post % 64);
    });
  }

  const IndexData& data_;
  Query::Kind kind_;
  Pattern pattern_;
  std::optional<std::uint32_t> name_;
  std::vector<Matcher> parts_;
  bool reads_posts_ = false;
};

}  // namespace

Pattern::Pattern(const IndexData& data, const Phrase& phrase) {
  for (const QueryWord& word : phrase) {
    choices_.push_back(accepted_words(data, word));
    overlaps_.push_back(word.overlaps);
  }
}

bool Pattern::fits(std::size_t place, std::uint32_t token) const {
  const std::vector<std::uint32_t>& words = choices_[place];
  const bool accepted = words.size() == 1 ? words.front() == TOKEN_WORD(token)
                                          : std::binary_search(words.begin(), words.end(), TOKEN_WORD(token));
  return accepted && (token & TOKEN_NAME) == 0 &&
         (place == 0 || overlaps_[place] == ((token & TOKEN_OVERLAPS) != 0));
}

std::size_t Pattern::occurrences(std::span<const std::uint32_t> tokens) const {
  if (choices_.empty() || choices_.front().empty()) return 0;
  std::size_t found = 0;
  const std::uint32_t least = choices_.front().front();
  const std::uint32_t span = choices_.front().back() - least;
  for (std::size_t first = 0; first < tokens.size(); ++first) {
    if (TOKEN_WORD(tokens[first]) - least > span || !fits(0, tokens[first])) continue;
    std::size_t place = 1;
    std::size_t last = first;
    while (place < choices_.size() && ++last < tokens.size()) {
      if ((tokens[last] & TOKEN_NAME) != 0) continue;
      if (!fits(place, tokens[last])) break;
      ++place;
    }
    if (place < choices_.size()) continue;
    ++found;
    first = last;
  }
  return found;
}

PostSet match(const IndexData& data, const Query& query, PostSet posts, unsigned threads) {
  const Matcher matcher(data, query);
  const Postings& postings = data.postings;
  // Starting a thread takes as long as searching many segments.
  const std::size_t worthwhile = 1 + postings.segments() / (matcher.reads_posts() ? 8 : 32);
  parallel_for(postings.segments(),
               narrow<unsigned>(std::min<std::size_t>(thread_count(threads), worthwhile)),
               [&](std::size_t segment, unsigned /*worker*/) {
                 const std::size_t first = postings.segment_starts[segment] / 64;
                 const std::size_t end = divide_up(postings.segment_starts[segment + 1], 64);
                 matcher.narrow(segment, std::span(posts.bits).subspan(first, end - first));
               });
  return posts;
}

std::vector<std::uint64_t> ExampleFinder::first_with(std::uint32_t word, std::size_t most) {
  const Collection& collection = data_.collection;
  const auto counts_it = [word](std::uint32_t token) {
    return TOKEN_WORD(token) == word && (token & TOKEN_UNCOUNTED) == 0;
  };
  std::vector<std::uint64_t> found;
  const auto wants_more_after = [&](std::size_t post) {
    if (std::ranges::any_of(collection.post(post), counts_it)) found.push_back(post);
    return found.size() < most;
  };
  // Scans whichever is shorter: the word's postings, or the tokens of the matching posts.
  if (collection.word_posts[word] <= collection.usual_tokens(count_)) {
    data_.postings.for_each_post(
        word, [&](std::size_t post) { return !matches_.contains(post) || wants_more_after(post); });
    return found;
  }
  if (listed_.empty())
    matches_.for_each([&](std::size_t post) { listed_.push_back(narrow<std::uint32_t>(post)); });
  for (const std::uint32_t post : listed_) {
    if (!wants_more_after(post)) break;
  }
  return found;
}

}  // namespace equirun::terms
