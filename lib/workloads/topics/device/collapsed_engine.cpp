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
struct Leg {
  std::uint32_t sum_first = 0;
  std::uint32_t sum_end = UINT32_MAX;
  std::uint32_t visit_first = 0;
  std::uint32_t visit_end = UINT32_MAX;
};

class CollapsedEngine : public Engine {
 public:
  CollapsedEngine(Device& device, const Problem& of, const EngineOverrides& overrides)
      : Engine(device, of, overrides, own_demand(of)),
        variances_(device, words_with_variance(of), geometry_.row_bytes(), variant_.parting),
        variance_sums_(device, words_with_variance(of), geometry_.sum_row_bytes(), variant_.parting),
        zeros_(make_row(std::vector<double>(of.topics()), 0)),
        topic_variances_(device.allocate<std::byte>(geometry_.row_bytes())),
        carried_(device.allocate<std::byte>(carried_bytes(variant_))),
        leg_(StintLimits(device, variant_).leg),
        visit_(kernels_.kernel<decltype(visit_)>("collapsed_visit")),
        tally_(kernels_.kernel<decltype(tally_)>("collapsed_tally")) {
    device.warm_up([&] {
      Idle idle(device, variant_);
      visit_.launch(kernels_.grid_of(1), idle.tasks, 0, 1, {}, idle.output, idle.output, idle.inputs,
                    idle.inputs, idle.input, idle.input, idle.input, idle.input, 1, 1, {}, {});
      tally_.launch(kernels_.grid_of(1), idle.tasks, 0, 1, {}, idle.input, idle.outputs, idle.outputs, 1);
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

  void settle() override {
    // In a team, the others start again from zero, and so offer just their changes.
    const bool keep = has_blocks() && portion_.leads;
    settle_words(keep);
    if (variances_.parts() == 0) return;
    for (std::size_t part = 0; part < variances_.parts(); ++part)
      kernels_.topic_settle(
          {variance_sums_.part(part), {}, {}, variances_.part(part), topic_sums_, zeros_, keep});
    kernels_.topic_invert(topic_sums_, used_, topic_variances_, {}, 0);
  }

 private:
  using u32 = std::uint32_t;

  /// With one block, every sum is made anew, so nothing has to be taken out.
  [[nodiscard]] bool has_blocks() const { return plan_.block_ends.size() > 1; }

  void visit(const BatchView& batch) {
    const Side side = batch.side(whole_rows, doc_entries);
    for (const Stint& stint : side.stints) {
      const auto launch = [&](Leg leg, Rows carried, std::size_t launches) {
        const Work whole = kernels_.walk_work(stint, 1, 2, variances_.parts() != 0 ? 62 : 18);
        // Few runs, since each ends with some of its four documents idle.
        visit_
            .launch(kernels_.walk_grid(stint, 8), side.tasks, stint.first, stint.count, side.entries,
                    batch.pieces[share_rows], batch.pieces[doc_rows], words_, variances_, totals_,
                    topic_variances_, alpha_, used_, static_cast<float>(priors_.beta), beta_total(), leg,
                    carried)
            .counts_as({whole.bytes / launches, whole.flops / launches});
      };
      if (stint.longest <= leg_) {
        launch({}, {}, 1);
        continue;
      }
      const std::size_t launches = 2 * divide_up(stint.longest, leg_);
      for (u32 first = 0; first < stint.longest; first += leg_)
        launch({first, first + leg_, 0, 0}, carried_, launches);
      for (u32 first = 0; first < stint.longest; first += leg_)
        launch({stint.longest, 0, first, first + leg_}, carried_, launches);
    }
  }

  void tally(const BatchView& batch, float sign) {
    const Side side = batch.side(word_tasks, word_entries);
    for (const Stint& stint : side.stints) {
      tally_
          .launch(kernels_.walk_grid(stint), side.tasks, stint.first, stint.count, side.entries,
                  batch.pieces[share_rows], word_sums_, variance_sums_, sign * to_fixed_)
          .counts_as(kernels_.walk_work(stint, 4, 1, variances_.parts() != 0 ? 5 : 2));
    }
  }

  WordTable variances_;
  WordTable variance_sums_;
  Buffer<std::byte> zeros_;
  Buffer<std::byte> topic_variances_;
  Buffer<std::byte> carried_;
  u32 leg_;
  Kernel<In<Task>, u32, u32, In<Entry>, Rows, Rows, Parts, Parts, Rows, Rows, Rows, Rows, float, float, Leg,
         Rows>
      visit_;
  Kernel<In<Task>, u32, u32, In<Entry>, Rows, Parts, Parts, float> tally_;
};

}  // namespace

std::unique_ptr<Engine> make_collapsed_engine(Device& device, const Problem& problem,
                                              const EngineOverrides& overrides) {
  return std::make_unique<CollapsedEngine>(device, problem, overrides);
}

}  // namespace equirun::topics
