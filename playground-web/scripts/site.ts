// Bundles the page into a static folder: `site FOLDER`. The WebAssembly must be in `generated` already.

import { build } from "esbuild";
import { copyFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const MOST_BYTES = 1_800_000;

const [outdir = "site"] = process.argv.slice(2);
await build({
  entryPoints: { main: "page/main.ts", worker: "page/worker/index.ts", style: "page/style.css", index: "page/index.html" },
  loader: { ".fut": "text", ".rs": "text", ".html": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  outdir,
});
await copyFile("generated/arrc_bg.wasm", join(outdir, "arrc_bg.wasm"));
await copyFile("generated/files/arrc_bg.wasm", join(outdir, "files.wasm"));
const packed = gzipSync(await readFile("generated/arrc_bg.wasm"), { level: 9 }).length;
console.error(`Wrote ${outdir}. The compiler is ${Math.round(packed / 1000)} KB gzipped.`);
if (packed > MOST_BYTES) throw new Error(`It may be ${MOST_BYTES} bytes at most.`);
