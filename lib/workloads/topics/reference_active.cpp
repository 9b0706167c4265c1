// Active sets as their formulas read. Each document's whole row is written out, so that a pair can visit every topic.
#include <algorithm>
#include <bit>
#include <cmath>

#include "lib/workloads/topics/reference.hpp"

namespace equirun::topics {

namespace {

/// Keeps the highest bits of a number as a float, and puts `tag` in the others. Ties are broken that way.
std::uint32_t key_of(double value, std::size_t tag, std::uint32_t tag_bits) {
  return (std::bit_cast<std::uint32_t>(static_cast<float>(value)) & ~tag_bits) |
         static_cast<std::uint32_t>(tag);
}

class ActiveReference : public Reference {
 public:
  explicit ActiveReference(const Problem& of)
      : Reference(of),
        counts_(rows(Table::documents), vector_slots),
        active_(rows(Table::documents), vector_slots) {}

  double log_likelihood(Part part) override {
    for (std::size_t d = 0; d < problem.documents(); ++d) write_row(d);
    return Reference::log_likelihood(part);
  }

  std::vector<double> prior_draws(Table table) override {
    if (table == Table::words) return Reference::prior_draws(table);
    const double others = static_cast<double>(problem.tokens(Part::training)) - total_of(counts_.values);
    std::vector<double> draws = priors_.alpha;
    for (double& own : draws) own *= others / priors_.alpha_total();
    for (std::size_t slot = 0; slot < counts_.values.size(); ++slot) {
      const auto k = static_cast<std::size_t>(active_.values[slot]);
      draws[k] += expected_draws(counts_.values[slot], priors_.alpha[k]);
    }
    return draws;
  }

 private:
  struct Leader {
    std::size_t topic;
    double phi;
  };

  Numbers& numbers_of(Table table) override {
    if (table == Table::active_topics) return active_;
    return table == Table::documents ? counts_ : Reference::numbers_of(table);
  }

  Row slots_of(Numbers& numbers, std::size_t d) const {
    const Shard vectors = rows_of(Table::documents, {d, d + 1});
    return Row(numbers.values)
        .subspan(vectors.first * vector_slots, (vectors.end - vectors.first) * vector_slots);
  }

  std::vector<std::uint32_t> set_of(std::size_t d) {
    std::vector<std::uint32_t> set;
    for (const double topic : slots_of(active_, d)) set.push_back(static_cast<std::uint32_t>(topic));
    return set;
  }

  [[nodiscard]] double tokens(std::size_t d) const {
    return static_cast<double>(problem.tokens(Part::training, d));
  }
  double phi(std::size_t w, std::size_t k) { return means_.words[w][k] / means_.totals[k]; }

  /// Returns the document's spread.
  double write_row(std::size_t d) {
    const std::vector<std::uint32_t> set = set_of(d);
    const Row counts = slots_of(counts_, d);
    const double all_priors = priors_.alpha_total();
    double other_priors = all_priors;
    for (const std::size_t k : set) other_priors -= priors_.alpha[k];
    const double spread =
        1 + std::max(tokens(d) - total_of(counts), 0.0) / std::max(other_priors, all_priors / 1024);
    for (std::size_t k = 0; k < topics_; ++k) means_.documents[d][k] = spread * priors_.alpha[k];
    for (std::size_t slot = 0; slot < set.size(); ++slot)
      means_.documents[d][set[slot]] = priors_.alpha[set[slot]] + counts[slot];
    return spread;
  }

  void advance_documents(const Step& step, const Priors& /*next*/) override {
    for (std::size_t slot = 0; slot < previous_documents_.values.size(); ++slot)
      counts_.values[slot] =
          extrapolate(counts_.values[slot], previous_documents_.values[slot], step.momentum);
  }

  /// A word's likeliest topic among every 16th, for each of the 16.
  std::vector<Leader> leaders_of(std::size_t w) {
    std::array<std::uint32_t, vector_slots> keys{};
    for (std::size_t k = 0; k < topics_; ++k)
      keys[k % vector_slots] = std::max(keys[k % vector_slots], key_of(phi(w, k), k / vector_slots, 1023));
    std::vector<Leader> leaders;
    leaders.reserve(keys.size());
    for (const std::uint32_t key : keys)
      leaders.push_back({(key & 1023) * vector_slots + leaders.size(), std::bit_cast<float>(key)});
    return leaders;
  }

  void select(std::size_t d) {
    const double spread = write_row(d);
    const Row topics = slots_of(active_, d);
    const Row counts = slots_of(counts_, d);
    const Row previous = problem.extrapolates() ? slots_of(previous_documents_, d) : Row();
    std::vector<double> held(topics_);
    std::vector<double> earlier(topics_);
    // Votes are whole numbers of this unit, and at least one. The first topics get one, to fill any room that is left.
    const double unit = std::ldexp(1.0, std::ilogb(std::max(tokens(d), 1.0)) - 29);
    std::vector<double> votes(topics_);
    for (std::size_t slot = 0; slot < counts.size(); ++slot) {
      const auto k = static_cast<std::size_t>(topics[slot]);
      votes[slot] = unit;
      if (counts[slot] > 0)
        std::tie(held[k], earlier[k]) = std::pair(counts[slot], previous.empty() ? 0 : previous[slot]);
    }
    const double all_priors = priors_.alpha_total();
    const double in_set = std::max(tokens(d) - (spread - 1) * all_priors, 0.0);
    problem.for_each_pair(Part::training, d, [&](std::size_t w, double count) {
      double others = tails_[w];
      for (const Leader leader : leaders_[w]) others -= priors_.alpha[leader.topic] * leader.phi;
      const double residual = std::max(others, 0.0) / all_priors;
      double total = spread * tails_[w] + in_set * residual;
      for (const Leader leader : leaders_[w])
        total += held[leader.topic] * std::max(leader.phi - residual, 0.0);
      for (const auto [k, own] : leaders_[w])
        votes[k] += (std::floor(count * spread * priors_.alpha[k] * own / total / unit) + 1) * unit;
    });

    const auto count_of = [&](std::size_t k) { return held[k] > 0 ? held[k] : votes[k]; };
    std::vector<std::size_t> best(topics_);
    std::iota(best.begin(), best.end(), 0);
    std::ranges::sort(best, std::greater(), [&](std::size_t k) { return key_of(count_of(k), k, 0x3FFF); });
    best.resize(counts.size());
    std::ranges::sort(best);
    for (std::size_t slot = 0; const std::size_t k : best) {
      topics[slot] = static_cast<double>(k);
      if (!previous.empty()) previous[slot] = held[k] > 0 ? earlier[k] : votes[k];
      counts[slot++] = count_of(k);
    }
  }

  /// Gives the word what the pair has for the topics outside the set, through its whole tail.
  void add_outside(Statistics& next, std::size_t w, double outside, std::span<const std::uint32_t> set) {
    double inside = 0;
    for (const std::size_t k : set) inside += priors_.alpha[k] * phi(w, k);
    const double whole = outside * tails_[w] / std::max(tails_[w] - inside, tails_[w] / 256);
    for (std::size_t k = 0; k < topics_; ++k)
      next.words[w][k] += whole * priors_.alpha[k] * phi(w, k) / tails_[w];
    for (const std::size_t k : set)
      next.words[w][k] -= (whole - outside) * priors_.alpha[k] * phi(w, k) / inside;
  }

  void sweep_once(const Step& step) override {
    tails_.assign(problem.words(), 0);
    leaders_.clear();
    for (std::size_t w = 0; w < problem.words(); ++w) {
      for (std::size_t k = 0; k < topics_; ++k) tails_[w] += priors_.alpha[k] * phi(w, k);
      leaders_.push_back(leaders_of(w));
    }
    Statistics next = without_pairs();
    for (std::size_t d = 0; d < problem.documents(); ++d) {
      if (step.selects()) select(d);
      write_row(d);
      for (std::size_t k = 0; k < topics_; ++k)
        means_.documents[d][k] = std::lerp(priors_.alpha[k], means_.documents[d][k], double{step.kept});
      const std::vector<std::uint32_t> set = set_of(d);
      const Row counts = slots_of(counts_, d);
      std::ranges::fill(counts, 0);
      problem.for_each_pair(Part::training, d, [&](std::size_t w, double count) {
        const std::vector<double> gamma = share_of(d, w, problem.steps(), set);
        double outside = count;
        for (std::size_t slot = 0; const std::size_t k : set) {
          counts[slot++] += count * gamma[k];
          next.words[w][k] += count * gamma[k];
          outside -= count * gamma[k];
        }
        add_outside(next, w, std::max(outside, 0.0), set);
      });
    }
    for (double& mean : next.words.values) mean = std::max(mean, priors_.beta);
    sum_totals(next);
    adopt(std::move(next));
  }

  Numbers counts_;
  Numbers active_;
  std::vector<double> tails_;
  std::vector<std::vector<Leader>> leaders_;
};

}  // namespace

std::unique_ptr<Trainer> make_active_reference(const Problem& problem) {
  return std::make_unique<ActiveReference>(problem);
}

}  // namespace equirun::topics
