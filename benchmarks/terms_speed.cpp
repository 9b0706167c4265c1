// Times whole queries on a resident index, and prints each one's time and answer as a line of JSON.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <equirun/hot_terms.hpp>
#include <nlohmann/json.hpp>

#include "benchmarks/timing.hpp"

using namespace equirun;

int main(int argc, char** argv) {
  std::string path;
  std::vector<std::string> queries;
  std::string selector = "cpu";
  std::string method = "auto";
  unsigned repeats = 21;
  DeviceOptions options;
  CLI::App app("Times hot-term queries, with no stop words");
  app.add_option("index", path)->required();
  app.add_option("queries", queries)->required();
  app.add_option("--device", selector);
  app.add_option("--method", method);
  app.add_option("--threads", options.threads);
  app.add_option("--repeats", repeats);
  CLI11_PARSE(app, argc, argv);

  try {
    Device device(selector, options);
    TermSearch search(device, TermIndex(path), {.stop_words = "none", .threads = options.threads});
    for (const std::string& query : queries) {
      HotTerms found;
      const double elapsed_ms = benchmarks::median_ms(
          repeats, [] {}, [&] { found = search.hot(query, {.method = parse_term_method(method)}); });
      nlohmann::ordered_json line{
          {"ms", elapsed_ms}, {"matches", found.matches}, {"method", to_string(found.method)}};
      line["documents"] = nlohmann::json::object();
      for (const HotTerm& term : found.terms) line["documents"][term.term] = term.documents;
      fmt::print("{}\n", line.dump());
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
