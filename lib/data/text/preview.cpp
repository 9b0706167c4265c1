#include "lib/data/text/preview.hpp"

#include "lib/base/utf8.hpp"

namespace equirun::text {

std::string preview(std::string_view text) {
  constexpr std::size_t max_characters = 240;
  std::string result;
  std::size_t characters = 0;
  for (bool gap = false; !text.empty();) {
    const io::Character next = io::first_character(text);
    const utf8proc_category_t category = next.valid() ? utf8proc_category(next.code) : UTF8PROC_CATEGORY_CC;
    if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC) {
      gap = !result.empty();
    } else {
      characters += gap ? 2 : 1;
      if (characters > max_characters) return result + "…";
      if (gap) result += ' ';
      result += text.substr(0, next.size);
      gap = false;
    }
    text.remove_prefix(next.size);
  }
  return result;
}

}  // namespace equirun::text
