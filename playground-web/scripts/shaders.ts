// Compiles in Chromium every portable kernel of some programs: `shaders PATH...`, with ARRC naming the binary.
// naga accepts WGSL that browsers refuse, so native tests are not enough.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch, serve } from "./browser.ts";
import { within } from "./programs.ts";

/** As much of WebGPU as this needs. */
interface Device {
  createShaderModule(descriptor: { code: string }): { getCompilationInfo(): Promise<{ messages: { type: string; lineNum: number; message: string }[] }> };
}
declare const navigator: { gpu: { requestAdapter(): Promise<{ requestDevice(): Promise<Device> }> } };

const programs = process.argv.slice(2).flatMap(within).filter((path) => /\.(fut|ir)$/.test(path));

const scratch = mkdtempSync(join(tmpdir(), "arrc-shaders-"));
const [browser, server] = await Promise.all([launch(), serve(scratch)]);
const page = await browser.newPage();
await page.goto(server.url);
const device = await page.evaluateHandle(async () => (await navigator.gpu.requestAdapter()).requestDevice());

const seen = new Set<string>();
let [invalid, faults] = [0, 0];
function fault(text: string): void {
  faults++;
  console.log(text);
}

for (const program of programs) {
  const folder = join(scratch, "out");
  rmSync(folder, { recursive: true, force: true });
  const built = spawnSync(process.env.ARRC ?? "arrc", ["build", program, "--target", "wgsl", "-o", folder], { encoding: "utf8" });
  if (built.status === 1 || (built.status === 4 && /^-- *error:/m.test(readFileSync(program, "utf8")))) invalid++;
  else if (built.status !== 0) fault(`${program}: ${built.error?.message ?? built.stderr.split("\n")[0]}`);
  for (const file of built.status === 0 ? within(folder).filter((path) => path.endsWith(".wgsl")) : []) {
    const code = readFileSync(file, "utf8");
    if (seen.has(code)) continue;
    seen.add(code);
    const error = await device.evaluate(async (own, code) => {
      const { messages } = await own.createShaderModule({ code }).getCompilationInfo();
      const first = messages.find(({ type }) => type === "error");
      return first && `line ${first.lineNum}: ${first.message}\n  ${code.split("\n")[first.lineNum - 1]?.trim()}`;
    }, code);
    if (error) fault(`${program}: ${file.slice(folder.length + 1)}, ${error}`);
  }
}
await browser.close();
server.close();
rmSync(scratch, { recursive: true });
console.log(`${seen.size} kernels from ${programs.length - invalid} valid programs went to Chromium: ${faults} faults.`);
process.exitCode = faults === 0 && seen.size > 0 ? 0 : 1;
