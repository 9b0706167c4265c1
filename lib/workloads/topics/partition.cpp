#include <numeric>

#include "lib/compute/distributed/calibration.hpp"
#include "lib/workloads/topics/device/engine.hpp"

namespace equirun::topics {

namespace {

/// Enough to fill any device. A larger sample would only take longer to set up.
constexpr std::uint64_t sample_pairs = 1 << 22;

/// An engine for some consecutive shards, with every table set to a uniform distribution.
std::unique_ptr<Engine> sample_engine(Device& device, const Problem& problem, std::span<const Shard> shards,
                                      EngineOverrides overrides) {
  overrides.portion = Portion{.division = Division({shards.begin(), shards.end()}, {shards.size()})};
  std::unique_ptr<Engine> engine = make_engine(device, problem, overrides);
  engine->start({std::vector<Start::Fill>(problem.words(), {.even = 1})});
  const std::size_t topics = problem.topics();
  const std::vector<double> rows(std::min<std::size_t>(problem.piece_rows(), 4096) * topics,
                                 1 / static_cast<double>(topics));
  const Shard own = engine->rows_of(Table::shares, {shards.front().first, shards.back().end});
  for (std::size_t first = own.first; first < own.end; first += rows.size() / topics)
    engine->write(Table::shares, first,
                  std::span(rows).first(std::min(rows.size(), (own.end - first) * topics)));
  engine->prepare(problem.first_priors());
  engine->begin_sweep({});
  engine->visit_block(0);  // The first, which chooses any active sets, is not typical.
  engine->begin_sweep({.number = 1});
  return engine;
}

distributed::Partition divide_shards(distributed::DeviceGroup& group, const Problem& problem,
                                     const Division& whole, const EngineOverrides& overrides) {
  const std::span<const Shard> shards = whole.shards;
  // The timed step leaves out finalize(), which costs every device the same whatever its share.
  const auto make_sample = [&](std::size_t local, std::size_t parts) {
    const std::shared_ptr<Engine> engine = sample_engine(
        group.devices[local], problem, shards.subspan((shards.size() - parts) / 2, parts), overrides);
    return [engine] {
      engine->visit_block(0);
      engine->finish();
    };
  };
  const std::size_t filling = sample_pairs * shards.size() / problem.corpus().pairs.size();
  distributed::DivisibleWork work{whole.block_ends, sum_bytes(problem)};
  std::adjacent_difference(work.rounds.begin(), work.rounds.end(), work.rounds.begin());
  return distributed::Calibration(group).divide(
      work, {make_sample, std::clamp<std::size_t>(filling, 1, work.rounds.front())});
}

class SplitEngine : public Trainer {
 public:
  SplitEngine(Team& team, const Problem& of, const EngineOverrides& overrides)
      : Trainer(of),
        group_(team.internals()),
        whole_(of, overrides.shards, overrides.blocks),
        partition_(divide_shards(group_, of, whole_, overrides)),
        engines_(group_.devices.size()) {
    for (std::size_t block = 0; block < whole_.block_ends.size(); ++block) {
      for (const std::size_t global : partition_.globals()) {
        const std::span<const Shard> own = shards_of(global, block);
        if (!own.empty()) owners_.push_back({{own.front().first, own.back().end}, global});
      }
    }
    partition_.for_each([&](std::size_t local) {
      EngineOverrides own = overrides;
      own.portion = portion_of(local);
      engines_[local] = make_engine(group_.devices[local], of, own);
    });
    run_ = total_run();
  }

  void read(Table table, std::size_t first, Values rows) override {
    std::visit([&](auto values) { read_values(table, first, values); }, rows);
  }

  void write(Table table, std::size_t first, ConstValues rows) override {
    if (!by_document(table))
      return partition_.for_each([&](std::size_t local) { engines_[local]->write(table, first, rows); });
    const auto write_own = [&](std::size_t global, std::size_t from, auto part) {
      if (Engine* engine = engine_of(global)) engine->write(table, from, part);
    };
    std::visit([&](auto values) { for_each_owner(table, first, values, write_own); }, rows);
  }

  void start(const Start& from) override {
    partition_.for_each([&](std::size_t local) { engines_[local]->start(from); });
  }

  [[nodiscard]] bool holds(Table table, Shard rows) const override {
    if (!by_document(table)) return !partition_.locals().empty();
    return std::ranges::any_of(owners_, [&](const Owner& owner) {
      const Shard own = rows_of(table, owner.documents);
      return engine_of(owner.global) != nullptr && own.first < rows.end && rows.first < own.end;
    });
  }

  void prepare(const Priors& priors) override {
    priors_ = priors;
    partition_.for_each([&](std::size_t local) { engines_[local]->set_priors(priors); });
    if (problem.collapsed()) reduce([](Engine& engine) { return engine.recount(); });
  }

  void sweep(std::uint32_t count, Step step) override {
    if (problem.goal() == Goal::infer)
      return partition_.for_each([&](std::size_t local) { engines_[local]->sweep(count, step); });
    if (step.priors != nullptr) priors_ = *step.priors;
    for (; count > 0; --count, ++step.number, step.priors = nullptr) {
      for (const std::size_t local : partition_.locals()) engines_[local]->begin_sweep(step);
      for (std::size_t block = 0; block < whole_.block_ends.size(); ++block)
        reduce([&](Engine& engine) { return engine.visit_block(block); });
    }
  }

  void finish() override {
    for (const std::size_t local : partition_.locals()) engines_[local]->finish();
    static_cast<void>(problem.ranks().any(true));  // So that a rank's times include the slowest.
  }

  double log_likelihood(Part part) override {
    std::vector<std::int64_t> scores(engines_.size());
    partition_.for_each([&](std::size_t local) { scores[local] = engines_[local]->score(part); });
    std::int64_t total = total_score(scores);
    group_.world().add({&total, 1});
    return likelihood_of(problem, priors_, part, total);
  }

  std::vector<double> prior_draws(Table table) override {
    std::vector<std::vector<std::int64_t>> own(engines_.size());
    partition_.for_each([&](std::size_t local) {
      if (by_document(table) || partition_.is_root(local)) own[local] = engines_[local]->count_draws(table);
    });
    std::vector<std::int64_t> total(problem.topics() + 1);
    for (const std::vector<std::int64_t>& more : own)
      std::transform(more.begin(), more.end(), total.begin(), total.begin(), [](auto a, auto b) {
        return total_score({{a, b}});
      });
    group_.world().add(total);
    return draws_of(problem, priors_, total);
  }

  [[nodiscard]] std::string name() const override { return "one of the devices"; }
  [[nodiscard]] TopicRun run() const override { return run_; }
  [[nodiscard]] Math math() const override { return group_.devices.front().options().math; }

 private:
  /// The device that holds a range of documents.
  struct Owner {
    Shard documents;
    std::size_t global;
  };

  template <class Value>
  void read_values(Table table, std::size_t first, std::span<Value> rows) {
    if (!by_document(table)) {
      if (!partition_.locals().empty()) engines_[partition_.locals().front()]->read(table, first, rows);
      return partition_.broadcast_to_idle(std::as_writable_bytes(rows));
    }
    for_each_owner(table, first, rows, [&](std::size_t global, std::size_t from, std::span<Value> part) {
      if (Engine* engine = engine_of(global)) engine->read(table, from, part);
      group_.world().broadcast(std::as_writable_bytes(part), group_.members[global].rank);
    });
  }

  /// Null if the device is idle or belongs to another rank.
  [[nodiscard]] Engine* engine_of(std::size_t global) const {
    const bool own = group_.members[global].rank == group_.ranks.rank();
    return own ? engines_[global - group_.global_of(0)].get() : nullptr;
  }

  [[nodiscard]] std::span<const Shard> shards_of(std::size_t global, std::size_t block) const {
    const distributed::Share share = partition_.share_of_global(global, block);
    return std::span(whole_.shards)
        .subspan((block == 0 ? 0 : whole_.block_ends[block - 1]) + share.first, share.size());
  }

  [[nodiscard]] Portion portion_of(std::size_t local) const {
    Portion portion{Division({}, {}), partition_.globals().size() == 1, partition_.is_root(local),
                    partition_.locals().size()};
    std::vector<Shard>& shards = portion.division.shards;
    for (std::size_t block = 0; block < whole_.block_ends.size(); ++block) {
      std::ranges::copy(shards_of(group_.global_of(local), block), std::back_inserter(shards));
      portion.division.block_ends.push_back(shards.size());
    }
    return portion;
  }

  [[nodiscard]] TopicRun total_run() const {
    std::vector<TopicRun> own;
    for (const std::size_t local : partition_.locals()) own.push_back(engines_[local]->run());
    const std::vector<TopicRun> all = group_.world().join(std::move(own));
    TopicRun total = all.front();
    for (const TopicRun& run : std::span(all).subspan(1)) {
      total.shards += run.shards;
      total.resident_shards += run.resident_shards;
      total.disk_bytes += run.disk_bytes;
    }
    return total;
  }

  /// `rows` start at row `first`. Calls visit(global device, its first row, its part of `rows`) for each that owns some.
  template <class Rows, class Visit>
  void for_each_owner(Table table, std::size_t first, Rows rows, const Visit& visit) const {
    const std::size_t width = columns(table);
    for (const Owner& owner : owners_) {
      const Shard own = rows_of(table, owner.documents);
      const std::size_t from = std::max(own.first, first);
      const std::size_t end = std::min(own.end, first + rows.size() / width);
      if (from < end) visit(owner.global, from, rows.subspan((from - first) * width, (end - from) * width));
    }
  }

  /// `work` queues additions to an engine's word sums, and returns the event after which they are complete.
  void reduce(const std::function<Event(Engine&)>& work) {
    partition_.all_reduce([&](std::size_t local) {
      return distributed::DeviceSums{local, engines_[local]->sums(), work(*engines_[local])};
    });
    for (const std::size_t local : partition_.locals()) {
      engines_[local]->finalize();
      engines_[local]->throttle();
    }
  }

  distributed::DeviceGroup& group_;
  const Division whole_;
  const distributed::Partition partition_;
  std::vector<std::unique_ptr<Engine>> engines_;  // By local device; null if it is idle.
  std::vector<Owner> owners_;                     // In the documents' order.
  Priors priors_;
  TopicRun run_;
};

}  // namespace

std::unique_ptr<Trainer> make_split_engine(Team& team, const Problem& problem,
                                           const EngineOverrides& overrides) {
  return std::make_unique<SplitEngine>(team, problem, overrides);
}

}  // namespace equirun::topics
