// What the editor knows of the program.

import assert from "node:assert/strict";
import { test } from "node:test";
import { checked, reload, run, site, source, type, write } from "./page.js";

const { open } = await site();

test("the page can be edited, and keeps the text, before the compiler has loaded", async (t) => {
  let arrive;
  const arrived = new Promise((resolve) => (arrive = resolve));
  const page = await open(t, { prepare: (own) => own.route("**/*.wasm", (route) => arrived.then(() => route.continue()).catch(() => null)) });
  await type(page, "def main = 6 * 7i32");
  await page.fill("#input", "");
  await reload(page);
  assert.deepEqual([await source(page), await page.innerText("#status")], ["def main = 6 * 7i32", "Loading the compiler…"]);
  const shown = run(page);
  arrive();
  assert.match(await shown, /42i32/);
});

test("a compiler that does not arrive is told of, and fetched again", async (t) => {
  const page = await open(t, { prepare: (own) => own.route("**/*.wasm", (route) => route.abort()) });
  await write(page, "def main = 42i32");
  assert.match(await page.innerText("#status"), /could not be loaded/);
  await page.unrouteAll();
  assert.match(await run(page), /42i32/);
});

test("a file that does not parse still has its other errors", async (t) => {
  const page = await open(t);
  await write(page, "def broken (x: i32) = (x +\ndef wrong (x: i32) = x + true\ndef main = 1");
  assert.match(await page.innerText("#status"), /and 1 more/);
  await page.click("#tidy");
  await page.waitForSelector("#notice:has-text('does not parse')");
  await write(page, "def main = 1");
  assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
});

test("a consumption error is drawn on the source", async (t) => {
  const page = await open(t);
  await page.selectOption("#examples", "Use after consumption");
  await page.waitForSelector(".link >> nth=1");
});

test("it completes, hovers, hints and formats", async (t) => {
  const page = await open(t);
  await type(page, "-- | Halves it.\ndef halve (x: f32) = x / 2\ndef main (xs: []f32) =\n  let ys = map   halve xs in f32.");
  await page.keyboard.type("maximu");
  await page.click(".cm-tooltip-autocomplete li:has-text('maximum')");
  await page.keyboard.insertText(" ys");
  await checked(page);
  assert.match(await source(page), /f32\.maximum ys$/);
  await page.waitForSelector(".hint[data-label*='f32']");
  await page.waitForSelector(".hint.outcome");

  await page.keyboard.press("Home");
  for (let step = 0; step < 17; step++) await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Control+i");
  assert.match(await page.innerText(".hover"), /halve.*f32.*Halves it/s);

  await page.keyboard.press("Shift+Alt+f");
  await page.waitForSelector(".cm-line:text-matches('map halve')");
  assert.doesNotMatch(await source(page), /map {3}/);
  await page.keyboard.press("Control+z");
  assert.match(await source(page), /map {3}halve/);
});
