// Reads and counts w[category, outcome]. See Link.
#pragma once

#include "artmap/category.cl"

// P(outcome | category) for one link.
INLINE float link_share(const Art* art, u32 category, u32 link) {
  return (float)art->links[link].count / (float)art->counts[category];
}

INLINE u32 find_link(const Art* art, i32 label, u32 outcome) {
  u32 link = ~label;
  while (link != NO_INDEX && art->links[link].outcome != outcome) link = art->links[link].next;
  return link;
}

// Only a limit on their number gives categories several outcomes while match tracking is on.
INLINE bool tracks_lists(const Art* art) {
  return art->module.links != 0 && art->module.min_probability != 0;
}

// Whether P(outcome | category) is at least Pmin, for the categories from `first` that have these labels.
INLINE whole agree(const Art* art, u32 first, whole labels, u32 outcome, bool lists) {
  const whole agrees = ((labels ^ (i32)outcome) & (art->module.min_probability == 0 ? 0 : -1)) == 0;
  if (!lists) return agrees;
  i32 each[LANES];
  unpack(agrees, each);
  FOR_LANES_WHERE (lane, labels < 0) {
    const u32 link = find_link(art, art->labels[first + lane], outcome);
    each[lane] = link != NO_INDEX && link_share(art, first + lane, link) >= art->module.min_probability;
  }
  return pack(each) != 0;
}

INLINE void add_vote(GLOBAL i64* votes, u32 outcome, float weight) {
#if SHAPE_CPU
  votes[outcome] += (i64)weight;
#else
  atomic_add_i64(votes + outcome, (i64)weight);
#endif
}

// Adds P(outcome | category) times `weight` to the votes of each outcome.
INLINE void cast_votes(const Art* art, u32 category, i32 label, float weight, GLOBAL i64* votes) {
  if (label >= 0) {
    add_vote(votes, label, weight);
    return;
  }
  for (u32 link = ~label; link != NO_INDEX; link = art->links[link].next) {
    add_vote(votes, art->links[link].outcome, weight * link_share(art, category, link));
  }
}

// Counts one more row for a category that has `count`. For one item. Returns the number of links in use.
INLINE u32 count_outcome(const Art* art, u32 category, u32 count, u32 outcome) {
  u32 links = art->module.links;
  i32 label = count == 0 ? (i32)outcome : art->labels[category];
  if (label >= 0 && label != (i32)outcome) {
    const Link so_far = {(u32)label, count, NO_INDEX};
    art->links[links] = so_far;
    label = ~links++;
  }
  if (label < 0) {
    const u32 link = find_link(art, label, outcome);
    if (link != NO_INDEX) {
      ++art->links[link].count;
    } else {
      const Link added = {outcome, 1, (u32)~label};
      art->links[links] = added;
      label = ~links++;
    }
  }
  art->labels[category] = label;
  return links;
}
