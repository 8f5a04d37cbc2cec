// The treemap, on a canvas. A node is laid out only while its box has room, so the work depends on the screen alone.
"use strict";

const TITLE_HEIGHT = 17, INSET = 2, SMALLEST_OPENED = 44, SMALLEST_AREA = 24, MOST_CHILDREN = 400;
const PLAIN = "#dde1e6";

// Each way to colour gives a node's stripes: their figures and colours.
const PALETTES = {
  contents: { il: "#7fb3e0", metadata: "#f2c879", resources: "#8fcf9f", native: "#c3a6e1", other: "#c5cbd3" },
  profile: { hot: "#f0876a", cold: "#f6d68b", never: "#9cc3e6" },
  growth: { grew: "#ef8a7a", shrank: "#7cc7b0" },
};

function stripesOf(node, colouring) {
  if (colouring !== "growth") return Object.entries(PALETTES[colouring]).map(([key, colour]) => [node[key], colour]);
  const part = Math.abs(node.growth) / Math.max(node.area, Math.abs(node.growth), 1);
  const colour = PALETTES.growth[node.growth > 0 ? "grew" : "shrank"];
  const opacity = Math.round(255 * (0.3 + 0.7 * Math.sqrt(part))).toString(16);
  return node.growth ? [[node.area, colour + opacity]] : [];
}

// From the longest. Assemblies and namespaces differ in how their names end, so they lose their first words.
function labelsOf(node) {
  const name = shortName(node);
  if (node.kind !== "a" && node.kind !== "n") return [name];
  const words = name.replace(/^.*\/|\.dll$/g, "").split(".").slice(-8);
  return [name, ...words.map((_, first) => (first ? "\u2025" : "") + words.slice(first).join("."))];
}

class Treemap {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.boxes = [];
  }

  draw(focus, colouring) {
    const { canvas, pen } = this, { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    this.boxes = [];
    this.colouring = colouring;
    this.drawChildren(focus, 0, 0, width, height, 0);
    if (this.boxes.length) return;
    pen.fillStyle = getComputedStyle(canvas).color;
    pen.font = "14px system-ui, sans-serif";
    pen.fillText("Nothing here matches.", 8, 16);
  }

  // The smallest children, which could not be told apart anyway, share one box.
  childrenToDraw(node, room) {
    const children = (node.children ?? []).filter((child) => child.shown > 0).sort((a, b) => b.shown - a.shown);
    const least = (node.shown * SMALLEST_AREA) / room;
    const small = children.findIndex((child, index) => index >= MOST_CHILDREN || child.shown < least);
    if (small < 0 || small === children.length - 1) return children;
    const rest = newNode(`[${grouped(children.length - small)} more]`, "p", node);
    for (const child of children.splice(small)) {
      addFigures(rest, child);
      rest.shown += child.shown;
    }
    return [...children, rest];
  }

  drawChildren(node, x, y, width, height, depth) {
    const children = this.childrenToDraw(node, width * height);
    const level = d3.hierarchy(node, (item) => (item === node ? children : null));
    level.sum((item) => (item === node ? 0 : item.shown));
    const layout = d3.treemap().tile(d3.treemapSquarify.ratio(1.3)).round(true);
    layout.size([width, height]).paddingInner(depth ? 1 : 2)(level);
    for (const { data, x0, y0, x1, y1 } of level.children ?? []) {
      const box = { node: data, x: x + x0, y: y + y0, width: x1 - x0, height: y1 - y0 };
      if (box.width > 0 && box.height > 0) this.drawBox(box, depth);
    }
  }

  drawBox(box, depth) {
    const { node, x, y, width, height } = box, { pen } = this;
    this.boxes.push(box);
    if (!node.children || depth >= 2 || Math.min(width, height) < SMALLEST_OPENED) return this.drawLeaf(box);
    pen.fillStyle = depth ? "#76818e" : "#3d4752";
    pen.fillRect(x, y, width, height);
    const titles = [`${shortName(node)}  ${rounded(node.shown)}`, ...labelsOf(node)];
    this.write(titles, box, TITLE_HEIGHT / 2 + 1, "#fff", depth ? "" : "600");
    this.drawChildren(node, x + INSET, y + TITLE_HEIGHT, width - 2 * INSET, height - TITLE_HEIGHT - INSET, depth + 1);
  }

  drawLeaf(box) {
    const { node, x, y, width, height } = box, { pen } = this;
    pen.fillStyle = PLAIN;
    pen.fillRect(x, y, width, height);
    let top = y;
    for (const [bytes, colour] of stripesOf(node, this.colouring)) {
      const tall = (height * Math.max(bytes, 0)) / node.area;
      pen.fillStyle = colour;
      pen.fillRect(x, top, width, tall);
      top += tall;
    }
    if (height >= 16) this.write(labelsOf(node), box, 9, "#1c2128", "");
    if (height >= 32) this.write([rounded(node.shown), ""], box, 23, "#454e58", "");
  }

  // Writes the first of some texts that fits, or else the start of the last.
  write(texts, { x, y, width }, middle, colour, weight) {
    const { pen } = this, room = width - 7, fits = (text) => pen.measureText(text).width <= room;
    if (room < 30) return;
    pen.font = `${weight} 11px system-ui, sans-serif`;
    pen.fillStyle = colour;
    let text = texts.find(fits);
    for (let size = Math.ceil(room / 3); text === undefined; size--) {
      const start = texts.at(-1).slice(0, size) + "\u2026";
      if (size <= 1 || fits(start)) text = start;
    }
    pen.fillText(text, x + 4, y + middle);
  }

  // The innermost node under the pointer.
  nodeAt({ clientX, clientY }) {
    const corner = this.canvas.getBoundingClientRect(), x = clientX - corner.left, y = clientY - corner.top;
    const holds = (box) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
    return this.boxes.findLast(holds)?.node;
  }
}
