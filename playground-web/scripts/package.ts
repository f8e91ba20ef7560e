// Packs the runtime for npm: `package FOLDER VERSION`. Its WebAssembly must be in `generated/runtime` already.

import { gzipAsync } from "@gfx/zopfli";
import { build } from "esbuild";
import { execSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import ts from "typescript";

const MOST_BYTES = 300_000;

const [folder = "package", version] = process.argv.slice(2);
const contents = join(folder, "arrc-runtime");
rmSync(contents, { recursive: true, force: true });
mkdirSync(contents, { recursive: true });
await build({ entryPoints: ["runtime/index.ts"], bundle: true, minify: true, format: "esm", outdir: contents });
const options = { declaration: true, emitDeclarationOnly: true, target: ts.ScriptTarget.ES2022, moduleResolution: ts.ModuleResolutionKind.Bundler };
ts.createProgram(["runtime/index.ts"], options).emit(undefined, (_, text) => writeFileSync(join(contents, "index.d.ts"), text));
copyFileSync("generated/runtime/arrc_bg.wasm", join(contents, "arrc_bg.wasm"));
for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) copyFileSync(join("..", licence), join(contents, licence));
const manifest = {
  name: "arrc-runtime",
  version,
  description: "Runs Futhark programs built by the arrc compiler, on WebGPU and as WebAssembly",
  license: "MIT OR Apache-2.0",
  type: "module",
  exports: { types: "./index.d.ts", default: "./index.js" },
};
writeFileSync(join(contents, "package.json"), JSON.stringify(manifest, null, 2));
const packed = join(folder, execSync("npm pack --silent --pack-destination ..", { cwd: contents, encoding: "utf8" }).trim());
// Zopfli writes the same format as npm does, but searches harder.
writeFileSync(packed, await gzipAsync(gunzipSync(readFileSync(packed)), { numiterations: 3, blocksplittingmax: 60 }));
console.error(`Wrote ${packed}, of ${Math.round(statSync(packed).size / 1000)} KB.`);
if (statSync(packed).size > MOST_BYTES) throw new Error(`The package may be ${MOST_BYTES} bytes at most.`);
