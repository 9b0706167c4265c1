// How active sets are stored, and the operations on them that differ between the shapes.
#pragma once

#define CLUSTER_SIZE ITEMS_PER_VECTOR
#define SUMS 1
#include "common/lane_sum.cl"
#include "topics/tables.cl"

#define MOST_SLOTS 1024

// A document's set is whole vectors of slots, each with a topic and its expected count, without the prior.
typedef struct __attribute__((aligned(16))) {
  u32 first;  // Its first vector.
  u32 vectors;
  float tokens;
  float spread;  // A topic outside the set weighs this times its alpha, which accounts for the other tokens.
} Document;

// The topics of one item's lanes.
typedef struct __attribute__((aligned(2 * LANES_PER_ITEM))) {
  u16 at[LANES_PER_ITEM];
} TopicIds;

// What a word weighs in a document that has no counts.
typedef struct __attribute__((aligned(8))) {
  float tail;      // The sum over all topics of alpha * P(word | topic).
  float residual;  // The mean of P(word | topic), apart from its leaders.
} WordWeight;

// The items that share a vector are a cluster.
#define CLUSTERS (GROUP_SIZE / CLUSTER_SIZE)
#define OWN_CLUSTER (item_index(0) / CLUSTER_SIZE)
#define OWN_PART (item_index(0) % CLUSTER_SIZE)
#define OWN_LANE (OWN_PART * LANES_PER_ITEM)
#define FOR_LANES(i) \
  UNROLL             \
  for (u32 i = 0; i < LANES_PER_ITEM; ++i)

// A document's counts are summed in 32 bits. This power of two keeps its tokens below 2^30.
INLINE float document_scale(float tokens) {
  return from_bits((283 - (bits_of(tokens) >> 23)) << 23);
}

// Where fixed.cl keeps a topic's sum.
#define sum_place(topic) (((topic) & ~15u) | (topic) % 4 * 4 | (topic) / 4 % 4)

#if SHAPE_CPU

typedef u32 Cluster;
#define DECLARE_CLUSTER(name) Cluster name = 0
#define group_step()
// A group is one item. Its arrays are private, since a kernel with local ones cannot be called by another.
#define SHARED
#define SHARED_ARRAY

#define lanes_pack(each) vload16(0, each)
#define lanes_unpack(x, each) vstore16(x, 0, each)

INLINE float vector_sum(lanes x, Cluster* unused) {
  x += x.s1032547698badcfe;
  return lanes_join_rest(x + x.s23016745ab89efcd).s0;
}

// Replaces the ten lowest bits.
INLINE lanes lanes_tagged(lanes x, u32 tag) {
  return as_float16((as_uint16(x) & ~1023u) | tag);
}

// Each group has its own copy of the sums.
INLINE void slot_sums_add(GLOBAL u32* sums, lanes units) {
  *(GLOBAL int16*)sums += convert_int16(units);
}

INLINE lanes slot_sums_take(GLOBAL u32* sums, u32 copies, u64 stride) {
  int16 total = 0;
  for (; copies > 0; --copies, sums += stride) {
    total += *(GLOBAL int16*)sums;
    *(GLOBAL int16*)sums = 0;
  }
  return convert_float16(total);
}

#else

#define DECLARE_CLUSTER(name)   \
  CLUSTER_SCRATCH(name##_room); \
  Cluster name = {name##_room, 0}
#define group_step group_barrier_global
#define SHARED LOCAL
#define SHARED_ARRAY LOCAL_ARRAY

#define lanes_pack(each) make_lanes((each)[0], (each)[1], (each)[2], (each)[3])
#define lanes_unpack(from, each) \
  ((each)[0] = (from).x, (each)[1] = (from).y, (each)[2] = (from).z, (each)[3] = (from).w)

// The whole group calls it together.
INLINE float vector_sum(lanes x, Cluster* cluster) {
  float total;
  cluster_sum(&x, &total, cluster);
  return total;
}

INLINE lanes lanes_tagged(lanes x, u32 tag) {
#define TAGGED(lane) from_bits((bits_of(x.lane) & ~1023) | (i32)tag)
  return make_lanes(TAGGED(x), TAGGED(y), TAGGED(z), TAGGED(w));
}

// One atomic serves two slots, and the cluster's four fill a 32-byte sector.
INLINE void slot_sums_add(GLOBAL u32* sums, lanes units) {
  GLOBAL i64* twos = (GLOBAL i64*)sums + OWN_PART;
  atomic_add_i64(twos, (i64)(i32)units.y << 32 | (u32)(i32)units.x);
  atomic_add_i64(twos + 4, (i64)(i32)units.w << 32 | (u32)(i32)units.z);
}

INLINE lanes slot_sums_take(GLOBAL u32* sums, u32 copies, u64 stride) {
  GLOBAL i64* twos = (GLOBAL i64*)sums + OWN_PART;
  const i64 low = twos[0];
  const i64 high = twos[4];
  twos[0] = twos[4] = 0;
  return make_lanes((float)(i32)low, (float)(i32)(low >> 32), (float)(i32)high, (float)(i32)(high >> 32));
}

#endif

INLINE GLOBAL const TopicIds* ids_at(GLOBAL const u16* topics, u64 vector) {
  return (GLOBAL const TopicIds*)(topics + vector * VECTOR + OWN_LANE);
}

INLINE lanes lanes_gather(GLOBAL const float* row, GLOBAL const TopicIds* ids) {
  float each[LANES_PER_ITEM];
  FOR_LANES(i) each[i] = row[ids->at[i]];
  return lanes_pack(each);
}

INLINE lanes alpha_gather(GLOBAL const float* alpha, GLOBAL const TopicIds* ids) {
  return ASYMMETRIC ? lanes_gather(alpha, ids) : lanes_of(alpha[0]);
}
