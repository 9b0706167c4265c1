// The categories over two features, above a sample of rows. With one feature, they are raised by their counts.

const flat = report.map.features.length === 1;
const featureName = (feature) => columnName(report.map.features[feature]);

function featureAxis(feature) {
  const ends = report.map.categories.flatMap(({ mean, spread }) =>
    [mean[feature] - spread[feature], mean[feature] + spread[feature]]);
  const range = padded(extent([...ends, ...report.map.rows.map((row) => row.at[feature])]));
  return { title: featureName(feature), range };
}

/** Names each class on its largest category that has room, so that colour is not the only guide. */
function classLabels(spots, width) {
  const placed = new Map();
  for (const { x, y, group } of spots) {
    if (placed.has(group)) continue;
    const text = shorten(className(group), 18);
    const half = 4 * text.length + 4;
    const centre = Math.max(half, Math.min(width - half, x));
    const clear = (other) => Math.abs(other.x - centre) > other.half + half || Math.abs(other.y - y) > 16;
    if ([...placed.values()].every(clear)) placed.set(group, { x: centre, y, half, text });
  }
  return [...placed.values()].map(({ x, y, text }) => svg("text", { class: "label", x, y: y + (flat ? -8 : 4) }, text));
}

function drawMap(groups, chosen) {
  const chart = byId("map");
  const [across, up] = [byId("across").selectedIndex, byId("up").selectedIndex];
  const features = [...new Set([across, up])];
  const categories = report.map.categories.toSorted((a, b) => b.count - a.count);
  const most = categories[0]?.count ?? 1;
  const y = flat ? { title: "Rows in the category", range: padded([0, most]), whole: true } : featureAxis(up);
  const height = Math.max(320, Math.min(520, 0.8 * chart.clientWidth));
  const shown = (group) => chosen === null || group === chosen;
  const hue = (group) => (group === chosen && !groups.listed.includes(group) ? "var(--ink)" : groups.hue(group));
  const paint = (group) => ({ "--hue": hue(group), class: shown(group) ? "" : "faded" });
  const target = (item) => classifies
    ? ["Class", shorten(className(item.class), 80)] : [columnName(report.target), measure(item.value)];
  const placeable = (at) => known(at[across]) && known(at[up]);

  plot(chart, { x: featureAxis(across), y, height }, (xOf, yOf) => {
    const ellipses = categories.filter(({ mean }) => placeable(mean)).map((category) => {
      const { count, mean, spread } = category;
      const [cx, cy, group] = [xOf(mean[across]), yOf(flat ? count : mean[up]), groups.of(category)];
      const rx = Math.max(2, xOf(mean[across] + spread[across]) - cx);
      const ry = flat ? 4 : Math.max(2, cy - yOf(mean[up] + spread[up]));
      return {
        x: cx, y: cy, group,
        mark: svg("ellipse", { cx, cy, rx, ry, "--weight": Math.sqrt(count / most), ...paint(group) }),
        facts: () => [`A category of ${counted(count, "row")}`, target(category), ...features.map((feature) =>
          [featureName(feature), `${measure(mean[feature])} ± ${measure(spread[feature], 3)}`])],
      };
    });
    const dots = report.map.rows.filter(({ at }) => placeable(at)).map((row) => {
      const [cx, cy, group] = [xOf(row.at[across]), yOf(flat ? 0 : row.at[up]), groups.of(row)];
      return {
        x: cx, y: cy, group, minor: true,
        mark: svg("circle", { cx, cy, r: report.map.rows.length > 300 ? 1.8 : 2.4, ...paint(group) }),
        facts: () => ["A row", target(row), ...features.map((feature) =>
          [featureName(feature), measure(row.at[feature])])],
      };
    });
    // Coloured ellipses go above grey and faded ones, and large above small.
    const stands = ({ group }) => (chosen === null ? groups.listed.includes(group) : group === chosen);
    const layers = ellipses.toReversed().sort((a, b) => stands(a) - stands(b));
    return {
      marks: [[...dots, ...layers].map((spot) => spot.mark),
        classifies && classLabels(ellipses.filter(stands), chart.clientWidth)],
      spots: [...ellipses, ...dots].filter(({ group }) => shown(group)),
    };
  });
}

function showMap() {
  const { features, categories, categories_in_all: all, rows } = report.map;
  const groups = classifies ? classGroups() : valueGroups();
  let chosen = null;
  const draw = () => drawMap(groups, chosen);
  [byId("across"), byId("up")].forEach((menu, place) => {
    put(menu, features.map((_, feature) => html("option", {}, shorten(featureName(feature), 60))));
    menu.selectedIndex = flat ? 0 : place;
    menu.onchange = draw;
  });
  byId("features").hidden = flat;
  put(byId("map-hint"), "Each ellipse is a category, out to one standard deviation; ",
    `the more rows it holds, the ${flat ? "higher" : "stronger"} it is drawn. Dots are rows.`);
  put(byId("map-note"), `Choose a ${classifies ? "class" : "range"} to see it alone. Showing `,
    categories.length < all && `the largest ${number(categories.length)} of `, counted(all, "category", "categories"),
    report.members > 1 && " of the first member", " and ",
    rows.length < report.rows && `${number(rows.length)} of `, counted(report.rows, "row"), ".");
  showLegend(groups, (group) => {
    chosen = group;
    draw();
  });
  atEachWidth(byId("map"), draw);
}
