// The longest launch of each workload on its most awkward input, cut as usual and left whole. See docs/limits.md.
#include <fmt/core.h>

#include <equirun/equirun.hpp>

#include "benchmarks/program.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/require.hpp"
#include "lib/workloads/artmap/synthetic.hpp"
#include "lib/workloads/speech/device/device_networks.hpp"
#include "lib/workloads/speech/synthetic.hpp"
#include "lib/workloads/synthetic_corpus.hpp"
#include "lib/workloads/terms/synthetic.hpp"

using namespace equirun;

namespace {

using u32 = std::uint32_t;

/// Gives the digest of its result.
using Trial = std::function<std::string(Device&)>;

Trial fit_of(Corpus made, TopicOptions options) {
  options.iterations = 1;
  return [corpus = std::make_shared<Corpus>(std::move(made)), options](Device& device) {
    return fit_topics(device, *corpus, options).model.training.digest;
  };
}

Corpus one_document(u32 words, u32 count) {
  Corpus corpus{.vocabulary_size = words};
  for (u32 word = 0; word < words; ++word) corpus.pairs.push_back({word, count});
  corpus.offsets.push_back(words);
  return corpus;
}

Trial many_topics(u32 share) {
  return fit_of(synthetic_corpus({64'000 / share, 20'000, 1000, 1500}),
                {.topics = 4096, .active_sets = false});
}

Trial long_document(u32 share) {
  return fit_of(one_document((1U << 20) / share, 1), {.method = TopicMethod::lda_cvb, .topics = 48});
}

Trial long_post(u32 share) {
  return [posts = std::make_shared<terms::SyntheticPosts>(one_document(8000, 4000 / share))](Device& device) {
    std::vector<u32> stop_words(500);
    for (u32& word : stop_words) word = narrow<u32>(&word - stop_words.data()) * 9;
    const auto counter = terms::device_counter(device, posts->collection(), {stop_words});
    const terms::PostSet all = terms::PostSet::all(1);
    Digest digest;
    for (const TermMethod method : {TermMethod::count, TermMethod::sort}) {
      const std::vector<u32> words =
          counter->hottest({all, {TermRank::count, 1, 1, 0}, 100, method, 3}).ids();
      digest.add_values(words);
      digest.add_values(counter->count_pairs(all, words));
    }
    return digest.text();
  };
}

/// A model with a category for each of so many rows learns 64 more, and predicts them.
Trial large_model(std::size_t categories, std::size_t features, std::size_t classes, u32 members,
                  bool with_costs) {
  const Examples seen =
      artmap::synthetic_examples({.features = features, .blobs = categories, .classes = classes});
  ArtmapModel model = ArtmapModel::blank(seen, {.members = members});
  ArtmapMember member{{std::vector<u32>(categories, 1), seen.features, Matrix(categories, features)}};
  for (u32 category = 0; category < categories; ++category)
    member.map_field.push_back({category, seen.classes[category], 1});
  model.members.assign(members, member);
  model.classes = classes;
  model.rows = categories;
  const Examples more =
      artmap::synthetic_examples({.features = features, .blobs = 64, .deviation = 3, .classes = 2});
  return [=](Device& device) {
    ArtmapEngine engine(device);
    ArtmapLearner learner(engine, model);
    const std::string learnt = digest_of(learner.learn(more).categories);
    Matrix costs(with_costs ? classes : 0, classes);
    std::ranges::fill(costs.values(), 1);
    return learnt + digest_of(ArtmapPredictor(engine, model, costs).predict(more).confidences);
  };
}

Trial wide_network(u32 share) {
  return [share](Device& device) {
    const speech::Topology topology({.layers = fmt::format("h4096w9,h{}w9", 4096 / share)}, 100);
    const speech::Batch batch = speech::synthetic_batch({36'000 / share, 6000, {20, 71}, 100});
    speech::DeviceNetworks networks(device, Gemm::automatic);
    const std::vector<float> weights = speech::starting_weights(topology, 0, 0);
    std::vector<float> gradient(weights.size());
    networks.loss(topology, batch)(weights, gradient);
    return digest_of(gradient);
  };
}

Trial long_arrays(u32 share) {
  std::vector<u32> values((1U << 29) / share);
  for (u32 index = 0; index < values.size(); ++index) values[index] = index * 2654435761U;
  return [values = std::move(values)](Device& device) {
    Primitives primitives(device);
    Buffer<u32> sorted = device.upload<u32>(values);
    const Buffer<u32> wanted = device.upload<u32>(values);
    Buffer<u32> places = device.allocate<u32>(values.size());
    primitives.sort(sorted.view());
    primitives.lower_bound<u32>(sorted, wanted, places);
    return digest_of(device.download(places.view()));
  };
}

void run(const std::string& selector, const std::string& only, u32 share) {
  const std::pair<std::string, std::function<Trial()>> cases[] = {
      {"lda, 4,096 topics", [&] { return many_topics(share); }},
      {"cvb, one long document", [&] { return long_document(share); }},
      {"terms, one long post", [&] { return long_post(share); }},
      {"artmap, many categories", [&] { return large_model(999'000 / share, 16, 2, 1, false); }},
      {"artmap, many features", [&] { return large_model(100'000 / share, 2048, 2, 1, false); }},
      {"artmap, many members", [&] { return large_model(1900 / share, 256, 2, 1024, false); }},
      {"artmap, many costs", [&] { return large_model(4096 / share, 16, 4096 / share, 1, true); }},
      {"speech, wide layers", [&] { return wide_network(share); }},
      {"sort and search", [&] { return long_arrays(share); }}};
  fmt::print("| Input | Longest launch | ms | Left whole | ms |\n| --- | --- | --- | --- | --- |\n");
  for (const auto& [name, make] : cases) {
    if (!name.starts_with(only)) continue;
    const Trial job = make();
    std::string row = "| " + name;
    std::vector<std::string> digests;
    DeviceInfo info = find_device(selector);
    for (const std::uint64_t launch_work : {info.launch_work, info.launch_work << 16}) {
      info.launch_work = launch_work;
      Device device(info, {.profile = true});
      digests.push_back(job(device));
      std::vector<ProfileEntry> entries = device.take_profile();
      std::erase_if(entries, [](const ProfileEntry& entry) { return entry.is_transfer; });
      const ProfileEntry longest = std::ranges::max(entries, {}, &ProfileEntry::duration_ns);
      row += fmt::format(" | `{}` | {:.0f}", longest.name, static_cast<double>(longest.duration_ns) / 1e6);
    }
    require(digests[0] == digests[1], "{}: the cuts changed the result", name);
    fmt::print("{} |\n", row);
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::string selector = "auto";
  std::string only;
  u32 share = 1;
  return benchmarks::run_program(
      argc, argv, "Finds the longest launch of each workload on inputs chosen to make it long.",
      [&](cli::Flags& /*flags*/, OptionBuilder& add) {
        add.text("device", "DEVICE", selector, "(default: auto)");
        add.text("only", "TEXT", only, "The inputs whose names start so (default: all)");
        add.number("divide", share, "Shrinks the inputs, which suit a large GPU, by this (default: 1)");
      },
      [&] { run(selector, only, std::max(share, 1U)); });
}
