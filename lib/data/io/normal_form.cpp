#include "lib/data/io/normal_form.hpp"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "lib/base/ascii.hpp"

namespace equirun::io {
namespace {

std::string in_normal_form(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, decltype(&std::free)> owner(bytes, std::free);
  return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

}  // namespace

std::string composed(std::string_view text) {
  return all_ascii(text) ? std::string(text) : in_normal_form(text, 0);
}

std::string folded(std::string_view text) {
  return all_ascii(text) ? to_lower(text)
                         : in_normal_form(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
}

}  // namespace equirun::io
