#include "lib/workloads/artmap/orders.hpp"
#include "lib/workloads/artmap/split/split_engine.hpp"

namespace equirun::artmap {

void pack(team::Parcel& parcel, Module& module) {
  parcel.carry(module.categories.counts, module.categories.means, module.categories.squares,
               module.map_field);
}

namespace {

class SplitBank : public Bank {
 public:
  SplitBank(SplitEngine& engine, std::size_t features, std::vector<Module> modules)
      : engine_(engine), features_(features), unplaced_(std::move(modules)), banks_(engine.engines.size()) {}

  void learn(const Matrix& rows, std::span<Lesson> lessons, const Watch& watch,
             const std::function<void(double)>& progress) override {
    engine_.require_same_rows(rows);
    if (!crew_) place(rows, lessons);
    crew_->each([&](std::size_t seat) {
      const team::Share share = crew_->share(seat);
      banks_[seat]->learn(rows, lessons.subspan(share.first, share.size()),
                          crew_->leads(seat) ? watch : Watch{},
                          seat == crew_->seats().front() ? progress : nullptr);
    });

    team::World& world = engine_.roster.world();
    std::vector<std::vector<u32>> chosen;
    for (const std::size_t seat : crew_->seats()) {
      const team::Share share = crew_->share(seat);
      for (Lesson& lesson : lessons.subspan(share.first, share.size()))
        chosen.push_back(std::move(lesson.chosen));
    }
    chosen = world.join(std::move(chosen));
    for (std::size_t index = 0; index < lessons.size(); ++index)
      lessons[index].chosen = std::move(chosen[index]);
    if (watch.guesses != nullptr) world.share(crew_->leading_rank(), *watch.guesses);
  }

  [[nodiscard]] std::vector<Module> modules() override {
    if (!crew_) return unplaced_;
    std::vector<Module> own;
    for (const std::size_t seat : crew_->seats())
      std::ranges::move(banks_[seat]->modules(), std::back_inserter(own));
    return engine_.roster.world().join(std::move(own));
  }

 private:
  /// The modules wait for the first rows, on which the devices are timed, and then stay where they are put.
  void place(const Matrix& rows, std::span<const Lesson> lessons) {
    constexpr std::size_t trial_steps = 256;
    const Lesson& first = lessons.front();
    const std::ptrdiff_t steps = narrow<std::ptrdiff_t>(std::min(first.rows.size(), trial_steps));
    const auto trial = [&](std::size_t seat) {
      Lesson lesson{first_rows(steps), {first.outcomes.begin(), first.outcomes.begin() + steps}};
      Matrix some(steps, features_);
      for (const u32 step : lesson.rows)
        std::ranges::copy(rows.row(first.rows[step]), some.row(step).begin());
      DeviceEngine& engine = *engine_.engines[seat];
      const double seconds = team::best_seconds([&] {
        engine.bank(features_, {Module{unplaced_.front().rule}})->learn(some, {&lesson, 1}, {}, {});
      });
      // A module takes one group.
      return team::Pace{seconds / static_cast<double>(steps + 1), 0,
                        engine_.roster.members[engine_.roster.member_of(seat)].device.compute_units};
    };
    const team::Job job{{lessons.size()},
                        lessons.size() * first.rows.size() * sizeof(u32),
                        static_cast<double>(first.rows.size() + 1)};
    crew_.emplace(engine_.roster, engine_.learning.paces(1, trial), job);
    crew_->each([&](std::size_t seat) {
      const team::Share share = crew_->share(seat);
      const std::span<Module> own = std::span(unplaced_).subspan(share.first, share.size());
      banks_[seat] = engine_.engines[seat]->bank(
          features_, {std::move_iterator(own.begin()), std::move_iterator(own.end())});
    });
    unplaced_ = {};
  }

  SplitEngine& engine_;
  std::size_t features_;
  std::vector<Module> unplaced_;
  std::optional<team::Crew> crew_;
  std::vector<std::unique_ptr<Bank>> banks_;  // For each seat; null if it is idle.
};

}  // namespace

std::unique_ptr<Bank> SplitEngine::bank(std::size_t features, std::vector<Module> modules) {
  return std::make_unique<SplitBank>(*this, features, std::move(modules));
}

}  // namespace equirun::artmap
