// The heading with its figures, and the settings at the foot.

const scoreSource = ({ name, rows }) => `${name}, ${counted(rows, "row")}`;

function showSummary() {
  const { table, rows, features, categories, members } = report;
  const aim = classifies ? `recognise ${counted(report.classes.length, "class", "classes")}`
    : ["predict ", html("bdi", {}, shorten(columnName(report.target), 80))];
  showHeading(table);
  put(byId("about"), "Bayesian ARTMAP learned to ", aim,
    ` from ${counted(rows, "row")} of ${counted(features, "feature")}.`);
  put(byId("figures"),
    report.scores.toReversed().map((score) => classifies
      ? entry("Accuracy", percent(score.accuracy), scoreSource(score))
      : entry("RMSE", measure(score.rmse), scoreSource(score))),
    classifies && entry("Log loss", measure(lastScore.log_loss, 3), scoreSource(lastScore)),
    entry("Categories", number(categories),
      members > 1 ? `With ${number(members)} members` : `From ${counted(rows, "row")}`));
  showSettings({ ...report.settings, members });
}
