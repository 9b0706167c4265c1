// The page of `equirun report`. Its data is all that `equirun report --json` prints, and:
//
//   summary    [sentence]
//   sheets     [{name, title, note, alignment, rows}], the tables; each device has two of its own
//   headline   [{name, size}], each case at the size at which devices are compared

import { circle, hue, marksOf, padded, plot, polyline } from "/kit/chart.js";
import { byId, drawOnResize, html, put, svg } from "/kit/dom.js";
import { counted, finite, number, percent, shorten, significant } from "/kit/format.js";
import { entry, hint, report, showPage, table } from "/kit/frame.js";

const { devices } = report;
const hueOf = (device) => hue(devices.indexOf(device));
const timedCases = (device) => device.cases.filter((run) => finite(run.speed_up));
const timeOf = (device, { name, size }) => timedCases(device).find((run) => run.name === name && run.size === size);
const timedDevices = devices.filter((device) => timedCases(device).length > 0);
const milliseconds = (seconds) => `${significant(1000 * seconds, 3)} ms`;

/** An axis for plot() whose values are logarithms. */
function logAxis(title, values) {
  const logs = values.map(Math.log10).filter(finite);
  const range = logs.length > 0 ? [Math.floor(Math.min(...logs)), Math.floor(Math.max(...logs)) + 1] : [0, 1];
  const text = (power) => (10 ** power).toLocaleString("en", { notation: "compact", maximumSignificantDigits: 1 });
  return { title, range, whole: true, text };
}

function sheetTable({ alignment, rows: [header, ...body] }) {
  const isAlarming = (text) => /^(FAILED|slower$|broken$)/.test(text);
  const cells = (tag, row) => row.map((text, column) =>
    html(tag, { class: `${alignment[column] === "r" ? "number" : ""} ${isAlarming(text) ? "alarm" : ""}` }, text));
  return html("div", { class: "scroller", tabindex: 0 },
    table({ class: "sheet" }, [cells("th", header)], body.map((row) => cells("td", row))));
}

function showSheet(sheet) {
  const card = byId(`${sheet.name}-sheet`);
  put(card, html("h2", {}, sheet.title), hint(sheet.note), sheetTable(sheet));
  card.hidden = false;
}

// Speed: a row of dots for each case, and a small chart of its time against its size.

const caseTooltip = (device, run) => [`${run.name} ${run.size}`, ["Device", device.label],
  ["Size", `${number(run.amount)} ${run.unit}`], ["Median", milliseconds(run.seconds.median)],
  ["Spread", percent(run.seconds.spread)], ["Kernels", milliseconds(run.seconds.kernel)],
  ["Transfers", milliseconds(run.seconds.transfer)], ["Speed-up", `${significant(run.speed_up, 3)}×`]];

const dot = (device, run, x, y) =>
  ({ x, y, mark: circle([x, y], 5, { "--hue": hueOf(device) }), tooltip: () => caseTooltip(device, run) });

function drawSpeedUps() {
  const rows = report.headline;
  const found = rows.flatMap((headline, row) =>
    timedDevices.map((device) => ({ device, run: timeOf(device, headline), row })).filter(({ run }) => run));
  const most = Math.max(2, ...found.map(({ run }) => run.speed_up));
  const base = most > 64 ? 10 : 2;
  const level = (value) => Math.log(value) / Math.log(base);
  const x = { title: "Speed-up over the slowest", range: padded([0, level(most)]), whole: true,
    text: (power) => `${number(base ** power)}×` };
  const y = { title: "Case", range: [0.4, rows.length + 0.6], whole: true, every: true,
    text: (index) => shorten(rows[rows.length - index].name, 16) };
  plot(byId("speed-ups"), { x, y, height: 70 + 30 * rows.length }, (xOf, yOf) => {
    // Dots that would hide one another are spread a little.
    const lift = (device) => 14 * ((timedDevices.indexOf(device) + 0.5) / timedDevices.length - 0.5);
    const targets = found.map(({ device, run, row }) =>
      dot(device, run, xOf(level(run.speed_up)), yOf(rows.length - row) + lift(device)));
    return { targets };
  });
}

function drawScaling(chart, name) {
  const lines = timedDevices.map((device) => [device, timedCases(device).filter((run) => run.name === name)]);
  const all = lines.flatMap(([, cases]) => cases);
  const x = logAxis(all[0].unit, all.map((run) => run.amount));
  const y = logAxis(`${name}, ms`, all.map((run) => 1000 * run.seconds.median));
  plot(chart, { x, y, height: 210, margin: 44 }, (xOf, yOf) => {
    const series = lines.map(([device, cases]) => cases.map((run) =>
      dot(device, run, xOf(Math.log10(Math.max(1, run.amount))), yOf(Math.log10(1000 * run.seconds.median)))));
    const marks = series.map((targets, index) => svg("g", { "--hue": hueOf(lines[index][0]) },
      polyline(targets.map(({ x, y }) => [x, y])), marksOf(targets)));
    return { targets: series.flat(), marks };
  });
}

function showSpeed() {
  for (const legend of document.querySelectorAll(".devices"))
    put(legend, timedDevices.map((device) => html("span", { "--hue": hueOf(device) }, device.label)));
  if (timedDevices.length > 1) drawOnResize(byId("speed-ups"), drawSpeedUps);
  const names = [...new Set(timedDevices.flatMap(timedCases).map((run) => run.name))];
  const charts = names.map(() => html("div", { class: "chart" }));
  put(byId("scaling"), charts);
  charts.forEach((chart, index) => drawOnResize(chart, () => drawScaling(chart, names[index])));
}

// The roofline of one device, and its own tables.

/** The kernels that do arithmetic and take over 5% of their case's time, at that case's largest size. */
function roofKernels(device) {
  const cases = timedCases(device);
  return cases.filter((run) => !cases.some((other) => other.name === run.name && other.amount > run.amount))
    .flatMap((run) => run.kernels.map((kernel) => ({ ...kernel, of: run })))
    .filter(({ flops, bytes, seconds, of }) => flops > 0 && bytes > 0 && seconds > 0.05 * of.seconds.kernel);
}

function drawRoofline(device) {
  const [bandwidth, peak] = [device.limits.copy_bytes_per_second / 1e9, device.limits.flops_per_second / 1e9];
  const kernels = roofKernels(device).map((kernel) =>
    ({ ...kernel, intensity: kernel.flops / kernel.bytes, rate: kernel.flops / kernel.seconds / 1e9 }));
  const ridge = peak / bandwidth;
  const x = logAxis("Flops for each byte", [ridge / 3, ridge * 3, ...kernels.map((kernel) => kernel.intensity)]);
  const least = 10 ** x.range[0] * bandwidth;
  const y = logAxis("GFLOP/s", [least, peak, ...kernels.map((kernel) => kernel.rate)]);
  plot(byId("roofline"), { x, y, height: 420 }, (xOf, yOf) => {
    const at = (intensity, rate) => [xOf(Math.log10(intensity)), yOf(Math.log10(rate))];
    const roof = [at(10 ** x.range[0], least), at(ridge, peak), at(10 ** x.range[1], peak)];
    // A name is left out where it would cover a dot or another name.
    const taken = kernels.map((kernel) => at(kernel.intensity, kernel.rate))
      .map(([cx, cy]) => ({ y: cy, left: cx, right: cx }));
    const targets = kernels.map((kernel) => {
      const [cx, cy] = at(kernel.intensity, kernel.rate);
      const width = 6 * kernel.name.length + 12;
      const left = cx + width > roof[2][0] ? cx - width : cx;
      const free = taken.every((box) => Math.abs(box.y - cy) > 9 || left >= box.right || left + width <= box.left);
      if (free) taken.push({ y: cy, left, right: left + width });
      const mark = svg("g", {}, circle([cx, cy], 5),
        free && svg("text", { class: "name", x: cx + (left < cx ? -8 : 8), y: cy + 4,
          "text-anchor": left < cx ? "end" : "start" }, kernel.name));
      return { x: cx, y: cy, mark, tooltip: () => [kernel.name, ["Case", `${kernel.of.name} ${kernel.of.size}`],
        ["Time", milliseconds(kernel.seconds)], ["GFLOP/s", significant(kernel.rate, 3)],
        ["Flops for each byte", significant(kernel.intensity, 3)], [`Share of the limit of ${kernel.limit}`,
          `${significant(100 * kernel.share, 2)}%`]] };
    });
    const marks = [polyline(roof, { class: "roof" }),
      svg("text", { class: "name", x: (roof[1][0] + roof[2][0]) / 2, y: roof[1][1] - 7 },
        `${significant(peak, 3)} GFLOP/s, ${significant(bandwidth, 3)} GB/s`),
      svg("g", { "--hue": hueOf(device) }, marksOf(targets))];
    return { targets, marks };
  });
}

function showDevice() {
  const menu = byId("device");
  put(menu, timedDevices.map((device, index) => html("option", { value: index }, device.label)));
  const draw = () => {
    const device = timedDevices[menu.value];
    const { copy_bytes_per_second: bandwidth, flops_per_second: peak } = device.limits ?? {};
    if (bandwidth > 0 && peak > 0) drawRoofline(device);
    else put(byId("roofline"));
    put(byId("own-sheets"), device.sheets.map((sheet) =>
      html("details", sheet.name === "kernels" ? { open: "" } : {},
        html("summary", {}, sheet.title), hint(sheet.note), sheetTable(sheet))));
  };
  menu.onchange = draw;
  drawOnResize(byId("roofline"), draw);
}

// The header and the footer.

function figure(name, value, alarm, note) {
  const element = entry(name, value, note);
  element.classList.toggle("alarm", alarm);
  return element;
}

const passed = devices.filter((device) => device.passed).length;
showPage(devices.length === 1 ? devices[0].label : counted(devices.length, "device"), {
  about: report.summary.join(" "),
  figures: [
    figure("Devices that passed", `${passed} of ${devices.length}`, passed < devices.length),
    figure("Digests that disagree", number(report.disagreements.length), report.disagreements.length > 0),
    report.changes && figure("Regressions", number(report.regressions), report.regressions > 0, "Since the baseline"),
  ],
});
const dates = [...new Set(devices.map((device) => device.date.slice(0, 10)))].sort();
put(byId("settings"), entry("suite", String(report.suite)), entry("measured", dates.join(", ")),
  entry("equirun", report.version));

byId("speed-up-card").hidden = timedDevices.length < 2;
for (const card of ["scaling-card", "device-card"]) byId(card).hidden = timedDevices.length === 0;
report.sheets.forEach(showSheet);
showSpeed();
if (timedDevices.length > 0) showDevice();
