#include <algorithm>
#include <random>

#include "lib/data/text/tokenizer.hpp"
#include "lib/workloads/terms/browse/browse.hpp"
#include "tests/lib/workloads/terms/index/fixtures.hpp"

namespace equirun::test {
namespace {

using Counts = std::vector<std::uint64_t>;

std::vector<TextRange> marks_of(std::string_view query, std::string_view text) {
  std::vector<std::string> warnings;
  return terms::find_marks(text, terms::parse_query(query, warnings).wanted_phrases());
}

/// `text` with braces round each mark.
std::string marked(std::string_view query, std::string text) {
  std::size_t added = 0;
  for (const TextRange& mark : marks_of(query, text)) {
    text.insert(mark.start + added++, "{");
    text.insert(mark.end + added++, "}");
  }
  return text;
}

/// Each row holds an id, a time, a board and a text.
TermIndex index_of(const std::string& rows, const std::string& zone = "UTC") {
  const TempDir folder;
  IndexOptions options = table_options();
  options.timezone = zone;
  build_term_index(folder.write("posts.csv", std::string(table_header) + rows), folder.path("index"),
                   options);
  return TermIndex(folder.path("index"));
}

TEST_CASE("marks lie on whole words, in any case and form") {
  CHECK(marked("tea", "Tea, teapot, steam, TEA!") == "{Tea}, teapot, steam, {TEA}!");
  CHECK(marked("tea", "😀 ＴＥＡ ㍿ te\u00ada") == "😀 {ＴＥＡ} ㍿ {te\u00ada}");
  CHECK(marked("strasse office", "Straße ﬁ oﬃce") == "{Straße} ﬁ {oﬃce}");
  CHECK(marked("café", "cafe CAFE\u0301 caf&eacute; x") == "cafe {CAFE\u0301} {caf&eacute;} x");
  CHECK(marked("don't", "don’t don&#39;t don") == "{don’t} {don&#39;t} don");
  CHECK(marked("ガス", "ｶﾞｽ カス") == "{ｶﾞｽ} カス");
  CHECK(marked("한글", "\u1112\u1161\u11ab글 x") == "{\u1112\u1161\u11ab글} x");
  CHECK(marked("1 2", "a ½ b") == "a {½} b");
  CHECK(marked("tea", "\xff\xe4tea\xc3") == "\xff\xe4{tea}\xc3");
}

TEST_CASE("marks pass over markup") {
  CHECK(marked("tea", "http://tea.org/tea tea www.tea.org茶tea") ==
        "http://tea.org/tea {tea} www.tea.org茶{tea}");
  CHECK(marked("tea", "<a title='tea'>tea</a>[url=tea]tea[/url][tea]") ==
        "<a title='tea'>{tea}</a>[url=tea]{tea}[/url][{tea}]");
  CHECK(marked("tea", "<SCRIPT>tea > 1</script><!-- > tea --> tea <script>tea") ==
        "<SCRIPT>tea > 1</script><!-- > tea --> {tea} <script>{tea}");
  CHECK(marked("amp", "&amp; &amp;amp; &amp") == "&amp; &amp;{amp}; &{amp}");
}

TEST_CASE("marks cover phrases and Chinese, but not what the query rules out") {
  CHECK(marked("\"green tea\"", "green, <b>Tea</b> green leaf tea") == "{green, <b>Tea}</b> green leaf tea");
  CHECK(marked("green tea -pot", "green tea pot") == "{green} {tea} pot");
  CHECK(marked("電訊盈科", "電訊 訊盈 盈科 話電訊盈科好") == "電訊 訊盈 盈科 話{電訊盈科}好");
  CHECK(marked("車", "車站 電車 電車站 車") == "{車}站 電{車} 電{車}站 {車}");
  CHECK(marked("哈哈", "笑哈哈哈了") == "笑{哈哈哈}了");
  CHECK(marked("買iphone機", "想買iPhone機殼") == "想{買iPhone機}殼");
  CHECK(marked("", "tea") == "tea");
}

TEST_CASE("marks agree with the tokenizer on any mixture of markup and scripts") {
  const std::vector<std::string> pieces{
      "tea",    "TEA",    "ｔea",      "t&#101;a", " ",         " ",      "x",       "&",
      "&amp;",  ";",      "&lt;",      "<",        ">",         "<b>",    "[",       "]",
      "[b]",    "<!--",   "-->",       "<style>",  "</STYLE>",  "www.",   "http://", "\x1b[1m",
      "\u0301", "\u200b", "<!doctype", "<a b=c>",  "茶",        "ﬁ",      "\"",      "😀",
      "´",      "\xff",   "㈱",        "<script ", "</script>", "&nbsp;", "\n"};
  std::mt19937 random(1);
  text::Tokenizer tokenizer;
  std::size_t found = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (int piece = 0; piece < 12; ++piece) text += pieces[random() % pieces.size()];
    CAPTURE(text);
    const std::vector<TextRange> marks = marks_of("tea", text);
    REQUIRE(marks.size() == std::ranges::count(tokenizer.split(text), "tea", &text::Word::text));
    for (const auto [start, end] : marks) {
      const auto words = tokenizer.split(std::string_view(text).substr(start, end - start));
      REQUIRE((words.size() == 1 && words[0].text == "tea"));
    }
    found += marks.size();
  }
  CHECK(found > 2000);
}

TEST_CASE("pages hold every match once, in order") {
  std::string rows;
  Counts expected;
  for (std::size_t post = 0; post < 1000; ++post) {
    rows += fmt::format("{},2020-01-01,{},{}\n", post, post % 2 == 0 ? "even" : "odd",
                        post % 3 == 0 ? "hot Tea" : "coffee");
    if (post % 6 == 0) expected.push_back(post);
  }
  const TermIndex index = index_of(rows);
  PageOptions options{.filter = {.where = {{"board", {"even"}}}}, .limit = 7};
  Counts seen;
  for (; options.offset < 200; options.offset += options.limit) {
    const PostPage page = find_posts(index, "tea", options);
    CHECK(page.matches == expected.size());
    for (const MarkedPost& post : page.posts) {
      seen.push_back(post.post);
      CHECK(post.marks == std::vector<TextRange>{{4, 7}});
    }
  }
  CHECK(seen == expected);
  CHECK(find_posts(index, "", {.limit = 0}).matches == 1000);
  CHECK(find_posts(index, "", {.offset = UINT64_MAX}).posts.empty());
  CHECK(find_posts(index, "cocoa").matches == 0);
  CHECK_FAILS(QueryError, "never closed", find_posts(index, "(tea"));
}

TEST_CASE("a timeline follows the calendar of the index's zone") {
  const TermIndex index = index_of(
      "1,2021-03-27 23:59:59,a,tea\n2,2021-03-28 00:00,a,tea\n3,2021-03-28 23:59:59,a,tea\n"
      "4,2021-03-29 00:00,a,coffee\n5,,a,tea\n6,2021-03-30 12:00,b,tea\n",
      "Europe/Berlin");
  const Timeline days = post_timeline(index, "tea", {.max_buckets = 4});
  CHECK(days.unit == "day");
  CHECK(days.counts == Counts{1, 2, 0, 1});
  CHECK(index.data().zone.format(days.edges[0]) == "2021-03-27T00:00:00+01:00");
  CHECK(days.edges[2] - days.edges[1] == 23 * 3600);
  CHECK(post_timeline(index, "cocoa", {.max_buckets = 4}).edges == days.edges);
  CHECK(post_timeline(index, "", {.max_buckets = 3}).counts == Counts{3, 2});
  CHECK(post_timeline(index, "", {.max_buckets = 1}).unit == "month");

  const auto within = [&](std::string_view from, std::string_view to, const std::string& where) {
    return post_timeline(index, "", {parse_post_filter(index, from, to, {where})}).counts;
  };
  CHECK(within("2021-03-28T23:59:58", "2021-03-29T00:00:02", "board=a") == Counts{0, 1, 1, 0});
  CHECK(within("2021-03-30T11:59:59", "2030", "board=a") == Counts{0, 0});
  CHECK(within("2022", "", "board=a").empty());
}

TEST_CASE("a timeline counts as a search of its edges does, for every unit") {
  std::mt19937_64 random(2);
  for (const std::int64_t span :
       {1LL, 200LL, 9000LL, 500'000LL, 9'000'000LL, 90'000'000LL, 500'000'000LL, 2'000'000'000LL}) {
    std::vector<std::int64_t> times(3000);
    std::string rows;
    for (std::int64_t& time : times) {
      time = 1'000'000'000 + static_cast<std::int64_t>(random() % span);
      rows += fmt::format("1,{},a,tea\n", time);
    }
    const Timeline timeline = post_timeline(index_of(rows, "America/Sao_Paulo"), "tea");
    CAPTURE(span);
    REQUIRE(timeline.counts.size() <= 240);
    Counts expected(timeline.counts.size());
    for (const std::int64_t time : times)
      ++expected.at(std::ranges::upper_bound(timeline.edges, time) - timeline.edges.begin() - 1);
    CHECK(timeline.counts == expected);
  }
}

TEST_CASE("a timeline needs times") {
  const TempDir folder;
  build_term_index(folder.write("posts.txt", "green tea\n"), folder.path("index"));
  CHECK_FAILS(InputError, "needs times", post_timeline(TermIndex(folder.path("index")), ""));
}

}  // namespace
}  // namespace equirun::test
