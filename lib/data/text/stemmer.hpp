#pragma once

#include <memory>
#include <string>
#include <string_view>

struct sb_stemmer;

namespace equirun::text {

/// A Snowball stemmer. It keeps a buffer between calls, so give each thread its own.
class Stemmer {
 public:
  /// `language` is a name or an ISO 639 code, in lower case. For any other, throws InputError listing the names.
  explicit Stemmer(const std::string& language);

  /// Never empty. The view lasts until the next call, and no longer than `word`.
  std::string_view stem(std::string_view word);

 private:
  std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> snowball_;
};

}  // namespace equirun::text
