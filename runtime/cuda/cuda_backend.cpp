// Presents the plugin's C table as a back end. Needs no CUDA header.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/core/backend.hpp"
#include "runtime/core/discovery.hpp"
#include "runtime/cuda/plugin_loader.hpp"

namespace equirun::cuda {

namespace {

using backend::Queue;
using backend::Range;
using MarkerPtr = std::shared_ptr<backend::Marker>;

EquirunQueue plugin_queue(Queue queue) {
  if (queue == Queue::main) return EQUIRUN_QUEUE_MAIN;
  return queue == Queue::send ? EQUIRUN_QUEUE_SEND : EQUIRUN_QUEUE_FETCH;
}

/// An open context of the plugin.
class Link : public backend::Handle {
 public:
  Link(const EquirunPlugin& table, unsigned index, bool profile) : plugin(table) {
    check(plugin, plugin.open(index, &context));
    if (profile && plugin.record_event(context, EQUIRUN_QUEUE_MAIN, 1, &origin) != 0) {
      const std::string message = plugin.last_error();
      plugin.close(context);
      throw DeviceError(message);
    }
  }

  ~Link() override {
    if (origin != nullptr) plugin.release_event(context, origin);
    plugin.close(context);
  }

  template <class Entry, class... Args>
  void call(Entry EquirunPlugin::*entry, Args... arguments) const {
    const int status = (plugin.*entry)(context, arguments...);
    if (status == EQUIRUN_OUT_OF_MEMORY) throw DeviceMemoryError(plugin.last_error());
    check(plugin, status);
  }

  const EquirunPlugin& plugin;
  EquirunContext* context = nullptr;
  EquirunEvent* origin = nullptr;  // Time zero; set when profiling.
};

using LinkPtr = std::shared_ptr<const Link>;

class Memory : public backend::Memory {
 public:
  Memory(LinkPtr link, std::size_t size_bytes) : link_(std::move(link)) {
    link_->call(&EquirunPlugin::allocate, size_bytes, &address_);
  }
  ~Memory() override { link_->plugin.release(link_->context, address_); }

  static std::uint64_t address(const Range& range) {
    return range.memory == nullptr ? 0 : static_cast<Memory*>(range.memory)->address_ + range.offset_bytes;
  }

 private:
  LinkPtr link_;
  std::uint64_t address_ = 0;
};

class Marker : public backend::Marker {
 public:
  explicit Marker(LinkPtr link) : link_(std::move(link)) {}
  ~Marker() override {
    for (EquirunEvent* event : {start_, end_}) {
      if (event != nullptr) link_->plugin.release_event(link_->context, event);
    }
  }

  /// Queues a call between two events of its queue; the first is needed for timing only.
  template <class Entry, class... Args>
  static MarkerPtr around(const LinkPtr& link, EquirunQueue queue, Entry EquirunPlugin::*entry,
                          Args... arguments) {
    auto marker = std::make_shared<Marker>(link);
    const int timed = link->origin != nullptr ? 1 : 0;
    if (timed != 0) link->call(&EquirunPlugin::record_event, queue, timed, &marker->start_);
    link->call(entry, arguments...);
    link->call(&EquirunPlugin::record_event, queue, timed, &marker->end_);
    return marker;
  }

  template <class Entry, class... Args>
  static MarkerPtr around(const LinkPtr& link, Entry EquirunPlugin::*entry, Args... arguments) {
    return around(link, EQUIRUN_QUEUE_MAIN, entry, arguments...);
  }

  static MarkerPtr at_end(const LinkPtr& link, EquirunQueue queue) {
    auto marker = std::make_shared<Marker>(link);
    link->call(&EquirunPlugin::record_event, queue, 0, &marker->end_);
    return marker;
  }

  void block_queue(EquirunQueue queue) const { link_->call(&EquirunPlugin::await_event, queue, end_); }

  void wait() override { link_->call(&EquirunPlugin::wait_event, end_); }

  backend::Interval interval() override {
    const std::uint64_t start_ns = elapsed_ns(link_->origin, start_);
    return {start_ns, start_ns + elapsed_ns(start_, end_)};
  }

 private:
  std::uint64_t elapsed_ns(EquirunEvent* from, EquirunEvent* to) const {
    float elapsed_ms = 0;
    link_->call(&EquirunPlugin::elapsed_ms, from, to, &elapsed_ms);
    // A side queue's event may come before the origin.
    return static_cast<std::uint64_t>(std::max(double{elapsed_ms}, 0.0) * 1e6);
  }

  LinkPtr link_;
  EquirunEvent* start_ = nullptr;
  EquirunEvent* end_ = nullptr;
};

class Pinned : public backend::Pinned {
 public:
  Pinned(LinkPtr link, std::size_t size_bytes) : link_(std::move(link)) {
    link_->call(&EquirunPlugin::pin, size_bytes, &data_);
  }
  ~Pinned() override { link_->plugin.unpin(link_->context, data_); }

  [[nodiscard]] std::byte* data() const override { return static_cast<std::byte*>(data_); }

 private:
  LinkPtr link_;
  void* data_ = nullptr;
};

std::array<std::uint32_t, 3> narrow(const Extent& extent) {
  return {static_cast<std::uint32_t>(extent.x), static_cast<std::uint32_t>(extent.y),
          static_cast<std::uint32_t>(extent.z)};
}

class Function : public backend::Function {
 public:
  Function(LinkPtr link, EquirunModule* module, const std::string& name) : link_(std::move(link)) {
    link_->call(&EquirunPlugin::find_function, module, name.c_str(), &function_, &parameters_);
    if (link_->plugin.parameter_size == nullptr) return;
    sizes_.resize(std::max(parameters_, 0));
    for (std::size_t index = 0; index < sizes_.size(); ++index)
      link_->call(&EquirunPlugin::parameter_size, function_, index, &sizes_[index]);
  }

  [[nodiscard]] std::optional<std::size_t> parameter_count() const override {
    if (parameters_ < 0) return std::nullopt;
    return parameters_;
  }

  MarkerPtr launch(const Grid& grid, std::span<const backend::Argument> arguments) override {
    std::vector<std::uint64_t> addresses(arguments.size());
    std::vector<void*> values(arguments.size());
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const auto& [value, range] = arguments[index];
      // OpenCL refuses a value of another size, where CUDA would read past its end.
      const std::size_t size = value != nullptr ? range.size_bytes : sizeof(std::uint64_t);
      if (index < sizes_.size() && size != sizes_[index])
        throw DeviceError(fmt::format("parameter {} takes {} bytes, not {}", index + 1, sizes_[index], size));
      addresses[index] = Memory::address(range);
      values[index] = value != nullptr ? const_cast<void*>(value) : &addresses[index];
    }
    return Marker::around(link_, &EquirunPlugin::launch, function_, narrow(grid.groups).data(),
                          narrow(grid.group_size).data(), values.data());
  }

 private:
  LinkPtr link_;
  EquirunFunction* function_ = nullptr;
  std::int32_t parameters_ = -1;
  std::vector<std::size_t> sizes_;  // Of the parameters, if the driver tells.
};

class Module : public backend::Module {
 public:
  Module(LinkPtr link, std::string binary) : link_(std::move(link)), binary_(std::move(binary)) {
    link_->call(&EquirunPlugin::load, binary_.c_str(), &module_);
  }
  ~Module() override { link_->plugin.unload(link_->context, module_); }

  std::unique_ptr<backend::Function> function(const std::string& name) override {
    return std::make_unique<Function>(link_, module_, name);
  }
  std::string binary() override { return binary_; }

 private:
  LinkPtr link_;
  std::string binary_;
  EquirunModule* module_ = nullptr;
};

class Context : public backend::Context {
 public:
  Context(const EquirunPlugin& plugin, unsigned index, const DeviceOptions& options)
      : link_(std::make_shared<Link>(plugin, index, options.profile)), math_(options.math) {
    check(plugin, plugin.device_info(index, &info_));
  }

  std::unique_ptr<backend::Memory> allocate(std::size_t size_bytes) override {
    return std::make_unique<Memory>(link_, size_bytes);
  }
  MarkerPtr write(const Range& to, const void* from) override {
    return Marker::around(link_, &EquirunPlugin::write, Memory::address(to), from, to.size_bytes);
  }
  MarkerPtr read(const Range& from, void* to) override {
    return Marker::around(link_, &EquirunPlugin::read, Memory::address(from), to, from.size_bytes);
  }
  MarkerPtr zero(const Range& range) override {
    return Marker::around(link_, &EquirunPlugin::zero, Memory::address(range), range.size_bytes);
  }
  MarkerPtr send(Queue which, const Range& to, const void* from) override {
    const EquirunQueue queue = plugin_queue(which);
    return Marker::around(link_, queue, &EquirunPlugin::send, queue, Memory::address(to), from,
                          to.size_bytes);
  }
  MarkerPtr fetch(const Range& from, void* to) override {
    const EquirunQueue queue = EQUIRUN_QUEUE_FETCH;
    return Marker::around(link_, queue, &EquirunPlugin::fetch, queue, Memory::address(from), to,
                          from.size_bytes);
  }
  void await(Queue queue, const backend::Marker& marker) override {
    static_cast<const Marker&>(marker).block_queue(plugin_queue(queue));
  }
  MarkerPtr mark(Queue queue) override { return Marker::at_end(link_, plugin_queue(queue)); }
  std::unique_ptr<backend::Pinned> pin(std::size_t size_bytes) override {
    return std::make_unique<Pinned>(link_, size_bytes);
  }
  void finish() override { link_->call(&EquirunPlugin::finish); }
  MarkerPtr gemm(const detail::VendorGemm& gemm, const std::array<Range, 3>& ranges) override {
    const EquirunGemm call{.a = {Memory::address(ranges[0]), gemm.a.pitch, gemm.a.transposed},
                           .b = {Memory::address(ranges[1]), gemm.b.pitch, gemm.b.transposed},
                           .c = {Memory::address(ranges[2]), gemm.c.pitch},
                           .rows = gemm.rows,
                           .columns = gemm.columns,
                           .depth = gemm.depth,
                           .is_double = gemm.is_double,
                           .alpha = gemm.alpha,
                           .beta = gemm.beta};
    return Marker::around(link_, &EquirunPlugin::gemm, &call);
  }

  [[nodiscard]] std::string compiler_identity() const override {
    return fmt::format("sm_{} {}", info_.architecture, fmt::join(compiler_options(math_), " "));
  }
  std::unique_ptr<backend::Module> compile(const std::string& source) override {
    return load(cuda::compile(link_->plugin, source, info_.architecture, math_));
  }
  std::unique_ptr<backend::Module> load(const std::string& binary) override {
    return std::make_unique<Module>(link_, binary);
  }

 private:
  LinkPtr link_;
  Math math_;
  EquirunDeviceInfo info_{};
};

DeviceInfo describe_device(const std::string& id, const EquirunDeviceInfo& raw) {
  const SubGroups warps{SubGroupForm::ptx, raw.shuffle_width};
  return {.id = id,
          .name = raw.name,
          .platform = "CUDA",
          .driver = raw.driver,
          .type = DeviceType::gpu,
          .hardware = fmt::format("{:02x}", fmt::join(raw.uuid, "")),
          .family = GpuFamily::nvidia,
          .compute_capability = raw.architecture,
          .compute_units = raw.compute_units,
          .max_group_size = raw.max_group_size,
          .local_memory_bytes = raw.local_memory_bytes,
          .memory_bytes = raw.memory_bytes,
          .max_buffer_bytes = raw.memory_bytes,
          .view_alignment_bytes = 16,
          .sub_groups = warps,
          .offered_sub_groups = {warps},
          .has_double = true,
          .has_atomic_64 = true,
          .has_cpu_shape = false};
}

constexpr const char* install_nvrtc =
    "for NVRTC, run \"pip install 'equirun[cuda]'\" if pip installed equirun, or else install the toolkit of "
    "CUDA 12";

/// For a card whose device_info gave `status`.
const char* remedy_for(int status, const EquirunDeviceInfo& card) {
  if (status != EQUIRUN_UNSUITABLE_LIBRARY) return "see whether 'nvidia-smi' lists the card";
  if (card.architecture < 50) return "a card this old needs OpenCL, or NVRTC 11";
  return card.driver_version < 12'000 ? "update NVIDIA's driver" : install_nvrtc;
}

/// A card that cannot be used keeps its index, so that the others' ids are those of CUDA's other programs.
void add_card(const EquirunPlugin& plugin, unsigned index, Inventory& inventory) {
  const std::string id = fmt::format("cuda:{}", index);
  EquirunDeviceInfo card{};
  const int status = plugin.device_info(index, &card);
  if (status == EQUIRUN_MISSING_LIBRARY) throw DeviceError(plugin.last_error());
  if (status == 0) return inventory.devices.push_back(describe_device(id, card));
  const std::string name = card.name[0] != '\0' ? fmt::format(", {},", card.name) : "";
  inventory.absences.push_back({.reason = fmt::format("{}{} cannot be used as {}: {}", detail::absent_gpu,
                                                      name, id, plugin.last_error()),
                                .remedy = remedy_for(status, card)});
}

}  // namespace

void list(Inventory& inventory) {
  const char* remedy =
      "to use an NVIDIA GPU through CUDA, install equirun with pip, or install the CUDA toolkit and build "
      "again";
  try {
    const EquirunPlugin& plugin = load_plugin(plugin_path());
    remedy = "for an NVIDIA GPU, install its driver ('nvidia-smi' should list the card)";
    std::uint32_t count = 0;
    check(plugin, plugin.device_count(&count));
    if (count == 0) throw DeviceError("the driver lists no GPU");
    remedy = install_nvrtc;
    for (unsigned index = 0; index < count; ++index) add_card(plugin, index, inventory);
  } catch (const DeviceError& error) {
    inventory.absences.push_back({.reason = error.what(), .remedy = remedy});
  }
}

std::unique_ptr<backend::Context> open(unsigned index, const DeviceOptions& options) {
  return std::make_unique<Context>(load_plugin(plugin_path()), index, options);
}

}  // namespace equirun::cuda
