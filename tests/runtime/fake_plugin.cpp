// A plugin whose device is host memory, and whose one kernel, `fill`, is built in.
// Queued work runs only when something waits for it, so a missed ordering always shows.
// FAKE_VERSION and FAKE_DEVICES (0 for a failing driver) make the faulty ones.
#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <new>
#include <string_view>
#include <vector>

#include "runtime/cuda/plugin_api.h"

struct EquirunEvent {
  EquirunQueue queue;
  size_t position;
};

namespace {

const char* error_text = "";
int live_handles = 0;

int fail(const char* text) {
  error_text = text;
  return 1;
}

struct LazyQueue {
  std::vector<std::function<void()>> work;
  size_t done = 0;
};

std::array<LazyQueue, 3> queues;

int defer(EquirunQueue queue, std::function<void()> work) {
  queues[queue].work.push_back(std::move(work));
  return 0;
}

EquirunEvent end_of(EquirunQueue queue) {
  return {queue, queues[queue].work.size()};
}

int run_to(const EquirunEvent& event) {
  LazyQueue& queue = queues[event.queue];
  while (queue.done < event.position) queue.work[queue.done++]();
  return 0;
}

int run_main() {
  return run_to(end_of(EQUIRUN_QUEUE_MAIN));
}

int run_all(EquirunContext* /*context*/) {
  for (const EquirunQueue queue : {EQUIRUN_QUEUE_FETCH, EQUIRUN_QUEUE_MAIN, EQUIRUN_QUEUE_SEND})
    run_to(end_of(queue));
  return 0;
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
        [](uint32_t index, EquirunDeviceInfo* info) {
          *info = {"Fake GPU", "1.0", {static_cast<uint8_t>(index)}, 1 << 20, 1 << 10, 90, 4, 64, 32};
          return 0;
        },
    .open = [](uint32_t, EquirunContext** context) { return make(context); },
    .close = [](EquirunContext* context) { run_all(context), --live_handles; },
    .finish = run_all,
    .allocate =
        [](EquirunContext*, size_t size_bytes, uint64_t* address) {
          if (size_bytes > 4096) return fail("out of fake memory");
          *address = reinterpret_cast<uint64_t>(new char[size_bytes]);
          ++live_handles;
          return 0;
        },
    .release =
        [](EquirunContext* context, uint64_t address) {
          run_all(context);
          delete[] at(address);
          --live_handles;
        },
    .write = [](EquirunContext*, uint64_t to, const void* from,
                size_t size) { return run_main(), std::memcpy(at(to), from, size), 0; },
    .read = [](EquirunContext*, uint64_t from, void* to,
               size_t size) { return run_main(), std::memcpy(to, at(from), size), 0; },
    .zero = [](EquirunContext*, uint64_t address,
               size_t size) { return defer(EQUIRUN_QUEUE_MAIN, [=] { std::memset(at(address), 0, size); }); },
    .pin =
        [](EquirunContext*, size_t size_bytes, void** memory) {
          if (size_bytes > 4096) return fail("out of fake pinned memory");
          *memory = operator new (size_bytes, std::align_val_t{64});
          ++live_handles;
          return 0;
        },
    .unpin =
        [](EquirunContext* context, void* memory) {
          run_all(context);
          operator delete (memory, std::align_val_t{64});
          --live_handles;
        },
    .send = [](EquirunContext*, EquirunQueue queue, uint64_t to, const void* from,
               size_t size) { return defer(queue, [=] { std::memcpy(at(to), from, size); }); },
    .fetch = [](EquirunContext*, EquirunQueue queue, uint64_t from, void* to,
                size_t size) { return defer(queue, [=] { std::memcpy(to, at(from), size); }); },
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
          int* const out = at<int>(*static_cast<uint64_t*>(arguments[0]));
          const int value = *static_cast<int*>(arguments[1]);
          const uint32_t items = groups[0] * groups[1] * groups[2] * size[0] * size[1] * size[2];
          return defer(EQUIRUN_QUEUE_MAIN, [=] { std::fill_n(out, items, value); });
        },
    .gemm =
        [](EquirunContext*, const EquirunGemm* gemm) {
          if (gemm->is_double != 0) return fail("the fake BLAS has no doubles");
          run_main();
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
    .record_event =
        [](EquirunContext*, EquirunQueue queue, int, EquirunEvent** event) {
          *event = new EquirunEvent(end_of(queue));
          ++live_handles;
          return 0;
        },
    .await_event = [](EquirunContext*, EquirunQueue queue,
                      EquirunEvent* event) { return defer(queue, [awaited = *event] { run_to(awaited); }); },
    .wait_event = [](EquirunContext*, EquirunEvent* event) { return run_to(*event); },
    .elapsed_ms = [](EquirunContext*, EquirunEvent*, EquirunEvent*,
                     float* elapsed) { return *elapsed = 2, 0; },
    .release_event = [](EquirunContext*, EquirunEvent* event) { delete event, --live_handles; }};

}  // namespace

const EquirunPlugin* equirun_plugin() {
  return &table;
}

extern "C" int fake_live_handles() {
  return live_handles;
}
