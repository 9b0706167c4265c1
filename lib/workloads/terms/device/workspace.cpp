#include "lib/workloads/terms/device/workspace.hpp"

#include <algorithm>

#include "lib/compute/limits.hpp"

namespace equirun::terms {

namespace {

constexpr std::size_t small_buffers_bytes = 96 << 10;
constexpr std::size_t least_piece = 1024;
constexpr std::size_t table_bytes_per_word = 2 * sizeof(u32);
constexpr std::size_t sort_bytes_per_unit = Pieces::bytes_per_unit + SortPipeline::bytes_per_unit;

}  // namespace

Workspace::Workspace(Device& on, const Collection& posts, StopWords stop_words, const CounterOptions& options)
    : device(on),
      collection(posts),
      primitives(on),
      pieces(on, posts, options.first_post, options.end_post),
      pipeline(primitives, posts.words()),
      ranker(primitives),
      stop_words_(std::move(stop_words)),
      max_piece_(std::min<std::size_t>(options.max_piece, on.info().max_buffer_bytes / sizeof(u64))) {
  if (options.resident) within_free_memory([&] { try_make_resident(); });
}

void Workspace::within_free_memory(const std::function<void()>& work) {
  device.within_free_memory(work, [&] {
    release_scratch();
    pieces.evict();
  });
}

void Workspace::release_scratch() {
  table = {}, second_table = {};
  primitives.release_memory();
  pieces.release_memory();
  pipeline.release_memory();
  ranker.release_memory();
}

u64 Workspace::unsent_bytes() const {
  return word_posts.size() != 0 ? 0 : (collection.words() + stop_words_.listed.size()) * sizeof(u32);
}

u64 Workspace::pair_bytes(std::size_t words) const {
  return collection.words() * sizeof(std::uint16_t) + words * words * sizeof(u32);
}

u64 Workspace::most_fixed_bytes() const {
  return unsent_bytes() + 2 * small_buffers_bytes +
         std::max(collection.words() * (2 * table_bytes_per_word + Ranker::sort_bytes_per_candidate),
                  pair_bytes(Counter::max_paired_words));
}

std::size_t Workspace::largest_piece() const {
  return pieces.resident_size() != 0 ? pieces.resident_size() : std::min(max_piece_, pieces.whole_size());
}

bool Workspace::sort_fits() const {
  return pieces.resident_size() != 0 ||
         most_fixed_bytes() + largest_piece() * sort_bytes_per_unit < device.memory_budget() / 2;
}

// Keeps the posts on the device only if every query will still have memory for pieces of a useful size.
void Workspace::try_make_resident() {
  const u64 taken = pieces.whole_size() * Pieces::bytes_per_unit + most_fixed_bytes();
  if (taken >= free_memory(device)) return;
  const std::size_t fitting = (free_memory(device) - taken) / sort_bytes_per_unit;
  if (fitting >= std::min(largest_piece(), std::size_t{1} << 20))
    pieces.make_resident(std::min(fitting, max_piece_));
}

void Workspace::plan(const CountRequest& request, TermMethod method) {
  const std::size_t tables = request.previous != nullptr ? 2 : 1;
  fit({collection.words() * (tables * table_bytes_per_word + Ranker::bytes_per_candidate(request, method)),
       method == TermMethod::sort ? sort_bytes_per_unit : Pieces::bytes_per_unit},
      request.pairs_follow
          ? pair_bytes(std::min({request.wanted, collection.words(), Counter::max_paired_words}))
          : 0,
      {&request.matches, request.previous});
}

void Workspace::plan_pairs(const PostSet& matches, std::size_t words) {
  fit({pair_bytes(words)}, 0, {&matches});
}

void Workspace::fit(Needs needs, u64 later_fixed_bytes, std::initializer_list<const PostSet*> posts) {
  require_buffer(device, collection.words() * table_bytes_per_word + sizeof(u32), "the index's words need");
  const u64 base_bytes = unsent_bytes() + small_buffers_bytes;
  const u64 most_bytes = base_bytes + std::max(needs.fixed_bytes, later_fixed_bytes);
  // Scratch memory is kept for the next query, unless that could run short.
  if (most_bytes + largest_piece() * needs.bytes_per_unit + small_buffers_bytes > free_memory(device)) {
    release_scratch();
    std::size_t least_size = std::max(least_piece, pieces.resident_size());
    for (const PostSet* set : posts) {
      if (set != nullptr)
        set->for_each(
            [&](std::size_t post) { least_size = std::max(least_size, collection.post(post).size() + 1); });
    }
    require_memory(device, most_bytes + least_size * needs.bytes_per_unit, "this query needs at least");
  }
  const u64 room = free_memory(device) - base_bytes - needs.fixed_bytes;
  piece_size = std::min(largest_piece(), room / needs.bytes_per_unit);
  spare_bytes = room - piece_size * needs.bytes_per_unit;
  if (unsent_bytes() != 0) send_word_tables();
}

void Workspace::send_word_tables() {
  std::vector<u32> posts(collection.words());
  for (std::size_t word = 0; word < posts.size(); ++word)
    posts[word] =
        collection.word_posts[word] < stop_words_.least_posts ? 0 : narrow<u32>(collection.word_posts[word]);
  for (const u32 word : stop_words_.listed) posts[word] = 0;
  listed_stop_words = device.upload<u32>(stop_words_.listed);
  word_posts = device.upload<u32>(posts);
}

}  // namespace equirun::terms
