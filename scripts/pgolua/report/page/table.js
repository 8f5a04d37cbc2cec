// The sortable table. Only the rows on screen exist, however many it lists.
"use strict";

const ROW_HEIGHT = 24;
// Browsers limit an element's height, so past this the scroll bar moves faster than the rows.
const TALLEST = 8e6;

class Table {
  constructor(figures, onChoose) {
    this.columns = ["name", ...figures];
    this.order = { column: figures[0], sign: -1 };
    this.nodes = [];
    this.onChoose = onChoose;
    [this.head, this.scroller, this.extent, this.rows] = ["head", "scroller", "extent", "rows"].map((id) =>
      document.getElementById(id));
    document.getElementById("table").style.setProperty("--columns", figures.length);
    for (const column of this.columns) {
      const cell = element("div", "", { role: "columnheader" });
      cell.append(element("button", TITLES[column] ?? "Name", { onclick: () => this.sortBy(column) }));
      this.head.append(cell);
    }
    this.scroller.onscroll = () => this.drawRows();
  }

  sortBy(column) {
    const sign = column === this.order.column ? -this.order.sign : column === "name" ? 1 : -1;
    this.order = { column, sign };
    this.show(this.nodes, this.focus);
  }

  show(nodes, focus) {
    const { column, sign } = this.order;
    const keyOf = column === "name" ? lowerName : (node) => node[column];
    const keys = nodes.map(keyOf), places = Array.from(keys.keys());
    places.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : a - b));
    this.nodes = places.map((place) => nodes[place]);
    this.focus = focus;
    this.columns.forEach((name, index) => {
      this.head.children[index].ariaSort = name !== column ? "none" : sign > 0 ? "ascending" : "descending";
    });
    this.extent.style.height = `${Math.min((nodes.length + 1) * ROW_HEIGHT, TALLEST)}px`;
    this.scroller.scrollTop = 0;
    this.drawRows();
  }

  drawRows() {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller, room = Math.floor(clientHeight / ROW_HEIGHT);
    const place = scrollTop / Math.max(scrollHeight - clientHeight, 1);
    const first = Math.round(place * Math.max(this.nodes.length - room, 0));
    this.rows.replaceChildren(...this.nodes.slice(first, first + room).map((node) => this.rowOf(node)));
  }

  rowOf(node) {
    const row = element("div", "", { className: "row", role: "row", tabIndex: 0, onclick: () => this.onChoose(node) });
    row.onkeydown = (event) => event.key === "Enter" && this.onChoose(node);
    const isChild = node.parent === this.focus;
    const name = element("div", isChild ? shortName(node) : fullName(node), { role: "cell", title: fullName(node) });
    if (!isChild && !this.focus.parent) name.append(element("span", trailOf(node)[1].name, { className: "where" }));
    row.append(name);
    for (const column of this.columns.slice(1)) {
      row.append(element("div", figureText(node, column), { role: "cell" }));
    }
    return row;
  }
}
