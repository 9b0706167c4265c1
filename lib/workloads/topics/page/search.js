// Finding a word, and the chosen word's spread over the topics.

const MOST_MATCHES = 8;
const MOST_PARTS = 6;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("_", " ");

/** The word itself, then those that start with it, then those that hold it; the commoner first. */
function wordsLike(query) {
  const wanted = folded(query);
  const found = words.filter((word) => (word.folded ??= folded(word.name)).includes(wanted));
  const closeness = (word) => (word.name === query) + (word.folded === wanted) + word.folded.startsWith(wanted);
  return found.sort((a, b) => closeness(b) - closeness(a)).slice(0, MOST_MATCHES);
}

function drawSpread() {
  const { word } = chosen;
  if (!word) return put(byId("word"));
  const parts = word.spread.slice(0, MOST_PARTS);
  const rest = 1 - sum(parts.map(([, share]) => share));
  refill(byId("word"),
    html("div", { class: "bar" },
      html("h3", {}, wordName(word.name), html("small", {}, `${tokenCount(word.count)} tokens`),
        rest >= 0.01 && html("small", {}, `(${percent(rest)} in further topics)`)),
      html("button", { "aria-label": "Clear the word", onclick: clearSearch }, "×")),
    html("div", { class: "bars" }, parts.map(([index, share]) => topicRow(topics[index], share, percent(share)))));
}

function clearSearch() {
  byId("search").value = "";
  byId("search").focus({ preventScroll: true });
  search();
}

function search() {
  const query = byId("search").value.trim();
  const found = query ? wordsLike(query) : [];
  const partial = words.length < report.vocabulary_size;
  put(byId("matches"),
    found.length > 1 && found.map((word) => html("button", { onclick: () => choose({ word }) }, wordName(word.name))),
    query && found.length === 0 && `No such word${partial
      ? ` among the ${number(words.length)} on this page, which are the commonest and each topic's best` : ""}.`);
  choose({ word: found[0] ?? null });
}

function showSearch() {
  byId("search").oninput = search;
  byId("search").onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing && chosen.word) choose({ topic: topics[chosen.word.spread[0][0]] });
  };
  follow(["word", "lambda"], drawSpread);
}
