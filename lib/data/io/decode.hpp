#pragma once

#include <memory>
#include <string>

#include "lib/base/diagnostics.hpp"
#include "lib/data/io/stream.hpp"

namespace equirun::io {

/// The file is an archive or holds binary data.
class NotText : public InputError {
 public:
  using InputError::InputError;
};

/// A text file as valid UTF-8 with LF line ends, however it was compressed and encoded.
/// `encoding` is "auto" or a name that iconv knows; a byte-order mark overrides it.
/// Guesses and repairs go to `warnings`, which must outlive the stream.
std::unique_ptr<Stream> open_decoded(const std::string& path, const std::string& encoding,
                                     Warnings& warnings);

/// The same for a file beside the main input, which --encoding need not be true of. Unless it is Unicode, it is
/// taken to have the main input's encoding, if that was given.
std::unique_ptr<Stream> open_side_file(const std::string& path, const std::string& main_encoding,
                                       Warnings& warnings);

/// As open_decoded, for `bytes`, which open_decompressed gave for `path` at the same pace.
std::unique_ptr<Stream> decode(std::unique_ptr<Stream> bytes, const std::string& path,
                               const std::string& encoding, Warnings& warnings, Pace pace);

}  // namespace equirun::io
