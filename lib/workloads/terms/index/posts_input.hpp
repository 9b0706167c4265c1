#pragma once

#include <memory>
#include <string>

#include "lib/data/io/records.hpp"
#include "lib/workloads/terms/index/header.hpp"

namespace equirun::terms {

/// Posts, opened with the columns that Analyzer expects, and the settings by which to index them.
struct PostsInput {
  std::unique_ptr<io::RecordReader> reader;
  Settings settings;
};

/// A file or a folder; or columns in memory, and then `path` only names them in messages.
struct PostsOrigin {
  std::string path;
  std::vector<io::HeldColumn> held;
};

/// `stored` is null for a new index. Throws InputError if the options or the input conflict with it.
PostsInput open_posts(const PostsOrigin& origin, const IndexOptions& options, const Settings* stored,
                      io::Warnings& warnings);

}  // namespace equirun::terms
