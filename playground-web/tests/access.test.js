// Every panel, by keyboard and on a phone. If SHOTS names a folder, a screenshot of each goes there.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { checked, run, site, source } from "./page.js";

const { open } = await site();

/** Brings the page into each of its states. */
async function* panels(page) {
  await page.fill("#input", "0 200 100");
  await run(page, "gpu");
  yield "animation";
  await page.selectOption("#examples", "Use after consumption");
  await run(page);
  yield "error";
  await page.selectOption("#examples", "An accumulator's rank");
  await run(page, "auto");
  yield "result";
  for (const name of ["explain", "passes", "kernels", "datalog"]) {
    await page.click(`[data-view=${name}]`);
    await page.waitForSelector("#inspector[aria-busy=false]");
    yield name;
  }
  await page.click("#rename");
  yield "dialog";
}

const describe = "(own) => own.id || own.className || own.textContent.slice(0, 30)";

/** What lies outside the window, or is clipped by something that does not scroll. */
const CUT_OFF = `[...document.querySelectorAll("body *")].filter((own) => {
  if (!own.checkVisibility() || own.closest(".cm-editor, option, nav span, svg")) return false;
  let frame = own.parentElement;
  while (frame && getComputedStyle(frame).overflowX === "visible") frame = frame.parentElement;
  const [{ left, right }, bounds] = [own.getBoundingClientRect(), frame?.getBoundingClientRect() ?? { left: 0, right: innerWidth }];
  return !frame?.matches("pre, .code, .scrolls") && right > left && (left < bounds.left - 1 || right > bounds.right + 1);
}).map(${describe})`;

for (const [colorScheme, width] of [["light", 360], ["dark", 360], ["light", 1280], ["dark", 1280]]) {
  test(`nothing is cut off at ${width} pixels, in the ${colorScheme} theme`, async (t) => {
    const page = await open(t, { colorScheme, viewport: { width, height: 780 } });
    for await (const name of panels(page)) {
      if (process.env.SHOTS) await page.screenshot({ path: join(process.env.SHOTS, `${width}-${colorScheme}-${name}.png`), fullPage: true });
      assert.deepEqual(await page.evaluate(CUT_OFF), [], name);
    }
  });
}

test("Tab reaches every control, and shows where it is", async (t) => {
  const page = await open(t);
  for await (const name of panels(page)) {
    // The tabs and a list's items are one stop each, and have the arrow keys.
    const left = await page.evaluateHandle(`new Set([...(document.querySelector("dialog[open]") ?? document).querySelectorAll("button, select, input, textarea, summary, .code, .cm-content")]
      .filter((own) => own.checkVisibility() && !own.disabled && !own.matches("[role=tab]:not([aria-selected=true]), nav :not(#chosen)")))`);
    for (let presses = 2 * (await left.evaluate(({ size }) => size)) + 5; presses && (await left.evaluate(({ size }) => size)); presses--) {
      await page.keyboard.press("Tab");
      await left.evaluate((all) => getComputedStyle(document.activeElement.closest(".cm-editor") ?? document.activeElement).outlineStyle !== "none" && all.delete(document.activeElement));
    }
    assert.deepEqual(await left.evaluate((all) => [...all].map((own) => own.id || own.className || own.textContent)), [], name);
  }
});

test("the keys work the tabs, the passes, the listing and the dialog", async (t) => {
  const page = await open(t);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    await page.waitForSelector("#inspector[aria-busy=false]");
    return page.evaluate("document.activeElement.textContent");
  };
  await page.selectOption("#examples", "Dot product");
  await checked(page);
  await page.focus("[data-view=result]");
  assert.equal(await press("ArrowRight", "ArrowRight"), "Passes");
  assert.match(await press("Tab"), /^fuse-vertically/);
  assert.doesNotMatch(await press("ArrowDown"), /^fuse-vertically/);
  assert.match(await press("ArrowUp"), /^fuse-vertically/);
  await page.focus("#code");
  await press("ArrowDown");
  await page.waitForSelector(".cm-content .marked");
  await page.press("#new", "Enter");
  await page.keyboard.type("empty\n");
  await page.waitForSelector("#documents:has-text('empty.fut')");
  assert.deepEqual([await source(page), await page.evaluate("document.activeElement.id")], ["", "new"]);
});
