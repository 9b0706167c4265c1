// What the page draws:
//
//   table, version, digest, task ("classify" or "regress"), rows, features, categories, members
//   settings   {name: value}
//   scores     [{name, rows, and accuracy and log_loss, or rmse}]; the last is the most telling
//   classes    [label], in display order (classification)
//   confusion  [true class][predicted class], of the last score; may be absent (classification)
//   target     the first target's name (regression)
//   residuals  [{truth, prediction, spread}], of the last score (regression)
//   curve      [{rows, recent, overall, categories}]; recent and overall are accuracy or RMSE, or null
//   map        {features: [name], categories: [{count, mean, spread}], categories_in_all, rows: [{at}]}, in the
//              table's units; each category and row also has a class, as an index into classes, or a value

const classifies = report.task === "classify";
const lastScore = report.scores.at(-1);

const className = (index) => report.classes[index] || "(blank)";
/** A table without a header has numbers for names. */
const columnName = (name) => (/^\d+$/.test(name) ? `Column ${name}` : name);
