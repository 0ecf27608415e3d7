// Appended to a report by the browser test. It uses the page as a reader would, and writes what it
// saw into #probe, a line for each observation.
addEventListener("load", () => {
  const seen = [];
  const note = (name, value) => seen.push(`${name}=${value}`);
  const click = (table, name) => Array.from(table.querySelectorAll("thead button"))
      .find((button) => button.textContent === name).click();
  const first = (table) => table.tBodies[0].rows[0].cells[0].textContent;

  const speedups = document.querySelector("table.speedups");
  note("rows", speedups.tBodies[0].rows.length);
  click(speedups, "speedup");
  note("least speedup", first(speedups).split(" ")[0]);
  click(speedups, "speedup");
  note("most speedup", first(speedups));
  click(speedups, "variant");
  note("by name", Array.from(speedups.tBodies[0].rows).slice(0, 8)
      .map((row) => row.cells[0].textContent.split("=")[1]).join());

  // These cells have only their text to sort by, some in ns and some in us.
  const layers = Array.from(document.querySelectorAll("table.plain"))
      .findLast((table) => table.tHead.textContent.includes("share"));
  layers.tBodies[0].rows[0].cells[1].textContent = "2.00 us";
  layers.tHead.rows[0].cells[1].click();
  note("longest layer", layers.tBodies[0].lastElementChild.cells[1].textContent);

  const filter = document.querySelector("nav input");
  filter.value = "vc set=4";
  filter.dispatchEvent(new Event("input"));
  note("filtered", Array.from(speedups.tBodies[0].rows).filter((row) => !row.hidden).length);

  const frame = document.querySelector(".flame svg:last-child");
  frame.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  note("zoomed", frame.getAttribute("width"));

  note("too wide", document.documentElement.scrollWidth > innerWidth);
  note("background", getComputedStyle(document.body).backgroundColor);
  note("requests", performance.getEntriesByType("resource").length);
  const out = document.body.appendChild(document.createElement("pre"));
  out.id = "probe";
  out.textContent = seen.join("\n") + "\n";
});
