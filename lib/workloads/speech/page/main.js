// Fills in the page.

const tableIsWide = report.words.length > 12 && report.words.length <= MOST_IN_TABLE;
for (const card of ["confusion", "mistakes"]) byId(card).classList.toggle("wide", tableIsWide);
byId("training").hidden = !report.steps;
main.hidden = false;
showSummary();
showCurves();
showConfusion();
showMistakes();
if (report.steps) showTraining();
