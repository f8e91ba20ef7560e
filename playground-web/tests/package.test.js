// Installs the packed runtime in an empty folder, and calls built programs there, in each host. PACKAGE names the
// archive, ARRC the native binary, and DENO Deno.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { launch, launchFirefox, serve } from "../scripts/browser.ts";

const cwd = mkdtempSync(join(tmpdir(), "arrc-package-"));
const server = await serve(cwd);
after(() => [server.close(), rmSync(cwd, { recursive: true })]);
const output = (program, ...words) => execFileSync(program, words, { cwd, encoding: "utf8", timeout: 120_000, stdio: "pipe" });

writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
output("npm", "install", "--offline", "--no-audit", process.env.PACKAGE);
const STEPS = resolve("tests/package/steps.fut");
for (const program of [resolve("../runtime-native/tests/suite/built/shapes.fut"), STEPS]) {
  const build = (...words) => output(process.env.ARRC, "build", program, "--target", "web", ...words);
  build("-o", "gpu", "--backend", "gpu");
  // With so slow a processor, a GPU is worth it for small arrays too.
  build("-o", "auto", "--param", "arrc.processor_rate=1", "--param", "arrc.start_microseconds=0");
}
copyFileSync("tests/package/calls.js", join(cwd, "calls.js"));
// This module holds a plan of format 1, and was built by commit f0e4b3a. Never rebuild it.
copyFileSync("../runtime-native/tests/suite/version1/everything.js", join(cwd, "everything.js"));
const imports = { "arrc-runtime": "./node_modules/arrc-runtime/index.js" };
writeFileSync(join(cwd, "index.html"), `<script type="importmap">${JSON.stringify({ imports })}</script>`);

const shapes = [[3, 6], { tag: "box", payload: [{ width: 2, height: 3 }] }, ["program", "usage"], [2, 2], [2, 4, 6, 8], "4"];
const steps = JSON.parse(output(process.env.ARRC, "run", STEPS, "--entry", "steps", "--backend", "interp", "1000", "20").replaceAll("i32", ""));
const EXPECTED = {
  withoutWebGpu: { shapes, steps, refusal: "device" },
  withWebGpu: { refusal: ["device", true], steps: [[steps, true], [steps, true]], shapes, undestroyed: 0, released: [[5, 9], [5, 14], 1] },
};

async function inBrowser(start, calls) {
  const browser = await start();
  try {
    const page = await browser.newPage();
    await page.goto(server.url);
    return await page.evaluate(`import("./calls.js").then(({ ${calls} }) => ${calls}())`);
  } finally {
    await browser.close();
  }
}

function inProcess(command, calls, opening = "") {
  writeFileSync(join(cwd, "main.js"), `import { ${calls} } from "./calls.js"; ${opening}
    console.log(JSON.stringify(await ${calls}())); process.exit();`);
  return JSON.parse(output(...command, "main.js"));
}

const DAWN = `import { create, globals } from ${JSON.stringify(resolve("node_modules/webgpu/index.js"))};
  Object.assign(globalThis, globals);
  Object.defineProperty(globalThis, "navigator", { value: { gpu: create([]) }, configurable: true });`;

const HOSTS = [
  ["Chromium", "withWebGpu", (calls) => inBrowser(launch, calls)],
  ["Chromium", "withoutWebGpu", (calls) => inBrowser(() => launch(false), calls)],
  ["Firefox", "withWebGpu", (calls) => inBrowser(launchFirefox, calls)],
  ["Node.js", "withWebGpu", (calls) => inProcess([process.execPath], calls, DAWN)],
  ["Node.js", "withoutWebGpu", (calls) => inProcess([process.execPath], calls)],
  ["Deno", "withWebGpu", (calls) => inProcess([process.env.DENO, "run", "--allow-read", "--unstable-webgpu"], calls)],
];

for (const [host, calls, run] of HOSTS) {
  test(`built programs run in ${host}, ${calls}`, async () => assert.deepEqual(await run(calls), EXPECTED[calls]));
}

test("a built program's types check", () => {
  writeFileSync(join(cwd, "auto/use.ts"), `import { areas, program } from "./shapes.js";
    export const right: Float32Array = await areas([{ tag: "circle", payload: [1] }]);
    // @ts-expect-error
    await areas([{ tag: "triangle", payload: [1] }]);
    await program.free();`);
  assert.equal(output(resolve("node_modules/.bin/tsc"), "--strict", "--noEmit", "--module", "nodenext", "auto/use.ts"), "");
});
