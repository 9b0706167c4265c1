#pragma once

#include <optional>
#include <string_view>

namespace equirun::io {

/// The Chinese, Japanese or Korean encoding in which `sample` is mostly everyday characters, if there is one.
/// It needs only a word or two, where uchardet's statistics need a paragraph.
std::optional<std::string_view> east_asian_encoding(std::string_view sample);

/// Whether valid UTF-8 makes little sense as that, and is everyday characters in GB18030, as 目录 is Ŀ¼.
bool passes_for_gb18030(std::string_view utf8);

}  // namespace equirun::io
