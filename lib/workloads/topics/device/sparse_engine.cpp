// The launches of kernels_cl/topics/sparse.cl.
#include "lib/workloads/topics/device/engine.hpp"

namespace equirun::topics {

namespace {

class SparseEngine : public Engine {
 public:
  SparseEngine(Device& device, const Problem& of, const EngineOverrides& overrides)
      : Engine(device, of, overrides), update_(kernels_.kernel<decltype(update_)>("topic_update")) {
    device.warm_up([&] {
      Idle idle(device, variant_);
      update_.launch(kernels_.grid_of(1), idle.tasks, 0, 1, {}, idle.outputs, idle.inputs, idle.outputs,
                     idle.input, idle.input, idle.input, 1);
    });
  }

  void sweep(std::uint32_t count) override {
    if (!variant_.frozen) return Engine::sweep(count);
    // Batches are then independent, so each travels once, and stays in cache for all its sweeps.
    batches_.for_each({doc_tasks, doc_entries, long_rows, doc_rows}, {doc_rows}, [&](const BatchView& batch) {
      for (std::uint32_t sweep = 0; sweep < count; ++sweep) {
        update_documents(batch);
        if (sweep + 1 == count || sweep % 64 == 63) keep_pace();
      }
    });
  }

  Event visit_block(std::size_t /*block*/) override {
    if (variant_.frozen) {
      sweep(1);
      return {};
    }
    // A GPU's sums travel while it updates documents, and it puts those off to make time for that, unless they are
    // streamed. On a CPU the two would only fight over its cores.
    const bool overlaps = !portion_.alone && device_.info().type != DeviceType::cpu;
    const bool put_off = overlaps && plan_.shared_rooms == 0;
    Event summed;
    batches_.for_each({word_tasks, word_entries, doc_tasks, doc_entries, long_rows, doc_rows}, {doc_rows},
                      [&](const BatchView& batch) {
                        // Words first: they need the old documents, which the second pass replaces in place.
                        update(batch.side(word_tasks, word_entries), words_, documents_of(batch), word_sums_,
                               beta_, alpha_);
                        if (overlaps && &batch.layout == &plan_.batches.back().layout) summed = mark_sums();
                        if (!put_off) update_documents(batch);
                      });
    if (put_off) batches_.for_each({}, {}, [&](const BatchView& batch) { update_documents(batch); });
    return overlaps ? summed : mark_sums();
  }

 private:
  [[nodiscard]] std::vector<Rows> documents_of(const BatchView& batch) const {
    return in_slices(batch.pieces[doc_rows], geometry_.row_bytes(), variant_.parting);
  }

  void update_documents(const BatchView& batch) {
    const Rows slots = batch.pieces[scratch];
    update(batch.side(doc_tasks, doc_entries), documents_of(batch), words_,
           in_slices(slots, geometry_.sum_row_bytes(), variant_.parting), alpha_, beta_);
    kernels_.topic_settle({.sums = slots,
                           .rows = batch.as<std::uint32_t>(long_rows),
                           .table = batch.pieces[doc_rows],
                           .prior = alpha_});
  }

  void update(const Side& side, Parts own, Parts other, Parts sums, Rows own_prior, Rows other_prior) {
    for (const Stint& stint : side.stints) {
      update_
          .launch(kernels_.walk_grid(stint), side.tasks, stint.first, stint.count, side.entries, own, other,
                  sums, inverse_totals_, own_prior, other_prior, to_fixed_)
          .counts_as(
              kernels_.walk_work(stint, 2, 0, variant_.options.method == TopicMethod::lda_stream ? 13 : 4));
    }
  }

  Kernel<In<Task>, std::uint32_t, std::uint32_t, In<Entry>, Parts, Parts, Parts, Rows, Rows, Rows, float>
      update_;
};

}  // namespace

std::unique_ptr<Engine> make_sparse_engine(Device& device, const Problem& problem,
                                           const EngineOverrides& overrides) {
  return std::make_unique<SparseEngine>(device, problem, overrides);
}

}  // namespace equirun::topics
