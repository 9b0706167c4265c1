#include "lib/workloads/terms/device/programs.hpp"
#include "lib/workloads/terms/device/workspace.hpp"

namespace equirun::terms {

namespace {

bool selects(std::size_t wanted, TermMethod method) {
  return method == TermMethod::count && wanted <= primitives::top_capacity / 4;
}

template <class... Parameters>
Event launch_rank(primitives::Launcher& launcher, const char* name, std::size_t count,
                  const Candidates& candidates, const Ranking& ranking,
                  const std::type_identity_t<Parameters>&... arguments) {
  const bool rising = ranking.rank == TermRank::rising;
  return launcher.launch<In<u32>, In<u64>, In<u32>, In<u32>, u32, u32, u32, u32, u64, Parameters...>(
      rank_file(launcher.tuning, candidates.runs.size() != 0, ranking.relative()), name,
      launcher.split(count), candidates.bins, candidates.runs, candidates.word_posts,
      rising ? candidates.previous : candidates.word_posts, rising, ranking.rank == TermRank::count,
      narrow<u32>(ranking.least_documents), narrow<u32>(ranking.matches), ranking.smoothed_baseline_posts,
      arguments...);
}

}  // namespace

std::size_t Ranker::bytes_per_candidate(const CountRequest& request, TermMethod method) {
  // Ties can make a relative ranking fetch more than top-k allows, and then it sorts.
  return selects(request.wanted, method) && !request.ranking.relative() ? sizeof(u32)
                                                                        : sort_bytes_per_candidate;
}

std::vector<CountedWord> Ranker::best(const Candidates& candidates, const CountRequest& request,
                                      TermMethod method) {
  const Ranking& ranking = request.ranking;
  std::vector<Pick> picks;
  // Float scores can swap terms that nearly tie, so terms are fetched until one lies clearly below the last
  // that is wanted. Positive floats are in the order of their bits, and a score is off by under 8 ULPs.
  constexpr u32 rounding = 32;
  for (std::size_t wanted = request.wanted + (ranking.relative() ? 16 : 0);; wanted *= 4) {
    picks = fetch(candidates, ranking, wanted, method);
    if (!ranking.relative() || picks.size() < wanted ||
        picks[request.wanted - 1].score - picks.back().score > rounding)
      break;
  }
  std::vector<CountedWord> words;
  words.reserve(picks.size());
  for (const Pick& pick : picks)
    words.push_back({pick.word, {pick.documents, u64{pick.documents} + pick.repeats, pick.baseline}});
  if (ranking.relative()) keep_best(words, ranking, request.wanted);
  return words;
}

std::vector<Ranker::Pick> Ranker::fetch(const Candidates& candidates, const Ranking& ranking,
                                        std::size_t wanted, TermMethod method) {
  Device& device = launcher_.device;
  const std::size_t count = candidates.bins.size() / 2;
  wanted = std::min(wanted, count);
  if (wanted == 0) return {};

  In<u32> ranked;
  u32 step = 1;
  if (selects(wanted, method)) {
    const Out<u32> scores = scratch_.scores.get<u32>(device, count);
    const Out<u32> places = scratch_.places.get<u32>(device, wanted);
    launch_rank<Out<u32>>(launcher_, "terms_score", count, candidates, ranking, scores)
        .counts_as({4 * count * sizeof(u32)});
    primitives_.top_k(scores, scratch_.best.get<u32>(device, wanted), places);
    ranked = places;
  } else {
    const Out<u64> keys = scratch_.scores.get<u64>(device, count);
    launch_rank<Out<u64>>(launcher_, "terms_sort_keys", count, candidates, ranking, keys);
    const auto key_bits =
        narrow<unsigned>(ranking.rank == TermRank::documents ? std::bit_width(ranking.matches) : 32);
    primitives_.borrow_bit_sort(keys, key_bits, {}, keys);
    ranked = In<u32>(keys.region());  // The low half of each word is its row.
    step = 2;
  }

  constexpr std::size_t batch = 1024;
  std::vector<Pick> picks;
  for (std::size_t first = 0; first < wanted && picks.size() == first; first += batch) {
    const Out<Pick> out = scratch_.picks.get<Pick>(device, std::min(batch, wanted - first));
    launch_rank<In<u32>, u32, u32, Out<Pick>>(launcher_, "terms_pick", out.size(), candidates, ranking,
                                              ranked, narrow<u32>(first), step, out)
        .counts_as({2 * out.size() * sizeof(Pick)});
    for (const Pick& pick : device.download(out)) {
      if (pick.score != 0) picks.push_back(pick);
    }
  }
  return picks;
}

}  // namespace equirun::terms
