// The kernels of the word detector's network.
#include "speech/backward.cl"

// Finds the best span from each start of a sweep, for word pooling by the mean. The mean commutes with the output
// layer, so each row comes already multiplied by the weights of every part: `votes` is [rows x parts x pitch].
// Grid:  an item takes ROWS_PER_TEAM starts.
// Order: a part's rows in order, then the bias and the parts in order.
// `biases` is [lengths x pitch], and -inf where a word cannot have a length. The result is the logit, and its
// index there; the first of equals wins. Frames count from row 0's first.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_scan(u32 starts, u32 first_frame, u32 step, u32 frames, GLOBAL const u32* RESTRICT lengths,
            u32 length_count, u32 stride, u32 parts, GLOBAL const float* RESTRICT votes,
            GLOBAL const float* RESTRICT biases, u32 pitch, GLOBAL Peak* RESTRICT found) {
  const u32 own = (u32)global_index(0) * ROWS_PER_TEAM;
  for (u32 start = own; start < min(own + ROWS_PER_TEAM, starts); ++start) {
    const u32 frame = first_frame + start * step;
    const u32 first = frame / stride;
    lanes best = lanes_of(from_bits(0xFF800000));
    lanes where = lanes_of(0.0f);
    for (u32 length = 0; length < length_count && frame + lengths[length] <= frames; ++length) {
      const u32 rows = (frame + lengths[length] + stride - 1) / stride - first;
      for (u32 column = 0; column < pitch; column += LANES_PER_ITEM) {
        lanes logit = lanes_at(biases, pitch, length, column);
        for (u32 part = 0, from = 0; part < parts; ++part) {
          const u32 to = (part + 1) * rows / parts;
          logit =
              logit + mean_of(votes, parts * pitch, first + from, max(to - from, 1u), part * pitch + column);
          from = to;
        }
        FOR_REALS(i) {
          const real z = real_in(logit, i);
          real_in(where, i) =
              z > real_in(best, i) ? columns_from(length * pitch + column + i) : real_in(where, i);
          real_in(best, i) = z > real_in(best, i) ? z : real_in(best, i);
        }
      }
    }
    Peak winner = {(u32)lane_in(where, 0), lane_in(best, 0)};
    UNROLL
    for (u32 lane = 1; lane < LANES_PER_ITEM; ++lane) {
      const Peak rival = {(u32)lane_in(where, lane), lane_in(best, lane)};
      if (rival.logit > winner.logit || (rival.logit == winner.logit && rival.index < winner.index))
        winner = rival;
    }
    found[start] = winner;
  }
}
