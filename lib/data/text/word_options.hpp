#pragma once

#include "lib/base/option_builder.hpp"

namespace equirun::text {

/// The options that drop words, which topic models and hot terms share.
template <class Options>
void add_word_options(OptionBuilder& add, Options& options) {
  add.text("stop_words", "auto|none|FILE", options.stop_words,
           "Words to drop (default: auto, English and Chinese)");
  add.text("extra_stop_words", "FILE", options.extra_stop_words, "More words to drop");
  add.number("min_df", options.min_df,
             "Drop words in fewer documents (default: 5; 2 below 1,000 documents; 1 below 100)");
  add.number("max_df", options.max_df,
             "Drop words in a larger share of them (default: 0.7; 1 below 100 documents)",
             Range::above(0, 1));
}

}  // namespace equirun::text
