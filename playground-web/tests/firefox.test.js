// Running and sharing in Firefox, whose path FIREFOX names.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launchFirefox } from "../scripts/browser.ts";
import { reload, run, share, site, source, write } from "./page.js";

const { open } = await site(launchFirefox);

test("a program runs everywhere, fails with its line, and stops", async (t) => {
  const page = await open(t);
  await write(page, "def main (xs: []f32) (n: i32) = (scan (+) 0 (map f32.exp xs), loop n = 6 / n while n != 0 do n + 2)", "[0, 0, 0] -3");
  for (const [backend, where] of [["cpu", "as WebAssembly"], ["gpu", "on WebGPU"], ["interpreter", "on the interpreter"]]) {
    assert.match(await run(page, backend), new RegExp(`${where}.*\\[1.0f32, 2.0f32, 3.0f32\\]`, "s"));
  }
  await page.fill("#input", "[0] 0");
  assert.match(await run(page, "cpu"), /zero.*6 \/ n/s);
  await page.fill("#input", "[0] 6");
  await page.click("#run");
  await page.click("#stop");
  await page.waitForSelector("#result :text('Stopped')");
  await page.fill("#input", "[0] -1");
  assert.match(await run(page), /\[1\.0f32\]/);
});

test("work is kept, and a link opens it elsewhere", async (t) => {
  const page = await open(t);
  await write(page, "-- café\ndef main (x: i32) = x + 1", "41");
  await reload(page);
  const reader = await open(t, { url: await share(page) });
  assert.match(await source(reader), /café/);
  assert.match(await run(reader), /42i32/);
});
