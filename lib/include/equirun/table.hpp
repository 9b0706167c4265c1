#pragma once

#include <cstdint>
#include <equirun/examples.hpp>
#include <equirun/host_context.hpp>
#include <equirun/options.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// How a file is written. Whatever is unset is detected.
struct TableFormat {
  std::string format = "auto";  ///< auto, csv, tsv, spaces, xlsx, arff, libsvm or npy.
  std::string encoding = "auto";
  std::string delimiter;  ///< One character, or "tab".
  std::optional<bool> header;
  Warn warn;  ///< In place of the context's.
};

OptionList options_of(TableFormat& format);

/// What the columns are for. A column is a name, or a number from 1.
struct TableRoles {
  std::vector<std::string> targets;  ///< By default the last column, or the label of a LIBSVM file.
  std::vector<std::string> ignore;
  std::vector<std::string> categorical;
  std::optional<Task> task;
};

OptionList options_of(TableRoles& roles);

/// A feature or a target is (value - mean) / scale.
struct Scaling {
  double mean = 0;
  double scale = 1;

  bool operator==(const Scaling&) const = default;
};

struct TableColumn {
  enum class Role { feature, target, ignored };

  std::string name;  ///< Without a header, its number from 1.
  Role role = Role::feature;
  /// Empty for a number. A categorical feature becomes an indicator for each of these.
  std::vector<std::string> categories;
  /// One for a number, one for each of `categories`, and none for a column of classes or an ignored one.
  std::vector<Scaling> scalings;
  std::uint64_t missing = 0;  ///< Among the rows that fixed the scaling.

  bool operator==(const TableColumn&) const = default;
};

/// How the rows of a table become Examples.
struct TableSchema {
  bool named = false;  ///< The table named its columns.
  Task task = Task::classify;
  std::vector<TableColumn> columns;
  std::vector<std::string> classes;  ///< In the order in which they first came.
  std::uint64_t scaled_rows = 0;     ///< How many rows fixed the types and the scaling.

  /// One for each column of Examples::features, such as "age" or "sex=F".
  [[nodiscard]] std::vector<std::string> feature_names() const;
  [[nodiscard]] std::vector<Scaling> feature_scalings() const;
  [[nodiscard]] std::vector<TableColumn> targets() const;
  /// Indices of `classes` as people list them: by value if all are numbers, or else by their bytes in NFC.
  [[nodiscard]] std::vector<std::uint32_t> class_order() const;

  bool operator==(const TableSchema&) const = default;
};

/// Reads a file, or standard input for "-", in bounded memory.
/// Everything here throws InputError, naming the file, the line and the value.
class TableReader {
 public:
  enum class Use {
    learn,    ///< The table must have the targets. Rows without one are left out, with a warning.
    test,     ///< The table must have the targets. Every row is kept.
    predict,  ///< The table may have the targets. Every row is kept.
  };

  /// For learning, with a new schema. Types and scaling come from all of `scale_from`, or if that is empty
  /// from all of `path`, or from its first 1,000 rows if it can be read only once.
  TableReader(const std::string& path, const TableFormat& format, const TableRoles& roles,
              const std::string& scale_from = {}, const HostContext& context = {});
  /// With a known schema. Named columns are matched by name, and ignored ones may be absent.
  /// `targets` says where this table has its targets, if not where the schema does; {"none"} if nowhere.
  TableReader(const std::string& path, const TableFormat& format, TableSchema schema, Use use,
              const std::vector<std::string>& targets = {}, const HostContext& context = {});
  TableReader(TableReader&&) noexcept;
  TableReader& operator=(TableReader&&) noexcept;
  ~TableReader();

  /// Its classes grow as rows bring new ones.
  [[nodiscard]] const TableSchema& schema() const;
  [[nodiscard]] bool has_targets() const;
  /// What the file was taken for, such as "CSV with a header" or "space-separated, no header".
  [[nodiscard]] std::string description() const;
  /// From 0 to 1, or 0 if the size of the input is unknown.
  [[nodiscard]] double share_read() const;

  /// Gives from one to `most` rows, or returns false at the end. It waits for a pipe only while it has none.
  bool read(Examples& rows, std::size_t most);
  Examples read_rest();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Reads a square table of costs, with a row for each true class and a column for each predicted one.
/// They are labelled with the classes, or else follow class_order(). The result follows `schema.classes`.
/// Titles above them are skipped, with a line for `warn`.
Matrix read_costs(const std::string& path, const TableSchema& schema, const Warn& warn = {});

}  // namespace equirun
#pragma GCC visibility pop
