// Uses a report as a reader would, with real keys and clicks, and gives what it saw.
"use strict";

const WIDE = [1280, 800], PHONE = [390, 844];

module.exports = async (page, pages) => {
  const names = () => page.texts("#rows .row .name"), trail = async () => (await page.texts("#trail a")).slice(1);
  const picture = () => page.run(() => document.querySelector("canvas").toDataURL());
  const view = () => page.run(() => ({
    trail: Array.from(document.querySelectorAll("#trail a"), (link) => link.textContent).slice(1),
    controls: ["search", "list", "sort"].map((id) => document.getElementById(id).value),
    sorted: document.querySelector("#head [aria-sort$=ending]").ariaSort,
    count: document.getElementById("count").textContent,
    first: document.querySelector("#rows .name")?.textContent,
  }));
  const focused = () => page.run(() => {
    const row = document.activeElement, box = row.getBoundingClientRect(), style = getComputedStyle(row);
    const isOnTop = document.elementFromPoint(box.left + 20, box.top + 8)?.closest(".row") === row;
    return { row: row.ariaRowIndex - 1, visible: isOnTop, outlined: style.outlineStyle !== "none", id: row.id };
  });
  // What the treemap writes when it is next drawn.
  const labels = () => page.run(() => {
    const written = [], { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
    prototype.fillText = function (text, ...rest) { written.push(text), fillText.call(this, text, ...rest); };
    dispatchEvent(new Event("resize"));
    prototype.fillText = fillText;
    return written;
  });
  const highlighted = () => page.run(() => {
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, at) => at % 4 === 0 && red === 0xd1 && data[at + 1] === 0x24 && data[at + 2] === 0x2f);
  });
  const search = (text) => page.press("/", ...text);

  const visits = {
    async map() {
      await page.open(pages.both, ...WIDE);
      const seen = { total: await page.text("#total"), colourings: await page.texts("#colour option") };
      const pictures = [await picture()];
      for (const key of ["ArrowDown", "ArrowDown"]) await page.choose("#colour", [key]), pictures.push(await picture());
      await page.point("canvas");
      Object.assign(seen, { pictures: new Set(pictures).size, tip: await page.text("#tip") });
      await page.click("canvas");
      seen.zoomed = { trail: await trail(), redrawn: (await picture()) !== pictures[2] };
      await page.press("Escape");
      return { ...seen, returned: (await picture()) === pictures[2] };
    },

    async hostile() {
      await page.open(pages.both, ...WIDE);
      await page.click("#rows .row", "shop.dll");
      await page.choose("#list", "all r");
      await page.choose("#sort", "Res");
      const resources = await page.run(() =>
        Array.from(document.querySelectorAll("#rows [title]"), (cell) => cell.title));
      resources.reverse();
      await page.click("#rows .row", "</script>");
      await page.reload();
      const intact = await page.run(() => !document.querySelector("img") && document.title.endsWith("size report"));
      return { resources, picked: await page.text("#details h2"), intact };
    },

    async history() {
      await page.open(pages.linq, ...WIDE);
      const views = [await view()];
      for (const step of [
        () => search("enumerable"), () => page.click("#rows .row", "Enumerable"), () => page.choose("#list", "all m"),
        () => page.click("#head button", "Name"),
      ]) await step(), views.push(await view());
      await page.reload();
      const reloaded = await view(), back = [];
      // Typing "all m" passes over another list on its way.
      while (back.at(-1)?.controls[0] !== "") await page.travel(-1), back.push(await view());
      await page.travel(-1, true);
      await page.travel(1, true);
      await page.travel(1);
      return { views, reloaded, back, forward: await view() };
    },

    async keys() {
      await page.open(pages.linq, ...WIDE);
      await page.choose("#list", "all m");
      await page.choose("#sort", "Nat");
      const seen = { ...(await view()), drawn: (await names()).length };
      await page.press("/", "Enter", ...Array(40).fill("Tab"));
      seen.tabbed = await focused();
      await page.run(() => (document.getElementById("scroller").scrollTop = 20000));
      await page.settle();
      seen.scrolled = await focused();
      await page.press("ArrowUp");
      seen.returned = await focused();
      await page.press("End");
      seen.last = await focused();
      await page.press("Tab");
      seen.left = await page.run(() => !document.activeElement.closest("#rows"));
      await page.press("/", "Enter", "Shift+Tab");
      seen.header = await page.run(() => document.activeElement.parentElement.role);
      await page.press("Tab", "Enter");
      seen.picked = { ...(await focused()), name: await page.text("#details h2"), highlighted: await highlighted() };
      await page.reload();
      seen.stayed = await view();
      seen.selected = (await page.texts("#rows [aria-selected=true]")).length;
      return seen;
    },

    async search() {
      await page.open(pages.linq, ...WIDE);
      await page.click("#rows .row", "System.Linq");
      await search(" ENUMERABLE.toarray  ");
      const seen = { everywhere: await view(), highlighted: await highlighted() };
      await page.point("canvas");
      Object.assign(seen, { tip: await page.text("#tip"), labels: await labels() });
      await page.open(pages.linq, ...WIDE);
      await search(".MoveNext(");
      const all = await view();
      await page.press("Enter", "Enter");
      Object.assign(seen, { all, zoomed: await view(), elsewhere: await page.text("#elsewhere") });
      await page.click("#elsewhere");
      return { ...seen, widened: await view() };
    },

    async diff() {
      await page.open(pages.diff, ...WIDE);
      const rows = () => page.run(() => Array.from(document.querySelectorAll(".row"), (row) =>
        Array.from(row.children).filter((cell) => !cell.hidden).map((cell) => cell.textContent)));
      await page.choose("#list", "all m");
      const seen = { rows: await rows() };
      await page.choose("#list", ["Home"]);
      await page.click("#rows .row", "Shop.Old");
      return { ...seen, total: await page.text("#total"), labels: await labels() };
    },

    async phone() {
      await page.open(pages.linq, ...PHONE);
      await search("Enumerable.Sum");
      await page.press("Enter", "Enter", "Home");
      const listed = new Set(), count = parseInt(await page.text("#count"));
      const shownName = () => page.run(() => {
        const cell = document.activeElement.firstChild, { left, right } = cell.getBoundingClientRect();
        const isWhole = cell.scrollHeight <= cell.clientHeight && cell.scrollWidth <= cell.clientWidth;
        return left >= 0 && right <= innerWidth && isWhole ? cell.textContent : "cut off";
      });
      for (let row = 0; row < count; row++) listed.add(await shownName()), await page.press("Tab");
      const seen = { count, distinct: listed.size, isCutOff: listed.has("cut off"), trail: await trail() };
      seen.fits = await page.run(() => document.documentElement.scrollWidth <= 390 &&
        Array.from(document.querySelectorAll("#trail a, #total")).every((part) => {
          const { width, right } = part.getBoundingClientRect();
          return width > 0 && right <= 390;
        }));
      await page.click("#trail a");
      return { ...seen, out: await trail() };
    },

    async causes() {
      await page.open(pages.garden, ...WIDE);
      await search("Spade.Lift");
      await page.press("Enter", "Enter");
      const seen = { retained: await page.text("#retained b"), chain: await page.texts("#chain li") };
      seen.referrers = await page.texts("#referrers li");
      await page.click("#referrers a");
      seen.followed = { name: await page.text("#details h2"), search: (await view()).controls[0] };
      await search("Garden.Shed");
      await page.press("Enter", "Enter");
      return { ...seen, unused: await page.text("#unused") };
    },
  };

  const seen = {};
  for (const [name, visit] of Object.entries(visits)) seen[name] = await visit();
  return seen;
};
