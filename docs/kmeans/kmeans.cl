#include "common/math.cl"

// An item finds one point's nearest centre. Ties go to the first.
KERNEL assign(u32 count, GLOBAL const float* points, GLOBAL const float* centres, GLOBAL u32* nearest,
              GLOBAL u32* members, GLOBAL float* errors) {
  const u64 point = global_index(0);
  if (point >= count) return;
  for (u32 centre = 0; centre < CENTRES; ++centre) {
    float error = 0.0f;
    for (u32 axis = 0; axis < AXES; ++axis) {
      const float gap = points[point * AXES + axis] - centres[centre * AXES + axis];
      error = fma(gap, gap, error);
    }
    if (centre > 0 && error >= errors[point]) continue;
    errors[point] = error;
    nearest[point] = centre;
  }
  members[point] = (u32)point;
}

// An item averages one axis of one centre. The sort is stable, so the data alone fixes the order of the sum.
KERNEL average(GLOBAL const float* points, GLOBAL const u32* members, GLOBAL const u32* ends,
               GLOBAL float* centres) {
  const u64 place = global_index(0), centre = place / AXES;
  if (centre >= CENTRES) return;
  const u32 first = centre == 0 ? 0 : ends[centre - 1], end = ends[centre];
  float sum = 0.0f;
  for (u32 at = first; at < end; ++at) sum += points[(u64)members[at] * AXES + place % AXES];
  if (end > first) centres[place] = exact_divide(sum, (float)(end - first));
}
