#pragma once

#include <memory>
#include <string>

#include "lib/data/io/text_file.hpp"

namespace equirun::io {

/// Opens `bytes`, which open_decompressed gave for `path` at the same pace. Text is decoded, and an xlsx
/// workbook gives its main sheet, as CSV with a record for each of the sheet's rows.
TextFile open_text_or_sheet(std::unique_ptr<Stream> bytes, const std::string& path,
                            const std::string& encoding, Warnings& warnings, Pace pace = {});

}  // namespace equirun::io
