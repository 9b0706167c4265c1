#include <algorithm>
#include <filesystem>
#include <random>
#include <set>

#include "lib/data/text/tokenizer.hpp"
#include "tests/lib/workloads/terms/index/fixtures.hpp"

namespace equirun::test {
namespace {

struct Indexing {
  TempDir folder;
  std::string path = folder.path("index");
  std::string warnings;
  HostContext context;

  TermIndex build(std::string_view posts, IndexOptions options = {}) {
    options.reading.warn = [this](const std::string& line) { warnings += line + '\n'; };
    build_term_index(folder.write("posts", posts), path, options, context);
    return TermIndex(path);
  }
  TermIndex build_table(std::string_view rows, const IndexOptions& options = table_options()) {
    return build(fmt::format("{}{}", table_header, rows), options);
  }
  IndexSummary update(std::string_view rows, const IndexOptions& options = {}) const {
    return update_term_index(path, folder.write("more", fmt::format("{}{}", table_header, rows)), path,
                             options, context);
  }
};

/// Rows with a few common words and many rare ones, Chinese, names, duplicates and empty posts.
std::string random_rows(std::size_t first, std::size_t end) {
  const std::array<std::string_view, 8> common{"the",  "a", "New York", "電訊盈科",
                                               "手機", "x", "tea",      "international"};
  std::string rows;
  for (std::size_t row = first; row < end; ++row) {
    std::minstd_rand draw(static_cast<std::uint32_t>(row * 2654435761U));
    rows +=
        fmt::format("p{},{},b{},", row,
                    row % 97 == 0 ? "" : std::to_string(1'500'000'000 + draw() % 9'999'999), draw() % 300);
    for (std::size_t words = draw() % 7; words > 0; --words) {
      rows += draw() % 2 == 0 ? std::string(common[draw() % common.size()])
                              : fmt::format("w{}", draw() % (1 + draw() % 30'000));
      rows += ' ';
    }
    rows += '\n';
  }
  return rows;
}

/// Checks tokens, totals and postings against the tokenizer and plain sets.
void check_against_tokenizer(const TermIndex& index) {
  const terms::IndexData& data = index.data();
  std::vector<std::vector<std::size_t>> holders(data.words.size());
  std::vector<std::uint64_t> counting(data.words.size());
  std::uint64_t terms = 0;
  std::size_t wrong = 0;
  text::Tokenizer tokenizer;
  for (std::size_t post = 0; post < data.collection.posts(); ++post) {
    std::vector<std::uint32_t> expected;
    std::set<std::uint32_t> counted;
    for (const text::Word& word : tokenizer.split(data.texts[post])) {
      const std::uint32_t id = data.words.find(word.text).value();
      const bool first = word.is_term && counted.insert(id).second;
      expected.push_back(id << 1 | (!word.is_term ? TOKEN_UNCOUNTED : first ? 0 : TOKEN_REPEAT));
      terms += word.is_term ? 1 : 0;
      counting[id] += first ? 1 : 0;
      if (holders[id].empty() || holders[id].back() != post) holders[id].push_back(post);
    }
    const auto without_overlap = [](std::uint32_t token) { return token & ~TOKEN_OVERLAPS; };
    if (!std::ranges::equal(data.collection.post(post), expected, {}, without_overlap)) ++wrong;
  }
  for (std::size_t word = 0; word < data.words.size(); ++word) {
    if (data.collection.word_posts[word] != counting[word] || holders[word].empty()) ++wrong;
  }
  CHECK(wrong == 0);
  CHECK(index.summary().terms == terms);

  const auto check_postings = [&](const std::vector<std::uint32_t>& words) {
    std::set<std::size_t> expected;
    for (const std::uint32_t word : words) expected.insert(holders[word].begin(), holders[word].end());
    CHECK(std::ranges::equal(posts_with(index, words), expected));
  };
  const auto size = static_cast<std::uint32_t>(data.words.size());
  for (const std::uint32_t step : {1, 2, 97, 5003}) {
    std::vector<std::uint32_t> words;
    for (std::uint32_t word = step / 2; word < size; word += step) words.push_back(word);
    check_postings(words);
  }
  for (std::uint32_t word = 0; word < size; ++word) {
    if (word % 997 == 0 || word + 1 == size || holders[word].size() > data.collection.posts() / 20)
      check_postings({word});
  }
}

TEST_CASE_FIXTURE(Indexing, "every word is a token, and every post keeps its row") {
  const TermIndex index = build(
      "The cat, a CAT and the 電訊盈科 電訊\n\n😀\nbad\xff"
      "byte <script>alert(1)</script> <b>ok\n",
      {.reading = {.format = "lines", .encoding = "utf-8"}});
  CHECK(tokens_of(index, 0) == "the cat (a) cat* and the* 電訊 +訊盈 +盈科 電訊*");
  CHECK(tokens_of(index, 1).empty());
  CHECK(tokens_of(index, 2).empty());
  CHECK(tokens_of(index, 3) == "bad byte ok");
  CHECK(index.post(2).text == "😀");
  CHECK(index.post(3).text == "bad\ufffdbyte <script>alert(1)</script> <b>ok");
  CHECK(index.post(3).id == "4");
  CHECK(index.summary().posts == 4);
  CHECK(index.summary().terms == 12);
  CHECK_FALSE(index.data().words.find("dog"));
  CHECK_CONTAINS(warnings, "line 4: bytes that are not valid utf-8, replaced");
  CHECK_FAILS(InputError, "no post 4", index.post(4));
  check_against_tokenizer(index);
}

TEST_CASE_FIXTURE(Indexing, "posts without any word make an index") {
  const TermIndex index = build("😀\n!\n");
  CHECK(index.summary().posts == 2);
  CHECK(posts_with(index, {{0}}).empty());
  CHECK_CONTAINS(warnings, "no post has a word");
}

TEST_CASE_FIXTURE(Indexing, "segments end at 65,536 posts, or once they have two million tokens") {
  const TermIndex many = build_table(random_rows(0, 66'000));
  CHECK(many.data().postings.segments() == 2);
  CHECK(many.data().postings.segment_starts[1] == 65'536);
  check_against_tokenizer(many);

  std::string line;
  for (int word = 0; word < 17'000; ++word) line += "a ";
  std::string posts;
  for (int post = 0; post < 130; ++post) posts += line + (post == 129 ? "end\n" : "\n");
  const TermIndex lengthy = build(posts);
  CHECK(lengthy.data().postings.segment_starts[1] == 128);
  CHECK(posts_with(lengthy, {{0}}).size() == 130);
  CHECK(posts_with(lengthy, {{1}}) == std::vector<std::size_t>{129});
}

TEST_CASE_FIXTURE(Indexing, "neither threads, nor memory, nor updating changes a byte") {
  IndexOptions options = table_options();
  options.reading.id_column.clear();
  options.timezone = "Asia/Hong_Kong";
  options.dictionary = folder.write("names", "new york\n電訊盈科\nunused name\n");
  options.deduplicate = true;
  context.threads = 1;
  const std::array parts{random_rows(0, 30'001), random_rows(30'001, 85'000), random_rows(85'000, 90'000)};
  const IndexSummary summary = build_table(parts[0] + parts[1] + parts[2], options).summary();
  const std::string whole = read_file(path);
  CHECK(summary.posts > 65'536);
  CHECK(summary.posts + summary.duplicates_removed == 90'000);

  context.threads = 5;
  build_table(parts[0], options);
  context.host_memory = 40 << 20;
  update(parts[1]);
  context.host_memory = 0;
  const IndexSummary updated = update(parts[2], options);
  CHECK((read_file(path) == whole));
  const auto fields = [](const IndexSummary& s) {
    return std::tie(s.posts, s.terms, s.vocabulary_size, s.duplicates_removed, s.columns, s.timezone,
                    s.first_time, s.last_time, s.file_bytes, s.text_bytes, s.digest, s.deduplicated, s.names);
  };
  CHECK((fields(updated) == fields(summary)));

  context.host_memory = 17 << 20;
  CHECK_FAILS(InputError, "of host memory, but host_memory is 17M", update(parts[2]));
  CHECK((read_file(path) == whole));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 4);
}

TEST_CASE_FIXTURE(Indexing,
                  "columns in memory give the file that a table does, and an open index can be saved") {
  const TermIndex from_table = build_table("p1,2020-01-01,food,tea\np2,,chat,green tea\n");
  const std::vector<PostColumn> first{
      {"id", {"p1"}}, {"time", {"2020-01-01"}}, {"board", {"food"}}, {"text", {"tea"}}};
  std::vector<PostColumn> second{
      {"text", {"green tea"}}, {"id", {"p2"}}, {"time", {""}}, {"board", {"chat"}}};
  build_term_index(first, path, table_options());
  update_term_index(path, second, path);
  from_table.save(folder.path("saved"));
  CHECK((read_file(path) == read_file(folder.path("saved"))));

  second[1].values.clear();
  CHECK_FAILS(InputError, "has 0 values", update_term_index(path, second, path));
  CHECK_FAILS(InputError, "has no columns", build_term_index(std::vector<PostColumn>(), path));
}

TEST_CASE_FIXTURE(Indexing, "an update refuses other settings") {
  build_table("p1,2020-01-01,food,tea\n");
  const std::string row = "p2,2020-01-02,cars,van\n";
  CHECK_FAILS(InputError, "with text_column \"text\"", update(row, {.reading = {.text_column = "board"}}));
  CHECK_FAILS(InputError, "with id_column \"id\"", update(row, {.reading = {.id_column = "board"}}));
  CHECK_FAILS(InputError, "with keep_columns \"board\"",
              update(row, {.reading = {.keep_columns = {"board", "id"}}}));
  CHECK_FAILS(InputError, "with time_column \"time\"", update(row, {.time_column = "id"}));
  CHECK_FAILS(InputError, "with timezone \"UTC\"", update(row, {.timezone = "+08:00"}));
  CHECK_FAILS(InputError, "without deduplicate", update(row, {.deduplicate = true}));
  CHECK_FAILS(InputError, "without dictionary", update(row, {.dictionary = folder.write("names", "van\n")}));
  CHECK(update(row, {.reading = {.text_column = "4"}, .timezone = "+00:00"}).posts == 2);
  CHECK(update("").posts == 2);

  const std::string json =
      folder.write("json", R"({"text": "bus", "board": " cars ", "time": 1600000000, "id": 3})");
  update_term_index(path, json, path);
  CHECK(TermIndex(path).post(2).id == "3");
  CHECK(TermIndex(path).post(2).columns[0] == "cars");
  CHECK(TermIndex(path).post(2).time == 1'600'000'000);
}

TEST_CASE_FIXTURE(
    Indexing, "a column's values are stored as written and in byte order, with a warning if two look alike") {
  const TermIndex index = build_table("1,2020,food,tea\n2,2020,cars,van\n3,2020,Food,egg\n");
  CHECK(index.data().columns[0].values[0] == "Food");
  CHECK(index.data().columns[0].codes[0] == 2);
  CHECK_CONTAINS(warnings, "look alike but are kept apart, such as \"food\" and \"Food\"");
  build_table("1,2020,food,tea\n2,2020,food.,van\n");
  CHECK_CONTAINS(warnings, "such as \"food\" and \"food.\"");
}

TEST_CASE_FIXTURE(Indexing, "posts without text are kept, with a warning") {
  CHECK(build_table("1,2020,food,tea\nTotal,2020,food,\n").summary().posts == 2);
  CHECK_CONTAINS(warnings, "line 3: posts without text, kept as empty ones: 1");
}

TEST_CASE_FIXTURE(Indexing, "a folder's posts are named by their paths") {
  folder.write("in/b.txt", "second\npost");
  folder.write("in/a/z.txt", "first");
  build_term_index(folder.path("in"), path);
  CHECK(TermIndex(path).post(0).id == "a/z.txt");
  CHECK(tokens_of(TermIndex(path), 1) == "second post");
  CHECK_FAILS(InputError, "from a folder", update_term_index(path, folder.write("lines", "third\n"), path));
}

TEST_CASE_FIXTURE(Indexing,
                  "a duplicate has the words of an earlier post, and leaves nothing but its number") {
  IndexOptions options = table_options();
  options.reading.id_column.clear();
  options.deduplicate = true;
  const TermIndex index = build_table(
      "1,2020-01-02,food,Green tea\n2,2019-01-01,spam,GREEN  tea! http://t.example\n3,,food,tea green\n"
      "4,,food,😀\n5,,food,😀\n6,,food,green tea\n7,,food,green tea a\n",
      options);
  std::string ids;
  for (std::size_t post = 0; post < index.summary().posts; ++post) ids += index.post(post).id;
  CHECK(ids == "13457");
  CHECK(index.post(4).text == "green tea a");
  CHECK(index.summary().duplicates_removed == 2);
  CHECK(index.summary().first_time == 1'577'923'200);
  CHECK(index.data().columns[0].values.size() == 1);
}

TEST_CASE_FIXTURE(Indexing, "a name is one term, and the words that it overlaps are not counted") {
  const std::string names = folder.write(
      "names", "電訊盈科\n盈科動力\n香港\nNew  York\nNEW YORK TIMES\nAT&T\niPhone手機\n.NET\n港\nx\n!!\n");
  const auto tokens = [&](std::string_view post) {
    return tokens_of(build(post, {.reading = {.format = "lines"}, .dictionary = names}), 0);
  };
  CHECK(tokens("我買電訊盈科動力") == "我買 <電訊盈科> +(買電) +(電訊) +(訊盈) +(盈科) +(科動) +動力");
  CHECK_CONTAINS(warnings, "names, line 9 and 2 more: skipped");
  CHECK(tokens("香港香港") == "<香港> (香港) <香港>* +(港香) +(香港)");
  CHECK(tokens("new\tyork, the New York Times") ==
        "<new york> (new) (york) the <new york times> (new) (york) (times)");
  CHECK(tokens("new york timeshare") == "<new york> (new) (york) timeshare");
  CHECK(tokens("renew york, new yorker, new. York") == "renew york new yorker new* york*");
  CHECK(tokens("at AT&amp;T on .net") == "at <at&t> (at) (t) on <.net> (net)");
  CHECK(tokens("買ｉPhone手機殼") == "(買) <iphone手機> (iphone) (手機) +(機殼)");

  const TermIndex index = build("york\nnew york\n", {.dictionary = names});
  const std::uint32_t york = index.data().words.find("york").value();
  CHECK(index.data().collection.word_posts[york] == 1);
  CHECK(posts_with(index, {{york}}).size() == 2);
  CHECK(index.summary().vocabulary_size == 3);
}

TEST_CASE_FIXTURE(Indexing,
                  "one plain date settles the order of day and month for the column, and for updates") {
  const std::string ambiguous = "1,01/02/2024,a,tea\n";
  constexpr std::int64_t second_of_january = 1'704'153'600;
  CHECK_FAILS(InputError,
              "line 2: the time \"01/02/2024\" may have the day or the month first; give time_format",
              build_table(ambiguous));
  CHECK_FAILS(InputError, "line 2: the time \"02/25/2024\" has the month first, but \"25/02/2024\" on line 3",
              build_table("1,02/25/2024,a,tea\n2,25/02/2024,a,tea\n"));
  CHECK(build_table(ambiguous + "2,02/25/2024,a,tea\n3,,a,tea\n").summary().first_time == second_of_january);
  CHECK_CONTAINS(warnings, "with the month first, like \"02/25/2024\" on line 3");
  CHECK_CONTAINS(warnings, "line 4: has no time");
  update(ambiguous);
  update(ambiguous, {.time_format = "dmy"});
  const TermIndex index(path);
  CHECK_FALSE(index.post(2).time);
  CHECK(index.post(3).time == second_of_january);
  CHECK(index.post(4).time == second_of_january + 30 * 86'400);
}

TEST_CASE_FIXTURE(Indexing, "input that cannot be indexed gets its reason") {
  CHECK_FAILS(InputError, "holds word counts", build("2\n3\n1\n1 1 1\n"));
  CHECK_FAILS(InputError, "has no posts", build_table(""));
  CHECK_FAILS(InputError, "time_column needs a table", build("some text\n", {.time_column = "time"}));
  CHECK_FAILS(InputError, "time_format needs time_column", build("some text\n", {.time_format = "dmy"}));
  CHECK_FAILS(InputError, "line 3: \"soon\" is not a date", build_table("1,2020,a,tea\n2,soon,a,tea\n"));
  CHECK_FAILS(
      InputError, "has \"board\" twice",
      build_table("1,,a,tea\n", {.reading = {.text_column = "text", .keep_columns = {"board", "3"}}}));
  CHECK_FAILS(InputError, "has no names", build("some text\n", {.dictionary = folder.write("names", "\n")}));
  CHECK_FAILS(InputError, "needs a regular file", build_term_index(folder.path("posts"), "/dev/null"));
  CHECK_FALSE(std::filesystem::exists(path));
}

TEST_CASE_FIXTURE(Indexing, "real posts take at most 12 bytes a term") {
  const auto check = [&](std::string_view name, const IndexOptions& options, std::uint64_t posts) {
    const std::optional<std::string> file = data_file(name);
    if (!file) return;
    const IndexSummary summary = build_term_index(*file, path, options);
    CHECK(summary.posts == posts);
    CHECK(summary.bytes_per_term() <= 12);
    check_against_tokenizer(TermIndex(path));
  };
  check(
      "posts/airline_tweets.csv.gz",
      {.reading = {.text_column = "text", .keep_columns = {"airline", "airline_sentiment", "negativereason"}},
       .time_column = "tweet_created"},
      14'640);
  check("posts/lihkg_titles.csv.gz",
        {.reading = {.text_column = "title", .keep_columns = {"cat_id", "like_count", "dislike_count"}},
         .time_column = "create_time"},
        62'904);
}

}  // namespace
}  // namespace equirun::test
