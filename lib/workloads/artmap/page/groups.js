// The map's colours and their legend. A group is a class, or in regression a band of the target's values.

/** With more classes than colours, the largest get one each and the rest share a grey. */
function classGroups() {
  const sizes = report.classes.map(() => 0);
  for (const category of report.map.categories) sizes[category.class] += category.count;
  const all = [...sizes.keys()];
  const listed = all.length <= HUES ? all : all.sort((a, b) => sizes[b] - sizes[a]).slice(0, HUES - 2);
  listed.sort((a, b) => a - b);
  return {
    listed, name: className, of: (item) => item.class,
    hue: (group) => `var(--c${listed.includes(group) ? listed.indexOf(group) : HUES - 1})`,
  };
}

function valueGroups() {
  const range = extent([...report.map.categories, ...report.map.rows].map((item) => item.value));
  const step = roundStep(range, 9);
  const starts = multiples(outwards(range, step), step).slice(0, -1);
  return {
    listed: [...starts.keys()],
    name: (group) => `${tickText(starts[group])} to ${tickText(starts[group] + step)}`,
    of: (item) => Math.max(0, starts.findLastIndex((start) => start <= item.value + 1e-9 * step)),
    hue(group) {
      const place = (200 * group) / Math.max(1, starts.length - 1);
      return `color-mix(in oklch, var(--middle), var(${place < 100 ? "--low" : "--high"}) ${Math.abs(place - 100)}%)`;
    },
  };
}

/** Calls `choose` with the group to show alone, or with null for all. */
function showLegend(groups, choose) {
  let chosen = null;
  const buttons = groups.listed.map((group) => html("button", {
    "--hue": groups.hue(group), title: groups.name(group), "aria-pressed": false,
    onclick: () => pick(group === chosen ? null : group),
  }, groups.name(group)));
  const rest = classifies ? [...report.classes.keys()].filter((group) => !groups.listed.includes(group)) : [];
  const menu = html("select", {
    "aria-label": "Other classes", onchange: () => pick(menu.value ? Number(menu.value) : null),
  }, html("option", { value: "" }, `${number(rest.length)} more, in grey`),
  rest.map((group) => html("option", { value: group }, shorten(className(group), 60))));
  function pick(group) {
    chosen = group;
    buttons.forEach((button, place) => (button.ariaPressed = groups.listed[place] === group));
    menu.value = rest.includes(group) ? group : "";
    choose(group);
  }
  put(byId("groups"), !classifies && html("bdi", {}, shorten(columnName(report.target), 30)),
    buttons, rest.length > 0 && menu);
}
