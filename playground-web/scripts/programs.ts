// Programs on disk, as the page's projects and jobs, and a worker of the page that runs them.

import { build } from "esbuild";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Browser, JSHandle, Page } from "playwright-core";
import type { Client } from "../page/client.ts";
import type { Job } from "../page/protocol.ts";

export const within = (path: string): string[] =>
  statSync(path).isDirectory() ? readdirSync(path).sort().flatMap((name) => within(join(path, name))) : [path];

export const programsIn = (path: string): string[] => within(path).filter((own) => own.endsWith(".fut"));

/** Each input that a test block writes out, with the words before it, for each of its entry points. The program may import what lies beside it. */
export function jobsOf(path: string): (Job & { marks: string })[] {
  const [folder, source] = [dirname(path), readFileSync(path, "utf8")];
  const sources = source.includes("import") ? programsIn(folder) : [path];
  const project = { name: relative(folder, path), texts: Object.fromEntries(sources.map((own) => [relative(folder, own), readFileSync(own, "utf8")])) };
  const blocks = [...source.matchAll(/^-- ==\n((?:--(?! ==).*\n)*)/gm)].map(([, block = ""]) => block.replace(/^--/gm, ""));
  return blocks.flatMap((block) => {
    let entries = ["main"];
    return [...block.matchAll(/entry:(.*)|((?:\w+ +)*)input\s*\{((?:[^{}]|\{[^{}]*\})*)\}/g)].flatMap(([, names, marks = "", input]) => {
      if (names) entries = names.trim().split(/\s+/);
      return input === undefined ? [] : entries.map((entry) => ({ project, entry, input, files: [], backend: "cpu" as const, marks }));
    });
  });
}

/** The page's own client of a worker, on a blank page beside the site at this URL. */
export async function openClient(browser: Browser, url: string): Promise<[Page, JSHandle<Client>]> {
  const page = await browser.newPage();
  const { outputFiles } = await build({ entryPoints: ["page/client.ts"], format: "esm", write: false });
  await page.route(`${url}blank.html`, (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.route(`${url}client.js`, (route) => route.fulfill({ contentType: "text/javascript", body: outputFiles[0]?.text }));
  await page.goto(`${url}blank.html`);
  return [page, await page.evaluateHandle<Client>(`import("./client.js").then(({ Client }) => new Client())`)];
}
