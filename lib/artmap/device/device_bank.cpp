// Learning goes in rounds. The host gives each module as many steps as it has room for, queues them all, and
// waits once to see how many categories there now are.
#include <algorithm>

#include "lib/artmap/device/arena.hpp"

namespace equirun::artmap {

namespace {

/// Rows times categories times features for one group in one launch: some tens of milliseconds.
constexpr std::size_t round_work = std::size_t{1} << 30;

class DeviceBank : public Bank {
 public:
  DeviceBank(DeviceEngine& engine, std::size_t features, const std::vector<Module>& modules)
      : engine_(engine), arena_(engine, features, modules) {}

  void learn(const Matrix& rows, std::span<Lesson> lessons, const Watch& watch,
             const std::function<void(double)>& progress) override {
    Device& device = engine_.device;
    Rows order;
    std::vector<u32> outcomes;
    std::vector<std::size_t> left;
    for (std::size_t index = 0; index < lessons.size(); ++index) {
      arena_.modules[index].first_step = order.size();
      order.insert(order.end(), lessons[index].rows.begin(), lessons[index].rows.end());
      outcomes.insert(outcomes.end(), lessons[index].outcomes.begin(), lessons[index].outcomes.end());
      left.push_back(lessons[index].rows.size());
    }
    auto& scratch = engine_.scratch;
    const bool tallied = watch.outcomes != 0 && !watch.on_votes;
    const Steps steps{engine_.fill(scratch.rows, rows.values()), engine_.fill<u32>(scratch.order, order),
                      engine_.fill<u32>(scratch.outcomes, outcomes),
                      scratch.chosen.get<u32>(device, order.size()),
                      scratch.guesses.get<host::Guess>(device, tallied ? left.front() : 0)};

    for (std::size_t done = 0; done < order.size();) {
      arena_.make_room(left);
      plan_round(left, watch.outcomes);
      run_round(steps, watch);
      for (std::size_t index = 0; index < left.size(); ++index) {
        host::Module& module = arena_.modules[index];
        module.first_step += module.steps;
        left[index] -= module.steps;
        done += module.steps;
      }
      if (progress) progress(static_cast<double>(done) / static_cast<double>(order.size()));
    }

    if (tallied) engine_.take_guesses(steps.guesses, watch.outcomes, 0, *watch.guesses);
    const std::vector<u32> chosen = device.download(steps.chosen);
    auto next = chosen.begin();
    for (Lesson& lesson : lessons) {
      const auto end = next + std::ssize(lesson.rows);
      lesson.chosen.assign(std::exchange(next, end), end);
    }
  }

  [[nodiscard]] std::vector<Module> modules() override {
    std::vector<Module> all;
    all.reserve(arena_.modules.size());
    for (std::size_t index = 0; index < arena_.modules.size(); ++index) all.push_back(arena_.download(index));
    return all;
  }

 private:
  struct Steps {
    In<float> rows;
    In<u32> order;
    In<u32> outcomes;
    Out<u32> chosen;
    Out<host::Guess> guesses;
  };

  [[nodiscard]] std::size_t work_per_row(const host::Module& module) const {
    return std::size_t{module.categories + WINDOW} * host::stride_of(arena_.features);
  }

  /// For the profile. Scoring takes two fmas for each row, category and feature; learning, those of one category.
  [[nodiscard]] Work work_of(std::size_t windows, bool scores) const {
    Work work;
    for (const host::Module& module : arena_.modules) {
      const std::size_t cells = windows * (scores ? module.categories + WINDOW : WINDOW) * arena_.features;
      work.bytes += 2 * sizeof(float) * cells;
      work.flops += 4 * cells * WINDOW;
    }
    return work;
  }

  void plan_round(std::span<const std::size_t> left, std::size_t watched_outcomes) {
    for (std::size_t index = 0; index < left.size(); ++index) {
      host::Module& module = arena_.modules[index];
      std::size_t most = round_work / work_per_row(module);
      if (index == 0 && watched_outcomes != 0)
        most = std::min(most, engine_.piece_bytes() / 2 / sizeof(std::int64_t) / watched_outcomes);
      most = std::min(std::max<std::size_t>(most, WINDOW), arena_.room(index));
      module.steps = narrow<u32>(left[index] <= most ? left[index] : most / WINDOW * WINDOW);
    }
  }

  [[nodiscard]] bool wants_grid() const {
    if (engine_.tuning.kernel != ArtmapKernel::automatic) return engine_.tuning.kernel == ArtmapKernel::grid;
    std::size_t total = 0;
    std::size_t largest = 0;
    for (const host::Module& module : arena_.modules) {
      if (module.steps == 0) continue;
      total += work_per_row(module);
      largest = std::max(largest, work_per_row(module));
    }
    // A group each is as good, unless that leaves much of the device idle.
    return largest >= engine_.tuning.grid_from && 3 * total <= 2 * largest * engine_.units();
  }

  void run_round(const Steps& steps, const Watch& watch) {
    Device& device = engine_.device;
    const host::Module first = arena_.modules.front();
    const auto votes =
        engine_.scratch.votes.get<std::int64_t>(device, std::size_t{first.steps} * watch.outcomes);
    device.write(arena_.device_modules.view(), arena_.modules);
    device.zero(votes);

    const std::size_t count = arena_.modules.size();
    const auto passes = [&](u32 first_pass, u32 last_pass, bool compact) {
      engine_.learn
          .launch(engine_.grid({count}), arena_.words, arena_.device_modules, arena_.features, steps.rows,
                  steps.order, steps.outcomes, steps.chosen, votes, watch.outcomes, first_pass, last_pass,
                  compact ? 1 : 0)
          .counts_as(work_of(compact ? last_pass : 1, compact));
    };
    const auto windows =
        narrow<u32>(divide_up(std::ranges::max(arena_.modules, {}, &host::Module::steps).steps, WINDOW));
    if (wants_grid()) {
      const std::size_t spans = host::spans_of(arena_.features);
      const std::size_t runs = divide_up(engine_.units() * 2, spans * std::min<std::size_t>(count, 4));
      passes(0, 0, false);
      for (u32 window = 0; window < windows; ++window) {
        engine_.score_window
            .launch(engine_.grid({spans, runs, count}), arena_.words, arena_.device_modules, arena_.features,
                    window)
            .counts_as(work_of(1, true));
        passes(window + 1, window + 1, false);
      }
    } else {
      passes(0, windows, true);
    }

    if (watch.on_votes) {
      const std::vector<std::int64_t> all = device.download(votes);
      for (std::size_t step = 0; step < first.steps; ++step)
        watch.on_votes(std::span(all).subspan(step * watch.outcomes, watch.outcomes));
    } else if (watch.outcomes != 0) {
      engine_.tally.launch(engine_.grid({first.steps}), votes, watch.outcomes, steps.outcomes,
                           narrow<u32>(first.first_step), steps.guesses);
    }
    device.read(arena_.device_modules.view(), std::span(arena_.modules));
    for (const host::Module& module : arena_.modules) {
      const bool has_learnt = module.steps == 0 || module.categories != 0;
      engine_.require_sane(
          has_learnt && module.categories <= module.capacity && module.links <= module.link_capacity,
          "a number of categories");
    }
  }

  DeviceEngine& engine_;
  Arena arena_;
};

}  // namespace

std::unique_ptr<Bank> DeviceEngine::bank(std::size_t features, std::vector<Module> modules) {
  return std::make_unique<DeviceBank>(*this, features, modules);
}

}  // namespace equirun::artmap
