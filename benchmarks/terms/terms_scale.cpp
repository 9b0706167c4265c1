// Writes posts with a billion Zipf-distributed terms, indexes them, and times queries on each device.
// A time counts only if the answer equals the counts that were kept while writing.
#include <fmt/core.h>

#include <equirun/hot_terms.hpp>
#include <fstream>
#include <mutex>

#include "benchmarks/program.hpp"
#include "benchmarks/timing.hpp"
#include "benchmarks/zipf.hpp"
#include "lib/base/parallel.hpp"

namespace {

using namespace equirun;

constexpr std::uint32_t vocabulary = 1 << 20;
constexpr std::size_t terms_per_task = 1'000'000;
constexpr std::size_t word_letters = 5;

/// Ids and words have the same order.
std::string word_of(std::uint32_t id) {
  std::string word(word_letters, 'a');
  for (std::size_t place = word_letters; place-- > 0; id /= 16)
    word[place] = static_cast<char>('a' + id % 16);
  return word;
}

/// What a query should find.
struct Truth {
  std::optional<std::uint32_t> word;  ///< The query's; without one, all posts match.
  std::uint64_t matches = 0;
  std::vector<std::array<std::uint32_t, 2>> bins{vocabulary};  ///< Posts and occurrences.

  void add_post(std::span<const std::uint32_t> ids) {
    if (word && std::find(ids.begin(), ids.end(), *word) == ids.end()) return;
    ++matches;
    for (auto at = ids.begin(); at != ids.end(); ++at) {
      bins[*at][0] += std::find(ids.begin(), at, *at) == at ? 1 : 0;
      ++bins[*at][1];
    }
  }

  void add(const Truth& other) {
    matches += other.matches;
    for (std::uint32_t id = 0; id < vocabulary; ++id)
      bins[id] = {bins[id][0] + other.bins[id][0], bins[id][1] + other.bins[id][1]};
  }

  [[nodiscard]] bool agrees(const HotTerms& found) const {
    std::vector<std::uint32_t> best(vocabulary);
    std::iota(best.begin(), best.end(), 0);
    std::stable_sort(best.begin(), best.end(),
                     [&](std::uint32_t a, std::uint32_t b) { return bins[a][0] > bins[b][0]; });
    best.resize(HotOptions().top);
    return found.matches == matches &&
           std::ranges::equal(found.terms, best, [&](const HotTerm& term, std::uint32_t id) {
             return term.term == word_of(id) && term.documents == bins[id][0] && term.count == bins[id][1];
           });
  }
};

/// Posts have 8 to 24 words. The queries are for all posts, and for the words of ranks 10 and 1,000.
std::vector<Truth> write_posts(const std::string& path, std::size_t terms) {
  const benchmarks::Zipf zipf(vocabulary);
  std::vector<std::vector<Truth>> truths(thread_count(0), {{}, {zipf.id_of_rank(9)}, {zipf.id_of_rank(999)}});
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  std::mutex writing;
  parallel_for(divide_up(terms, terms_per_task), 0, [&](std::size_t task, unsigned worker) {
    std::mt19937_64 random(task);
    std::string text;
    std::vector<std::uint32_t> ids;
    for (std::size_t left = terms_per_task; left > 0; left -= ids.size()) {
      ids.resize(std::min<std::size_t>(8 + random() % 17, left));
      for (std::uint32_t& id : ids) text.append(word_of(id = zipf(random))).push_back(' ');
      text.back() = '\n';
      for (Truth& truth : truths[worker]) truth.add_post(ids);
    }
    const std::scoped_lock lock(writing);
    file << text;
  });
  for (std::size_t worker = 1; worker < truths.size(); ++worker) {
    for (std::size_t query = 0; query < truths[0].size(); ++query)
      truths[0][query].add(truths[worker][query]);
  }
  return truths[0];
}

void time_queries(const std::string& selector, const TermIndex& index, const std::vector<Truth>& truths,
                  std::uint64_t memory_limit) {
  Device device(selector, {.memory_limit = memory_limit});
  const Stopwatch loading;
  TermSearch search(device, index, {.stop_words = "none"});
  fmt::print("\n{} ({}): {} after {:.2f} s\n", device.info().id, device.info().name,
             search.resident() ? "resident" : "not resident", loading.seconds());
  const bool quick = search.resident() && device.info().type != DeviceType::cpu;
  for (const Truth& truth : truths) {
    for (const TermMethod method : {TermMethod::count, TermMethod::sort}) {
      HotTerms found;
      const std::string query = truth.word ? word_of(*truth.word) : "";
      const double elapsed_ms = benchmarks::median_ms(
          quick ? 9 : 1, [] {}, [&] { found = search.hot(query, {.method = method}); });
      if (!truth.agrees(found))
        throw Error(fmt::format("the {} method's answer to '{}' is wrong", to_string(method), query));
      fmt::print("{:>10} matches  {:5}  {:9.2f} ms  {:3} pieces  {}\n", found.matches, to_string(method),
                 elapsed_ms, found.pieces, clusters_digest({&found, 1}));
    }
  }
  fmt::print("Peak device memory {} MiB\n", device.usage().peak_memory_bytes >> 20);
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder;
  std::size_t terms = 1'000'000'000;
  std::vector<std::string> selectors;
  std::uint64_t small_mib = 0;
  const auto declare = [&](cli::Flags& flags, OptionBuilder& add) {
    flags.argument("FOLDER", "For the posts and the index, about 25 bytes a term; both are removed", folder);
    add.number("terms", terms, "(default: a billion)");
    add.texts("device", "DEVICE", selectors, "(default: auto)");
    add.number("also_within", small_mib, "MiB of device memory for one more run, on the first device");
  };
  std::string posts_path;
  std::string index_path;
  const int status =
      benchmarks::run_program(argc, argv, "Times hot terms on a large collection.", declare, [&] {
        if (selectors.empty()) selectors = {"auto"};
        posts_path = folder + "/scale-posts.txt";
        index_path = folder + "/scale-posts.index";
        const std::vector<Truth> truths = write_posts(posts_path, terms);
        Stopwatch stopwatch;
        const IndexSummary summary =
            build_term_index(posts_path, index_path, {.reading = {.format = "lines"}});
        const double indexing_seconds = stopwatch.lap();
        const TermIndex index(index_path);
        fmt::print(
            "{} posts, {} terms: indexed in {:.1f} s on {} threads, {:.1f} bytes a term; opened in {:.2f} "
            "s\n",
            summary.posts, summary.terms, indexing_seconds, thread_count(0), summary.bytes_per_term(),
            stopwatch.lap());
        for (const std::string& selector : selectors) time_queries(selector, index, truths, 0);
        if (small_mib != 0) time_queries(selectors.front(), index, truths, small_mib << 20);
      });
  for (const std::string& path : {posts_path, index_path}) std::remove(path.c_str());
  return status;
}
