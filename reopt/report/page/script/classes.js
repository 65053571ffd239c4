function makeSortable(table) {
  const headings = all("thead th", table);
  for (const heading of headings) {
    const column = heading.cellIndex;
    const text = (row) => row.cells[column].textContent;
    const number = (row) => Number(text(row).replace("−", "-").replaceAll(",", ""));
    const compare = column ? (a, b) => number(a) - number(b) : (a, b) => text(a).localeCompare(text(b));
    one("button", heading).onclick = () => {
      const was = heading.getAttribute("aria-sort");
      const rising = was ? was === "descending" : column === 0;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
      table.tBodies[0].append(...all("tbody tr", table).sort((a, b) => (rising ? compare(a, b) : compare(b, a))));
      startAtTop(table);
    };
  }
}

const shownClasses = (table) => all("tbody tr:not([hidden]) button", table);

// The rows are one stop of the Tab key, and the arrow keys move among them.
function setTabStop(table, wanted) {
  for (const button of all("tbody button", table)) button.tabIndex = button === wanted ? 0 : -1;
}

function startAtTop(table) {
  table.parentElement.scrollTop = 0;
  setTabStop(table, shownClasses(table)[0]);
}

function moveByKeys(table) {
  const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
  table.tBodies[0].onkeydown = (event) => {
    if (!(event.key in steps)) return;
    event.preventDefault();
    const buttons = shownClasses(table);
    const next = buttons[clamp(0, buttons.indexOf(event.target) + steps[event.key], buttons.length - 1)];
    setTabStop(table, next);
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  };
  startAtTop(table);
}

function chooseCurves(table) {
  const title = one("#curve-title");
  const mean = title.textContent;
  let chosen = null;
  table.tBodies[0].onclick = (event) => {
    const row = event.target.closest("tr");
    chosen?.classList.remove("chosen");
    chosen = row === chosen ? null : row;
    chosen?.classList.add("chosen");
    title.textContent = chosen ? chosen.cells[0].textContent : mean;
    one("#remarks").textContent = chosen?.dataset.remarks ?? "";
    const wanted = Number(chosen?.dataset.curve ?? 0);
    for (const side of all("#curves-before, #curves-after")) {
      all("path", side).forEach((curve, place) => (curve.style.display = place === wanted ? "inline" : "none"));
    }
  };
}

function filterClasses(table) {
  one("#class-filter")?.addEventListener("input", ({ target: { value } }) => {
    for (const row of table.tBodies[0].rows) row.hidden = !plain(row.cells[0].textContent).includes(plain(value));
    table.hidden = !shownClasses(table).length;
    one("#classes [role=status]").textContent = table.hidden ? `No class with objects has “${value}” in its name.` : "";
    startAtTop(table);
  });
}

for (const table of all("#class-table")) {
  for (const addTo of [makeSortable, moveByKeys, chooseCurves, filterClasses]) addTo(table);
}

