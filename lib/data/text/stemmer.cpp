#include "lib/data/text/stemmer.hpp"

#include <libstemmer.h>

#include <new>

#include "lib/base/diagnostics.hpp"

namespace equirun::text {

Stemmer::Stemmer(const std::string& language)
    : snowball_(sb_stemmer_new(language.c_str(), "UTF_8"), sb_stemmer_delete) {
  if (snowball_) return;
  std::string languages;
  for (const char** name = sb_stemmer_list(); *name != nullptr; ++name)
    (languages += languages.empty() ? "" : ", ") += *name;
  reject(OPTION("stem") " {} is unknown; use one of {}", io::excerpt(language), languages);
}

std::string_view Stemmer::stem(std::string_view word) {
  const sb_symbol* const stem = sb_stemmer_stem(
      snowball_.get(), reinterpret_cast<const sb_symbol*>(word.data()), static_cast<int>(word.size()));
  if (stem == nullptr) throw std::bad_alloc();
  const auto size = static_cast<std::size_t>(sb_stemmer_length(snowball_.get()));
  return size == 0 ? word : std::string_view(reinterpret_cast<const char*>(stem), size);
}

}  // namespace equirun::text
