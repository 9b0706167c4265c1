#include <equirun/hot_terms.hpp>

#include "lib/base/option_builder.hpp"
#include "lib/data/text/word_options.hpp"

namespace equirun {

namespace {

const std::vector<std::string>& rank_names() {
  static const std::vector<std::string> names{"documents", "count", "significance", "rising"};
  return names;
}

const std::vector<std::string>& method_names() {
  static const std::vector<std::string> names{"auto", "sort", "count"};
  return names;
}

}  // namespace

std::string_view to_string(TermRank rank) {
  return rank_names().at(static_cast<std::size_t>(rank));
}

std::string_view to_string(TermMethod method) {
  return method_names().at(static_cast<std::size_t>(method));
}

TermRank parse_term_rank(std::string_view name) {
  return static_cast<TermRank>(OptionBuilder::index_of("rank", rank_names(), std::string(name)));
}

TermMethod parse_term_method(std::string_view name) {
  return static_cast<TermMethod>(OptionBuilder::index_of("method", method_names(), std::string(name)));
}

OptionList options_of(IndexOptions& options) {
  OptionBuilder add("Input");
  add.list = options_of(options.reading)
                 .only({"format", "encoding", "delimiter", "header", "text_column", "id_column",
                        "keep_columns", "exclude"});
  add.list["format"].help = "lines, csv, tsv, xlsx or jsonl (default: detected)";
  add.list["keep_columns"].help = "Columns to show and to filter by";
  add.group = "Index";
  add.text("time_column", "COLUMN", options.time_column, "The column with each post's time (default: none)");
  add.text("timezone", "ZONE", options.timezone,
           "For times without an offset, and for queries: Asia/Hong_Kong, +08:00 (default: UTC)");
  add.text("time_format", "auto|dmy|mdy|ymd|unix", options.time_format,
           "Settles times such as 01/02/03, or 42059 (default: auto)");
  add.text("dictionary", "FILE", options.dictionary,
           "Names to count as one term each, one a line (default: none)");
  add.toggle("deduplicate", options.deduplicate,
             "Keep only the first of posts with the same words (default: keep all)");
  return add.list;
}

OptionList options_of(SearchOptions& options) {
  OptionBuilder add("Words that are never hot");
  text::add_word_options(add, options);
  add.list["stop_words"].help =
      "Words to drop; none also lifts the default limits (default: auto, English and Chinese)";
  return add.list;
}

OptionList options_of(PostSelection& selection) {
  OptionBuilder add("Posts");
  add.texts(
      "query", "Q", selection.query,
      "Words, \"phrases\", AND, OR, NOT and brackets; repeat it for linked clusters (default: all posts)");
  add.text("from", "TIME", selection.from,
           "The first time, in ISO 8601 and the index's zone (default: no limit)");
  add.text("to", "TIME", selection.to, "The time after the last (default: no limit)");
  add.texts("where", "COLUMN=A,B", selection.where,
            "Keep the posts with any of these values; may be repeated");
  add.list["where"].comma_separated = false;  // Its commas lie within one condition.
  return add.list;
}

OptionList options_of(HotOptions& options) {
  OptionBuilder add("Terms");
  add.number("top", options.top, "How many", {1});
  add.choice("rank", options.rank, rank_names(),
             "By posts, by occurrences, against all posts, or against the previous period");
  add.number("min_share", options.min_share, "The least share of the matching posts, from 0 to 1", {0, 1});
  add.toggle("phrases", options.phrases, "Join terms that mostly stand next to each other");
  add.number("examples", options.examples, "Posts to list for each");
  add.choice("method", options.method, method_names(), "The same answer by sorting or by a histogram");
  return add.list;
}

void HotOptions::validate() const {
  validate_ranges(*this);
}

}  // namespace equirun
