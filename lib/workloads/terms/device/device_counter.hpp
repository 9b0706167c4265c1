#pragma once

#include "lib/workloads/terms/device/workspace.hpp"

namespace equirun::terms {

class DeviceCounter : public Counter {
 public:
  DeviceCounter(Device& device, const Collection& collection, StopWords stop_words,
                const CounterOptions& options)
      : work_(device, collection, std::move(stop_words), options) {}

  Counted hottest(const CountRequest& request) override;
  std::vector<u32> count_pairs(const PostSet& matches, std::span<const u32> words) override;
  [[nodiscard]] bool resident() const override { return work_.pieces.resident_size() != 0; }

  struct Totals {
    Out<u32> bins;
    std::size_t pieces = 0;
    In<u64> runs;  ///< The words that the bins belong to; empty if every word has bins.
  };

  /// A request's posts, counted on the device, and valid until the next request.
  struct Tables {
    TermMethod method = TermMethod::automatic;
    Totals matches;
    Out<u32> previous;
  };

  // hottest() is count(), then rank(), then a look-up of examples.
  /// With `all_words`, the tables have two bins for every word, so that other devices' can be added to them.
  Tables count(const CountRequest& request, bool all_words);
  std::vector<CountedWord> rank(const Tables& tables, const CountRequest& request);

 private:
  Tables fill_tables(const CountRequest& request, bool all_words);
  TermMethod choose_method(const CountRequest& request);
  template <class... Parameters>
  Totals histogram(const char* kernel, const PostSet& matches, std::size_t posts, std::size_t bins,
                   primitives::Scratch& scratch, const std::type_identity_t<Parameters>&... arguments);
  Totals count_words(const PostSet& matches, std::size_t posts, primitives::Scratch& scratch);
  Totals sort_words(const PostSet& matches, bool all_words);
  void look_up_examples(const CountRequest& request, Counted& counted);

  Workspace work_;
};

}  // namespace equirun::terms
