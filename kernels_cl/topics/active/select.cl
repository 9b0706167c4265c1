// Chooses a document's set anew, at a cost that does not grow with the number of topics. Each of its words votes for
// its 16 leaders with the count that they would get. The largest counts, present or voted, are kept.
#pragma once

#include "group/reduce.cl"
#include "topics/active/sets.cl"

// A candidate's key is its count, with the topic in place of the lowest bits. So no two are equal.
#define TOPIC_BITS 0x3FFFu

// A group's workspace. Between documents, all but the keys are zero.
typedef struct {
  float held[ROW];
  float previous[ROW];
  u32 votes[ROW];
  u32 keys[ROW];
} Ballot;

#if SHAPE_CPU
#define group_total(own, scratch) (own)
#define next_place(counter) ((*(counter))++)
#else
#define next_place(counter) atomic_add_u32(counter, 1)
#define add_in_place(sum, more) (*(sum) += *(more))
DEFINE_GROUP_REDUCE(group_total, u32, sub_group_sum, add_in_place)
#endif

#define FOR_GROUP(i, count) for (u32 i = item_index(0); i < (count); i += GROUP_SIZE)

// Lists a topic at its first vote. The list's order varies, and nothing depends on it. Only the weights of a damaged
// checkpoint could make a sum wrap round, and so list a topic twice.
INLINE void vote(GLOBAL Ballot* ballot, SHARED u32* listed, u32 topic, u32 units) {
#if SHAPE_CPU
  const u32 before = ballot->votes[topic];
  ballot->votes[topic] = before + units;
  if (*listed < ROW) ballot->keys[*listed] = topic;
  *listed += before == 0;
#else
  if (atomic_add_u32(ballot->votes + topic, units) != 0) return;
  const u32 place = next_place(listed);
  if (place < ROW) ballot->keys[place] = topic;
#endif
}

INLINE void words_vote(GLOBAL Ballot* ballot, SHARED u32* listed, Document document,
                       GLOBAL const Entry* entries, u32 length, GLOBAL const float* leaders,
                       GLOBAL const WordWeight* weights, GLOBAL const float* alpha, float alpha_total,
                       Cluster* cluster) {
  const float in_set = fmax(fma(1.0f - document.spread, alpha_total, document.tokens), 0.0f);
  NO_UNROLL
  for (u32 done = 0; done < length; done += CLUSTERS) {
    const u32 index = done + OWN_CLUSTER;
    const Entry entry = entries[min(index, length - 1)];
    if (SHAPE_CPU) prefetch_line(leaders + (u64)entry_row(entries[index + 8]) * VECTOR);
    const WordWeight word = weights[entry_row(entry)];
    const lanes leading = lanes_load(leaders + (u64)entry_row(entry) * VECTOR + OWN_LANE, 0);
    u32 topics[LANES_PER_ITEM];
    float each[LANES_PER_ITEM], held[LANES_PER_ITEM], priors[LANES_PER_ITEM];
    lanes_unpack(leading, each);
    FOR_LANES(i) {
      topics[i] = (bits_of(each[i]) & 1023) * VECTOR + OWN_LANE + i;
      held[i] = ballot->held[topics[i]];
      priors[i] = alpha[ASYMMETRIC ? topics[i] : 0];
    }
    // The pair's total weight, as if every topic but the leaders had the residual.
    const float total =
        vector_sum(lanes_pack(held) * not_negative(leading - lanes_of(word.residual)), cluster) +
        fma(in_set, word.residual, document.spread * word.tail);
    const float to_units = fabs(entry.y) * document_scale(document.tokens);
    const lanes units = lanes_pack(priors) * lanes_of(document.spread) * leading *
                        lanes_of(reciprocal(total)) * lanes_of(to_units);
    lanes_unpack(units, each);
    if (index < length) {
      FOR_LANES(i) vote(ballot, listed, topics[i], (u32)(i32)each[i] + 1);
    }
  }
}

INLINE float count_of(GLOBAL const Ballot* ballot, u32 topic, Document document) {
  const float voted = (float)ballot->votes[topic] * inverse_scale(document_scale(document.tokens));
  return ballot->held[topic] > 0.0f ? ballot->held[topic] : voted;
}

// A bound that `wanted` of the keys reach, by bisection.
INLINE u32 least_key(GLOBAL const u32* keys, u32 count, u32 wanted, SHARED u32* scratch) {
  u32 least = 0;
  for (u32 bit = 1u << 30, above = count; bit > 0 && above > wanted; bit /= 2) {
    u32 own = 0;
    FOR_GROUP(i, count) own += keys[i] >= (least | bit);
    const u32 all = group_total(own, scratch);
    group_step();
    if (all < wanted) continue;
    least |= bit;
    above = all;
  }
  return least;
}

// Grid:    1-D, a group for each Ballot. Each takes every so many documents, which have a task each.
// Order:   votes are integers. The set is stored in the order of its topics.
KERNEL_OF_GROUP(GROUP_SIZE)
active_select(GLOBAL const Task* RESTRICT tasks, u32 first_task, u32 task_count,
              GLOBAL const Entry* RESTRICT entries, GLOBAL const Document* RESTRICT documents,
              GLOBAL u16* RESTRICT topics, GLOBAL float* RESTRICT counts, GLOBAL float* RESTRICT previous,
              GLOBAL const float* RESTRICT leaders, GLOBAL const WordWeight* RESTRICT weights,
              GLOBAL const float* RESTRICT alpha, float alpha_total, GLOBAL Ballot* ballots) {
  DECLARE_CLUSTER(cluster);
  SHARED_ARRAY u32 chosen[MOST_SLOTS];
  SHARED_ARRAY u32 counters[2];
  SHARED_ARRAY u32 scratch[GROUP_REDUCE_SCRATCH];
  GLOBAL Ballot* ballot = ballots + group_index(0);
  for (u32 index = group_index(0); index < task_count; index += group_count(0)) {
    const Task task = tasks[first_task + index];
    const Document document = documents[task.row];
    const u64 first = (u64)document.first * VECTOR;
    const u32 slots = document.vectors * VECTOR;
    if (item_index(0) == 0) counters[0] = counters[1] = 0;
    group_step();
    FOR_GROUP(i, slots) {
      vote(ballot, counters, i, 1);  // The first topics fill whatever room is left.
      if (!(counts[first + i] > 0.0f)) continue;
      const u32 topic = topics[first + i];
      vote(ballot, counters, topic, 1);
      ballot->held[topic] = counts[first + i];
      if (previous) ballot->previous[topic] = previous[first + i];
    }
    group_step();
    words_vote(ballot, counters, document, entries + task.begin, task.length, leaders, weights, alpha,
               alpha_total, &cluster);
    group_step();

    const u32 listed = min(counters[0], (u32)ROW);
    FOR_GROUP(i, listed)
    ballot->keys[i] |= (u32)bits_of(count_of(ballot, ballot->keys[i], document)) & ~TOPIC_BITS;
    const u32 least = least_key(ballot->keys, listed, slots, scratch);
    FOR_GROUP(i, listed) {
      if (ballot->keys[i] < least) continue;
      const u32 place = next_place(counters + 1);
      if (place < slots) chosen[place] = ballot->keys[i] & TOPIC_BITS;
    }
    group_step();

    FOR_GROUP(i, slots) {
      const u32 topic = chosen[i];
      u32 rank = 0;
      for (u32 j = 0; j < slots; ++j) rank += chosen[j] < topic;
      const float count = count_of(ballot, topic, document);
      topics[first + rank] = (u16)topic;
      counts[first + rank] = count;
      if (previous) previous[first + rank] = ballot->held[topic] > 0.0f ? ballot->previous[topic] : count;
    }
    group_step();
    FOR_GROUP(i, listed) {
      const u32 topic = ballot->keys[i] & TOPIC_BITS;
      ballot->held[topic] = 0.0f;
      ballot->votes[topic] = 0;
    }
  }
}
