// The tables, each in a card.

const isAlarming = (text) => /^(FAILED|slower$|broken$)/.test(text);

function tableOf({ alignment, rows: [header, ...body] }) {
  const cells = (tag, row) => row.map((text, column) =>
    html(tag, { class: `${alignment[column] === "r" ? "number" : ""} ${isAlarming(text) ? "alarm" : ""}` }, text));
  return html("div", { class: "scroller", tabindex: 0 }, html("table", { class: "sheet" },
    html("thead", {}, html("tr", {}, cells("th", header))),
    html("tbody", {}, body.map((row) => html("tr", {}, cells("td", row))))));
}

const sheetParts = (sheet) => [html("h2", {}, sheet.title), html("p", { class: "hint" }, sheet.note), tableOf(sheet)];

function showSheets() {
  for (const sheet of report.sheets) {
    const card = byId(`${sheet.name}-sheet`);
    put(card, sheetParts(sheet));
    card.hidden = false;
  }
}
