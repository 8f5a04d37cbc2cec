// The panel about one item: its sizes, what it retains, the chain that keeps it, and its referrers.
"use strict";

const RETAINED_MEANS = {
  m: "would go if this method were replaced by a stub",
  t: "would go if nothing used this type",
  a: "would go if nothing used this assembly",
};

class Details {
  // `linkTo` makes a link to a node's view.
  constructor(panel, causes, figures, linkTo) {
    Object.assign(this, { panel, causes, figures, linkTo });
  }

  show(node, isPicked) {
    const parts = [element("h2", fullName(node)), element("p", this.figuresOf(node), { className: "faint" })];
    if (this.causes) parts.push(...this.causesOf(node));
    this.panel.replaceChildren(...parts);
    this.panel.hidden = !this.causes && !isPicked;
    this.panel.scrollTop = 0;
  }

  figuresOf(node) {
    const figures = this.figures.filter((key) => node[key] && key !== "retained");
    const texts = figures.map((key) => `${TITLES[key]} ${figureText(node, key)}`.replace(/ /g, "\u00A0"));
    return [node.status, ...texts].filter(Boolean).join(" \u00B7 ");
  }

  causesOf(node) {
    const { mode, assumed, bytes } = this.causes, { step } = node;
    const trim = `trim in ${mode} mode${assumed.length ? ` (assuming ${assumed.join(" and ")})` : ""}`;
    if (step) return [...this.retainedOf(node), ...this.chainOf(step), ...this.referrersOf(step)];
    // Native code alone is an instantiation of another assembly's generic, and a satellite has no types to keep.
    const isCode = node.kind in RETAINED_MEANS && node.metadata > 0 && !/\.resources\.dll$/.test(node.name);
    if (isCode) return [element("p", `Nothing keeps this in a ${trim}.`, { id: "unused" })];
    const advice = "Pick an assembly, a type or a method to see what keeps it, or sort a list by Retained.";
    return [element("p", `A ${trim} leaves ${counted(bytes, "byte")} of the application. ${advice}`)];
  }

  retainedOf(node) {
    if (!node.retained) return [];
    const text = element("p", ` of the trimmed output ${RETAINED_MEANS[node.kind]}.`, { id: "retained" });
    text.prepend(element("b", counted(node.retained, "byte")));
    return [element("h3", "Retained"), text];
  }

  nameOf(step) {
    const whole = step.node ? fullName(step.node) : step.name;
    const text = step.node?.kind === "a" ? whole : withoutNamespaces(whole);
    return Object.assign(step.node ? this.linkTo(step.node, text) : element("span", text), { title: whole });
  }

  chainOf(last) {
    const list = element("ol", "", { id: "chain" });
    for (let step = last; step; step = step.before) {
      const entry = element("li", ""), reason = (text) => element("span", text, { className: "faint" });
      if (step.before) entry.append(reason(`${step.reason} `), this.nameOf(step));
      else entry.append(this.nameOf(step), reason(` (${step.reason})`));
      list.prepend(entry);
    }
    return [element("h3", "Kept by this chain"), list];
  }

  referrersOf(step) {
    const list = element("ul", "", { id: "referrers" }), referrers = this.causes.referrersOf(step);
    for (const referrer of referrers) list.appendChild(element("li", "")).append(this.nameOf(referrer));
    const more = step.referrerCount - referrers.length;
    if (more > 0) list.append(element("li", `and ${grouped(more)} more`, { className: "faint" }));
    return [element("h3", step.referrerCount ? counted(step.referrerCount, "referrer") : "No referrers"), list];
  }
}
