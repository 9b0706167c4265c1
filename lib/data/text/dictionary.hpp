#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/diagnostics.hpp"
#include "lib/data/text/tokenizer.hpp"

namespace equirun::text {

/// Turns a tokenizer's normalised text into the form of a name.
std::string with_single_spaces(std::string_view text);

/// Reads a name from each line. They come back normalised, with single spaces, distinct and in byte order.
std::vector<std::string> read_names(const std::string& path, io::Warnings& warnings,
                                    const std::string& main_encoding = "auto");

/// Finds names in tokenized text.
class Dictionary {
 public:
  struct Match {
    std::string_view name;
    std::string_view text;  ///< In the tokenizer's buffer, as its words are.
  };

  /// `names` are as read_names gives them, and must outlive the dictionary.
  explicit Dictionary(std::span<const std::string> names);

  /// The leftmost, longest names of a tokenizer's text and words. A name can start and end anywhere but inside
  /// a word, and anywhere in a run of Chinese, Japanese or Korean. A space matches any white space.
  void find(std::string_view text, std::span<const Word> words, std::vector<Match>& matches) const;

 private:
  [[nodiscard]] Match longest(std::string_view text, std::span<const Word> words) const;

  std::span<const std::string> names_;
  std::array<std::span<const std::string>, 256> by_first_byte_;
};

}  // namespace equirun::text
