// Drives Chromium over its DevTools pipe, with real key presses and clicks, and prints what a visit saw as JSON.
// usage: node browser.js VISIT.js ARGUMENTS.json CHROMIUM...
"use strict";
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const KEY_CODES = {
  Backspace: 8, Tab: 9, Enter: 13, Escape: 27, PageUp: 33, PageDown: 34, End: 35, Home: 36, ArrowUp: 38, ArrowDown: 40,
};
const SHIFT = 8;

const [visitPath, argumentsText, command, ...flags] = process.argv.slice(2);
const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
const browser = spawn(command, [...flags, "--remote-debugging-pipe"], { stdio });
const waiting = new Map(), errors = [];
let lastId = 0, unread = "", sessionId;

browser.stdio[4].setEncoding("utf8").on("data", (text) => {
  const messages = (unread + text).split("\0");
  unread = messages.pop();
  for (const { id, method, params, result, error } of messages.map((message) => JSON.parse(message))) {
    if (method === "Runtime.exceptionThrown") errors.push(params.exceptionDetails.exception?.description);
    waiting.get(id ?? method)?.(result, error);
    waiting.delete(id ?? method);
  }
});

const answer = (key) => new Promise((resolve, reject) => {
  waiting.set(key, (result, error) => (error ? reject(new Error(error.message)) : resolve(result)));
});

function send(method, params) {
  browser.stdio[3].write(JSON.stringify({ id: ++lastId, method, params, sessionId }) + "\0");
  return answer(lastId);
}

const page = {
  // Runs a function in the page, and gives its result.
  async run(action, ...given) {
    const request = { expression: `(${action})(...${JSON.stringify(given)})`, returnByValue: true, awaitPromise: true };
    const { result, exceptionDetails } = await send("Runtime.evaluate", request);
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  },
  // Scrolling and resizing reach the page with its next frame.
  settle: () => page.run(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))),
  texts: (selector) => page.run((given) =>
    Array.from(document.querySelectorAll(given), (found) => found.textContent), selector),
  text: async (selector) => (await page.texts(selector))[0],
  async load(method, params) {
    const loaded = answer("Page.loadEventFired");
    await send(method, params);
    await loaded;
  },
  async open(file, width, height) {
    await send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: width < 500 });
    await page.load("Page.navigate", { url: "about:blank" });
    await page.load("Page.navigate", { url: `file://${path.resolve(file)}` });
  },
  reload: () => page.load("Page.reload"),
  // The browser's Back button is -1, and Forward is 1. `leaves` says that the step loads another document.
  async travel(steps, leaves) {
    const { currentIndex, entries } = await send("Page.getNavigationHistory");
    const arrived = answer(leaves ? "Page.frameStoppedLoading" : "Page.navigatedWithinDocument");
    await send("Page.navigateToHistoryEntry", { entryId: entries[currentIndex + steps].id });
    await arrived;
    await page.settle();
  },
  // Each is a character or a key's name, after any "Shift+".
  async press(...keys) {
    for (const given of keys) {
      const key = given.replace(/^Shift\+/, ""), text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
      const event = { key, windowsVirtualKeyCode: KEY_CODES[key], modifiers: key === given ? 0 : SHIFT };
      await Promise.all([send("Input.dispatchKeyEvent", { type: "keyDown", text, ...event }),
        send("Input.dispatchKeyEvent", { type: "keyUp", ...event })]);
    }
  },
  // Moves the pointer a little way into the first element of a selector that holds a text.
  async point(selector, text = "") {
    const place = await page.run((given, wanted) => {
      const target = Array.from(document.querySelectorAll(given)).find((found) => found.textContent.includes(wanted));
      target.scrollIntoView({ block: "nearest" });
      const { right, left, top, height } = target.getClientRects()[0];
      return { x: target.matches("a") ? right - 4 : left + 9, y: top + Math.min(height / 2, 9) };
    }, selector, text);
    await send("Input.dispatchMouseEvent", { type: "mouseMoved", ...place });
    return place;
  },
  async click(selector, text) {
    const event = { ...(await page.point(selector, text)), button: "left", clickCount: 1 };
    for (const type of ["mousePressed", "mouseReleased"]) await send("Input.dispatchMouseEvent", { type, ...event });
  },
  // A closed list takes the option that starts with what is typed.
  async choose(selector, start) {
    await page.run((given) => document.querySelector(given).focus(), selector);
    await page.press(...start);
  },
  async screenshot(file) {
    await page.settle();
    fs.writeFileSync(file, Buffer.from((await send("Page.captureScreenshot")).data, "base64"));
  },
};

async function main() {
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  ({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
  await Promise.all([send("Page.enable"), send("Runtime.enable")]);
  const seen = await require(path.resolve(visitPath))(page, JSON.parse(argumentsText));
  if (errors.length) throw new Error(`the page threw: ${errors.join("\n")}`);
  console.log(JSON.stringify(seen ?? {}));
}

main().catch((error) => {
  console.error(error.stack, ...errors);
  process.exitCode = 1;
}).finally(() => {
  sessionId = undefined;
  send("Browser.close");
});
