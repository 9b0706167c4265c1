#include "lib/workloads/terms/device/pieces.hpp"

#include <algorithm>

#include "lib/base/require.hpp"

namespace equirun::terms {

bool Pieces::has_long_posts(std::span<const u32> starts) const {
  // The limit is low because each step through a post waits for memory.
  const u64 most = device_.info().launch_work >> 12;
  for (std::size_t first = 0; first < starts.size(); first += 32) {
    if (starts[std::min(first + 32, starts.size() - 1)] - starts[first] > most) return true;
  }
  return false;
}

void Pieces::make_resident(std::size_t max_size) {
  const store::Numbers& starts = collection_.post_starts;
  std::vector<std::size_t> cuts{first_};
  for (std::size_t first = first_; first < end_; first += 64) {
    const std::size_t end = std::min(first + 64, end_);
    if (size_of(first, end) > max_size) return;
    if (size_of(cuts.back(), end) > max_size) cuts.push_back(first);
  }
  cuts.push_back(end_);

  std::vector<u32> own_starts;
  for (std::size_t piece = 0; piece + 1 < cuts.size(); ++piece) {
    const std::size_t first = cuts[piece];
    const std::size_t end = cuts[piece + 1];
    own_starts.resize(end - first + 1);
    for (std::size_t post = first; post <= end; ++post)
      own_starts[post - first] = narrow<u32>(starts[post] - starts[first]);
    resident_.push_back({first, device_.upload(collection_.tokens.subspan(starts[first], own_starts.back())),
                         device_.upload<u32>(own_starts), has_long_posts(own_starts)});
    resident_size_ = std::max(resident_size_, size_of(first, end));
  }
}

std::size_t Pieces::for_each(const PostSet& matches, std::size_t max_size, const Use& use) {
  return resident_size_ != 0 ? for_each_resident(matches, use) : for_each_packed(matches, max_size, use);
}

std::size_t Pieces::for_each_resident(const PostSet& matches, const Use& use) {
  std::size_t pieces = 0;
  for (const Resident& resident : resident_) {
    Piece piece{.tokens = resident.tokens,
                .starts = resident.starts,
                .first_post = resident.first_post,
                .long_posts = resident.long_posts};
    const std::span<const u64> bits = matches.part(piece.first_post, piece.first_post + piece.posts());
    if (std::ranges::all_of(bits, [](u64 word) { return word == 0; })) continue;
    const bool all = std::ranges::all_of(bits.first(bits.size() - 1), [](u64 word) { return ~word == 0; }) &&
                     bits.back() == ~u64{0} >> (64 * bits.size() - piece.posts());
    if (!all) {
      const Out<u64> sent = sent_.get<u64>(device_, bits.size());
      device_.write(sent, bits);
      piece.matches = In<u32>(sent.region());
    }
    ++pieces;
    if (!use(piece)) break;
  }
  return pieces;
}

std::size_t Pieces::for_each_packed(const PostSet& matches, std::size_t max_size, const Use& use) {
  // Larger pieces would take more host memory and be no faster.
  const std::size_t usual_size = std::min(max_size, std::size_t{1} << 24);
  std::size_t pieces = 0;
  std::size_t size = 0;
  bool going = true;
  packed_posts_.clear();
  matches.for_each([&](std::size_t post) {
    const std::size_t own_size = collection_.post(post).size() + 1;
    if (going && size + own_size > usual_size && size != 0) {
      ++pieces;
      going = use(pack(packed_posts_));
      packed_posts_.clear();
      size = 0;
    }
    if (!going) return;
    require(own_size <= max_size, "post {} has {} words, and a device takes at most {} at a time", post + 1,
            own_size - 1, max_size - 1);
    size += own_size;
    packed_posts_.push_back(narrow<u32>(post));
  });
  if (size == 0) return pieces;
  use(pack(packed_posts_));
  return pieces + 1;
}

Piece Pieces::pack(std::span<const u32> posts) {
  std::vector<u32> starts{0};
  starts.reserve(posts.size() + 1);
  for (const u32 post : posts) starts.push_back(starts.back() + narrow<u32>(collection_.post(post).size()));
  std::span<const u32> tokens =
      collection_.tokens.subspan(collection_.post_starts[posts.front()], starts.back());
  std::vector<u32> copied;
  if (posts.back() - posts.front() + 1 != posts.size()) {
    copied.reserve(tokens.size());
    for (const u32 post : posts)
      copied.insert(copied.end(), collection_.post(post).begin(), collection_.post(post).end());
    tokens = copied;
  }
  // Tokens and starts share a buffer, since either may take most of a piece's size.
  const std::size_t gap =
      round_up(tokens.size(), divide_up(device_.info().view_alignment_bytes, sizeof(u32)));
  const Out<u32> both = sent_.get<u32>(device_, gap + starts.size());
  device_.write(both.slice(0, tokens.size()), tokens);
  device_.write(both.slice(gap, starts.size()), starts);
  return {.tokens = both.slice(0, tokens.size()),
          .starts = both.slice(gap, starts.size()),
          .places = posts,
          .long_posts = has_long_posts(starts)};
}

}  // namespace equirun::terms
