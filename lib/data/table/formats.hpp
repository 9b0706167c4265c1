// A Source for each format, and how to recognise it.
#pragma once

#include <memory>
#include <string_view>

#include "lib/data/io/text_file.hpp"
#include "lib/data/table/layout.hpp"
#include "lib/data/table/source.hpp"

namespace equirun::table {

std::unique_ptr<Source> open_separated(io::TextFile file, const LayoutHints& hints);

/// `line` is the first that is neither blank nor a comment.
bool starts_arff(std::string_view line);
std::unique_ptr<Source> open_arff(io::TextFile file);

/// Whether `line` is pairs such as 3:0.5, after any label.
bool is_libsvm_row(std::string_view line);
/// Whether `schema` was made from a LIBSVM file.
bool has_libsvm_columns(const TableSchema& schema);
/// Without a `schema`, the columns are those that occur in the file, or in the first rows of a pipe.
std::unique_ptr<Source> open_libsvm(io::TextFile file, const std::string& encoding,
                                    const TableSchema* schema);

bool starts_npy(std::string_view head);
std::unique_ptr<Source> open_npy(std::unique_ptr<io::Stream> bytes, const std::string& path);

}  // namespace equirun::table
