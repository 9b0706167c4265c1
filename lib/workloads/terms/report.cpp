// An index and its hot terms, as tables for people and as JSON.
#include "lib/workloads/terms/report.hpp"

#include <algorithm>
#include <equirun/hot_terms.hpp>
#include <set>

#include "lib/base/ascii.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/io/time_zone.hpp"

namespace equirun {

namespace {

using report::Json;
using report::Writer;

Json cluster_json(const TermIndex& index, const HotTerms& cluster, terms::PostJson example) {
  Json object{{"query", cluster.query},
              {"matches", cluster.matches},
              {"method", to_string(cluster.method)},
              {"pieces", cluster.pieces}};
  if (const auto& periods = cluster.periods) {
    object["periods"] = {{"previous_from", index.format_time(periods->previous_from)},
                         {"from", index.format_time(periods->from)},
                         {"to", index.format_time(periods->to)},
                         {"previous_matches", periods->previous_matches}};
  }
  object["warnings"] = cluster.warnings;
  Json terms = Json::array();
  for (const HotTerm& term : cluster.terms) {
    Json examples = Json::array();
    for (const std::uint64_t post : term.examples) examples.push_back(example(index, post));
    terms.push_back({{"term", term.term},
                     {"documents", term.documents},
                     {"count", term.count},
                     {"share", term.share},
                     {"baseline_documents", term.baseline_documents},
                     {"score", term.score},
                     {"in_query", term.in_query},
                     {"examples", std::move(examples)}});
  }
  object["terms"] = std::move(terms);
  return object;
}

std::string percent(std::uint64_t part, std::uint64_t whole) {
  const double share = whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
  return fmt::format("{:.{}f}%", share, share > 0 && share < 1 ? 2 : 1);
}

std::string one_line(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return io::printable(text);
}

/// About `width` columns of `text`, from a little before the term if it is written there as it is counted.
std::string snippet(std::string_view text, std::string_view term, std::size_t width) {
  const std::size_t found = io::to_lower(text).find(term);
  const auto drop_first = [](std::string_view& from) { from.remove_prefix(io::first_character(from).size); };
  const std::string_view whole = text;
  if (found != std::string::npos && io::display_width(text.substr(0, found + term.size())) > width - 2) {
    std::string_view lead = whole.substr(0, found);
    while (lead.size() > 3 * width || io::display_width(lead) > width / 3) drop_first(lead);
    text.remove_prefix(found - lead.size());
  }
  std::string_view rest = text;
  while (!rest.empty() && io::display_width(text.substr(0, text.size() - rest.size())) < width - 2)
    drop_first(rest);
  return fmt::format("{}{}{}", text.size() < whole.size() ? "…" : "",
                     text.substr(0, text.size() - rest.size()), rest.empty() ? "" : "…");
}

std::string query_name(const HotTerms& cluster) {
  return io::trim(cluster.query).empty() ? "All posts" : one_line(cluster.query);
}

void print_cluster(Writer& out, const TermIndex& index, const HotTerms& cluster, bool all_examples) {
  const TermRank rank = cluster.rank;
  const std::uint64_t posts = index.summary().posts;
  out.print("{}: {} of {} posts match{}\n", query_name(cluster), grouped(cluster.matches), grouped(posts),
            cluster.pieces > 1 ? fmt::format(", counted in {} pieces", cluster.pieces) : "");
  if (const auto& periods = cluster.periods) {
    out.print("From {} to {}, against {} matches from {}\n", index.format_time(periods->from),
              index.format_time(periods->to), grouped(periods->previous_matches),
              index.format_time(periods->previous_from));
  }
  if (cluster.terms.empty()) return;

  const bool relative = rank == TermRank::significance || rank == TermRank::rising;
  std::vector<std::vector<std::string>> rows{{"term", "posts", "share", "count"}};
  if (relative) rows[0].emplace_back(rank == TermRank::rising ? "before" : "overall");
  if (!cluster.terms.front().examples.empty()) rows[0].emplace_back(all_examples ? "examples" : "example");
  for (const HotTerm& term : cluster.terms) {
    std::vector<std::string> row{io::printable(term.term), grouped(term.documents),
                                 percent(term.documents, cluster.matches), grouped(term.count)};
    if (relative)
      row.push_back(
          percent(term.baseline_documents, cluster.periods ? cluster.periods->previous_matches : posts));
    const std::size_t shown =
        all_examples ? term.examples.size() : std::min<std::size_t>(term.examples.size(), 1);
    if (shown == 0) rows.push_back(row);
    for (const std::uint64_t example : std::span(term.examples).first(shown)) {
      const Post post = index.post(example);
      rows.push_back(std::exchange(row, std::vector<std::string>(row.size())));
      rows.back().push_back(all_examples ? one_line(post.id + ": " + post.text)
                                         : snippet(one_line(post.text), term.term, 60));
    }
  }
  out.print("\n");
  out.table(relative ? "lrrrrl" : "lrrrl", rows);
}

void print_links(Writer& out, std::span<const HotTerms> clusters) {
  const std::vector<ClusterLink> links = link_clusters(clusters);
  out.print("\n{}", links.empty() ? "The queries share no hot term." : "Shared terms");
  for (std::size_t at = 0; at < links.size(); ++at) {
    const ClusterLink& link = links[at];
    if (at > 0 && links[at - 1].first == link.first && links[at - 1].second == link.second) {
      out.print(", {}", io::printable(link.term));
    } else {
      out.print("\n  {} + {}: {}", query_name(clusters[link.first]), query_name(clusters[link.second]),
                io::printable(link.term));
    }
  }
  out.print("\n");
}

}  // namespace

Json terms::post_json(const TermIndex& index, std::uint64_t post) {
  const Post stored = index.post(post);
  Json object{{"id", stored.id}, {"text", stored.text}};
  if (stored.time) object["time"] = index.format_time(*stored.time);
  for (std::size_t column = 0; column < stored.columns.size(); ++column)
    object["columns"][index.summary().columns[column]] = stored.columns[column];
  return object;
}

void terms::add_clusters(Json& object, const TermIndex& index, std::span<const HotTerms> clusters,
                         PostJson example) {
  require(!clusters.empty(), "there is no cluster to describe");
  object.update({{"digest", clusters_digest(clusters)},
                 {"posts", index.summary().posts},
                 {"rank", to_string(clusters[0].rank)}});
  object.update(cluster_json(index, clusters[0], example));
  if (clusters.size() == 1) return;
  for (const HotTerms& cluster : clusters)
    object["clusters"].push_back(cluster_json(index, cluster, example));
  object["links"] = Json::array();
  for (const ClusterLink& link : link_clusters(clusters))
    object["links"].push_back(
        {{"clusters", {link.first, link.second}}, {"term", link.term}, {"query", link.query}});
}

Summary describe(const TermIndex& index, std::span<const HotTerms> clusters, bool all_examples) {
  Writer out;
  terms::add_clusters(out.json, index, clusters, terms::post_json);
  for (const HotTerms& cluster : clusters) {
    if (&cluster != clusters.data()) out.print("\n");
    print_cluster(out, index, cluster, all_examples);
  }
  if (clusters.size() > 1) print_links(out, clusters);
  return out.summary();
}

Summary describe(const IndexSummary& index, const std::string& timing) {
  Writer out;
  const io::TimeZone zone(index.timezone);
  const auto time = [&](std::optional<std::int64_t> seconds) {
    return seconds ? Json(zone.format(*seconds)) : Json();
  };
  out.json.update({{"digest", index.digest},
                   {"posts", index.posts},
                   {"terms", index.terms},
                   {"vocabulary_size", index.vocabulary_size},
                   {"deduplicated", index.deduplicated},
                   {"duplicates_removed", index.duplicates_removed},
                   {"names", index.names},
                   {"columns", index.columns},
                   {"timezone", index.timezone},
                   {"first_time", time(index.first_time)},
                   {"last_time", time(index.last_time)},
                   {"file_bytes", index.file_bytes},
                   {"text_bytes", index.text_bytes},
                   {"bytes_per_term", index.bytes_per_term()}});

  std::vector<std::vector<std::string>> rows{{"Posts", grouped(index.posts)},
                                             {"Terms", grouped(index.terms)},
                                             {"Words", grouped(index.vocabulary_size) + " distinct"}};
  if (index.deduplicated) rows.push_back({"Duplicates", grouped(index.duplicates_removed) + " removed"});
  if (index.names > 0) rows.push_back({"Names", grouped(index.names) + " in the dictionary"});
  if (index.first_time && index.last_time) {
    rows.push_back({"Span", fmt::format("{} to {} ({})", zone.format(*index.first_time),
                                        zone.format(*index.last_time), index.timezone)});
  }
  if (!index.columns.empty())
    rows.push_back({"Columns", io::printable(fmt::format("{}", fmt::join(index.columns, ", ")))});
  rows.push_back({"Size", fmt::format("{}: {} of text, and {:.1f} bytes a term", size_text(index.file_bytes),
                                      size_text(index.text_bytes), index.bytes_per_term())});
  if (!timing.empty()) rows.push_back({"Time", timing});
  rows.push_back({"Digest", index.digest});
  out.table("ll", rows);
  return out.summary();
}

Summary terms::describe_file(const std::string& path, std::size_t /*top*/) {
  return describe(TermIndex(path).summary());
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
