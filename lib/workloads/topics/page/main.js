// Fills in the page.

main.classList.toggle("images", ofImages);
byId("gallery").hidden = !ofImages;
byId("comparison").hidden = report.compared.length === 0;
main.hidden = false;
rememberChoices();
showSummary();
if (ofImages) showGallery();
showTopic();
showDocuments();
showSearch();
showTable();
showMap();
showConvergence();
if (report.compared.length > 0) showComparison();
