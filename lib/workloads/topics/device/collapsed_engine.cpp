// The launches of kernels_cl/topics/collapsed.cl.
#include "lib/workloads/topics/device/engine.hpp"

namespace equirun::topics {

namespace {

std::size_t words_with_variance(const Problem& problem) {
  return problem.options().method == TopicMethod::lda_cvb ? problem.words() : 0;
}

Demand own_demand(const Problem& problem) {
  const Geometry geometry(problem.options());
  return {words_with_variance(problem) * (geometry.row_bytes() + geometry.sum_row_bytes()) +
          2 * geometry.row_bytes()};
}

/// As in share.cl.
struct PairRange {
  std::uint32_t sum_first = 0;
  std::uint32_t sum_end = UINT32_MAX;
  std::uint32_t visit_first = 0;
  std::uint32_t visit_end = UINT32_MAX;
};

class CollapsedEngine : public Engine {
 public:
  CollapsedEngine(Device& device, const Problem& of, const EngineOverrides& overrides)
      : Engine(device, of, overrides, own_demand(of)),
        variances_(device, words_with_variance(of), geometry_.row_bytes(), variant_.split),
        variance_sums_(device, words_with_variance(of), geometry_.sum_row_bytes(), variant_.split),
        zeros_(make_row(0)),
        topic_variances_(device.allocate<std::byte>(geometry_.row_bytes())),
        carried_(device.allocate<std::byte>(carried_bytes(variant_))),
        doc_pairs_(LaunchLimits(device, variant_).doc_pairs),
        visit_(kernels_.kernel<decltype(visit_)>("collapsed_visit")),
        tally_(kernels_.kernel<decltype(tally_)>("collapsed_tally")) {
    kernels_.warm_up_once([&] {
      WarmUpOperands dummy(device, variant_);
      visit_.launch(kernels_.grid_of(1), dummy.tasks, 0, 1, {}, dummy.output, dummy.output, dummy.inputs,
                    dummy.inputs, dummy.input, dummy.input, dummy.input, dummy.input, 1, 1, {}, {});
      tally_.launch(kernels_.grid_of(1), dummy.tasks, 0, 1, {}, dummy.input, dummy.outputs, dummy.outputs, 1);
    });
  }

  Event recount() override {
    word_sums_.zero(device_);
    variance_sums_.zero(device_);
    batches_.for_each({word_tasks, word_entries, share_rows}, {},
                      [&](const BatchView& batch) { tally(batch, 1); });
    return mark_sums();
  }

  Event visit_block(std::size_t block) override {
    batches_.for_each(block == 0 ? 0 : plan_.block_ends[block - 1], plan_.block_ends[block],
                      {word_tasks, word_entries, whole_rows, doc_entries, doc_rows, share_rows},
                      {doc_rows, share_rows}, [&](const BatchView& batch) {
                        advance_documents(batch);  // For the empty ones, which are not visited.
                        if (has_blocks()) tally(batch, -1);
                        visit(batch);
                        tally(batch, 1);
                      });
    return mark_sums();
  }

  [[nodiscard]] std::vector<Out<std::int64_t>> sums() const override {
    std::vector<Out<std::int64_t>> both = Engine::sums();
    std::ranges::copy(variance_sums_.as_sums(), std::back_inserter(both));
    return both;
  }

  void finalize() override {
    // In a team, only the root keeps its sums. The others restart from zero, and so contribute only their changes.
    const bool keep = has_blocks() && portion_.is_root;
    finalize_words(keep);
    if (variances_.parts() == 0) return;
    for (std::size_t part = 0; part < variances_.parts(); ++part)
      kernels_.topic_finalize(
          {variance_sums_.part(part), {}, {}, variances_.part(part), topic_sums_, zeros_, keep});
    kernels_.topic_invert(topic_sums_, used_, topic_variances_, {}, 0);
  }

 private:
  using u32 = std::uint32_t;

  /// With one block the sums restart from zero in each sweep, so the old shares need not be subtracted.
  [[nodiscard]] bool has_blocks() const { return plan_.block_ends.size() > 1; }

  void visit(const BatchView& batch) {
    const Side side = batch.side(whole_rows, doc_entries);
    for (const LaunchRange& range : side.ranges) {
      const auto launch = [&](PairRange pair_range, Rows carried, std::size_t launches) {
        const Work whole = kernels_.walk_work(range, 1, 2, variances_.parts() != 0 ? 62 : 18);
        // Few runs: a work-item interleaves four documents, and so is underused at the end of each run.
        visit_
            .launch(kernels_.walk_grid(range, 8), side.tasks, range.first, range.count, side.entries,
                    batch.arrays[share_rows], batch.arrays[doc_rows], words_, variances_, totals_,
                    topic_variances_, alpha_, used_, static_cast<float>(priors_.beta), beta_total(),
                    pair_range, carried)
            .counts_as({whole.bytes / launches, whole.flops / launches});
      };
      if (range.longest <= doc_pairs_) {
        launch({}, {}, 1);
        continue;
      }
      const std::size_t launches = 2 * divide_up(range.longest, doc_pairs_);
      for (u32 first = 0; first < range.longest; first += doc_pairs_)
        launch({first, first + doc_pairs_, 0, 0}, carried_, launches);
      for (u32 first = 0; first < range.longest; first += doc_pairs_)
        launch({range.longest, 0, first, first + doc_pairs_}, carried_, launches);
    }
  }

  void tally(const BatchView& batch, float sign) {
    const Side side = batch.side(word_tasks, word_entries);
    for (const LaunchRange& range : side.ranges) {
      tally_
          .launch(kernels_.walk_grid(range), side.tasks, range.first, range.count, side.entries,
                  batch.arrays[share_rows], word_sums_, variance_sums_, sign * to_fixed_)
          .counts_as(kernels_.walk_work(range, 4, 1, variances_.parts() != 0 ? 5 : 2));
    }
  }

  WordTable variances_;
  WordTable variance_sums_;
  Buffer<std::byte> zeros_;
  Buffer<std::byte> topic_variances_;
  Buffer<std::byte> carried_;
  u32 doc_pairs_;
  Kernel<In<Task>, u32, u32, In<Entry>, Rows, Rows, Parts, Parts, Rows, Rows, Rows, Rows, float, float,
         PairRange, Rows>
      visit_;
  Kernel<In<Task>, u32, u32, In<Entry>, Rows, Parts, Parts, float> tally_;
};

}  // namespace

std::unique_ptr<Engine> make_collapsed_engine(Device& device, const Problem& problem,
                                              const EngineOverrides& overrides) {
  return std::make_unique<CollapsedEngine>(device, problem, overrides);
}

}  // namespace equirun::topics
