// Times programs as WebAssembly in Chromium, beside machine code on one thread: `race SITE PATH...`, with ARRC naming
// the binary. Each entry point's first data set is timed.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { launch, serve } from "./browser.ts";
import { jobsOf, openClient, programsIn } from "./programs.ts";

const RUNS = 5;

type Times = Record<string, { datasets: Record<string, { runtimes: number[] }> }>;

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
const row = (name: string, ...cells: string[]): void => console.log(name.padEnd(28) + cells.map((cell) => cell.padStart(14)).join(""));

const [site = "site", ...paths] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), "arrc-race-"));
const [browser, server] = await Promise.all([launch(false), serve(site)]);
const [, client] = await openClient(browser, server.url);

function nativeMilliseconds(program: string, entry: string): number {
  const json = join(scratch, "times.json");
  execFileSync(process.env.ARRC ?? "arrc", ["bench", program, "--entry", entry, "--backend", "cpu", "--threads", "1", "--runs", `${RUNS}`, "--json", json]);
  const [first] = Object.values(JSON.parse(readFileSync(json, "utf8")) as Times).flatMap(({ datasets }) => Object.values(datasets));
  return median(first?.runtimes ?? []) / 1000;
}

const ratios: number[] = [];
row("", "native, ms", "first run, ms", "later, ms", "ratio");
for (const program of paths.flatMap(programsIn)) {
  const timed = jobsOf(program).filter(({ marks }) => !marks.includes("nobench"));
  for (const job of timed.filter((own) => own === timed.find(({ entry }) => entry === own.entry))) {
    const [first = NaN, ...later] = await client.evaluate(async (own, { job, runs }) => {
      const times = [];
      for (let run = 0; run <= runs; run++) {
        const ran = await own.call("run", job, false);
        if ("cause" in ran || ran.isInterpreted) throw new Error(`${job.project.name} did not run as WebAssembly.`);
        times.push(1000 * ran.seconds);
      }
      own.stop();
      return times;
    }, { job, runs: RUNS });
    const native = nativeMilliseconds(program, job.entry);
    ratios.push(median(later) / native);
    row(`${basename(program, ".fut")}:${job.entry}`, ...[native, first, median(later)].map((time) => time.toFixed(1)), (median(later) / native).toFixed(2));
  }
}
const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(`WebAssembly takes ${mean.toFixed(2)} times the native time at the geometric mean, and ${Math.max(...ratios).toFixed(2)} at worst.`);
await browser.close();
server.close();
rmSync(scratch, { recursive: true });
