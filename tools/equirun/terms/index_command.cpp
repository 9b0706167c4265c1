#include <fmt/core.h>

#include <equirun/version.hpp>
#include <nlohmann/json.hpp>

#include <equirun/outputs.hpp>
#include "lib/base/require.hpp"
#include "tools/equirun/cli/commands.hpp"
#include "tools/equirun/cli/profile_report.hpp"
#include "tools/equirun/cli/shared_flags.hpp"
#include "tools/equirun/terms/index_report.hpp"

namespace equirun::cli {

namespace {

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
    if (update_) flags.text("INDEX", "", "The index of the earlier posts", old_path_);
    flags.text("POSTS", "", "A file, a folder, or - for standard input; gzip and zstd too", posts_path_);

    const auto by_default = [this](const char* help, const char* value) {
      return fmt::format("{} (default: {})", help, update_ ? "as in the index" : value);
    };
    Flags index = flags.section("Index");
    index.text("--time-column", "COLUMN", by_default("The column with each post's time", "none"),
               options_.time_column);
    index.text("--timezone", "ZONE",
               by_default("For times without an offset, and for queries: Asia/Hong_Kong, +08:00", "UTC"),
               options_.timezone);
    index.choice("--time-format", {"auto", "dmy", "mdy", "ymd", "unix"},
                 by_default("Settles times such as 01/02/03, or 42059", "auto"),
                 [this](const std::string& word) { options_.time_format = word; });
    index.text("--dictionary", "FILE", by_default("Names to count as one term each, one a line", "none"),
               options_.dictionary);
    index.toggle("--deduplicate", by_default("Keep only the first of posts with the same words", "keep all"),
                 options_.deduplicate);

    flags.section("Output").value(
        "-o,--output", "INDEX", update_ ? "The new index, which may replace the old" : "The index",
        [this](const std::string& word) { index_path_ = word; }, true);
    add_console_flags(flags, console_);
    add_text_flags(flags, options_.reading,
                   {"lines, csv, tsv, xlsx or jsonl", "Columns to show and to filter by"});
    declare_machine(flags);
    add_word_filter_flags(
        flags, options_.reading,
        {"Words (no effect here: give these to 'terms hot' or 'terms serve')", "none", "1", "1"});
  }

  ExitStatus run() override {
    const Stopwatch stopwatch;
    check();
    const IndexSummary summary = build(stopwatch);
    if (!trace_path_.empty()) write_trace({}, trace_path_);
    const double total = stopwatch.seconds();
    if (!console_.json) {
      print_index(summary, fmt::format("read {}, invert and write {}, total {}", duration_text(read_seconds_),
                                       duration_text(total - read_seconds_), duration_text(total)));
      return exit_done;
    }
    const Json host{
        {"id", "host"}, {"name", "host"}, {"backend", "host"}, {"driver", "none"}, {"shape", "none"}};
    Json object{
        {"version", version()},
        {"devices", Json::array({host})},
        {"ranks", 1},
        {"seconds",
         {{"read", read_seconds_}, {"compile", 0.0}, {"compute", total - read_seconds_}, {"total", total}}}};
    add_index(object, summary);
    print_json(object);
    return exit_done;
  }

 private:
  /// A script can give every workload the same flags.
  void declare_machine(const Flags& flags) {
    const std::string heading =
        "Machine (indexing runs on the host: only --threads and --host-memory matter)";
    add_device_flags(flags, device_, console_, "none", heading);
    Flags machine = flags.section(heading);
    machine.value(
        "--host-memory", "SIZE",
        "The most memory to use; the rest goes through files beside the index (default: the machine's)",
        [this](const std::string& word) { options_.host_memory_limit = parse_size("--host-memory", word); });
    machine.number("--seed", "Nothing here is random (default: 0)", seed_);
    machine.toggle("--profile", "No kernel runs, so it shows nothing", profile_);
    machine.text("--trace", "F.json", "Write the device's timeline, which is empty", trace_path_);
  }

  void check() const {
    const ReadOptions& reading = options_.reading;
    require(!index_path_.empty(), "--output is empty");
    check_outputs({index_path_, trace_path_},
                  {posts_path_, options_.dictionary, stop_words_path(reading), reading.extra_stop_words});
    check_outputs({trace_path_}, {old_path_});
    check_not_streamed(index_path_, "an index");
    check_outside_folder({index_path_, trace_path_}, posts_path_, reading.exclude);
    if (reading.stop_words != "auto" || !reading.extra_stop_words.empty() || reading.min_df ||
        reading.max_df) {
      console_.warn(
          "the index keeps every word; --stop-words, --extra-stop-words, --min-df and --max-df apply at "
          "query time, "
          "so give them to 'terms hot' or 'terms serve'");
    }
  }

  IndexSummary build(const Stopwatch& stopwatch) {
    ProgressBar progress(console_, "post");
    IndexOptions options = options_;
    options.reading.threads = device_.options.threads;
    options.reading.warn = [&](const std::string& line) {
      progress.erase();
      console_.warn(line);
    };
    options.progress = [&](std::uint64_t read, std::uint64_t expected) {
      read_seconds_ = stopwatch.seconds();
      progress.show(read, expected, true);
    };
    return update_ ? update_term_index(old_path_, posts_path_, index_path_, options)
                   : build_term_index(posts_path_, index_path_, options);
  }

  bool update_;
  std::string old_path_;
  std::string posts_path_;
  std::string index_path_;
  std::string trace_path_;
  IndexOptions options_;
  Console console_;
  DeviceChoice device_;
  std::uint64_t seed_ = 0;
  bool profile_ = false;
  double read_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Command> terms_index_command() {
  return std::make_unique<IndexCommand>(false);
}

std::unique_ptr<Command> terms_update_command() {
  return std::make_unique<IndexCommand>(true);
}

}  // namespace equirun::cli
