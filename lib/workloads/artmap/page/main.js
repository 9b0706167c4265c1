// Fills in the page.

main.classList.toggle("stacked", classifies && report.classes.length > 12);
main.hidden = false;
showSummary();
showCurve();
showMap();
if (classifies) showConfusion();
else showResiduals();
