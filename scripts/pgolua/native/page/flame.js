// The flame graph: callers above their callees, each as wide as its samples. d3.partition lays it out, and a canvas
// shows the rows that are scrolled into view. The zoom, the search and the two options are kept in the address.
"use strict";
{
  const ROW = 18, NARROWEST = 0.4, NARROWEST_LABEL = 28, PADDING = 3;
  const KINDS = {
    own: { label: "Application and packages", colour: "#f4b06a" },
    framework: { label: "System and Microsoft", colour: "#8fc1ea" },
    native: { label: "Native code", colour: "#b5d3a4" },
    unnamed: { label: "No name", colour: "#cfd4da" },
  };
  const MATCH = "#e58fe0";
  const find = (id) => document.getElementById(id);
  const data = JSON.parse(find("data").textContent), graph = find("graph"), canvas = graph.querySelector("canvas");
  const counted = (count) => count.toLocaleString("en") + (count === 1 ? " sample" : " samples");

  // perf prints a C++ function without its parameters, and pgolua prints a method with them.
  function kindOf(name) {
    if (/^\[.*\]$/.test(name)) return "unnamed";
    if (!name.includes("::") || !name.endsWith(")")) return "native";
    return /^(System\.|Microsoft\.|Internal\.|Interop[/:]|[a-z]+::|dynamicClass)/.test(name) ? "framework" : "own";
  }
  const kinds = data.names.map(kindOf), lowerNames = data.names.map((name) => name.toLowerCase());
  const SHOWN_KINDS = new Map([["managed", ["own", "framework"]], ["own", ["own"]]]);

  // Calls `visit` with each stack, as places in `names`, and its samples.
  function eachStack(visit) {
    const numbers = data.nodes.split(" ").map(Number), path = [];
    for (let at = 0; at + 2 < numbers.length; at += 3) {
      path.length = numbers[at] - 1;
      path.push(numbers[at + 1]);
      if (numbers[at + 2]) visit(path, numbers[at + 2]);
    }
  }

  function layOut({ invert, frames: choice }) {
    const shown = SHOWN_KINDS.get(choice);
    const top = { name: -1, own: 0, callees: new Map() };
    eachStack((path, samples) => {
      const frames = path.filter((name) => !shown || shown.includes(kinds[name]));
      let node = top;
      for (const name of invert ? frames.reverse() : frames) {
        if (!node.callees.has(name)) node.callees.set(name, { name, own: 0, callees: new Map() });
        node = node.callees.get(name);
      }
      node.own += samples;
    });
    const tree = d3.hierarchy(top, (node) => [...node.callees.values()]).sum((node) => node.own);
    nodes = [];
    tree.sort((left, right) => right.value - left.value || left.data.name - right.data.name);
    return d3.partition()(tree.eachBefore((node) => (node.number = nodes.push(node) - 1)));
  }

  let view = {}, nodes, root, zoomed, chosen, matches = [];
  const nameOf = (node) => data.names[node.data.name] ?? "all samples";
  const share = (samples) => (root.value ? (100 * samples) / root.value : 0).toFixed(1) + "%";

  function boxOf(node) {
    const scale = canvas.clientWidth / (zoomed.x1 - zoomed.x0 || 1);
    const left = Math.max(0, (node.x0 - zoomed.x0) * scale);
    return { left, width: Math.min(canvas.clientWidth, (node.x1 - zoomed.x0) * scale) - left };
  }

  // The end of a method's name tells it apart, so its parameters go first, and then its namespace.
  function labelOf(pen, name, room) {
    const bare = name.replace(/\([^()]*\)$/, ""), brief = bare.replace(/[\w.]+\.(?=[^.]*?(::|<|,|>|\/))/g, "");
    const label = [name, bare, brief].find((text) => pen.measureText(text).width <= room);
    if (label) return label;
    let last = brief.slice(brief.includes("::") ? brief.indexOf("::") + 2 : 0).replace(/(?<=\w)<.*/, "").slice(0, 200);
    if (pen.measureText(last).width <= room) return last;
    while (last && pen.measureText(last + "…").width > room) last = last.slice(0, -1);
    return last && last + "…";
  }

  function drawBox(pen, node, { left, width }, top) {
    pen.globalAlpha = node.depth < zoomed.depth ? 0.6 : 1;
    pen.fillStyle = matches[node.data.name] ? MATCH : KINDS[kinds[node.data.name] ?? "unnamed"].colour;
    pen.fillRect(left, top, width > 2 ? width - 1 : width, ROW - 1);
    pen.globalAlpha = 1;
    pen.fillStyle = "#1c2128";
    if (width >= NARROWEST_LABEL) pen.fillText(labelOf(pen, nameOf(node), width - 2 * PADDING), left + PADDING, top + 13);
  }

  function draw() {
    const ratio = devicePixelRatio, height = graph.clientHeight, pen = canvas.getContext("2d");
    Object.assign(canvas, { width: canvas.clientWidth * ratio, height: height * ratio }).style.height = height + "px";
    pen.scale(ratio, ratio);
    pen.font = "12px system-ui, sans-serif";
    let deepest = chosen.depth;
    for (const pending = [root]; pending.length; ) {
      const node = pending.pop(), box = boxOf(node), top = node.depth * ROW - graph.scrollTop;
      if (box.width < NARROWEST) continue;
      deepest = Math.max(deepest, node.depth);
      if (top > -ROW && top < height) drawBox(pen, node, box, top);
      for (const child of node.children ?? []) pending.push(child);
    }
    const { left, width } = boxOf(chosen);
    pen.strokeStyle = getComputedStyle(document.body).color;
    pen.strokeRect(left + 0.5, chosen.depth * ROW - graph.scrollTop + 0.5, Math.max(width - 2, 1), ROW - 2);
    find("extent").style.height = Math.max(height, (deepest + 1) * ROW) + "px";
  }

  function choose(node) {
    const figures = document.createElement("span");
    const rest = view.frames ? "in it and in the hidden frames below it" : "in this frame itself";
    const own = view.invert || node === root ? "" : `; ${node.data.own.toLocaleString("en")} ${rest}`;
    figures.textContent = `${counted(node.value)}, ${share(node.value)} of all${own}`;
    find("detail").replaceChildren(figures, " " + nameOf(node));
    chosen = node;
    draw();
  }

  // A sample counts once, however many of its frames match.
  function search(text) {
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    const isMatch = (name) => words.every((word) => name.includes(word) || name.replace("::", ".").includes(word));
    matches = words.length ? lowerNames.map(isMatch) : [];
    let samples = 0;
    for (const pending = words.length ? [root] : []; pending.length; ) {
      const node = pending.pop();
      if (matches[node.data.name]) samples += node.value;
      else for (const child of node.children ?? []) pending.push(child);
    }
    find("matches").textContent = words.length ? `Matches are in ${counted(samples)}, ${share(samples)} of all` : "";
  }

  function showAddress() {
    const given = new URLSearchParams(location.hash.slice(1)), before = view;
    view = { invert: given.has("invert"), frames: SHOWN_KINDS.has(given.get("frames")) ? given.get("frames") : "" };
    Object.assign(view, { zoom: Number(given.get("zoom")) || 0, search: given.get("search") ?? "" });
    if (view.invert !== before.invert || view.frames !== before.frames) root = layOut(view);
    const last = zoomed;
    zoomed = nodes[view.zoom] ?? root;
    find("invert").checked = view.invert;
    find("frames").value = view.frames;
    find("search").value = view.search;
    find("reset").disabled = zoomed === root;
    search(view.search);
    choose(zoomed === last ? chosen : zoomed);
    if (zoomed !== last) graph.scrollTop = (zoomed.depth - 2) * ROW;
  }

  function go(changes, record = "pushState") {
    const fields = Object.entries({ ...view, ...changes }).filter(([, value]) => value);
    history[record](null, "", "#" + new URLSearchParams(fields));
    showAddress();
  }

  function nodeAt(event) {
    const corner = canvas.getBoundingClientRect();
    const x = zoomed.x0 + ((event.clientX - corner.left) / corner.width) * (zoomed.x1 - zoomed.x0);
    let node = root;
    for (let depth = Math.floor((event.clientY - corner.top + graph.scrollTop) / ROW); node && depth > 0; depth--)
      node = node.children?.find((child) => child.x0 <= x && x < child.x1);
    return node;
  }

  const zoomTo = (node) => node && node !== zoomed && go({ zoom: node.number });
  const isShown = (node) => node && node.x1 > zoomed.x0 && node.x0 < zoomed.x1;
  const sibling = (step) => chosen.parent?.children[chosen.parent.children.indexOf(chosen) + step];
  function moveTo(node) {
    if (!isShown(node)) return;
    choose(node);
    const top = node.depth * ROW;
    graph.scrollTop = Math.min(top, Math.max(graph.scrollTop, top + ROW - graph.clientHeight));
  }
  const KEYS = {
    ArrowUp: () => moveTo(chosen.parent),
    ArrowDown: () => moveTo(chosen.children?.find(isShown)),
    ArrowLeft: () => moveTo(sibling(-1)),
    ArrowRight: () => moveTo(sibling(1)),
    Enter: () => zoomTo(chosen),
    Escape: () => zoomTo(root),
  };

  canvas.addEventListener("mousemove", (event) => {
    const node = nodeAt(event);
    canvas.title = node ? nameOf(node) : "";
    if (node && node !== chosen) choose(node);
  });
  canvas.addEventListener("click", (event) => zoomTo(nodeAt(event)));
  graph.addEventListener("scroll", draw);
  graph.addEventListener("keydown", (event) => {
    if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === find("search")) return;
    event.preventDefault();
    find("search").focus();
  });
  find("reset").addEventListener("click", () => (zoomTo(root), graph.focus()));
  find("search").addEventListener("input", (event) => go({ search: event.target.value }, "replaceState"));
  find("invert").addEventListener("change", (event) => go({ invert: event.target.checked, zoom: 0 }));
  find("frames").addEventListener("change", (event) => go({ frames: event.target.value, zoom: 0 }));
  addEventListener("popstate", showAddress);

  for (const [kind, { label, colour }] of Object.entries(KINDS)) {
    if (!kinds.includes(kind)) continue;
    const entry = find("legend").appendChild(document.createElement("span"));
    entry.appendChild(document.createElement("i")).style.background = colour;
    entry.append(label);
  }
  document.title = (find("title").textContent = data.title) + " – flame graph";
  showAddress();
  find("total").textContent = counted(root.value);
  new ResizeObserver(draw).observe(graph);
}
