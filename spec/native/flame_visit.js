// Uses the flame graph as a reader would. spec/support/browser.js runs it.
"use strict";
module.exports = async (page, given) => {
  const seen = { walked: [] }, detail = () => page.text("#detail");
  const focusGraph = () => page.run(() => document.getElementById("graph").focus());
  const picture = async () => (await page.settle(), page.run(() => document.querySelector("canvas").toDataURL()));

  await page.open(given.page, 1000, 600);
  const whole = await picture();
  await focusGraph();
  for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight"]) {
    await page.press(key);
    seen.walked.push(await detail());
  }
  seen.title = await page.run(() => document.title);

  await page.press("ArrowLeft", "Enter");
  const zoomed = await picture();
  await page.reload();
  seen.zoom = { changed: zoomed !== whole, reloaded: (await picture()) === zoomed };
  await page.travel(-1);
  seen.zoom.back = (await picture()) === whole;
  await page.travel(1);
  seen.zoom.forward = (await picture()) === zoomed;

  await page.press("/", ..."till.total");
  seen.matches = await page.text("#matches");
  for (const [name, change] of Object.entries({
    inverted: () => page.click("#invert"),
    own: async () => (await page.click("#invert"), page.choose("#frames", "O")),
  })) {
    await change();
    await focusGraph();
    await page.press("ArrowDown");
    seen[name] = await detail();
  }

  await page.open(given.page, 390, 700);
  seen.width = await page.run(() => document.documentElement.scrollWidth);
  await focusGraph();
  await page.press("Shift+Tab");
  seen.left_graph = await page.run(() => document.activeElement.id === "search");
  return seen;
};
