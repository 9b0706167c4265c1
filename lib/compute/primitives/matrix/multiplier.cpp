#include "lib/compute/primitives/matrix/multiplier.hpp"

#include "lib/base/arithmetic.hpp"
#include "lib/base/require.hpp"

namespace equirun::matrix {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
#include "primitives/matrix/layout.cl"

namespace {

Storage storage_of(const Matrix& matrix) {
  return {matrix.start, narrow<u32>(matrix.pitch), matrix.transposed};
}

Gemm vendor_of(const DeviceInfo& info) {
  return info.backend == "cuda" ? Gemm::cublas : Gemm::clblast;
}

/// See the figures in docs/performance.md. Our tiles are tuned for NVIDIA's cards, and CLBlast's for many others.
bool vendor_is_quicker(const DeviceInfo& info, bool doubles) {
  if (info.backend == "cuda") return doubles;
  return info.type == DeviceType::gpu && info.family != GpuFamily::nvidia;
}

Gemm quickest(Device& device, bool doubles) {
  const DeviceInfo& info = device.info();
  if (device.options().math == Math::exact || !vendor_is_quicker(info, doubles)) return Gemm::own;
  try {
    load_vendor(vendor_of(info), device);
    return vendor_of(info);
  } catch (const DeviceError&) {
    return Gemm::own;
  }
}

Gemm resolve_gemm(Device& device, Gemm wanted) {
  if (wanted == Gemm::automatic) return quickest(device, false);
  if (wanted == Gemm::own) return wanted;
  require(device.options().math == Math::fast,
          "{} does not keep the same bits, so it needs " OPTION("math=fast"), to_string(wanted));
  require(wanted == vendor_of(device.info()), "{} needs {} device, which {} is not", to_string(wanted),
          wanted == Gemm::cublas ? "a CUDA" : "an OpenCL", device.info().id);
  load_vendor(wanted, device);
  return wanted;
}

/// Splits `size` about in half, at a multiple of 128 if possible, so that tiles and vector loads stay aligned.
std::size_t first_half(std::size_t size) {
  constexpr std::size_t whole = 128;
  return size > whole ? round_up(size / 2, whole) : size / 2;
}

}  // namespace

Multiplier::Multiplier(Device& on, Gemm wanted)
    : device(on), gemm(resolve_gemm(on, wanted)), tuning(choose_tuning(on)), for_doubles_(wanted) {}

void Multiplier::multiply(const GemmArgs& args) {
  // Most GPUs are very slow with doubles.
  const bool slow = args.is_double() && device.info().type != DeviceType::cpu;
  const std::size_t most_cells = tuning.launch_work / (slow ? 8 : 1) / (args.depth + 1);
  const bool deep = args.depth > tuning.launch_depth && args.cuts.size() == 0;
  // ROCm takes fewer than 2^32 items along an axis. A tile of 32 x 32 has the most for its cells, one for 16.
  const bool wide = round_up(args.rows, 32) * round_up(args.columns, 32) / 16 > INT32_MAX;
  if (!deep && !wide && args.rows * args.columns <= std::max<std::size_t>(most_cells, 1)) return launch(args);

  GemmArgs first = args, second = args;
  if (deep) {
    // The second launch continues each sum from the first one's result, so the order of summation is unchanged.
    second.depth -= first.depth = first_half(args.depth);
    second.a = args.a.from(0, first.depth);
    second.b = args.b.from(first.depth, 0);
    first.activation = Activation::none;
    second.beta = 1;
  } else if (args.rows >= args.columns) {
    second.rows -= first.rows = first_half(args.rows);
    second.a = args.a.from(first.rows, 0);
    second.c = args.c.from(first.rows, 0);
  } else {
    second.columns -= first.columns = first_half(args.columns);
    second.b = args.b.from(0, first.columns);
    second.c = args.c.from(0, first.columns);
  }
  multiply(first);
  multiply(second);
}

void Multiplier::launch(const GemmArgs& args) {
  if (args.is_double() && for_doubles_ == Gemm::automatic) for_doubles_ = quickest(device, true);
  const Gemm chosen = args.is_double() ? for_doubles_ : gemm;
  const auto own = args.is_double() ? &Multiplier::launch_own<double> : &Multiplier::launch_own<float>;
  if (chosen == Gemm::own || args.depth == 0) return (this->*own)(args);
  vendor_multiply(chosen, device, args);
  if (args.activation == Activation::none) return;
  // With a depth of 0, our kernel only applies the activation to c.
  GemmArgs rest = args;
  rest.depth = 0;
  rest.beta = 1;
  (this->*own)(rest);
}

template <class T>
void Multiplier::launch_own(const GemmArgs& args) {
  using MatrixKernel = Kernel<Product, T, T, In<T>, In<T>, In<u32>, Out<T>>;
  const Plan plan = plan_for(args, tuning);
  const Out<T> c(args.c.buffer());
  std::any& known = kernels_[plan.defines];
  if (!known.has_value()) {
    const auto kernel = device.build(plan.source(tuning.target)).kernel<MatrixKernel>("matrix_product");
    if (device.info().type == DeviceType::cpu) {  // Only CPU drivers compile again at the first launch.
      device.warm_up([&] {
        kernel.launch({{1}, {plan.group_size}}, {.groups_across = 1}, 0, 0, c, c, {}, c);
      });
    }
    known = kernel;
  }

  const std::size_t across = divide_up(args.columns, plan.group_columns);
  const Product product{.a = storage_of(args.a),
                        .b = storage_of(args.b),
                        .c = storage_of(args.c),
                        .piece_pitch = args.piece_pitch,
                        .rows = narrow<u32>(args.rows),
                        .columns = narrow<u32>(args.columns),
                        .depth = narrow<u32>(args.depth),
                        .group_rows = narrow<u32>(plan.group_rows),
                        .group_columns = narrow<u32>(plan.group_columns),
                        .groups_across = narrow<u32>(across),
                        .activation = static_cast<u32>(args.activation),
                        .in_pieces = args.cuts.size() != 0};
  const Grid grid{{across * divide_up(args.rows, plan.group_rows), args.pieces()}, {plan.group_size}};
  std::any_cast<const MatrixKernel&>(known)
      .launch(grid, product, static_cast<T>(args.alpha), static_cast<T>(args.beta), In<T>(args.a.buffer()),
              In<T>(args.b.buffer()), args.cuts, c)
      .counts_as(
          {(args.depth * (args.rows + args.columns) + args.pieces() * args.rows * args.columns) * sizeof(T),
           2 * args.rows * args.columns * args.depth});
}

}  // namespace equirun::matrix
