// CLBlast and cuBLAS. They promise no order of summation, and are loaded at first use.
#include <fmt/core.h>

#include <mutex>

#include "lib/base/arithmetic.hpp"
#include "lib/compute/primitives/matrix/multiplier.hpp"
#include "runtime/core/shared_library.hpp"

namespace equirun::matrix {

namespace {

/// CLBlast's C interface, declared here so that equirun builds without it. It shares CBLAS's constants.
struct Clblast {
  static constexpr int row_major = 101;
  static constexpr int as_stored = 111;
  static constexpr int transposed = 112;
  static constexpr int no_memory = -4;

  template <class T>
  using Function = int(int layout, int a_form, int b_form, std::size_t m, std::size_t n, std::size_t k,
                       T alpha, void* a, std::size_t a_start, std::size_t a_pitch, void* b,
                       std::size_t b_start, std::size_t b_pitch, T beta, void* c, std::size_t c_start,
                       std::size_t c_pitch, void** queue, void** event);

  detail::SharedLibrary library{"libclblast.so.1"};
  Function<float>* sgemm = library.get<Function<float>>("CLBlastSgemm");
  Function<double>* dgemm = library.get<Function<double>>("CLBlastDgemm");
};

const Clblast& clblast() {
  try {
    static const Clblast instance;
    return instance;
  } catch (const DeviceError& error) {
    throw DeviceError(
        fmt::format("CLBlast is not installed ({}); run 'sudo apt install libclblast1'", error.what()));
  }
}

template <class T>
void call_clblast(Clblast::Function<T>* function, Device& device, const GemmArgs& args) {
  const auto form = [](const Matrix& matrix) {
    return matrix.transposed ? Clblast::transposed : Clblast::as_stored;
  };
  const auto memory = [&](const Matrix& matrix) { return device.native_memory(matrix.buffer()); };
  void* queue = device.native_queue();
  // Before 1.6.1, its cache of programs fails when two threads fill it.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  const int status = function(
      Clblast::row_major, form(args.a), form(args.b), args.rows, args.columns, args.depth,
      static_cast<T>(args.alpha), memory(args.a), args.a.start, args.a.pitch, memory(args.b), args.b.start,
      args.b.pitch, static_cast<T>(args.beta), memory(args.c), args.c.start, args.c.pitch, &queue, nullptr);
  if (status == 0) return;
  const std::string message =
      fmt::format("{} ({}): CLBlast's gemm gave status {}", device.info().id, device.info().name, status);
  if (status == Clblast::no_memory) throw DeviceMemoryError(message + ": no memory for its padded copies");
  throw DeviceError(message);
}

void call_cublas(Device& device, const GemmArgs& args) {
  const auto operand = [](const Matrix& matrix) {
    const std::size_t bytes = matrix.element_bytes;
    return detail::VendorGemm::Matrix{
        {matrix.allocation, matrix.start * bytes, (matrix.end - matrix.start) * bytes},
        narrow<std::int32_t>(matrix.pitch),
        matrix.transposed};
  };
  device.vendor_gemm({operand(args.a), operand(args.b), operand(args.c), narrow<std::int32_t>(args.rows),
                      narrow<std::int32_t>(args.columns), narrow<std::int32_t>(args.depth), args.alpha,
                      args.beta, args.is_double()});
}

}  // namespace

void load_vendor(Gemm gemm, Device& device) {
  device.warm_up([&] {
    if (gemm == Gemm::cublas) {
      device.vendor_gemm({});
    } else {
      clblast();
    }
  });
}

void vendor_multiply(Gemm gemm, Device& device, const GemmArgs& args) {
  if (gemm == Gemm::cublas) {
    call_cublas(device, args);
  } else if (args.is_double()) {
    call_clblast(clblast().dgemm, device, args);
  } else {
    call_clblast(clblast().sgemm, device, args);
  }
}

}  // namespace equirun::matrix
