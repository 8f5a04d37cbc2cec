// What the page calls a node, and how it shortens a name without losing the part that tells it from its neighbours.
"use strict";

function fullName(node) {
  return node.parent?.kind === "t" ? node.parent.name + (node.kind === "m" ? "::" : " ") + node.name : node.name;
}

// Inside its namespace, a type needs no more than its own name.
function shortName(node) {
  const prefix = node.kind === "t" && node.parent.name + ".";
  return prefix && node.name.startsWith(prefix) ? node.name.slice(prefix.length) : node.name;
}

const withoutNamespaces = (name) => name.replace(/\b(?:[A-Za-z_]\w*\.)+(?=[\w'])/g, "");

// Every place at which a name first differs from one of some others, in order.
function placesOfDifference(name, others) {
  const places = new Set();
  for (const other of others) {
    let at = 0;
    while (at < name.length && other[at] === name[at]) at++;
    places.add(at);
  }
  return [...places].sort((a, b) => a - b);
}

// A method's name, with an ellipsis for each run of parameters that tell it from no other.
function withoutCommonParameters(name, places) {
  let end = 0;
  const parts = name.split(/(?<=[(,])/).map((part, index) => {
    const start = end;
    end += part.length;
    const differs = places.some((place) => place >= start && place < end);
    return !index || part === ")" || differs ? part : `\u2026${part.at(-1)}`;
  });
  return parts.join("").replace(/(?:\u2026,)+(?=\u2026)/g, "");
}

// As much of a name's start as fits, and where there is room the word at `place` too.
function cutToFit(name, place, fits) {
  const wordStart = name.slice(0, place + 1).search(/\w*\W?$/);
  const cutTo = (size) => {
    if (place < size - 1 || size < 12) return `${name.slice(0, size)}\u2026`;
    const tail = name.slice(Math.max(wordStart, place - Math.floor(size / 3)));
    const kept = Math.min(tail.length, Math.floor(size / 2));
    return `${name.slice(0, size - kept)}\u2026${tail.slice(0, kept)}${kept < tail.length ? "\u2026" : ""}`;
  };
  let low = 1;
  for (let high = name.length - 1; low < high; ) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(cutTo(middle))) low = middle;
    else high = middle - 1;
  }
  return cutTo(low);
}

const briefName = (node) => (node.brief ??= node.kind === "m" ? withoutNamespaces(node.name) : shortName(node));

// A node's own name, or with `isFull` its full one, in the longest form that `fits`.
function nameToFit(node, isFull, fits) {
  const whole = isFull ? fullName(node) : shortName(node), { parent, kind } = node;
  if (fits(whole)) return whole;
  const siblings = parent.children.filter((sibling) => sibling !== node);
  const nameOf = siblings.some((sibling) => briefName(sibling) === briefName(node)) ? shortName : briefName;
  const name = nameOf(node), others = siblings.map(nameOf), places = placesOfDifference(name, others);
  const least = kind === "m" ? withoutCommonParameters(name, places) : name;
  const owner = isFull && parent.kind === "t" ? shortName(parent) + (kind === "m" ? "::" : " ") : "";
  if (fits(owner + name)) return owner + name;
  // The type gives way first, from its start.
  let start = owner;
  for (let kept = owner.length - 2; !fits(start + least) && kept >= 14; kept -= 2) {
    start = `\u2026${owner.slice(-kept)}`;
  }
  return fits(start + least) ? start + least : cutToFit(start + name, start.length + (places.at(-1) ?? 0), fits);
}
