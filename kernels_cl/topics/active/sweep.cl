// The pass over the pairs, by word. A word's row stays in cache while its documents' sets go by.
#pragma once

#include "topics/active/sets.cl"

// A cluster works on PAIRS pairs together, so that their latencies overlap, and keeps HELD vectors of each from step
// to step. Those of a larger set are computed anew in each step.
#if SHAPE_CPU
#define PAIRS 8
#define HELD 16
#define FOR_PAIRS(j, count) \
  NO_UNROLL                 \
  for (u32 j = 0; j < (count); ++j)
#define FOR_HELD(v, pair) \
  NO_UNROLL               \
  for (u32 v = 0, held = min((pair)->document.vectors, (u32)HELD); v < held; ++v)
#else
#define PAIRS 1
#define HELD 4
#define FOR_PAIRS(j, count) for (u32 j = 0; j < 1; ++j)
#define FOR_HELD(v, pair)        \
  UNROLL                         \
  for (u32 v = 0; v < HELD; ++v) \
    if (v < (pair)->document.vectors)
#endif
#define FOR_OTHERS(v, pair) \
  NO_UNROLL                 \
  for (u32 v = HELD; v < (pair)->document.vectors; ++v)

// What a task reads.
typedef struct {
  GLOBAL const Document* documents;
  GLOBAL const u16* topics;
  GLOBAL const float* counts;
  GLOBAL const float* inverse_totals;  // For each slot, which spares a gather.
  GLOBAL const float* alpha;
  float beta;
  GLOBAL const float* word;
  float tail;
} Inputs;

// One vector of a pair's slots.
typedef struct {
  lanes doc;
  lanes word;
  lanes inverse_total;
  lanes alpha;
  lanes guess;
  lanes weight;
} Slots;

typedef struct {
  Document document;
  float count;
  float inside;   // The part of the word's tail that falls on the set.
  float outside;  // The weight of all the other topics.
  float total;
  float inverses[STEPS + 1];  // Of the total weight after each step.
  Slots held[HELD];
} ActivePair;

INLINE void slots_load(Slots* slots, const Inputs* in, u64 vector) {
  GLOBAL const TopicIds* ids = ids_at(in->topics, vector);
  slots->word = lanes_gather(in->word, ids);
  slots->inverse_total = lanes_load(in->inverse_totals + vector * VECTOR + OWN_LANE, 0);
  slots->alpha = alpha_gather(in->alpha, ids);
  slots->doc = lanes_load(in->counts + vector * VECTOR + OWN_LANE, 0) + slots->alpha;
  slots->weight = slots->doc * slots->word * slots->inverse_total;
}

INLINE lanes slots_tail(const Slots* slots) {
  return slots->alpha * slots->word * slots->inverse_total;
}

// The step of pair.cl.
INLINE void slots_step(Slots* slots, const Inputs* in, const ActivePair* pair, u32 step) {
  const lanes share = slots->weight * lanes_of(pair->inverses[step]);
  slots->guess = step == 0 ? share : (slots->guess + share) * lanes_of(0.5f);
  const lanes word = FROZEN ? slots->word : lanes_at_least(slots->word - slots->guess, lanes_of(in->beta));
  slots->weight = lanes_at_least(slots->doc - slots->guess, slots->alpha) * word * slots->inverse_total;
}

INLINE void slots_recompute(Slots* slots, const Inputs* in, const ActivePair* pair, u32 v, u32 steps) {
  slots_load(slots, in, pair->document.first + v);
#if STEPS > 0
  UNROLL
  for (u32 step = 0; step < STEPS; ++step) {
    if (step < steps) slots_step(slots, in, pair, step);
  }
#endif
}

// Past the task's end, a pair has no slots and a count of 0.
INLINE void pair_weigh(ActivePair* pair, const Inputs* in, GLOBAL const Entry* entry, bool exists,
                       Cluster* cluster) {
  pair->document = in->documents[exists ? entry_row(*entry) : 0];
  pair->count = exists ? entry->y : 0.0f;
  if (!exists) pair->document.vectors = 0;
  lanes weights = lanes_of(0.0f);
  lanes tails = lanes_of(0.0f);
  FOR_HELD(v, pair) {
    slots_load(pair->held + v, in, pair->document.first + v);
    weights = weights + pair->held[v].weight;
    tails = tails + slots_tail(pair->held + v);
  }
  FOR_OTHERS(v, pair) {
    Slots slots;
    slots_recompute(&slots, in, pair, v, 0);
    weights = weights + slots.weight;
    tails = tails + slots_tail(&slots);
  }
  pair->inside = vector_sum(tails, cluster);
  pair->outside = pair->document.spread * (in->tail > pair->inside ? in->tail - pair->inside : 0.0f);
  pair->total = vector_sum(weights, cluster) + pair->outside;
  pair->inverses[0] = reciprocal(pair->total);
}

INLINE void pair_step(ActivePair* pair, const Inputs* in, u32 step, Cluster* cluster) {
  lanes weights = lanes_of(0.0f);
  FOR_HELD(v, pair) {
    slots_step(pair->held + v, in, pair, step);
    weights = weights + pair->held[v].weight;
  }
  FOR_OTHERS(v, pair) {
    Slots slots;
    slots_recompute(&slots, in, pair, v, step + 1);
    weights = weights + slots.weight;
  }
  pair->inverses[step + 1] = reciprocal(vector_sum(weights, cluster) + pair->outside);
}

#define QUEUE_VECTORS 16
typedef struct {
#if SHAPE_CPU
  uint16 places[QUEUE_VECTORS];
  long16 units[QUEUE_VECTORS];
#endif
  u32 size;
} Queue;

// Where a task adds.
typedef struct {
  GLOBAL u32* slot_sums;
  GLOBAL i64* word_sums;
  SHARED u32* tally;
  Queue* queue;
  float to_fixed;
} Outputs;

// With LOCAL_TALLY, a group first adds in local memory, where the low halves of the sums start from this.
#define TALLY_START 0x80000000u

#if !SHAPE_CPU
INLINE void word_add(const Outputs* out, GLOBAL const TopicIds* ids, lanes units) {
  float each[LANES_PER_ITEM];
  lanes_unpack(units, each);
  FOR_LANES(i) {
    const u32 topic = ids->at[i];
    u64 more = (u64)(i64)each[i];
    if (LOCAL_TALLY) {
      const u32 low = (u32)more;
      more = ((more >> 32) + (atomic_add_u32(out->tally + topic, low) > ~low)) << 32;
    }
    if (more != 0) atomic_add_i64(out->word_sums + sum_place(topic), (i64)more);
  }
}
#else
// Additions wait here, so that a tight scalar loop can make many together.
INLINE void word_flush(const Outputs* out) {
  Queue* queue = out->queue;
  const u32* places = (const u32*)queue->places;
  const i64* units = (const i64*)queue->units;
  GLOBAL i64* sums = out->word_sums;
  SCALAR_LOOP
  for (const u32* end = places + queue->size * VECTOR; places != end; places += VECTOR, units += VECTOR) {
    FOR_LANES(i) sums[places[i]] += units[i];
  }
  queue->size = 0;
}

INLINE void word_add(const Outputs* out, GLOBAL const TopicIds* ids, lanes units) {
  Queue* queue = out->queue;
  queue->places[queue->size] = sum_place(convert_uint16(*(GLOBAL const ushort16*)ids));
  queue->units[queue->size] = convert_long16(units);
  if (++queue->size == QUEUE_VECTORS) word_flush(out);
}
#endif

INLINE void slots_add(const Slots* slots, const Inputs* in, const Outputs* out, u64 vector, float to_document,
                      float to_word, float taken_back) {
  // Rounded, since a long document's unit is coarse enough for truncation to add up.
  slot_sums_add(out->slot_sums + vector * VECTOR, fma(slots->weight, lanes_of(to_document), lanes_of(0.5f)));
  if (FROZEN) return;
  word_add(out, ids_at(in->topics, vector),
           fma(slots_tail(slots), lanes_of(-taken_back), slots->weight) * lanes_of(to_word));
}

// Returns what the pair adds to its word's tail. That goes to the set's topics too, and so is taken back from them.
// The limit of 256 times the outside's weight bounds the sums, and the rounding that the subtraction leaves.
INLINE i64 pair_add(const ActivePair* pair, const Inputs* in, const Outputs* out) {
  if (pair->document.vectors == 0) return 0;
  const float share = pair->count * pair->inverses[STEPS];
  const float to_document = share * document_scale(pair->document.tokens);
  const float to_word = share * out->to_fixed;
  const float whole = fmin(pair->document.spread * in->tail, 256.0f * pair->outside);
  const float taken_back = (whole - pair->outside) * reciprocal(pair->inside);
  FOR_HELD(v, pair) {
    slots_add(pair->held + v, in, out, pair->document.first + v, to_document, to_word, taken_back);
  }
  FOR_OTHERS(v, pair) {
    Slots slots;
    slots_recompute(&slots, in, pair, v, STEPS);
    slots_add(&slots, in, out, pair->document.first + v, to_document, to_word, taken_back);
  }
  return (i64)(whole * to_word);
}

INLINE void pair_prefetch(const Inputs* in, GLOBAL const u32* slot_sums, GLOBAL const Entry* entry) {
#if SHAPE_CPU
  prefetch_line(in->documents + entry_row(entry[PAIRS]));
  GLOBAL const Document* document = in->documents + entry_row(*entry);
  const u64 first = (u64)document->first * VECTOR;
  UNROLL
  for (u32 at = 0; at < 4 * VECTOR; at += VECTOR) {
    if (at % (2 * VECTOR) == 0) prefetch_line(in->topics + first + at);
    prefetch_line(in->counts + first + at);
    prefetch_line(in->inverse_totals + first + at);
    if (slot_sums) prefetch_line(slot_sums + first + at);
  }
#endif
}

// Returns this cluster's part of the word's tail.
INLINE i64 task_update(GLOBAL const Entry* entries, u32 length, const Inputs* in, const Outputs* out,
                       Cluster* cluster) {
  i64 tail = 0;
  ActivePair pairs[PAIRS];
  NO_UNROLL
  for (u32 done = 0; done < length; done += PAIRS * CLUSTERS) {
    const u32 first = done + OWN_CLUSTER;
    const u32 count = min(length - done, (u32)PAIRS);
    FOR_PAIRS(j, count) {
      pair_prefetch(in, out->slot_sums, entries + first + j + PAIRS);
      pair_weigh(pairs + j, in, entries + first + j, first + j < length, cluster);
    }
#if STEPS > 0
    UNROLL
    for (u32 step = 0; step < STEPS; ++step) {
      FOR_PAIRS(j, count) pair_step(pairs + j, in, step, cluster);
    }
#endif
    FOR_PAIRS(j, count) tail += pair_add(pairs + j, in, out);
  }
#if SHAPE_CPU
  word_flush(out);
#endif
  return tail;
}

INLINE i64 task_score(GLOBAL const Entry* entries, u32 length, const Inputs* in, float to_fixed,
                      Cluster* cluster) {
  i64 score = 0;
  NO_UNROLL
  for (u32 done = 0; done < length; done += CLUSTERS) {
    const u32 index = done + OWN_CLUSTER;
    ActivePair pair;
    pair_prefetch(in, 0, entries + index + PAIRS);
    pair_weigh(&pair, in, entries + index, index < length, cluster);
    score += (i64)(exact_log(pair.total) * (pair.count * to_fixed));
  }
  return score;
}
