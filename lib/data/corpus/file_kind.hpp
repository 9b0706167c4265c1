#pragma once

#include <equirun/read_corpus.hpp>
#include <string>
#include <vector>

#include "lib/base/diagnostics.hpp"

namespace equirun::corpus {

enum class FileKind : std::uint8_t { text, image };

/// Decides whether a folder's files are read as images or as text: as the options say, or else as most are.
/// Removes the others, with a warning. Throws InputError for a tie, or if images were asked for and there is none.
FileKind keep_one_kind(std::vector<std::string>& files, const std::string& folder, const ReadOptions& options,
                       unsigned threads, io::Warnings& warnings);

}  // namespace equirun::corpus
