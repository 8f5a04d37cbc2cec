// The report's tree, what keeps its items, and the search. Names reach the page only as text nodes and canvas text.
"use strict";

const CONTENTS = ["il", "metadata", "resources", "native", "other"];
const GROWTHS = CONTENTS.map((content) => `${content}Growth`);
const HEATS = ["hot", "cold", "never"];
const TITLES = {
  name: "Name", bytes: "Bytes", il: "IL", metadata: "Metadata", resources: "Resources", native: "Native",
  other: "Other", growth: "Growth", hot: "Hot", cold: "Cold", never: "Never run", retained: "Retained",
};
CONTENTS.forEach((content, index) => (TITLES[GROWTHS[index]] = TITLES[content]));
const STATUSES = { "+": "added", "-": "removed" };

// `area` is `bytes` without what compression saved, or what a removed item used to take. `shown` and `shownBytes` are
// the parts of those two that the search leaves.
const newNode = (name, kind, parent) => ({
  name, kind, parent, children: null, status: "", step: null, searchable: null, brief: null,
  isInMatch: true, bytes: 0, area: 0, shown: 0, shownBytes: 0, retained: 0,
  il: 0, metadata: 0, resources: 0, native: 0, other: 0,
  growth: 0, ilGrowth: 0, metadataGrowth: 0, resourcesGrowth: 0, nativeGrowth: 0, otherGrowth: 0,
  hot: 0, cold: 0, never: 0,
});

// A line is a depth, a kind's letter and any status, then the name, and for a leaf its figures, with tabs between them.
function readTree(data) {
  const all = [newNode(data.title, "", null)], ancestors = [all[0]];
  const figures = [...CONTENTS, ...(data.against ? GROWTHS : []), ...HEATS];
  for (const line of data.nodes.split("\n")) {
    const fields = line.split("\t"), depth = Number(line[0]), parent = ancestors[depth - 1];
    const node = newNode(fields[1], line[1], parent);
    for (let i = 2; i < fields.length; i++) node[figures[i - 2]] = Number(fields[i]);
    node.status = STATUSES[line[2]] ?? "";
    node.bytes = node.il + node.metadata + node.resources + node.native + node.other;
    node.growth = node.ilGrowth + node.metadataGrowth + node.resourcesGrowth + node.nativeGrowth + node.otherGrowth;
    node.area = Math.max(node.status === "removed" ? -node.growth : node.bytes, 0);
    (parent.children ??= []).push(node);
    all.push((ancestors[depth] = node));
  }
  for (let i = all.length - 1; i > 0; i--) addFigures(all[i].parent, all[i]);
  if (data.causes) readSteps(data.causes, all);
  return all;
}

// Spelled out, since a loop over the keys takes seconds on a large report.
function addFigures(sum, node) {
  sum.bytes += node.bytes, sum.area += node.area, sum.growth += node.growth;
  sum.il += node.il, sum.metadata += node.metadata, sum.resources += node.resources;
  sum.native += node.native, sum.other += node.other;
  sum.ilGrowth += node.ilGrowth, sum.metadataGrowth += node.metadataGrowth;
  sum.resourcesGrowth += node.resourcesGrowth, sum.nativeGrowth += node.nativeGrowth;
  sum.otherGrowth += node.otherGrowth;
  sum.hot += node.hot, sum.cold += node.cold, sum.never += node.never;
}

// A line is a node's number or a colon and a name, then the step before, the reason, the retained size, and the count
// and the steps of the referrers. The last two are empty in a step that only says that a type has instances.
function readSteps(causes, all) {
  const lines = causes.steps ? causes.steps.split("\n") : [], steps = [null, ...lines.map(() => ({}))];
  lines.forEach((line, index) => {
    const [subject, before, reason, retained, count, referrers] = line.split("\t"), step = steps[index + 1];
    step.node = subject[0] === ":" ? null : all[Number(subject)];
    step.name = step.node ? null : subject.slice(1);
    step.before = steps[Number(before)];
    step.reason = causes.reasons[Number(reason)];
    step.referrerCount = Number(count);
    step.referrers = referrers;
    if (step.node && count) step.node.step = step, step.node.retained = Number(retained);
  });
  causes.referrersOf = (step) => step.referrers.split(" ").filter(Boolean).map((number) => steps[Number(number)]);
}

function trailOf(node) {
  return node.parent ? [...trailOf(node.parent), node] : [node];
}

// People write Type.Method for Type::Method, and leave out quotes and generic parameters.
const plainWords = (text) => text.toLowerCase().replace(/::|[/+]/g, ".").replaceAll("'", "");

function searchableName(node) {
  const name = fullName(node), plain = plainWords(name), bare = name.replace(/(?<=[\w'])<[\w,]*>(?=::|\/|\(|$)/g, "");
  return bare === name ? plain : `${plain}\n${plainWords(bare)}`;
}

// Marks the nodes whose full names hold every word, and counts as shown what is in or under those.
function applySearch(all, text) {
  const words = plainWords(text).split(/\s+/).filter(Boolean);
  for (const node of all) {
    const name = words.length && node.parent ? (node.searchable ??= searchableName(node)) : null;
    const matches = name !== null && words.every((word) => name.includes(word));
    node.isInMatch = !words.length || matches || Boolean(node.parent?.isInMatch);
    node.shown = node.isInMatch ? node.area : 0;
    node.shownBytes = node.isInMatch ? node.bytes : 0;
  }
  for (let i = all.length - 1; i > 0; i--) {
    const { parent, shown, shownBytes } = all[i];
    if (!parent.isInMatch) parent.shown += shown, parent.shownBytes += shownBytes;
  }
  return words.length > 0;
}

const NUMBER_FORMAT = new Intl.NumberFormat("en-US");
const grouped = (number) => NUMBER_FORMAT.format(number);
const signed = (number) => (number > 0 ? "+" : "") + grouped(number);
const counted = (number, noun, plural = `${noun}s`) => `${grouped(number)} ${number === 1 ? noun : plural}`;
const isGrowth = (key) => /growth$/i.test(key);
const figureText = (node, key) => (!node[key] ? "\u2013" : isGrowth(key) ? signed(node[key]) : grouped(node[key]));

function rounded(bytes) {
  const size = Math.abs(bytes);
  if (size < 1e3) return `${bytes} B`;
  return size < 999950 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

// A box's label and its tooltip both start with this.
function sizeText(node) {
  if (node.status === "removed") return `removed, was ${rounded(-node.growth)}`;
  const part = node.shownBytes === node.bytes ? "" : `${rounded(node.shownBytes)} of `;
  return part + rounded(node.bytes) + (node.status ? `, ${node.status}` : "");
}

function element(tag, text, properties) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}
