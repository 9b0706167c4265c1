// One spelling for text that looks the same. Bytes that are not UTF-8 are left as they are.
#pragma once

#include <string>
#include <string_view>

namespace equirun::io {

/// NFC. macOS writes the accents of file names apart from their letters.
std::string composed(std::string_view text);

/// NFKC with case folding, by which names are matched.
std::string folded(std::string_view text);

}  // namespace equirun::io
