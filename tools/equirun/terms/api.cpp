#include "tools/equirun/terms/api.hpp"

#include <algorithm>
#include <charconv>
#include <equirun/explorer.hpp>
#include <map>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/option_builder.hpp"
#include "lib/base/utf8.hpp"
#include "tools/equirun/cli/flags.hpp"

namespace equirun::cli {

namespace {

/// The parameters of all routes.
struct ApiRequest {
  PostSelection posts;
  HotOptions hot;
  std::string term;
  std::uint64_t offset = 0;
  std::size_t limit = 20;
};

OptionList parameters_of(ApiRequest& request) {
  OptionBuilder add("");
  add.list = options_of(request.posts);
  std::ranges::move(options_of(request.hot).all, std::back_inserter(add.list.all));
  add.text("term", "TERM", request.term, "");
  add.number("offset", request.offset, "");
  add.number("limit", request.limit, "");
  return add.list;
}

std::string parameter_name(std::string id) {
  std::ranges::replace(id, '_', '-');
  return id;
}

/// An option that is no parameter, such as the index's time column, keeps its flag.
std::string spell_for_api(std::string_view id, std::string_view value) {
  ApiRequest unused;
  if (std::ranges::count(parameters_of(unused).all, id, &Option::id) == 0) return flag_of(id, value);
  return parameter_name(std::string(id)).append(value.empty() ? "" : "=").append(value);
}

/// As in browsers, a percent sign without two hex digits stands for itself.
std::string decode_url(std::string_view encoded) {
  std::string text;
  for (const char *at = encoded.data(), *end = at + encoded.size(); at < end;) {
    unsigned char byte = 0;
    const bool escape =
        *at == '%' && end - at >= 3 && std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3;
    text += escape ? static_cast<char>(byte) : *at == '+' ? ' ' : *at;
    at += escape ? 3 : 1;
  }
  return text;
}

void set_parameter(const Option& option, const std::string& value) {
  if (option.kind.empty()) {
    const bool on = value.empty() || value == "true" || value == "1";
    require(on || value == "false" || value == "0", "{} takes true or false, not {}", mention(option.id),
            io::excerpt(value));
    option.set(on ? "yes" : "no");
  } else if (!value.empty() || option.is_list || !option.get().empty()) {  // A form sends unset fields empty.
    option.set(value);
  }
}

void check_limits(const ApiRequest& request) {
  const auto at_most = [](std::string_view what, std::size_t value, std::size_t most) {
    require(value <= most, "{} is {}, and the limit is {}", what, value, most);
  };
  at_most("the number of queries", request.posts.query.size(), 8);
  at_most("the number of conditions in " OPTION("where"), request.posts.where.size(), 16);
  at_most(OPTION("top"), request.hot.top, 200);
  at_most(OPTION("examples"), request.hot.examples, 10);
  at_most(OPTION("limit"), request.limit, 100);
  constexpr std::size_t most_posts = 5000;
  require(request.posts.query.size() * request.hot.top * request.hot.examples <= most_posts,
          "the queries, top and examples together ask for more than {} posts", most_posts);
}

/// Says which query is malformed, and where, if one is.
std::optional<Reply> refuse_malformed(const std::vector<std::string>& queries) {
  for (std::size_t place = 0; place < queries.size(); ++place) {
    try {
      check_query(queries[place]);
    } catch (const QueryError& error) {
      const std::size_t position = io::count_characters(queries[place].substr(0, error.offset()));
      return Reply::error(400, error.what(), {{"query", place}, {"position", position}});
    }
  }
  return std::nullopt;
}

/// A query or a file's name need not be UTF-8.
std::string reply_text(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Reply Reply::error(int status, std::string_view message, Json details) {
  details["error"] = message;
  return {reply_text(details), status};
}

// httplib's own parameters drop repeats, and cut "where=board=food" short.
void read_parameters(std::string_view encoded, const OptionList& options) {
  std::map<std::string, std::vector<std::string>> given;
  while (!encoded.empty()) {
    std::string_view pair = io::take_until(encoded, '&');
    if (pair.empty()) continue;
    const std::string name = decode_url(io::take_until(pair, '='));
    given[name].push_back(decode_url(pair));
  }
  for (const Option& option : options.all) {
    const auto entry = given.extract(parameter_name(option.id));
    if (entry.empty()) continue;
    require(option.is_list || entry.mapped().size() == 1, "{} is given {} times, and the limit is 1",
            mention(option.id), entry.mapped().size());
    for (const std::string& value : entry.mapped()) set_parameter(option, value);
  }
  if (!given.empty()) reject("this route has no parameter {}", io::excerpt(given.begin()->first));
  options.validate();
}

Api::Api(TermIndex index, TermSearch search, Json about, HostContext context)
    : index_(std::move(index)), context_(std::move(context)), search_(std::move(search)) {
  about.update(Json::parse(explorer::index_json(index_)));
  description_ = reply_text(about);
}

std::optional<Reply> Api::answer(std::string_view path, std::string_view encoded_parameters) try {
  ApiRequest request;
  OptionList parameters = parameters_of(request);
  if (path == "/api/hot") {
    parameters = parameters.without({"term", "offset", "limit"});
  } else if (path == "/api/timeline") {
    parameters = parameters.only({"query", "from", "to", "where"});
  } else if (path == "/api/posts") {
    parameters = parameters.only({"query", "from", "to", "where", "term", "offset", "limit"});
  } else if (path == "/api/index") {
    read_parameters(encoded_parameters, {});
    return Reply{description_};
  } else {
    return std::nullopt;
  }
  read_parameters(encoded_parameters, parameters);
  check_limits(request);
  auto& [queries, from, to, where] = request.posts;
  if (queries.empty()) queries.emplace_back();
  if (auto refusal = refuse_malformed(queries)) return refusal;
  const PostFilter& filter = request.hot.filter = parse_post_filter(index_, from, to, where);

  if (path == "/api/hot") return Reply{hot(queries, request.hot)};
  if (path == "/api/timeline") return Reply{explorer::timeline_json(index_, queries, filter, context_)};
  return Reply{explorer::posts_json(index_, narrow_query(queries, request.term), filter, request.offset,
                                    request.limit, context_)};
} catch (const InputError& error) {
  return Reply::error(400, error.message().spelled(spell_for_api));
}

std::string Api::hot(const std::vector<std::string>& queries, const HotOptions& options) {
  std::vector<HotTerms> clusters;
  double seconds = 0;
  for (const std::string& query : queries) {
    const std::lock_guard lock(search_mutex_);
    const Stopwatch stopwatch;
    clusters.push_back(search_.hot(query, options));
    seconds += stopwatch.seconds();
  }
  return explorer::hot_json(index_, clusters, seconds);
}

}  // namespace equirun::cli
