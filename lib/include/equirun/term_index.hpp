#pragma once

#include <cstdint>
#include <equirun/read_corpus.hpp>
#include <equirun/report.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

namespace terms {
struct IndexData;
}

/// An update takes what is unset from the index.
struct IndexOptions {
  ReadOptions reading;  ///< Its word filters do not apply: those belong to a query.
  std::string time_column;
  std::string timezone;     ///< For times without an offset, here and in queries. By default UTC.
  std::string time_format;  ///< auto, dmy, mdy, ymd or unix, for times that can be read in several ways.
  std::string dictionary;   ///< A file with a name on each line, each of which is counted as one term.
  bool deduplicate = false;
};

OptionList options_of(IndexOptions& options);

struct IndexSummary {
  std::uint64_t posts = 0;
  std::uint64_t terms = 0;  ///< Occurrences that count.
  std::uint64_t vocabulary_size = 0;
  std::uint64_t duplicates_removed = 0;
  std::vector<std::string> columns;
  std::string timezone;
  std::optional<std::int64_t> first_time;  ///< In Unix seconds, as are all times.
  std::optional<std::int64_t> last_time;
  std::uint64_t file_bytes = 0;
  std::uint64_t text_bytes = 0;  ///< The stored texts and ids.
  std::string digest;
  bool deduplicated = false;
  std::uint64_t names = 0;  ///< In the dictionary.
  /// The input's columns that gave the text, the ids and the times; empty where none did.
  std::string text_column;
  std::string id_column;
  std::string time_column;

  /// Of the file, besides the stored texts and ids.
  [[nodiscard]] double bytes_per_term() const {
    return terms == 0 ? 0 : static_cast<double>(file_bytes - text_bytes) / static_cast<double>(terms);
  }
};

/// `timing` says how long indexing took, for a row of the text.
Summary describe(const IndexSummary& index, const std::string& timing = {});

/// Indexes a file, a folder, or standard input for "-". The result does not depend on threads or memory.
/// Throws InputError or SystemError, and then leaves an older file at `index_path` whole.
IndexSummary build_term_index(const std::string& posts_path, const std::string& index_path,
                              const IndexOptions& options = {}, const HostContext& context = {});

/// Writes the index that the old posts followed by the new would give. The two indexes may be one file.
IndexSummary update_term_index(const std::string& old_index_path, const std::string& posts_path,
                               const std::string& index_path, const IndexOptions& options = {},
                               const HostContext& context = {});

/// A column of posts that are in memory, in UTF-8.
struct PostColumn {
  std::string name;
  std::vector<std::string> values;
};

/// The same for a table in memory. A lone column is the text, and needs no `text_column`.
IndexSummary build_term_index(std::span<const PostColumn> posts, const std::string& index_path,
                              const IndexOptions& options = {}, const HostContext& context = {});
IndexSummary update_term_index(const std::string& old_index_path, std::span<const PostColumn> posts,
                               const std::string& index_path, const IndexOptions& options = {},
                               const HostContext& context = {});

struct Post {
  std::string id;  ///< Its id column's value or its file's path; otherwise its record's number, from 1.
  std::string text;
  std::optional<std::int64_t> time;
  std::vector<std::string> columns;  ///< In the order of IndexSummary::columns.
};

/// An index, mapped into memory. Copies share the mapping, and any threads may use it at once.
class TermIndex {
 public:
  /// Throws InputError if the file is no index, has a newer format, or is damaged.
  /// `threads` verify it; 0 uses every core.
  explicit TermIndex(const std::string& path, unsigned threads = 0);

  [[nodiscard]] const IndexSummary& summary() const;
  /// `index` counts from 0. Throws InputError if there is no such post.
  [[nodiscard]] Post post(std::uint64_t index) const;
  /// In ISO 8601, with the offset of the index's zone.
  [[nodiscard]] std::string format_time(std::int64_t time) const;
  /// Writes a copy of the file, even if that has been removed or replaced. A failure leaves an older file whole.
  void save(const std::string& path) const;
  /// For equirun's own use.
  [[nodiscard]] const terms::IndexData& data() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace equirun
#pragma GCC visibility pop
