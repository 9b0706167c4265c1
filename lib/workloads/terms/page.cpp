// The explorer's files, and the JSON that its page asks for.
#include <algorithm>
#include <equirun/explorer.hpp>
#include <numeric>

#include "lib/base/stop.hpp"
#include "lib/base/utf8.hpp"
#include "lib/report/page.hpp"
#include "lib/workloads/terms/browse/browse.hpp"
#include "lib/workloads/terms/index_data.hpp"
#include "lib/workloads/terms/report.hpp"

namespace equirun::explorer {

namespace {

using report::Json;

constexpr std::size_t max_text_bytes = 4000;
constexpr std::size_t max_value_bytes = 200;
constexpr std::size_t max_listed_values = 200;

std::string shortened(std::string_view text, std::size_t most_bytes) {
  return text.size() <= most_bytes ? std::string(text)
                                   : fmt::format("{}…", io::whole_characters(text.substr(0, most_bytes)));
}

/// A post of bounded size. A long one is cut down to the part from just before its first mark.
Json bounded_post(const TermIndex& index, std::uint64_t post, const std::vector<TextRange>* marks = nullptr) {
  Json object = terms::post_json(index, post);
  const auto shorten = [](Json& value) { value = shortened(value.get<std::string_view>(), max_value_bytes); };
  shorten(object["id"]);
  if (object.contains("columns")) std::ranges::for_each(object["columns"], shorten);

  const std::string_view whole = index.data().texts[post];
  std::size_t start = 0;
  if (whole.size() > max_text_bytes) {
    constexpr std::size_t lead = max_text_bytes / 4;
    if (marks != nullptr && !marks->empty() && marks->front().start > lead)
      start = io::whole_characters(whole.substr(0, marks->front().start - lead)).size();
    object["text"] = (start > 0 ? "…" : "") + shortened(whole.substr(start), max_text_bytes);
    object["truncated"] = true;
  }
  if (marks == nullptr) return object;

  const std::string_view shown = io::whole_characters(whole.substr(start, max_text_bytes));
  std::size_t bytes = 0;
  std::size_t characters = start > 0 ? 1 : 0;
  const auto advance_to = [&](std::size_t offset) {
    const std::size_t passed = std::exchange(bytes, std::min(offset - start, shown.size()));
    return characters += io::count_characters(shown.substr(passed, bytes - passed));
  };
  object["marks"] = Json::array();
  for (const TextRange& mark : *marks) {
    if (mark.start - start < shown.size())
      object["marks"].push_back({advance_to(mark.start), advance_to(mark.end)});
  }
  return object;
}

/// The commonest values, for the page's filters.
Json column_values(const terms::StoredColumn& column) {
  std::vector<std::uint64_t> posts(column.values.size());
  column.codes.visit([&](auto codes) {
    for (const std::uint64_t code : codes) ++posts[code];
  });
  std::vector<std::size_t> codes(posts.size());
  std::iota(codes.begin(), codes.end(), 0);
  std::erase_if(codes, [&](std::size_t code) { return column.values[code].size() > max_value_bytes; });
  const std::size_t listed = std::min(codes.size(), max_listed_values);
  std::ranges::partial_sort(codes, codes.begin() + listed, {},
                            [&](std::size_t code) { return std::pair(~posts[code], code); });
  Json commonest = Json::array();
  for (const std::size_t code : std::span(codes).first(listed))
    commonest.push_back({{"value", column.values[code]}, {"posts", posts[code]}});
  return {{"distinct", posts.size()}, {"commonest", std::move(commonest)}};
}

}  // namespace

std::string index_json(const TermIndex& index) {
  Json object = Json::parse(describe(index.summary()).json);
  object["values"] = Json::object();
  for (const terms::StoredColumn& column : index.data().columns)
    object["values"][column.name] = column_values(column);
  return report::json_text(object);
}

std::string hot_json(const TermIndex& index, std::span<const HotTerms> clusters, double seconds) {
  Json object{{"seconds", {{"compute", seconds}}}};
  terms::add_clusters(object, index, clusters,
                      [](const TermIndex& posts, std::uint64_t post) { return bounded_post(posts, post); });
  return report::json_text(object);
}

std::string timeline_json(const TermIndex& index, std::span<const std::string> queries,
                          const PostFilter& filter, const HostContext& context) {
  const StopScope stoppable(context);
  Timeline timeline;
  Json series = Json::array();
  for (const std::string& query : queries) {
    timeline = post_timeline(index, query, {.filter = filter, .threads = context.threads});
    series.push_back({{"query", query}, {"counts", timeline.counts}});
  }
  Json edges = Json::array();
  for (const std::int64_t edge : timeline.edges) edges.push_back(index.format_time(edge));
  return report::json_text(
      {{"unit", timeline.unit}, {"edges", std::move(edges)}, {"series", std::move(series)}});
}

std::string posts_json(const TermIndex& index, const std::string& query, const PostFilter& filter,
                       std::uint64_t offset, std::size_t limit, const HostContext& context) {
  const StopScope stoppable(context);
  const PostPage page = find_posts(index, query, {filter, offset, limit, context.threads});
  Json posts = Json::array();
  for (const auto& [post, marks] : page.posts) posts.push_back(bounded_post(index, post, &marks));
  return report::json_text(
      {{"query", query}, {"matches", page.matches}, {"offset", offset}, {"posts", std::move(posts)}});
}

std::optional<std::string_view> page_file(std::string_view path) {
  const bool in_kit = path.starts_with("/kit/") && (path.ends_with(".js") || path.ends_with(".css"));
  if (path == "/") path = "/index.html";
  for (const auto& [name, text] : in_kit ? report::page_files() : terms::page_files()) {
    if (path == fmt::format("{}/{}", in_kit ? "/kit" : "", name)) return text;
  }
  return std::nullopt;
}

}  // namespace equirun::explorer
