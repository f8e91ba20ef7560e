// Installs the packed runtime in an empty folder, and calls a built program there. PACKAGE names the archive.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { launch, serve } from "../scripts/browser.ts";

test("a built program runs on the packed runtime, and its types check", async (t) => {
  const cwd = mkdtempSync(join(tmpdir(), "arrc-package-"));
  const [browser, server] = await Promise.all([launch(), serve(cwd)]);
  t.after(() => browser.close().then(server.close).then(() => rmSync(cwd, { recursive: true })));
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  execFileSync("npm", ["install", "--offline", "--no-audit", process.env.PACKAGE], { cwd });
  execFileSync(process.env.ARRC, ["build", resolve("../runtime-native/tests/suite/built/shapes.fut"), "--target", "web", "-o", cwd]);

  writeFileSync(join(cwd, "use.ts"), `import { areas } from "./shapes.js";
    export const right: Float32Array = await areas([{ tag: "circle", payload: [1] }]);
    // @ts-expect-error
    await areas([{ tag: "triangle", payload: [1] }]);`);
  execFileSync(resolve("node_modules/.bin/tsc"), ["--strict", "--noEmit", "--module", "nodenext", "use.ts"], { cwd, stdio: "inherit" });

  const imports = { "arrc-runtime": "./node_modules/arrc-runtime/index.js" };
  writeFileSync(join(cwd, "index.html"), `<script type="importmap">${JSON.stringify({ imports })}</script>`);
  const page = await browser.newPage();
  await page.goto(server.url);
  const results = await page.evaluate(`import("./shapes.js").then(async ({ areas, largest, pick, scale }) => {
    const shapes = [{ tag: "circle", payload: [1] }, { tag: "box", payload: [{ width: 2, height: 3 }] }];
    const failures = await Promise.all([pick(Int32Array.of(1), 5n), pick([1], 0n)].map((call) => call.catch((error) => error.cause)));
    const [matrix, count] = await scale(2, { shape: [2, 2], data: Float64Array.of(0, 1, 2, 3, 4).subarray(1) });
    return [[...(await areas(shapes))], await largest(shapes), failures, matrix.shape, [...matrix.data], count];
  })`);
  const box = { tag: "box", payload: [{ width: 2, height: 3 }] };
  assert.deepEqual(results, [[3, 6], box, ["program", "usage"], [2, 2], [2, 4, 6, 8], 4n]);

  // This module holds a plan of format 1, and was built by commit f0e4b3a. Never rebuild it.
  copyFileSync("../runtime-native/tests/suite/version1/everything.js", join(cwd, "everything.js"));
  const old = await page.evaluate(`import("./everything.js").then(async ({ kernels, recursion }) => {
    const [sums, prefixes] = await kernels({ shape: [2, 1], data: Float32Array.of(8, 16) }, 1);
    return [[...sums], [...prefixes], await recursion(Int32Array.of(3, 1))];
  })`);
  assert.deepEqual(old, [[5, 9], [5, 14], 1]);
});
