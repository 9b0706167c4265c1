#pragma once

#include <equirun/hot_terms.hpp>
#include <mutex>

#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

struct Reply {
  std::string body;
  int status = 200;
  std::string type = "application/json";

  /// Its JSON has `message` as "error", beside any `details`.
  static Reply error(int status, std::string_view message, Json details = {});
};

/// Sets options from the part of a URL after the question mark. Throws InputError, also for a parameter that is
/// none of them, so that a misspelt filter is not ignored.
void read_parameters(std::string_view encoded, const OptionList& options);

/// The routes of `terms serve`, which docs/explorer.md describes. It is thread-safe.
class Api {
 public:
  /// The fields of `about` are added to the answer of /api/index.
  Api(TermIndex index, TermSearch search, Json about, HostContext context);

  /// Gives nothing if `path` is no route.
  std::optional<Reply> answer(std::string_view path, std::string_view encoded_parameters);

 private:
  std::string hot(const std::vector<std::string>& queries, const HotOptions& options);

  TermIndex index_;
  std::string description_;
  HostContext context_;
  std::mutex search_mutex_;
  TermSearch search_;
};

}  // namespace equirun::cli
