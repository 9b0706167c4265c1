// Times whole queries on a resident index, and prints each one's time and answer as a line of JSON.
#include <fmt/core.h>

#include <equirun/hot_terms.hpp>
#include <nlohmann/json.hpp>

#include "benchmarks/program.hpp"
#include "benchmarks/timing.hpp"

using namespace equirun;

int main(int argc, char** argv) {
  std::string path;
  std::vector<std::string> queries;
  std::string selector = "cpu";
  std::string method = "auto";
  unsigned repeats = 21;
  DeviceOptions options;
  const auto declare = [&](cli::Flags& flags, OptionBuilder& add) {
    flags.argument("INDEX", "From terms index", path);
    add.texts("query", "QUERY", queries, "One to time");
    add.text("device", "DEVICE", selector, "(default: cpu)");
    add.text("method", "METHOD", method, "(default: auto)");
    add.number("threads", options.threads, "(default: all cores)");
    add.number("repeats", repeats, "(default: 21)");
  };
  return benchmarks::run_program(argc, argv, "Times hot-term queries, with no stop words.", declare, [&] {
    Device device(selector, options);
    TermSearch search(device, TermIndex(path), {.stop_words = "none"});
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
  });
}
