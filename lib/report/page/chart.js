// Charts: colours, axes with round ticks, marks and tooltips.

import { byId, html, put, svg } from "./dom.js";
import { finite, shorten, significant } from "./format.js";

export const DIGIT_WIDTH = 7; // On an axis, in pixels.
const HUES = 10; // The colours --c0 to --c9 of style.css. The last two are greys.
const POINTER_REACH = 48; // How far from the pointer a tooltip's target may be, in pixels.

export const hue = (index) => `var(--c${index % HUES})`;

/** The items that get a colour of their own: all if there are enough colours, or else the first few. */
export const withOwnHue = (items) => (items.length <= HUES ? items : items.slice(0, HUES - 2));

/** An item that is not among the `coloured` is grey, or has the text's colour while it is `selected`. */
export function hueAmong(coloured, item, selected) {
  if (coloured.includes(item)) return hue(coloured.indexOf(item));
  return item === selected ? "var(--ink)" : hue(HUES - 1);
}

/** The range [minimum, maximum]. It is widened if all values are equal, so that it is never empty. */
export function extent(values) {
  const usable = values.filter(finite);
  if (usable.length === 0) return [0, 1];
  const [low, high] = [Math.min(...usable), Math.max(...usable)];
  const margin = high - low > 1e-11 * Math.abs(high) ? 0 : Math.abs(high) / 10 || 1;
  return [low - margin, high + margin];
}

export function padded([low, high]) {
  const margin = (high - low) / 40;
  return [low - margin, high + margin];
}

/** The smallest step of 1, 2 or 5 times a power of ten that divides the range into at most `parts`. */
export function roundStep([low, high], parts) {
  const power = 10 ** Math.floor(Math.log10((high - low) / parts));
  return power * [1, 2, 5, 10].find((factor) => factor * power * parts >= (high - low) * (1 - 1e-9));
}

export function multiples([low, high], step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

export const roundOutwards = ([low, high], step) =>
  [Math.floor(low / step + 1e-9) * step, Math.ceil(high / step - 1e-9) * step];
export const tickText = (value) => significant(value, 13);
export const percentTick = (share) => `${significant(100 * share)}%`;

export function ticksOf({ range, whole, every, rounded, text = tickText }, parts) {
  const step = every ? 1 : Math.max(whole ? 1 : 0, roundStep(range, Math.max(2, parts)));
  const ends = rounded ? roundOutwards(range, step) : range;
  const ticks = multiples(ends, step).map((value) => [value, text(value)]);
  return { ends, ticks, width: DIGIT_WIDTH * Math.max(1, ...ticks.map(([, label]) => label.length)) };
}

const linearScale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);

export const circle = ([cx, cy], r, attributes) => svg("circle", { cx, cy, r, ...attributes });
export const polyline = (points, attributes) => svg("polyline", { points: points.join(" "), ...attributes });
export const dotsIfFew = (points) => points.length <= 60 && points.map((point) => circle(point, 3));
export const marksOf = (targets) => targets.map((target) => target.mark);

/**
 * Draws `marks` in the chart, with a tooltip that follows the pointer or the arrow keys among the `targets`.
 * A target has `x`, `y` and `tooltip()`, which returns a title and then [name, value] pairs. It may also have:
 *   mark      an element, which has the class "lit" while the tooltip is shown
 *   radius    if it is a disc
 *   minor     true if the pointer must come closer to it than to others
 *   select()  called on a click and on Enter
 * A target without `y` is found by `x` alone.
 */
export function showChart(chart, { description, height, marks, targets }) {
  const tip = byId("tip");
  put(tip);
  put(chart, svg("svg", { width: "100%", height, "aria-hidden": true }, marks));
  chart.tabIndex = 0;
  chart.role = "application";
  chart.ariaLabel = `${description}. Left and right arrows read it${targets[0]?.select ? ", and Enter chooses" : ""}.`;
  let current = -1;
  function showTooltip(index) {
    if (index === current) return;
    targets[current]?.mark?.classList.remove("lit");
    const target = targets[(current = index)];
    if (!target) return put(tip);
    target.mark?.classList.add("lit");
    const [title, ...rows] = target.tooltip();
    put(tip, html("b", {}, shorten(title, 120)),
      rows.map(([name, value]) => html("p", {}, html("span", {}, shorten(name, 40)), html("bdi", {}, value))));
    const { left, top } = chart.getBoundingClientRect();
    const [x, y, edge] = [left + target.x, top + (target.y ?? 20), document.body.getBoundingClientRect().right];
    const beside = x + 14 + tip.offsetWidth < edge ? x + 14 : Math.max(4, x - 14 - tip.offsetWidth);
    tip.style.translate = `${scrollX + beside}px ${scrollY + Math.min(y + 14, innerHeight - tip.offsetHeight - 4)}px`;
  }
  chart.onpointermove = chart.onpointerdown = (event) => {
    const { left, top } = chart.getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    const distances = targets.map((target) => {
      const [away, radius] = [Math.hypot(target.x - x, (target.y ?? y) - y), target.radius ?? 0];
      return away < radius ? away / radius - 1 : (away - radius) * (target.minor ? 6 : 1);
    });
    showTooltip(distances.indexOf(distances.reduce((a, b) => Math.min(a, b), POINTER_REACH)));
  };
  chart.onpointerleave = (event) => event.pointerType === "touch" || showTooltip(-1);
  chart.onclick = () => targets[current]?.select?.();
  chart.onblur = () => showTooltip(-1);
  chart.onkeydown = (event) => {
    if (event.key === "Enter") return chart.onclick();
    const last = targets.length - 1;
    const [next, previous] = [Math.min(last, current + 1), Math.max(0, current - 1)];
    const moves = { ArrowRight: next, ArrowLeft: previous, Home: 0, End: last, Escape: -1 };
    if (!(event.key in moves) || event.altKey) return;
    event.preventDefault();
    showTooltip(moves[event.key]);
  };
}

/**
 * A chart with axes. `draw(xOf, yOf)` returns the `targets` for showChart(), and the `marks` if there are others than
 * theirs. An axis has a `title` and a `range`, and may also have:
 *   text(value)  the label of a tick
 *   whole        true for ticks at whole numbers only
 *   every        true for a tick at every whole number
 *   rounded      true to widen the range so that it ends on ticks
 */
export function plot(chart, { x, y, height, margin = 0 }, draw) {
  const [top, base, right] = [28, height - (x.title ? 40 : 22), chart.clientWidth - 8];
  const yAxis = ticksOf(y, (base - top) / 36);
  const left = Math.max(margin, yAxis.width + 14);
  const xAxis = ticksOf(x, Math.min(12, (right - left) / (ticksOf(x, 10).width + 20)));
  const [xOf, yOf] = [linearScale(xAxis.ends, left, right), linearScale(yAxis.ends, base, top)];
  const title = (text) => shorten(text, Math.floor((right - left) / 8));
  const axes = svg("g", { class: "axes" },
    yAxis.ticks.map(([value, label]) => [
      svg("line", { x1: left, x2: right, y1: yOf(value), y2: yOf(value) }),
      svg("text", { x: left - 8, y: yOf(value) + 4, "text-anchor": "end" }, label),
    ]),
    xAxis.ticks.map(([value, label]) => [
      svg("line", { x1: xOf(value), x2: xOf(value), y1: top, y2: base + 4 }),
      svg("text", { x: Math.min(xOf(value), right + 8 - (DIGIT_WIDTH * label.length) / 2), y: base + 17 }, label),
    ]),
    svg("text", { class: "title", y: 14, "text-anchor": "start" }, title(y.title)),
    x.title && svg("text", { class: "title", x: (left + right) / 2, y: height - 4 }, title(x.title)));
  const { targets, marks = marksOf(targets) } = draw(xOf, yOf);
  const description = `Chart of ${y.title}${x.title ? ` against ${x.title}` : ""}`;
  showChart(chart, { description, height, marks: [axes, marks], targets });
}

/**
 * A plot() of `rows`, with a line for each of the `series` against the field `along`. A series is a field's name, and
 * also its line's class. `tooltip(row)` describes a row, and `dots(points)` returns the marks on a line.
 */
export function lineChart(chart, layout, { rows, along, series, tooltip, dots = dotsIfFew }) {
  plot(chart, layout, (xOf, yOf) => {
    const targets = rows.map((row) => {
      const x = xOf(row[along]);
      const mark = svg("line", { class: "cursor", x1: x, x2: x, y1: 28, y2: "100%" });
      return { x, mark, tooltip: () => tooltip(row) };
    });
    const lines = series.map((name) => {
      const points = rows.filter((row) => finite(row[name])).map((row) => [xOf(row[along]), yOf(row[name])]);
      return svg("g", { class: name }, polyline(points), dots(points));
    });
    return { targets, marks: [lines, marksOf(targets)] };
  });
}
