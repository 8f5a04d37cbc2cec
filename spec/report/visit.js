// Added to a report, this uses the page as a reader would, and leaves what it saw in place of the page.
"use strict";
{
  const find = (selector) => document.querySelector(selector), seen = {};
  const texts = (selector) => Array.from(document.querySelectorAll(selector), (found) => found.textContent);
  const names = () => texts("#rows .row > :first-child"), trail = () => texts("#trail button").slice(1);
  const set = (selector, value, event) => Object.assign(find(selector), { value }).dispatchEvent(new Event(event));
  const button = (text) => Array.from(document.querySelectorAll("button")).find((found) => found.textContent === text);
  const canvas = find("canvas"), corner = canvas.getBoundingClientRect();
  const place = { clientX: corner.left + 9, clientY: corner.top + 9 };
  const point = (type) => canvas.dispatchEvent(new MouseEvent(type, place));
  const picture = () => canvas.toDataURL();

  try {
    seen.total = find("#total").textContent;
    seen.colourings = texts("#colour option");
    const pictureBy = (colouring) => (set("#colour", colouring, "change"), picture());
    seen.pictures = new Set(["profile", "growth", "contents"].map(pictureBy)).size;
    point("mousemove");
    seen.tip = find("#tip").textContent;
    const whole = picture();
    point("click");
    seen.zoomed = { trail: trail(), redrawn: picture() !== whole };
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true }));
    seen.returned = picture() === whole;

    set("#level", "m", "change");
    button("Native").click();
    seen.methods = { count: find("#count").textContent, rows: names().length, first: names()[0] };
    find("#scroller").scrollTop = 1e9;
    find("#scroller").dispatchEvent(new Event("scroll"));
    const last = names().at(-1);
    button("Native").click();
    find("#scroller").scrollTop = 1e9;
    find("#scroller").dispatchEvent(new Event("scroll"));
    seen.reversed = { moved: last !== seen.methods.first, last: names().at(-1) };

    set("#search", " APP::main shop ", "input");
    seen.found = names();
    find("#rows .row").click();
    seen.chosen = trail();
    set("#search", "", "input");
    button("shop.dll").click();
    set("#level", "r", "change");
    button("Resources").click();
    seen.resources = names().reverse();
    point("mousemove");
    seen.intact = !find("img") && document.title.endsWith("size report");
  } catch (error) {
    seen.error = error.stack;
  }
  document.documentElement.textContent = "seen:" + encodeURIComponent(JSON.stringify(seen));
}
