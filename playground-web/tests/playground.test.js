// Drives the built page in Chromium. SITE names its folder, and ARRC the native binary.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { launch, serve } from "../scripts/browser.ts";

const [browser, server] = await Promise.all([launch(), serve(process.env.SITE, 0, "/any/prefix/")]);
after(() => browser.close().then(server.close));

async function open(t, url = server.url, own = browser) {
  const page = await own.newPage();
  const faults = [];
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => faults.push(error));
  page.on("request", (request) => /^(blob:|data:)/.test(request.url()) || request.url().startsWith(server.url) || faults.push(request.url()));
  t.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  await page.goto(url);
  await page.waitForSelector("body[data-ready]");
  return page;
}

const checked = (page) => page.waitForSelector("#status.fine, #status.bad");
const source = (page) => page.locator(".cm-content").innerText();

async function write(page, text, input = "") {
  await page.locator(".cm-content").fill(text);
  await page.fill("#input", input);
  await checked(page);
}

async function run(page) {
  await page.keyboard.press("Control+Enter");
  await page.waitForSelector("#summary, #result .error");
  return page.innerText("#result");
}

const EXAMPLES = {
  "Dot product": "dot",
  Mandelbrot: "mandelbrot",
  "N bodies": "nbody",
  "Tiled matrix product": "matmul",
  "Training with vjp": "train_network",
  "Use after consumption": "faults/consumption",
  "An accumulator's rank": "faults/accumulator_rank",
  "A variable out of scope": "faults/postlude_scope",
  "The shape of a write": "faults/slice_shape",
};

// The browser's adapter here is a slow one in software, so the long loops are cut down.
const SHORTER = { nbody: "40 4", train_network: "10" };

test("every example gives on WebGPU what it gives natively", async (t) => {
  const page = await open(t);
  assert.deepEqual(await page.locator("#examples optgroup option").allTextContents(), Object.keys(EXAMPLES));
  for (const [title, file] of Object.entries(EXAMPLES)) {
    await t.test(title, async () => {
      await page.selectOption("#examples", title);
      if (file in SHORTER) await page.fill("#input", SHORTER[file]);
      const shown = await run(page);
      const command = ["run", `../examples/${file}.fut`, "--backend", "gpu", await page.inputValue("#input")];
      const native = spawnSync(process.env.ARRC, command, { encoding: "utf8", maxBuffer: 1 << 26 });
      if (file === "faults/consumption") return assert.equal(shown.split("\n")[0], /^error\[consumption.*/m.exec(native.stderr)[0]);
      assert.match(shown, /on WebGPU/);
      assert.equal(native.status, 0, native.stderr);
      const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
      // A colour is compared by its blue.
      const number = (word) => (word.endsWith("u32") ? 1 + (parseInt(word) & 255) / 10_000 : parseFloat(word));
      const [ours, theirs] = [readFileSync(await download.path(), "utf8"), native.stdout].map((text) => text.match(/[^[\],\s]+/g).map(number));
      assert.equal(ours.length, theirs.length);
      const apart = ours.filter((value, at) => !(Math.abs(value - theirs[at]) <= 0.002 * Math.max(1, Math.abs(value))));
      // On the edge of the Mandelbrot set, the last bit of a product decides a pixel.
      assert.ok(apart.length <= (file === "mandelbrot" ? 0.01 * ours.length : 0), `${apart.length} of ${ours.length} values differ`);
    });
  }
});

test("an edit is checked, run, compared and kept", async (t) => {
  const page = await open(t);
  await write(page, "def main (xs: []f64) = map (+ true) xs");
  await page.waitForSelector(".cm-lintRange-error");
  await write(page, "def main (xs: []f64) = scan (+) 0 (map f64.sqrt xs)", "[1, 4, 9]");
  assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
  assert.match(await run(page), /\[1\.0f64, 3\.0f64, 6\.0f64\]/);
  await page.waitForSelector(".plot polyline");
  await page.click("#compare");
  await page.waitForSelector("#verdict .good");
  await page.reload();
  await page.waitForSelector("body[data-ready]");
  assert.match(await source(page), /f64\.sqrt/);
  await page.setInputFiles("#file", { name: "xs.in", mimeType: "text/plain", buffer: Buffer.from("\ufeff[16,\r\n25]") });
  await page.waitForSelector("#input[placeholder^='xs.in']");
  assert.match(await run(page), /\[4\.0f64, 9\.0f64\]/);
});

test("a failure names its line, as text, and the next run works", async (t) => {
  const page = await open(t);
  await write(page, "def main (xs: []i32) (is: []i64) =\n  map (\\i -> xs[i]) is -- <img src=x>", "[1, 2] [0, 7]");
  assert.match(await run(page), /7.*main\.fut:2.*<img src=x>/s);
  assert.equal(await page.locator("#result img").count(), 0);
  await page.fill("#input", "[1, 2] [1, 0]");
  assert.match(await run(page), /\[2i32, 1i32\]/);
});

test("a consumption error is drawn on the source", async (t) => {
  const page = await open(t);
  await page.selectOption("#examples", "Use after consumption");
  await page.waitForSelector(".link");
  assert.ok((await page.locator(".link").count()) >= 2);
});

test("the passes, the kernels and the relations can be seen", async (t) => {
  const page = await open(t);
  await page.selectOption("#examples", "Dot product");
  await checked(page);
  await page.click("[data-view=passes]");
  await page.locator("nav button", { hasText: "fuse-vertically" }).first().click();
  await page.waitForSelector(".line.removed");
  await page.locator(".line.placed", { hasText: "multiply" }).last().click();
  await page.waitForSelector(".cm-content .marked");
  await page.locator(".cm-content span", { hasText: "def" }).first().hover({ position: { x: 45, y: 5 }, force: true });
  await page.waitForSelector(".hover:has-text('f32')");
  await page.click("[data-view=explain]");
  await page.waitForSelector(".notes :text('kernel')");
  await page.click("[data-view=kernels]");
  await page.waitForSelector(".code :text('compute')", { state: "attached" });
  await page.click("[data-view=datalog]");
  await page.waitForSelector(".relation td:text('xs')");
});

test("a picture is animated, and follows its sliders", async (t) => {
  const page = await open(t);
  await page.fill("#input", "0 32 20");
  await run(page);
  await page.locator(".slider input").first().fill("48");
  await page.waitForSelector("canvas[width='48']");
  await page.click("#play");
  await page.waitForSelector(":text-matches('time [1-9]')");
});

test("a link opens without running, and a damaged one says so", async (t) => {
  const page = await open(t);
  await write(page, "-- café\ndef main (x: i32) = x + 1", "41");
  await page.click("#share");
  await page.waitForSelector("#notice");
  const other = await open(t, page.url());
  assert.match(await source(other), /café/);
  assert.match(await other.innerText("#result"), /^Press Run/);
  assert.match(await run(other), /42i32/);
  assert.match(await (await open(t, page.url().slice(0, -9))).innerText("#notice"), /damaged/);
});

test("a link from the first release still opens", async (t) => {
  assert.match(await run(await open(t, `${server.url}#v1.eJyrVirOLy1KTlWyUlBKSU1TyE3MzFPQqLBSyDQ20lSwVahQ0FYwVNJRUErNKymqBKkCqQAJZOYVlJaABEwMlWoB4xMTyg`)), /42i32/);
});

test("Stop ends an endless loop, and the next run works", async (t) => {
  const page = await open(t);
  await write(page, "def main (x: i32) = loop x while x != 0 do x + 2", "1");
  await page.click("#run");
  await page.waitForTimeout(500);
  await page.click("#stop");
  await page.waitForSelector("#result :text('Stopped')");
  await page.fill("#input", "-4");
  assert.match(await run(page), /0i32/);
});

test("after a crash or a lost device, the next run works", async (t) => {
  const page = await open(t);
  await write(page, "def main (xs: []i32) = map (* 2) xs", "[1, 2]");
  const sabotages = [
    [/crashed/, () => (GPUQueue.prototype.submit = () => null.crash)],
    [/device was lost/, () => {
      const create = GPUDevice.prototype.createCommandEncoder;
      GPUDevice.prototype.createCommandEncoder = function () {
        this.destroy();
        return create.call(this);
      };
    }],
  ];
  for (const [message, sabotage] of sabotages) {
    await Promise.all(page.workers().map((worker) => worker.evaluate(`void (${sabotage})()`)));
    assert.match(await run(page), message);
    assert.match(await run(page), /on WebGPU.*\[2i32, 4i32\]/s);
  }
});

test("without WebGPU, it runs on the interpreter and says so", async (t) => {
  const plain = await launch(false);
  const page = await open(t, server.url, plain);
  t.after(() => plain.close());
  await page.selectOption("#examples", "Dot product");
  assert.match(await run(page), /no WebGPU.*32\.0f32/s);
});
