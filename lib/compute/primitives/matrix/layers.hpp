// The two products that a layer of a network needs beyond MatrixProduct::multiply. For both, every pitch is a
// multiple of 16, and so are the columns of `b`.
#pragma once

#include <cstdint>
#include <equirun/matrix_product.hpp>

namespace equirun::matrix {

/// The numbers are those of common/activation.cl.
enum class Activation { none = 0, softsign = 1, sigmoid = 2 };

/// c = activate(a b). None is transposed.
void multiply_and_activate(MatrixProduct& product, MatrixView<const float> a, MatrixView<const float> b,
                           MatrixView<float> c, Activation activation);

/// CUDA's limit on the height of a grid.
constexpr std::size_t max_pieces = 65535;

/// Cuts the rows of `a` and `b` into pieces, and multiplies each piece of `a`, transposed, by that of `b`.
/// Piece i has the rows from cuts[i] up to cuts[i + 1], and each of its sums is one fma chain from 0 down them.
/// The products, each a.columns by b.columns, follow one another in `products`. Returns how many there are:
/// a vendor's library, which promises no order, makes one piece of all rows.
std::size_t multiply_pieces(MatrixProduct& product, MatrixView<const float> a, MatrixView<const float> b,
                            In<std::uint32_t> cuts, Out<float> products);

}  // namespace equirun::matrix
