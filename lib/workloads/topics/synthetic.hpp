// SCAFFOLD: the whole file. Its users are to include synthetic_corpus.hpp.
#pragma once

#include "lib/workloads/synthetic_corpus.hpp"

namespace equirun::topics {
using equirun::synthetic_corpus;
using equirun::SyntheticShape;
}  // namespace equirun::topics
