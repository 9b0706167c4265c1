#include "lib/compute/primitives/matrix/own_product.hpp"

#include "lib/base/arithmetic.hpp"

namespace equirun::matrix {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
#include "primitives/matrix/layout.cl"

namespace {

Storage storage_of(const Matrix& matrix) {
  return {matrix.start, narrow<u32>(matrix.pitch), matrix.transposed};
}

}  // namespace

void OwnProduct::multiply(const Job& job) {
  job.is_double() ? launch<double>(job) : launch<float>(job);
}

template <class T>
void OwnProduct::launch(const Job& job) {
  using MatrixKernel = Kernel<Product, T, T, In<T>, In<T>, In<u32>, Out<T>>;
  const Plan plan = plan_for(job, tuning);
  const Out<T> c(job.c.buffer());
  std::any& known = kernels_[plan.defines];
  if (!known.has_value()) {
    const auto kernel = device_.build(plan.source(tuning.target)).kernel<MatrixKernel>("matrix_product");
    if (device_.info().type == DeviceType::cpu) {  // Only those drivers compile again at the first launch.
      device_.warm_up([&] {
        kernel.launch({{1}, {plan.group_size}}, {.groups_across = 1}, 0, 0, c, c, {}, c);
      });
    }
    known = kernel;
  }

  const std::size_t across = divide_up(job.columns, plan.group_columns);
  const Product product{.a = storage_of(job.a),
                        .b = storage_of(job.b),
                        .c = storage_of(job.c),
                        .piece_pitch = job.piece_pitch,
                        .rows = narrow<u32>(job.rows),
                        .columns = narrow<u32>(job.columns),
                        .depth = narrow<u32>(job.depth),
                        .group_rows = narrow<u32>(plan.group_rows),
                        .group_columns = narrow<u32>(plan.group_columns),
                        .groups_across = narrow<u32>(across),
                        .activation = static_cast<u32>(job.activation),
                        .in_pieces = job.cuts.size() != 0};
  const Grid grid{{across * divide_up(job.rows, plan.group_rows), job.pieces()}, {plan.group_size}};
  std::any_cast<const MatrixKernel&>(known)
      .launch(grid, product, static_cast<T>(job.alpha), static_cast<T>(job.beta), In<T>(job.a.buffer()),
              In<T>(job.b.buffer()), job.cuts, c)
      .counts_as({(job.depth * (job.rows + job.columns) + job.pieces() * job.rows * job.columns) * sizeof(T),
                  2 * job.rows * job.columns * job.depth});
}

}  // namespace equirun::matrix
