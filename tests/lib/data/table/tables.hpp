#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>
#include <equirun/table.hpp>
#include <string>

#include "tests/lib/data/io/messages.hpp"
#include "tests/support/errors.hpp"

namespace equirun::test {

using Use = TableReader::Use;

inline bool same_examples(const Examples& a, const Examples& b) {
  return a.features == b.features && a.classes == b.classes && a.targets == b.targets;
}

/// The rows in the file's own units, as in "1 2>a; 3 4>b".
inline std::string rows_text(const Examples& rows, const TableSchema& schema) {
  const auto number = [](float value, Scaling scaling) {
    return fmt::format("{}", std::round((value * scaling.scale + scaling.mean) * 1000) / 1000 + 0.0);
  };
  const std::vector<Scaling> scalings = schema.feature_scalings();
  std::string text;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < scalings.size(); ++column)
      text += (column > 0 ? " "
               : row > 0  ? "; "
                          : "") +
              number(rows.features.row(row)[column], scalings[column]);
    if (schema.task == Task::classify)
      text += '>' + (rows.classes[row] == Examples::no_class ? "?" : schema.classes[rows.classes[row]]);
    for (std::size_t column = 0; column < rows.targets.columns(); ++column)
      text += '=' + number(rows.targets.row(row)[column], schema.targets()[column].scalings[0]);
  }
  return text;
}

/// Reads tables that are given as text, and keeps the last one's schema and warnings.
struct Tables {
  Tables() {
    format.warn = [this](const std::string& line) { warnings += without_folder(line, folder) + '\n'; };
  }

  /// Both give rows_text, or the error.
  std::string fit(std::string_view bytes, const TableRoles& roles = {}, const std::string& scale_from = {}) {
    return read([&] { return TableReader(folder.write("t", bytes), format, roles, scale_from); });
  }
  std::string apply(std::string_view bytes, Use use = Use::predict,
                    const std::vector<std::string>& targets = {}) {
    return read([&] { return TableReader(folder.write("u", bytes), format, schema, use, targets); });
  }

  template <class Open>
  std::string read(Open open) {
    warnings.clear();
    return outcome(folder, [&] {
      TableReader reader = open();
      rows = reader.read_rest();
      schema = reader.schema();
      return rows_text(rows, schema);
    });
  }

  TempDir folder;
  TableFormat format;
  TableSchema schema;
  Examples rows;
  std::string warnings;
};

}  // namespace equirun::test
