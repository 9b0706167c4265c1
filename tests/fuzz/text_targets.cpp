// Markup, the tokenizer, names, stop words, seed words, times and zones.
#include <array>
#include <equirun/read_corpus.hpp>
#include <equirun/topics.hpp>

#include "lib/base/ascii.hpp"
#include "lib/data/io/time_column.hpp"
#include "lib/data/text/dictionary.hpp"
#include "lib/data/text/markup.hpp"
#include "lib/data/text/stop_words.hpp"
#include "tests/fuzz/target.hpp"

namespace equirun::fuzz {
namespace {

using namespace std::string_view_literals;

void split_text(std::string_view text, std::span<const std::string> names) {
  // The copy has no room after it, so that reading past the end shows.
  const std::vector<char> exact(text.begin(), text.end());
  text = {exact.data(), exact.size()};
  text::Tokenizer tokenizer;
  const std::span<const text::Word> words = tokenizer.split(text);
  const std::string_view normal = tokenizer.normalized();
  for (const text::Word& word : words) {
    expect(!word.text.empty() && word.text.begin() >= normal.begin() && word.text.end() <= normal.end(),
           "a word lies in the normalised text");
    static_cast<void>(text::straddles_particle(word.text));
  }
  std::vector<text::Dictionary::Match> matches;
  text::Dictionary(names).find(normal, words, matches);

  std::string buffer;
  std::vector<text::Replacement> replaced;
  const std::size_t stripped = text::strip_markup(text, buffer, &replaced).size();
  for (const text::Replacement& each : replaced)
    expect(each.start < each.end && each.end <= text.size() && each.stripped_end <= stripped,
           "markup has a place");
}

void parse_times(std::string_view input) {
  const auto format = static_cast<io::TimeFormat>(take_choice(input, 5));
  const io::TimeZone zone(take_part(input));
  io::Warnings warnings;
  io::TimeParser parser(zone, format, warnings);
  for (std::uint64_t line = 1; !input.empty(); ++line) {
    const std::string_view value = io::take_until(input, '\n');
    static_cast<void>(zone.parse_iso(value));
    const std::int64_t time = parser.parse(value, {"times", line}).day_first;
    if (time == io::no_time) continue;
    expect(!zone.format(time).empty(), "a time can be written");
    expect(zone.start_of(static_cast<io::TimeUnit>(line % 7), time, 2) > time, "later units start later");
  }
  io::OrderEvidence all;
  all.add(parser.evidence());
  static_cast<void>(all.conclude(warnings));
}

void read_stop_list(std::string_view input) {
  io::Warnings warnings;
  text::load_stop_words(scratch_file("list", input), "", warnings);
}

/// The names are then sought in the input's second part.
void read_name_list(std::string_view input) {
  io::Warnings warnings;
  const std::vector<std::string> names = text::read_names(scratch_file("list", take_part(input)), warnings);
  split_text(input, names);
}

void read_seed_list(std::string_view input) {
  static const Corpus corpus =
      corpus_from_texts(std::array<std::string, 2>{"green tea runs", "black coffee 手機殼 電訊盈科 New York"},
                        {.stem = "english"}, {.threads = 1});
  read_seed_words(scratch_file("list", input), corpus);
}

Seeds markup_seeds() {
  return {"Don’t <b class=\"x\">RE-READ</b> www.example.org http://a.b/c?d [url=x]y[/url] [PS4] <!-- c -->",
          "Stra&szlig;e &#x4e2d;&#20013; &amp;lt; ＰＳ４ \x1b[1;31m買iPhone手機殼 한국어 e\xcc\x81 ﷺ "
          "<script>x</script>"};
}

Seeds word_list_seeds() {
  return {seed({}, {"電訊盈科\nNew  York\ntea AT&T\n", "我買電訊盈科 New\tYork, New Yorker at&t"}),
          "# mine\nThe, TEA 我們 # more\n", "# topics\ngreen, \"Tea\"; running\n手機殼 absent\n"};
}

Seeds time_seeds() {
  return {
      seed({0},
           {"UTC", "2015-02-24T11:35:52.5Z\n20150224\n2015-02\n1424806552000\n42059,5\nNA\n1,424,806,552"}),
      seed({0}, {"America/New_York",
                 "Tue, 24 Feb 2015 11:35:52 PST\nTue Feb 24 19:35:52 +0000 2015\n2015-03-08 02:30\n"
                 "February 24th, 2015 at 7:35 p.m.\n24/Feb/2015:11:35:52 -0800\n2015-11-01 01:30 EST"}),
      seed({0}, {"+08:00", "2019年2月3日 星期日 下午3時05分\n2019년 2월 3일\n01/02/24\n25.02.2024 19:35"}),
      seed({4}, {"GMT-3", "12\n-5.5"}),
  };
}

}  // namespace

Targets text_targets() {
  constexpr std::string_view of_lists = "# \"\" green tea running 手機殼 ’ ｶﾞ \xef\xbb\xbf \xff\xfe \0"sv;
  return {
      {"markup", [](std::string_view input) { split_text(input, {}); }, markup_seeds,
       "<a </a> <br/> <style> <!-- --> [quote [/img] https:// www. &# &#x &nbsp; \x1b[ ’ \xe2\x80\x8d "
       "\xef\xbc\x87 ｶﾞ ㍿ 的 \xf0\xa0\x80\x80"},
      {"stop_words", read_stop_list, word_list_seeds, of_lists},
      {"names", read_name_list, word_list_seeds, of_lists},
      {"seed_words", read_seed_list, word_list_seeds, of_lists},
      {"times", parse_times, time_seeds,
       "年 月 日 上午 오후 a.m. PM UTC CST sept +23:59 24:00 :60 9999 0000 1e11 Asia/Hong_Kong Pacific/Apia"},
  };
}

}  // namespace equirun::fuzz
