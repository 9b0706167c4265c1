// What every report has: its data, a heading, figures, and settings at the foot.

const report = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

const entry = (name, value, note) =>
  html("div", {}, html("dt", {}, name), html("dd", {}, value), note && html("dd", { class: "hint" }, note));

function showHeading(text) {
  document.title = `${text} – ${document.title}`;
  put(document.querySelector("h1"), text);
}

function showSettings(settings) {
  put(byId("settings"),
    Object.entries(settings).map(([name, value]) =>
      entry(name.replaceAll("_", " "), known(value) ? measure(value, 6) : String(value))),
    entry("equirun", report.version), entry("digest", html("code", {}, report.digest)));
}
