#include <numeric>
#include <set>

#include "lib/base/host_math.hpp"
#include "tests/lib/workloads/topics/fits.hpp"
#include "tests/support/files.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

/// Drawn from LDA itself, by Polya's urn: each draw adds to the weight of what was drawn.
Corpus drawn_from(const std::vector<double>& alpha, double beta, std::uint32_t words, int documents = 1000,
                  int tokens = 60) {
  std::uint64_t draws = 0;
  const auto draw = [&](std::vector<double>& urn) {
    double rest = std::accumulate(urn.begin(), urn.end(), 0.0) *
                  host::random_unit(host::random_bits(1, 0, draws++).word[0]);
    std::uint32_t index = 0;
    while (index + 1 < urn.size() && (rest -= urn[index]) > 0) ++index;
    ++urn[index];
    return index;
  };
  std::vector topic_urns(alpha.size(), std::vector(words, beta));
  Corpus corpus{.vocabulary_size = words};
  for (int document = 0; document < documents; ++document) {
    std::vector<double> urn = alpha;
    std::vector<std::uint32_t> counts(words);
    for (int token = 0; token < tokens; ++token) ++counts[draw(topic_urns[draw(urn)])];
    append_document(corpus, counts);
  }
  return corpus;
}

}  // namespace

TEST_CASE("learning finds the priors that a corpus was drawn with") {
  const std::vector<double> alpha{0.05, 0.15, 0.3, 0.9};
  const TopicModel model = fit_topics(TopicEngine::reference(), drawn_from(alpha, 0.05, 800),
                                      {.method = cvb0,
                                       .topics = 4,
                                       .beta = 0.01,
                                       .learn_alpha = true,
                                       .learn_beta = true,
                                       .iterations = 150})
                               .model;
  std::vector<double> found = model.alpha;
  std::ranges::sort(found);
  for (std::size_t topic = 0; topic < 4; ++topic)
    CHECK(found[topic] / alpha[topic] == doctest::Approx(1).epsilon(0.15));
  // Means alone cannot tell a word that is surely in one topic from one that is a little in several.
  CHECK((model.beta > 0.04 && model.beta < 0.1));
}

TEST_CASE(
    "a learnt alpha is within a factor of two for five-word texts and for long ones, and fits no worse") {
  Device device("cpu", {.cache_directory = ""});
  for (const auto& [alpha, documents, tokens] : {std::tuple(0.1, 1500, 5), std::tuple(0.02, 3000, 6),
                                                 std::tuple(0.02, 600, 100), std::tuple(0.6, 600, 100)}) {
    CAPTURE(alpha);
    const Corpus corpus = drawn_from(std::vector(17, alpha), 0.03, 400, documents, tokens);
    const TopicFit learnt = fit_topics(device, corpus, {.topics = 17, .learn_alpha = true, .holdout = 0.1});
    const double found = std::accumulate(learnt.model.alpha.begin(), learnt.model.alpha.end(), 0.0) / 17;
    CHECK((learnt.converged && found > alpha / 2 && found < 2 * alpha));
    CHECK(*learnt.model.training.perplexity <
          1.01 * *fit_topics(device, corpus, {.topics = 17, .alpha = 0.1, .holdout = 0.1})
                      .model.training.perplexity);
  }
}

TEST_CASE("nine short documents give their two topics, from any seed, and with learnt priors") {
  const std::vector<std::string> texts{"dog cat vet",         "dog puppy leash walk vet",
                                       "cat kitten vet milk", "puppy kitten dog cat",
                                       "leash walk milk",     "bank loan",
                                       "loan rate",           "bank rate loan",
                                       "bank rate fee"};
  const Corpus corpus = corpus_from_texts(texts);
  Device device("cpu", {.cache_directory = ""});
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const bool learns = seed % 2 == 1;
    const TopicFit fit =
        fit_topics(device, corpus, {.topics = 2, .learn_alpha = learns, .learn_beta = learns, .seed = seed});
    const Matrix shares = normalize_rows(fit.doc_topic);
    const std::size_t pets = top_topic(shares, 0);
    for (std::size_t document = 0; document < 9; ++document)
      REQUIRE(shares.row(document)[document < 5 ? pets : 1 - pets] > 0.9);
    CHECK(fit.distinct_topics == 2);
  }
}

TEST_CASE("on short texts, the default fits as cvb0 does, with topics as diverse") {
  const Corpus corpus = drawn_from(std::vector(17, 0.1), 0.1, 1500, 1500, 6);
  Device device("cpu", {.cache_directory = ""});
  const TopicModel usual = fit_topics(device, corpus, {.topics = 17, .holdout = 0.1}).model;
  const TopicModel stored = fit_topics(device, corpus, {.method = cvb0, .topics = 17, .holdout = 0.1}).model;
  CHECK(*usual.training.perplexity < 1.02 * *stored.training.perplexity);
  CHECK(mean_quality(summarize(usual, 0)).diversity > 0.9 * mean_quality(summarize(stored, 0)).diversity);

  // There alpha matters most, and so is learnt unless it is given.
  CHECK(std::ranges::min(usual.alpha) < std::ranges::max(usual.alpha));
  CHECK_FALSE(topics::Problem(corpus, {.topics = 17, .alpha = 0.1}).options().learn_alpha);
  CHECK_FALSE(topics::Problem(planted_corpus(), {.topics = 17}).options().learn_alpha);

  // Too few to show any topics, which must not raise the prior until they merge.
  const Corpus few = drawn_from(std::vector(17, 0.3), 1, 200, 30, 7);
  CHECK(fit_topics(device, few, {.topics = 3, .learn_alpha = true, .learn_beta = true}).distinct_topics == 3);
}

TEST_CASE("titles are annealed, and fit better for it") {
  const Corpus titles = drawn_from(std::vector(17, 0.03), 0.03, 3000, 4000, 4);
  Device device("cpu", {.cache_directory = ""});
  const TopicFit usual = fit_topics(device, titles, {.topics = 17, .holdout = 0.1});
  const TopicFit plain = fit_topics(device, titles, {.topics = 17, .holdout = 0.1, .anneal = 0});
  CHECK((usual.converged && usual.distinct_topics == 17));
  CHECK(*usual.model.training.perplexity < 0.99 * *plain.model.training.perplexity);

  // Where the themes are faint, a learnt alpha must not rise with the annealing until they merge.
  CHECK(fit_topics(device, drawn_from(std::vector(17, 0.2), 0.03, 4000, 1000, 12), {.topics = 17})
            .distinct_topics == 17);

  for (const TopicOptions& other : std::vector<TopicOptions>{
           {.topics = 100}, {.topics = 17, .iterations = 50}, {.method = cvb0, .topics = 17}})
    CHECK(topics::Problem(titles, other).options().anneal == 0);
  CHECK_FAILS(InputError, "anneal is for",
              fit_topics(device, titles, {.method = cvb0, .topics = 17, .anneal = 5}));
  check_everywhere(small_corpus(), {.topics = 17, .iterations = 3, .anneal = 2});
  check_everywhere(small_corpus(), {.topics = 17, .iterations = 3, .momentum = 0, .anneal = 5});
}

TEST_CASE("the default prior never totals more than two mean documents") {
  const Corpus titles = drawn_from(std::vector(17, 0.03), 0.03, 300, 600, 3);
  Device device("cpu", {.cache_directory = ""});
  const std::vector<double> alpha = fit_topics(device, titles, {.topics = 400}).model.alpha;
  CHECK(std::accumulate(alpha.begin(), alpha.end(), 0.0) < 6.01);
}

TEST_CASE("a summary says which topics are empty or copies") {
  // Topic 1 copies topic 0, and topic 3 is its prior alone.
  TopicModel model{
      .alpha = {1, 1, 1, 1}, .beta = 0.01, .word_topic = Matrix(30, 4), .training = {.documents = 9}};
  for (std::size_t word = 0; word < 30; ++word) {
    const auto rank = static_cast<float>(word + 1);
    std::ranges::copy(std::array{rank, 2 * rank, 31 - rank, 0.01F}, model.word_topic.row(word).begin());
  }
  const std::vector<TopicSummary> topics = summarize(model, 3);
  CHECK((topics[0].filled() && topics[1].copy_of == 0 && topics[2].filled() && topics[3].empty));
  for (const char* part : {"(a copy of topic 0)", "(empty)", "fills only 2 of the 4"})
    CHECK_CONTAINS(describe(model).text.marked(), part);
}

TEST_CASE("a small update keeps the coherence that the whole corpus gave, and a large one measures it anew") {
  const Context engine = Context::reference();
  const Corpus few =
      synthetic_corpus({.documents = 4, .words = 200, .least_tokens = 5, .most_tokens = 9, .topics = 3});
  const Corpus many =
      synthetic_corpus({.documents = 90, .words = 200, .least_tokens = 20, .most_tokens = 40, .topics = 3});
  const TopicModel large = fit_topics(engine, many, {.topics = 3}).model;
  CHECK(update_topics(engine, large, few).model.coherence == large.coherence);
  const TopicModel grown = update_topics(engine, fit_topics(engine, few, {.topics = 3}).model, many).model;
  CHECK(grown.coherence == topic_coherence(grown, many));
}

TEST_CASE("a corpus that cannot fill its topics gets a warning") {
  std::string warning;
  Context context = TopicEngine::reference();
  context.warn = [&](const std::string& line) { warning = line; };
  const Corpus books =
      synthetic_corpus({.documents = 3, .words = 60, .least_tokens = 700, .most_tokens = 700, .topics = 3});
  CHECK(fit_topics(context, books, {.topics = 3}).distinct_topics == 3);
  CHECK(warning.empty());
  CHECK(fit_topics(context, books, {.topics = 6}).distinct_topics == 3);
  CHECK_CONTAINS(warning, "3 documents cannot fill 6 topics");

  const Corpus two_words = corpus_from_texts(std::vector<std::string>(40, "tea tea tea milk"));
  CHECK(fit_topics(context, two_words, {.topics = 4, .alpha = 10}).distinct_topics == 1);
  CHECK_CONTAINS(warning, "fills only 1 of the 4 topics");
}

TEST_CASE("a few long documents do not crowd out the others, and each seed clusters other documents") {
  Corpus corpus =
      synthetic_corpus({.documents = 60, .words = 200, .least_tokens = 5, .most_tokens = 20, .topics = 6});
  for (const std::size_t document : {0, 1}) corpus.pairs[corpus.offsets[document]].count = 1'000'000;
  std::set<std::vector<std::vector<std::size_t>>> starts;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto clusters = topics::cluster_sample({corpus, {.topics = 8, .seed = seed}});
    CHECK(std::set(clusters.begin(), clusters.end()).size() == 8);
    starts.insert(clusters);
  }
  CHECK(starts.size() == 5);
}

TEST_CASE("the start keeps long documents apart, and merges short ones") {
  // The first two are the most alike, but hold nearly all the tokens.
  Corpus corpus{.vocabulary_size = 16};
  for (std::size_t document = 0; document < 10; ++document) {
    std::vector<std::uint32_t> counts(16);
    if (document < 2) {
      std::fill_n(&counts[4 * document], 12, 500);
    } else {
      counts[(document + 10) % 16] = 5;  // One of the words that only one of them has.
    }
    append_document(corpus, counts);
  }
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    for (const std::vector<std::size_t>& cluster :
         topics::cluster_sample({corpus, {.topics = 3, .seed = seed}}))
      CHECK(std::ranges::count_if(cluster, [](std::size_t document) { return document < 2; }) < 2);
  }
}

TEST_CASE("with learned priors, every device matches the reference") {
  for (const TopicMethod method : {lda, cvb0}) {
    const TopicModel model = check_everywhere(planted_corpus(), {.method = method,
                                                                 .topics = 17,
                                                                 .alpha = 1,
                                                                 .beta = 1,
                                                                 .learn_alpha = true,
                                                                 .learn_beta = true,
                                                                 .holdout = 0.1,
                                                                 .iterations = 12})
                                 .model;
    CHECK(std::ranges::min(model.alpha) < std::ranges::max(model.alpha));
    CHECK(model.beta != 1);
  }
}

TEST_CASE("seed words put each topic in its place, in any order") {
  const TopicFit free = fit_topics(TopicEngine::reference(), planted_corpus(), {.topics = 3});
  const std::vector<TopicSummary> summaries = summarize(free.model, 2);
  std::vector<std::size_t> kinds{0, 1, 2};
  do {
    TopicOptions options{.topics = 3};
    for (const std::size_t kind : {kinds[0], kinds[1]})
      options.seed_words.push_back(summaries[top_topic(free.doc_topic, kind)].words);
    const TopicFit fit = fit_topics(TopicEngine::reference(), planted_corpus(), options);
    for (std::size_t topic = 0; topic < 3; ++topic) CHECK(top_topic(fit.doc_topic, kinds[topic]) == topic);
  } while (std::next_permutation(kinds.begin(), kinds.end()));

  check_everywhere(small_corpus(),
                   {.topics = 17, .seed_words = {{"5", "6"}, {}, {"6"}}, .seed_weight = 2, .iterations = 3});
  CHECK_FAILS(InputError, "not in the vocabulary",
              fit_topics(TopicEngine::reference(), planted_corpus(), {.topics = 3, .seed_words = {{"tea"}}}));
  CHECK_FAILS(
      InputError, "words for 2 topics",
      fit_topics(TopicEngine::reference(), planted_corpus(), {.topics = 1, .seed_words = {{"1"}, {"2"}}}));
}

TEST_CASE("seed words are read as the corpus's text was") {
  const TempDir folder;
  const Corpus corpus{.vocabulary_size = 5,
                      .words = {"elect", "prime_minist", "goal", "C++", "match"},
                      .filter = {.stemmer = "english"}};
  std::string warning;
  const auto read = [&](const std::string& text) {
    return read_seed_words(folder.write("seeds", text), corpus,
                           [&](const std::string& line) { warning = line; });
  };
  CHECK(read("# politics\r\nElections, Prime_Minister\r\n\r\nGOALS; matches zebra\tC++\r\n") ==
        std::vector<std::vector<std::string>>{{"elect", "prime_minist"}, {"goal", "match", "C++"}});
  CHECK_CONTAINS(warning, "zebra");
  CHECK_FAILS(InputError, "zebra", read("goal\nzebra\n"));
  CHECK_FAILS(InputError, "has no seed words", read("# nothing\n"));
}

TEST_CASE("coherence is the mean NPMI of the top words' pairs, and diversity their share in no other topic") {
  // Words 0 and 1 are never apart, and word 2 meets them in one of four documents.
  const Corpus corpus{.offsets = {0, 2, 5, 6, 7},
                      .pairs = {{0, 1}, {1, 5}, {0, 1}, {1, 1}, {2, 1}, {2, 3}, {2, 1}},
                      .vocabulary_size = 3};
  const double apart = std::log(0.25 / (0.5 * 0.75)) / -std::log(0.25);
  CHECK(topic_coherence({.word_topic = Matrix(3, 1, {3, 2, 1})}, corpus).at(0) ==
        doctest::Approx((1 + 2 * apart) / 3));
  const Corpus never{.offsets = {0, 1, 2}, .pairs = {{0, 1}, {1, 1}}, .vocabulary_size = 2};
  CHECK(topic_coherence({.word_topic = Matrix(2, 1, {1, 1})}, never).at(0) == -1);

  // Topic 0 likes words 0 to 24, and topic 1 words 20 to 44.
  TopicModel model{.word_topic = Matrix(50, 2)};
  for (std::size_t word = 0; word < 50; ++word) {
    model.word_topic.row(word)[0] = word < 25 ? 2 : 1;
    model.word_topic.row(word)[1] = word >= 20 && word < 45 ? 2 : 1;
  }
  CHECK(mean_quality(summarize(model, 3)).diversity == doctest::Approx(0.8));
}

TEST_CASE(
    "of several numbers of topics the best is kept, fitted to all the tokens unless some are held out") {
  const TopicEngine engine = TopicEngine::reference();
  const TopicFit chosen = choose_topics(engine, planted_corpus(), {}, {1, 3, 2});
  REQUIRE(chosen.compared.size() == 3);
  CHECK(chosen.compared[1].perplexity < chosen.compared[2].perplexity);
  CHECK(chosen.model.training.digest ==
        fit_topics(engine, planted_corpus(), {.topics = 3}).model.training.digest);

  const TopicFit coherent =
      choose_topics(engine, planted_corpus(), {.holdout = 0.2}, {1, 3, 2}, TopicCriterion::coherence);
  const TopicCandidate best = std::ranges::max(coherent.compared, {}, &TopicCandidate::coherence);
  CHECK(coherent.model.topics() == best.topics);
  CHECK(coherent.model.training.perplexity == best.perplexity);
  CHECK_FAILS(InputError, "has 3 twice", choose_topics(engine, planted_corpus(), {}, {3, 3}));
  CHECK_FAILS(InputError, "checkpoint",
              choose_topics(engine, planted_corpus(), {.checkpoint = "state"}, {2, 3}));
}

TEST_CASE("a number of topics that the corpus cannot fill is not chosen, and PLSA chooses by coherence") {
  const Context engine = Context::reference();
  const Corpus books =
      synthetic_corpus({.documents = 3, .words = 600, .least_tokens = 700, .most_tokens = 700, .topics = 3});
  for (const TopicCriterion criterion : {TopicCriterion::perplexity, TopicCriterion::coherence}) {
    CHECK(choose_topics(engine, books, {}, {12, 3, 6}, criterion).model.topics() == 3);
    CHECK(choose_topics(engine, books, {}, {12, 6}, criterion).model.topics() == 6);
  }
  const TopicFit fit = choose_topics(engine, planted_corpus(), {.method = plsa}, {1, 3, 8});
  CHECK(fit.model.topics() == std::ranges::max(fit.compared, {}, &TopicCandidate::coherence).topics);
}
