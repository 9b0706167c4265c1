// The heading with its figures, and the settings at the foot.

const entry = (name, value, note) =>
  html("div", {}, html("dt", {}, name), html("dd", {}, value), note && html("dd", { class: "hint" }, note));

const scoreSource = ({ name, rows }) => `${name}, ${counted(rows, "row")}`;

function showSummary() {
  const { table, rows, features, categories, members } = report;
  const aim = classifies ? `recognise ${counted(report.classes.length, "class", "classes")}`
    : ["predict ", html("bdi", {}, shorten(columnName(report.target), 80))];
  document.title = `${table} – Bayesian ARTMAP`;
  put(byId("table"), table);
  put(byId("about"), "Bayesian ARTMAP learned to ", aim,
    ` from ${counted(rows, "row")} of ${counted(features, "feature")}.`);
  put(byId("figures"),
    report.scores.toReversed().map((score) => classifies
      ? entry("Accuracy", percent(score.accuracy), scoreSource(score))
      : entry("RMSE", measure(score.rmse), scoreSource(score))),
    classifies && entry("Log loss", measure(lastScore.log_loss, 3), scoreSource(lastScore)),
    entry("Categories", number(categories),
      members > 1 ? `With ${number(members)} members` : `From ${counted(rows, "row")}`));
  put(byId("settings"),
    Object.entries({ ...report.settings, members }).map(([name, value]) =>
      entry(name.replaceAll("_", " "), known(value) ? measure(value, 6) : String(value))),
    entry("equirun", report.version), entry("digest", html("code", {}, report.digest)));
}
