#include "primitives/matrix/operand.cl"

#if SHAPE_CPU
#include "primitives/matrix/product_cpu.cl"
#else
#include "primitives/matrix/product_gpu.cl"
#endif

// c = activate(alpha a b + beta c).
// Grid:    2-D: rectangles of c, row by row, and pieces. Piece p has the steps from cuts[p] up to cuts[p + 1].
// Owner:   one item for each element of c.
// Order:   a sum starts as beta c, or as 0 if beta is 0. Each step in turn makes it fma(a, alpha b, sum).
// Repeats: same bits on every device, in both shapes and for any tiles.
KERNEL_OF_GROUP(GROUP_SIZE)
matrix_product(Product product, scalar alpha, scalar beta, GLOBAL const scalar* a, GLOBAL const scalar* b,
               GLOBAL const u32* cuts, GLOBAL scalar* c) {
  LOCAL_ARRAY Workspace workspace;
#if !SHAPE_CPU
  // A GPU gets a build for each of these. A CPU decides as it goes, and so compiles once.
  product.a.transposed = TRANSPOSE_A;
  product.b.transposed = TRANSPOSE_B;
  product.activation = ACTIVATION;
  if (!SCALED) beta = 0;
#endif
  const u32 piece = group_index(1);
  const u32 end = product.in_pieces ? min(cuts[piece + 1], product.depth) : product.depth;
  const u32 step = product.in_pieces ? min(cuts[piece], end) : 0;
  const u32 row = group_index(0) / product.groups_across * product.group_rows;
  const u32 column = group_index(0) % product.groups_across * product.group_columns;

  c += product.c.start + piece * product.piece_pitch;
  const Operand left = {a + product.a.start, product.a.pitch, product.rows, product.a.transposed != 0};
  const Operand right = {b + product.b.start, product.b.pitch, product.columns, product.b.transposed == 0};
  const Result result = {c, product.c.pitch, product.rows, product.columns, beta, product.activation};
  group_multiply(part_of(left, row, step, product.group_rows),
                 part_of(right, column, step, product.group_columns), end - step, alpha,
                 window_of(result, row, column, product.group_rows, product.group_columns), &workspace);
}
