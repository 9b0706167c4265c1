// Axes with round ticks, and the frame that every chart is drawn in.

const LETTER = 7; // About the width of a digit on an axis, in pixels.
const HUES = 10; // As many as the style sheet has. The last two are greys.

/** The least and the greatest. A single value is given some room on each side. */
function extent(values) {
  const finite = values.filter(known);
  if (finite.length === 0) return [0, 1];
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  const room = high - low > 1e-11 * Math.abs(high) ? 0 : Math.abs(high) / 10 || 1;
  return [low - room, high + room];
}

function padded([low, high]) {
  const room = (high - low) / 40;
  return [low - room, high + room];
}

/** The least of 1, 2 and 5 times a power of ten that divides the range into at most `parts`. */
function roundStep([low, high], parts) {
  const power = 10 ** Math.floor(Math.log10((high - low) / parts));
  return power * [1, 2, 5, 10].find((factor) => factor * power * parts >= (high - low) * (1 - 1e-9));
}

function multiples([low, high], step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, place) => (first + place) * step);
}

const outwards = ([low, high], step) => [Math.floor(low / step + 1e-9) * step, Math.ceil(high / step - 1e-9) * step];
const tickText = (value) => measure(value, 13);
const percentTick = (share) => `${measure(100 * share)}%`;

function ticksOf({ range, whole, every, rounded, text = tickText }, parts) {
  const step = every ? 1 : Math.max(whole ? 1 : 0, roundStep(range, Math.max(2, parts)));
  const ends = rounded ? outwards(range, step) : range;
  const ticks = multiples(ends, step).map((value) => [value, text(value)]);
  return { ends, ticks, width: LETTER * Math.max(1, ...ticks.map(([, label]) => label.length)) };
}

const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);

/** An upright line that shows only while its spot is lit. */
const cursor = (x) => svg("line", { class: "cursor", x1: x, x2: x, y1: 28, y2: "100%" });

/**
 * An axis has a `title` and a `range`. It may have a `text` for its ticks, be of `whole` numbers, tick `every` one, or
 * be `rounded` to end on ticks. `draw(xOf, yOf)` gives the `marks`, and the `spots` for explain().
 */
function plot(chart, { x, y, height, margin = 0 }, draw) {
  const [top, base, right] = [28, height - (x.title ? 40 : 22), chart.clientWidth - 8];
  const up = ticksOf(y, (base - top) / 36);
  const left = Math.max(margin, up.width + 14);
  const across = ticksOf(x, Math.min(12, (right - left) / (ticksOf(x, 10).width + 20)));
  const [xOf, yOf] = [scale(across.ends, left, right), scale(up.ends, base, top)];
  const title = (text) => shorten(text, Math.floor((right - left) / 8));
  const { marks, spots } = draw(xOf, yOf);
  put(chart, svg("svg", { width: "100%", height, "aria-hidden": true },
    svg("g", { class: "axes" },
      up.ticks.map(([value, label]) => [
        svg("line", { x1: left, x2: right, y1: yOf(value), y2: yOf(value) }),
        svg("text", { x: left - 8, y: yOf(value) + 4, "text-anchor": "end" }, label),
      ]),
      across.ticks.map(([value, label]) => [
        svg("line", { x1: xOf(value), x2: xOf(value), y1: top, y2: base + 4 }),
        svg("text", { x: Math.min(xOf(value), right + 8 - (LETTER * label.length) / 2), y: base + 17 }, label),
      ]),
      svg("text", { class: "title", y: 14, "text-anchor": "start" }, title(y.title)),
      x.title && svg("text", { class: "title", x: (left + right) / 2, y: height - 4 }, title(x.title))),
    marks));
  explain(chart, `Chart of ${y.title}${x.title ? ` against ${x.title}` : ""}`, spots);
}
