#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "lib/data/io/records.hpp"
#include "lib/data/text/dictionary.hpp"
#include "lib/workloads/terms/index/batch.hpp"
#include "lib/workloads/terms/index/header.hpp"
#include "lib/workloads/terms/index/vocabulary.hpp"

namespace equirun::terms {

/// The settings and tables that all analysing threads share.
struct Analysis {
  const Settings& settings;
  const text::Dictionary& dictionary;
  const Vocabulary& vocabulary;
  io::Warnings& warnings;
};

/// Turns records into posts. It keeps its buffers between calls, so give each thread its own.
class Analyzer {
 public:
  /// A record has its text, then any id, the kept columns, and any time. Throws InputError.
  void analyze(const io::RecordBatch& records, const Analysis& analysis, Batch& batch);

 private:
  void split(std::string_view text, const text::Dictionary& dictionary);
  void add_tokens(const Vocabulary::Reader& known, Batch& batch);

  text::Tokenizer tokenizer_;
  std::vector<text::Dictionary::Match> names_;
  std::size_t size_ = 0;  ///< The post's tokens, which the next two arrays have room for.
  std::vector<std::string_view> words_;
  std::vector<std::uint32_t> flags_;
  /// A hash set of the words that the post has counted. An entry is the post's number and the word's id,
  /// so the next post finds the set empty.
  std::vector<std::uint64_t> counted_;
  std::uint64_t posts_ = 0;
};

}  // namespace equirun::terms
