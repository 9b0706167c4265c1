// The generators of the suite's cases. docs/bench.md lists their sizes.
#pragma once

#include "lib/study/suite.hpp"

namespace equirun::bench {

Input lda_input(Size size);
Input cvb_input(Size size);
Input plsa_input(Size size);
Input artmap_learn_input(Size size);
Input artmap_predict_input(Size size);
Input terms_count_input(Size size);
Input terms_sort_input(Size size);
Input speech_gradient_input(Size size);
Input speech_predict_input(Size size);
Input sort_input(Size size);
Input scan_input(Size size);
Input top_k_input(Size size);
Input product_input(Size size);

}  // namespace equirun::bench
