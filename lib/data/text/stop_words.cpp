#include "lib/data/text/stop_words.hpp"

#include <set>

#include "lib/base/ascii.hpp"
#include "lib/data/io/text_file.hpp"
#include "lib/data/text/tokenizer.hpp"

namespace equirun::text {
namespace {

constexpr std::string_view english = R"(
# Determiners and amounts
the an this that these those each every either neither another other others such some any no none all both
few fewer several many much more most less least enough own same lot lots

# Pronouns
me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
herself it its itself they them their theirs themselves one ones oneself someone somebody something anyone anybody
anything everyone everybody everything nobody nothing who whom whose which what whoever whichever whatever

# Prepositions
about above according across after against along alongside amid among amongst around as at before behind below
beneath beside besides between beyond by despite down during except for from in including inside into like near
of off on onto out outside over past per since through throughout till to toward towards under underneath unlike
until up upon versus via with within without

# Conjunctions and linking words
and or nor but so yet if unless because although though while whilst whereas whether than then once when whenever
where wherever whereby wherein why how however therefore thus hence moreover furthermore meanwhile nevertheless
nonetheless otherwise instead also

# Auxiliaries
am is are was were be been being have has had having do does did doing done can cannot could may might must ought
shall should will would

# Contractions, also as people type them in haste and as other tools split them
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll she's she'd she'll it's it'd
it'll they're they've they'd they'll that's that'd that'll there's there'd there'll here's who's who'd who'll
who've what's what're when's where's why's how's let's isn't aren't wasn't weren't ain't haven't hasn't hadn't
don't doesn't didn't can't couldn't won't wouldn't shan't shouldn't mustn't mightn't needn't could've would've
should've might've must've im ive youre theyre thats isnt arent wasnt havent dont doesnt didnt cant couldnt wont
wouldnt shouldnt ll re ve isn aren wasn weren hasn hadn doesn didn couldn wouldn shouldn

# Adverbs of time, place and degree
not never ever always often sometimes usually again ago already still now soon later earlier here there away back
anywhere somewhere everywhere nowhere elsewhere else together very too quite rather really just only even almost
nearly especially actually simply perhaps maybe probably indeed anyway well far further

# Verbs that report, or that mean little alone
say says said saying tell tells told telling added get gets got gotten getting go goes going went gone come comes
came coming make makes made making take takes took taken taking give gives gave given put puts let see sees saw
seen seem seems seemed become becomes became want wants wanted know knew think use used using

# Small numbers, and the tail that 10,000 leaves
two three four five six seven eight nine ten first last next 000

# Titles and fillers
mr mrs ms etc eg ie vs yes oh ok okay thing things way
)";

constexpr std::string_view chinese = R"(
# Pronouns and pointers, in traditional and simplified characters
我們 我们 你們 你们 他們 他们 她們 她们 它們 它们 自己 大家 別人 别人 其他 其它 本人 各位 有人 這個 这个 那個 那个 這些 这些
那些 這樣 这样 那樣 那样 這麼 这么 那麼 那么 這裡 这里 那裡 那里 這種 这种 一個 一个 一些 一下 一樣 一样 一直 一定 一起 每個 每个
所有 任何 很多 有些 有點 有点

# Questions
什麼 甚麼 什么 怎麼 怎么 怎樣 怎样 為何 为何 為什 为什 如何 哪個 哪个 哪些 哪裡 哪里 多少 是否 請問 请问 有沒 有没

# Linking words and prepositions
因為 因为 所以 但是 可是 不過 不过 而且 並且 并且 或者 還是 还是 如果 雖然 虽然 然後 然后 於是 于是 以及 只要 只有 除了 關於 关于
對於 对于 由於 由于 為了 为了 之後 之后 之前 以後 以后 以前 時候 时候

# Auxiliaries, adverbs and verbs that mean little alone
可以 可能 應該 应该 需要 不能 不會 不会 不要 不是 就是 沒有 没有 還有 还有 已經 已经 現在 现在 其實 其实 非常 比較 比较 到底 究竟
原來 原来 覺得 觉得 知道 認為 认为 表示

# Cantonese, also as people type it with commoner characters
我哋 我地 你哋 你地 佢哋 佢地 人哋 人地 呢個 嗰個 果個 呢啲 嗰啲 呢度 嗰度 邊個 邊度 邊間 邊隻 點解 點樣 點算 點先 點做 點睇 幾多 幾時
有咩 有乜 做咩 做乜 咩事 有冇 有無 冇人 無人 係咪 唔係 真係 都係 就係 但係 定係 淨係 唔會 會唔 可唔 唔可 唔好 好唔 唔到 唔知 唔該 而家
依家 宜家 仲有 都有 同埋 好多 好似 成日 先可 想問 一齊 入嚟 入黎
)";

// Words of one character that say nothing of a subject, and the common words that are written with them.
constexpr std::string_view particles = "的了是嗎吗呢吧啊呀啦喎囉嘅咗喺啲嘢哋嚟咁咩乜冇唔係咪我你佢她";
constexpr std::string_view written_with_particles =
    "的士 目的 了解 是非 是日 酒吧 網吧 网吧 關係 自我 迷你 貓咪 猫咪 媽咪 妈咪 啦啦";

void add_terms(std::string_view list, std::set<std::string>& terms) {
  Tokenizer tokenizer;
  while (!list.empty()) {
    std::string_view line = io::take_until(list, '\n');
    for (const Word& word : tokenizer.split(io::take_until(line, '#'))) {
      if (word.is_term) terms.emplace(word.text);
    }
  }
}

}  // namespace

bool straddles_particle(std::string_view word) {
  constexpr std::size_t character_bytes = 3;
  const auto is_particle = [&](std::size_t at) {
    return particles.find(word.substr(at, character_bytes)) != std::string_view::npos;
  };
  // Only a byte from 0xe0 on starts such a character, so a match cannot begin inside one.
  const auto starts_character = [&](std::size_t at) { return static_cast<unsigned char>(word[at]) >= 0xe0; };
  return word.size() == 2 * character_bytes && starts_character(0) && starts_character(character_bytes) &&
         (is_particle(0) || is_particle(character_bytes)) &&
         written_with_particles.find(word) == std::string_view::npos;
}

std::vector<std::string> load_stop_words(const std::string& list, const std::string& extra,
                                         io::Warnings& warnings, const std::string& main_encoding) {
  std::set<std::string> terms;
  const auto add_file = [&](const std::string& path) {
    std::set<std::string> own;
    add_terms(io::read_side_file(path, main_encoding, warnings), own);
    if (own.empty()) warnings.add({path}, "has no stop words");
    terms.merge(own);
  };
  if (list == "auto") {
    add_terms(english, terms);
    add_terms(chinese, terms);
  } else if (list != "none") {
    add_file(list);
  }
  if (!extra.empty()) add_file(extra);
  return {terms.begin(), terms.end()};
}

}  // namespace equirun::text
