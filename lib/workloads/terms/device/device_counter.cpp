// Counts on one device: chooses the sort or the count method, and runs it on each piece of the matches.
#include "lib/workloads/terms/device/device_counter.hpp"

#include <algorithm>

#include "lib/compute/primitives/launcher.hpp"
#include "lib/workloads/terms/device/programs.hpp"

namespace equirun::terms {

Counted DeviceCounter::hottest(const CountRequest& request) {
  Counted counted;
  work_.within_free_memory([&] {
    const Tables tables = fill_tables(request, false);
    counted = {rank(tables, request), tables.method, tables.matches.pieces};
    if (tables.method == TermMethod::sort && request.examples != 0 && !counted.words.empty())
      look_up_examples(request, counted);
  });
  return counted;
}

DeviceCounter::Tables DeviceCounter::count(const CountRequest& request, bool all_words) {
  Tables tables;
  work_.within_free_memory([&] { tables = fill_tables(request, all_words); });
  return tables;
}

DeviceCounter::Tables DeviceCounter::fill_tables(const CountRequest& request, bool all_words) {
  Tables tables{choose_method(request)};
  work_.plan(request, tables.method);
  if (request.previous != nullptr)
    tables.previous =
        count_words(*request.previous, request.ranking.smoothed_baseline_posts, work_.second_table).bins;
  tables.matches = tables.method == TermMethod::sort
                       ? sort_words(request.matches, all_words)
                       : count_words(request.matches, request.ranking.matches, work_.table);
  return tables;
}

std::vector<CountedWord> DeviceCounter::rank(const Tables& tables, const CountRequest& request) {
  return work_.ranker.best({tables.matches.bins, tables.matches.runs, work_.word_posts, tables.previous},
                           request, tables.method);
}

std::vector<u32> DeviceCounter::count_pairs(const PostSet& matches, std::span<const u32> words) {
  std::vector<std::uint16_t> places(work_.collection.words(), UINT16_MAX);
  for (std::size_t place = 0; place < words.size(); ++place)
    places[words[place]] = narrow<std::uint16_t>(place);
  Totals totals;
  work_.within_free_memory([&] {
    work_.plan_pairs(matches, words.size());
    const auto sent = work_.second_table.get<std::uint16_t>(work_.device, places.size());
    work_.device.write(sent, places);
    totals = histogram<In<std::uint16_t>, u32>("terms_count_pairs", matches, matches.count(),
                                               words.size() * words.size(), work_.table, sent,
                                               narrow<u32>(words.size()));
  });
  return work_.device.download(totals.bins);
}

/// The count method's time grows with the vocabulary. The sort method has many launches, and a cost for each token.
TermMethod DeviceCounter::choose_method(const CountRequest& request) {
  if (request.method != TermMethod::automatic) return request.method;
  const bool cpu = work_.primitives.launcher().tuning.cpu_shape();
  const std::size_t sort_in_words =
      (cpu ? 500'000 : 20'000'000) + (cpu ? 40 : 8) * work_.collection.usual_tokens(request.ranking.matches);
  return sort_in_words < work_.collection.words() && request.previous == nullptr && work_.sort_fits()
             ? TermMethod::sort
             : TermMethod::count;
}

/// Runs a kernel of count.cl over the `posts` matching posts, and returns its histogram of `bins` bins.
template <class... Parameters>
DeviceCounter::Totals DeviceCounter::histogram(const char* kernel, const PostSet& matches, std::size_t posts,
                                               std::size_t bins, primitives::Scratch& scratch,
                                               const std::type_identity_t<Parameters>&... arguments) {
  primitives::Launcher& launcher = work_.primitives.launcher();
  const std::size_t tokens = work_.collection.usual_tokens(posts);
  const std::size_t copies = primitives::histogram_copies(launcher, tokens, bins, work_.spare_bytes / 2);
  const Out<u32> tables = scratch.get<u32>(work_.device, copies * bins);
  work_.device.zero(tables);
  const std::size_t counted = work_.pieces.for_each(matches, work_.piece_size, [&](const Piece& piece) {
    const std::size_t work = std::min(tokens, piece.tokens.size()) + 16 * piece.masks();
    walk<Parameters..., Out<u32>>(launcher, count_file(launcher.tuning, piece.long_posts), kernel, piece,
                                  piece.masks(), primitives::histogram_groups(launcher, work, copies),
                                  arguments..., tables);
    return true;
  });
  if (copies > 1) primitives::histogram_merge(launcher, tables, tables.slice(0, bins));
  return {tables.slice(0, bins), counted};
}

DeviceCounter::Totals DeviceCounter::count_words(const PostSet& matches, std::size_t posts,
                                                 primitives::Scratch& scratch) {
  const std::size_t bins = 2 * work_.collection.words();
  const Totals with_uncounted =
      histogram<u32>("terms_count_words", matches, posts, bins + 1, scratch, narrow<u32>(bins + 1));
  return {with_uncounted.bins.slice(0, bins), with_uncounted.pieces};
}

/// A single piece's runs are ranked directly. The runs of several pieces are added into a table of all words.
DeviceCounter::Totals DeviceCounter::sort_words(const PostSet& matches, bool all_words) {
  Out<u32> sums;
  const auto table = [&] {
    if (sums.size() == 0)
      work_.device.zero(sums = work_.table.get<u32>(work_.device, 2 * work_.collection.words()));
    return sums;
  };
  std::size_t sorted = 0;
  work_.pieces.for_each(matches, work_.piece_size, [&](const Piece& piece) {
    if (sorted++ >= 1) work_.pipeline.add_to(table());
    work_.pipeline.run(piece, work_.listed_stop_words, false);
    return true;
  });
  if (sorted == 1 && !all_words) return {work_.pipeline.bins(), 1, work_.pipeline.runs()};
  if (sorted >= 1) work_.pipeline.add_to(table());
  return {table(), sorted};
}

/// With several pieces, the sorted pairs are gone, so those of the chosen words are sorted again.
void DeviceCounter::look_up_examples(const CountRequest& request, Counted& counted) {
  const std::vector<u32> words = counted.ids();
  std::vector<std::vector<u64>> posts(words.size());
  if (counted.pieces == 1) {
    work_.pipeline.look_up(words, request.examples, posts);
  } else {
    std::vector<u32> sorted = words;
    std::ranges::sort(sorted);
    const Out<u32> list = work_.table.get<u32>(work_.device, sorted.size());
    work_.device.write(list, sorted);
    work_.pieces.for_each(request.matches, work_.piece_size, [&](const Piece& piece) {
      work_.pipeline.run(piece, list, true);
      work_.pipeline.look_up(words, request.examples, posts);
      return !std::ranges::equal(posts, counted.words,
                                 [&](const std::vector<u64>& found, const CountedWord& word) {
                                   return found.size() == std::min(request.examples, word.numbers.documents);
                                 });
    });
  }
  for (std::size_t index = 0; index < words.size(); ++index)
    counted.words[index].examples = std::move(posts[index]);
}

std::unique_ptr<Counter> device_counter(Device& device, const Collection& collection, StopWords stop_words,
                                        const CounterOptions& options) {
  return std::make_unique<DeviceCounter>(device, collection, std::move(stop_words), options);
}

}  // namespace equirun::terms
