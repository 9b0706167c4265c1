#include "lib/workloads/topics/device/split_engine.hpp"

#include <numeric>

#include "lib/compute/distributed/crew.hpp"

namespace equirun::topics {

namespace {

/// This many pairs fill any device. Fewer may take a GPU no longer than one shard of them does.
constexpr std::uint64_t trial_pairs = 1 << 22;

/// An engine for neighbouring shards, whose rows are all the same.
std::unique_ptr<Engine> trial_engine(Device& device, const Problem& problem, std::span<const Shard> shards,
                                     EngineOverrides overrides) {
  overrides.portion = Portion{.division = Division({shards.begin(), shards.end()}, {shards.size()})};
  std::unique_ptr<Engine> engine = make_engine(device, problem, overrides);
  const std::size_t topics = problem.topics();
  const std::vector<double> rows(std::min<std::size_t>(problem.piece_rows(), 4096) * topics,
                                 1 / static_cast<double>(topics));
  for (const Table table : {Table::documents, Table::words, Table::inverse_totals, Table::shares}) {
    const Shard own = engine->rows_of(table, {shards.front().first, shards.back().end});
    for (std::size_t first = own.first; first < own.end; first += rows.size() / topics)
      engine->write(table, first, std::span(rows).first(std::min(rows.size(), (own.end - first) * topics)));
  }
  engine->take_up(problem.first_priors());
  return engine;
}

team::Pace trial_pace(Device& device, const Problem& problem, const Division& whole,
                      const EngineOverrides& overrides) {
  const std::span<const Shard> shards = whole.shards;
  std::unique_ptr<Engine> engine;
  const auto settle = [&] {
    engine->settle();
    engine->finish();
  };
  const auto sample = [&](std::size_t some) {
    engine.reset();
    engine = trial_engine(device, problem, shards.subspan((shards.size() - some) / 2, some), overrides);
    return [&] {
      engine->visit_block(0);
      settle();
    };
  };
  const std::size_t filling = trial_pairs * shards.size() / problem.corpus().pairs.size();
  const team::Pace pace =
      team::pace_of(sample, std::clamp<std::size_t>(filling, 1, whole.block_ends.front()));
  if (engine->run().shards > 1) return pace;
  // One sample cannot tell what is fixed, but settling is.
  const double fixed = std::min(team::best_seconds(settle), 0.99 * pace.each);
  return {pace.each - fixed, fixed};
}

team::Crew choose_crew(team::Roster& roster, const Problem& problem, const Division& whole,
                       const EngineOverrides& overrides) {
  team::Job job{whole.block_ends, sum_bytes(problem)};
  std::adjacent_difference(job.rounds.begin(), job.rounds.end(), job.rounds.begin());
  team::Gauge gauge(roster);
  const auto trial = [&](std::size_t seat) {
    return trial_pace(roster.devices[seat], problem, whole, overrides);
  };
  return {roster, gauge.paces(whole.shards.size(), trial), job};
}

class SplitEngine : public Trainer {
 public:
  SplitEngine(Team& team, const Problem& of, const EngineOverrides& overrides)
      : Trainer(of),
        roster_(team.internals()),
        whole_(of, overrides.shards, overrides.blocks),
        crew_(choose_crew(roster_, of, whole_, overrides)),
        engines_(roster_.devices.size()) {
    for (std::size_t block = 0; block < whole_.block_ends.size(); ++block) {
      for (const std::size_t member : crew_.members()) {
        const std::span<const Shard> own = shards_of(member, block);
        if (!own.empty()) holdings_.push_back({{own.front().first, own.back().end}, member});
      }
    }
    crew_.each([&](std::size_t seat) {
      EngineOverrides own = overrides;
      own.portion = portion_of(seat);
      engines_[seat] = make_engine(roster_.devices[seat], of, own);
    });
    run_ = total_run();
  }

  void read(Table table, std::size_t first, std::span<double> rows) override {
    if (!by_document(table)) {
      if (!crew_.seats().empty()) engines_[crew_.seats().front()]->read(table, first, rows);
      return crew_.inform(std::as_writable_bytes(rows));
    }
    for_each_holding(table, first, rows, [&](std::size_t member, std::size_t from, std::span<double> part) {
      if (Engine* engine = engine_of(member)) engine->read(table, from, part);
      roster_.world().broadcast(std::as_writable_bytes(part), roster_.members[member].rank);
    });
  }

  void write(Table table, std::size_t first, std::span<const double> rows) override {
    if (!by_document(table))
      return crew_.each([&](std::size_t seat) { engines_[seat]->write(table, first, rows); });
    for_each_holding(table, first, rows,
                     [&](std::size_t member, std::size_t from, std::span<const double> part) {
                       if (Engine* engine = engine_of(member)) engine->write(table, from, part);
                     });
  }

  [[nodiscard]] bool holds(Table table, Shard rows) const override {
    if (!by_document(table)) return !crew_.seats().empty();
    return std::ranges::any_of(holdings_, [&](const Holding& holding) {
      const Shard own = rows_of(table, holding.documents);
      return engine_of(holding.member) != nullptr && own.first < rows.end && rows.first < own.end;
    });
  }

  void take_up(const Priors& priors) override {
    priors_ = priors;
    crew_.each([&](std::size_t seat) { engines_[seat]->set_priors(priors); });
    if (problem.collapsed()) step([](Engine& engine) { return engine.recount(); });
  }

  void sweep(std::uint32_t count) override {
    if (problem.goal() == Goal::infer)
      return crew_.each([&](std::size_t seat) { engines_[seat]->sweep(count); });
    for (; count > 0; --count) {
      for (std::size_t block = 0; block < whole_.block_ends.size(); ++block)
        step([&](Engine& engine) { return engine.visit_block(block); });
    }
  }

  void finish() override {
    for (const std::size_t seat : crew_.seats()) engines_[seat]->finish();
    static_cast<void>(problem.ranks().any(true));  // So that a rank's times include the slowest.
  }

  double log_likelihood(Part part) override {
    std::vector<std::int64_t> scores(engines_.size());
    crew_.each([&](std::size_t seat) { scores[seat] = engines_[seat]->score(part); });
    std::int64_t total = total_score(scores);
    roster_.world().add({&total, 1});
    return likelihood_of(problem, priors_, part, total);
  }

  [[nodiscard]] std::string name() const override { return "one of the devices"; }
  [[nodiscard]] TopicRun run() const override { return run_; }
  [[nodiscard]] Math math() const override { return roster_.devices.front().options().math; }

 private:
  struct Holding {
    Shard documents;
    std::size_t member;
  };

  static bool by_document(Table table) { return table == Table::documents || table == Table::shares; }

  /// Null if it is another rank's.
  [[nodiscard]] Engine* engine_of(std::size_t member) const {
    const bool own = roster_.members[member].rank == roster_.ranks.rank();
    return own ? engines_[member - roster_.member_of(0)].get() : nullptr;
  }

  [[nodiscard]] std::span<const Shard> shards_of(std::size_t member, std::size_t block) const {
    const team::Share share = crew_.share_of_member(member, block);
    return std::span(whole_.shards)
        .subspan((block == 0 ? 0 : whole_.block_ends[block - 1]) + share.first, share.size());
  }

  [[nodiscard]] Portion portion_of(std::size_t seat) const {
    Portion portion{Division({}, {}), crew_.members().size() == 1, crew_.leads(seat), crew_.seats().size()};
    std::vector<Shard>& shards = portion.division.shards;
    for (std::size_t block = 0; block < whole_.block_ends.size(); ++block) {
      std::ranges::copy(shards_of(roster_.member_of(seat), block), std::back_inserter(shards));
      portion.division.block_ends.push_back(shards.size());
    }
    return portion;
  }

  [[nodiscard]] TopicRun total_run() const {
    std::vector<TopicRun> own;
    for (const std::size_t seat : crew_.seats()) own.push_back(engines_[seat]->run());
    const std::vector<TopicRun> all = roster_.world().join(std::move(own));
    TopicRun total = all.front();
    for (const TopicRun& run : std::span(all).subspan(1)) {
      total.shards += run.shards;
      total.resident_shards += run.resident_shards;
      total.disk_bytes += run.disk_bytes;
    }
    return total;
  }

  /// Calls visit(member, first row, those of `rows`) for each holding that has some of the rows from `first` on.
  template <class Rows, class Visit>
  void for_each_holding(Table table, std::size_t first, Rows rows, const Visit& visit) const {
    const std::size_t topics = problem.topics();
    for (const Holding& holding : holdings_) {
      const Shard own = rows_of(table, holding.documents);
      const std::size_t from = std::max(own.first, first);
      const std::size_t end = std::min(own.end, first + rows.size() / topics);
      if (from < end)
        visit(holding.member, from, rows.subspan((from - first) * topics, (end - from) * topics));
    }
  }

  /// `work` queues what adds to an engine's word sums, and gives the event after which they stand.
  void step(const std::function<Event(Engine&)>& work) {
    crew_.add_up([&](std::size_t seat) {
      return team::Offer{seat, engines_[seat]->sums(), work(*engines_[seat])};
    });
    for (const std::size_t seat : crew_.seats()) {
      engines_[seat]->settle();
      engines_[seat]->keep_pace();
    }
  }

  team::Roster& roster_;
  const Division whole_;
  const team::Crew crew_;
  std::vector<std::unique_ptr<Engine>> engines_;  // For each seat; null if it is idle.
  std::vector<Holding> holdings_;                 // In the documents' order.
  Priors priors_;
  TopicRun run_;
};

}  // namespace

std::unique_ptr<Trainer> make_split_engine(Team& team, const Problem& problem,
                                           const EngineOverrides& overrides) {
  return std::make_unique<SplitEngine>(team, problem, overrides);
}

}  // namespace equirun::topics
