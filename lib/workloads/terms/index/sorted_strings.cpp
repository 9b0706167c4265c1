#include "lib/workloads/terms/index/sorted_strings.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/parallel.hpp"

namespace equirun::terms {
namespace {

struct Entry {
  std::uint64_t prefix;  ///< The first eight bytes, which settle nearly every comparison.
  std::uint32_t id;
};

/// Halves the entries at their median until each thread has a part to sort. It needs no second array.
template <class Less>
void parallel_sort(std::span<Entry> entries, unsigned threads, const Less& less) {
  if (threads == 1 || entries.size() < 10'000) return std::sort(entries.begin(), entries.end(), less);
  const std::size_t middle = entries.size() * (threads / 2) / threads;
  std::nth_element(entries.begin(), entries.begin() + static_cast<std::ptrdiff_t>(middle), entries.end(),
                   less);
  parallel_for(2, 2, [&](std::size_t side, unsigned /*worker*/) {
    parallel_sort(side == 0 ? entries.first(middle) : entries.subspan(middle),
                  (threads + static_cast<unsigned>(side)) / 2, less);
  });
}

}  // namespace

std::uint64_t SortedStrings::peak_bytes(const text::Lexicon& lexicon) {
  return lexicon.extent().bytes + lexicon.size() * (sizeof(Entry) + sizeof(starts[0]) + sizeof(places[0]));
}

SortedStrings::SortedStrings(const text::Lexicon& lexicon, unsigned threads)
    : bytes(lexicon.extent().bytes), starts(lexicon.size() + std::size_t{1}), places(lexicon.size()) {
  PageVector<Entry> entries(lexicon.size());
  parallel_for_each(entries.size(), threads, [&](std::size_t index) {
    const auto id = static_cast<std::uint32_t>(index);
    std::uint64_t prefix = 0;
    lexicon[id].copy(reinterpret_cast<char*>(&prefix), sizeof prefix);
    entries[index] = {__builtin_bswap64(prefix), id};
  });
  parallel_sort(entries, thread_count(threads), [&](const Entry& a, const Entry& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix : lexicon[a.id] < lexicon[b.id];
  });

  starts[0] = 0;
  parallel_for_each(entries.size(), threads, [&](std::size_t place) {
    places[entries[place].id] = static_cast<std::uint32_t>(place);
    starts[place + 1] = lexicon[entries[place].id].size();
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  parallel_for_each(entries.size(), threads, [&](std::size_t place) {
    std::ranges::copy(lexicon[entries[place].id], bytes.data() + starts[place]);
  });
}

}  // namespace equirun::terms
