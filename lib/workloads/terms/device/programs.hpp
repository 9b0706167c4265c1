// How each file of kernels_cl/terms is built.
#pragma once

#include "lib/workloads/terms/device/pieces.hpp"

namespace equirun::terms {

/// With `long_posts`, a whole group works on each mask of 32 posts.
inline primitives::KernelFile for_posts(primitives::KernelFile file, bool long_posts) {
  file.defines["LONG_POSTS"] = long_posts && file.group_size > 1;
  return file;
}

inline primitives::KernelFile count_file(const primitives::Tuning& tuning, bool long_posts = false) {
  return for_posts(primitives::histogram_file(tuning, "terms/count.cl"), long_posts);
}

inline primitives::KernelFile pipeline_file(const primitives::Tuning& tuning, bool long_posts = false) {
  return for_posts(primitives::typed_file("terms/pipeline.cl", tuning.group_size, {}), long_posts);
}

inline primitives::KernelFile rank_file(const primitives::Tuning& tuning, bool sparse, bool relative) {
  return {"terms/rank.cl", tuning.group_size, {{"SPARSE", sparse}, {"RELATIVE", relative}}};
}

/// Launches a kernel of walk.cl over `masks`, in at most `groups` groups. `Parameters` follow the piece's.
template <class... Parameters>
Event walk(primitives::Launcher& launcher, const primitives::KernelFile& file, const char* name,
           const Piece& piece, std::size_t masks, std::size_t groups,
           const std::type_identity_t<Parameters>&... arguments) {
  const primitives::Split split{narrow<u32>(masks), narrow<u32>(divide_up(masks, groups))};
  return launcher.launch<In<u32>, In<u32>, In<u32>, u32, Parameters...>(
      file, name, split, piece.tokens, piece.starts, piece.matches, piece.posts(), arguments...);
}

}  // namespace equirun::terms
