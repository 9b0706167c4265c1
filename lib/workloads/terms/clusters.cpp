// The links between clusters, and their digest.
#include <equirun/hot_terms.hpp>
#include <set>

#include "lib/base/digest.hpp"

namespace equirun {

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
