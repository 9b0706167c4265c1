// Hot terms, written for reading. It uses neither the postings nor the tokens' repeat flags.
#include <algorithm>
#include <map>

#include "lib/workloads/terms/counter.hpp"
#include "lib/workloads/terms/match.hpp"

namespace equirun::terms {

namespace {

bool matches(const IndexData& data, const Query& query, std::span<const std::uint32_t> stored) {
  const auto part_matches = [&](const Query& part) { return matches(data, part, stored); };
  switch (query.kind) {
    case Query::Kind::all_of:
      return std::ranges::all_of(query.parts, part_matches);
    case Query::Kind::any_of:
      return std::ranges::any_of(query.parts, part_matches);
    case Query::Kind::negation:
      return !part_matches(query.parts.front());
    case Query::Kind::phrase:
      break;
  }
  if (!query.name.empty() && data.words.find(query.name))
    return std::ranges::any_of(
        stored, [&](std::uint32_t token) { return data.words[TOKEN_WORD(token)] == query.name; });
  std::vector<std::uint32_t> tokens(stored.begin(), stored.end());
  std::erase_if(tokens, [](std::uint32_t token) { return (token & TOKEN_NAME) != 0; });
  const auto fits = [&](std::uint32_t token, const QueryWord& word) {
    const bool first = &word == &query.phrase.front();
    return word.accepts(data.words[TOKEN_WORD(token)]) &&
           (first || word.overlaps == ((token & TOKEN_OVERLAPS) != 0));
  };
  return !query.phrase.empty() && std::search(tokens.begin(), tokens.end(), query.phrase.begin(),
                                              query.phrase.end(), fits) != tokens.end();
}

class ReferenceCounter : public Counter {
 public:
  ReferenceCounter(const Collection& collection, StopWords stop_words)
      : collection_(collection), stop_words_(std::move(stop_words)) {}

  Counted hottest(const CountRequest& request) override {
    std::map<std::uint32_t, Uses> previous;
    if (request.previous != nullptr) previous = uses_in(*request.previous);
    Counted counted{.pieces = 1};
    for (auto& [word, uses] : uses_in(request.matches)) {
      const std::uint64_t in_all = collection_.word_posts[word];
      if (in_all < stop_words_.least_posts || std::ranges::binary_search(stop_words_.listed, word)) continue;
      const TermNumbers numbers{uses.posts.size(), uses.count,
                                request.previous != nullptr ? previous[word].posts.size() : in_all};
      uses.posts.resize(std::min(uses.posts.size(), request.examples));
      if (request.ranking.admits(numbers)) counted.words.push_back({word, numbers, uses.posts});
    }
    keep_best(counted.words, request.ranking, request.wanted);
    return counted;
  }

  std::vector<std::uint32_t> count_pairs(const PostSet& matches,
                                         std::span<const std::uint32_t> words) override {
    std::vector<std::uint32_t> pairs(words.size() * words.size());
    const auto place_of = [&](std::uint32_t token) -> std::size_t {
      return (token & (TOKEN_UNCOUNTED | TOKEN_NAME)) != 0
                 ? words.size()
                 : std::ranges::find(words, TOKEN_WORD(token)) - words.begin();
    };
    matches.for_each([&](std::size_t post) {
      std::size_t before = words.size();
      for (const std::uint32_t token : collection_.post(post)) {
        const std::size_t place = place_of(token);
        if (before < words.size() && place < words.size()) ++pairs[before * words.size() + place];
        before = place;
      }
    });
    return pairs;
  }

  [[nodiscard]] bool resident() const override { return false; }

 private:
  struct Uses {
    std::uint64_t count = 0;
    std::vector<std::uint64_t> posts;
  };

  [[nodiscard]] std::map<std::uint32_t, Uses> uses_in(const PostSet& posts) const {
    std::map<std::uint32_t, Uses> all;
    posts.for_each([&](std::size_t post) {
      for (const std::uint32_t token : collection_.post(post)) {
        if ((token & TOKEN_UNCOUNTED) != 0) continue;
        Uses& uses = all[TOKEN_WORD(token)];
        ++uses.count;
        if (uses.posts.empty() || uses.posts.back() != post) uses.posts.push_back(post);
      }
    });
    return all;
  }

  Collection collection_;
  StopWords stop_words_;
};

}  // namespace

PostSet reference_match(const IndexData& data, const Query& query, const PostSet& posts) {
  PostSet found = PostSet::none(data.collection.posts());
  posts.for_each([&](std::size_t post) {
    if (matches(data, query, data.collection.post(post))) found.insert(post);
  });
  return found;
}

std::unique_ptr<Counter> reference_counter(const Collection& collection, StopWords stop_words) {
  return std::make_unique<ReferenceCounter>(collection, std::move(stop_words));
}

}  // namespace equirun::terms
