#pragma once

#include <string>

#include "lib/data/store/tensor_file.hpp"
#include "lib/workloads/terms/index/header.hpp"
#include "lib/workloads/terms/index_data.hpp"

namespace equirun::terms {

/// An index's file, mapped and validated: no offset or id in it leads outside its arrays.
struct StoredIndex {
  /// Throws InputError.
  StoredIndex(const std::string& path, store::VerifyOptions options);

  [[nodiscard]] std::int64_t time(std::size_t post) const {
    const std::uint64_t stored = data.times.empty() ? 0 : data.times[post];
    return stored == 0 ? io::no_time : data.time_origin + static_cast<std::int64_t>(stored);
  }

  store::TensorFile file;
  Settings settings;
  IndexSummary summary;
  IndexData data;

 private:
  /// Finds the arrays, and returns what must still be checked of their contents.
  std::vector<store::ContentCheck> describe();
};

}  // namespace equirun::terms
