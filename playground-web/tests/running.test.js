// Running and stopping. ARRC names the native binary.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { launch } from "../scripts/browser.ts";
import { checked, downloaded, run, site, type, write } from "./page.js";

const [{ open }, withoutWebGpu] = await Promise.all([site(), site(() => launch(false))]);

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
      const shown = await run(page, "gpu");
      const command = ["run", `../examples/${file}.fut`, "--backend", "gpu", await page.inputValue("#input")];
      const native = spawnSync(process.env.ARRC, command, { encoding: "utf8", maxBuffer: 1 << 26 });
      if (file === "faults/consumption") return assert.equal(shown.split("\n")[0], /^error\[consumption.*/m.exec(native.stderr)[0]);
      assert.match(shown, /on WebGPU/);
      assert.equal(native.status, 0, native.stderr);
      // A colour is compared by its blue.
      const number = (word) => (word.endsWith("u32") ? 1 + (parseInt(word) & 255) / 10_000 : parseFloat(word));
      const [ours, theirs] = [`${await downloaded(page)}`, native.stdout].map((text) => text.match(/[^[\],\s]+/g).map(number));
      assert.equal(ours.length, theirs.length);
      const apart = ours.filter((value, at) => !(Math.abs(value - theirs[at]) <= 0.002 * Math.max(1, Math.abs(value))));
      // On the edge of the Mandelbrot set, the last bit of a product decides a pixel.
      assert.ok(apart.length <= (file === "mandelbrot" ? 0.01 * ours.length : 0), `${apart.length} of ${ours.length} values differ`);
    });
  }
});

test("a result is plotted, and compared with the interpreter's", async (t) => {
  const page = await open(t);
  await write(page, "def main (xs: []f64) = scan (+) 0 (map f64.sqrt xs)", "[1, 4, 9]");
  assert.match(await run(page, "gpu"), /\[1\.0f64, 3\.0f64, 6\.0f64\]/);
  await page.waitForSelector(".plot polyline");
  await page.click("#compare");
  await page.waitForSelector("#verdict .good");
});

test("a failure names its line, as text, and the next run works", async (t) => {
  const page = await open(t);
  await write(page, "def main (xs: []i32) (is: []i64) =\n  map (\\i -> xs[i]) is -- <img src=x>", "[1, 2] [0, 7]");
  assert.match(await run(page), /7.*\.fut:2.*<img src=x>/s);
  assert.equal(await page.locator("#result img").count(), 0);
  await page.fill("#input", "[1, 2] [1, 0]");
  assert.match(await run(page), /\[2i32, 1i32\]/);
});

test("a change marks the result as old, and takes its underline and its controls", async (t) => {
  const page = await open(t);
  const program = "entry first (xs: []i32) = xs[2]\nentry second (xs: []i32) = xs";
  const changes = [() => type(page, `${program} `), () => page.fill("#input", "[1]"), () => page.selectOption("#entry", "second")];
  await write(page, program, "[1, 2]");
  for (const change of changes) {
    await run(page);
    await page.waitForSelector(".cm-lintRange-error");
    await change();
    await checked(page);
    assert.deepEqual([await page.isVisible("#stale"), await page.isVisible(".cm-lintRange-error")], [true, false]);
  }
  assert.doesNotMatch(await run(page), /before your last change/);
  await page.selectOption("#examples", "Mandelbrot");
  assert.match(await page.innerText("#result"), /^Press Run/);
  await page.fill("#input", "0 32 20");
  await run(page);
  await page.press(".cm-content", "Space");
  for (const control of ["#download", "#play", ".slider input >> nth=0"]) assert.ok(await page.isDisabled(control), control);
});

test("traces stay beside a result, a failure and Stop", async (t) => {
  const page = await open(t);
  await write(page, "def main (x: i32) = let y = trace (x + 40) in loop z = 1 / (y - 40) while z == 1 do z * z", "2");
  for (const backend of ["cpu", "gpu", "interpreter"]) assert.match(await run(page, backend), /trace: 42i32\n+i32\s+0i32/);
  await page.fill("#input", "0");
  assert.match(await run(page, "cpu"), /zero.*trace: 40i32/s);
  await page.fill("#input", "1");
  await page.click("#run");
  await page.waitForSelector("#traces:has-text('41')");
  await page.click("#stop");
  assert.match(await page.innerText("#result"), /Stopped.*trace: 41i32/s);
});

test("Random writes arguments of every type", async (t) => {
  const page = await open(t);
  const parameters = [
    "(a: (i8, (f16, bool))) (b: {x: u64, ys: [2]f32}) (c: #none | #some i32 (f64, u8))",
    "[n] (a: [n](i32, f32)) (b: [n][]{s: #on | #off [2]i16}) (c: [n]bool)",
    "(a: i64) (b: [a][3]f64) (c: ()) (d: ([a]i32, [a]i32))",
  ];
  for (const own of parameters) {
    await write(page, `def main ${own} = (a, b, c)`);
    await page.click("#random");
    await page.waitForFunction(() => document.getElementById("input").value);
    assert.match(await run(page), /^Compiled in/, own);
  }
});

test("a picture is animated, follows its sliders, and outlasts Stop", async (t) => {
  const page = await open(t);
  await page.fill("#input", "0 32 20");
  await run(page);
  await page.locator(".slider input").first().fill("48");
  await page.waitForSelector("canvas[width='48']");
  await page.click("#play");
  await page.waitForSelector(":text-matches('time [1-9]')");
  await page.click("#stop");
  assert.deepEqual([await page.innerText("#play"), await page.isVisible("canvas[width='48']")], ["Play", true]);
  await page.locator(".slider input").first().fill("40");
  await page.waitForSelector("canvas[width='40']");
  assert.equal(`${await downloaded(page)}`.split("],")[0].split(",").length, 40);
});

for (const backend of ["cpu", "gpu", "interpreter"]) {
  test(`Stop ends an endless loop on ${backend}, and the very next click works`, async (t) => {
    const page = await open(t);
    await write(page, "def main (n: i64) (start: i32) = i32.sum (tabulate n (\\i -> loop x = start - 2 * i32.i64 i while x != 0 do x + 2))", "1000000 1");
    await page.selectOption("#backend", backend);
    await page.click("#run");
    await page.waitForTimeout(1000);
    await page.click("#stop");
    assert.match(await page.innerText("#result"), /Stopped/);
    await page.fill("#input", "3 -4");
    await page.click("#run");
    await page.waitForSelector(`#summary:has-text('${{ cpu: "WebAssembly", gpu: "on WebGPU", interpreter: "interpreter" }[backend]}')`);
    assert.match(await page.innerText("#result"), /^0i32$/m);
  });
}

test("a kernel that is too long for WebGPU gives way to the processor", async (t) => {
  const page = await open(t);
  await write(page, "def main (xs: []i32) = map (\\x -> loop y = 0i32 for i < x do (y + i) % 7) xs", "[3000000, 4]");
  assert.match(await run(page, "gpu"), /too much for WebGPU.*\[3i32, 6i32\]/s);
});

test("after a crash or a lost device, the next run works", async (t) => {
  const page = await open(t);
  await write(page, "def main (xs: []i32) = map (* 2) xs", "[1, 2]");
  await run(page, "gpu");
  const sabotages = [
    [/crashed/, () => (GPUQueue.prototype.submit = () => null.crash)],
    [/device was lost/, () => {
      const push = GPUDevice.prototype.pushErrorScope;
      GPUDevice.prototype.pushErrorScope = function (filter) {
        this.destroy();
        return push.call(this, filter);
      };
    }],
  ];
  for (const [message, sabotage] of sabotages) {
    await Promise.all(page.workers().map((worker) => worker.evaluate(`void (${sabotage})()`)));
    assert.match(await run(page), message);
    assert.match(await run(page), /on WebGPU.*\[2i32, 4i32\]/s);
  }
});

test("on a GPU, each piece goes where it is fastest, and the page says where", async (t) => {
  // The adapter is made to pass for hardware.
  const disguise = `Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });`;
  const prepare = (page) => page.context().route("**/worker.js", async (route) => route.fulfill({ contentType: "text/javascript", body: disguise + (await (await route.fetch()).text()) }));
  const page = await open(t, { prepare });
  await write(page, "def main (n: i64) (m: i32) =\n  (f32.sum (tabulate 5 (\\i -> f32.i64 (i * n))),\n   i32.sum (tabulate n (\\i -> loop x = i32.i64 i for j < m do x ^ (x * j))))", "100 10");
  assert.match(await run(page, "auto"), /on the processor, as WebAssembly/);
  await page.fill("#input", "200000 5000");
  const shown = await run(page);
  assert.match(shown, /on WebGPU and the processor/);
  assert.match(await page.innerText("#nests"), /^3\t.*\t0\t1\t/m);
});

test("without WebGPU, it runs as WebAssembly and says so", async (t) => {
  const page = await withoutWebGpu.open(t);
  await page.selectOption("#examples", "Dot product");
  assert.match(await run(page), /as WebAssembly.*no WebGPU.*32\.0f32/s);
});
