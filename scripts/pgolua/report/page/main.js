// Ties the page together. Each control changes the view in the address, and `show` draws whatever that holds.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent), all = readTree(data);
const figures = [
  ...(data.against ? ["growth"] : []), "bytes", ...(data.causes ? ["retained"] : []),
  ...(data.against ? GROWTHS : CONTENTS), ...(data.has_heat ? HEATS : []),
];
if (data.against) TITLES.bytes = "Now";
const colourings = [data.has_heat && "profile", data.against && "growth", "contents"].filter(Boolean);
// One file alone would only frame the picture.
const outermost = all[0].children.length === 1 && all[1].children ? all[1] : all[0];
const defaults = {
  focus: outermost, picked: null, search: "", list: "", sort: figures[0], order: "descending", colour: colourings[0],
};
const choices = {
  list: Array.from(byId("list").options, (option) => option.value), sort: ["name", ...figures],
  order: ["ascending", "descending"], colour: colourings,
};
const treemap = new Treemap(document.querySelector("canvas")), table = new Table(figures, goTo, sortBy);
const details = new Details(byId("details"), data.causes, figures, linkTo);
let view = { ...defaults }, isSearching = applySearch(all, "");

// With a search and no list, these are the outermost matches, so that no byte is listed twice.
function listedNodes(focus) {
  const kind = view.list[0], found = [];
  if (!kind && !isSearching) return focus.children ?? [];
  const visit = (parent) => {
    for (const node of parent.children ?? []) {
      if (node.isInMatch && (!kind || node.kind === kind)) found.push(node);
      else visit(node);
    }
  };
  visit(focus);
  return found;
}

function drawMap() {
  const { focus, colour: colouring } = view;
  treemap.draw(focus, view.picked, colouring);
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

function showTrail() {
  const { focus } = view, growth = data.against ? `, ${signed(focus.growth)} since ${data.against}` : "";
  const links = trailOf(focus).slice(outermost.parent ? 1 : 0).map((node) => linkTo(node, shortName(node)));
  links.at(-1).ariaCurrent = "location";
  byId("trail").replaceChildren(...links);
  byId("total").textContent = `${grouped(focus.bytes)} bytes${growth}${focus.status && ` (${focus.status})`}`;
}

function showCount(nodes) {
  const trail = trailOf(view.focus), inside = new Set(nodes);
  const others = isSearching ? listedNodes(outermost).filter((node) => !inside.has(node) && !trail.includes(node)) : [];
  const bytes = nodes.reduce((sum, node) => sum + node.bytes, 0);
  byId("count").textContent = `${counted(nodes.length, "row")}, ${grouped(bytes)} bytes`;
  byId("elsewhere").textContent = `${counted(others.length, "more match", "more matches")} elsewhere`;
  byId("elsewhere").hidden = !others.length;
}

function show() {
  const searched = view.search, focused = document.activeElement;
  view = readAddress(all[0], defaults, choices);
  if (view.search !== searched) isSearching = applySearch(all, view.search);
  for (const key of ["search", "list", "sort", "colour"]) {
    if (byId(key).value !== view[key]) byId(key).value = view[key];
  }
  byId("list").options[0].text = isSearching ? "the matches" : "what is directly here";
  byId("tip").hidden = true;
  const nodes = listedNodes(view.focus);
  showTrail();
  showCount(nodes);
  details.show(view.picked ?? view.focus, view.picked !== null);
  drawMap();
  table.show(nodes, view, history.state?.row ?? 0);
  // The keyboard carries on from the table when the link that it was on is gone.
  if (!focused.isConnected || focused.hidden) table.moveTo(table.active, true);
}

function change(changes, replacesEntry) {
  const address = addressOf({ ...view, ...changes }, defaults);
  if (address === addressOf(view, defaults)) return;
  if (!replacesEntry) history.replaceState({ row: table.active }, "");
  history[replacesEntry ? "replaceState" : "pushState"](null, "", address);
  show();
}

// A search or a list that would hide the node ends there. A list that holds it stays, so that one can go on down it.
function changesToShow(node) {
  const place = placeOf(node), kind = view.list[0];
  const isListed = place.picked ? node.kind === kind : !trailOf(node).some((outer) => outer.kind === kind);
  if (place.picked && isListed && trailOf(node).includes(view.focus)) place.focus = view.focus;
  return { ...place, list: isListed ? view.list : "", search: node.shown || node.isInMatch ? view.search : "" };
}

function goTo(node) {
  change(changesToShow(node));
}

function linkTo(node, text) {
  const link = element("a", text, { href: addressOf({ ...view, ...changesToShow(node) }, defaults) });
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    goTo(node);
  };
  return link;
}

function sortBy(sort) {
  const isAscending = sort === view.sort ? view.order !== "ascending" : sort === "name";
  change({ sort, order: isAscending ? "ascending" : "descending" });
}

function showTip(event) {
  const node = treemap.nodeAt(event), tip = byId("tip");
  tip.hidden = !node;
  if (!node) return;
  const lines = figures.filter((key) => node[key]).map((key) => `${TITLES[key]}: ${figureText(node, key)}`);
  const file = trailOf(node)[1], place = file === node ? "" : ` in ${file.name}`;
  const size = sizeText(node) + (node.shownBytes === node.bytes ? "" : " matches the search");
  const share = node.bytes > 0 ? [`${((100 * node.bytes) / unpackedBytes).toFixed(2)}% of everything`] : [];
  tip.replaceChildren(element("b", fullName(node)), [place, size, ...lines, ...share].join("\n"));
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8), 0)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

const unpackedBytes = all[0].children.reduce((sum, file) => sum + Math.max(file.bytes, 0), 0);
const zoomOut = () => view.focus !== outermost && goTo(view.focus.parent);

// A click goes one level down, towards what was under the pointer.
treemap.canvas.onclick = (event) => {
  const node = treemap.nodeAt(event), next = node && trailOf(node)[trailOf(view.focus).length];
  if (next && !next.isRest) goTo(next);
};
treemap.canvas.oncontextmenu = (event) => (event.preventDefault(), zoomOut());
treemap.canvas.onpointermove = (event) => event.pointerType !== "touch" && showTip(event);
treemap.canvas.onpointerleave = () => (byId("tip").hidden = true);
// A search covers the whole report, and all the keys that it takes to type one are one step for Back.
byId("search").oninput = () => {
  const search = byId("search").value, place = search ? placeOf(outermost) : {};
  change({ search, ...place }, view.search !== "" && search !== "" && view.focus === outermost);
};
byId("elsewhere").onclick = () => change(placeOf(outermost));
byId("list").onchange = () => change({ list: byId("list").value });
byId("sort").onchange = () => sortBy(byId("sort").value);
byId("colour").onchange = () => change({ colour: byId("colour").value });
onpopstate = show;
onresize = () => (drawMap(), table.resize());
onkeydown = (event) => {
  if (event.target === byId("search")) {
    if (event.key === "Enter" || event.key === "ArrowDown") event.preventDefault(), table.moveTo(0, true);
  } else if (event.key === "Escape") {
    zoomOut();
  } else if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
};

document.title = `${data.title}: size report`;
byId("colour").append(...colourings.map((name) => new Option(`by ${name}`, name)));
byId("sort").append(...choices.sort.map((key) => new Option(TITLES[key], key)));
show();
