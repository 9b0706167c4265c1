#include "lib/workloads/topics/problem.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "lib/base/diagnostics.hpp"
#include "lib/base/host_memory.hpp"
#include "lib/base/parallel.hpp"
#include "lib/compute/distributed/communicator.hpp"
#include "lib/data/corpus/windows.hpp"

namespace equirun::topics {

namespace {

// Keeps an unseen word's perplexity finite, and a product of two floors and 1 / tokens a normal float.
constexpr double plsa_floor = 0x1p-30;

// cvb and cvb0 sum a document's pairs sequentially in floats, which can drift by 1% over this many.
constexpr std::size_t most_visited_pairs = 1 << 20;

// Up to here, visiting every topic with vector instructions is about as quick as gathering a few.
constexpr std::size_t most_topics_without_sets = 320;

constexpr double short_text = 64;  // In tokens.

// Fewer say too little for a default to depend on them.
constexpr std::size_t many_documents = 500;

// Ranks may be used to save memory, so each holds at most this much of the other ranks' rows at a time.
constexpr std::uint64_t rank_piece_bytes = 4 << 20;

std::vector<std::vector<std::uint32_t>> find_seeds(const Corpus& corpus, const TopicOptions& options) {
  constexpr std::uint32_t missing = UINT32_MAX;
  std::unordered_map<std::string, std::uint32_t> index;
  for (const std::vector<std::string>& words : options.seed_words) {
    for (const std::string& word : words) index.emplace(word, missing);
  }
  for (std::uint32_t word = 0; word < corpus.vocabulary_size && !index.empty(); ++word) {
    const auto found = index.find(corpus.word_name(word));
    if (found != index.end()) found->second = word;
  }
  std::vector<std::vector<std::uint32_t>> seeds(options.seed_words.size());
  for (std::size_t topic = 0; topic < seeds.size(); ++topic) {
    for (const std::string& word : options.seed_words[topic]) {
      require(index[word] != missing, "the seed word {} is not in the vocabulary", io::excerpt(word));
      if (std::ranges::count(seeds[topic], index[word]) == 0) seeds[topic].push_back(index[word]);
    }
  }
  return seeds;
}

}  // namespace

void for_each_document(const Corpus& corpus, unsigned threads,
                       const std::function<void(std::size_t document, unsigned worker)>& visit) {
  corpus::for_each_window(corpus.offsets, corpus.pairs, [&](std::size_t first, std::size_t end) {
    constexpr std::size_t run = 256;
    parallel_for(divide_up(end - first, run), threads, [&](std::size_t index, unsigned worker) {
      const std::size_t start = first + index * run;
      for (std::size_t document = start; document < std::min(start + run, end); ++document)
        visit(document, worker);
    });
  });
}

Problem::Problem(const Corpus& corpus, TopicOptions options, Goal goal, const TopicModel* model,
                 const Context& context)
    : corpus_(corpus),
      options_(std::move(options)),
      goal_(goal),
      model_(model),
      context_(context),
      ranks_(context.ranks()) {
  if (model_ != nullptr) adopt_model();
  options_.validate();
  require(topics() > 0, OPTION("topics") " is required, since there is no {} checkpoint to take it from",
          workload_name(options_.method));
  corpus.validate(context_.threads);
  options_.active_sets =
      options_.active_sets.value_or(has_active_sets(options_) && topics() > most_topics_without_sets);
  if (collapsed() || goal_ == Goal::infer) options_.momentum = 0;
  for (std::size_t document = 0; collapsed() && words() > most_visited_pairs && document < documents();
       ++document) {
    const std::size_t length = corpus.document(document).size();
    require(length <= most_visited_pairs,
            "document {} has {} distinct words, and " OPTION(
                "method") " {} takes up to {}; split it, or use " OPTION("method=stream"),
            document + 1, length, method_name(options_.method), most_visited_pairs);
  }
  seeds_ = find_seeds(corpus, options_);
  piece_rows_ = agree_on_piece_rows();
  require_memory(0);
  split_tokens();
  count_lengths();
  if (model_ == nullptr) choose_priors();
  if (!options_.anneal) options_.anneal = annealing_pays() ? 60 : 0;
  if (active()) size_active_sets();
  if (goal_ != Goal::infer) count_words();
  if (goal_ == Goal::update || !seeds_.empty()) fill_pseudo_counts();
  steps_ = choose_steps();
}

void Problem::adopt_model() {
  options_.method = model_->method;
  options_.topics = narrow<std::uint32_t>(model_->topics());
  options_.double_precision = model_->double_precision;
  priors_ = {model_->alpha, model_->beta};
  if (goal_ == Goal::update) return;
  // With the word table frozen, all the methods of LDA are equivalent, and so are those of PLSA.
  options_.method = corrected() ? TopicMethod::lda_stream : TopicMethod::plsa_sparse;
  options_.learn_alpha = options_.learn_beta = false;
  options_.seed_words.clear();
}

double Problem::mean_length() const {
  return static_cast<double>(tokens(Part::training)) /
         static_cast<double>(std::max<std::size_t>(filled_documents(), 1));
}

void Problem::choose_priors() {
  priors_ = {std::vector(topics(), plsa_floor), plsa_floor};
  if (!corrected()) return;
  // A larger total would drown a title's few words.
  const double usual = std::min(default_alpha(options_.topics), 2 * mean_length() / options_.topics);
  priors_ = {std::vector(topics(), options_.alpha.value_or(usual)),
             options_.beta.value_or(default_beta(options_.topics))};
  // With short texts or many topics, the prior weighs as much as the tokens, and no one value suits every corpus.
  const bool weighty = mean_length() < short_text || topics() > 160;
  options_.learn_alpha |= !options_.alpha && weighty && filled_documents() >= many_documents;
}

/// Long documents gain nothing. Topics of few tokens would empty, and a run that ends within it is left blurred.
bool Problem::annealing_pays() const {
  return goal_ == Goal::fit && options_.method == TopicMethod::lda_stream && mean_length() < short_text &&
         filled_documents() >= many_documents && tokens(Part::training) >= 500 * topics() &&
         options_.iterations.value_or(options_.max_iterations) >= 80;
}

void Problem::split_tokens() {
  held_out_per_million_ = static_cast<std::uint64_t>(std::llround(options_.holdout * million));
  token_offsets_.resize(documents() + 1);
  for_each_document(corpus_, context_.threads, [&](std::size_t document, unsigned /*worker*/) {
    for (const Pair pair : corpus_.document(document)) token_offsets_[document + 1] += pair.count;
  });
  std::partial_sum(token_offsets_.begin(), token_offsets_.end(), token_offsets_.begin());
  if (held_out_per_million_ == 0) return;
  require(tokens(Part::held_out) > 0, OPTION("holdout") " {} withholds none of the {} tokens",
          options_.holdout, token_offsets_.back());

  pair_offsets_.fill(std::vector<std::uint64_t>(documents() + 1));
  for_each_document(corpus_, context_.threads, [&](std::size_t document, unsigned /*worker*/) {
    for (const Part part : {Part::training, Part::held_out}) {
      std::uint64_t& length = pair_offsets_[static_cast<std::size_t>(part)][document + 1];
      for_each_pair(part, document, [&](auto, auto) { ++length; });
    }
  });
  for (auto& offsets : pair_offsets_) std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
}

void Problem::count_lengths() {
  // Most documents are short, and an array is quicker for those than a tree.
  std::vector<LengthClass> shorter(std::min<std::uint64_t>(tokens(Part::training) + 1, 1 << 14));
  std::map<std::uint64_t, LengthClass> longer;
  for (std::size_t document = 0; document < documents(); ++document) {
    const std::uint64_t length = tokens(Part::training, document);
    LengthClass& own = length < shorter.size() ? shorter[length] : longer[length];
    own = {length, own.documents + 1, own.held_out_tokens + tokens(Part::held_out, document)};
  }
  std::ranges::copy_if(shorter, std::back_inserter(lengths_), &LengthClass::documents);
  for (const auto& [length, own] : longer) lengths_.push_back(own);
}

/// Two slots for each pair, up to 64; then one for every four pairs, up to 1,024.
void Problem::size_active_sets() {
  vector_offsets_.resize(documents() + 1);
  for (std::size_t document = 0; document < documents(); ++document) {
    const std::size_t length = pairs(Part::training, document);
    const std::size_t slots =
        std::clamp<std::size_t>(length / 4, std::min<std::size_t>(2 * length, 64), 1024);
    vector_offsets_[document + 1] =
        vector_offsets_[document] + std::min(divide_up(slots, vector_slots), topics() / vector_slots);
  }
}

unsigned Problem::choose_steps() const {
  if (options_.method != TopicMethod::lda_stream) return 0;
  if (goal_ == Goal::infer || active()) return 3;
  // One step is enough where a pair's share is a small part of both its document's and its word's counts.
  const std::uint64_t own = tokens(Part::training);
  const double all = static_cast<double>(own) + pseudo_count_total_;
  const bool large =
      own >= 64 * filled_documents() && all >= 0x1p17 && 2 * all >= static_cast<double>(words() * topics());
  return large ? 1 : 3;
}

void Problem::fill_pseudo_counts() {
  pseudo_counts_ = Matrix(words(), topics());
  if (model_ != nullptr) {
    const auto beta = static_cast<float>(priors_.beta);
    std::ranges::transform(model_->word_topic.values(), pseudo_counts_.values().begin(),
                           [&](float weight) { return std::max(weight - beta, 0.0F); });
  }
  for (std::size_t topic = 0; topic < seeds_.size(); ++topic) {
    for (const std::uint32_t word : seeds_[topic])
      pseudo_counts_.row(word)[topic] +=
          static_cast<float>(options_.seed_weight * static_cast<double>(word_counts_[word]));
  }
  pseudo_count_total_ = std::accumulate(pseudo_counts_.values().begin(), pseudo_counts_.values().end(), 0.0);
  require(pseudo_count_total_ + static_cast<double>(tokens(Part::training)) <= Corpus::max_tokens,
          "the model would hold more tokens than the limit of {}", Corpus::max_tokens);
}

void Problem::count_words() {
  const unsigned workers = std::min(thread_count(context_.threads), 8U);
  std::vector<std::vector<std::uint64_t>> counts(workers, std::vector<std::uint64_t>(words()));
  for_each_document(corpus_, workers, [&](std::size_t document, unsigned worker) {
    for_each_pair(Part::training, document, [&](auto word, auto count) { counts[worker][word] += count; });
  });
  word_counts_ = corpus::add_up(std::move(counts));
}

std::uint64_t Problem::memory_limit() const {
  return context_.host_memory != 0 ? context_.host_memory : installed_memory_bytes() / world().neighbours();
}

std::uint64_t Problem::doc_topic_bytes() const {
  if (!active()) return documents() * topics() * sizeof(float);
  // A bound, since it is needed before the sets have their sizes.
  const std::uint64_t pairs = corpus_.pairs.size();
  const std::uint64_t slots = std::min(2 * pairs, pairs / 4 + 64 * documents()) + vector_slots * documents();
  return slots * (sizeof(float) + sizeof(std::uint16_t));
}

bool Problem::result_on_disk() const {
  return doc_topic_bytes() > (ranks_.count() > 1 ? rank_piece_bytes : memory_limit() / 4);
}

std::size_t Problem::agree_on_piece_rows() const {
  const std::uint64_t bytes =
      std::min<std::uint64_t>(memory_limit() / 128, ranks_.count() > 1 ? rank_piece_bytes : 32 << 20);
  return std::max<std::size_t>(std::ranges::min(world().gather(bytes)) / (topics() * sizeof(double)), 1);
}

std::uint64_t Problem::own_memory() const {
  const std::size_t word_tables =
      1 + (model_ != nullptr ? 1 : 0) + (goal_ == Goal::update || !seeds_.empty() ? 1 : 0);
  return (corpus_.pairs.on_disk() ? 0 : corpus_.pairs.size() * sizeof(Pair)) +
         documents() * sizeof(std::uint64_t) * ((options_.holdout == 0 ? 2 : 4) + (active() ? 3 : 0)) +
         (result_on_disk() ? 0 : doc_topic_bytes()) + word_tables * words() * topics() * sizeof(float) +
         2 * piece_rows() * topics() * sizeof(double);
}

void Problem::require_memory(std::uint64_t working_bytes) const {
  const std::uint64_t needed = own_memory() + working_bytes;
  require_host_memory(needed, context_.host_memory);
  require(needed <= memory_limit(),
          "a rank needs {}M of memory, and each of the {} on this host has {}M; start fewer, or set " OPTION(
              "host_memory"),
          divide_up(needed, 1 << 20), world().neighbours(), memory_limit() >> 20);
}

}  // namespace equirun::topics
