#pragma once

#include <fmt/core.h>

#include <equirun/error.hpp>
#include <equirun/term_index.hpp>

#include "lib/workloads/terms/index_data.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/files.hpp"

namespace equirun::test {

/// A post's tokens: (uncounted), <name>, a repeat with * after it, and an overlap with + before it.
inline std::string tokens_of(const TermIndex& index, std::size_t post) {
  std::string result;
  for (const std::uint32_t token : index.data().collection.post(post)) {
    std::string word(index.data().words[TOKEN_WORD(token)]);
    if ((token & TOKEN_UNCOUNTED) != 0) word = fmt::format("({})", word);
    if ((token & TOKEN_NAME) != 0) word = fmt::format("<{}>", word);
    result += fmt::format("{}{}{}{}", result.empty() ? "" : " ", (token & TOKEN_OVERLAPS) != 0 ? "+" : "",
                          word, (token & TOKEN_REPEAT) != 0 ? "*" : "");
  }
  return result;
}

/// The posts that the postings give for any of `words`.
inline std::vector<std::size_t> posts_with(const TermIndex& index, std::span<const std::uint32_t> words) {
  const terms::Postings& postings = index.data().postings;
  std::vector<std::size_t> posts;
  for (std::size_t segment = 0; segment < postings.segments(); ++segment) {
    const std::size_t first = postings.segment_starts[segment];
    std::vector<std::uint64_t> bits((postings.segment_starts[segment + 1] - first + 63) / 64);
    postings.mark(segment, words, bits);
    for (std::size_t bit = 0; bit < 64 * bits.size(); ++bit) {
      if ((bits[bit / 64] >> bit % 64 & 1) != 0) posts.push_back(first + bit);
    }
  }
  return posts;
}

/// For tables with the columns id, time, board and text.
inline IndexOptions table_options() {
  return {.reading = {.text_column = "text", .id_column = "id", .keep_columns = {"board"}},
          .time_column = "time"};
}

inline constexpr std::string_view table_header = "id,time,board,text\n";

}  // namespace equirun::test
