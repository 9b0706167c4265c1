// A plugin whose device is host memory, and whose one kernel, `fill`, is built in.
// FAKE_VERSION and FAKE_DEVICES (0 for a failing driver) make the faulty ones.
#include <algorithm>
#include <cstring>
#include <string_view>

#include "runtime/cuda/plugin_api.h"

namespace {

const char* error_text = "";
int live_handles = 0;

int fail(const char* text) {
  error_text = text;
  return 1;
}

template <class Handle>
int make(Handle** handle) {
  *handle = reinterpret_cast<Handle*>(&++live_handles);
  return 0;
}

template <class T = char>
T* at(uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): device addresses are integers.
}

float& element(const EquirunMatrix& matrix, int row, int column) {
  if (matrix.transposed != 0) std::swap(row, column);
  return at<float>(matrix.address)[row * matrix.pitch + column];
}

constexpr EquirunPlugin table{
    .version = FAKE_VERSION,
    .last_error = [] { return error_text; },
    .device_count =
        [](uint32_t* count) {
          *count = FAKE_DEVICES;
          return *count == 0 ? fail("the fake driver is too old") : 0;
        },
    .device_info =
        [](uint32_t, EquirunDeviceInfo* info) {
          *info = {"Fake GPU", "1.0", 1 << 20, 1 << 10, 90, 4, 64, 32};
          return 0;
        },
    .open = [](uint32_t, EquirunContext** context) { return make(context); },
    .close = [](EquirunContext*) { --live_handles; },
    .finish = [](EquirunContext*) { return 0; },
    .allocate =
        [](EquirunContext*, size_t size_bytes, uint64_t* address) {
          if (size_bytes > 4096) return fail("out of fake memory");
          *address = reinterpret_cast<uint64_t>(new char[size_bytes]);
          ++live_handles;
          return 0;
        },
    .release =
        [](EquirunContext*, uint64_t address) {
          delete[] at(address);
          --live_handles;
        },
    .write = [](EquirunContext*, uint64_t to, const void* from,
                size_t size) { return std::memcpy(at(to), from, size), 0; },
    .read = [](EquirunContext*, uint64_t from, void* to,
               size_t size) { return std::memcpy(to, at(from), size), 0; },
    .zero = [](EquirunContext*, uint64_t address,
               size_t size) { return std::memset(at(address), 0, size), 0; },
    .compile =
        [](const char* source, uint32_t, const char* const*, size_t, const char** binary,
           size_t* size_bytes) {
          *binary = "fake";
          *size_bytes = 4;
          return std::string_view(source).ends_with("fill") ? 0 : fail("the fake compiler's log");
        },
    .load = [](EquirunContext*, const void*, EquirunModule** module) { return make(module); },
    .unload = [](EquirunContext*, EquirunModule*) { --live_handles; },
    .find_function =
        [](EquirunContext*, EquirunModule*, const char*, EquirunFunction**, int32_t* parameter_count) {
          *parameter_count = 2;
          return 0;
        },
    .launch =
        [](EquirunContext*, EquirunFunction*, const uint32_t groups[3], const uint32_t size[3],
           void** arguments) {
          std::fill_n(at<int>(*static_cast<uint64_t*>(arguments[0])),
                      groups[0] * groups[1] * groups[2] * size[0] * size[1] * size[2],
                      *static_cast<int*>(arguments[1]));
          return 0;
        },
    .gemm =
        [](EquirunContext*, const EquirunGemm* gemm) {
          if (gemm->is_double != 0) return fail("the fake BLAS has no doubles");
          for (int row = 0; row < gemm->rows; ++row) {
            for (int column = 0; column < gemm->columns; ++column) {
              double sum = 0;
              for (int step = 0; step < gemm->depth; ++step)
                sum += element(gemm->a, row, step) * element(gemm->b, step, column);
              float& result = element(gemm->c, row, column);
              result = static_cast<float>(gemm->alpha * sum + gemm->beta * result);
            }
          }
          return 0;
        },
    .record_event = [](EquirunContext*, int, EquirunEvent** event) { return make(event); },
    .wait_event = [](EquirunContext*, EquirunEvent*) { return 0; },
    .elapsed_ms = [](EquirunContext*, EquirunEvent*, EquirunEvent*,
                     float* elapsed) { return *elapsed = 2, 0; },
    .release_event = [](EquirunContext*, EquirunEvent*) { --live_handles; }};

}  // namespace

const EquirunPlugin* equirun_plugin() {
  return &table;
}

extern "C" int fake_live_handles() {
  return live_handles;
}
