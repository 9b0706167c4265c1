// The launches of kernels_cl/topics/sparse.cl.
#include "lib/workloads/topics/device/engine.hpp"

namespace equirun::topics {

namespace {

class SparseEngine : public Engine {
 public:
  SparseEngine(Device& device, const Problem& of, const EngineOverrides& overrides)
      : Engine(device, of, overrides), update_(kernels_.kernel<decltype(update_)>("topic_update")) {
    kernels_.warm_up_once([&] {
      WarmUpOperands dummy(device, variant_);
      update_.launch(kernels_.grid_of(1), dummy.tasks, 0, 1, {}, dummy.outputs, dummy.inputs, dummy.outputs,
                     dummy.input, dummy.input, dummy.input, 1, 1);
    });
  }

  void sweep(std::uint32_t count, Step step) override {
    if (!variant_.frozen) return Engine::sweep(count, step);
    // In inference the batches are independent, so each is transferred once, and stays in cache for all its sweeps.
    batches_.for_each({doc_tasks, doc_entries, long_rows, doc_rows}, {doc_rows}, [&](const BatchView& batch) {
      // A small batch would spend its time on launches, so it takes many sweeps in one.
      const bool small =
          batch.arrays[doc_entries].size() <= 4096 * sizeof(Entry) && batch.arrays[long_rows].size() == 0;
      const std::uint32_t together = small ? 32 : 1;
      for (std::uint32_t done = 0; done < count; done += together) {
        update_documents(batch, std::min(together, count - done));
        if (small ? done > 0 : done + 1 == count || done % 64 == 63) throttle();
      }
    });
  }

  Event visit_block(std::size_t /*block*/) override {
    if (variant_.frozen) {
      sweep(1, {});
      return {};
    }
    // A GPU in a team exchanges its word sums while it updates the documents. If all batches are resident, it defers
    // every document pass for that. On a CPU the two would compete for the cores.
    const bool overlaps = !portion_.alone && device_.info().type != DeviceType::cpu;
    const bool deferred = overlaps && plan_.staging_sets == 0;
    Event summed;
    batches_.for_each({word_tasks, word_entries, doc_tasks, doc_entries, long_rows, doc_rows, previous_rows},
                      {doc_rows, previous_rows}, [&](const BatchView& batch) {
                        advance_documents(batch);
                        // Words first: they need the old documents, which the second pass replaces in place.
                        update(batch.side(word_tasks, word_entries), words_, documents_of(batch), word_sums_,
                               beta_, alpha_);
                        if (overlaps && &batch.layout == &plan_.batches.back().layout) summed = mark_sums();
                        if (!deferred) update_documents(batch);
                      });
    if (deferred) batches_.for_each({}, {}, [&](const BatchView& batch) { update_documents(batch); });
    return overlaps ? summed : mark_sums();
  }

 private:
  [[nodiscard]] std::vector<Rows> documents_of(const BatchView& batch) const {
    return in_slices(batch.arrays[doc_rows], geometry_.row_bytes(), variant_.split);
  }

  void update_documents(const BatchView& batch, std::uint32_t sweeps = 1) {
    const Rows slots = batch.arrays[scratch];
    update(batch.side(doc_tasks, doc_entries), documents_of(batch), words_,
           in_slices(slots, geometry_.sum_row_bytes(), variant_.split), alpha_, beta_, sweeps);
    kernels_.topic_finalize({.sums = slots,
                             .rows = batch.as<std::uint32_t>(long_rows),
                             .table = batch.arrays[doc_rows],
                             .prior = alpha_});
  }

  void update(const Side& side, Parts own, Parts other, Parts sums, Rows own_prior, Rows other_prior,
              std::uint32_t sweeps = 1) {
    for (const LaunchRange& range : side.ranges) {
      update_
          .launch(kernels_.walk_grid(range), side.tasks, range.first, range.count, side.entries, own, other,
                  sums, inverse_totals_, own_prior, other_prior, to_fixed_, sweeps)
          .counts_as(kernels_.walk_work(range, 2, 0, 4 + 9 * variant_.steps));
    }
  }

  Kernel<In<Task>, std::uint32_t, std::uint32_t, In<Entry>, Parts, Parts, Parts, Rows, Rows, Rows, float,
         std::uint32_t>
      update_;
};

}  // namespace

std::unique_ptr<Engine> make_sparse_engine(Device& device, const Problem& problem,
                                           const EngineOverrides& overrides) {
  return std::make_unique<SparseEngine>(device, problem, overrides);
}

}  // namespace equirun::topics
