#include <fmt/format.h>

#include <algorithm>

#include "lib/base/diagnostics.hpp"
#include "lib/study/cases.hpp"

namespace equirun::bench {

namespace {

// Each digest came from a run that matched the reference: see tests/lib/study/suite_test.cpp.
constexpr std::array suite_cases{
    Case{"lda-stream",
         "lda",
         "pairs",
         lda_input,
         {"f63e0e8ca29dd474f7a511497f8fbe67", "fbcf920d48e6d5d1a3a162bbc05ad6b3",
          "a92b05c215d26ea382b9d0fd9e056631"}},
    Case{"lda-cvb",
         "lda",
         "pairs",
         cvb_input,
         {"e106c3729e11f8682dd9d8c564a1a896", "44ad0764f88b6dbba6fbf3de4f43d2b8",
          "ee12a74f839b02ab41ee9cc7814d7c14"}},
    Case{"plsa",
         "plsa",
         "pairs",
         plsa_input,
         {"e95a5fb6743d6ce55f4c750670101fc0", "3f0e63bc73900bfc7f38e1df83c1562a",
          "c86b4a8aa88d5ba4020beacba45d1106"}},
    Case{"artmap-learn",
         "artmap",
         "rows",
         artmap_learn_input,
         {"c51ff8c6eeb7497e2a2782993d7edee2", "6ce092914d57e6896f312198234a7e38",
          "61346b5bbaabca0e34a14489cf6e1d1a"}},
    Case{"artmap-predict",
         "artmap",
         "rows",
         artmap_predict_input,
         {"de3d99e3b3df279d1c0bcee991543f02", "2dedce4a049cefb49e61cda663bd0d23",
          "310547c667bf678e53a2811f5aca11ee"}},
    Case{"terms-count",
         "terms",
         "terms",
         terms_count_input,
         {"a2cb4476b7428a7116308a991f1fd5e2", "ad61e7ea0a64c64a23a3ab86941bee06",
          "5fcb086221700b9948e8221eedf3c084"}},
    Case{"terms-sort",
         "terms",
         "terms",
         terms_sort_input,
         {"a2cb4476b7428a7116308a991f1fd5e2", "ad61e7ea0a64c64a23a3ab86941bee06",
          "5fcb086221700b9948e8221eedf3c084"}},
    Case{"speech-gradient",
         "speech",
         "frames",
         speech_gradient_input,
         {"6638fd3d18e775ecd7924865b9e7ff7b", "2f2ae04ecb1ad3bf0a46a5f76d25908e",
          "286ac38ac93541229ffe4c0a52b70bbe"}},
    Case{"speech-predict",
         "speech",
         "words",
         speech_predict_input,
         {"b8c6dd7805f2537168134939c1d3f20d", "5d637f73e6917f62ecb5b29e6bce5b37",
          "83b7a8ee459eeb25591dac8a474ddb34"}},
    Case{"sort",
         "primitives",
         "pairs",
         sort_input,
         {"f230c1be8aadb4731205db6ee06e9ee1", "a6ca555091d73cb9e3f8beed36c62d34",
          "a7132d82308f7df52aae4f4de703a304"}},
    Case{"scan",
         "primitives",
         "values",
         scan_input,
         {"bead673db24a33745b2212026653e40d", "1e1f0c16e1373830105f4f9635870f54",
          "58235f52ddd88aa9bad7ca0f045cbfa3"}},
    Case{"top-k",
         "primitives",
         "values",
         top_k_input,
         {"3123ac2377eba2a9aef218baad411f00", "2ad7ee4014056ed07986c9798d2f5066",
          "e8736765896479d668befc9df072895e"}},
    Case{"product",
         "primitives",
         "rows",
         product_input,
         {"ac8316e30b7299c1d118242299638e40", "b2c1ca9b3d15f8434824702acdf8fa55",
          "73aac8905a6594be96e1ed37a2f45ccb"}},
};

}  // namespace

std::string_view to_string(Size size) {
  return by_size<std::string_view>(size, {"small", "medium", "large"});
}

std::span<const Case> suite() {
  return suite_cases;
}

std::vector<const Case*> find_cases(std::span<const std::string> names) {
  const auto answers_to = [](const Case& each, std::string_view name) {
    return name == each.name || name == each.workload;
  };
  std::vector<const Case*> found;
  std::vector<std::string_view> known;
  for (const Case& each : suite_cases) {
    known.push_back(each.name);
    if (names.empty() || std::ranges::any_of(names, [&](const auto& name) { return answers_to(each, name); }))
      found.push_back(&each);
  }
  for (const std::string& name : names) {
    require(std::ranges::any_of(suite_cases, [&](const Case& each) { return answers_to(each, name); }),
            "{} is no workload and no case; the cases are {}", io::excerpt(name), fmt::join(known, ", "));
  }
  return found;
}

}  // namespace equirun::bench
