#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "lib/data/text/lexicon.hpp"

namespace equirun::terms {

/// The words so far, numbered as they came. All threads look words up while one adds others,
/// so there is one copy of them, and a thread waits only when the table grows.
class Vocabulary {
 public:
  /// The table, held in place.
  struct Reader {
    std::shared_lock<std::shared_mutex> lock;
    const text::Lexicon& words;
    std::uint32_t size;  ///< When the reader was made. Later words may be found too.
  };

  [[nodiscard]] Reader read() const { return {std::shared_lock(growing_), words_, published_}; }

  // The rest is for one thread at a time.

  /// Gives the id of each word of `more`.
  void add(const text::Lexicon& more, std::vector<std::uint32_t>& ids) {
    if (!words_.has_room(more.extent())) {
      const std::scoped_lock lock(growing_);
      words_.make_room(more.extent());
    }
    ids.resize(more.size());
    for (std::uint32_t word = 0; word < more.size(); ++word) ids[word] = words_.intern(more[word]);
    published_ = words_.size();
  }

  [[nodiscard]] text::Lexicon& words() { return words_; }
  [[nodiscard]] const text::Lexicon& words() const { return words_; }

 private:
  text::Lexicon words_;
  std::atomic<std::uint32_t> published_{0};
  mutable std::shared_mutex growing_;
};

}  // namespace equirun::terms
