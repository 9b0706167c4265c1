// Pairwise sums across lanes. Both shapes follow the same binary tree: lanes 0+1, 2+3, ...,
// then those sums in pairs, and so on, past the 16 lanes of a vector to whole blocks.
#pragma once

#include "common/lanes.cl"

#if SHAPE_CPU

// One level of the tree for two vectors at once: a's sums go to the lanes whose index lacks `bit`, b's to the
// others. Written with .even and .odd instead, it compiles to x86's horizontal adds, at twice the cost.
#define JOIN(a, b, bit, partners)                        \
  ((to_lane_mask((LANE_INDEX & bit) != 0) ? (b) : (a)) + \
   (to_lane_mask((LANE_INDEX & bit) != 0) ? (a) : (b)).partners)

// The first two levels for four vectors.
INLINE lanes lanes_join_low(const lanes* x) {
  const lanes first = JOIN(x[0], x[1], 1, s1032547698badcfe);
  const lanes second = JOIN(x[2], x[3], 1, s1032547698badcfe);
  return JOIN(first, second, 2, s23016745ab89efcd);
}

// The last two levels, for four results of lanes_join_low. Lane i is then the total of the i-th of 16 vectors.
INLINE lanes lanes_join_high(const lanes* x) {
  const lanes first = JOIN(x[0], x[1], 4, s45670123cdef89ab);
  const lanes second = JOIN(x[2], x[3], 4, s45670123cdef89ab);
  return JOIN(first, second, 8, s89abcdef01234567);
}

// The last two levels for one result of lanes_join_low. Lane i is then the total of vector i % 4.
INLINE lanes lanes_join_rest(lanes x) {
  x += x.s45670123cdef89ab;
  return x + x.s89abcdef01234567;
}

// Joins the totals of `count` blocks, a power of two, and overwrites them.
INLINE lanes blocks_sum(lanes* totals, u32 count) {
  for (; count > 1; count /= 2) {
    for (u32 i = 0; i < count / 2; ++i) totals[i] = totals[2 * i] + totals[2 * i + 1];
  }
  return totals[0];
}

#else

#include "prelude/sub_group.cl"

// A cluster is CLUSTER_SIZE neighbouring items, a power of two from 4, in a group of GROUP_SIZE, as in
// OpenCL's clustered reductions. It does SUMS sums at once.
#define SHUFFLED (SUB_GROUP_ITEMS < CLUSTER_SIZE ? SUB_GROUP_ITEMS : CLUSTER_SIZE)

// What shuffles do not reach goes through local memory. Where there is room, its two sides take turns, which saves
// the barrier between one round's reads and the next one's writes.
#define CLUSTER_SIDE (SUMS * GROUP_SIZE / SHUFFLED)
#define CLUSTER_SIDES (CLUSTER_SIDE <= 512 ? 2 : 1)
#define CLUSTER_SCRATCH(name) \
  LOCAL_ARRAY scalar name[CLUSTER_SIDES * CLUSTER_SIDE] __attribute__((aligned(16)))

typedef struct {
  LOCAL scalar* scratch;
  u32 side;
} Cluster;

// Gives every item of the cluster the totals of x[0..SUMS). The whole group calls it together, unless a sub-group
// holds the cluster.
INLINE void cluster_sum(const lanes* x, scalar* totals, Cluster* cluster) {
  UNROLL
  for (u32 s = 0; s < SUMS; ++s) {
    totals[s] = (x[s].x + x[s].y) + (x[s].z + x[s].w);
    UNROLL
    for (u32 mask = 1; mask < SHUFFLED; mask *= 2) {
      scalar other = totals[s];
      SHUFFLE_WORDS(shuffle_xor, scalar, other, mask)
      totals[s] += other;
    }
  }

#if SHUFFLED < CLUSTER_SIZE
  const u32 item = item_index(0);
  UNROLL
  for (u32 done = SHUFFLED; done < CLUSTER_SIZE; done *= 8) {
    const u32 parts = CLUSTER_SIZE / done < 8 ? CLUSTER_SIZE / done : 8;
    LOCAL scalar* scratch = cluster->scratch + cluster->side * CLUSTER_SIDE;
    if (item % done == 0) {
      UNROLL
      for (u32 s = 0; s < SUMS; ++s) scratch[item / done * SUMS + s] = totals[s];
    }
    group_barrier();
    UNROLL
    for (u32 s = 0; s < SUMS; ++s) {
      LOCAL const scalar* p = scratch + item / (done * parts) * parts * SUMS + s;
      totals[s] = p[0] + p[SUMS];
      if (parts > 2) totals[s] += p[2 * SUMS] + p[3 * SUMS];
      if (parts > 4) totals[s] += (p[4 * SUMS] + p[5 * SUMS]) + (p[6 * SUMS] + p[7 * SUMS]);
    }
    cluster->side ^= CLUSTER_SIDES - 1;
    if (CLUSTER_SIDES == 1) group_barrier();
  }
#endif
}

#endif
