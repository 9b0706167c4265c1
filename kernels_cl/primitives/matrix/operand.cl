// Views of the blocks of a, b and c that one group works on. `scalar` is the type of the elements.
#pragma once

#define LANES_DOUBLE IS_DOUBLE
#include "common/activation.cl"
#include "primitives/matrix/layout.cl"

// The rows of a or the columns of b, which are both called lines. A step is one place along the depth.
typedef struct {
  GLOBAL const scalar* values;
  u32 pitch;
  u32 lines;
  bool by_steps;  // Whether a stored row holds one step of every line, and not one whole line.
} Operand;

typedef struct {
  GLOBAL scalar* values;
  u32 pitch;
  u32 rows, columns;
  scalar beta;
  u32 activation;
} Result;

INLINE GLOBAL const scalar* element_of(Operand operand, u32 line, u32 step) {
  return operand.values +
         (operand.by_steps ? (u64)step * operand.pitch + line : (u64)line * operand.pitch + step);
}

// At most `lines` lines, from the given line and step on.
INLINE Operand part_of(Operand operand, u32 line, u32 step, u32 lines) {
  operand.values = element_of(operand, line, step);
  operand.lines = min(lines, operand.lines - line);
  return operand;
}

INLINE Result window_of(Result c, u32 row, u32 column, u32 rows, u32 columns) {
  c.values += (u64)row * c.pitch + column;
  c.rows = min(rows, c.rows - row);
  c.columns = min(columns, c.columns - column);
  return c;
}
