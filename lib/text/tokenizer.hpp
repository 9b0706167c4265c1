#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace equirun::text {

struct Word {
  std::string_view text;  ///< Normalised.
  /// It has 2 to 30 characters, or 2 to 8 if one is a digit. Other words may be searched for, but are not
  /// counted.
  bool is_term = false;
};

/// Splits UTF-8 text into words. It keeps its buffers between calls, so give each thread its own.
///
/// Markup is removed (see strip_markup) and NFKC with case folding applied. A word is a run of letters, marks
/// and digits, and keeps an apostrophe between letters. A run of Chinese, Japanese or Korean gives its
/// overlapping bigrams, or itself if it is one character.
class Tokenizer {
 public:
  /// Every word in order. The views last until the next call. They point into one buffer, so two bigrams
  /// come from the same run exactly if their views overlap.
  std::span<const Word> split(std::string_view text);

 private:
  void normalize(std::string_view text);
  void append_folded(std::string_view text);
  void add(std::string_view text, bool is_term) {
    // Written in place: copying a temporary stalls on store forwarding.
    Word& word = words_.emplace_back();
    word.text = text;
    word.is_term = is_term;
  }
  const char* add_word(const char* start);
  const char* add_bigrams(const char* start);

  std::string stripped_;
  std::string normal_;
  std::vector<std::int32_t> codes_;
  std::vector<Word> words_;
};

}  // namespace equirun::text
