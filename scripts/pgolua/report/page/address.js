// The view is kept in the page's address, so that reloading, Back, Forward and a copied link all restore it.
"use strict";

// By names and not by numbers, so that a link still works in the report of a later build.
function nodeAtPath(root, names) {
  let node = root;
  for (const name of names) {
    const child = node.children?.find((candidate) => candidate.name === name);
    if (!child) break;
    node = child;
  }
  return node;
}

// Whatever the address lacks or gets wrong is as in `defaults`. `choices` lists the valid values of some fields.
function readAddress(root, defaults, choices) {
  const given = new URLSearchParams(location.hash.slice(1)), view = { ...defaults };
  for (const key of ["search", ...Object.keys(choices)]) {
    if (given.has(key) && (choices[key]?.includes(given.get(key)) ?? true)) view[key] = given.get(key);
  }
  const place = nodeAtPath(root, given.getAll("at"));
  if (place !== root) Object.assign(view, placeOf(place));
  const picked = nodeAtPath(view.focus, given.getAll("item"));
  if (!picked.children) view.picked = picked;
  return view;
}

// A leaf is shown among its siblings.
const placeOf = (node) => (node.children ? { focus: node, picked: null } : { focus: node.parent, picked: node });

function addressOf(view, defaults) {
  const fields = new URLSearchParams(), trail = trailOf(view.focus);
  for (const { name } of view.focus === defaults.focus ? [] : trail.slice(1)) fields.append("at", name);
  for (const { name } of view.picked ? trailOf(view.picked).slice(trail.length) : []) fields.append("item", name);
  for (const [key, value] of Object.entries(view)) {
    if (typeof value === "string" && value !== defaults[key]) fields.append(key, value);
  }
  return `#${fields}`;
}
