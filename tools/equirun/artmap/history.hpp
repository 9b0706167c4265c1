#pragma once

#include <equirun/artmap.hpp>
#include <vector>

#include "lib/base/stopwatch.hpp"
#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

/// Keeps evenly spaced items of a stream of any length: from half of `most` up to `most`, or all there were.
template <class Item>
class Thinned {
 public:
  explicit Thinned(std::size_t most, std::uint64_t first_spacing = 1)
      : most_(most), spacing_(first_spacing) {}

  /// Calls `make` only for an item that is kept.
  template <class Make>
  void offer(const Make& make) {
    if (++offered_ % spacing_ != 0) return;
    items_.push_back(make());
    if (items_.size() <= most_) return;
    for (std::size_t index = 1; index < items_.size(); index += 2)
      items_[index / 2] = std::move(items_[index]);
    items_.resize(items_.size() / 2);
    spacing_ *= 2;
  }

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }

 private:
  std::size_t most_;
  std::uint64_t spacing_;
  std::uint64_t offered_ = 0;
  std::vector<Item> items_;
};

/// A prediction of the first target, standardised.
struct Residual {
  float truth = 0;
  float prediction = 0;
  float spread = 0;
};

/// Predictions against the truth, under a name.
struct Scored {
  std::string name;
  ArtmapScore score;
  Thinned<Residual> residuals{1000};

  void add(const ArtmapPredictions& predictions, std::size_t index, const Examples& examples,
           std::size_t row);
  void add(const ArtmapPredictions& predictions, const Examples& examples);
};

/// How learning went, in bounded memory.
class History {
 public:
  struct Point {
    std::uint64_t rows = 0;
    double sum = 0;  ///< Of correct guesses, or of the first target's squared errors.
    std::uint64_t categories = 0;
  };
  struct Sample {
    std::vector<float> features;
    double outcome = 0;  ///< A class, or the first target.
  };

  History(std::size_t categories, bool with_samples) : categories_(categories), with_samples_(with_samples) {}

  void add(const ArtmapTrace& trace, const Examples& examples);
  [[nodiscard]] Point now() const;

  Scored scored{"While learning"};
  Thinned<Point> curve{100, 5};
  Thinned<Sample> samples{1000};

 private:
  std::uint64_t categories_;
  bool with_samples_;
};

/// The accuracy between two points, or the first target's RMSE in its own units.
double figure_between(const History::Point& from, const History::Point& to, const TableSchema& schema);

/// Tells how a stream is going, on standard error: as its rows double, and every ten seconds.
class StreamLog {
 public:
  void show(const History::Point& now, const TableSchema& schema);

 private:
  History::Point last_;
  Stopwatch since_last_;
};

}  // namespace equirun::cli
