// What the host tells matrix_product about c = alpha a b + beta c. Both sides compile this file.
#pragma once

// Where a matrix lies in its buffer, in elements.
typedef struct {
  u64 start;
  u32 pitch;
  u32 transposed;
} Storage;

typedef struct {
  Storage a, b, c;
  u64 piece_pitch;
  u32 rows, columns;  // Of c.
  u32 depth;          // The columns of a, and the rows of b.
  u32 group_rows, group_columns;
  u32 groups_across;
  u32 activation;
  u32 in_pieces;  // Whether a table cuts the depth into pieces, each with a c of its own.
} Product;
