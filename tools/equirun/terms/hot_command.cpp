#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lib/base/diagnostics.hpp"
#include "lib/base/utf8.hpp"
#include "lib/compute/primitives/programs.hpp"
#include "tools/equirun/cli/workload_command.hpp"
#include "tools/equirun/terms/hot_report.hpp"
#include "tools/equirun/terms/search_flags.hpp"

namespace equirun::cli {

namespace {

struct HotResult : Result {
  HotResult(TermIndex of, TermRank by) : index(std::move(of)), rank(by) {}

  [[nodiscard]] std::string digest() const override { return clusters_digest(clusters); }
  [[nodiscard]] std::optional<Shape> shape() const override { return device_shape; }
  void add_to(Json& object) const override { add_clusters(object, index, clusters, rank); }
  void print() const override { print_clusters(index, clusters, rank, all_examples); }
  void write_files() const override {}

  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override {
    for (std::size_t query = 0; query < clusters.size(); ++query) {
      const HotTerms& ours = clusters[query];
      const HotTerms& theirs = dynamic_cast<const HotResult&>(other).clusters[query];
      if (ours.matches != theirs.matches) return fmt::format("the matches of query {}", query + 1);
      if (ours.terms == theirs.terms) continue;
      const auto place = std::ranges::mismatch(ours.terms, theirs.terms).in1 - ours.terms.begin();
      return fmt::format("term {} of query {}", place + 1, query + 1);
    }
    return std::nullopt;
  }

  [[nodiscard]] double deviation_from(const Result& other) const override {
    return first_difference(other) ? 1 : 0;
  }
  [[nodiscard]] bool exact() const override { return true; }

  TermIndex index;
  TermRank rank;
  std::vector<HotTerms> clusters;
  std::optional<Shape> device_shape;
  bool all_examples = false;
};

/// Shows a malformed query with a mark under the fault.
void check_and_point(const std::string& query) {
  try {
    check_query(query);
  } catch (const QueryError& error) {
    constexpr std::size_t most_bytes = 400;
    if (query.size() > most_bytes) throw;
    reject("{}\n  {}\n  {:>{}}", error.what(), io::printable(query), '^',
           io::display_width(io::printable(query.substr(0, error.offset()))) + 1);
  }
}

class HotCommand : public Workload {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "hot", "Find the terms most used in the posts that match a query",
        "equirun terms hot posts.index --query 'united AND (bag OR luggage)' --rank significance --phrases",
        chosen);
    flags.text("INDEX", "", "A file from 'terms index'", path_);

    Flags posts = flags.section("Posts");
    posts.repeated(
        "--query", "Q",
        "Words, \"phrases\", AND, OR, NOT and brackets; repeat it for linked clusters (default: all posts)",
        [this](const std::string& word) { queries_.push_back(word); });
    posts.text("--from", "TIME", "The first time, in ISO 8601 and the index's zone (default: no limit)",
               from_);
    posts.text("--to", "TIME", "The time after the last (default: no limit)", to_);
    posts.repeated("--where", "COLUMN=A,B", "Keep the posts with any of these values; may be repeated",
                   [this](const std::string& word) { where_.push_back(word); });

    Flags terms = flags.section("Terms");
    terms.number("--top", fmt::format("How many (default: {})", options_.top), options_.top);
    terms.value(
        "--rank", "documents|count|significance|rising",
        "By posts, by occurrences, against all posts, or against the previous period (default: documents)",
        [this](const std::string& word) { options_.rank = parse_term_rank(word); });
    terms.number("--min-share", "The least share of the matching posts, from 0 to 1 (default: 0)",
                 options_.min_share);
    terms.toggle("--phrases", "Join terms that mostly stand next to each other", options_.phrases);
    terms.number(
        "--examples",
        fmt::format("List this many posts for each (default: a snippet; {} in JSON)", options_.examples),
        examples_);
    terms.value("--method", "auto|sort|count", "The same answer by sorting or by a histogram (default: auto)",
                [this](const std::string& word) { options_.method = parse_term_method(word); });
    add_search_flags(flags, words_);
    add_workload_flags(flags);
    Flags unused = flags.section("Device");
    unused.value("--host-memory", "SIZE", "Has no effect: the index is mapped, and read in pieces",
                 [](const std::string& word) { parse_size("--host-memory", word); });
    unused.value("--seed", "N", "Has no effect: nothing here is random",
                 [](const std::string& word) { parse_whole("--seed", word, UINT64_MAX); });
  }

 protected:
  void validate() const override {
    options_.validate();
    for (const std::string& query : queries_) check_and_point(query);
  }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    return {path_, stop_words_path(words_), words_.extra_stop_words};
  }

  [[nodiscard]] std::vector<std::string> output_paths() const override { return {}; }

  void read() override {
    index_.emplace(path_, device.options.threads);
    options_.filter = parse_post_filter(*index_, from_, to_, where_);
    options_.examples = examples_.value_or(options_.examples);
    if (queries_.empty()) queries_.emplace_back();
  }

  std::unique_ptr<Result> compute(Team* on) override {
    // Sending only the matches is quicker for the few queries of one command.
    const SearchOptions settings = search_options(words_, device, console, false);
    TermSearch search = on != nullptr ? TermSearch(*on, *index_, settings) : TermSearch(*index_, settings);
    auto result = std::make_unique<HotResult>(*index_, options_.rank);
    result->all_examples = examples_.has_value();
    if (on != nullptr) result->device_shape = primitives::choose_tuning(on->devices().front()).target.shape;
    for (const std::string& query : queries_) {
      result->clusters.push_back(search.hot(query, options_));
      for (const std::string& line : result->clusters.back().warnings) {
        if (warned_.insert(line).second) console.warn(line);
      }
    }
    return result;
  }

 private:
  std::string path_;
  std::vector<std::string> queries_;
  std::string from_;
  std::string to_;
  std::vector<std::string> where_;
  std::optional<std::uint32_t> examples_;
  ReadOptions words_;
  HotOptions options_;
  std::optional<TermIndex> index_;
  std::set<std::string> warned_;
};

}  // namespace

std::unique_ptr<Command> terms_hot_command() {
  return std::make_unique<HotCommand>();
}

}  // namespace equirun::cli
