#include "lib/workloads/terms/device/programs.hpp"
#include "lib/workloads/terms/device/workspace.hpp"

namespace equirun::terms {

using Flags = Out<std::uint8_t>;

SortPipeline::SortPipeline(Primitives& primitives, std::size_t words)
    : primitives_(primitives), launcher_(primitives.launcher()), device_(launcher_.device), words_(words) {}

void SortPipeline::gather(In<u32> list, bool wanted) {
  const primitives::KernelFile file = pipeline_file(launcher_.tuning, piece_.long_posts);
  const std::size_t masks = piece_.masks();
  const Out<u32> offsets = scratch_.sizes.get<u32>(device_, masks + 1);
  walk<Out<u32>>(launcher_, file, "terms_measure", piece_, masks + 1, launcher_.split(masks).groups(),
                 offsets)
      .counts_as({(piece_.starts.size() + 2 * masks) * sizeof(u32)});
  primitives_.scan(offsets, offsets, Scan::exclusive);
  const std::size_t tokens = device_.download(offsets.slice(masks, 1)).front();

  const Out<u64> all = scratch_.spare.get<u64>(device_, tokens);
  const Flags keep = scratch_.starts.get<std::uint8_t>(device_, tokens);
  walk<In<u32>, In<u32>, u32, u32, Out<u64>, Flags>(launcher_, file, "terms_gather", piece_, masks,
                                                    launcher_.split(tokens + masks).groups(), offsets, list,
                                                    narrow<u32>(list.size()), wanted, all, keep);
  pairs_ = scratch_.pairs.get<u64>(device_, tokens);
  pairs_ = pairs_.slice(0, primitives_.compact(all, keep, pairs_));
}

void SortPipeline::run(const Piece& piece, In<u32> list, bool wanted) {
  piece_ = piece;
  gather(list, wanted);
  primitives_.sort(pairs_, {32, 32 + narrow<unsigned>(std::bit_width(words_ - 1))});

  const std::size_t size = pairs_.size();
  const Flags starts = scratch_.starts.get<std::uint8_t>(device_, size);
  const Flags ends = scratch_.ends.get<std::uint8_t>(device_, size);
  const Out<u64> running = scratch_.spare.get<u64>(device_, size);
  launcher_.launch<In<u64>, Flags, Flags, Out<u64>>(pipeline_file(launcher_.tuning), "terms_flag_runs",
                                                    launcher_.split(size), pairs_, starts, ends, running);
  primitives_.segmented_scan(running, starts, running, Scan::inclusive);
  runs_ = scratch_.runs.get<u64>(device_, std::min(size, words_));
  runs_ = runs_.slice(0, primitives_.compact(pairs_, ends, runs_));
  totals_ = scratch_.totals.get<u64>(device_, runs_.size());
  primitives_.compact(running, ends, totals_);
}

void SortPipeline::add_to(Out<u32> table) {
  launcher_.launch<In<u64>, In<u64>, Out<u32>>(pipeline_file(launcher_.tuning), "terms_add_runs",
                                               launcher_.split(runs_.size()), runs_, totals_, table);
}

void SortPipeline::look_up(std::span<const u32> words, std::size_t most, std::span<std::vector<u64>> posts) {
  const std::size_t width = std::min(most, pairs_.size());
  if (width == 0) return;
  const Out<u64> offsets = scratch_.offsets.get<u64>(device_, runs_.size());
  primitives_.scan(totals_, offsets, Scan::exclusive);

  // Batches are sized so that their results fit the buffer of the unsorted pairs.
  const std::size_t batch =
      std::min<std::size_t>(std::max<std::size_t>(2 * pairs_.size(), 1024) / width, 1024);
  for (std::size_t first = 0; first < words.size(); first += batch) {
    std::vector<u64> keys;
    for (const u32 word : words.subspan(first, std::min(batch, words.size() - first)))
      keys.push_back(u64{word} << 32);
    const Out<u64> wanted = scratch_.words.get<u64>(device_, keys.size());
    const Out<u32> places = scratch_.places.get<u32>(device_, keys.size());
    const Out<u32> found = scratch_.spare.get<u32>(device_, keys.size() * width);
    device_.write(wanted, keys);
    primitives_.lower_bound<u64>(runs_, wanted, places);
    launcher_.launch<In<u64>, In<u32>, u32, In<u64>, In<u64>, u32, u32, Out<u32>>(
        pipeline_file(launcher_.tuning), "terms_look_up", launcher_.split(keys.size()), wanted, places,
        narrow<u32>(runs_.size()), offsets, pairs_, narrow<u32>(pairs_.size()), narrow<u32>(width), found);

    const std::vector<u32> all = device_.download(found);
    for (std::size_t index = 0; index < keys.size(); ++index) {
      std::vector<u64>& own = posts[first + index];
      for (const u32 post : std::span(all).subspan(index * width, width)) {
        if (post == UINT32_MAX || own.size() == most) break;
        own.push_back(piece_.index_post(post));
      }
    }
  }
}

}  // namespace equirun::terms
