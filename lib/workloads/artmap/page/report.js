// The report of an ARTMAP model. Its data:
//
//   table, version, digest, task ("classify" or "regress"), rows, features, categories, members
//   settings   {name: value}
//   scores     [{name, rows, and accuracy and log_loss, or rmse}]; the last is the best estimate for new rows
//   classes    [label], in display order (classification)
//   confusion  [true class][predicted class], of the last score; may be absent (classification)
//   target     the first target's name (regression)
//   residuals  [{truth, prediction, spread}], of the last score (regression)
//   curve      [{rows, recent, overall, categories}]; recent and overall are accuracy or RMSE, or null
//   map        {features: [name], categories: [{count, mean, spread}], categories_in_all, rows: [{at}]}, in the
//              table's units; each category and row also has a class, as an index into classes, or a value

import {
  DIGIT_WIDTH, circle, extent, hueAmong, lineChart, marksOf, multiples, padded, percentTick, plot, polyline,
  roundOutwards, roundStep, tickText, ticksOf, withOwnHue,
} from "/kit/chart.js";
import { byId, drawOnResize, html, put, svg } from "/kit/dom.js";
import { counted, finite, number, percent, shorten, significant } from "/kit/format.js";
import { confusionTable, entry, hint, main, report, showPage, showSettings } from "/kit/frame.js";

const classifies = report.task === "classify";
const lastScore = report.scores.at(-1);

const scoreSource = ({ name, rows }) => `${name}, ${counted(rows, "row")}`;
const className = (index) => report.classes[index] || "(blank)";
/** The columns of a table without a header are named by their numbers. */
const columnName = (name) => (/^\d+$/.test(name) ? `Column ${name}` : name);

// The learning curve, and the number of categories, against the rows learned.

function drawCurve() {
  const { curve } = report;
  const [metric, text] = classifies ? ["Accuracy", percent] : ["RMSE", significant];
  const scores = curve.flatMap((point) => [point.recent, point.overall]).filter(finite);
  const rows = { range: [0, Math.max(1, curve.at(-1).rows)], whole: true };
  const most = Math.max(1, ...curve.map((point) => point.categories));
  const quality = classifies
    ? { range: [Math.min(0.9, ...scores), 1], text: percentTick }
    : { range: [0, Math.max(0, ...scores) || 1] };
  // The two charts have the same margin, so that their x axes line up.
  const margin = 14 + Math.max(ticksOf({ ...quality, rounded: true }, 6).width, DIGIT_WIDTH * number(2 * most).length);
  const tooltip = (point) => [`After ${counted(point.rows, "row")}`, [`${metric}, recent`, text(point.recent)],
    [`${metric}, overall`, text(point.overall)], ["Categories", number(point.categories)]];
  const dots = (points) => points.length > 0 && circle(points.at(-1), 3);
  const lines = { rows: curve, along: "rows", tooltip, dots };

  lineChart(byId("curve"), { x: rows, y: { ...quality, title: metric, rounded: true }, height: 240, margin },
    { ...lines, series: ["recent", "overall"] });
  const categories = { title: "Categories", range: [0, most], whole: true, rounded: true };
  lineChart(byId("growth"), { x: { ...rows, title: "Rows learned" }, y: categories, height: 180, margin },
    { ...lines, series: ["categories"] });
}

// The map's colours and legend. A group is a class, or in regression a band of the target's values.

/** With more classes than colours, the largest get one each and the rest share a grey. */
function classGroups() {
  const sizes = report.classes.map(() => 0);
  for (const category of report.map.categories) sizes[category.class] += category.count;
  const listed = withOwnHue([...sizes.keys()].sort((a, b) => sizes[b] - sizes[a])).sort((a, b) => a - b);
  const hueOf = (group, selected) => hueAmong(listed, group, selected);
  return { listed, name: className, of: (item) => item.class, hueOf };
}

function valueGroups() {
  const range = extent([...report.map.categories, ...report.map.rows].map((item) => item.value));
  const step = roundStep(range, 9);
  const starts = multiples(roundOutwards(range, step), step).slice(0, -1);
  return {
    listed: [...starts.keys()],
    name: (group) => `${tickText(starts[group])} to ${tickText(starts[group] + step)}`,
    of: (item) => Math.max(0, starts.findLastIndex((start) => start <= item.value + 1e-9 * step)),
    hueOf(group) {
      const ramp = (200 * group) / Math.max(1, starts.length - 1);
      return `color-mix(in oklch, var(--middle), var(${ramp < 100 ? "--low" : "--high"}) ${Math.abs(ramp - 100)}%)`;
    },
  };
}

/** Calls `onSelect` with the group to show alone, or with null for all. */
function showLegend(groups, onSelect) {
  let selected = null;
  const buttons = groups.listed.map((group) => html("button", {
    "--hue": groups.hueOf(group), class: "clipped", title: groups.name(group), "aria-pressed": false,
    onclick: () => select(group === selected ? null : group),
  }, groups.name(group)));
  const rest = classifies ? [...report.classes.keys()].filter((group) => !groups.listed.includes(group)) : [];
  const menu = html("select", {
    "aria-label": "Other classes", onchange: () => select(menu.value ? Number(menu.value) : null),
  }, html("option", { value: "" }, `${number(rest.length)} more, in grey`),
  rest.map((group) => html("option", { value: group }, shorten(className(group), 60))));
  function select(group) {
    selected = group;
    buttons.forEach((button, index) => (button.ariaPressed = groups.listed[index] === group));
    menu.value = rest.includes(group) ? group : "";
    onSelect(group);
  }
  put(byId("groups"), !classifies && html("bdi", {}, shorten(columnName(report.target), 30)),
    buttons, rest.length > 0 && menu);
}

// The map: the categories over two features, above a sample of rows. With one feature, y is a category's count.

const oneFeature = report.map.features.length === 1;
const featureName = (feature) => columnName(report.map.features[feature]);

function featureAxis(feature) {
  const ends = report.map.categories.flatMap(({ mean, spread }) =>
    [mean[feature] - spread[feature], mean[feature] + spread[feature]]);
  const range = padded(extent([...ends, ...report.map.rows.map((row) => row.at[feature])]));
  return { title: featureName(feature), range };
}

/** Names each class on its largest category that has room, so that colour is not the only guide. */
function classLabels(targets, width) {
  const placed = new Map();
  for (const { x, y, group } of targets) {
    if (placed.has(group)) continue;
    const text = shorten(className(group), 18);
    const half = 4 * text.length + 4;
    const centre = Math.max(half, Math.min(width - half, x));
    const clear = (other) => Math.abs(other.x - centre) > other.half + half || Math.abs(other.y - y) > 16;
    if ([...placed.values()].every(clear)) placed.set(group, { x: centre, y, half, text });
  }
  return [...placed.values()].map(({ x, y, text }) =>
    svg("text", { class: "label", x, y: y + (oneFeature ? -8 : 4) }, text));
}

function drawMap(groups, selected) {
  const chart = byId("map");
  const [across, up] = [byId("across").selectedIndex, byId("up").selectedIndex];
  const features = [...new Set([across, up])];
  const categories = report.map.categories.toSorted((a, b) => b.count - a.count);
  const most = categories[0]?.count ?? 1;
  const y = oneFeature ? { title: "Rows in the category", range: padded([0, most]), whole: true } : featureAxis(up);
  const height = Math.max(320, Math.min(520, 0.8 * chart.clientWidth));
  const shown = (group) => selected === null || group === selected;
  const paint = (group) => ({ "--hue": groups.hueOf(group, selected), class: shown(group) ? "" : "faded" });
  const outcome = (item) => classifies
    ? ["Class", shorten(className(item.class), 80)] : [columnName(report.target), significant(item.value)];
  const placeable = (at) => finite(at[across]) && finite(at[up]);

  plot(chart, { x: featureAxis(across), y, height }, (xOf, yOf) => {
    const ellipses = categories.filter(({ mean }) => placeable(mean)).map((category) => {
      const { count, mean, spread } = category;
      const [cx, cy, group] = [xOf(mean[across]), yOf(oneFeature ? count : mean[up]), groups.of(category)];
      const rx = Math.max(2, xOf(mean[across] + spread[across]) - cx);
      const ry = oneFeature ? 4 : Math.max(2, cy - yOf(mean[up] + spread[up]));
      return {
        x: cx, y: cy, group,
        mark: svg("ellipse", { cx, cy, rx, ry, "--weight": Math.sqrt(count / most), ...paint(group) }),
        tooltip: () => [`A category of ${counted(count, "row")}`, outcome(category), ...features.map((feature) =>
          [featureName(feature), `${significant(mean[feature])} ± ${significant(spread[feature], 3)}`])],
      };
    });
    const dots = report.map.rows.filter(({ at }) => placeable(at)).map((row) => {
      const [cx, cy, group] = [xOf(row.at[across]), yOf(oneFeature ? 0 : row.at[up]), groups.of(row)];
      return {
        x: cx, y: cy, group, minor: true,
        mark: circle([cx, cy], report.map.rows.length > 300 ? 1.8 : 2.4, paint(group)),
        tooltip: () => ["A row", outcome(row), ...features.map((feature) =>
          [featureName(feature), significant(row.at[feature])])],
      };
    });
    // Coloured ellipses go above grey and faded ones, and large above small.
    const prominent = ({ group }) => (selected === null ? groups.listed.includes(group) : group === selected);
    const layers = ellipses.toReversed().sort((a, b) => prominent(a) - prominent(b));
    return {
      marks: [marksOf([...dots, ...layers]), classifies && classLabels(ellipses.filter(prominent), chart.clientWidth)],
      targets: [...ellipses, ...dots].filter(({ group }) => shown(group)),
    };
  });
}

function showMap() {
  const { features, categories, categories_in_all: all, rows } = report.map;
  const groups = classifies ? classGroups() : valueGroups();
  let selected = null;
  const draw = () => drawMap(groups, selected);
  [byId("across"), byId("up")].forEach((menu, index) => {
    put(menu, features.map((_, feature) => html("option", {}, shorten(featureName(feature), 60))));
    menu.selectedIndex = oneFeature ? 0 : index;
    menu.onchange = draw;
  });
  byId("features").hidden = oneFeature;
  put(byId("map-hint"), "Each ellipse is a category, out to one standard deviation; ",
    `the more rows it holds, the ${oneFeature ? "higher" : "stronger"} it is drawn. Dots are rows.`);
  put(byId("map-note"), `Choose a ${classifies ? "class" : "range"} to see it alone. Showing `,
    categories.length < all && `the largest ${number(categories.length)} of `, counted(all, "category", "categories"),
    report.members > 1 && " of the first member", " and ",
    rows.length < report.rows && `${number(rows.length)} of `, counted(report.rows, "row"), ".");
  showLegend(groups, (group) => {
    selected = group;
    draw();
  });
  drawOnResize(byId("map"), draw);
}

// The errors of the last score: a confusion matrix, or prediction against truth.

const outcomeHeading = (title, note) =>
  [html("h2", {}, title, " ", html("small", {}, scoreSource(lastScore))), hint(note)];

function showConfusion() {
  const { classes, confusion } = report;
  if (!confusion) return put(byId("outcome"),
    outcomeHeading("Confusion matrix", `Left out, as ${number(classes.length)} classes are too many to read.`));
  put(byId("outcome"),
    outcomeHeading("Confusion matrix", "Rows are true classes and columns predicted ones, so the diagonal is correct. "
      + "Recall is the share of a class that was recognised."),
    confusionTable(classes.map((_, index) => className(index)), confusion));
}

function showResiduals() {
  const title = "Prediction against truth";
  const rows = report.residuals.filter((row) => finite(row.truth) && finite(row.prediction));
  if (rows.length === 0) return put(byId("outcome"), outcomeHeading(title, "No rows were predicted."));
  rows.sort((a, b) => a.truth - b.truth);
  const within = rows.filter((row) => Math.abs(row.prediction - row.truth) <= row.spread).length / rows.length;
  const chart = html("div", { id: "residuals", class: "chart" });
  put(byId("outcome"), outcomeHeading(title, "Each dot is a row; the nearer the diagonal, the better its prediction."),
    chart, hint(`Of the ${counted(rows.length, "row")} shown, ${percent(within)} are within `,
      "the predicted spread of the truth. About 68% would be if the errors were normal with that spread."));

  const range = padded(extent(rows.flatMap((row) => [row.truth, row.prediction])));
  const [x, y] = ["True", "Predicted"].map((side) => ({ title: `${side}: ${columnName(report.target)}`, range }));
  const draw = (xOf, yOf) => {
    const targets = rows.map(({ truth, prediction, spread }) => ({
      x: xOf(truth), y: yOf(prediction), mark: circle([xOf(truth), yOf(prediction)], 2.6),
      tooltip: () => [columnName(report.target), ["True", significant(truth)],
        ["Predicted", `${significant(prediction)} ± ${significant(spread, 3)}`]],
    }));
    const diagonal = polyline(range.map((end) => [xOf(end), yOf(end)]), { class: "diagonal" });
    return { targets, marks: [marksOf(targets), diagonal] };
  };
  drawOnResize(chart, () => plot(chart, { x, y, height: Math.min(560, chart.clientWidth) }, draw));
}

// The header and the footer.

function showSummary() {
  const { rows, features, categories, members } = report;
  const aim = classifies ? `recognise ${counted(report.classes.length, "class", "classes")}`
    : ["predict ", html("bdi", {}, shorten(columnName(report.target), 80))];
  const about = ["Bayesian ARTMAP learned to ", aim,
    ` from ${counted(rows, "row")} of ${counted(features, "feature")}.`];
  const figures = [
    report.scores.toReversed().map((score) => classifies
      ? entry("Accuracy", percent(score.accuracy), scoreSource(score))
      : entry("RMSE", significant(score.rmse), scoreSource(score))),
    classifies && entry("Log loss", significant(lastScore.log_loss, 3), scoreSource(lastScore)),
    entry("Categories", number(categories),
      members > 1 ? `With ${number(members)} members` : `From ${counted(rows, "row")}`),
  ];
  showPage(report.table, { about, figures });
  showSettings({ ...report.settings, members });
}

main.classList.toggle("stacked", classifies && report.classes.length > 12);
showSummary();
put(byId("better"), classifies ? "Higher" : "Lower");
drawOnResize(byId("curve"), drawCurve);
showMap();
if (classifies) showConfusion();
else showResiduals();
