// A line for each query. A click, a drag or the keyboard sets the range of times.

import { byId, drawOnResize, html, put, svg } from "./kit/dom.js";
import { number, sum } from "./kit/format.js";
import { isoTime, parseTime, queryClass, queryName, timeText } from "./labels.js";
import { navigate } from "./state.js";

const [TOP, BASE, HEIGHT, LEFT] = [8, 96, 118, 40];
const chart = byId("chart");
const brush = svg("rect", { class: "brush", y: TOP, height: BASE - TOP });
let shown = null;
let cursor = null; // The buckets being chosen, from `anchor` to `head`.

/**
 * The range to draw: all times, unless the chosen range is short. Then it is that range and three times its length on
 * each side, so that choosing again zooms in.
 */
export function drawnRange(state, index) {
  const [first, last] = [parseTime(index.first_time), parseTime(index.last_time)];
  const from = state.from ? parseTime(state.from) : first;
  const to = state.to ? parseTime(state.to) : last;
  const margin = 3 * (to - from);
  if (!(margin > 0 && 4 * margin < last - first) || to < first || from > last) return {};
  const [start, end] = [from - margin, to + margin];
  return { from: start > first ? isoTime(start) : "", to: end < last ? isoTime(end) : "" };
}

const buckets = () => shown.edges.length - 1;
const xOf = (bucket) => LEFT + (bucket * (chart.clientWidth - LEFT)) / buckets();

function xAt(text) {
  const time = parseTime(text);
  const next = shown.times.findIndex((edge) => edge > time);
  if (next <= 0) return xOf(next === 0 ? 0 : buckets());
  return xOf(next - (shown.times[next] - time) / (shown.times[next] - shown.times[next - 1]));
}

/** Puts ticks where a year, a month or a smaller unit begins: the largest unit that begins at least four times. */
function ticks() {
  const units = Object.entries({ year: 4, month: 7, day: 10, hour: 13, minute: 16, second: 19 });
  const begins = (edge, length) => edge > 0 && !shown.edges[edge - 1].startsWith(shown.edges[edge].slice(0, length));
  const starts = (length) => [...shown.edges.keys()].filter((edge) => begins(edge, length));
  const [unit, length] = units.find(([name, size]) => name === shown.unit || starts(size).length >= 4) ?? units[2];
  const stride = Math.ceil((starts(length).length * 84) / chart.clientWidth);
  const fits = (edge, place) => place % stride === 0 && xOf(edge) < chart.clientWidth - 28;
  return starts(length).filter(fits).map((edge) => [
    svg("line", { x1: xOf(edge), x2: xOf(edge), y1: BASE, y2: BASE + 4 }),
    svg("text", { x: xOf(edge), y: HEIGHT - 3, "text-anchor": "middle" },
      timeText(shown.times[edge], length > 10 && begins(edge, 10) ? "day" : unit, true)),
  ]);
}

function draw() {
  if (!shown || chart.clientWidth === 0) return;
  if (buckets() < 1) return put(chart);
  const most = Math.max(2, ...shown.series.flat());
  const step = 10 ** Math.floor(Math.log10(most / 2));
  const half = step * Math.ceil(most / 2 / step);
  const yOf = (count) => BASE - ((BASE - TOP) * count) / (2 * half);
  const band = (name, from, to) => {
    const [left, right] = [from ? xAt(from) : LEFT, to ? xAt(to) : chart.clientWidth];
    return svg("rect", { class: name, x: left, width: Math.max(1, right - left), y: TOP, height: BASE - TOP });
  };
  const { from, to, previous_from: previous } = shown.range;
  put(chart, svg("svg", { width: "100%", height: HEIGHT },
    [0, half, 2 * half].map((count) => [
      svg("line", { x1: LEFT, x2: "100%", y1: yOf(count), y2: yOf(count) }),
      svg("text", { x: LEFT - 8, y: yOf(count) + 4, "text-anchor": "end" },
        count.toLocaleString("en", { notation: "compact" })),
    ]),
    ticks(),
    shown.series.map((counts, place) => {
      const points = counts.map((count, bucket) => `L${xOf(bucket + 0.5)} ${yOf(count)}`).join("");
      const line = `M${LEFT} ${yOf(counts[0])}${points}H${xOf(buckets())}`;
      return svg("g", { class: `series ${queryClass(place)}` },
        svg("path", { class: "area", d: `${line}V${BASE}H${LEFT}` }), svg("path", { class: "line", d: line }));
    }),
    from && band("veil", "", previous ?? from),
    to && band("veil", to, ""),
    previous && band("previous", previous, from),
    (from || to) && band("chosen", from, to),
    brush));
  point(null);
}

const chosen = () => [Math.min(cursor.anchor, cursor.head), Math.max(cursor.anchor, cursor.head) + 1];

function point(bucket, extend = false) {
  const head = Math.max(0, Math.min(buckets() - 1, bucket));
  cursor = bucket === null ? null : { anchor: extend && cursor ? cursor.anchor : head, head };
  const [first, end] = cursor ? chosen() : [0, 0];
  brush.setAttribute("x", xOf(first));
  brush.setAttribute("width", xOf(end) - xOf(first));
  if (!cursor) return put(byId("readout"),
    shown.range.previous_from && "Rising terms compare the solid frame with the dashed. ",
    "Click or drag to choose a range.");
  const when = (edge) => `${shown.unit === "week" ? "week of " : ""}${timeText(shown.times[edge], shown.unit)}`;
  put(byId("readout"), html("b", {}, when(first), end > first + 1 && ` – ${when(end - 1)}`),
    shown.series.map((counts, place) => html("span", { class: `name clipped ${queryClass(place)}` },
      `${queryName(shown.queries[place])}: ${number(sum(counts.slice(first, end)))}`)));
}

function commit() {
  const [from, to] = chosen().map((edge) => shown.edges[edge]);
  navigate({ from, to });
}

/** Highlights `range`. A bucket that an end of `drawn` cuts through is incomplete, and so is left out. */
export function showTimeline(timeline, drawn, range) {
  const whole = (list) => list.slice(drawn.from ? 1 : 0, drawn.to ? -1 : undefined);
  const edges = whole(timeline.edges);
  shown = {
    unit: timeline.unit, edges, range, times: edges.map(parseTime),
    queries: timeline.series.map((series) => series.query),
    series: timeline.series.map((series) => whole(series.counts)),
  };
  put(byId("unit"), `Posts per ${timeline.unit}`);
  draw();
}

drawOnResize(chart, draw);
const bucketAt = (event) =>
  Math.floor(((event.clientX - chart.getBoundingClientRect().left - LEFT) * buckets()) / (chart.clientWidth - LEFT));
const ready = (handle) => (event) => shown && buckets() > 0 && handle(event);
chart.onpointerdown = ready((event) => {
  if (event.button !== 0) return;
  chart.setPointerCapture(event.pointerId);
  point(bucketAt(event));
});
chart.onpointermove = ready((event) => point(bucketAt(event), chart.hasPointerCapture(event.pointerId)));
chart.onpointerup = ready((event) => chart.hasPointerCapture(event.pointerId) && cursor && commit());
chart.onpointerleave = chart.onblur = ready(() => point(null));
chart.onkeydown = ready((event) => {
  const head = cursor?.head;
  const target = {
    ArrowLeft: (head ?? buckets()) - 1, ArrowRight: (head ?? -1) + 1, Home: 0, End: buckets(), Escape: null,
  };
  if (event.key === "Enter" && cursor) commit();
  if (!(event.key in target) || event.altKey) return;
  event.preventDefault();
  point(target[event.key], event.shiftKey);
});
