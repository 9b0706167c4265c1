#include <doctest/doctest.h>

#include <algorithm>

#include "lib/data/text/dictionary.hpp"
#include "lib/data/text/lexicon.hpp"
#include "lib/data/text/stop_words.hpp"
#include "lib/data/text/tokenizer.hpp"
#include "tests/lib/data/io/messages.hpp"

namespace equirun::test {
namespace {

/// The words of `text`; those that are not terms are in parentheses.
std::string words(std::string_view text) {
  text::Tokenizer tokenizer;
  std::string result;
  for (const text::Word& word : tokenizer.split(text)) {
    if (!result.empty()) result += ' ';
    result += word.is_term ? std::string(word.text) : fmt::format("({})", word.text);
  }
  return result;
}

TEST_CASE("a word is a run of letters, marks and digits") {
  CHECK(words("").empty());
  CHECK(words("A well-known snake_case {az} `AZ@ PS4, 10,000.") ==
        "(a) well known snake case az az ps4 10 000");
  CHECK(words("हिन्दी Привет مرحبا ٤٢") == "हिन्दी привет مرحبا ٤٢");
  CHECK(words("good😀bad #️⃣tag ❤️love") == "good bad tag love");
  CHECK(words("bad\xff"
              "byte caf\xc3") == "bad byte caf");
}

TEST_CASE("an apostrophe stays only between letters") {
  CHECK(words("Don't DON’T don´t rock'n'roll l'été") == "don't don't don't rock'n'roll l'été");
  CHECK(words("'quoted' ‘too’ dogs' 90's it''s it'5") == "quoted too dogs 90 (s) it (s) it (5)");
}

TEST_CASE("text is normalised to NFKC and folded") {
  CHECK(words("Cafe\u0301 CAFÉ Straße ＰＳ４ ﬁne co\u00adop ΟΔΟΣ") == "café café strasse ps4 fine coop οδοσ");
  CHECK(words("㍿ ﷺ") == "株式 式会 会社 صلى الله عليه وسلم");
}

TEST_CASE("a term has 2 to 30 characters, or 2 to 8 with a digit") {
  for (const char* letter : {"x", "é"}) {
    CHECK(words(letter) == fmt::format("({})", letter));
    CHECK(words(repeat(letter, 30)) == repeat(letter, 30));
    CHECK(words(repeat(letter, 31)) == '(' + repeat(letter, 31) + ')');
    CHECK(words(repeat(letter, 7) + '1') == repeat(letter, 7) + '1');
    CHECK(words(repeat(letter, 8) + '1') == '(' + repeat(letter, 8) + "1)");
  }
}

TEST_CASE("Chinese, Japanese and Korean give overlapping bigrams") {
  CHECK(words("電訊盈科") == "電訊 訊盈 盈科");
  CHECK(words("一鿿䷀中e\u0301文\uf900中\ufe0f文中\xe4\xb8") ==
        "一鿿 (中) (é) 文\u8c48 \u8c48中 中文 文中");
  CHECK(words("買iPhone手機，好") == "(買) iphone 手機 (好)");
  CHECK(words("ｺｰﾋｰを・人々 한국어 𠝹紙") == "コー ーヒ ヒー ーを 人々 한국 국어 𠝹紙");
}

TEST_CASE("URLs, known tags and entities are not words") {
  CHECK(words("see HTTPS://a.example/x?y=1 or www.example.org/z now") == "see or now");
  CHECK(words("睇下http://a.example/x好正 awww.so cute") == "睇下 好正 awww so cute");
  CHECK(words("<P class=\"big\">one<br/>two</p><!-- no --><script>var x</SCRIPT>end") == "one two end");
  CHECK(words("[b]bold[/b] [url=http://a.example]link[/url] [PS4] [left wing]") == "bold link ps4 left wing");
  CHECK(words("if aa <b and cc> dd, <vector> <!-- open") == "if aa (b) and cc dd vector open");
  CHECK(words("caf&eacute; &amp; it&#39;s it&rsquo;s &#x4e2d;&#25991; &yuml;&Omega;") ==
        "café it's it's 中文 ÿω");
  CHECK(words("AT&T; &madeup; &#xD800;ok &#99999999999;") == "at (t) madeup ok (99999999999)");
  CHECK(words("\x1b[1;32mgreen\x1b[0m") == "green");
  CHECK(words("\x1b[http://x tea") == "ttp (x) tea");
}

TEST_CASE("a lexicon numbers words in order of arrival") {
  // These differ in one byte at each place, and in length, on both sides of the size that fits a key.
  std::vector<std::string> all{""};
  for (std::size_t size = 1; size <= 10; ++size) {
    all.emplace_back(size, '\0');
    for (std::size_t changed = 0; changed < size * 255; ++changed) {
      all.emplace_back(size, '\0')[changed / 255] = static_cast<char>(1 + changed % 255);
    }
  }
  text::Lexicon lexicon;
  std::size_t right = 0;
  for (int pass = 0; pass < 2; ++pass) {
    for (std::uint32_t id = 0; id < all.size(); ++id)
      right += lexicon.intern(all[id]) == id && lexicon[id] == all[id];
  }
  CHECK(right == 2 * all.size());
  CHECK(lexicon.size() == all.size());
}

TEST_CASE("names lose the quotes and delimiters of a spreadsheet") {
  const TempDir folder;
  io::Warnings warnings;
  CHECK(text::read_names(folder.write("f", "\"Washington, DC\",\nNew York;;\n"), warnings) ==
        std::vector<std::string>{"new york", "washington, dc"});
}

TEST_CASE("stop words are normalised like text") {
  io::Warnings warnings;
  const std::vector<std::string> english = text::load_stop_words("auto", "", warnings);
  const auto has = [&](const char* word) { return std::binary_search(english.begin(), english.end(), word); };
  for (const char* word : {"the", "said", "don't", "mr"}) CHECK(has(word));
  for (const char* word : {"pronouns", "government"}) CHECK(!has(word));

  const TempDir folder;
  const std::string mine = folder.write("mine", "# a comment\r\nÜber, L’été\r\nDER # too\r\n");
  const std::string extra = folder.write("extra", "der das");
  CHECK((text::load_stop_words(mine, extra, warnings) ==
         std::vector<std::string>{"das", "der", "l'été", "über"}));
  CHECK(text::load_stop_words("none", "", warnings).empty());
}

}  // namespace
}  // namespace equirun::test
