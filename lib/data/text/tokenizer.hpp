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
  bool is_cjk = false;  ///< A bigram or a lone character of Chinese, Japanese or Korean.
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
  /// The text that the last words point into. It ends in spaces.
  [[nodiscard]] std::string_view normalized() const { return normal_; }

 private:
  void normalize(std::string_view text);
  void append_folded(std::string_view text);
  void add(std::string_view text, bool is_term, bool is_cjk = false) {
    // Written in place: copying a temporary stalls on store forwarding.
    Word& word = words_.emplace_back();
    word.text = text;
    word.is_term = is_term;
    word.is_cjk = is_cjk;
  }
  const char* add_word(const char* start);
  const char* add_bigrams(const char* start);

  std::string stripped_;
  std::string normal_;
  std::vector<std::int32_t> codes_;
  std::vector<Word> words_;
};

}  // namespace equirun::text
