// The map of the topics. With a word chosen, it shows where that word's tokens go.

const MOST_APART = 300; // More circles than this leave each other no room.
const MOST_LABELS = 150;
const MOST_NUMBERED = 60;

let drawnMap;

function wordings({ topic, radius }) {
  const index = `${topic.index}`;
  if (ofImages) return drawnMap.crowded ? [[index]] : [];
  const names = firstWords(topic, Math.max(1, Math.min(4, Math.floor((radius - 4) / 12))));
  const first = (count, letters) => [index, ...names.slice(0, count).map((name) => shorten(name, letters))];
  const fuller = names.map((_, place) => first(place + 1, Math.max(13, Math.floor(radius / 3))));
  if (drawnMap.discs.length <= MOST_NUMBERED) return [[index], first(1, 6), first(1, 8), ...fuller];
  // In a crowd, a word says more than a number.
  if (topic === chosen.topic) return [first(1, 13)];
  return (drawnMap.crowded ? [13] : [5, 7, 13]).map((letters) => first(1, letters).slice(1));
}

function inset({ topic, x, y, radius }) {
  const side = 1.4 * radius;
  return svg("foreignObject", { x: x - side / 2, y: y - side / 2, width: side, height: side }, topicPicture(topic));
}

function mapNote() {
  const { explained, cutoff } = report.map;
  return [
    chosen.word ? "Orange areas show how the word is shared out." : "Area is the share of the tokens.",
    topics.length > 1 && " Topics with similar words lie close.",
    topics.length > 3 && ` The map keeps ${percent(explained)} of their squared Jensen–Shannon distances.`,
    cutoff > 0 && ` Probabilities below ${measure(cutoff, 1)} were pooled.`,
  ];
}

function paintMap() {
  const { discs, width, overlay } = drawnMap;
  const shares = new Map(chosen.word?.spread);
  const shareOf = (disc) => shares.get(disc.topic.index) ?? 0;
  const urgency = (disc) => (disc.topic === chosen.topic ? 2 : shareOf(disc));
  for (const { topic, mark } of discs) mark.classList.toggle("chosen", topic === chosen.topic);
  byId("map").classList.toggle("tracing", Boolean(chosen.word));

  const largest = Math.max(30, discs[0]?.radius ?? 0);
  const queue = discs.toSorted((a, b) => urgency(b) - urgency(a));
  const labels = placeLabels(drawnMap.crowded ? firstInEachCell(queue) : queue, width, wordings);
  put(overlay,
    discs.filter(shareOf).map((disc) =>
      svg("circle", { class: "trace", cx: disc.x, cy: disc.y, r: largest * Math.sqrt(shareOf(disc)) })),
    [...labels].map(([disc, lines]) => svg("text", { class: disc.topic === chosen.topic ? "chosen" : "" },
      lines.map(({ text, x, y }) => svg("tspan", { x, y: y + 4 }, text)))));
  put(byId("map-note"), mapNote());
}

function drawMap() {
  const chart = byId("map");
  const width = chart.clientWidth;
  const height = Math.round(Math.min(topics.length > 3 ? 500 : 380, width * 1.1));
  const discs = discsAt(width, height, 2 ** byId("zoom").value, chosen.topic)
    .filter((disc) => isInside(disc, width, height, -disc.radius));
  const apart = byId("apart").checked && discs.length <= MOST_APART;
  byId("apart").disabled = discs.length > MOST_APART;
  if (apart) keepApart(discs, width, height);

  for (const disc of discs) {
    const { topic, x: cx, y: cy, radius: r } = disc;
    disc.mark = svg("circle", { class: "topic", cx, cy, r, "data-topic": topic.index });
    disc.choose = () => choose({ topic });
    disc.facts = () => [`Topic ${topic.index}: ${firstWords(topic, 6).join(" ")}`, ["Share", percent(topic.share)],
      ["Coherence", fixed(topic.coherence, 3)]];
  }
  const crowded = discs.length > MOST_LABELS;
  drawnMap = { discs, width, height, crowded, overlay: svg("g") };
  chart.classList.toggle("haloed", crowded || !apart);
  put(chart, svg("svg", { width: "100%", height, "aria-hidden": true },
    discs.map((disc) => disc.mark), ofImages && !crowded && discs.map(inset), drawnMap.overlay));
  explain(chart, "Map of the topics, largest first", discs);
  paintMap();
}

function drawNearest() {
  const { index, nearest } = chosen.topic;
  refill(byId("nearest"), !chosen.word && nearest.length > 0 && [
    html("h3", {}, `Nearest to topic ${index}`, html("small", {}, "by distance, from 0 to 1")),
    html("div", { class: "bars" },
      nearest.map(([other, distance]) => topicRow(topics[other], distance, distance.toFixed(3)))),
  ]);
}

function showMap() {
  follow(["topic", "word", "lambda"], drawNearest);
  byId("view").hidden = topics.length <= 2;
  byId("zoom").oninput = byId("apart").onchange = drawMap;
  atEachWidth(byId("map"), drawMap);
  follow(["topic", "word", "lambda"], () => {
    const { discs, width, height } = drawnMap;
    const inView = discs.some((disc) => disc.topic === chosen.topic && isInside(disc, width, height));
    (inView ? paintMap : drawMap)();
  });
}
