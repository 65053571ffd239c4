"use strict";
// The page reads without this script, which adds sorting, searching and switching.
// Text from the data is only ever set as textContent.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const one = (selector, within = document) => within.querySelector(selector);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

function linkSections(bar) {
  for (const section of all("section[data-title]")) {
    bar.append(Object.assign(element("a", section.dataset.title), { href: `#${section.id}` }));
  }
}

function offerCopy(command) {
  const button = one("button", command);
  button.hidden = !navigator.clipboard;
  button.onclick = () =>
    navigator.clipboard.writeText(one("code", command).textContent).then(
      () => (button.textContent = "Copied"),
      () => getSelection().selectAllChildren(one("code", command)),
    );
}

function makeSortable(table) {
  const headings = all("thead th", table);
  headings.forEach((heading, column) => {
    const text = (row) => row.cells[column].textContent;
    const number = (row) => Number(text(row).replace("−", "-").replaceAll(",", ""));
    const compare = column ? (a, b) => number(a) - number(b) : (a, b) => text(a).localeCompare(text(b));
    one("button", heading)?.addEventListener("click", () => {
      const was = heading.getAttribute("aria-sort");
      const rising = was ? was === "descending" : column === 0;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
      table.tBodies[0].append(...all("tbody tr", table).sort((a, b) => (rising ? compare(a, b) : compare(b, a))));
    });
  });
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
    const wanted = Number(chosen?.dataset.curve ?? 0);
    for (const side of all("#curves-before, #curves-after")) {
      all("path", side).forEach((curve, place) => (curve.style.display = place === wanted ? "inline" : "none"));
    }
  };
  one("#class-filter")?.addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    for (const row of table.tBodies[0].rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  });
}

function switchPanels(tabs) {
  const buttons = all("button", tabs);
  const show = (wanted) =>
    all(".panel").forEach((panel, place) => {
      panel.hidden = place !== wanted;
      buttons[place].setAttribute("aria-pressed", place === wanted);
    });
  buttons.forEach((button, place) => (button.onclick = () => show(place)));
  tabs.hidden = false;
  show(0);
}

function readCells(matrix, { labels, order, cells }) {
  const [picture, tip] = [one("image", matrix), one("output", matrix)];
  picture.onpointerleave = () => (tip.hidden = true);
  picture.onpointermove = ({ clientX, clientY }) => {
    const { left, top, width } = picture.getBoundingClientRect();
    const cell = (pixels) => Math.max(0, Math.min(order.length - 1, Math.floor((pixels / width) * order.length)));
    const [row, column] = [cell(clientY - top), cell(clientX - left)];
    tip.textContent = `${labels[order[row]]} + ${labels[order[column]]}: ${cells[row][column]}`;
    tip.hidden = false;
    tip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${clientY - 36}px`;
  };
}

function lookUpPartners(box, { labels, partners }) {
  const lower = labels.map((label) => label.toLowerCase());
  const tops = partners.map((best) => best[0]?.[1] ?? 0);
  const strongest = tops.indexOf(Math.max(...tops));
  const [input, body] = [one("input", box), one("tbody", box)];
  const addRow = (...cells) => body.insertRow().append(element("th", cells[0]), element("td", cells[1]));
  input.oninput = () => {
    const wanted = input.value.trim().toLowerCase() || lower[strongest];
    const tests = [(name) => name === wanted, (name) => name.startsWith(wanted), (name) => name.includes(wanted)];
    const found = tests.map((test) => lower.findIndex(test)).find((place) => place >= 0);
    body.replaceChildren();
    if (found === undefined) addRow("No such label", "");
    else if (!partners[found].length) addRow(`Nothing goes with ${labels[found]}`, "");
    else for (const [other, value] of partners[found]) addRow(`${labels[found]} + ${labels[other]}`, value);
  };
  input.oninput();
}

function traceLinks(graph) {
  const ends = JSON.parse(graph.dataset.ends);
  const links = all("#links path", graph);
  const nodes = all("[id^=node-]", graph);
  const trace = (wanted) => {
    const linked = new Set([wanted, ...ends.filter((pair) => pair.includes(wanted)).flat()]);
    graph.classList.toggle("tracing", wanted >= 0);
    links.forEach((link, place) => link.classList.toggle("traced", ends[place]?.includes(wanted)));
    nodes.forEach((node, place) => node.classList.toggle("traced", linked.has(place)));
  };
  graph.onpointerover = (event) => trace(nodes.indexOf(event.target.closest("[id^=node-]")));
}

all("nav div").forEach(linkSections);
all(".command").forEach(offerCopy);
all("#class-table").forEach(makeSortable);
all("#class-table").forEach(chooseCurves);
all(".tabs").forEach(switchPanels);
for (const matrix of all(".knowledge")) {
  const data = JSON.parse(matrix.dataset.lookup);
  readCells(matrix, data);
  lookUpPartners(one(".lookup", matrix), data);
}
all("#graph").forEach(traceLinks);
