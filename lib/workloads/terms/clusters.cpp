// What needs only the results: names, links and the digest.
#include <fmt/format.h>

#include <array>
#include <equirun/hot_terms.hpp>
#include <set>

#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"

namespace equirun {

namespace {

constexpr std::array<std::string_view, 4> rank_names{"documents", "count", "significance", "rising"};
constexpr std::array<std::string_view, 3> method_names{"auto", "sort", "count"};

std::size_t place_of(std::string_view name, std::span<const std::string_view> names, std::string_view flag) {
  const auto found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "{} takes {}, not {}", flag, fmt::join(names, "|"), io::excerpt(name));
  return found - names.begin();
}

}  // namespace

std::string_view to_string(TermRank rank) {
  return rank_names.at(static_cast<std::size_t>(rank));
}

std::string_view to_string(TermMethod method) {
  return method_names.at(static_cast<std::size_t>(method));
}

TermRank parse_term_rank(std::string_view name) {
  return static_cast<TermRank>(place_of(name, rank_names, OPTION("rank")));
}

TermMethod parse_term_method(std::string_view name) {
  return static_cast<TermMethod>(place_of(name, method_names, OPTION("method")));
}

std::vector<ClusterLink> link_clusters(std::span<const HotTerms> clusters) {
  std::vector<std::set<std::string_view>> members(clusters.size());
  for (std::size_t index = 0; index < clusters.size(); ++index) {
    for (const HotTerm& term : clusters[index].terms) members[index].insert(term.term);
  }
  std::vector<ClusterLink> links;
  for (std::size_t first = 0; first < clusters.size(); ++first) {
    for (std::size_t second = first + 1; second < clusters.size(); ++second) {
      for (const HotTerm& term : clusters[first].terms) {
        if (members[second].contains(term.term))
          links.push_back({first, second, term.term,
                           narrow_query({clusters[first].query, clusters[second].query}, term.term)});
      }
    }
  }
  return links;
}

std::string clusters_digest(std::span<const HotTerms> clusters) {
  std::vector<std::uint64_t> numbers;
  std::string texts;
  for (const HotTerms& cluster : clusters) {
    numbers.insert(numbers.end(), {cluster.matches, cluster.terms.size()});
    for (const HotTerm& term : cluster.terms) {
      numbers.insert(numbers.end(), {term.term.size(), term.documents, term.count, term.baseline_documents,
                                     term.examples.size()});
      numbers.insert(numbers.end(), term.examples.begin(), term.examples.end());
      texts += term.term;
    }
  }
  return digest_of(numbers, texts);
}

}  // namespace equirun
