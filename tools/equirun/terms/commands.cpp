// `index`, `update`, `hot` and `serve`.
#include <algorithm>
#include <equirun/outputs.hpp>
#include <equirun/version.hpp>
#include <filesystem>

#include "lib/base/diagnostics.hpp"
#include "lib/base/option_builder.hpp"
#include "lib/base/utf8.hpp"
#include "tools/equirun/cli/interrupt.hpp"
#include "tools/equirun/cli/workload_command.hpp"
#include "tools/equirun/terms/server.hpp"

namespace equirun::cli {

namespace {

/// Accepts --seed, so that a script can give every workload the same flags.
OptionList ignored_seed(std::optional<std::uint64_t>& seed) {
  OptionBuilder add("Device");
  add.number("seed", seed, "Has no effect: nothing here is random");
  return add.list;
}

OptionList under_heading(const std::string& heading, OptionList options) {
  for (Option& option : options.all) option.group = heading;
  return options;
}

class IndexCommand : public Command {
 public:
  explicit IndexCommand(bool update) : update_(update) {}

  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        update_
            ? parent.command("update", "Append posts to an index, with the settings that it was made with",
                             "equirun terms update posts.index today.csv -o posts.index", chosen)
            : parent.command(
                  "index", "Index a collection of posts",
                  "equirun terms index posts.csv --text-column text --time-column created -o posts.index",
                  chosen);
    if (update_) flags.argument("INDEX", "The index of the earlier posts", old_path_);
    flags.argument("POSTS", "A file, a folder, or - for standard input; gzip and zstd too", posts_path_);

    OptionList indexing = options_of(options_);
    for (Option& option : indexing.all) {
      const std::string& help = option.help.marked();
      if (update_ && option.group == "Index")
        option.help = help.substr(0, help.find("(default")) + "(default: as in the index)";
    }
    flags.add(indexing);
    OptionBuilder add("Output");
    add.text("output", "INDEX", output_, update_ ? "The new index, which may replace the old" : "The index");
    flags.add(add.list);
    flags.make_required("output");
    console_.listen_to(where_);
    flags.add(options_of(console_));

    const std::string machine =
        "Machine (indexing runs on the host: only --threads, --host-memory and --scratch matter)";
    flags.add(under_heading(machine, options_of(where_)));
    flags.add(under_heading(machine, ignored_seed(seed_)));
    flags.add(under_heading("Words (no effect here: give these to 'terms hot' or 'terms serve')",
                            options_of(words_)));
  }

  ExitStatus run() override {
    const Stopwatch stopwatch;
    check();
    double read = 0;
    where_.host.progress = [&](const Progress& progress) {
      read = stopwatch.seconds();
      console_.show_progress(progress);
    };
    const IndexSummary index = update_
                                   ? update_term_index(old_path_, posts_path_, output_, options_, where_.host)
                                   : build_term_index(posts_path_, output_, options_, where_.host);
    if (!where_.trace.empty()) write_trace({}, where_.trace);

    const double total = stopwatch.seconds();
    const Summary summary =
        describe(index, fmt::format("read {}, invert and write {}, total {}", duration_text(read),
                                    duration_text(total - read), duration_text(total)));
    const Json host{
        {"id", "host"}, {"name", "host"}, {"backend", "host"}, {"driver", "none"}, {"shape", "none"}};
    Json object{{"devices", Json::array({host})},
                {"ranks", 1},
                {"seconds", {{"read", read}, {"compile", 0.0}, {"compute", total - read}, {"total", total}}}};
    merge(object, summary);
    console_.print({summary.text, object.dump()});
    return exit_done;
  }

 private:
  void check() {
    check_outputs({output_, where_.trace}, {posts_path_, options_.dictionary,
                                            stop_words_path(words_.stop_words), words_.extra_stop_words});
    check_outputs({where_.trace}, {old_path_});
    check_not_streamed(output_, "an index");
    check_outside_folder({output_, where_.trace}, posts_path_, options_.reading.exclude);
    if (words_.stop_words != "auto" || !words_.extra_stop_words.empty() || words_.min_df || words_.max_df) {
      console_.warn(
          "the index keeps every word; --stop-words, --extra-stop-words, --min-df and --max-df apply at "
          "query time, so give them to 'terms hot' or 'terms serve'");
    }
  }

  bool update_;
  std::string old_path_, posts_path_, output_;
  IndexOptions options_;
  SearchOptions words_;
  std::optional<std::uint64_t> seed_;
  Console console_;
  ContextOptions where_;
};

struct HotResult : Result {
  HotResult(TermIndex of, std::vector<HotTerms> found) : index(std::move(of)), clusters(std::move(found)) {}

  [[nodiscard]] std::string digest() const override { return clusters_digest(clusters); }
  [[nodiscard]] std::optional<Shape> shape() const override { return device_shape; }
  [[nodiscard]] Summary summary() const override { return describe(index, clusters, all_examples); }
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
    reject("{}\n  {}\n  {:>{}}", error.message().marked(), io::printable(query), '^',
           io::display_width(io::printable(query.substr(0, error.offset()))) + 1);
  }
}

class HotCommand : public WorkloadCommand {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "hot", "Find the terms most used in the posts that match a query",
        "equirun terms hot posts.index --query 'united AND (bag OR luggage)' --rank significance --phrases",
        chosen);
    flags.argument("INDEX", "A file from 'terms index'", path_);
    flags.add(options_of(posts_));
    OptionList terms = options_of(options_);
    Option& examples = terms["examples"];
    examples.help =
        fmt::format("List this many posts for each (default: a snippet; {} in JSON)", options_.examples);
    examples.set = [this, set = examples.set](const std::string& word) {
      set(word);
      all_examples_ = true;
    };
    flags.add(terms);
    flags.add(options_of(words_));
    add_common_flags(flags);
    flags.add(ignored_seed(seed_));
  }

 private:
  void validate() const override { std::ranges::for_each(posts_.query, check_and_point); }

  [[nodiscard]] std::vector<std::string> input_paths() const override {
    return {path_, stop_words_path(words_.stop_words), words_.extra_stop_words};
  }

  [[nodiscard]] std::vector<std::string> output_paths() const override { return {}; }

  void read(const HostContext& context) override {
    options_.filter =
        parse_post_filter(index_.emplace(path_, context.threads), posts_.from, posts_.to, posts_.where);
  }

  std::unique_ptr<Result> compute(const Context& given) override {
    Context context = given;
    if (std::exchange(warned_, true)) context.warn = nullptr;  // Each run of 'compare' has the same warnings.
    auto result = std::make_unique<HotResult>(
        *index_, TermSearch(context, *index_, words_).clusters(posts_.query, options_));
    if (context.team() != nullptr) result->device_shape = context.team()->members().front().shape;
    result->all_examples = all_examples_;
    return result;
  }

  std::string path_;
  PostSelection posts_;
  HotOptions options_;
  SearchOptions words_{.resident = false};  // Sending only the matches is quicker for a few queries.
  std::optional<std::uint64_t> seed_;
  bool all_examples_ = false;
  bool warned_ = false;
  std::optional<TermIndex> index_;
};

/// Kernels are compiled on first use, so this runs one query of each kind.
void warm_up(TermSearch& search) {
  const HotTerms all = search.hot("", {.phrases = true});
  const std::string query = all.terms.empty() ? "" : narrow_query({}, all.terms.back().term);
  for (const TermMethod method : {TermMethod::count, TermMethod::sort}) {
    for (const TermRank rank : {TermRank::documents, TermRank::significance})
      static_cast<void>(search.hot(query, {.rank = rank, .method = method}));
  }
}

/// A field such as "id" of each device that has work, between commas.
std::string working_devices(const Json& devices, const char* field) {
  std::vector<std::string> values;
  for (const Json& device : devices) {
    if (!device.at("idle").get<bool>() || !device.contains("speed")) values.push_back(device.at(field));
  }
  return fmt::format("{}", fmt::join(values, ","));
}

class ServeCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("serve", "Explore an index in the browser, or through a JSON API",
                                 "equirun terms serve posts.index --port 8080", chosen);
    flags.argument("INDEX", "A file from 'terms index'", path_);
    OptionBuilder add("Server");
    add.number("port", port_, "0 picks a free one");
    add.text("host", "ADDRESS", host_, "Where to listen; whoever reaches it can read the posts");
    flags.add(add.list);
    flags.add(options_of(words_));
    console_.listen_to(where_);
    flags.add(options_of(where_).without({"profile", "trace"}));
  }

  ExitStatus run() override {
    const TermIndex index(path_, where_.host.threads);
    ExplorerServer server(host_, port_);
    if (!server.loopback())
      console_.warn("there is no authentication: whoever can reach this address can read every post");

    const std::unique_ptr<Team> team = where_.open();
    handle_interrupts();  // A driver's compiler may have installed its own handler.
    TermSearch search(Context(team.get(), where_.host), index, words_);
    if (team) warm_up(search);
    const bool resident = search.resident();
    const Json devices = Json::parse(describe(report_devices(team.get())).json).at("devices");
    const std::string ids = working_devices(devices, "id"), names = working_devices(devices, "name");
    Api api(index, std::move(search),
            {{"name", std::filesystem::path(path_).filename().string()},
             {"device", {{"id", ids}, {"name", names}}},
             {"resident", resident},
             {"version", version()}},
            where_.host);
    fmt::print("Index   {}, {} posts\n", io::printable(path_), grouped(index.summary().posts));
    fmt::print("Device  {} ({}){}\n", ids, names,
               resident ? ", with the index resident"
               : team   ? ", with the index not resident: each query sends its matches"
                        : "");
    fmt::print("Open    {}\n", server.url());
    std::fflush(stdout);
    server.run(api);
  }

 private:
  std::string path_;
  std::string host_ = "127.0.0.1";
  std::uint16_t port_ = 8750;
  SearchOptions words_;
  Console console_;
  ContextOptions where_;
};

}  // namespace

void add_terms_commands(Flags top, const AddCommand& add) {
  const Flags family = top.family("terms", "Hot terms in a collection of posts");
  add(family, std::make_unique<IndexCommand>(false));
  add(family, std::make_unique<IndexCommand>(true));
  add(family, std::make_unique<HotCommand>());
  add(family, std::make_unique<ServeCommand>());
}

}  // namespace equirun::cli
