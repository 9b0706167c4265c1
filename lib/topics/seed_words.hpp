#pragma once

#include <equirun/topics.hpp>

#include "lib/io/diagnostics.hpp"

namespace equirun::topics {

/// One topic's words, as they were typed.
struct TypedSeeds {
  io::Place place;
  std::vector<std::string> words;
};

/// The vocabulary's words for them, with a warning for `whole` of those that it lacks. Throws InputError if a topic
/// is left with none.
std::vector<std::vector<std::string>> find_seed_words(const std::vector<TypedSeeds>& typed,
                                                      const Corpus& corpus, io::Place whole,
                                                      io::Warnings& warnings);

}  // namespace equirun::topics
