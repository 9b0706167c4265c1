// Sorts a draft's words, and inverts its tokens into postings.
#include "lib/workloads/terms/index/inversion.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "lib/base/parallel.hpp"
#include "lib/data/io/pipeline.hpp"
#include "lib/workloads/terms/index_data.hpp"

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

// A sort entry is a token's key in Postings, followed by two flag bits: whether it is counted, and a repeat.
constexpr unsigned flag_bits = 2;
constexpr std::uint64_t is_counted = 2;
constexpr unsigned word_shift = Postings::post_bits + flag_bits;

/// A word's occurrences in the high bits and its posts in the low, so that one atomic addition updates both.
using Totals = std::uint64_t;

class SegmentInverter {
 public:
  /// The most memory for a segment of so many tokens: two arrays to sort between, and the blocks.
  static std::uint64_t peak_bytes(std::uint64_t tokens) { return 22 * tokens + (std::uint64_t{2} << 20); }

  std::size_t segment = 0;
  PackedKeys packed;
  store::SpillArea::Copies copies;
  std::uint64_t terms = 0;

  void invert(const Draft& draft, const SortedStrings& words, std::size_t most_tokens,
              std::span<Totals> totals) {
    entries_.reserve(most_tokens);
    spare_.reserve(most_tokens);
    packed.blocks.items.reserve(most_tokens * 3 / 4);
    load(draft, words.places);
    sort_by_word(static_cast<unsigned>(std::bit_width(words.places.size())));
    count_and_merge(words, totals);
    packed.assign(entries_);
  }

 private:
  void load(const Draft& draft, std::span<const std::uint32_t> places) {
    const Draft::Boundary first = draft.boundaries[segment];
    const Draft::Boundary end = draft.boundaries[segment + 1];
    ends_.resize(end.post - first.post);
    draft.tokens.starts.read(first.post + 1, ends_);
    entries_.resize(end.token - first.token);
    spare_.resize(entries_.size());

    std::array<std::uint32_t, 4096> tokens;
    std::uint64_t post = 0;
    for (std::size_t done = 0; done < entries_.size(); done += tokens.size()) {
      const std::size_t count = std::min(tokens.size(), entries_.size() - done);
      draft.tokens.items.read(first.token + done, std::span(tokens).first(count));
      for (std::size_t index = 0; index < count; ++index) {
        while (ends_[post] == first.token + done + index) ++post;
        const std::uint32_t token = tokens[index];
        entries_[done + index] = std::uint64_t{places[TOKEN_WORD(token)]} << word_shift | post << flag_bits |
                                 ((token & TOKEN_UNCOUNTED) == 0 ? is_counted : 0) | (token & TOKEN_REPEAT);
      }
    }
  }

  /// A stable radix sort, so each word's posts stay in order.
  void sort_by_word(unsigned word_bits) {
    constexpr unsigned max_digit_bits = 11;
    const auto passes = static_cast<unsigned>(divide_up(word_bits, max_digit_bits));
    for (unsigned pass = 0; pass < passes; ++pass) {
      const auto bits = static_cast<unsigned>(divide_up(word_bits, passes));
      const auto digit = [shift = word_shift + pass * bits, mask = (1U << bits) - 1](std::uint64_t entry) {
        return entry >> shift & mask;
      };
      std::array<std::size_t, std::size_t{1} << max_digit_bits> next{};
      for (const std::uint64_t entry : entries_) ++next[digit(entry)];
      std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
      for (const std::uint64_t entry : entries_) spare_[next[digit(entry)]++] = entry;
      entries_.swap(spare_);
    }
  }

  /// Adds to the words' totals, and leaves the distinct keys.
  void count_and_merge(const SortedStrings& words, std::span<Totals> totals) {
    terms = 0;
    std::size_t distinct = 0;
    std::uint64_t previous = UINT64_MAX;
    for (std::size_t index = 0; index < entries_.size();) {
      const std::uint64_t word = entries_[index] >> word_shift;
      std::uint64_t occurrences = 0;
      std::uint64_t repeats = 0;
      for (; index < entries_.size() && entries_[index] >> word_shift == word; ++index) {
        const std::uint64_t entry = entries_[index];
        occurrences += (entry & is_counted) / is_counted;
        repeats += entry & TOKEN_REPEAT;
        entries_[distinct] = entry >> flag_bits;
        distinct += std::size_t{std::exchange(previous, entry >> flag_bits) != entry >> flag_bits};
      }
      terms += occurrences;
      const Totals before =
          std::atomic_ref(totals[word])
              .fetch_add(occurrences << 32 | (occurrences - repeats), std::memory_order_relaxed);
      if ((before >> 32) + occurrences > UINT32_MAX) {
        reject("the word {} occurs more often than the limit of {}",
               io::excerpt(
                   {words.bytes.data() + words.starts[word], words.bytes.data() + words.starts[word + 1]}),
               UINT32_MAX);
      }
    }
    entries_.resize(distinct);
  }

  std::vector<std::uint64_t> ends_;
  PageVector<std::uint64_t> entries_;
  PageVector<std::uint64_t> spare_;
};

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

Inversion::Inversion(const Draft& draft, const SortedStrings& words, MemoryBudget& budget,
                     std::uint64_t other_bytes)
    : first_keys(budget.spills()), blocks(budget.spills()) {
  const std::size_t segments = draft.boundaries.size() - 1;
  std::uint64_t most_tokens = 0;
  for (std::size_t segment = 0; segment < segments; ++segment)
    most_tokens =
        std::max(most_tokens, draft.boundaries[segment + 1].token - draft.boundaries[segment].token);
  const std::uint64_t shared_bytes =
      other_bytes + words.places.size() * (sizeof(Totals) + sizeof(word_posts[0]));
  const std::uint64_t thread_bytes = SegmentInverter::peak_bytes(most_tokens);
  const auto threads =
      static_cast<unsigned>(std::min<std::size_t>(segments, budget.threads_for(thread_bytes, shared_bytes)));
  // Arrays cannot move to disk while threads read them, so memory for all postings is claimed beforehand.
  constexpr std::uint64_t max_bytes_per_key = 6;
  budget.claim(shared_bytes + threads * thread_bytes, max_bytes_per_key * draft.tokens.items.size());

  PageVector<Totals> totals(words.places.size(), 0);
  std::size_t next = 0;
  io::run_pipeline<SegmentInverter>(
      threads, [&](SegmentInverter& worker) { return (worker.segment = next++) < segments; },
      [&](SegmentInverter& worker) { worker.invert(draft, words, most_tokens, totals); },
      [&](SegmentInverter& worker) {
        first_keys.append(worker.packed.first_keys, worker.copies);
        blocks.append(worker.packed.blocks, worker.copies);
        segment_blocks.push_back(first_keys.size());
        terms += worker.terms;
      },
      [](SegmentInverter& worker) { worker.copies.finish(); });
  blocks.items.push_back(0);
  word_posts.resize(totals.size());
  std::ranges::transform(totals, word_posts.begin(),
                         [](Totals both) { return static_cast<std::uint32_t>(both); });
}

}  // namespace equirun::terms
