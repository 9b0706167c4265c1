// The name that each kind of file gives its format. docs/formats.md describes them.
#pragma once

#include <string_view>

namespace equirun::store {

inline constexpr std::string_view topic_model_name = "equirun topic model";
inline constexpr std::string_view term_index_name = "equirun term index";
inline constexpr std::string_view artmap_model_name = "equirun artmap model";
inline constexpr std::string_view speech_model_name = "equirun speech model";

}  // namespace equirun::store
