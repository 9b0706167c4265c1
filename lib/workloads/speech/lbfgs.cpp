#include "lib/workloads/speech/lbfgs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

namespace equirun::speech {

namespace {

using Vector = std::vector<float>;

constexpr std::size_t history_length = 20;

/// to = from + factor * step
void add_scaled(Vector& to, const Vector& from, double factor, const Vector& step) {
  const auto rounded = static_cast<float>(factor);
  to.resize(from.size());
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = from[i] + rounded * step[i];
}

struct Iterate {
  Vector point;
  Vector gradient;
  double value = 0;
};

/// The latest steps, and how each changed the gradient: an estimate of the inverse Hessian.
class History {
 public:
  void add(const Iterate& from, const Iterate& to) {
    Pair pair;
    if (pairs_.size() == history_length) {
      pair = std::move(pairs_.front());
      pairs_.pop_front();
    }
    add_scaled(pair.step, to.point, -1, from.point);
    add_scaled(pair.change, to.gradient, -1, from.gradient);
    pair.curvature = dot(pair.step, pair.change);
    const double squared_change = dot(pair.change, pair.change);
    // Without positive curvature the estimate would no longer point downhill.
    if (!(pair.curvature > 0 && squared_change > 0)) return;
    scale_ = pair.curvature / squared_change;
    pairs_.push_back(std::move(pair));
  }

  /// The two-loop recursion. With no history, the step has a length of at most 1.
  void direction(const Vector& gradient, Vector& out) const {
    out = gradient;
    std::array<double, history_length> alphas{};
    for (std::size_t i = pairs_.size(); i-- > 0;) {
      alphas[i] = dot(pairs_[i].step, out) / pairs_[i].curvature;
      add_scaled(out, out, -alphas[i], pairs_[i].change);
    }
    const double scale = pairs_.empty() ? 1 / std::max(1.0, std::sqrt(dot(gradient, gradient))) : scale_;
    for (float& value : out) value *= static_cast<float>(-scale);
    for (std::size_t i = 0; i < pairs_.size(); ++i)
      add_scaled(out, out, -alphas[i] - dot(pairs_[i].change, out) / pairs_[i].curvature, pairs_[i].step);
  }

 private:
  struct Pair {
    Vector step;
    Vector change;
    double curvature = 0;
  };

  std::deque<Pair> pairs_;
  double scale_ = 1;
};

/// A point of the line search.
struct Sample {
  double step = 0;
  double value = 0;
  double slope = 0;
};

/// The minimum of the cubic through two samples, clamped to the middle 80% of their interval.
double interpolate(const Sample& low, const Sample& high) {
  const double width = high.step - low.step;
  const double bend = low.slope + high.slope - 3 * (high.value - low.value) / width;
  const double root = std::sqrt(bend * bend - low.slope * high.slope);
  const double share = 1 - (high.slope + root - bend) / (high.slope - low.slope + 2 * root);
  return low.step + width * (std::isfinite(share) ? std::clamp(share, 0.1, 0.9) : 0.25);
}

/// Sets `to` to a point that meets the Wolfe conditions, or at least has a lower value. Returns false if it finds none.
bool search_line(const Objective& objective, const Iterate& from, const Vector& direction, Iterate& to) {
  constexpr double least_decrease = 1e-4;
  constexpr double most_slope = 0.9;
  constexpr int most_trials = 12;
  const auto sample = [&](double step) {
    add_scaled(to.point, from.point, step, direction);
    to.value = objective(to.point, to.gradient);
    return Sample{step, to.value, dot(to.gradient, direction)};
  };

  const Sample start{0, from.value, dot(from.gradient, direction)};
  if (!(start.slope < 0)) return false;
  Sample low = start;
  Sample high;  // Its step is 0 until a trial overshoots.
  double step = 1;
  for (int trial = 0; trial < most_trials; ++trial) {
    const Sample here = sample(step);
    const bool lower = here.value < start.value + least_decrease * step * start.slope;
    if (lower && here.slope >= most_slope * start.slope) return true;
    (lower ? low : high) = here;
    step = high.step == 0 ? 4 * step : interpolate(low, high);
  }
  if (low.step > 0) sample(low.step);
  return low.step > 0;
}

}  // namespace

double dot(std::span<const float> a, std::span<const float> b) {
  constexpr std::size_t lanes = 8;
  std::array<double, lanes> sums{};
  std::size_t i = 0;
  for (; i + lanes <= a.size(); i += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += double{a[i + lane]} * b[i + lane];
  }
  double total = 0;
  for (; i < a.size(); ++i) total += double{a[i]} * b[i];
  for (const double sum : sums) total += sum;
  return total;
}

Descent minimise(const Objective& objective, std::vector<float>& point, std::uint32_t iterations,
                 const std::function<void(std::uint32_t)>& progress) {
  Descent descent;
  const Objective counted = [&](std::span<const float> at, std::span<float> gradient) {
    ++descent.evaluations;
    return objective(at, gradient);
  };
  Iterate here{point, Vector(point.size())};
  descent.first_value = here.value = counted(here.point, here.gradient);
  Iterate next = here;
  History history;
  Vector direction;
  for (std::uint32_t iteration = 1; iteration <= iterations && std::isfinite(here.value); ++iteration) {
    history.direction(here.gradient, direction);
    if (!search_line(counted, here, direction, next)) break;
    history.add(here, next);
    std::swap(here, next);
    if (progress) progress(iteration);
  }
  point = std::move(here.point);
  descent.last_value = here.value;
  return descent;
}

}  // namespace equirun::speech
