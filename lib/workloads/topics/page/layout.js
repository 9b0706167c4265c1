// Where the map's circles and labels go.

const LABEL_ROOM = 21; // The least radius that a circle is given when they are kept apart.
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** A disc for each topic, largest first. Both axes have one scale, and a zoom closes in on `centre`. */
function discsAt(width, height, zoom, centre) {
  const covered = Math.min(0.3, 0.2 + 0.004 * topics.length) * width * height;
  const unit = Math.min(Math.sqrt(covered / Math.PI), Math.min(width, height) / 6 / Math.sqrt(byShare[0].share || 1));
  const margin = Math.max(LABEL_ROOM, unit * Math.sqrt(byShare[0].share)) + 8;
  const [across, up] = ["x", "y"].map((axis) => {
    const values = topics.map((topic) => topic[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { size: Math.max(high - low, 1e-3), middle: centre[axis] + ((low + high) / 2 - centre[axis]) / zoom ** 2 };
  });
  const pixels = zoom * Math.min((width - 2 * margin) / across.size, (height - 2 * margin) / up.size);
  return byShare.map((topic) => ({
    topic,
    x: width / 2 + pixels * (topic.x - across.middle),
    y: height / 2 - pixels * (topic.y - up.middle),
    radius: Math.max(1.5, unit * Math.sqrt(topic.share) * zoom ** 0.3),
  }));
}

const isInside = ({ x, y }, width, height, by = 0) => x >= by && y >= by && x <= width - by && y <= height - by;

/** Moves each disc to the nearest place, along a spiral, that no larger one has taken. */
function keepApart(discs, width, height) {
  const least = Math.min(LABEL_ROOM, Math.sqrt((0.13 * width * height) / discs.length));
  const room = (disc) => Math.max(least, disc.radius) + 1;
  const placed = [];
  for (const disc of discs.filter((one) => isInside(one, width, height))) {
    for (let step = 0; step < 20000; step++) {
      const [away, angle] = [2.5 * Math.sqrt(step), step * GOLDEN_ANGLE];
      const place = { x: disc.x + away * Math.cos(angle), y: disc.y + away * Math.sin(angle) };
      const touches = (other) => (other.x - place.x) ** 2 + (other.y - place.y) ** 2 < (room(other) + room(disc)) ** 2;
      if (!isInside(place, width, height, room(disc)) || placed.some(touches)) continue;
      Object.assign(disc, place);
      break;
    }
    placed.push(disc);
  }
}

/** Thins a crowd evenly, so that its labels do not all gather where the topics are large. */
function firstInEachCell(discs) {
  const cells = new Map();
  for (const disc of discs) {
    const cell = `${Math.floor(disc.x / 48)} ${Math.floor(disc.y / 28)}`;
    if (!cells.has(cell)) cells.set(cell, disc);
  }
  return [...cells.values()];
}

const ruler = document.createElement("canvas").getContext("2d");
const LINE = 13;

/**
 * `wordings(disc)` gives a disc's possible labels, each a list of lines, from the briefest to the fullest. They grow
 * in rounds, wherever they cover no other, so that one full label cannot silence its neighbours.
 */
function placeLabels(discs, width, wordings) {
  ruler.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
  const choices = discs.map(wordings);
  const labels = new Map();
  const covers = (a, b) => Math.abs(a.x - b.x) < a.half + b.half && Math.abs(a.y - b.y) < LINE;
  for (let round = 0; choices.some((choice) => round < choice.length); round++) {
    discs.forEach((disc, place) => {
      const lines = choices[place][round]?.map((text, row, all) => {
        const half = ruler.measureText(text).width / 2 + 1;
        const x = Math.max(half, Math.min(width - half, disc.x));
        return { text, half, x, y: disc.y + LINE * (row - (all.length - 1) / 2) };
      });
      const clashes = ([other, taken]) => other !== disc && taken.some((a) => lines.some((b) => covers(a, b)));
      if (lines && ![...labels].some(clashes)) labels.set(disc, lines);
    });
  }
  return labels;
}
