// The model as the page sees it, and what the reader has chosen.

const words = report.words.map(([name, probability, count, spread]) => ({ name, probability, count, spread }));
const topics = report.topics.map((topic, index) => ({ ...topic, index }));
const byShare = topics.toSorted((a, b) => b.share - a.share);
const ofImages = "picture" in topics[0];

const chosen = { topic: byShare[0], word: null, lambda: 0.6 };
const followers = [];

/** Calls `draw` now, and whenever one of the named parts of `chosen` changes. */
function follow(parts, draw) {
  followers.push({ parts, draw });
  draw();
}

function choose(wanted) {
  const changed = Object.keys(wanted).filter((part) => wanted[part] !== chosen[part]);
  Object.assign(chosen, wanted);
  for (const { parts, draw } of followers) if (parts.some((part) => changed.includes(part))) draw();
}

/** The topic's most relevant words at the chosen lambda. Of equals, the commoner comes first. */
function ranked(topic) {
  const { lambda } = chosen;
  if (topic.ranking?.lambda !== lambda) {
    const uses = topic.uses.map(([place, probability, count]) => ({
      word: words[place], probability, count,
      relevance: Math.log(probability) - (1 - lambda) * Math.log(words[place].probability),
    }));
    topic.ranking = { lambda, uses: uses.sort((a, b) => b.relevance - a.relevance).slice(0, report.ranks) };
  }
  return topic.ranking.uses;
}

const firstWords = (topic, count) => ranked(topic).slice(0, count).map((use) => use.word.name);

/** Keeps the choices in the address, so that a view can be bookmarked. */
function rememberChoices() {
  function recall() {
    const saved = new URLSearchParams(location.hash.slice(1));
    const lambda = Math.round(parseFloat(saved.get("lambda")) * report.lambda_steps) / report.lambda_steps;
    choose({
      topic: topics[parseInt(saved.get("topic"))] ?? chosen.topic,
      word: words.find((word) => word.name === saved.get("word")) ?? null,
      lambda: lambda >= 0 && lambda <= 1 ? lambda : chosen.lambda,
    });
  }
  addEventListener("hashchange", recall);
  recall();

  let timer; // Browsers limit how often the address may change.
  const save = () => history.replaceState(null, "", `#${new URLSearchParams({
    topic: chosen.topic.index, lambda: chosen.lambda, ...(chosen.word && { word: chosen.word.name }),
  })}`);
  followers.push({ parts: Object.keys(chosen), draw() {
    clearTimeout(timer);
    timer = setTimeout(save, 300);
  } });
}
