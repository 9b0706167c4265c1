// Counts on several devices. Their whole tables are all-reduced, since no device can tell the top words by itself.
#include "lib/workloads/terms/partition.hpp"

#include <fmt/core.h>

#include <bit>
#include <optional>

#include "lib/base/digest.hpp"
#include "lib/compute/distributed/calibration.hpp"
#include "lib/workloads/terms/device/device_counter.hpp"

namespace equirun::terms {

void pack(distributed::MessageBuffer& buffer, CountedWord& word) {
  buffer.serialize(word.word, word.numbers);
}

namespace {

/// The posts in one 64-bit word of a PostSet.
constexpr std::size_t part_posts = 64;

/// Keeps only the posts in some words of the bitmap.
PostSet within(const PostSet& posts, distributed::Share words) {
  PostSet some{std::vector<u64>(posts.bits.size())};
  std::ranges::copy(std::span(posts.bits).subspan(words.first, words.size()), some.bits.data() + words.first);
  return some;
}

/// The range of the bitmap's 64-bit words that covers a share of its posts. Each part is 64 set bits.
distributed::Share words_holding(const PostSet& posts, distributed::Share parts) {
  const auto word_at = [&](std::size_t part) {
    std::size_t word = 0;
    for (std::size_t before = 0; word < posts.bits.size() && before < part * part_posts; ++word)
      before += std::popcount(posts.bits[word]);
    return word;
  };
  return {word_at(parts.first), word_at(parts.end)};
}

/// Views pairs of 32-bit bins as 64-bit sums. No total reaches 2^32, so neither carries into the other.
Out<std::int64_t> as_sums(Out<u32> bins) {
  return Out<std::int64_t>(bins.region());
}

class SplitCounter : public Counter {
 public:
  SplitCounter(distributed::DeviceGroup& group, const Collection& collection, const StopWords& stop_words,
               CounterOptions options)
      : group_(group), collection_(collection), calibration_(group), counters_(group.devices.size()) {
    if (group.ranks.count() > 1) {
      group.ranks.require_same(
          {{"the index", fmt::format("{} posts, {} words, digest {:.16}", collection.posts(),
                                     collection.words(), digest_of(collection.tokens))}});
    }
    const bool resident =
        std::exchange(options.resident, false) && collection.posts() > 0 && collection.words() > 0;
    for (const std::size_t local : group.locals())
      counters_[local].emplace(group.devices[local], collection, stop_words, options);
    if (!resident) return;

    // Resident posts are partitioned once, and not for each query.
    resident_.emplace(divide(collection.posts(), table_bytes()));
    resident_->for_each([&](std::size_t local) {
      const distributed::Share share = resident_->share(local);
      counters_[local].emplace(
          group.devices[local], collection, stop_words,
          CounterOptions{true, options.max_piece, share.first * part_posts, share.end * part_posts});
    });
  }

  Counted hottest(const CountRequest& request) override {
    const bool rising = request.previous != nullptr;
    PostSet both = request.matches;
    if (rising) std::ranges::transform(both.bits, request.previous->bits, both.bits.begin(), std::bit_or());
    const distributed::Partition partition =
        resident_ ? *resident_ : divide(both.count(), (rising ? 2 : 1) * table_bytes());

    std::vector<DeviceCounter::Tables> tables(counters_.size());
    partition.all_reduce([&](std::size_t local) {
      const distributed::Share words = words_of(partition, local, both);
      const PostSet matches = within(request.matches, words);
      const PostSet previous = rising ? within(*request.previous, words) : PostSet();
      tables[local] = counters_[local]->count({matches, request.ranking, request.wanted, request.method, 0,
                                               rising ? &previous : nullptr, request.pairs_follow},
                                              partition.globals().size() > 1);
      return distributed::DeviceSums{local,
                                     {as_sums(tables[local].matches.bins), as_sums(tables[local].previous)},
                                     group_.devices[local].mark()};
    });

    Counted counted;
    std::int64_t pieces = 0;
    for (const std::size_t local : partition.locals()) {
      pieces += narrow<std::int64_t>(tables[local].matches.pieces);
      if (partition.is_root(local))
        counted = {counters_[local]->rank(tables[local], request), tables[local].method};
    }
    group_.world().add({&pieces, 1});
    group_.world().share(partition.root_rank(), counted.words, counted.method);
    counted.pieces = pieces;
    return counted;
  }

  std::vector<u32> count_pairs(const PostSet& matches, std::span<const u32> words) override {
    const std::size_t cells = words.size() * words.size();
    const distributed::Partition partition =
        resident_ ? *resident_ : divide(matches.count(), cells * sizeof(u32));
    std::vector<std::vector<u32>> found(counters_.size());
    partition.for_each([&](std::size_t local) {
      found[local] =
          counters_[local]->count_pairs(within(matches, words_of(partition, local, matches)), words);
    });
    std::vector<std::int64_t> totals(cells);
    for (const std::size_t local : partition.locals())
      std::ranges::transform(totals, found[local], totals.begin(), std::plus());
    group_.world().add(totals);
    return {totals.begin(), totals.end()};
  }

  [[nodiscard]] bool resident() const override {
    return resident_ && std::ranges::all_of(resident_->locals(),
                                            [&](std::size_t local) { return counters_[local]->resident(); });
  }

 private:
  [[nodiscard]] u64 table_bytes() const { return collection_.words() * 2 * sizeof(u32); }

  [[nodiscard]] distributed::Share words_of(const distributed::Partition& partition, std::size_t local,
                                            const PostSet& posts) const {
    return resident_ ? partition.share(local) : words_holding(posts, partition.share(local));
  }

  distributed::Partition divide(std::size_t posts, u64 bytes) {
    const PostSet all = PostSet::all(collection_.posts());
    const auto prepare = [&](std::size_t local, std::size_t parts) {
      return [this, local, parts, some = within(all, {0, parts})] {
        counters_[local]->count(
            {some, {TermRank::documents, parts * part_posts, collection_.posts(), 0}, 1, TermMethod::count},
            true);
        group_.devices[local].finish();
      };
    };
    return calibration_.divide({{divide_up(posts, part_posts)}, bytes}, {prepare, all.bits.size()});
  }

  distributed::DeviceGroup& group_;
  Collection collection_;
  distributed::Calibration calibration_;
  std::vector<std::optional<DeviceCounter>> counters_;  // By local device.
  std::optional<distributed::Partition> resident_;      // If the posts stay on the devices.
};

}  // namespace

std::unique_ptr<Counter> split_counter(Team& team, const Collection& collection, const StopWords& stop_words,
                                       const CounterOptions& options) {
  if (Device* only = team.only_device()) return device_counter(*only, collection, stop_words, options);
  return std::make_unique<SplitCounter>(team.internals(), collection, stop_words, options);
}

std::unique_ptr<Counter> make_counter(const Context& context, const Collection& collection,
                                      const StopWords& stop_words, const CounterOptions& options) {
  if (context.device() != nullptr) return device_counter(*context.device(), collection, stop_words, options);
  if (context.team() != nullptr) return split_counter(*context.team(), collection, stop_words, options);
  return reference_counter(collection, stop_words);
}

}  // namespace equirun::terms
