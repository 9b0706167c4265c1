#include "tools/equirun/terms/api.hpp"

#include <algorithm>
#include <equirun/version.hpp>
#include <nlohmann/json.hpp>
#include <numeric>

#include "lib/base/arithmetic.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/utf8.hpp"
#include "lib/workloads/terms/browse/browse.hpp"
#include "lib/workloads/terms/index_data.hpp"
#include "tools/equirun/cli/flags.hpp"
#include "tools/equirun/terms/explorer/files.hpp"
#include "tools/equirun/terms/hot_report.hpp"
#include "tools/equirun/terms/index_report.hpp"

namespace equirun::cli {

namespace {

constexpr std::size_t max_queries = 8;
constexpr std::size_t max_conditions = 16;
constexpr std::size_t max_top = 200;
constexpr std::size_t max_examples = 10;
constexpr std::size_t max_examples_in_all = 5000;
constexpr std::size_t max_page = 100;
constexpr std::size_t max_text_bytes = 4000;
constexpr std::size_t max_value_bytes = 200;
constexpr std::size_t max_listed_values = 200;

/// A QueryError, with the query that it is about.
struct BadQuery {
  Json report;
};

/// Without any, the one query for all posts.
std::vector<std::string> read_queries(Parameters& parameters) {
  std::vector<std::string> queries = parameters.repeated("query", max_queries);
  if (queries.empty()) queries.emplace_back();
  for (std::size_t place = 0; place < queries.size(); ++place) {
    try {
      check_query(queries[place]);
    } catch (const QueryError& error) {
      throw BadQuery{{{"error", error.what()},
                      {"query", place},
                      {"position", io::count_characters(queries[place].substr(0, error.offset()))}}};
    }
  }
  return queries;
}

std::string shortened(std::string_view text, std::size_t most_bytes) {
  return text.size() <= most_bytes ? std::string(text)
                                   : fmt::format("{}…", io::whole_characters(text.substr(0, most_bytes)));
}

/// A post of bounded size. A long one is cut down to the part from just before its first mark.
Json bounded_post(const TermIndex& index, std::uint64_t post, const std::vector<TextRange>* marks = nullptr) {
  Json object = post_json(index, post);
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

Json describe(const TermIndex& index, Json object) {
  object["version"] = version();
  add_index(object, index.summary());
  object["values"] = Json::object();
  for (const terms::StoredColumn& column : index.data().columns)
    object["values"][column.name] = column_values(column);
  return object;
}

Reply explorer_file(std::string_view path) {
  for (const auto& [name, text] : explorer_files()) {
    if (path == "/" ? name != "index.html" : path != fmt::format("/{}", name)) continue;
    const char* type = name.ends_with(".js")    ? "text/javascript"
                       : name.ends_with(".css") ? "text/css"
                       : name.ends_with(".svg") ? "image/svg+xml"
                                                : "text/html";
    return {200, fmt::format("{}; charset=utf-8", type), std::string(text)};
  }
  return Reply::error(404, fmt::format("there is no route {}", io::excerpt(path)));
}

}  // namespace

Api::Api(TermIndex index, TermSearch search, Json about, unsigned threads)
    : index_(std::move(index)),
      description_(Reply::json(describe(index_, std::move(about)))),
      threads_(threads),
      search_(std::move(search)) {}

Reply Api::answer(std::string_view path, std::string_view encoded_parameters) {
  try {
    Parameters parameters(encoded_parameters);
    if (path == "/api/hot") return Reply::json(hot(parameters));
    if (path == "/api/timeline") return Reply::json(timeline(parameters));
    if (path == "/api/posts") return Reply::json(posts(parameters));
    if (path != "/api/index") return explorer_file(path);
    parameters.finish();
    return description_;
  } catch (const BadQuery& error) {
    return Reply::json(error.report, 400);
  } catch (const InputError& error) {
    return Reply::error(400, error.what());
  }
}

PostFilter Api::read_filter(Parameters& parameters) const {
  return parse_post_filter(index_, parameters.text("from").value_or(""), parameters.text("to").value_or(""),
                           parameters.repeated("where", max_conditions));
}

Json Api::hot(Parameters& parameters) {
  const std::vector<std::string> queries = read_queries(parameters);
  HotOptions options{.filter = read_filter(parameters), .phrases = parameters.toggle("phrases")};
  if (const auto rank = parameters.text("rank")) options.rank = parse_term_rank(*rank);
  if (const auto method = parameters.text("method")) options.method = parse_term_method(*method);
  if (const auto share = parameters.text("min-share")) options.min_share = parse_real("min-share", *share);
  options.top = narrow<std::uint32_t>(parameters.whole("top", options.top, max_top));
  options.examples = narrow<std::uint32_t>(parameters.whole("examples", options.examples, max_examples));
  parameters.finish();
  require(queries.size() * options.top * options.examples <= max_examples_in_all,
          "the queries, top and examples together ask for more than {} posts", max_examples_in_all);

  std::vector<HotTerms> clusters;
  double seconds = 0;
  for (const std::string& query : queries) {
    const std::lock_guard lock(search_mutex_);
    const Stopwatch stopwatch;
    clusters.push_back(search_.hot(query, options));
    seconds += stopwatch.seconds();
  }

  Json object{{"digest", clusters_digest(clusters)}, {"seconds", {{"compute", seconds}}}};
  add_clusters(object, index_, clusters, options.rank,
               [](const TermIndex& index, std::uint64_t post) { return bounded_post(index, post); });
  return object;
}

Json Api::timeline(Parameters& parameters) const {
  const std::vector<std::string> queries = read_queries(parameters);
  const TimelineOptions options{.filter = read_filter(parameters), .threads = threads_};
  parameters.finish();

  Timeline timeline;
  Json series;
  for (const std::string& query : queries) {
    timeline = post_timeline(index_, query, options);
    series.push_back({{"query", query}, {"counts", timeline.counts}});
  }
  Json edges = Json::array();
  for (const std::int64_t edge : timeline.edges) edges.push_back(index_.data().zone.format(edge));
  return {{"unit", timeline.unit}, {"edges", std::move(edges)}, {"series", std::move(series)}};
}

Json Api::posts(Parameters& parameters) const {
  const std::vector<std::string> queries = read_queries(parameters);
  const std::string query = narrow_query(queries, parameters.text("term").value_or(""));
  PageOptions options{.filter = read_filter(parameters), .threads = threads_};
  options.offset = parameters.whole("offset", 0, UINT64_MAX);
  options.limit = parameters.whole("limit", options.limit, max_page);
  parameters.finish();

  const PostPage page = find_posts(index_, query, options);
  Json posts = Json::array();
  for (const auto& [post, marks] : page.posts) posts.push_back(bounded_post(index_, post, &marks));
  return {
      {"query", query}, {"matches", page.matches}, {"offset", options.offset}, {"posts", std::move(posts)}};
}

}  // namespace equirun::cli
