// Drives the built page, whose folder SITE names.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after } from "node:test";
import { launch, serve } from "../scripts/browser.ts";

/** Starts a browser and a server for one file of tests. */
export async function site(start = launch) {
  const [browser, server] = await Promise.all([start(), serve(process.env.SITE, 0, "/any/prefix/")]);
  after(() => browser.close().then(server.close));

  /** A tab in a fresh profile, or `beside` another. It may have no errors, and ask nothing of another server. */
  async function open(t, { url = server.url, beside, prepare, ...options } = {}) {
    const context = beside?.context() ?? (await browser.newContext(options));
    const [page, faults] = [await context.newPage(), []];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => faults.push(error));
    page.on("request", (request) => /^(blob:|data:)/.test(request.url()) || request.url().startsWith(server.url) || faults.push(request.url()));
    t.after(() => context.close().then(() => assert.deepEqual(faults, [])));
    await prepare?.(page);
    await page.goto(url);
    await page.waitForSelector("body[data-ready]");
    return page;
  }
  return { open, url: server.url };
}

export const checked = (page) => page.waitForSelector("#status.fine, #status.bad");
export const source = async (page) => (await page.locator(".cm-line").allTextContents()).join("\n");
export const documents = (page) => page.locator("#documents option").allTextContents();

export async function reload(page) {
  await page.reload();
  await page.waitForSelector("body[data-ready]");
}

export async function type(page, text) {
  await page.locator(".cm-content").focus();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

export async function write(page, text, input = "") {
  await type(page, text);
  await page.fill("#input", input);
  await checked(page);
}

/** Presses a button of the shelf, and answers its question. */
export async function answer(page, button, name) {
  await page.click(button);
  if (name) await page.fill("#name", name);
  await page.evaluate(`new Promise((resolve) => {
    document.getElementById("dialog").addEventListener("close", () => setTimeout(resolve), { once: true });
    document.getElementById("confirm").click();
  })`);
}

export async function run(page, backend) {
  if (backend) await page.selectOption("#backend", backend);
  await page.keyboard.press("Control+Enter");
  await page.waitForSelector("#summary, #result .error");
  return page.innerText("#result");
}

export async function share(page) {
  await page.click("#share");
  await page.waitForSelector("#notice:has-text('address bar')");
  return page.evaluate("location.href");
}

export async function downloaded(page, button = "#download") {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
  return readFileSync(await download.path());
}
