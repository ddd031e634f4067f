"use strict";
function setUpWordTable(table) {
  const PAGE = 25;
  const search = document.getElementById("search");
  const more = document.getElementById("more");
  const rows = Array.from(table.tBodies[0].rows);
  let limit = PAGE;

  function show() {
    const query = search.value.trim().toLowerCase();
    let found = 0;
    for (const row of rows) {
      row.hidden = !(row.dataset.search.includes(query) && ++found <= limit);
    }
    more.hidden = found <= limit;
    document.getElementById("count").textContent = `Showing ${Math.min(found, limit)} of ${found}.`;
  }

  function sortBy(header) {
    const numeric = header.classList.contains("number");
    const now = header.getAttribute("aria-sort");
    const descending = now ? now === "ascending" : numeric && header.cellIndex > 0;
    const key = (row) => row.cells[header.cellIndex].dataset.sort ?? row.cells[header.cellIndex].textContent;
    const compare = numeric ? (a, b) => key(a) - key(b) : (a, b) => key(a).localeCompare(key(b));
    rows.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
    for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    table.tBodies[0].append(...rows);
    show();
  }

  for (const header of table.tHead.rows[0].cells) {
    header.querySelector("button").addEventListener("click", () => sortBy(header));
  }
  search.addEventListener("input", () => { limit = PAGE; show(); });
  more.addEventListener("click", () => { limit += 4 * PAGE; show(); });
  show();
}
document.querySelectorAll("#word-table").forEach(setUpWordTable);

