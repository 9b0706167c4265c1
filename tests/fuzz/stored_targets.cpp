// The stored files with true checksums, and the use of what opens.
#include <algorithm>

#include "tests/fuzz/forgery.hpp"
#include "tests/fuzz/posts.hpp"
#include "tests/fuzz/stored_kinds.hpp"
#include "tests/support/files.hpp"

namespace equirun::fuzz {
namespace {

/// For the files whose samples' names start with `name`. They share a reader.
Target stored_target(std::string_view name, std::string_view dictionary) {
  std::vector<StoredKind> kinds;
  std::ranges::copy_if(stored_kinds(), std::back_inserter(kinds),
                       [&](const StoredKind& kind) { return kind.sample.starts_with(name); });
  const auto read = [kind = kinds.front()](std::string_view input) {
    kind.use(sealed_file(input, kind.in_blocks));
  };
  const auto seeds = [kinds, name] {
    Seeds files;
    for (const StoredKind& kind : kinds) files.push_back(unsealed(stored_file(kind.sample)));
    if (name == "term_index") files.push_back(unsealed(test::read_file(sample_index())));
    return files;
  };
  return {name, read, seeds, dictionary};
}

}  // namespace

Targets stored_targets() {
  constexpr std::string_view of_models =
      "nan inf -1 1e308 1e-320 4294967295 18446744073709551615 U8 U32 F64 plsa sparse dense cvb0 double "
      "images "
      "english published chunks sigmoid mean l16 norm regress ignored target \\u0000 \\n \xff\xff\xff\xff "
      "\xff\xff\x7f\x7f \1\1\xc0\x7f";
  return {stored_target("topic_model", of_models),
          stored_target("topic_checkpoint", of_models),
          stored_target("artmap", of_models),
          stored_target("speech_model", of_models),
          stored_target("speech_checkpoint", of_models),
          stored_target("term_index",
                        "U8 U16 U32 U64 folder UTC dmy unix column_1 -1099511627775 1099511627775 "
                        "9223372036854775807 -9223372036854775808 \\n \xff\xff\xff\xff")};
}

}  // namespace equirun::fuzz
