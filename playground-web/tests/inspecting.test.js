// The views of the compiler at work.

import assert from "node:assert/strict";
import { test } from "node:test";
import { checked, site, write } from "./page.js";

const { open } = await site();

async function view(page, name) {
  if (name) await page.click(`[data-view=${name}]`);
  await page.waitForSelector("#inspector[aria-busy=false]");
}

const LESSONS = {
  "Use after consumption": "use_after_consume",
  "An accumulator's rank": "finding",
  "A variable out of scope": "unknown",
  "The shape of a write": "misfit",
};

test("each fault lesson shows the rule that catches it, and the facts that fired that", async (t) => {
  const page = await open(t);
  for (const [title, relation] of Object.entries(LESSONS)) {
    await page.selectOption("#examples", title);
    await checked(page);
    await view(page, "datalog");
    const fault = page.locator("#faults > .fact").first();
    assert.equal(await fault.locator("summary b").first().innerText(), relation);
    assert.match(await fault.locator(".rule").first().innerText(), new RegExp(`\\.\\s+${relation}\\(.*<--`, "s"));
    assert.ok(await fault.locator(".fact.given").first().isVisible(), title);
    assert.ok(await page.locator(".cm-content .marked").first().isVisible(), title);
  }
  await page.selectOption("#mistake", "No mistake");
  await page.waitForSelector(".relations > .good");
});

test("every derived fact opens to a rule and its premises", async (t) => {
  const page = await open(t);
  await page.selectOption("#examples", "An accumulator's rank");
  await checked(page);
  await view(page, "datalog");
  await page.selectOption("#mistake", "No mistake");
  await view(page);
  await page.click(".relation:not([open]) > summary");
  const fact = page.locator(".relation .fact.derived").first();
  await fact.locator("summary").first().click();
  await fact.locator(".rule").first().waitFor();
  for (const kind of [".analysis", ".relation", ".relation > div > div > .fact.derived"]) {
    await page.locator(kind).evaluateAll((all) => Promise.all(all.filter(({ open }) => !open).map((own) => new Promise((resolve) => {
      own.addEventListener("toggle", resolve);
      own.open = true;
    }))));
  }
  const facts = ".relation > div > div > .fact.derived";
  assert.ok((await page.locator(facts).count()) > 100);
  assert.deepEqual(await page.locator(`${facts}:not(:has(> div > .rule + .fact)) > summary`).allInnerTexts(), []);
});

test("the passes, the notes and the kernels lead to the source", async (t) => {
  const page = await open(t);
  await page.selectOption("#examples", "Dot product");
  await checked(page);
  await view(page, "passes");
  await page.waitForSelector(".line.removed");
  await page.locator(".line.placed", { hasText: "multiply" }).last().click();
  await page.waitForSelector(".cm-content .marked");
  await view(page, "explain");
  await page.click(".notes :text('kernel')");
  await page.waitForSelector(".cm-content .marked");
  await view(page, "kernels");
  assert.match(await page.innerText(".code"), /@compute/);
  await page.selectOption("#side", "cpu");
  await page.waitForSelector(".code:has-text('sweep')");
});

test("the chosen pass outlasts edits, even one that does not compile", async (t) => {
  const page = await open(t);
  await view(page, "passes");
  await page.click("nav button:has-text('add-checks')");
  for (const [program, shown] of [["def main (xs: []i32) = xs[3]", "After add-checks"], ["def main = 1 + true", "does not reach add-checks"], ["def main (x: i32) = 1 / x", "After add-checks"]]) {
    await write(page, program);
    await view(page);
    assert.match(await page.innerText(".detail"), new RegExp(shown));
  }
});

test("a long difference is shown, from its first change", async (t) => {
  const page = await open(t);
  const steps = (count, step) => Array.from({ length: count }, (_, at) => `  let x = ${step(at)}\n`).join("");
  await write(page, `def main (x: f32) =\n${steps(100, () => "f32.sin x")}${steps(600, (at) => `1 / (x + ${at})`)}  in 1 / i32.f32 x`);
  await view(page, "passes");
  await page.click("nav button:has-text('add-checks')");
  await view(page);
  const isInView = () => page.locator(".line.chosen").evaluate((line) => {
    const [own, frame] = [line, line.closest(".code")].map((part) => part.getBoundingClientRect());
    return /added|removed/.test(line.className) && own.top >= frame.top && own.bottom <= frame.bottom;
  });
  assert.ok(await isInView());
  await page.click("nav button:has-text('flatten')");
  await view(page);
  assert.match(await page.innerText(".detail > .note"), /Too much has changed/);
  assert.ok(await isInView());
});
