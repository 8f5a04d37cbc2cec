// The report's tree, and what the page says of a node. Names reach the page only as text nodes and canvas text.
"use strict";

const CONTENTS = ["il", "metadata", "resources", "native", "other"];
const HEATS = ["hot", "cold", "never"];
const FIGURES = [...CONTENTS, "growth", ...HEATS];
const TITLES = {
  bytes: "Bytes", il: "IL", metadata: "Metadata", resources: "Resources", native: "Native", other: "Other",
  growth: "Growth", hot: "Hot", cold: "Cold", never: "Never run",
};

// `area` is `bytes` without what compression saved, and `shown` is the part of that which the search leaves.
const newNode = (name, kind, parent) => ({
  name, kind, parent, children: null, lower: null, bytes: 0, area: 0, shown: 0, matches: false,
  il: 0, metadata: 0, resources: 0, native: 0, other: 0, growth: 0, hot: 0, cold: 0, never: 0,
});

// A line is a depth and a kind's letter, the name, and for a leaf its FIGURES, with tabs between them.
function readTree(data) {
  const all = [newNode(data.title, "", null)], ancestors = [all[0]];
  for (const line of data.nodes.split("\n")) {
    const fields = line.split("\t"), depth = Number(line[0]), parent = ancestors[depth - 1];
    const node = newNode(fields[1], line[1], parent);
    for (let i = 2; i < fields.length; i++) node[FIGURES[i - 2]] = Number(fields[i]);
    node.bytes = node.il + node.metadata + node.resources + node.native + node.other;
    node.area = Math.max(node.bytes, 0);
    (parent.children ??= []).push(node);
    all.push((ancestors[depth] = node));
  }
  for (let i = all.length - 1; i > 0; i--) addFigures(all[i].parent, all[i]);
  return all;
}

function addFigures(sum, node) {
  sum.bytes += node.bytes, sum.area += node.area, sum.growth += node.growth;
  sum.il += node.il, sum.metadata += node.metadata, sum.resources += node.resources;
  sum.native += node.native, sum.other += node.other;
  sum.hot += node.hot, sum.cold += node.cold, sum.never += node.never;
}

function fullName(node) {
  return node.parent?.kind === "t" ? node.parent.name + (node.kind === "m" ? "::" : " ") + node.name : node.name;
}

// Inside its namespace, a type needs no more than its own name.
function shortName(node) {
  const prefix = node.kind === "t" && node.parent.name + ".";
  return prefix && node.name.startsWith(prefix) ? node.name.slice(prefix.length) : node.name;
}

const lowerName = (node) => (node.lower ??= fullName(node).toLowerCase());

function trailOf(node) {
  return node.parent ? [...trailOf(node.parent), node] : [node];
}

// Marks the nodes whose full names hold every word, and sets `shown` to the bytes in or under those.
function applySearch(all, text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  for (const node of all) {
    const name = words.length && node.parent ? lowerName(node) : null;
    node.matches = name !== null && words.every((word) => name.includes(word));
    node.shown = !words.length || node.matches || node.parent?.shown ? node.area : 0;
  }
  for (let i = all.length - 1; words.length && i > 0; i--) {
    const { parent, shown } = all[i];
    parent.shown = Math.min(parent.shown + shown, parent.area);
  }
  return words.length > 0;
}

const NUMBER_FORMAT = new Intl.NumberFormat("en-US");
const grouped = (number) => NUMBER_FORMAT.format(number);
const signed = (number) => (number > 0 ? "+" : "") + grouped(number);
const figureText = (node, key) => (!node[key] ? "\u2013" : key === "growth" ? signed(node[key]) : grouped(node[key]));

function rounded(bytes) {
  const size = Math.abs(bytes);
  if (size < 1e3) return `${bytes} B`;
  return size < 999950 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function element(tag, text, properties) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}
