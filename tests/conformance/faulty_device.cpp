#include "tests/conformance/faulty_device.hpp"

#include <fmt/core.h>

#include <deque>
#include <mutex>

#include "runtime/core/backend.hpp"

namespace equirun::test {

struct Underlay::Real {
  std::recursive_mutex mutex;
  std::unique_ptr<backend::Context> context;
  std::map<std::string, std::unique_ptr<backend::Module>> modules;
};

namespace {

using backend::Queue;
using backend::Range;
using MarkerPtr = std::shared_ptr<backend::Marker>;

/// The queues of one faulty device. All their work runs on the real main queue.
class Timetable {
 public:
  Timetable(std::shared_ptr<Underlay::Real> on, DeviceInfo posing, Faults& plan)
      : real(std::move(on)), info(std::move(posing)), faults(plan) {}

  void pass(Call call) {
    const std::size_t before = faults.calls[static_cast<std::size_t>(call)]++;
    if (call != faults.failing || before < faults.good_calls) return;
    if (before > faults.good_calls && !faults.lasting) return;
    ++faults.injected;
    const std::string message = fmt::format("injected {} fault", to_string(call));
    if (call == Call::allocate || call == Call::pin) throw DeviceMemoryError(message);
    throw DeviceError(message);
  }

  /// Returns the number of things that the queue has then been given.
  std::size_t add(Queue queue, std::function<void()> work) {
    const std::scoped_lock lock(real->mutex);
    Line& line = lines_[static_cast<std::size_t>(queue)];
    line.waiting.push_back(std::move(work));
    const std::size_t place = line.begun + line.waiting.size();
    if (faults.eager_sides && queue != Queue::main) run(queue, place);
    return place;
  }

  void run(Queue queue, std::size_t until) {
    const std::scoped_lock lock(real->mutex);
    for (Line& line = lines_[static_cast<std::size_t>(queue)]; line.begun < until && !line.waiting.empty();) {
      const std::function<void()> work = std::move(line.waiting.front());
      line.waiting.pop_front();
      ++line.begun;
      try {
        if (loss_.empty()) work();
      } catch (const DeviceError& error) {
        loss_ = error.what();
      }
    }
  }

  void wait(Queue queue, std::size_t until = SIZE_MAX) {
    const std::scoped_lock lock(real->mutex);
    run(queue, until);
    if (!loss_.empty()) throw DeviceError(loss_);
  }

  void run_all() {
    for (const Queue queue : {Queue::main, Queue::send, Queue::fetch}) run(queue, SIZE_MAX);
  }

  const std::shared_ptr<Underlay::Real> real;
  const DeviceInfo info;
  Faults& faults;

 private:
  struct Line {
    std::deque<std::function<void()>> waiting;
    std::size_t begun = 0;
  };

  std::array<Line, 3> lines_;
  std::string loss_;
};

template <class Base>
class Counted : public Base {
 public:
  explicit Counted(std::shared_ptr<Timetable> of) : table(std::move(of)) { ++table->faults.handles; }
  ~Counted() override { --table->faults.handles; }

  const std::shared_ptr<Timetable> table;
};

/// Real memory is taken at the first use, and stays while queued work needs it.
struct Backing {
  std::size_t size_bytes;
  std::unique_ptr<backend::Memory> memory;
};

struct FaultyMemory : Counted<backend::Memory> {
  FaultyMemory(std::shared_ptr<Timetable> of, std::size_t size_bytes)
      : Counted(std::move(of)), backing(std::make_shared<Backing>(Backing{size_bytes})) {
    table->faults.held_bytes += size_bytes;
  }
  ~FaultyMemory() override { table->faults.held_bytes -= backing->size_bytes; }

  std::shared_ptr<Backing> backing;
};

struct HeldRange {
  explicit HeldRange(const Range& of) : range(of) {
    if (of.memory != nullptr) backing = static_cast<FaultyMemory*>(of.memory)->backing;
  }

  [[nodiscard]] Range on(Timetable& table) const {
    if (!backing) return range;
    if (!backing->memory) {
      backing->memory = table.real->context->allocate(backing->size_bytes);
      const std::vector junk(backing->size_bytes, std::byte{0xFF});
      table.real->context->write({backing->memory.get(), 0, junk.size()}, junk.data());
      table.faults.largest_buffer = std::max<std::uint64_t>(table.faults.largest_buffer, junk.size());
    }
    return {backing->memory.get(), range.offset_bytes, range.size_bytes};
  }

  Range range;
  std::shared_ptr<Backing> backing;
};

struct FaultyMarker : Counted<backend::Marker> {
  FaultyMarker(std::shared_ptr<Timetable> of, Queue on, std::function<void()> job)
      : Counted(std::move(of)), queue(on), place(table->add(on, std::move(job))) {}

  void wait() override { table->wait(queue, place); }
  backend::Interval interval() override { return {}; }

  Queue queue;
  std::size_t place;
};

/// Refuses the work now, or queues it, perhaps to fail when it runs.
MarkerPtr enqueue(const std::shared_ptr<Timetable>& table, Call call, Queue queue,
                  std::function<void(Timetable&)> work) {
  table->pass(call);
  return std::make_shared<FaultyMarker>(table, queue, [on = table.get(), work = std::move(work)] {
    on->pass(Call::run);
    work(*on);
  });
}

struct FaultyPinned : Counted<backend::Pinned> {
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  FaultyPinned(std::shared_ptr<Timetable> of, std::size_t size_bytes)
      : Counted(std::move(of)), lines(new Line[size_bytes / sizeof(Line) + 1]) {}
  ~FaultyPinned() override { table->run(Queue::main, SIZE_MAX); }

  [[nodiscard]] std::byte* data() const override { return reinterpret_cast<std::byte*>(lines.get()); }

  std::unique_ptr<Line[]> lines;
};

struct FaultyFunction : Counted<backend::Function> {
  using Counted::Counted;

  [[nodiscard]] std::optional<std::size_t> parameter_count() const override {
    return real->parameter_count();
  }

  [[nodiscard]] std::size_t sub_group_size(const Extent& group_size) const override {
    return real->sub_group_size(group_size);
  }

  MarkerPtr launch(const Grid& grid, std::span<const backend::Argument> arguments) override {
    std::vector<std::pair<std::string, HeldRange>> held;
    for (const auto& [value, range] : arguments)
      held.emplace_back(
          value != nullptr ? std::string(static_cast<const char*>(value), range.size_bytes) : "", range);
    return enqueue(table, Call::launch, Queue::main, [function = real, grid, held](Timetable& on) {
      std::vector<backend::Argument> own;
      own.reserve(held.size());
      for (const auto& [value, range] : held)
        own.push_back({value.empty() ? nullptr : value.data(), range.on(on)});
      function->launch(grid, own);
    });
  }

  std::shared_ptr<backend::Function> real;
};

struct FaultyModule : Counted<backend::Module> {
  using Counted::Counted;

  std::unique_ptr<backend::Function> function(const std::string& name) override {
    table->pass(Call::build);
    const std::scoped_lock lock(table->real->mutex);
    auto made = std::make_unique<FaultyFunction>(table);
    made->real = real->function(name);
    if (const std::uint64_t bytes = made->real->local_memory_bytes().value_or(0);
        bytes > table->info.local_memory_bytes)
      throw DeviceError(fmt::format("it takes {} bytes of local memory", bytes));
    return made;
  }

  std::string binary() override { return {}; }

  backend::Module* real = nullptr;
};

/// Macros that break the build of any kernel that uses what the device lacks.
std::string poison(const DeviceInfo& info) {
  std::string text;
  const auto ban = [&](std::string_view name) { text += fmt::format("#undef {0}\n#define {0} @\n", name); };
  if (info.backend != "opencl") return text;
  if (!info.has_double) {
    for (const char* name : {"double", "double2", "double4", "double8", "double16"}) ban(name);
  }
  // NVIDIA defines its 32-bit atomics by these names.
  if (!info.has_atomic_64 && !info.platform.starts_with("NVIDIA")) {
    for (const char* name : {"atom_add", "atom_cmpxchg", "atom_xchg", "atom_max", "atom_min", "atom_or"})
      ban(name);
  }
  return text;
}

class FaultyContext : public Counted<backend::Context> {
 public:
  using Counted::Counted;
  ~FaultyContext() override { table->run_all(); }

  std::unique_ptr<backend::Memory> allocate(std::size_t size_bytes) override {
    table->pass(Call::allocate);
    if (size_bytes > table->faults.free_bytes - table->faults.held_bytes) {
      ++table->faults.injected;
      throw DeviceMemoryError("another program holds the rest");
    }
    return std::make_unique<FaultyMemory>(table, size_bytes);
  }

  MarkerPtr write(const Range& to, const void* from) override {
    return enqueue(table, Call::transfer, Queue::main,
                   [to = HeldRange(to), bytes = std::string(static_cast<const char*>(from), to.size_bytes)](
                       Timetable& on) { on.real->context->write(to.on(on), bytes.data()); });
  }

  MarkerPtr read(const Range& from, void* to) override {
    MarkerPtr done = copy_out(Queue::main, from, to);
    done->wait();
    return done;
  }

  MarkerPtr zero(const Range& range) override {
    return enqueue(table, Call::transfer, Queue::main,
                   [range = HeldRange(range)](Timetable& on) { on.real->context->zero(range.on(on)); });
  }

  MarkerPtr send(Queue queue, const Range& to, const void* from) override {
    return enqueue(table, Call::transfer, queue, [to = HeldRange(to), from](Timetable& on) {
      // The sanitizers see this copy, and not the driver's.
      const std::string bytes(static_cast<const char*>(from), to.range.size_bytes);
      on.real->context->write(to.on(on), bytes.data());
    });
  }

  MarkerPtr fetch(const Range& from, void* to) override { return copy_out(Queue::fetch, from, to); }

  void await(Queue queue, const backend::Marker& marker) override {
    const auto& own = static_cast<const FaultyMarker&>(marker);
    enqueue(table, Call::order, queue,
            [other = own.queue, place = own.place](Timetable& on) { on.run(other, place); });
  }

  MarkerPtr mark(Queue queue) override {
    return enqueue(table, Call::order, queue, [](Timetable& /*on*/) {});
  }

  std::unique_ptr<backend::Pinned> pin(std::size_t size_bytes) override {
    table->pass(Call::pin);
    return std::make_unique<FaultyPinned>(table, size_bytes);
  }

  void finish() override {
    table->run_all();
    table->wait(Queue::main);
  }

  [[nodiscard]] std::string compiler_identity() const override { return "faulty"; }

  std::unique_ptr<backend::Module> compile(const std::string& source) override {
    table->pass(Call::build);
    const std::string text = poison(table->info) + source;
    const std::scoped_lock lock(table->real->mutex);
    std::unique_ptr<backend::Module>& known = table->real->modules[text];
    if (!known) known = table->real->context->compile(text);
    auto made = std::make_unique<FaultyModule>(table);
    made->real = known.get();
    return made;
  }

  std::unique_ptr<backend::Module> load(const std::string& /*binary*/) override {
    throw DeviceError("it takes no binaries");
  }

 private:
  MarkerPtr copy_out(Queue queue, const Range& from, void* to) {
    return enqueue(table, Call::transfer, queue, [from = HeldRange(from), to](Timetable& on) {
      std::vector<std::byte> bytes(from.range.size_bytes);
      on.real->context->read(from.on(on), bytes.data());
      std::ranges::copy(bytes, static_cast<std::byte*>(to));
    });
  }
};

}  // namespace

std::string_view to_string(Call call) {
  constexpr std::array names{"allocate", "pin", "build", "transfer", "launch", "order", "run"};
  return names[static_cast<std::size_t>(call)];
}

Underlay::Underlay(const DeviceInfo& real) : info(real), real_(std::make_shared<Real>()) {
  real_->context = backend::open(info, {});
}

Device Underlay::device(const DeviceInfo& posing, Faults& faults, DeviceOptions options) const {
  options.cache_directory = "";
  options.tuning.emplace();
  return {posing, std::make_unique<FaultyContext>(std::make_shared<Timetable>(real_, posing, faults)),
          options};
}

}  // namespace equirun::test
