#include "lib/compute/primitives/matrix/multiplier.hpp"

#include "lib/base/arithmetic.hpp"
#include "lib/base/require.hpp"
#include "lib/compute/primitives/matrix/vendors.hpp"

namespace equirun::matrix {

namespace {

Gemm vendor_of(const DeviceInfo& info) {
  return info.backend == "cuda" ? Gemm::cublas : Gemm::clblast;
}

/// See the figures in docs/performance.md. Our tiles are tuned for NVIDIA's cards, and CLBlast's for many others.
bool vendor_is_quicker(const DeviceInfo& info, bool doubles) {
  if (info.backend == "cuda") return doubles;
  return info.type == DeviceType::gpu && info.shuffle_width == 0;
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

Gemm settle(Device& device, Gemm wanted) {
  if (wanted == Gemm::automatic) return quickest(device, false);
  if (wanted == Gemm::own) return wanted;
  require(device.options().math == Math::fast,
          "{} does not keep the same bits, so it needs " OPTION("math=fast"), to_string(wanted));
  require(wanted == vendor_of(device.info()), "{} needs {} device, which {} is not", to_string(wanted),
          wanted == Gemm::cublas ? "a CUDA" : "an OpenCL", device.info().id);
  load_vendor(wanted, device);
  return wanted;
}

/// Cuts `size` about in half, where tiles and fours stay whole.
std::size_t first_half(std::size_t size) {
  constexpr std::size_t whole = 128;
  return size > whole ? round_up(size / 2, whole) : size / 2;
}

}  // namespace

Multiplier::Multiplier(Device& on, Gemm wanted)
    : device(on), gemm(settle(on, wanted)), own(on), for_doubles_(wanted) {}

void Multiplier::multiply(const Job& job) {
  // Most GPUs are very slow with doubles.
  const bool slow = job.is_double() && device.info().type != DeviceType::cpu;
  const std::size_t most_cells = own.tuning.launch_work / (slow ? 8 : 1) / (job.depth + 1);
  const bool deep = job.depth > own.tuning.launch_depth && job.cuts.size() == 0;
  if (!deep && job.rows * job.columns <= std::max<std::size_t>(most_cells, 1)) return launch(job);

  Job first = job, second = job;
  if (deep) {
    // The second launch takes up each chain where the first left it.
    second.depth -= first.depth = first_half(job.depth);
    second.a = job.a.from(0, first.depth);
    second.b = job.b.from(first.depth, 0);
    first.activation = Activation::none;
    second.beta = 1;
  } else if (job.rows >= job.columns) {
    second.rows -= first.rows = first_half(job.rows);
    second.a = job.a.from(first.rows, 0);
    second.c = job.c.from(first.rows, 0);
  } else {
    second.columns -= first.columns = first_half(job.columns);
    second.b = job.b.from(0, first.columns);
    second.c = job.c.from(0, first.columns);
  }
  multiply(first);
  multiply(second);
}

void Multiplier::launch(const Job& job) {
  if (job.is_double() && for_doubles_ == Gemm::automatic) for_doubles_ = quickest(device, true);
  const Gemm chosen = job.is_double() ? for_doubles_ : gemm;
  if (chosen == Gemm::own || job.depth == 0) return own.multiply(job);
  vendor_multiply(chosen, device, job);
  if (job.activation == Activation::none) return;
  // With no steps to add, our kernel only applies the activation.
  Job rest = job;
  rest.depth = 0;
  rest.beta = 1;
  own.multiply(rest);
}

}  // namespace equirun::matrix
