// What asks for work: the server's parameters, queries, filters, layers and kernel includes; and the files of
// tuned settings and of benchmark results.
#include <cstdlib>

#include "lib/base/option_builder.hpp"
#include "lib/compute/source.hpp"
#include "lib/study/results.hpp"
#include "lib/workloads/speech/network.hpp"
#include "runtime/core/tuning_file.hpp"
#include "runtime/core/user_files.hpp"
#include "tests/fuzz/posts.hpp"
#include "tests/support/files.hpp"
#include "tools/equirun/terms/api.hpp"

namespace equirun::fuzz {
namespace {

void ask_server(std::string_view input) {
  static const TermIndex index(sample_index(), 1);
  static TermSearch search(Context::reference(), index, {.stop_words = "none"});
  PostSelection posts;
  HotOptions options;
  std::string term;
  OptionBuilder add("");
  add.list = options_of(posts);
  std::ranges::move(options_of(options).all, std::back_inserter(add.list.all));
  add.text("term", "TERM", term, "");
  cli::read_parameters(input, add.list);
  options.filter = parse_post_filter(index, posts.from, posts.to, posts.where);
  explore(index, search, narrow_query(posts.query, term), options);
}

void parse_layers(std::string_view input) {
  const speech::Topology topology({.layers = take_part(input), .pooling = take_part(input)}, 2);
  expect(topology.parameters > 0 && topology.stride > 0, "a network has weights");
}

/// The parts are the files a, b and c.
void expand_includes(std::string_view input) {
  const std::vector<std::string> files{take_part(input), take_part(input), take_part(input)};
  kernel_source("a", files[0], {}, {}, [&](std::string_view path, io::Place from) {
    if (path.size() != 1) return find_embedded(path, from);
    return IncludedFile{std::string(path), files[static_cast<unsigned char>(path[0] - 'a') % files.size()]};
  });
}

/// The input is the lines of settings. They get a true head and checksum, so that the parser decides.
void load_tuning(std::string_view input) {
  const std::string text = fmt::format("equirun tuning 1\ndevice: Processor\n{}", input);
  const std::string sealed = fmt::format("{}checksum: {}\n", text, detail::hash_text(text));
  const detail::TuningFile file("Processor", scratch_file("tuning", sealed));
  std::string warning;
  const TunedSettings settings = file.load([&](const std::string& line) { warning = line; });
  expect(std::ssize(settings) == (warning.empty() ? std::ranges::count(input, '\n') : 0),
         "a file gives a setting for each line, or else the defaults");
  if (!warning.empty()) throw InputError(warning);
}

Seeds tuning_seeds() {
  return {"sort.bucket_kib = 128\n", "a = 0\nmatrix.tile = 4294967295\ntopics.runs_per_core = 8\n"};
}

Seeds query_seeds() {
  return {"query=tea+(green+OR+black)+-cake&query=%22green+tea%22&top=5&phrases",
          "query=NOT iph* OR 電訊盈科 AND 機&term=new york&rank=significance",
          "from=2019-02&to=2019-03-05T00:00%2B08:00&where=board=tech, new,FOOD&rank=rising"};
}

Seeds include_seeds() {
  return {seed({}, {"#include \"b\"\n#if X\n # include <c>\n#else\n#endif\n",
                    "#pragma once\n#include \"c\"\n", "#include \"a\"\n#include \"common/random.cl\"\n"})};
}

Seeds results_seeds() {
  return {R"({"format":"equirun bench results","format_version":1,"suite":1,"version":"","date":"",)"
          R"("label":"","processor":"","devices":[{"id":"","name":"","backend":"","platform":"",)"
          R"("driver":"","type":"","shape":"","compute_units":1,"memory_limit":1,"tuning":{"a":1},)"
          R"("error":"","limits":null,"cases":[{"name":"","workload":"","size":"","amount":1,"unit":"",)"
          R"("digest":"","expected_digest":"","error":"","seconds":{"median":1,"spread":0,"kernel":0,)"
          R"("transfer":0,"compile":0,"upload":0},"samples":[1.5],"programs_compiled":0,"kernels":[]}]}]})",
          stored_file("bench_results_v1.json")};
}

}  // namespace

Targets request_targets() {
  constexpr std::string_view json = "null true [] {} -1 1e999 18446744073709551616 \\u0000";
  return {
      {"query", ask_server, query_seeds,
       "&query= &term= &from= &to= &where= &rank=count +OR+ +AND+ NOT+ %22 %00 %ff “ ” （ ） tea green "
       "手機殼 board= 9999-12-31 0000"},
      {"layers", parse_layers,
       [] {
         return Seeds{seed({}, {"h200w7, mean2,l2norm3,h8w1", "l2"})};
       },
       "mean max norm h16384 w201 1e999 18446744073709551616"},
      {"includes", expand_includes, include_seeds, "#include #pragma once #if #elif #endif \\\n /* */ //"},
      {"results", [](std::string_view input) { bench::read_results(scratch_file("results", input)); },
       results_seeds, json},
      {"tuning", load_tuning, tuning_seeds, "= \n -1 007 4294967296 checksum: device:"},
  };
}

}  // namespace equirun::fuzz
