// The treemap, on a canvas. A node is laid out only while its box has room, so the work depends on the screen alone.
"use strict";

const TITLE_HEIGHT = 17, INSET = 2, SMALLEST_OPENED = 44, SMALLEST_AREA = 24, MOST_CHILDREN = 400;
const PLAIN = "#dde1e6", HIGHLIGHT = "#d1242f";

// Each way to colour gives a node's stripes: their figures and colours.
const PALETTES = {
  contents: { il: "#7fb3e0", metadata: "#f2c879", resources: "#8fcf9f", native: "#c3a6e1", other: "#c5cbd3" },
  profile: { hot: "#f0876a", cold: "#f6d68b", never: "#9cc3e6" },
  growth: { added: "#e0a0e8", grew: "#ef8a7a", shrank: "#7cc7b0", removed: "#8fb4ea" },
};

function stripesOf(node, colouring) {
  if (colouring !== "growth") return Object.entries(PALETTES[colouring]).map(([key, colour]) => [node[key], colour]);
  if (node.status) return [[node.area, PALETTES.growth[node.status]]];
  const part = Math.abs(node.growth) / Math.max(node.area, Math.abs(node.growth), 1);
  const colour = PALETTES.growth[node.growth > 0 ? "grew" : "shrank"];
  const opacity = Math.round(255 * (0.3 + 0.7 * Math.sqrt(part))).toString(16);
  return node.growth ? [[node.area, colour + opacity]] : [];
}

// Assemblies and namespaces differ in how their names end, so they lose their first words.
function labelOf(node, fits) {
  const name = shortName(node);
  if (fits(name) || (node.kind !== "a" && node.kind !== "n")) return nameToFit(node, false, fits);
  const words = name.replace(/^.*\/|\.dll$/g, "").split(".").slice(-8);
  const endings = words.map((_, first) => (first ? "\u2025" : "") + words.slice(first).join("."));
  return endings.find(fits) ?? cutToFit(endings.at(-1), 0, fits);
}

class Treemap {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.boxes = [];
  }

  draw(focus, picked, colouring) {
    const { canvas, pen } = this, { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    this.boxes = [];
    this.colouring = colouring;
    this.picked = picked ? trailOf(picked) : [];
    this.drawChildren(focus, 0, 0, width, height, 0);
    if (this.boxes.length) return this.outline(this.boxes.findLast(({ node }) => this.holdsPicked(node)));
    pen.fillStyle = getComputedStyle(canvas).color;
    pen.font = "14px system-ui, sans-serif";
    pen.fillText(focus.isInMatch ? "Nothing here takes any bytes." : "Nothing here matches.", 8, 16);
  }

  holdsPicked(node) {
    return node.holdsPicked || this.picked.includes(node);
  }

  outline(box) {
    if (!box) return;
    for (const [colour, width] of [["#fff", 4], [HIGHLIGHT, 2]]) {
      Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
      this.pen.strokeRect(box.x + 1, box.y + 1, box.width - 2, box.height - 2);
    }
  }

  // The smallest children, which could not be told apart anyway, share one box.
  childrenToDraw(node, room) {
    const children = (node.children ?? []).filter((child) => child.shown > 0).sort((a, b) => b.shown - a.shown);
    const least = (node.shown * SMALLEST_AREA) / room;
    const small = children.findIndex((child, index) => index >= MOST_CHILDREN || child.shown < least);
    if (small < 0 || small === children.length - 1) return children;
    const rest = newNode(`[${grouped(children.length - small)} more]`, "p", node);
    rest.isRest = true;
    rest.status = node.status;
    for (const child of children.splice(small)) {
      addFigures(rest, child);
      rest.shown += child.shown;
      rest.shownBytes += child.shownBytes;
      rest.holdsPicked ||= this.holdsPicked(child);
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
    const title = `${shortName(node)}  ${sizeText(node)}`;
    const choose = (fits) => (fits(title) ? title : labelOf(node, fits));
    this.write(choose, box, TITLE_HEIGHT / 2 + 1, "#fff", depth ? "" : "600");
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
    if (height >= 16) this.write((fits) => labelOf(node, fits), box, 9, "#1c2128", "");
    const size = (fits) => [sizeText(node), node.status].find(fits) ?? "";
    if (height >= 32) this.write(size, box, 23, "#454e58", "");
  }

  // `choose` gives the text, and is told what fits.
  write(choose, { x, y, width }, middle, colour, weight) {
    const { pen } = this, room = width - 7, fits = (text) => pen.measureText(text).width <= room;
    if (room < 30) return;
    pen.font = `${weight} 11px system-ui, sans-serif`;
    pen.fillStyle = colour;
    pen.fillText(choose(fits), x + 4, y + middle);
  }

  // The innermost node under the pointer.
  nodeAt({ clientX, clientY }) {
    const corner = this.canvas.getBoundingClientRect(), x = clientX - corner.left, y = clientY - corner.top;
    const holds = (box) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
    return this.boxes.findLast(holds)?.node;
  }
}
