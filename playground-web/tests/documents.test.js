// Nothing but deleting a document loses its text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, checked, documents, downloaded, reload, run, share, site, source, type, write } from "./page.js";

const { open, url } = await site();
const MINE = "def main = 1 -- mine";
const OLD_LINK = `${url}#v1.eJyrVirOLy1KTlWyUlBKSU1TyE3MzFPQqLBSyDQ20lSwVahQ0FYwVNJRUErNKymqBKkCqQAJZOYVlJaABEwMlWoB4xMTyg`;

async function textOf(page, name) {
  await page.selectOption("#documents", { label: name });
  return source(page);
}

test("a link, an example and the arrow keys leave the text to go back to", async (t) => {
  const page = await open(t);
  await type(page, MINE);
  await answer(page, "#rename", "main");
  const ways = [
    [/x \+ 1/, () => page.goto(OLD_LINK).then(() => page.waitForSelector("#notice"))],
    [/Mandelbrot/, () => page.selectOption("#examples", "Mandelbrot")],
    [/dot/, () => page.press("#examples", "ArrowDown")],
  ];
  for (const [shown, leave] of ways) {
    await leave();
    assert.match(await source(page), shown);
    await reload(page);
    assert.equal(await textOf(page, "main.fut"), MINE);
  }
});

test("a changed example is kept beside the example", async (t) => {
  const page = await open(t);
  await page.selectOption("#examples", "Dot product");
  await type(page, MINE);
  await page.selectOption("#examples", "Dot product");
  assert.match(await source(page), /reduce|sum/);
  assert.equal(await textOf(page, "dot.fut"), MINE);
});

test("two tabs that edit one document each keep their text", async (t) => {
  const first = await open(t);
  await type(first, MINE);
  const second = await open(t, { beside: first });
  assert.equal(await source(second), MINE);
  await type(second, "def main = 2");
  await first.waitForSelector("#notice:has-text('Another tab')");
  await type(first, "def main = 3");
  for (const page of [first, second]) await reload(page);
  assert.deepEqual([await source(first), await source(second)], ["def main = 3", "def main = 2"]);
  assert.deepEqual(await documents(second), ["mandelbrot-2.fut", "mandelbrot.fut"]);
});

test("undoing never goes past a reload, or into another document", async (t) => {
  const page = await open(t);
  await type(page, MINE);
  await reload(page);
  await page.press(".cm-content", "Control+z");
  assert.equal(await source(page), MINE);
  await answer(page, "#new", "other");
  await type(page, "def other = 2");
  await textOf(page, "mandelbrot.fut");
  await page.press(".cm-content", "Control+z");
  assert.equal(await source(page), MINE);
  assert.equal(await textOf(page, "other.fut"), "def other = 2");
});

test("full storage is told of, and the text can be downloaded or saved later", async (t) => {
  const page = await open(t);
  await type(page, MINE);
  await page.evaluate(`for (let size = 1 << 22, key = 0; size; key++) try { localStorage["junk" + key] = "x".repeat(size) } catch { size >>= 1 }`);
  await type(page, `${MINE}, and more`);
  assert.match(await page.innerText("#unsaved"), /not saved/);
  assert.equal(`${await downloaded(page, "#unsaved button")}`, `${MINE}, and more`);
  await page.evaluate(`localStorage.removeItem("junk0")`);
  await page.press(".cm-content", "!");
  await page.waitForSelector("#unsaved", { state: "hidden" });
  await reload(page);
  assert.equal(await source(page), `${MINE}, and more!`);
});

test("documents import each other, a link carries them all, and only deleting removes one", async (t) => {
  const page = await open(t);
  await answer(page, "#new", "lib/twice");
  await type(page, "def twice (x: i32) = 2 * x -- café");
  await answer(page, "#new", "main");
  await write(page, 'import "lib/twice"\ndef main (x: i32) = twice x', "21");
  assert.match(await run(page), /42i32/);

  // The reader has documents of the same names.
  const reader = await open(t);
  await answer(reader, "#new", "lib/twice");
  await type(reader, MINE);
  await reader.goto(await share(page));
  await reader.waitForSelector("#notice");
  assert.match(await reader.innerText("#result"), /^Press Run/);
  assert.match(await run(reader), /42i32/);
  assert.match(await textOf(reader, "link-1/lib/twice.fut (unchanged)"), /café/);
  assert.equal(await textOf(reader, "lib/twice.fut"), MINE);

  await textOf(page, "lib/twice.fut");
  await page.click("#delete");
  await page.keyboard.press("Enter");
  assert.ok((await documents(page)).includes("lib/twice.fut"));
  await answer(page, "#delete");
  await reload(page);
  await textOf(page, "main.fut");
  await checked(page);
  assert.match(await page.innerText("#status"), /lib\/twice/);
});

test("a damaged link says so", async (t) => {
  assert.match(await (await open(t, { url: OLD_LINK.slice(0, -9) })).innerText("#notice"), /damaged/);
});

test("a link and the stored work of the first release still open", async (t) => {
  assert.match(await run(await open(t, { url: OLD_LINK })), /42i32/);
  const work = JSON.stringify({ source: "entry next (x: i32) = x + 1\nentry last (x: i32) = x - 1", entry: "last", input: "43" });
  const storageState = { cookies: [], origins: [{ origin: new URL(url).origin, localStorage: [{ name: "arrc.work.v1", value: work }] }] };
  const page = await open(t, { storageState });
  await reload(page);
  assert.deepEqual(await documents(page), ["main.fut"]);
  assert.match(await run(page), /42i32/);
});
