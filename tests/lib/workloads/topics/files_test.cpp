#include <equirun/error.hpp>
#include <equirun/topic_model.hpp>
#include <filesystem>

#include "lib/data/store/output_file.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "lib/report/csv.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/files.hpp"

using namespace equirun;

namespace {

TopicModel small_model() {
  TopicModel model{.method = TopicMethod::lda_stream,
                   .alpha = {0.1, 0.1},
                   .beta = 0.25,
                   .word_topic = Matrix(3, 2),
                   .words = {"tea", "=café", "a,\"b\""},
                   .first_word_id = 1,
                   .filter = {{"and", "the"}, 2, 0.7},
                   .training = {4, 5, std::uint64_t{1} << 33, 0, UINT64_MAX, 30, 0.1, 2.5, 2.75, "0123abcd"}};
  const std::vector<float> weights{2, 0.25, 1, 0.25, 1, 0.5};
  std::copy(weights.begin(), weights.end(), model.word_topic.values().begin());
  return model;
}

/// With all that format version 2 adds.
TopicModel rich_model() {
  TopicModel model = small_model();
  model.method = TopicMethod::plsa_dense;
  model.double_precision = model.filter.images = true;
  model.alpha = {0.1, 0.7};
  model.filter.stemmer = "english";
  model.filter.phrases = {"green_tea"};
  model.filter.common_words = {"cup"};
  model.training.updates = 3;
  model.coherence = {-0.25, 0.3};
  return model;
}

void check_same(const TopicModel& found, const TopicModel& expected) {
  const auto fields = [](const TopicModel& m) {
    const TopicTraining& t = m.training;
    return std::tie(m.method, m.alpha, m.beta, m.word_topic, m.words, m.first_word_id, m.filter.stop_words,
                    m.filter.min_df, m.filter.max_df, t.documents, t.pairs, t.tokens, t.seed, t.iterations,
                    t.holdout, t.training_perplexity, t.perplexity, t.digest, m.double_precision,
                    m.filter.images, m.filter.stemmer, m.filter.phrases, m.filter.common_words, t.updates,
                    m.coherence);
  };
  CHECK((fields(found) == fields(expected)));
}

}  // namespace

TEST_CASE("a model reads back whole") {
  const test::TempDir folder;
  save_topic_model(rich_model(), folder.path("model"));
  check_same(load_topic_model(folder.path("model")), rich_model());
}

TEST_CASE("models stored in each format version open whole") {
  check_same(load_topic_model(EQUIRUN_STORED_DIR "/topic_model_v1.safetensors"), small_model());
  check_same(load_topic_model(EQUIRUN_STORED_DIR "/topic_model_v2.safetensors"), rich_model());
}

TEST_CASE("any altered byte, any cut, another kind and a newer version are refused") {
  const test::TempDir folder;
  save_topic_model(small_model(), folder.path("model"));
  const std::string whole = test::read_file(folder.path("model"));
  for (std::size_t index = 0; index < whole.size(); ++index) {
    CAPTURE(index);
    std::string altered = whole;
    altered[index] ^= 1;
    REQUIRE_THROWS_AS(load_topic_model(folder.write("bad", altered)), InputError);
    REQUIRE_THROWS_AS(load_topic_model(folder.write("bad", whole.substr(0, index))), InputError);
  }
  store::write_tensors(folder.path("newer"), {"equirun topic model", 3}, {});
  CHECK_FAILS(InputError, "format version 3", load_topic_model(folder.path("newer")));
  store::write_tensors(folder.path("other"), {"something else", 1}, {});
  CHECK_FAILS(InputError, "something else", load_topic_model(folder.path("other")));
  CHECK_FAILS(InputError, "cannot read", load_topic_model(folder.path("absent")));
}

TEST_CASE("summaries rank words, with ties to the earlier") {
  const std::vector<TopicSummary> topics = summarize(small_model(), 2);
  CHECK(topics[0].words == std::vector<std::string>{"tea", "=café"});
  CHECK(topics[0].probabilities == std::vector{0.5F, 0.25F});
  CHECK(topics[1].words == std::vector<std::string>{"a,\"b\"", "tea"});
  CHECK(topics[1].share == doctest::Approx(0.25 / 3.5));
  CHECK(TopicModel{.words = {"tea", ""}, .first_word_id = 1}.word_name(1) == "2");
  CHECK(summarize(small_model(), 99)[0].words.size() == 3);
}

TEST_CASE("CSV keeps users' text as text") {
  const test::TempDir folder;
  write_topic_words(small_model(), folder.path("words.csv"));
  CHECK(test::read_file(folder.path("words.csv")) ==
        "word,topic_0,topic_1\ntea,0.5,0.25\n'=café,0.25,0.25\n\"a,\"\"b\"\"\",0.25,0.5\n");
  CHECK(report::csv_cell("-1.5") == "-1.5");
  CHECK(report::csv_cell("-1+2") == "'-1+2");
  CHECK(report::csv_cell("@a\nb") == "\"'@a\nb\"");
}

TEST_CASE("an output replaces the old file only when committed, through a link, and keeps its permissions") {
  namespace fs = std::filesystem;
  const test::TempDir folder;
  const std::string path = folder.write("out", "old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, folder.path("link"));
  store::OutputFile(path).write("abandoned");
  CHECK(test::read_file(path) == "old");

  store::OutputFile file(folder.path("link"));
  file.write("new");
  file.commit();
  CHECK(test::read_file(path) == "new");
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 2);
  CHECK_FAILS(InputError, "No such file or directory",
              store::OutputFile::check_writable(folder.path("no/such")));
  CHECK_FAILS(InputError, "Is a directory", store::OutputFile::check_writable(folder.path()));
}
