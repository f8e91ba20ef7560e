// Holds the generated WebAssembly to the interpreter, in Chromium. SITE names the page's folder.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, serve } from "../scripts/browser.ts";
import { jobsOf, openClient, programsIn } from "../scripts/programs.ts";

const [browser, server] = await Promise.all([launch(false), serve(process.env.SITE)]);
after(() => browser.close().then(server.close));

/** Without `relaxed`, the worker refuses a module that has a relaxed multiply-add, as some browsers do. */
async function start(t, relaxed = true) {
  const [page, client] = await openClient(browser, server.url);
  t.after(() => page.close());
  await client.evaluate((own) => own.call("whyNoGpu"));
  if (!relaxed) await page.workers()[0].evaluate(`void (WebAssembly.Module = new Proxy(WebAssembly.Module, {
    construct(Module, [bytes]) {
      if (bytes.some((_, at) => bytes.subarray(at, at + 4).join() === "253,133,2,253")) throw new WebAssembly.CompileError();
      return new Module(bytes);
    },
  }))`);
  return client;
}

/** Says how a job's outcome as WebAssembly differs from the interpreter's, if it does. */
function disagreement(client, job, isExact) {
  return client.evaluate(async (own, [job, isExact]) => {
    const [ran, reference] = [await own.call("run", job, false), await own.call("run", { ...job, backend: "interpreter" }, false)];
    const [ours, theirs] = [ran, reference].map((outcome) => outcome.diagnostics?.find(({ isError }) => isError).rendered);
    if (ours || theirs) return ours === theirs && !isExact ? null : `${ours}\ninstead of ${theirs}`;
    if (ran.isInterpreted) return "The browser refused the module.";
    const [leaves, wanted] = [ran, reference].map(({ results }) => results.flatMap((result) => result.leaves));
    for (const [position, { element, shape, bytes }] of leaves.entries()) {
      if (`${shape}` !== `${wanted[position].shape}`) return `Leaf ${position} has the shape [${shape}].`;
      const View = { f16: Float16Array, f32: Float32Array, f64: Float64Array }[element] ?? Uint8Array;
      const [got, want] = [bytes, wanted[position].bytes].map(({ buffer }) => new View(buffer));
      // Vectors regroup sums. Any NaN is as good as another.
      const tolerance = isExact || View === Uint8Array ? 0 : 0.002;
      const at = want.findIndex((value, at) => !Object.is(value, got[at]) && !(Math.abs(value - got[at]) < tolerance * Math.max(1, Math.abs(value))));
      if (at >= 0) return `Leaf ${position}, of ${element}, has ${got[at]} at ${at}, instead of ${want[at]}.`;
    }
    return null;
  }, [job, isExact]);
}

const jobOf = (source, input) => ({ project: { name: "main.fut", texts: { "main.fut": source } }, entry: "main", input, files: [], backend: "cpu" });

const INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"];
const FLOATS = ["f16", "f32", "f64"];
const words = (text) => text.split(/,\s+/);

/** Each expression is of `x` and `y`, which go through all pairs of the values: in a map, and in a loop that has no vectors. */
function operators(type) {
  const isFloat = FLOATS.includes(type);
  const values = isFloat
    ? words("0, -0, 1, -1, 0.5, -1.5, 2.5, 0.1, 4097, 4099, 127.9, -129, 256, 70000, 2.2e9, -2.2e9, 5e9, 1e19, -1e19, 1e-40, 1e-310, 3e38, 1e300, f64.inf, -f64.inf, f64.nan")
    : words("0, 1, -1, 2, 3, -3, 7, 8, 15, 16, 31, 32, 63, 64, 127, -128, 255, 32767, -32768, 2147483647, -2147483648, 4294967295, 9223372036854775807, -9223372036854775808");
  const nonzero = "(if y == 0 then 1 else y)";
  const own = isFloat
    ? words("x / y, x % y, T.sqrt x, T.ceil x, T.floor x, T.trunc x, T.round x, T.copysign x y, T.fma x y x, T.fma x y 1e-30, T.fma x y (-1e-30), T.isnan x, T.isinf x, T.to_bits x")
    : [
        ...["/", "%", "//", "%%"].flatMap((operator) => [nonzero, "1", "7", "8"].map((divisor) => `x ${operator} ${divisor}`)),
        ...["<<", ">>", "T.>>>"].flatMap((operator) => ["y", "3", "ys[3]"].map((count) => `x ${operator} ${count}`)),
        ...words("x & y, x | y, x ^ y, T.not x, T.mul_hi x y, T.popc x, T.clz x, T.ctz x"),
      ];
  const expressions = [
    ...own,
    ...words("x + y, x - y, x * y, -x, T.abs x, T.sgn x, T.min x y, T.max x y, x == y, x != y, x < y, x <= y, if x < y then x + 1 else y"),
    ...words("T.bool (x < y), i64.bool (x < y), (x < y) != (y < 7), if f64.T x < 2 then x else y, if x < y then 1i8 else 2, bool.T x"),
    ...[...INTEGERS, ...FLOATS].map((to) => `${to}.T x`),
  ].map((expression) => expression.replace(/\bT\b/g, type));
  const totals = words(isFloat ? "T.min T.inf, T.max (-T.inf)" : "(+) 0, (*) 1, (^) 0, (|) 0, T.min T.highest, T.max T.lowest").map((text) => text.replace(/\bT\b/g, type));
  const source = `def main (values: []${isFloat ? "f64" : "i64"}) =
    let values = map ${type}.${isFloat ? "f64" : "i64"} values
    let n = length values
    let (xs, ys) = opaque (unzip (tabulate (n * n) (\\i -> (values[i / n], values[i % n]))))
    let small = opaque (map (\\x -> if x == 0 then 1 else x) xs)
    in (${expressions.map((expression) => `opaque (map2 (\\x y -> ${expression}) (opaque xs) ys)`).join(",\n")},
      loop all = map2 (\\x y -> (${expressions.join(", ")})) ys xs for i < n * n do
        let (x, y) = (xs[i], ys[i]) in all with [i] = (${expressions.join(", ")}),
      ${totals.map((total) => `opaque (scan ${total} (opaque small)), reduce ${total} (opaque small)`).join(", ")})`;
  return jobOf(source, `[${values}]`);
}

for (const relaxed of [true, false]) {
  test(`every operator gives what its definition does, ${relaxed ? "with" : "without"} relaxed instructions`, async (t) => {
    const client = await start(t, relaxed);
    for (const type of relaxed ? [...INTEGERS, ...FLOATS] : ["i32", "f32", "f64"]) assert.equal(await disagreement(client, operators(type), true), null, type);
  });
}

test("recursion goes deep, and what is past 32 bits is refused", async (t) => {
  const client = await start(t);
  const cases = [
    ["def main (n: i64) : i64 = if n == 0 then 0 else 1 + main (n - 1)", "1000000", /^1000000i64$/],
    ["def main (n: i64) : i64 = if n == 0 then 0 else 1 + main (n - 1)", "-1", /too deep/],
    ["def main (n: i64) : i64 = if n < 2 then n else i64.sum (map (\\k -> main (n - k)) [1, 2])", "25", /^75025i64$/],
    ["def main (n: i64) = (opaque (replicate n 1u8))[n - 1]", "4294967300", /too large for memory/],
    ["def main (n: i64) = replicate n ([] : [0]i32)", "5000000000", /shape is too large/],
    ["def main (i: i64) = (opaque [1, 2])[i]", "4294967296", /out of bounds/],
  ];
  for (const [source, input, expected] of cases) {
    const shown = await client.evaluate((own, job) => own.call("run", job, false).then((ran) => ran.results?.[0].text ?? ran.diagnostics.at(-1).message), jobOf(source, input));
    assert.match(shown, expected);
  }
});

test("the test programs and the benchmarks give and fail as they do on the interpreter", async (t) => {
  const client = await start(t);
  const benchmarks = programsIn("../benchmarks/programs").flatMap(jobsOf).filter(({ marks }) => marks.includes("nobench"));
  const jobs = [...programsIn("../tests").flatMap(jobsOf), ...benchmarks].filter(({ marks }) => !marks.includes("compiled"));
  assert.ok(jobs.length > 400);
  const faults = [];
  for (const job of jobs) {
    const fault = await disagreement(client, job, false);
    if (fault) faults.push(`${job.project.name}, ${job.entry} of ${job.input}: ${fault}`);
  }
  assert.deepEqual(faults, []);
});
