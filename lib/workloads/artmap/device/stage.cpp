#include "lib/workloads/artmap/device/stage.hpp"

#include <algorithm>

namespace equirun::artmap {

Stage::Stage(DeviceEngine& engine, const Matrix& table, std::span<Lesson> lessons, bool tallied)
    : engine_(engine), lessons_(lessons) {
  constexpr std::size_t step_bytes = 3 * sizeof(u32) + sizeof(host::Guess);
  Device& device = engine.device;
  std::size_t steps = 0;
  for (const Lesson& lesson : lessons) steps += lesson.rows.size() - lesson.chosen.size();
  const std::size_t row_bytes = table.columns() * sizeof(float);
  const bool whole = table.rows() * row_bytes + steps * step_bytes <=
                     std::min(device.memory_budget() / 4, device.info().max_buffer_bytes);
  const std::size_t most =
      whole ? steps
            : std::max<std::size_t>(engine.piece_bytes() / (row_bytes + step_bytes) / lessons.size(), 1);

  Rows own_order;
  std::vector<u32> own_outcomes;
  for (const Lesson& lesson : lessons) {
    const auto done = std::ssize(lesson.chosen);
    const auto count = narrow<std::ptrdiff_t>(std::min(lesson.rows.size() - done, most));
    next.push_back(own_order.size());
    left.push_back(count);
    own_order.insert(own_order.end(), lesson.rows.begin() + done, lesson.rows.begin() + done + count);
    own_outcomes.insert(own_outcomes.end(), lesson.outcomes.begin() + done,
                        lesson.outcomes.begin() + done + count);
  }
  first_ = next;

  Matrix gathered(whole ? 0 : own_order.size(), table.columns());
  for (u32 step = 0; step < gathered.rows(); ++step)
    std::ranges::copy(table.row(std::exchange(own_order[step], step)), gathered.row(step).begin());
  auto& scratch = engine.scratch;
  rows = engine.fill(scratch.rows, (whole ? table : gathered).values());
  order = engine.fill<u32>(scratch.order, own_order);
  outcomes = engine.fill<u32>(scratch.outcomes, own_outcomes);
  chosen = scratch.chosen.get<u32>(device, own_order.size());
  guesses = scratch.guesses.get<host::Guess>(device, tallied ? left.front() : 0);
}

void Stage::hand_over(const Watch& watch) {
  if (guesses.size() != 0)
    engine_.take_guesses(guesses.slice(0, next.front()), watch.outcomes, lessons_.front().chosen.size(),
                         *watch.guesses);
  const std::vector<u32> all = engine_.device.download(chosen);
  for (std::size_t index = 0; index < lessons_.size(); ++index) {
    std::vector<u32>& own = lessons_[index].chosen;
    own.insert(own.end(), all.data() + first_[index], all.data() + next[index]);
  }
}

}  // namespace equirun::artmap
