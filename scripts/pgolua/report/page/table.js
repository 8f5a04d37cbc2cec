// The sortable table. Only the rows on screen exist, however many it lists, and the one that has the keyboard's focus.
"use strict";

const COLUMN_WIDTH = 92, LEAST_NAME_WIDTH = 400, NAME_MARGINS = 24;
// Browsers limit an element's height, so past this the scroll bar moves faster than the rows.
const TALLEST = 8e6;

class Table {
  constructor(figures, onChoose, onSort) {
    Object.assign(this, { figures, onChoose, nodes: [], drawn: new Map(), active: 0 });
    for (const id of ["table", "head", "scroller", "extent", "rows"]) this[id] = document.getElementById(id);
    this.ruler = document.createElement("canvas").getContext("2d");
    this.headers = new Map();
    for (const column of ["name", ...figures]) {
      const cell = element("div", "", { role: "columnheader" });
      this.headers.set(column, cell);
      cell.append(element("button", TITLES[column], { onclick: () => onSort(column) }));
      this.head.append(cell);
    }
    this.scroller.onscroll = () => this.drawRows();
    this.rows.onkeydown = (event) => this.onKey(event);
  }

  // Growth ranks by how far a size moved, either way, as in the text report.
  static sorted(nodes, { sort, order }) {
    const sign = order === "ascending" ? 1 : -1;
    const keys = nodes.map((node) => (sort === "name" ? fullName(node).toLowerCase() : Math.abs(node[sort])));
    const places = Array.from(keys.keys());
    places.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : a - b));
    return places.map((place) => nodes[place]);
  }

  // `row` is the one to bring on screen when none is picked.
  show(nodes, view, row) {
    const hadFocus = this.rows.contains(document.activeElement);
    const isSameList = ["focus", "search", "list", "sort", "order"].every((key) => view[key] === this.view?.[key]);
    const scrollTop = isSameList ? this.scroller.scrollTop : 0;
    if (!isSameList) this.nodes = Table.sorted(nodes, view);
    this.view = view;
    this.table.ariaRowCount = nodes.length + 1;
    this.layOut();
    this.scroller.scrollTop = scrollTop;
    const picked = this.nodes.indexOf(view.picked);
    this.moveTo(picked >= 0 ? picked : isSameList ? this.active : row, hadFocus);
  }

  // The columns that have no room are left out, so that the names never scroll away. The sorted one always stays.
  layOut() {
    const { sort, order } = this.view, style = getComputedStyle(this.table);
    const room = Math.max(Math.floor((this.scroller.clientWidth - LEAST_NAME_WIDTH) / COLUMN_WIDTH), 1);
    const kept = [...new Set([sort, ...this.figures])].filter((column) => column !== "name").slice(0, room);
    this.columns = this.figures.filter((column) => kept.includes(column));
    for (const [column, cell] of this.headers) {
      cell.hidden = column !== "name" && !kept.includes(column);
      cell.ariaSort = column === sort ? order : "none";
    }
    this.table.style.setProperty("--columns", this.columns.length);
    this.rowHeight = parseInt(style.getPropertyValue("--row-height"));
    this.nameLines = parseInt(style.getPropertyValue("--name-lines"));
    this.ruler.font = `${style.fontSize} ${style.fontFamily}`;
    this.extent.style.height = `${Math.min((this.nodes.length + 1) * this.rowHeight, TALLEST)}px`;
    this.drawn.clear();
    this.rows.replaceChildren();
  }

  resize() {
    const hadFocus = this.rows.contains(document.activeElement);
    this.layOut();
    this.drawRows();
    if (hadFocus) this.drawn.get(this.active)?.focus({ preventScroll: true });
  }

  // The first row on screen, how many fit, and how far the scroll bar moves for each.
  get window() {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    const room = Math.max(Math.floor(clientHeight / this.rowHeight), 1), hidden = Math.max(this.nodes.length - room, 0);
    const pace = Math.max(scrollHeight - clientHeight, 1) / Math.max(hidden, 1);
    return { first: Math.min(Math.round(scrollTop / pace), hidden), room, pace };
  }

  moveTo(index, takesFocus) {
    const { first, room, pace } = this.window;
    this.active = Math.max(Math.min(index, this.nodes.length - 1), 0);
    if (this.active < first) this.scroller.scrollTop = this.active * pace;
    if (this.active >= first + room) this.scroller.scrollTop = (this.active - room + 1) * pace;
    this.drawRows();
    if (takesFocus) this.drawn.get(this.active)?.focus({ preventScroll: true });
  }

  // Tab moves from row to row as well, and leaves the table at either end.
  onKey(event) {
    const { key, shiftKey } = event, { room } = this.window, count = this.nodes.length;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: room, PageUp: -room, End: count, Home: -count };
    const step = key === "Tab" ? (shiftKey ? -1 : 1) : steps[key], isChoice = key === "Enter" || key === " ";
    if (event.altKey || event.ctrlKey || event.metaKey || !(step || isChoice)) return;
    if (key === "Tab" && !this.nodes[this.active + step]) return;
    event.preventDefault();
    if (isChoice) this.onChoose(this.nodes[this.active]);
    else this.moveTo(this.active + step, true);
  }

  // A row that stays is never moved in the document, since that would take its focus.
  drawRows() {
    const { first, room } = this.window, end = Math.min(first + room, this.nodes.length);
    const wanted = new Set(Array.from({ length: end - first }, (_, offset) => first + offset));
    if (this.nodes.length) wanted.add(this.active);
    for (const [index, row] of this.drawn) if (!wanted.has(index)) row.remove(), this.drawn.delete(index);
    let next = null;
    for (const index of [...wanted].sort((a, b) => b - a)) {
      if (!this.drawn.has(index)) this.drawn.set(index, this.rows.insertBefore(this.rowAt(index), next));
      next = this.drawn.get(index);
      next.style.top = `${(index >= first && index < end ? index - first : -2) * this.rowHeight}px`;
      next.tabIndex = index === this.active ? 0 : -1;
    }
  }

  rowAt(index) {
    const node = this.nodes[index], { focus, picked } = this.view;
    const row = element("div", "", { className: "row", role: "row", ariaRowIndex: index + 2 });
    row.ariaSelected = node === picked;
    row.onclick = () => this.onChoose(node);
    row.onfocus = () => row.matches(":focus-visible") ? this.moveTo(index, false) : (this.active = index);
    const isChild = node.parent === focus, status = node.status ? `  ${node.status}  ` : "";
    const room = (this.scroller.clientWidth - this.columns.length * COLUMN_WIDTH - NAME_MARGINS) * this.nameLines;
    const fits = (text) => this.ruler.measureText(text + status).width <= room;
    const name = element("div", "", { role: "gridcell", title: fullName(node) });
    if (node.status) name.append(element("span", node.status, { className: `status ${node.status}` }));
    const text = nameToFit(node, !isChild, fits), file = isChild || focus.parent ? "" : trailOf(node)[1].name;
    name.append(element("span", text, { className: "name" }));
    if (file && fits(`${text}    ${file}`)) name.append(element("span", file, { className: "where" }));
    row.append(name, ...this.columns.map((column) => element("div", figureText(node, column), { role: "gridcell" })));
    return row;
  }
}
