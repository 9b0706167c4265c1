// The launches of kernels_cl/topics/active.cl.
#include "lib/compute/primitives/programs.hpp"
#include "lib/workloads/topics/device/engine.hpp"

namespace equirun::topics {

namespace {

/// As in kernels_cl/topics/active/sets.cl.
struct WordWeight {
  float tail;
  float residual;
};

std::size_t ballot_bytes(const Problem& problem) {
  return 4 * Geometry(problem.options()).row_bytes();
}

/// Enough ballots to fill the device.
std::size_t most_ballots(const Device& device, const Problem& problem) {
  const std::size_t units = primitives::info_in_use(device).compute_units;
  return std::min(units * (device.info().type == DeviceType::cpu ? 4 : 8), problem.documents());
}

Demand active_demand(const Device& device, const Problem& problem) {
  const std::size_t for_word = sizeof(WordWeight) + (vector_slots + 1) * sizeof(float) + sizeof(std::int64_t);
  return {problem.words() * for_word + ballot_bytes(problem) + Geometry(problem.options()).row_bytes() + 4,
          (most_ballots(device, problem) - 1) * ballot_bytes(problem)};
}

class ActiveEngine : public Engine {
 public:
  ActiveEngine(Device& device, const Problem& of, const EngineOverrides& overrides)
      : Engine(device, of, overrides, active_demand(device, of)),
        copies_(Schedule(geometry_, variant_.tuning, kernels_.compute_units()).copies),
        ballot_count_(1 +
                      std::min(plan_.optional_bytes, device.info().max_buffer_bytes / 2) / ballot_bytes(of)),
        weights_(device.allocate<WordWeight>(of.words())),
        leaders_(device.allocate<float>(of.words() * vector_slots)),
        tail_sums_(device.allocate<std::int64_t>(of.words())),
        spreads_(device.allocate<float>(of.words())),
        tail_weights_(device.allocate<std::byte>(geometry_.row_bytes())),
        ballots_(device.allocate<std::byte>(ballot_count_ * ballot_bytes(of))),
        taken_(device.allocate<u32>(1)),
        weigh_(kernels_.kernel<decltype(weigh_)>("active_weigh")),
        prepare_(kernels_.kernel<decltype(prepare_)>("active_prepare")),
        select_(kernels_.kernel<decltype(select_)>("active_select")),
        update_(kernels_.kernel<decltype(update_)>("active_update")),
        score_(kernels_.kernel<decltype(score_)>("active_score")),
        collect_(kernels_.kernel<decltype(collect_)>("active_collect")),
        spread_(kernels_.kernel<decltype(spread_)>("active_spread")),
        infers_at_once_(variant_.frozen && variant_.tuning.cpu_shape() && variant_.split.pointers == 1),
        infer_(infers_at_once_ ? kernels_.kernel<decltype(infer_)>("active_infer") : decltype(infer_)()) {
    device.zero(tail_sums_.view());
    device.zero(ballots_.view());
    device.zero(taken_.view());
    kernels_.warm_up_once([&] {
      WarmUpOperands dummy(device, variant_);
      const Grid one = kernels_.grid_of(1);
      const Out<std::int64_t> sums(dummy.output.view().region());
      weigh_.launch(one, dummy.inputs, 0, 0, dummy.input, dummy.input, 1, {}, {}, dummy.output);
      prepare_.launch(one, {}, 0, 0, {}, {}, {}, 0, 1, {}, {}, dummy.input, 1, {}, {}, 1);
      select_.launch(one, {}, 0, 0, {}, {}, {}, {}, {}, {}, {}, dummy.input, 1, {});
      update_.launch(one, dummy.tasks, 0, 0, taken_, {}, {}, {}, {}, dummy.inputs, weights_, dummy.input,
                     dummy.input, 1, {}, 0, dummy.outputs, {}, 1);
      score_.launch(one, dummy.tasks, 0, 0, taken_, {}, {}, {}, {}, dummy.inputs, weights_, dummy.input,
                    dummy.input, sums, 1);
      collect_.launch(one, {}, 0, 0, {}, 0, 0, {});
      spread_.launch(one, {}, 0, 0, 0, {}, {});
      if (infers_at_once_)
        infer_.launch(one, 0, 0, {}, 0, {}, {}, 0, {}, {}, {}, 0, {}, {}, {}, {}, {}, {}, {}, {}, {}, 1, {});
    });
  }

  void set_priors(const Priors& priors) override {
    Engine::set_priors(priors);
    alpha_total_ = static_cast<float>(priors.alpha_total());
    weighed_ = false;
  }

  void begin_sweep(const Step& step) override {
    Engine::begin_sweep(step);
    weighed_ = weighed_ && !problem.extrapolates();
  }

  void sweep(std::uint32_t count, Step step) override {
    if (!variant_.frozen) return Engine::sweep(count, step);
    // In inference the batches are independent, so each is transferred once.
    for_each_batch([&](const BatchView& batch) {
      if (infers_at_once_ && batch.arrays[word_entries].size() <= 512 * sizeof(Entry))
        return infer_at_once(batch, count, step);
      for (step_ = step; step_.number < step.number + count; ++step_.number) {
        visit(batch);
        if (step_.number % 16 == 15 || batch.arrays[word_entries].size() > (1 << 20)) throttle();
      }
    });
  }

  Event visit_block(std::size_t /*block*/) override {
    for_each_batch([&](const BatchView& batch) { visit(batch); });
    return mark_sums();
  }

  [[nodiscard]] std::vector<Out<std::int64_t>> sums() const override {
    std::vector<Out<std::int64_t>> both = Engine::sums();
    both.emplace_back(tail_sums_.view().region());
    return both;
  }

  void finalize() override {
    for (std::size_t part = 0; part < words_.parts(); ++part) {
      FinalizeArguments arguments = word_part(part);
      const std::size_t count = arguments.table.size() / geometry_.row_bytes();
      const u32 run = variant_.tuning.cpu_shape() ? 4096 : 1;
      spread_.launch(kernels_.grid_of(divide_up(count, run)), tail_sums_, narrow<u32>(count), run,
                     narrow<u32>(part * variant_.split.rows()), weights_, spreads_);
      arguments.spreads = spreads_;
      arguments.tail_weights = tail_weights_;
      kernels_.topic_finalize(arguments);
    }
    invert_totals();
    weighed_ = false;
  }

 private:
  using u32 = std::uint32_t;
  using u64 = std::uint64_t;

  /// A cluster takes each run of rows.
  [[nodiscard]] Pass turns(std::size_t rows) const {
    const bool cpu = variant_.tuning.cpu_shape();
    const std::size_t run = cpu ? divide_up(rows, 8 * kernels_.compute_units()) : 1;
    return {kernels_.grid_of(divide_up(rows, run) * (cpu ? 1 : 4)), narrow<u32>(rows), narrow<u32>(run)};
  }

  [[nodiscard]] Grid groups(std::size_t count) const {
    return kernels_.grid_of(count * variant_.tuning.group_size);
  }

  /// For a launch over tasks by word. In the cpu shape, the groups count the tasks that they have taken.
  Grid task_grid(const LaunchRange& range) {
    if (!variant_.tuning.cpu_shape()) return groups(range.count);
    device_.zero(taken_.view());
    return groups(copies_);
  }

  void weigh_words() {
    if (std::exchange(weighed_, true)) return;
    const auto [grid, count, run] = turns(problem.words());
    weigh_
        .launch(grid, words_, count, run, inverse_totals_, alpha_, alpha_total_, weights_, leaders_,
                tail_weights_)
        .counts_as({problem.words() * geometry_.row_bytes()});
  }

  void for_each_batch(const Batches::Work& work) {
    weigh_words();
    batches_.for_each(
        {word_tasks, word_entries, whole_rows, doc_entries, set_headers, set_topics, doc_rows, previous_rows},
        {set_topics, doc_rows, previous_rows}, work);
  }

  /// `previous` makes it extrapolate, and `draws` count them.
  void prepare_documents(const BatchView& batch, Rows previous = {}, float kept = 1, Rows draws = {}) {
    const auto [grid, count, run] = turns(batch.layout.documents());
    prepare_.launch(grid, batch.arrays[set_headers], count, run, batch.arrays[set_topics],
                    batch.arrays[doc_rows], previous, step_.momentum, kept, inverse_totals_,
                    batch.arrays[slot_inverses], alpha_, alpha_total_, draws, scores_, to_fixed_);
  }

  void visit(const BatchView& batch) {
    const Rows headers = batch.arrays[set_headers];
    const Rows topics = batch.arrays[set_topics];
    const Rows counts = batch.arrays[doc_rows];
    prepare_documents(batch, batch.arrays[previous_rows], step_.selects() ? 1 : step_.kept);
    if (step_.selects()) {
      const Side side = batch.side(whole_rows, doc_entries);
      for (const LaunchRange& range : side.ranges) {
        select_.launch(groups(std::min<std::size_t>(ballot_count_, range.count)), side.tasks, range.first,
                       range.count, side.entries, headers, topics, counts, batch.arrays[previous_rows],
                       leaders_, weights_, alpha_, alpha_total_, ballots_);
      }
      prepare_documents(batch, {}, step_.kept);
    }
    const u64 stride = counts.size() / sizeof(float);
    const Side side = batch.side(word_tasks, word_entries);
    for (const LaunchRange& range : side.ranges) {
      update_.launch(task_grid(range), side.tasks, range.first, range.count, taken_, side.entries, headers,
                     topics, counts, words_, weights_, batch.arrays[slot_inverses], alpha_,
                     static_cast<float>(priors_.beta), batch.arrays[scratch], stride, word_sums_, tail_sums_,
                     to_fixed_);
    }
    const auto [grid, count, run] = turns(batch.layout.documents());
    collect_.launch(grid, headers, count, run, batch.arrays[scratch], narrow<u32>(copies_), stride, counts);
  }

  void infer_at_once(const BatchView& batch, u32 count, Step step) {
    const Side by_document = batch.side(whole_rows, doc_entries);
    const Side by_word = batch.side(word_tasks, word_entries);
    for (u32 done = 0; done < count; done += 32) {
      const u32 sweeps = std::min(count - done, 32U);
      u32 selecting = 0;
      for (u32 sweep = 0; sweep < sweeps; ++sweep, ++step.number)
        selecting |= (step.selects() ? 1U : 0U) << sweep;
      infer_.launch(groups(1), sweeps, selecting, by_document.tasks, narrow<u32>(by_document.tasks.size()),
                    by_document.entries, by_word.tasks, narrow<u32>(by_word.tasks.size()), by_word.entries,
                    taken_, batch.arrays[set_headers], narrow<u32>(batch.layout.documents()),
                    batch.arrays[set_topics], batch.arrays[doc_rows], batch.arrays[slot_inverses],
                    batch.arrays[scratch], words_.part(0), weights_, leaders_, inverse_totals_, alpha_,
                    alpha_total_, ballots_);
      if (done > 0) throttle();
    }
  }

  void start_documents() override {
    batches_.for_each({}, {set_topics, doc_rows, previous_rows}, [&](const BatchView& batch) {
      for (const BatchArray array : {set_topics, doc_rows, previous_rows}) device_.zero(batch.arrays[array]);
    });
  }

  void score_documents(Part part, float to_fixed) override {
    weigh_words();
    const BatchArray tasks = part == Part::training ? word_tasks : held_out_tasks;
    const BatchArray entries = part == Part::training ? word_entries : held_out_entries;
    batches_.for_each({tasks, entries, set_headers, set_topics, doc_rows}, {}, [&](const BatchView& batch) {
      prepare_documents(batch);
      const Side side = batch.side(tasks, entries);
      for (const LaunchRange& range : side.ranges) {
        score_.launch(task_grid(range), side.tasks, range.first, range.count, taken_, side.entries,
                      batch.arrays[set_headers], batch.arrays[set_topics], batch.arrays[doc_rows], words_,
                      weights_, batch.arrays[slot_inverses], alpha_, scores_, to_fixed);
      }
    });
  }

  void count_document_draws() override {
    batches_.for_each({set_headers, set_topics, doc_rows}, {},
                      [&](const BatchView& batch) { prepare_documents(batch, {}, 1, topic_sums_); });
  }

  std::size_t copies_;
  std::size_t ballot_count_;
  float alpha_total_ = 0;
  bool weighed_ = false;  // The words' weights and leaders are those of the present table and priors.
  Buffer<WordWeight> weights_;
  Buffer<float> leaders_;
  Buffer<std::int64_t> tail_sums_;
  Buffer<float> spreads_;
  Buffer<std::byte> tail_weights_;
  Buffer<std::byte> ballots_;
  Buffer<u32> taken_;
  Kernel<Parts, u32, u32, Rows, Rows, float, Out<WordWeight>, Out<float>, Rows> weigh_;
  Kernel<Rows, u32, u32, Rows, Rows, Rows, float, float, Rows, Rows, Rows, float, Rows, Out<std::int64_t>,
         float>
      prepare_;
  Kernel<In<Task>, u32, u32, In<Entry>, Rows, Rows, Rows, Rows, In<float>, In<WordWeight>, Rows, float, Rows>
      select_;
  Kernel<In<Task>, u32, u32, Out<u32>, In<Entry>, Rows, Rows, Rows, Parts, In<WordWeight>, Rows, Rows, float,
         Rows, u64, Parts, Out<std::int64_t>, float>
      update_;
  Kernel<In<Task>, u32, u32, Out<u32>, In<Entry>, Rows, Rows, Rows, Parts, In<WordWeight>, Rows, Rows,
         Out<std::int64_t>, float>
      score_;
  Kernel<Rows, u32, u32, Rows, u32, u64, Rows> collect_;
  Kernel<Out<std::int64_t>, u32, u32, u32, In<WordWeight>, Out<float>> spread_;
  bool infers_at_once_;
  Kernel<u32, u32, In<Task>, u32, In<Entry>, In<Task>, u32, In<Entry>, Out<u32>, Rows, u32, Rows, Rows, Rows,
         Rows, Rows, In<WordWeight>, In<float>, Rows, Rows, float, Rows>
      infer_;
};

}  // namespace

std::unique_ptr<Engine> make_active_engine(Device& device, const Problem& problem,
                                           const EngineOverrides& overrides) {
  return std::make_unique<ActiveEngine>(device, problem, overrides);
}

}  // namespace equirun::topics
