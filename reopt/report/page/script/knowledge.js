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

function readCells(matrix, { labels, joiner, order, cells }) {
  const [box, picture, cursor, reading] = [".heat", "image", ".cursor", "output"].map((part) => one(part, matrix));
  const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
  let [row, column] = [0, 0];
  const read = (...cell) => {
    [row, column] = cell.map((place) => clamp(0, Math.floor(place), order.length - 1));
    const [area, frame] = [picture.getBoundingClientRect(), box.getBoundingClientRect()];
    const side = area.width / order.length;
    const [left, top] = [area.left - frame.left + box.scrollLeft + column * side, area.top - frame.top + row * side];
    Object.assign(cursor.style, { left: `${left}px`, top: `${top}px`, width: `${side}px`, height: `${side}px` });
    reading.textContent = `${labels[order[row]]} ${joiner} ${labels[order[column]]}: ${cells[row][column]}`;
    cursor.hidden = reading.hidden = false;
  };
  picture.onpointermove = picture.onpointerdown = ({ clientX, clientY }) => {
    const { left, top, width } = picture.getBoundingClientRect();
    read(((clientY - top) / width) * order.length, ((clientX - left) / width) * order.length);
  };
  box.onfocus = () => read(row, column);
  box.onkeydown = (event) => {
    if (!(event.key in steps)) return;
    event.preventDefault();
    read(row + steps[event.key][0], column + steps[event.key][1]);
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
}

function partnerFinder(matrix, { labels, joiner, partners }) {
  const names = labels.map(plain);
  const tops = partners.map((best) => best[0]?.[1] ?? 0);
  const strongest = tops.indexOf(Math.max(...tops));
  const body = one(".lookup tbody", matrix);
  const addRow = (...cells) => body.insertRow().append(element("th", cells[0]), element("td", cells[1]));
  return (typed) => {
    const wanted = plain(typed) || names[strongest];
    const tests = [(name) => name === wanted, (name) => name.startsWith(wanted), (name) => name.includes(wanted)];
    const found = tests.map((test) => names.findIndex(test)).find((place) => place >= 0);
    body.replaceChildren();
    if (found === undefined) addRow("No such label", "");
    else if (!partners[found].length) addRow(`Nothing goes with ${labels[found]}`, "");
    else for (const [other, value] of partners[found]) addRow(`${labels[found]} ${joiner} ${labels[other]}`, value);
  };
}

function explore(matrices) {
  const finders = matrices.map((matrix) => {
    const data = JSON.parse(matrix.dataset.lookup);
    readCells(matrix, data);
    return partnerFinder(matrix, data);
  });
  // One label is looked up in all of them, so that they can be compared.
  const inputs = all(".lookup input");
  const lookUp = (typed) => {
    for (const input of inputs) if (input.value !== typed) input.value = typed;
    finders.forEach((find) => find(typed));
  };
  for (const input of inputs) input.oninput = () => lookUp(input.value);
  lookUp("");
}

function traceLinks(graph) {
  const ends = JSON.parse(graph.dataset.ends);
  const [links, nodes] = [all("#links path", graph), all("[id^=node-]", graph)];
  const [choice, box] = [one("select", graph), one(".scroll", graph)];
  const trace = (wanted) => {
    const linked = new Set([wanted, ...ends.filter((pair) => pair.includes(wanted)).flat()]);
    graph.classList.toggle("tracing", wanted >= 0);
    links.forEach((link, place) => link.classList.toggle("traced", ends[place]?.includes(wanted)));
    nodes.forEach((node, place) => node.classList.toggle("traced", linked.has(place)));
  };
  const nodeAt = (event) => nodes.indexOf(event.target.closest("[id^=node-]"));
  choice.onchange = box.onpointerleave = () => trace(Number(choice.value));
  box.onpointerover = (event) => trace(nodeAt(event) >= 0 ? nodeAt(event) : Number(choice.value));
  box.onclick = (event) => trace(Number((choice.value = nodeAt(event))));
  box.scrollLeft = (box.scrollWidth - box.clientWidth) / 2;
}

all(".tabs").forEach(switchPanels);
explore(all(".knowledge"));
all("#graph").forEach(traceLinks);

