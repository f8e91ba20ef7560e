// Files as arguments and as results, against the command line's. ARRC names the native binary.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { documents, downloaded, run, site, source, write } from "./page.js";

const { open } = await site();
const cwd = mkdtempSync(join(tmpdir(), "arrc-files-"));
after(() => rmSync(cwd, { recursive: true }));

/** The file of this name that the command line writes for a program. */
function written(name, program) {
  writeFileSync(join(cwd, "main.fut"), program);
  execFileSync(process.env.ARRC, ["run", "main.fut", "--backend", "cpu", "-o", name], { cwd, input: "" });
  return readFileSync(join(cwd, name));
}

async function choose(page, button, name, buffer) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click(button)]);
  await chooser.setFiles({ name, mimeType: "application/octet-stream", buffer });
}

async function drop(page, target, name, buffer) {
  const dataTransfer = await page.evaluateHandle(([name, bytes]) => {
    const own = new DataTransfer();
    own.items.add(new File([Uint8Array.from(bytes)], name));
    return own;
  }, [name, [...buffer]]);
  await page.dispatchEvent(target, "drop", { dataTransfer });
}

const GRID = "tabulate_2d 30 40 (\\y x -> u8.i64 (y * 3 + x))";
const FORMATS = ["csv", "npy", "npz", "png"];

test("a file of each format, chosen or dropped, is one argument between typed ones", async (t) => {
  const page = await open(t);
  await write(page, "def main (row: i64) (grid: [][]u8) (column: i64) = (grid[row, column], length grid)", "20 7");
  for (const format of FORMATS) {
    for (const give of [choose, drop]) {
      await give(page, "#parameter-1", `grid.${format}`, written(`grid.${format}`, `def main = ${GRID}`));
      await page.waitForSelector(`#parameter-1:has-text('[30][40]u8 from grid.${format}')`);
      assert.match(await run(page), /67u8.*30i64/s);
      await page.click("#parameter-1");
    }
  }
});

test("files are read as people save them, or refused with the reason", async (t) => {
  const page = await open(t);
  await write(page, "def main (rows: [][]f64) (k: f64) = k * f64.sum (flatten rows)");
  await choose(page, "#open", "all.in", Buffer.from("\ufeff[[16,\r\n25]]\r\n2"));
  await page.waitForSelector("#parameter-1.attached");
  assert.match(await run(page), /82\.0f64/);
  await drop(page, "#parameter-0", "sheet.csv", Buffer.from("\ufeffprice;count\r\n1,5;2\r\n2,25;4\r\n"));
  await page.waitForSelector("#parameter-0:has-text('sheet.csv')");
  await page.fill("#input", "2");
  assert.match(await run(page), /19\.5f64/);
  await drop(page, "#parameter-0", "<b>.npy", Buffer.from("\x93NUMPY", "latin1"));
  await page.waitForSelector("#message .error:has-text('<b>.npy')");
  assert.match(await run(page), /19\.5f64/);

  await drop(page, "#editor", "saved.fut", Buffer.from("\ufeffdef main =\r\n  7i32 -- é\r\n", "utf16le"));
  await page.waitForSelector(".cm-line:has-text('é')");
  assert.deepEqual([await source(page), await documents(page)], ["def main =\n  7i32 -- é\n", ["mandelbrot.fut", "saved.fut"]]);
});

test("a whole result comes out in each format, as the command line writes it", async (t) => {
  const page = await open(t);
  await write(page, `def main = ${GRID}`);
  await run(page);
  for (const format of FORMATS) {
    await page.selectOption("#format", format);
    assert.deepEqual(await downloaded(page), written(`main.${format}`, `def main = ${GRID}`), format);
  }
  await write(page, `def main = (7i32, ${GRID})`);
  await run(page);
  await page.selectOption("#format", "png");
  await page.click("#download");
  await page.waitForSelector("#verdict .error:has-text('Cannot write main.png')");
  await page.selectOption("#which", "Result 2");
  assert.deepEqual(await downloaded(page), written("main.png", `def main = ${GRID}`));
});
