#include "lib/workloads/terms/word_filter.hpp"

#include <algorithm>

#include "lib/data/text/stop_words.hpp"

namespace equirun::terms {

StopWords choose_stop_words(const IndexData& data, const SearchOptions& options) {
  const std::size_t posts = data.collection.posts();
  const bool limits = options.stop_words != "none";
  const double max_df = options.max_df.value_or(limits ? default_max_df(posts) : 1);
  require(max_df > 0 && max_df <= 1,
          OPTION("max_df") " {} must be a share of the posts, above 0 and at most 1", max_df);
  StopWords stop_words{.least_posts = options.min_df.value_or(limits ? default_min_df(posts) : 1)};

  io::Warnings warnings;
  for (const std::string& word :
       text::load_stop_words(options.stop_words, options.extra_stop_words, warnings)) {
    if (const auto id = data.words.find(word)) stop_words.listed.push_back(*id);
  }
  if (options.warn) warnings.report(options.warn);

  const bool particles = options.stop_words == "auto";
  for (std::uint32_t word = 0; word < data.collection.words(); ++word) {
    const std::uint64_t holders = data.collection.word_posts[word];
    if (holders < stop_words.least_posts) continue;
    if (static_cast<double>(holders) / static_cast<double>(posts) > max_df ||
        (particles && text::straddles_particle(data.words[word])))
      stop_words.listed.push_back(word);
  }
  std::ranges::sort(stop_words.listed);
  stop_words.listed.erase(std::unique(stop_words.listed.begin(), stop_words.listed.end()),
                          stop_words.listed.end());
  return stop_words;
}

}  // namespace equirun::terms
