#pragma once

#include "lib/base/option_builder.hpp"

namespace equirun::io {

/// The options that say how a file is written, which every reader has.
template <class Options>
void add_format_options(OptionBuilder& add, Options& options, const std::string& formats) {
  add.text("format", "NAME", options.format, formats + " (default: detected)");
  add.text("encoding", "NAME", options.encoding,
           "Such as windows-1252 or gb18030 (default: a byte-order mark, else UTF-8)");
  add.text("delimiter", "CHAR", options.delimiter, "Between a table's fields, or 'tab' (default: detected)");
  add.yes_or_no("header", options.header, "Whether a table names its columns (default: detected)");
}

}  // namespace equirun::io
