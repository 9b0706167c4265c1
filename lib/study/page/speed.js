// Speed-ups as a row of dots for each case, and times against size as a small chart for each.

const caseFacts = (device, each) => [`${each.name} ${each.size}`, ["Device", device.label],
  ["Size", `${number(each.amount)} ${each.unit}`], ["Median", milliseconds(each.seconds.median)],
  ["Spread", percent(each.seconds.spread)], ["Kernels", milliseconds(each.seconds.kernel)],
  ["Transfers", milliseconds(each.seconds.transfer)], ["Speed-up", `${measure(each.speed_up, 3)}×`]];

function dot(device, each, x, y) {
  const mark = svg("circle", { cx: x, cy: y, r: 5, "--hue": hueOf(device) });
  return { x, y, mark, facts: () => caseFacts(device, each) };
}

function drawSpeedUps() {
  const rows = report.headline;
  const found = rows.flatMap((like, row) =>
    timedDevices.map((device) => ({ device, each: timeOf(device, like), row })).filter(({ each }) => each));
  const most = Math.max(2, ...found.map(({ each }) => each.speed_up));
  // Powers of two while they are few.
  const base = most > 64 ? 10 : 2;
  const level = (value) => Math.log(value) / Math.log(base);
  const x = { title: "Speed-up over the slowest", range: padded([0, level(most)]), whole: true,
    text: (power) => `${number(base ** power)}×` };
  const y = { title: "Case", range: [0.4, rows.length + 0.6], whole: true, every: true,
    text: (place) => shorten(rows[rows.length - place].name, 16) };
  plot(byId("speed-ups"), { x, y, height: 70 + 30 * rows.length }, (xOf, yOf) => {
    // Dots that would hide one another are spread a little.
    const lift = (device) => 14 * ((timedDevices.indexOf(device) + 0.5) / timedDevices.length - 0.5);
    const spots = found.map(({ device, each, row }) =>
      dot(device, each, xOf(level(each.speed_up)), yOf(rows.length - row) + lift(device)));
    return { spots, marks: spots.map((spot) => spot.mark) };
  });
}

function drawScaling(chart, name) {
  const lines = timedDevices.map((device) => [device, timedCases(device).filter((each) => each.name === name)]);
  const all = lines.flatMap(([, cases]) => cases);
  const x = logAxis(all[0].unit, all.map((each) => each.amount));
  const y = logAxis(`${name}, ms`, all.map((each) => 1000 * each.seconds.median));
  plot(chart, { x, y, height: 210, margin: 44 }, (xOf, yOf) => {
    const series = lines.map(([device, cases]) => cases.map((each) =>
      dot(device, each, xOf(Math.log10(Math.max(1, each.amount))), yOf(Math.log10(1000 * each.seconds.median)))));
    const marks = series.map((spots, place) => svg("g", { "--hue": hueOf(lines[place][0]) },
      svg("polyline", { points: spots.map((spot) => [spot.x, spot.y]).join(" ") }), spots.map((spot) => spot.mark)));
    return { spots: series.flat(), marks };
  });
}

function showSpeed() {
  for (const legend of document.querySelectorAll(".devices")) put(legend, legendOf(timedDevices));
  if (timedDevices.length > 1) atEachWidth(byId("speed-ups"), drawSpeedUps);
  const names = [...new Set(timedDevices.flatMap(timedCases).map((each) => each.name))];
  const charts = names.map(() => html("div", { class: "chart" }));
  put(byId("scaling"), charts);
  charts.forEach((chart, place) => atEachWidth(chart, () => drawScaling(chart, names[place])));
}
