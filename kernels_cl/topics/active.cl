// `stream` and PLSA for many topics. A document keeps counts only for its active set S, and spreads its other tokens
// over the other topics in proportion to alpha. With phi = P(word | topic), a pair's total weight is then
//   the sum over S of (alpha + count) phi  +  spread * (tail - the sum over S of alpha phi),
// where the tail, the sum of alpha phi over all topics, depends on the word alone. So a pair costs only its set.
// What it gives to the other topics is summed for each word, and topic_finalize hands that out by alpha phi.
//
// Order:   each lane adds a set's vectors in order, and the tree of lane_sum.cl joins the lanes. Each pair's shares
//          are cut to fixed point, so all other sums are of integers.
// Repeats: same bits on every device and in both shapes.
#include "topics/active/select.cl"
#include "topics/active/sweep.cl"

// A cluster takes a run of rows. All take equally many turns, since they sum together.
#define FOR_TURNS(index, run) \
  NO_UNROLL                   \
  for (u64 turn = 0, index = global_index(0) / CLUSTER_SIZE * (run); turn < (run); ++turn, ++index)

// Finds each word's WordWeight and its leaders: the likeliest topic in each lane, as phi tagged with its vector.
// Also leaves alpha / the topics' totals in `tail_weights`.
KERNEL_OF_GROUP(GROUP_SIZE)
active_weigh(PART_PARAMETERS(const float, words), u32 count, u32 run,
             GLOBAL const float* RESTRICT inverse_totals, GLOBAL const float* RESTRICT alpha,
             float alpha_total, GLOBAL WordWeight* RESTRICT weights, GLOBAL float* RESTRICT leaders,
             GLOBAL float* RESTRICT tail_weights) {
  DECLARE_CLUSTER(cluster);
  GATHER_PARTS(const float, words);
  if (group_index(0) == 0) {
    FOR_GROUP(topic, ROW) tail_weights[topic] = alpha[topic] * inverse_totals[topic];
  }
  FOR_TURNS(word, run) {
    GLOBAL const float* row = row_in(words, word < count ? (u32)word : 0, ROW) + OWN_LANE;
    lanes tails = lanes_of(0.0f);
    lanes leading = lanes_of(0x1p-120f);  // Above the padding.
    UNROLL_LOADS(8)
    for (u32 v = 0; v < ROW / VECTOR; ++v) {
      const lanes phi = lanes_load(row, v) * lanes_load(inverse_totals + OWN_LANE, v);
      tails = fma(phi, prior_load(alpha, OWN_LANE, v), tails);
      leading = lanes_at_least(lanes_tagged(phi, v), leading);
    }
    float each[LANES_PER_ITEM];
    lanes_unpack(leading, each);
    FOR_LANES(i) each[i] = alpha[(bits_of(each[i]) & 1023) * VECTOR + OWN_LANE + i];
    const float tail = vector_sum(tails, &cluster);
    const float others = tail - vector_sum(leading * lanes_pack(each), &cluster);
    if (word >= count) continue;
    const WordWeight weight = {tail, others > 0.0f ? others * reciprocal(alpha_total) : 0.0f};
    if (OWN_PART == 0) weights[word] = weight;
    lanes_store(leaders + word * VECTOR + OWN_LANE, 0, leading);
  }
}

// Sets each document's spread, and its slots' inverse totals. It first extrapolates and scales the counts, as
// topic_advance does. With `draws`, it adds the sets' prior_draws to them, and the other tokens to `outside`.
KERNEL_OF_GROUP(GROUP_SIZE)
active_prepare(GLOBAL Document* RESTRICT documents, u32 count, u32 run, GLOBAL const u16* RESTRICT topics,
               GLOBAL float* RESTRICT counts, GLOBAL float* RESTRICT previous, float momentum, float kept,
               GLOBAL const float* RESTRICT inverse_totals, GLOBAL float* RESTRICT slot_inverses,
               GLOBAL const float* RESTRICT alpha, float alpha_total, GLOBAL i64* RESTRICT draws,
               GLOBAL i64* RESTRICT outside, float to_fixed) {
  DECLARE_CLUSTER(cluster);
  i64 all_others = 0;
  FOR_TURNS(index, run) {
    const u32 first = index < count ? documents[index].first : 0;
    const u32 end = index < count ? first + documents[index].vectors : 0;
    lanes held = lanes_of(0.0f);
    lanes priors = lanes_of(0.0f);
    for (u64 v = first; v < end; ++v) {
      const u64 at = v * VECTOR + OWN_LANE;
      lanes own = lanes_load(counts + at, 0);
      if (previous) {
        const lanes before = lanes_load(previous + at, 0);
        lanes_store(previous + at, 0, own);
        own = extrapolated(own, before, momentum);
      }
      if (previous || kept < 1.0f) lanes_store(counts + at, 0, own * lanes_of(kept));
      lanes_store(slot_inverses + at, 0, lanes_gather(inverse_totals, ids_at(topics, v)));
      const lanes prior = alpha_gather(alpha, ids_at(topics, v));
      held = held + own;
      priors = priors + prior;
      if (!draws) continue;
      const lanes units = prior_draws(own, prior) * lanes_of(to_fixed);
      float each[LANES_PER_ITEM];
      lanes_unpack(units, each);
      FOR_LANES(i) atomic_add_i64(draws + sum_place((u32)topics[at + i]), (i64)each[i]);
    }
    const float in_set = vector_sum(held, &cluster);
    const float other_priors = fmax(alpha_total - vector_sum(priors, &cluster), alpha_total * 0x1p-10f);
    if (index >= count || OWN_PART != 0) continue;
    const float others = fmax(documents[index].tokens - in_set, 0.0f);
    documents[index].spread = fma(others * kept, reciprocal(other_priors), 1.0f);
    all_others += (i64)(others * to_fixed);
  }
  if (draws && all_others != 0) atomic_add_i64(outside, all_others);
}

// In the cpu shape, each group takes the next few tasks until none is left. In the gpu shape it has one.
#if SHAPE_CPU
#define FOR_TASKS(index, count, taken)                                \
  for (u32 claimed; (claimed = atomic_add_u32(taken, 16)) < (count);) \
    for (u32 index = claimed; index < min(claimed + 16, count); ++index)
#else
#define FOR_TASKS(index, count, taken) for (u32 index = group_index(0), once = 1; once > 0; --once)
#endif

// Shares each pair's count among its document's set and its word's tail.
// Owner:   in the cpu shape, a task is a whole word, and group g adds to copy g of the slots' sums. The gpu shape
//          uses atomics for both.
KERNEL_OF_GROUP(GROUP_SIZE)
active_update(GLOBAL const Task* RESTRICT tasks, u32 first_task, u32 task_count, GLOBAL u32* RESTRICT taken,
              GLOBAL const Entry* RESTRICT entries, GLOBAL const Document* RESTRICT documents,
              GLOBAL const u16* RESTRICT topics, GLOBAL const float* RESTRICT counts,
              PART_PARAMETERS(const float, words), GLOBAL const WordWeight* RESTRICT weights,
              GLOBAL const float* RESTRICT slot_inverses, GLOBAL const float* RESTRICT alpha, float beta,
              GLOBAL u32* RESTRICT slot_sums, u64 stride, PART_PARAMETERS(i64, sums),
              GLOBAL i64* RESTRICT tail_sums, float to_fixed) {
  DECLARE_CLUSTER(cluster);
  SHARED_ARRAY u32 tally[LOCAL_TALLY ? ROW : 1];
  GATHER_PARTS(const float, words);
  GATHER_PARTS(i64, sums);
  Queue queue;
  queue.size = 0;
  if (SHAPE_CPU) slot_sums += group_index(0) * stride;
  FOR_TASKS(index, task_count, taken) {
    const Task task = tasks[first_task + index];
    const Inputs in = {documents,
                       topics,
                       counts,
                       slot_inverses,
                       alpha,
                       beta,
                       row_in(words, task.row, ROW),
                       weights[task.row].tail};
    const Outputs out = {slot_sums, row_in(sums, task.row, ROW), tally, &queue, to_fixed};
#if LOCAL_TALLY
    FOR_GROUP(topic, ROW) tally[topic] = TALLY_START;
    group_barrier();
#endif
    const i64 tail = task_update(entries + task.begin, task.length, &in, &out, &cluster);
    if (!FROZEN && OWN_PART == 0 && tail != 0) atomic_add_i64(tail_sums + task.row, tail);
#if LOCAL_TALLY
    group_barrier();
    FOR_GROUP(place, ROW) {
      const i64 sum = (i64)tally[sum_place(place)] - TALLY_START;
      if (sum != 0) atomic_add_i64(out.word_sums + place, sum);
    }
#endif
  }
}

// As topic_score, with tasks as for active_update.
KERNEL_OF_GROUP(GROUP_SIZE)
active_score(GLOBAL const Task* RESTRICT tasks, u32 first_task, u32 task_count, GLOBAL u32* RESTRICT taken,
             GLOBAL const Entry* RESTRICT entries, GLOBAL const Document* RESTRICT documents,
             GLOBAL const u16* RESTRICT topics, GLOBAL const float* RESTRICT counts,
             PART_PARAMETERS(const float, words), GLOBAL const WordWeight* RESTRICT weights,
             GLOBAL const float* RESTRICT slot_inverses, GLOBAL const float* RESTRICT alpha,
             GLOBAL i64* RESTRICT scores, float to_fixed) {
  DECLARE_CLUSTER(cluster);
  GATHER_PARTS(const float, words);
  i64 score = 0;
  FOR_TASKS(index, task_count, taken) {
    const Task task = tasks[first_task + index];
    const Inputs in = {documents,
                       topics,
                       counts,
                       slot_inverses,
                       alpha,
                       0.0f,
                       row_in(words, task.row, ROW),
                       weights[task.row].tail};
    score += task_score(entries + task.begin, task.length, &in, to_fixed, &cluster);
  }
  if (OWN_PART == 0 && score != 0)
    atomic_add_i64(scores + global_index(0) / CLUSTER_SIZE % SCORE_COUNTERS, score);
}

// Turns the slots' sums into their counts, and zeroes them.
KERNEL_OF_GROUP(GROUP_SIZE)
active_collect(GLOBAL const Document* RESTRICT documents, u32 count, u32 run, GLOBAL u32* RESTRICT slot_sums,
               u32 copies, u64 stride, GLOBAL float* RESTRICT counts) {
  FOR_TURNS(index, run) {
    if (index >= count) return;
    const Document document = documents[index];
    for (u64 v = document.first; v < document.first + document.vectors; ++v) {
      lanes_store(counts + v * VECTOR + OWN_LANE, 0,
                  slot_sums_take(slot_sums + v * VECTOR, copies, stride) *
                      lanes_of(inverse_scale(document_scale(document.tokens))));
    }
  }
}

#if SHAPE_CPU && FROZEN && PARTS == 1
// Infers a few documents, whose sweeps would take less time than their launches. Bit i of `selecting` says whether
// sweep i chooses the sets anew.
// Grid:    one group.
KERNEL_OF_GROUP(GROUP_SIZE)
active_infer(u32 sweeps, u32 selecting, GLOBAL const Task* document_tasks, u32 document_task_count,
             GLOBAL const Entry* document_entries, GLOBAL const Task* word_tasks, u32 word_task_count,
             GLOBAL const Entry* word_entries, GLOBAL u32* taken, GLOBAL Document* documents, u32 count,
             GLOBAL u16* topics, GLOBAL float* counts, GLOBAL float* slot_inverses, GLOBAL u32* slot_sums,
             GLOBAL const float* words, GLOBAL const WordWeight* weights, GLOBAL const float* leaders,
             GLOBAL const float* inverse_totals, GLOBAL const float* alpha, float alpha_total,
             GLOBAL Ballot* ballot) {
  NO_UNROLL
  for (; sweeps > 0; --sweeps, selecting /= 2) {
    NO_UNROLL
    for (bool selects = selecting % 2 == 1;; selects = false) {
      active_prepare(documents, count, count, topics, counts, 0, 0.0f, 1.0f, inverse_totals, slot_inverses,
                     alpha, alpha_total, 0, 0, 1.0f);
      if (!selects) break;
      active_select(document_tasks, 0, document_task_count, document_entries, documents, topics, counts, 0,
                    leaders, weights, alpha, alpha_total, ballot);
    }
    *taken = 0;
    active_update(word_tasks, 0, word_task_count, taken, word_entries, documents, topics, counts, words,
                  weights, slot_inverses, alpha, 0.0f, slot_sums, 0, 0, 0, 1.0f);
    active_collect(documents, count, count, slot_sums, 1, 0, counts);
  }
}
#endif

// Turns the tails' sums into topic_finalize's `spreads` for the words from `first` on, and zeroes them.
// Grid:    1-D, an item for each run of `run` words.
KERNEL_OF_GROUP(GROUP_SIZE)
active_spread(GLOBAL i64* RESTRICT tail_sums, u32 count, u32 run, u32 first,
              GLOBAL const WordWeight* RESTRICT weights, GLOBAL float* RESTRICT spreads) {
  for (u64 index = global_index(0) * run; index < count && index < (global_index(0) + 1) * run; ++index) {
    spreads[index] =
        fmin((float)tail_sums[first + index] * reciprocal(weights[first + index].tail), 0x1p127f);
    tail_sums[first + index] = 0;
  }
}
