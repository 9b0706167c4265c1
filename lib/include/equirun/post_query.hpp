#pragma once

#include <cstdint>
#include <equirun/error.hpp>
#include <equirun/term_index.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// A query that does not follow the grammar. The message gives the place too.
class QueryError : public InputError {
 public:
  QueryError(std::string_view query, std::size_t offset, const std::string& problem);

  /// Of the fault, in bytes from the query's start.
  [[nodiscard]] std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

/// Throws QueryError if `query` is malformed.
void check_query(std::string_view query);

/// A query for the posts that match all of `queries` and hold `term`. Any of them may be empty.
std::string narrow_query(const std::vector<std::string>& queries, std::string_view term);

/// Keeps the posts whose column has any of the values.
struct ColumnFilter {
  std::string column;
  std::vector<std::string> values;
};

/// A post must pass every part. One without a time lies in no range.
struct PostFilter {
  std::optional<std::int64_t> from;  ///< Inclusive, in Unix seconds.
  std::optional<std::int64_t> to;    ///< Exclusive.
  std::vector<ColumnFilter> where;
};

/// Queries and a filter as a user types them. parse_post_filter reads the filter.
struct PostSelection {
  std::vector<std::string> query;  ///< Each gives a cluster. None stands for one that matches every post.
  std::string from;
  std::string to;
  std::vector<std::string> where;
};

OptionList options_of(PostSelection& selection);

/// Reads times in ISO 8601, in the index's zone, and conditions such as "airline=Delta,United". An empty time
/// sets no limit. Throws InputError.
PostFilter parse_post_filter(const TermIndex& index, std::string_view from, std::string_view to,
                             const std::vector<std::string>& where);

}  // namespace equirun
#pragma GCC visibility pop
