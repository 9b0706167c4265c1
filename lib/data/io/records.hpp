#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/data/io/text_file.hpp"

namespace equirun::io {

/// Consecutive records, with the selected fields of each. Reuse one to keep its memory.
struct RecordBatch {
  std::vector<std::string_view> fields;  ///< Record by record, in the order of selection.
  std::vector<Place> places;             ///< One for each record.

  // What the views point into.
  Chunk chunk;
  std::span<const std::string> files;
  std::deque<std::string> strings;

  [[nodiscard]] std::size_t size() const { return places.size(); }
  [[nodiscard]] std::span<const std::string_view> operator[](std::size_t record) const {
    const std::size_t width = fields.size() / size();
    return std::span(fields).subspan(record * width, width);
  }
  void clear() {
    fields.clear();
    places.clear();
    strings.clear();
  }
};

/// Names of columns, as a message shows them.
std::string column_list(std::span<const std::string> columns);

/// The index of a column that the user gave to an option, by name or by number from 1. `option` is as OPTION writes
/// it. Throws InputError.
std::size_t find_column(std::span<const std::string> columns, std::string_view column,
                        std::string_view option, std::string_view path);

/// Records with named columns. Select columns, then give read and parse to run_pipeline.
class RecordReader {
 public:
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  virtual ~RecordReader() = default;

  /// Without a header, columns are named by their numbers.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] std::string column_list() const { return io::column_list(columns_); }
  [[nodiscard]] std::size_t find_column(std::string_view column, std::string_view option) const {
    return io::find_column(columns_, column, option, path_);
  }
  void select(std::size_t column) { selected_.push_back(column); }

  /// Fetches the next batch, or returns false at the end. For one thread at a time.
  virtual bool read(RecordBatch& batch) = 0;
  /// The share of the input that has been fetched, or 0 if its size is unknown. For the thread that reads.
  [[nodiscard]] virtual double share_read() const = 0;
  /// Fills in the fields of a fetched batch. For any number of threads at once.
  virtual void parse(RecordBatch& batch) const = 0;
  [[nodiscard]] virtual bool is_held() const { return false; }

 protected:
  explicit RecordReader(std::string path) : path_(std::move(path)) {}

  std::string path_;
  std::vector<std::string> columns_;
  std::vector<std::size_t> selected_;
};

/// Counts the records whose first field is blank. In a file, they may be spacing or a row of totals.
class BlankTexts {
 public:
  /// For parsed batches, in order.
  void count(const RecordBatch& batch);
  /// `records` is what they are to the user, such as "posts".
  void warn(const RecordReader& reader, std::string_view records, Warnings& warnings) const;

 private:
  Place first_;
  std::uint64_t count_ = 0;
};

/// A record for each line, blank ones too, with the one column "text".
std::unique_ptr<RecordReader> open_lines(TextFile file);

/// A column that is already in memory, in UTF-8.
struct HeldColumn {
  std::string name;
  std::span<const std::string> values;
};

/// A record for each value of the columns, which are equally long and must outlive it. `name` stands for a path.
std::unique_ptr<RecordReader> open_held(const std::string& name, std::vector<HeldColumn> columns);

enum class Hidden { warn, skip_silently };

/// The regular files under `root`, in byte order, with a warning for whatever else is not excluded.
/// A glob in `exclude` matches a relative path or its last part.
std::vector<std::string> list_files(const std::string& root, const std::vector<std::string>& exclude,
                                    Warnings& warnings, Hidden hidden);

/// The path below `root` of a file that list_files gave.
std::string_view relative_name(std::string_view root, std::string_view file);

/// A record for each text file of those that list_files gave, with the columns "path", which is relative, and
/// "text". Other files are skipped with a warning.
std::unique_ptr<RecordReader> open_folder(const std::string& root, std::vector<std::string> files,
                                          const std::string& encoding, Warnings& warnings);

/// Whether `file` exists under the folder `root`, and no glob of `exclude` leaves it out.
bool folder_includes(const std::string& root, const std::vector<std::string>& exclude,
                     const std::string& file);

struct TableOptions;

/// CSV and its relatives. Fields lose their padding and quotes.
std::unique_ptr<RecordReader> open_delimited(TextFile file, const TableOptions& options);

/// An object on each line. The columns are the keys of the first records; nested ones are joined by dots.
std::unique_ptr<RecordReader> open_json_lines(TextFile file);

}  // namespace equirun::io
