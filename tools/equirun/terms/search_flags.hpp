// What `terms hot` and `terms serve` share.
#pragma once

#include <equirun/hot_terms.hpp>

#include "tools/equirun/cli/shared_flags.hpp"

namespace equirun::cli {

inline void add_search_flags(const Flags& flags, ReadOptions& words) {
  add_word_filter_flags(
      flags, words,
      {"Words that are never hot", "auto, English and Chinese; none also lifts the limits below",
       default_min_df_text, default_max_df_text});
}

inline SearchOptions search_options(const ReadOptions& words, const DeviceChoice& device,
                                    const Console& console, bool resident) {
  return {words.stop_words,
          words.extra_stop_words,
          words.min_df,
          words.max_df,
          resident,
          device.options.threads,
          [&console](const std::string& line) { console.warn(line); }};
}

}  // namespace equirun::cli
