// Draws the report from its embedded data. Text enters the page only as text nodes.
const byId = (id) => document.getElementById(id);
const { marks, labels, compiler, newest, repros, columns } = JSON.parse(byId("data").textContent);
const [grid, panel, filters] = ["grid", "panel", "filters"].map(byId);
const toolkits = columns.toolkit.values; // The releases of `compiler`, then the other compilers' names.
const rankOf = Object.fromEntries(marks.map((mark, rank) => [mark.name, rank]));

// A cell is a position in every column.
const field = (cell, column) => columns[column].values[columns[column].cells[cell]];
for (const repro of repros) repro.cells = [];
columns.repro.cells.forEach((repro, cell) => repros[repro].cells.push(cell));

const CELL_FILTERS = {
  compiler: "compilers", route: "routes", arch: "architectures", flags: "flags",
  host: "host compilers", machine: "machines",
};
const REPRO_FILTERS = { component: "components", effect: "effects" };
const anyRank = (test) => (row) => row.cells.some((cell) => test(field(cell, "rank")));
const VIEWS = {
  "Findings": (row) => row.finding,
  "Bugs present": anyRank((rank) => rank > rankOf.error && rank <= rankOf["known-interpreted"]),
  "Present in the newest toolkit": (row) =>
    row.ranks[newest] > rankOf.error && row.ranks[newest] <= rankOf["known-interpreted"],
  "Newly fixed": anyRank((rank) => rank === rankOf.fixed),
  "Never ran": (row) => !anyRank((rank) => rank !== rankOf.skipped)(row),
};

// The address holds the filters and the selection, so that a view can be linked to.
let state = new URLSearchParams(location.hash.slice(1));
let rows = [];

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else made.setAttribute(name, value);
  }
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

function remember(changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) state.set(name, value);
    else state.delete(name);
  }
  history.replaceState(null, "", `#${state}`);
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)];
const badge = (rank) => element("span", { class: `mark is-${marks[rank].name}` }, marks[rank].symbol);

function cellId(cell) {
  const name = [field(cell, "repro"), field(cell, "shape")].filter(Boolean).join(":");
  const [builder, release] = [field(cell, "compiler"), field(cell, "release")];
  const axes = ["host", "arch", "flags", "route"];
  return [name, builder === "nvcc" ? release : `${builder}@${release}`, ...axes.map((axis) => field(cell, axis))].join("/");
}

// ---- Filters

function addSelect(name, all, values) {
  if (values.length < 2) return;
  const options = values.map((value) => new Option(value, value));
  filters.append(element("select", { name, "aria-label": name }, new Option(all, ""), options));
}

function searchText(repro) {
  const failures = () => distinct(repro.cells.map((cell) => field(cell, "failures")));
  repro.text ??= [
    repro.id, repro.title, repro.mechanism, repro.workaround, repro.source, repro.vendor_bug,
    repro.component, repro.stage, repro.effect, repro.tags, Object.values(repro.files),
    distinct(repro.cells.map((cell) => field(cell, "reason"))),
    failures().map(({ listed }) => listed.map(({ check, got }) => `${check} ${got}`)),
  ].flat(2).join("\n").toLowerCase();
  return repro.text;
}

function filteredRows() {
  const chosen = (names) => Object.keys(names).filter((name) => state.has(name));
  const words = (state.get("search") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const [onRepros, onCells] = [chosen(REPRO_FILTERS), chosen(CELL_FILTERS)];
  const inView = Object.hasOwn(VIEWS, state.get("view")) ? VIEWS[state.get("view")] : () => true;
  return repros
    .filter((repro) => onRepros.every((name) => repro[name] === state.get(name)))
    .filter((repro) => words.every((word) => searchText(repro).includes(word)))
    .map((repro) => rowOf(repro, onCells))
    .filter((row) => (row.cells.length || !onCells.length) && inView(row));
}

function rowOf(repro, axes) {
  const cells = repro.cells.filter((cell) => axes.every((axis) => field(cell, axis) === state.get(axis)));
  const ranks = toolkits.map(() => Infinity);
  for (const cell of cells) {
    if (!field(cell, "inGrid") && !axes.includes("flags")) continue;
    const toolkit = columns.toolkit.cells[cell];
    ranks[toolkit] = Math.min(ranks[toolkit], field(cell, "rank"));
  }
  return { repro, cells, ranks, finding: cells.some((cell) => field(cell, "finding")) };
}

// ---- The grid of repros and toolkits

const boxes = marks.map(({ name, symbol }) =>
  element("td", { class: `is-${name}`, tabindex: -1, title: name }, symbol));

function drawRow(row) {
  const { id, title } = row.repro;
  const name = element("th", { scope: "row", tabindex: -1, title }, element("code", {}, id), element("span", {}, title));
  row.element = element("tr", {}, name, row.ranks.map((rank) => boxes[rank]?.cloneNode(true) ?? element("td", {})));
  row.element.row = row;
  return row.element;
}

function drawGrid() {
  rows = filteredRows();
  const groups = new Map([["Findings", []]]);
  for (const row of rows) {
    const heading = row.finding ? "Findings" : row.repro.component;
    if (!groups.has(heading)) groups.set(heading, []);
    groups.get(heading).push(row);
  }
  const failing = (at) => rows.filter(({ ranks }) => ranks[at] > rankOf.error && ranks[at] <= rankOf.known).length;
  const interpreted = (at) => rows.filter(({ ranks }) => ranks[at] === rankOf["known-interpreted"]).length;
  const anyInterpreted = toolkits.some((_, at) => interpreted(at));
  const heading = (text, small, ofInterpreter, title) => element("th", { scope: "col", title },
    text, element("small", {}, small), anyInterpreted && element("small", {}, ofInterpreter));
  const head = element("tr", {},
    heading(compiler === "nvcc" ? "CUDA toolkit" : compiler, "repros that fail with it", "and only in the interpreter", ""),
    toolkits.map((toolkit, at) => heading(labels[at], String(failing(at)), String(interpreted(at)), toolkit)));
  const bodies = [...groups].filter(([, members]) => members.length).map(([name, members]) => {
    const title = element("th", { scope: "rowgroup", colspan: toolkits.length + 1 },
      name, element("span", {}, counted(members.length, "repro")));
    return element("tbody", {}, element("tr", {}, title), members.map(drawRow));
  });
  if (!rows.length) bodies.push(element("caption", { style: "caption-side: bottom; padding: 40px" }, "No repro matches."));
  grid.replaceChildren(element("thead", {}, head), ...bodies);
  grid.querySelector("th[scope=row]")?.setAttribute("tabindex", 0);
  byId("shown").textContent = `${rows.length.toLocaleString("en")} of ${counted(repros.length, "repro")}`;
  for (const select of filters.querySelectorAll("select")) select.classList.toggle("set", select.value !== "");
}

function drawLegend() {
  const used = columns.rank.values.toSorted((a, b) => a - b);
  byId("legend").append(...used.map((rank) =>
    element("li", {}, badge(rank), " ", element("b", {}, marks[rank].name), " ", marks[rank].meaning)));
}

// ---- The panel: one repro, its cells with one toolkit, and one cell

function drawPanel() {
  for (const old of grid.querySelectorAll(".chosen")) old.classList.remove("chosen");
  for (const old of grid.querySelectorAll("[aria-current]")) old.removeAttribute("aria-current");
  const row = rows.find(({ repro }) => repro.id === state.get("repro"));
  panel.replaceChildren();
  if (!row) return;
  const { repro, ranks } = row;
  const asked = toolkits.indexOf(state.get("toolkit"));
  const at = asked >= 0 ? asked : ranks.lastIndexOf(Math.min(...ranks));
  row.element.classList.add("chosen");
  row.element.cells[at + 1]?.setAttribute("aria-current", true);
  const cells = row.cells.filter((cell) => columns.toolkit.cells[cell] === at);
  const files = Object.entries(repro.files).map(([name, text]) =>
    element("details", name !== "test.cpp" ? { open: "" } : {},
      element("summary", {}, name), element("pre", { class: "code" }, text)));
  panel.append(aboutRepro(repro), element("div", {}, cells.length ? cellsOfToolkit(cells) : [], byArchitecture(row), files));
}

// Rows are architectures, each with its own machine code; columns are toolkits.
function byArchitecture({ cells }) {
  const ranksOf = new Map();
  for (const cell of cells.toSorted((a, b) => columns.arch.cells[a] - columns.arch.cells[b])) {
    const [arch, rank, at] = [field(cell, "arch"), field(cell, "rank"), columns.toolkit.cells[cell]];
    const isOwnCode = ["sass", "interpreted"].includes(field(cell, "route"));
    if (!isOwnCode || !field(cell, "inGrid") || rank === rankOf.skipped) continue;
    if (!ranksOf.has(arch)) ranksOf.set(arch, toolkits.map(() => Infinity));
    ranksOf.get(arch)[at] = Math.min(ranksOf.get(arch)[at], rank);
  }
  if (ranksOf.size < 2) return [];
  const slot = (rank) => element("td", marks[rank] ? { title: marks[rank].name } : {}, marks[rank] && badge(rank));
  const table = element("table", {},
    element("tr", {}, element("td", {}), labels.map((label) => element("th", { scope: "col" }, label))),
    [...ranksOf].map(([arch, ranks]) => element("tr", {}, element("th", { scope: "row" }, arch), ranks.map(slot))));
  return [element("h3", {}, "By architecture"), element("div", { id: "architectures" }, table)];
}

function aboutRepro(repro) {
  const isLink = /^https?:\/\//.test(repro.source);
  const source = isLink ? element("a", { href: repro.source, rel: "noreferrer" }, "source") : repro.source;
  const facts = [repro.effect, repro.stage, repro.vendor_bug && `NVIDIA bug ${repro.vendor_bug}`];
  return element("div", {},
    element("div", { class: "top" },
      element("h2", {}, repro.title),
      element("button", { class: "action", onclick: closePanel }, "Close")),
    element("p", { class: "facts" }, element("code", {}, repro.id), ` · ${facts.filter(Boolean).join(" · ")} · `, source),
    element("p", {}, repro.mechanism),
    repro.workaround && element("p", {}, element("b", {}, "Workaround: "), repro.workaround));
}

// Rows are what sets cells apart, besides their flags; columns are flags.
function cellsOfToolkit(cells) {
  const position = (axis) => (cell) => columns[axis].cells[cell];
  const varies = (axis) => distinct(cells.map(position(axis))).length > 1;
  const axes = [...["machine", "release", "shape", "host"].filter(varies), "route", "arch"];
  const inOrder = (order) => cells.toSorted((a, b) =>
    order.reduce((sign, axis) => sign || position(axis)(a) - position(axis)(b), 0));
  const flags = distinct(inOrder(["flags"]).map((cell) => field(cell, "flags")));
  const card = element("div", { id: "cell" });
  const buttons = new Map();
  const choose = (chosen) => {
    for (const [cell, button] of buttons) button.setAttribute("aria-current", cell === chosen);
    card.replaceChildren(...aboutCell(chosen).filter(Boolean));
  };
  const lines = new Map();
  for (const cell of inOrder([...axes, "flags"])) {
    const label = axes.map((axis) => field(cell, axis)).join(" ");
    const { name, symbol } = marks[field(cell, "rank")];
    const title = `${cellId(cell)}: ${field(cell, "verdict")}`;
    buttons.set(cell, element("button",
      { class: `mark is-${name}`, title, "aria-label": title, onclick: () => choose(cell) }, symbol));
    if (!lines.has(label)) lines.set(label, flags.map(() => element("td", {})));
    lines.get(label)[flags.indexOf(field(cell, "flags"))].append(buttons.get(cell));
  }
  const urgency = (cell) => field(cell, "rank") - marks.length * (field(cell, "finding") + field(cell, "inGrid"));
  choose([...buttons.keys()].reduce((worst, cell) => (urgency(cell) < urgency(worst) ? cell : worst)));
  const table = element("table", {},
    element("tr", {}, element("td", {}), flags.map((name) => element("th", { scope: "col" }, name))),
    [...lines].map(([label, slots]) => element("tr", {}, element("th", { scope: "row" }, label), slots)));
  const builder = field(cells[0], "compiler").replace("nvcc", "CUDA");
  const heading = `${counted(cells.length, "cell")} with ${builder} ${varies("release") ? "" : field(cells[0], "release")}`;
  return [element("h3", {}, heading), element("div", { id: "cells" }, table), card];
}

function aboutCell(cell) {
  const entry = (name, text) => text && [element("dt", {}, name), element("dd", {}, element("pre", {}, text))];
  const { listed, more } = field(cell, "failures");
  const [reason, command] = [field(cell, "reason"), field(cell, "command")];
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(command);
    target.textContent = "Copied";
  };
  return [
    element("div", { class: "top" },
      element("p", {}, badge(field(cell, "rank")), " ", element("b", {}, field(cell, "verdict")), reason && `: ${reason}`),
      command && navigator.clipboard && element("button", { class: "action", onclick: copy }, "Copy command")),
    element("p", { class: "facts" }, [cellId(cell), field(cell, "machine"), field(cell, "tool")].filter(Boolean).join(" · ")),
    element("dl", {},
      entry("command", command),
      listed.map(({ check, got, want }) => [entry("check", check), entry("got", got || "(nothing)"), entry("want", want)])),
    more > 0 && element("p", { class: "facts" }, `and ${counted(more, "more check")}`),
    ...listed.filter(({ detail }) => detail).map(({ check, detail }) =>
      element("details", {}, element("summary", {}, `Details of ${check}`), element("pre", { class: "code" }, detail))),
  ];
}

// ---- Mouse and keyboard

function closePanel() {
  grid.querySelector("[aria-current]")?.focus();
  remember({ repro: "", toolkit: "" });
  drawPanel();
}

function open(box) {
  const row = box?.parentElement.row;
  if (!row || box.tagName === "TD" && !box.className) return;
  remember({ repro: row.repro.id, toolkit: toolkits[box.cellIndex - 1] });
  drawPanel();
  box.focus();
}

// The next box in a direction, passing over headings and empty boxes.
function neighbour(box, [down, right]) {
  let [row, column] = [box.parentElement.rowIndex, box.cellIndex];
  for (;;) {
    [row, column] = [row + down, column + right];
    if (!grid.rows[row] || column < 0 || column > toolkits.length) return null;
    const next = grid.rows[row].cells[column];
    if (next?.hasAttribute("tabindex")) return next;
  }
}

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Enter: [0, 0] };
grid.addEventListener("click", ({ target }) => open(target.closest("td, th")));
grid.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(STEPS, event.key) || event.altKey || event.metaKey) return;
  event.preventDefault();
  open(neighbour(event.target, STEPS[event.key]));
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closePanel();
  if (event.key === "/" && event.target !== filters.elements.search) {
    event.preventDefault();
    filters.elements.search.focus();
  }
});
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", ({ target }) => {
  remember({ [target.name]: target.value });
  drawGrid();
  drawPanel();
});

function followAddress() {
  state = new URLSearchParams(location.hash.slice(1));
  // A link to an earlier report may name a value that this one lacks: it must hide nothing.
  for (const name of [...Object.keys({ ...REPRO_FILTERS, ...CELL_FILTERS }), "view", "search"]) {
    const input = filters.elements[name];
    if (input) input.value = state.get(name) ?? "";
    if (input?.value) continue;
    state.delete(name);
    if (input) input.value = "";
  }
  drawGrid();
  drawPanel();
  grid.querySelector(".chosen")?.scrollIntoView({ block: "center" });
}

addSelect("view", "All repros", Object.keys(VIEWS));
for (const [name, all] of Object.entries(REPRO_FILTERS)) {
  addSelect(name, `All ${all}`, distinct(repros.map((repro) => repro[name])));
}
for (const [name, all] of Object.entries(CELL_FILTERS)) addSelect(name, `All ${all}`, columns[name].values);
grid.style.setProperty("--toolkits", toolkits.length);
drawLegend();
window.addEventListener("hashchange", followAddress);
followAddress();
