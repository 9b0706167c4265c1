// The primitives of scan.cl.
#include "lib/base/require.hpp"
#include "lib/compute/primitives/launcher.hpp"

namespace equirun {

using namespace primitives;

namespace {

using Flags = In<std::uint8_t>;

void scan_totals(Launcher& launcher, const KernelFile& file, Split split, Bytes values, Flags flags,
                 Bytes totals) {
  launcher.launch<Bytes, Flags, Bytes>(file, "scan_totals", split, values, flags, totals);
}

struct Outputs {
  Array values;
  bool inclusive = false;
  Out<u32> places;
  Out<u32> found;
};

void run_passes(Launcher& launcher, const KernelFile& file, const Array& values, Flags flags,
                const Outputs& out) {
  const Split split = launcher.split(values.size());
  constexpr std::size_t widest_sum = 16;
  const Bytes totals = launcher.scratch.totals.get(launcher.device, split.groups() * widest_sum);
  if (split.groups() > 1) scan_totals(launcher, file, split, values.bytes, flags, totals);
  launcher.launch<Bytes, Flags, Bytes, u32, Bytes, u32, Out<u32>, Out<u32>>(
      file, "scan_spread", split, values.bytes, flags, totals, out.inclusive, out.values.bytes,
      narrow<u32>(std::min(out.values.size(), values.size())), out.places, out.found);
}

/// Compacts, or finds runs, and returns how many values were flagged.
std::size_t select(Launcher& launcher, const KernelFile& file, const Array& values, Flags flags, Outputs out,
                   std::string_view name) {
  if (values.size() == 0) return 0;
  out.found = launcher.scratch.found.get<u32>(launcher.device, 1);
  run_passes(launcher, file, values, flags, out);
  const std::size_t found = launcher.device.download(out.found).front();
  require(found <= out.values.size(), "{}: {} outputs for {} results", name, out.values.size(), found);
  return found;
}

}  // namespace

void Primitives::reduce_any(const Array& values, const Array& result, Operation operation) {
  require_same_size("reduce", result.size(), "outputs", 1, "result");
  const KernelFile file = scan_file(launcher_->tuning, values.type, ScanKind::plain, operation);
  const Split split = launcher_->split(values.size());
  if (split.groups() == 1) return scan_totals(*launcher_, file, split, values.bytes, {}, result.bytes);
  const Bytes totals = launcher_->scratch.totals.get(launcher_->device, split.groups() * values.type.bytes);
  scan_totals(*launcher_, file, split, values.bytes, {}, totals);
  scan_totals(*launcher_, file, launcher_->split(split.groups(), 1, 1), totals, {}, result.bytes);
}

void Primitives::scan_any(const Array& values, const Flags* starts, const Array& out, Scan kind,
                          Operation operation) {
  const bool segmented = starts != nullptr;
  require_same_size(segmented ? "segmented_scan" : "scan", out.size(), "outputs", values.size(), "values");
  if (segmented) require_same_size("segmented_scan", starts->size(), "flags", values.size(), "values");
  if (values.size() == 0) return;
  run_passes(
      *launcher_,
      scan_file(launcher_->tuning, values.type, segmented ? ScanKind::segmented : ScanKind::plain, operation),
      values, segmented ? *starts : Flags(), {out, kind == Scan::inclusive});
}

std::size_t Primitives::compact_any(const Array& values, Flags keep, const Array& out) {
  require_same_size("compact", keep.size(), "flags", values.size(), "values");
  return select(*launcher_, scan_file(launcher_->tuning, values.type, ScanKind::compact), values, keep, {out},
                "compact");
}

std::size_t Primitives::run_lengths_any(const Array& values, const Array& run_values, Out<u32> lengths) {
  require_same_size("run_lengths", lengths.size(), "lengths", run_values.size(), "run values");
  const KernelFile file = scan_file(launcher_->tuning, values.type, ScanKind::runs);
  const Out<u32> places =
      launcher_->scratch.places.get<u32>(launcher_->device, std::min(lengths.size(), values.size()));
  const std::size_t runs =
      select(*launcher_, file, values, {}, {.values = run_values, .places = places}, "run_lengths");
  launcher_->launch<In<u32>, u32, Out<u32>>(file, "run_lengths", launcher_->split(runs), places,
                                            narrow<u32>(values.size()), lengths);
  return runs;
}

}  // namespace equirun
