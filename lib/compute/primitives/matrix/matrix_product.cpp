// The public calls, which check their arguments and collect them as GemmArgs.
#include <algorithm>
#include <equirun/matrix_product.hpp>

#include "lib/base/require.hpp"
#include "lib/compute/primitives/matrix/multiplier.hpp"

namespace equirun {

namespace matrix {

namespace {

template <class T>
std::size_t height(const MatrixView<T>& view) {
  return view.transposed ? view.columns : view.rows;
}

template <class T>
std::size_t width(const MatrixView<T>& view) {
  return height(view.transpose());
}

template <class T>
void require_whole(std::string_view name, const MatrixView<T>& view) {
  require(std::max({view.rows, view.columns, view.pitch}) <= MatrixProduct::max_size,
          "matrix product: {} has {} rows, {} columns and a pitch of {}; the limit for each is {}", name,
          view.rows, view.columns, view.pitch, MatrixProduct::max_size);
  require(view.pitch >= view.columns, "matrix product: {} has a pitch of {} for {} columns", name, view.pitch,
          view.columns);
  const std::size_t needed = view.rows * view.columns == 0 ? 0 : (view.rows - 1) * view.pitch + view.columns;
  require(view.values.size() >= needed, "matrix product: {} needs {} elements, and its view has {}", name,
          needed, view.values.size());
}

template <class T>
GemmArgs checked_args(MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> c) {
  require_whole("a", a);
  require_whole("b", b);
  require_whole("c", c);
  require(width(a) == height(b) && height(c) == height(a) && width(c) == width(b),
          "matrix product: {} x {} times {} x {} does not give {} x {}", height(a), width(a), height(b),
          width(b), height(c), width(c));
  require(!c.transposed,
          "matrix product: c cannot be transposed; multiply the transposes of b and a instead");
  const GemmArgs args{Matrix::of(a), Matrix::of(b), Matrix::of(c), c.rows, c.columns, width(a)};
  for (const Matrix& factor : {args.a, args.b}) {
    require(factor.allocation != args.c.allocation || factor.start != args.c.start ||
                std::min({args.rows, args.columns, args.depth}) == 0,
            "matrix product: c cannot take the place of a or b");
  }
  return args;
}

void run(Multiplier& multiplier, GemmArgs args, double alpha = 1, double beta = 0) {
  args.alpha = alpha;
  args.beta = beta;
  if (alpha == 0) args.depth = 0;
  if (args.rows != 0 && args.columns != 0) multiplier.multiply(args);
}

}  // namespace

void multiply_and_activate(MatrixProduct& product, MatrixView<const float> a, MatrixView<const float> b,
                           MatrixView<float> c, Activation activation) {
  GemmArgs args = checked_args(a, b, c);
  args.activation = activation;
  run(product.internals(), args);
}

std::size_t multiply_pieces(MatrixProduct& product, MatrixView<const float> a, MatrixView<const float> b,
                            In<std::uint32_t> cuts, Out<float> products) {
  if (cuts.size() < 2) return 0;
  const bool whole = product.gemm() != Gemm::own;
  const std::size_t pieces = whole ? 1 : cuts.size() - 1;
  require(pieces <= max_pieces, "matrix product: {} pieces are too many; the limit is {}", pieces,
          max_pieces);
  GemmArgs args = checked_args<float>(a.transpose(), b, {products, a.columns, b.columns});
  require(products.size() / pieces >= args.rows * args.columns,
          "matrix product: {} elements cannot hold {} products of {} x {}", products.size(), pieces,
          args.rows, args.columns);
  if (!whole) args.cuts = cuts;
  args.piece_pitch = args.rows * args.c.pitch;
  run(product.internals(), args);
  return pieces;
}

}  // namespace matrix

std::string_view to_string(Gemm gemm) {
  constexpr std::string_view names[] = {"auto", "own", "clblast", "cublas"};
  return names[static_cast<std::size_t>(gemm)];
}

MatrixProduct::MatrixProduct(Device& device, Gemm gemm)
    : multiplier_(std::make_unique<matrix::Multiplier>(device, gemm)) {}

MatrixProduct::MatrixProduct(MatrixProduct&&) noexcept = default;
MatrixProduct& MatrixProduct::operator=(MatrixProduct&&) noexcept = default;
MatrixProduct::~MatrixProduct() = default;

void MatrixProduct::multiply(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> c,
                             float alpha, float beta) {
  matrix::run(*multiplier_, matrix::checked_args(a, b, c), alpha, beta);
}

void MatrixProduct::multiply(MatrixView<const double> a, MatrixView<const double> b, MatrixView<double> c,
                             double alpha, double beta) {
  const DeviceInfo& info = multiplier_->device.info();
  if (!info.has_double)
    throw DeviceError(fmt::format("{} ({}): matrix product: the device has no doubles", info.id, info.name));
  matrix::run(*multiplier_, matrix::checked_args(a, b, c), alpha, beta);
}

Gemm MatrixProduct::gemm() const {
  return multiplier_->gemm;
}

}  // namespace equirun
