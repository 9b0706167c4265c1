#include "lib/text/stop_words.hpp"

#include <set>

#include "lib/io/ascii.hpp"
#include "lib/io/text_file.hpp"
#include "lib/text/tokenizer.hpp"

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

std::vector<std::string> load_stop_words(const std::string& list, const std::string& extra,
                                         io::Warnings& warnings) {
  std::set<std::string> terms;
  if (list == "auto") {
    add_terms(english, terms);
  } else if (list != "none") {
    add_terms(io::read_text(list, "auto", warnings), terms);
  }
  if (!extra.empty()) add_terms(io::read_text(extra, "auto", warnings), terms);
  return {terms.begin(), terms.end()};
}

}  // namespace equirun::text
