// Ties the page together: the node in focus, the search, and the controls.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent), all = readTree(data);
const figures = [...(data.against ? ["growth"] : []), "bytes", ...CONTENTS, ...(data.has_heat ? HEATS : [])];
const treemap = new Treemap(document.querySelector("canvas")), table = new Table(figures, zoomTo);
// One file alone would only frame the picture.
const outermost = all[0].children.length === 1 && all[1].children ? all[1] : all[0];
let focus = outermost, isSearching = applySearch(all, "");

// With a search and no level, these are the outermost matches, so that no byte is listed twice.
function listedNodes() {
  const level = byId("level").value, found = [];
  if (!level && !isSearching) return focus.children ?? [];
  const visit = (parent, isInMatch) => {
    for (const node of parent.children ?? []) {
      const isWanted = isInMatch || node.matches;
      if (isWanted && (!level || node.kind === level)) found.push(node);
      else visit(node, isWanted);
    }
  };
  visit(focus, !isSearching || trailOf(focus).some((node) => node.matches));
  return found;
}

function drawMap() {
  const colouring = byId("colour").value;
  treemap.draw(focus, colouring);
  const entries = Object.entries(PALETTES[colouring]).map(([key, colour]) => [
    key in focus ? `${TITLES[key]} ${rounded(focus[key])}` : key,
    colour,
  ]);
  if (colouring !== "contents") entries.push([colouring === "growth" ? "same size" : "not code", PLAIN]);
  byId("legend").replaceChildren(...entries.map(([text, colour]) => {
    const entry = element("span", text);
    entry.prepend(element("i", "", { style: `background: ${colour}` }));
    return entry;
  }));
}

function update() {
  const nodes = listedNodes();
  byId("level").options[0].text = isSearching ? "the matches" : "what is directly here";
  byId("trail").replaceChildren(
    ...trailOf(focus).slice(outermost.parent ? 1 : 0)
      .map((node) => element("button", shortName(node), { onclick: () => zoomTo(node) })));
  const growth = data.against ? `, ${signed(focus.growth)} since ${data.against}` : "";
  byId("total").textContent = `${grouped(focus.bytes)} bytes${growth}`;
  const bytes = nodes.reduce((sum, node) => sum + node.bytes, 0);
  const rows = nodes.length === 1 ? "1 row" : `${grouped(nodes.length)} rows`;
  byId("count").textContent = `${rows}, ${grouped(bytes)} bytes`;
  drawMap();
  table.show(nodes, focus);
}

// A leaf is shown among its siblings.
function zoomTo(node) {
  focus = node.children ? node : node.parent;
  byId("tip").hidden = true;
  if (trailOf(focus).some((outer) => outer.kind === byId("level").value)) byId("level").value = "";
  update();
}

function showTip(event) {
  const node = treemap.nodeAt(event), tip = byId("tip");
  tip.hidden = !node;
  if (!node) return;
  const lines = figures.filter((key) => node[key]).map((key) => `${TITLES[key]}: ${figureText(node, key)}`);
  const share = `${((100 * node.area) / all[0].area).toFixed(2)}% of everything`;
  const file = trailOf(node)[1], place = file === node ? "" : ` in ${file.name}`;
  tip.replaceChildren(element("b", fullName(node)), [place, ...lines, share].join("\n"));
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8), 0)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

const zoomOut = () => focus !== outermost && zoomTo(focus.parent);

// A click goes one level down, towards what was under the pointer.
treemap.canvas.onclick = (event) => {
  const node = treemap.nodeAt(event);
  if (node) zoomTo(trailOf(node)[trailOf(focus).length]);
};
treemap.canvas.oncontextmenu = (event) => (event.preventDefault(), zoomOut());
treemap.canvas.onmousemove = showTip;
treemap.canvas.onmouseleave = () => (byId("tip").hidden = true);
byId("search").oninput = () => {
  isSearching = applySearch(all, byId("search").value);
  update();
};
byId("level").onchange = update;
byId("colour").onchange = drawMap;
onresize = () => (drawMap(), table.drawRows());
onkeydown = (event) => {
  if (event.target === byId("search")) return;
  if (event.key === "Escape") zoomOut();
  if (event.key === "/") event.preventDefault(), byId("search").focus();
};

document.title = `${data.title}: size report`;
const colourings = [data.has_heat && "profile", data.against && "growth", "contents"].filter(Boolean);
byId("colour").append(...colourings.map((name) => new Option(`by ${name}`, name)));
if (outermost.growth < 0) table.order.sign = 1;
update();
