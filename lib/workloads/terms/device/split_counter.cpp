// A word's total is known only once every device has counted, so whole tables are added and none is cut to its best.
#include <fmt/core.h>

#include <optional>

#include "lib/base/digest.hpp"
#include "lib/compute/distributed/crew.hpp"
#include "lib/workloads/terms/device/device_counter.hpp"

namespace equirun::terms {

void pack(team::Parcel& parcel, CountedWord& word) {
  parcel.carry(word.word, word.numbers);
}

namespace {

/// The posts of one word of a PostSet.
constexpr std::size_t part_posts = 64;

/// Those of `posts` in some words of it.
PostSet within(const PostSet& posts, team::Share words) {
  PostSet some{std::vector<u64>(posts.bits.size())};
  std::ranges::copy(std::span(posts.bits).subspan(words.first, words.size()), some.bits.data() + words.first);
  return some;
}

/// The words of the set that hold a share of its posts, where a part is 64 that are in it.
team::Share words_holding(const PostSet& posts, team::Share parts) {
  const auto word_at = [&](std::size_t part) {
    std::size_t word = 0;
    for (std::size_t before = 0; word < posts.bits.size() && before < part * part_posts; ++word)
      before += std::popcount(posts.bits[word]);
    return word;
  };
  return {word_at(parts.first), word_at(parts.end)};
}

/// Two bins make one number. No total reaches 2^32, so neither carries into the other.
Out<std::int64_t> as_sums(Out<u32> bins) {
  return Out<std::int64_t>(bins.region());
}

class SplitCounter : public Counter {
 public:
  SplitCounter(team::Roster& roster, const Collection& collection, const StopWords& stop_words,
               CounterOptions options)
      : roster_(roster), collection_(collection), gauge_(roster), counters_(roster.devices.size()) {
    if (roster.ranks.count() > 1) {
      roster.ranks.require_same(
          {{"the index", fmt::format("{} posts, {} words, digest {:.16}", collection.posts(),
                                     collection.words(), digest_of(collection.tokens))}});
    }
    const bool resident =
        std::exchange(options.resident, false) && collection.posts() > 0 && collection.words() > 0;
    for (const std::size_t seat : roster.all_seats())
      counters_[seat].emplace(roster.devices[seat], collection, stop_words, options);
    if (!resident) return;

    // Posts that stay on a device are shared out once, and not for each query.
    settled_.emplace(crew_for(collection.posts(), table_bytes()));
    settled_->each([&](std::size_t seat) {
      const team::Share share = settled_->share(seat);
      counters_[seat].emplace(
          roster.devices[seat], collection, stop_words,
          CounterOptions{true, options.max_piece, share.first * part_posts, share.end * part_posts});
    });
  }

  Counted hottest(const CountRequest& request) override {
    const bool rising = request.previous != nullptr;
    PostSet both = request.matches;
    if (rising) std::ranges::transform(both.bits, request.previous->bits, both.bits.begin(), std::bit_or());
    const team::Crew crew = settled_ ? *settled_ : crew_for(both.count(), (rising ? 2 : 1) * table_bytes());

    std::vector<DeviceCounter::Tables> tables(counters_.size());
    crew.add_up([&](std::size_t seat) {
      const team::Share words = words_of(crew, seat, both);
      const PostSet matches = within(request.matches, words);
      const PostSet previous = rising ? within(*request.previous, words) : PostSet();
      tables[seat] = counters_[seat]->count({matches, request.ranking, request.wanted, request.method, 0,
                                             rising ? &previous : nullptr, request.pairs_follow},
                                            crew.members().size() > 1);
      return team::Offer{seat,
                         {as_sums(tables[seat].matches.bins), as_sums(tables[seat].previous)},
                         roster_.devices[seat].mark()};
    });

    Counted counted;
    std::int64_t pieces = 0;
    for (const std::size_t seat : crew.seats()) {
      pieces += narrow<std::int64_t>(tables[seat].matches.pieces);
      if (crew.leads(seat)) counted = {counters_[seat]->rank(tables[seat], request), tables[seat].method};
    }
    roster_.world().add({&pieces, 1});
    roster_.world().share(crew.leading_rank(), counted.words, counted.method);
    counted.pieces = pieces;
    return counted;
  }

  std::vector<u32> count_pairs(const PostSet& matches, std::span<const u32> words) override {
    const std::size_t cells = words.size() * words.size();
    const team::Crew crew = settled_ ? *settled_ : crew_for(matches.count(), cells * sizeof(u32));
    std::vector<std::vector<u32>> found(counters_.size());
    crew.each([&](std::size_t seat) {
      found[seat] = counters_[seat]->count_pairs(within(matches, words_of(crew, seat, matches)), words);
    });
    std::vector<std::int64_t> totals(cells);
    for (const std::size_t seat : crew.seats())
      std::ranges::transform(totals, found[seat], totals.begin(), std::plus());
    roster_.world().add(totals);
    return {totals.begin(), totals.end()};
  }

  [[nodiscard]] bool resident() const override {
    return settled_ && std::ranges::all_of(settled_->seats(),
                                           [&](std::size_t seat) { return counters_[seat]->resident(); });
  }

 private:
  [[nodiscard]] u64 table_bytes() const { return collection_.words() * 2 * sizeof(u32); }

  [[nodiscard]] team::Share words_of(const team::Crew& crew, std::size_t seat, const PostSet& posts) const {
    return settled_ ? crew.share(seat) : words_holding(posts, crew.share(seat));
  }

  team::Crew crew_for(std::size_t posts, u64 bytes) {
    const PostSet all = PostSet::all(collection_.posts());
    const auto trial = [&](std::size_t seat) {
      const auto sample = [&](std::size_t parts) {
        return [&, some = within(all, {0, parts}), parts] {
          counters_[seat]->count(
              {some, {TermRank::documents, parts * part_posts, collection_.posts(), 0}, 1, TermMethod::count},
              true);
          roster_.devices[seat].finish();
        };
      };
      return team::pace_of(sample, all.bits.size());
    };
    return {roster_, gauge_.paces(all.bits.size(), trial), {{divide_up(posts, part_posts)}, bytes}};
  }

  team::Roster& roster_;
  Collection collection_;
  team::Gauge gauge_;
  std::vector<std::optional<DeviceCounter>> counters_;  // For each seat.
  std::optional<team::Crew> settled_;
};

}  // namespace

std::unique_ptr<Counter> split_counter(Team& team, const Collection& collection, const StopWords& stop_words,
                                       const CounterOptions& options) {
  if (Device* only = team.only_device()) return device_counter(*only, collection, stop_words, options);
  return std::make_unique<SplitCounter>(team.internals(), collection, stop_words, options);
}

}  // namespace equirun::terms
