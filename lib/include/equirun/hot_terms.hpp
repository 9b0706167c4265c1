#pragma once

#include <cstdint>
#include <equirun/post_query.hpp>
#include <equirun/report.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

enum class TermRank { documents, count, significance, rising };
/// Both give the same answer.
enum class TermMethod { automatic, sort, count };

std::string_view to_string(TermRank rank);
std::string_view to_string(TermMethod method);
/// The inverses. They throw InputError.
TermRank parse_term_rank(std::string_view name);
TermMethod parse_term_method(std::string_view name);

/// What holds for every query of a TermSearch.
struct SearchOptions {
  std::string stop_words = "auto";  ///< auto, a file, or none, which also lifts the default limits below.
  std::string extra_stop_words;
  std::optional<std::uint32_t> min_df;
  std::optional<double> max_df;
  /// Keeps the posts on the device if they fit. Otherwise each query sends the ones that match.
  bool resident = true;
  Warn warn;  ///< In place of the context's, for the lists of stop words.
};

OptionList options_of(SearchOptions& options);

struct HotOptions {
  PostFilter filter;
  TermRank rank = TermRank::documents;
  TermMethod method = TermMethod::automatic;
  std::uint32_t top = 30;
  double min_share = 0;
  std::uint32_t examples = 3;  ///< Posts to name for each term.
  bool phrases = false;

  /// Throws InputError.
  void validate() const;
};

/// All but the filter, which a PostSelection describes.
OptionList options_of(HotOptions& options);

struct HotTerm {
  std::string term;
  std::uint64_t documents = 0;  ///< Matching posts that hold it.
  std::uint64_t count = 0;      ///< Its occurrences in those.
  double share = 0;             ///< Of the matching posts.
  /// Posts that hold it in the whole index; for TermRank::rising, among the previous period's matches.
  std::uint64_t baseline_documents = 0;
  double score = 0;                     ///< What it was ranked by.
  bool in_query = false;                ///< It only repeats words of the query.
  std::vector<std::uint64_t> examples;  ///< The first matching posts that hold it, for TermIndex::post.

  bool operator==(const HotTerm&) const = default;
};

/// What rising terms compare: `from` to `to`, and the time of the same length before it.
struct RisingPeriods {
  std::int64_t previous_from = 0;
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::uint64_t previous_matches = 0;
};

/// One query's cluster.
struct HotTerms {
  std::string query;
  std::uint64_t matches = 0;
  std::vector<HotTerm> terms;  ///< By rank; ties by the term's bytes.
  std::optional<RisingPeriods> periods;
  std::vector<std::string> warnings;
  TermRank rank = TermRank::documents;

  // How it was computed, which changes nothing above.
  TermMethod method = TermMethod::automatic;
  std::size_t pieces = 0;
};

/// Answers queries on one index. For one thread at a time.
class TermSearch {
 public:
  /// It keeps a copy of the context, whose devices must outlive it.
  TermSearch(const Context& context, const TermIndex& index, const SearchOptions& options = {});
  TermSearch(TermSearch&&) noexcept;
  TermSearch& operator=(TermSearch&&) noexcept;
  ~TermSearch();

  /// An empty query matches every post. Throws QueryError, InputError or DeviceError, and stays usable.
  [[nodiscard]] HotTerms hot(const std::string& query, const HotOptions& options = {});
  /// A cluster for each query, or without any, one of all posts. The context gets each of their warnings once.
  [[nodiscard]] std::vector<HotTerms> clusters(std::vector<std::string> queries,
                                               const HotOptions& options = {});

  /// Whether the posts are on the device.
  [[nodiscard]] bool resident() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A term that two clusters share.
struct ClusterLink {
  std::size_t first = 0;
  std::size_t second = 0;
  std::string term;
  std::string query;  ///< For the posts of both that hold it.
};

/// By pair of clusters, and then in the first one's order.
std::vector<ClusterLink> link_clusters(std::span<const HotTerms> clusters);

/// Of the matches, and the terms with their numbers and examples.
std::string clusters_digest(std::span<const HotTerms> clusters);

/// One or more clusters, and their links. Without `all_examples`, the text has a snippet of each term's first post.
Summary describe(const TermIndex& index, std::span<const HotTerms> clusters, bool all_examples = false);

}  // namespace equirun
#pragma GCC visibility pop
