// Fills in the page.

const failed = devices.filter((device) => !device.passed).length;
const alarmed = (count, element) => fill(element, count > 0 ? { class: "alarm" } : {}, [...element.children]);

showHeading(devices.length === 1 ? devices[0].label : counted(devices.length, "device"));
put(byId("about"), report.summary.join(" "));
put(byId("figures"),
  alarmed(failed, entry("Devices that passed", `${devices.length - failed} of ${devices.length}`)),
  alarmed(report.disagreements.length, entry("Digests that disagree", number(report.disagreements.length))),
  report.changes && alarmed(report.regressions, entry("Regressions", number(report.regressions), "Since the baseline")));
const dates = [...new Set(devices.map((device) => device.date.slice(0, 10)))].sort();
put(byId("settings"), entry("suite", String(report.suite)), entry("measured", dates.join(", ")),
  entry("equirun", report.version));

byId("speed-up-card").hidden = timedDevices.length < 2;
for (const card of ["scaling-card", "device-card"]) byId(card).hidden = timedDevices.length === 0;
main.hidden = false;
showSheets();
showSpeed();
if (timedDevices.length > 0) showDevice();
