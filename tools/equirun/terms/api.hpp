#pragma once

#include <equirun/hot_terms.hpp>
#include <mutex>

#include "tools/equirun/terms/http.hpp"
#include "tools/equirun/terms/parameters.hpp"

namespace equirun::cli {

/// The routes of `terms serve`, which docs/explorer.md describes. Any threads may ask at once.
class Api {
 public:
  /// `about` joins the index's description. `threads` do the host's work for each request.
  Api(TermIndex index, TermSearch search, Json about, unsigned threads);

  Reply answer(std::string_view path, std::string_view encoded_parameters);

 private:
  Json hot(Parameters& parameters);
  [[nodiscard]] Json timeline(Parameters& parameters) const;
  [[nodiscard]] Json posts(Parameters& parameters) const;
  [[nodiscard]] PostFilter read_filter(Parameters& parameters) const;

  TermIndex index_;
  Reply description_;
  unsigned threads_;
  std::mutex search_mutex_;
  TermSearch search_;
};

}  // namespace equirun::cli
