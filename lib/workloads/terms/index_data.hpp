#pragma once

#include <equirun/term_index.hpp>
#include <string>
#include <vector>

#include "lib/data/io/time_zone.hpp"
#include "lib/workloads/terms/collection.hpp"
#include "lib/workloads/terms/postings.hpp"

namespace equirun::terms {

struct StoredColumn {
  std::string name;
  store::Strings values;  ///< Distinct, in byte order.
  store::Numbers codes;   ///< For each post, its place in `values`.
};

/// An index's arrays, where they lie in the mapped file.
struct IndexData {
  Collection collection;
  store::Strings words;
  Postings postings;
  store::Strings texts;
  store::Strings ids;  ///< None without an id column.
  std::vector<StoredColumn> columns;
  store::Numbers
      times;  ///< Seconds after `time_origin`, or 0 for a post without one. None without a time column.
  std::int64_t time_origin = 0;
  io::TimeZone zone;
  store::Numbers duplicates;  ///< For each record that was removed as one, the number of posts before it.
};

}  // namespace equirun::terms
