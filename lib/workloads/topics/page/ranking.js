// The chosen topic, and its words by relevance.

function drawRanking() {
  const uses = ranked(chosen.topic);
  const most = Math.max(...uses.map((use) => use.word.count));
  refill(byId("ranking"), uses.map(({ word, count, probability }) => html("button", {
    "data-key": word.name,
    "aria-pressed": word === chosen.word,
    title: `${tokenCount(count)} of ${tokenCount(word.count)} tokens; P(word | topic) = ${measure(probability, 3)}`,
    onclick: () => choose({ word: word === chosen.word ? null : word }),
  }, wordName(word.name), html("span", { class: "meter", "--weight": count / most, "--overall": word.count / most }),
  html("span", { class: "value" }, tokenCount(count)))));
  rove(byId("ranking"));
}

function showTopic() {
  const step = (by) => () => choose({ topic: topics.at((chosen.topic.index + by) % topics.length) });
  Object.assign(byId("previous"), { onclick: step(-1), hidden: topics.length === 1 });
  Object.assign(byId("next"), { onclick: step(1), hidden: topics.length === 1 });
  follow(["topic"], () => {
    const { topic } = chosen;
    put(byId("topic").querySelector("h2"),
      `Topic ${topic.index}`, html("small", {}, `${percent(topic.share)} of tokens`));
    put(byId("portrait"), ofImages && topicPicture(topic));
  });

  const slider = byId("lambda");
  slider.step = 1 / report.lambda_steps;
  slider.oninput = () => choose({ lambda: slider.valueAsNumber });
  follow(["lambda"], () => {
    slider.value = chosen.lambda;
    put(byId("relevance").querySelector("b"), `λ = ${chosen.lambda.toFixed(2)}`);
  });
  follow(["topic", "word", "lambda"], drawRanking);
}
