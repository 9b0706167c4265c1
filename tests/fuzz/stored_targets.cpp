// The stored files with true checksums, and the use of what opens.
#include "tests/fuzz/forgery.hpp"
#include "tests/fuzz/posts.hpp"
#include "tests/fuzz/stored_kinds.hpp"
#include "tests/support/files.hpp"

namespace equirun::fuzz {
namespace {

bool run_stored(const StoredKind& kind, std::string_view input) {
  return accepts([&] { kind.use(sealed_file(input, kind.in_blocks)); });
}

bool run_model(std::string_view input) {
  const StoredKind& kind = stored_kinds()[take_choice(input, stored_kinds().size() - 1)];
  return run_stored(kind, input);
}

std::vector<std::string> model_seeds() {
  std::vector<std::string> seeds;
  for (int kind = 0; kind + 1 < std::ssize(stored_kinds()); ++kind)
    seeds.push_back(seed({kind}, {unsealed(stored_file(stored_kinds()[kind].sample))}));
  return seeds;
}

bool run_index(std::string_view input) {
  return run_stored(stored_kinds().back(), input);
}

std::vector<std::string> index_seeds() {
  return {unsealed(stored_file(stored_kinds().back().sample)), unsealed(test::read_file(sample_index()))};
}

}  // namespace

const Target model_target{
    "model", run_model, model_seeds,
    "nan inf -1 1e308 1e-320 4294967295 18446744073709551615 U8 U32 F64 plsa sparse dense cvb0 double images "
    "english "
    "published chunks sigmoid mean l16 norm \\u0000 \\n \xff\xff\xff\xff \xff\xff\x7f\x7f \1\1\xc0\x7f"};

const Target index_target{"index", run_index, index_seeds,
                          "U8 U16 U32 U64 folder UTC dmy unix column_1 -1099511627775 1099511627775 "
                          "9223372036854775807 -9223372036854775808 \\n \xff\xff\xff\xff"};

}  // namespace equirun::fuzz
