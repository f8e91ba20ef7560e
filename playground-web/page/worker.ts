// Hosts the WebAssembly, so that the page never waits for the compiler or a program.

import initialise, * as arrc from "../generated/arrc.js";
import type { Backend, Checked, Inspected, Job, Ran, Refusal, Relation, Reply, Request, Service } from "./protocol.ts";

/** Longer results are shown as text only. */
const MOST_DRAWN_BYTES = 1 << 26;
/** A run within these bounds is repeated to time its kernels, which means waiting for every launch. */
const QUICK_SECONDS = 3;
const MOST_TIMED_LAUNCHES = 200;

interface Compiled {
  key: string;
  program: arrc.Runnable;
  seconds: number;
}

let gpu: Promise<arrc.Gpu | null> | undefined;
let last: arrc.Runnable | undefined;
const compiled = new Map<Backend, Compiled>();

const reply = (message: Reply): void => self.postMessage(message);
const device = (): Promise<arrc.Gpu | null> => (gpu ??= arrc.Gpu.open().catch(() => null));

async function execute(job: Job, profile: boolean): Promise<{ ran: Ran; program: arrc.Runnable }> {
  const adapter = job.backend === "gpu" ? await device() : null;
  const backend = adapter ? "gpu" : "interpreter";
  const key = JSON.stringify([job.source, job.entry]);
  let own = compiled.get(backend);
  if (own?.key !== key) {
    own?.program.free();
    compiled.delete(backend);
    last = undefined;
    const started = performance.now();
    const program = adapter
      ? arrc.Runnable.onGpu(job.source, job.entry, adapter)
      : arrc.Runnable.interpreted(job.source, job.entry);
    own = { key, program, seconds: (performance.now() - started) / 1000 };
    compiled.set(backend, own);
  }
  const { program } = own;
  const run = async (timed: boolean) => JSON.parse(await program.run(job.input, timed)) as Ran;
  const ran = await run(false);
  const launches = ran.kernels.reduce((sum, kernel) => sum + kernel.launches, 0);
  if (profile && launches > 0 && launches <= MOST_TIMED_LAUNCHES && ran.seconds < QUICK_SECONDS) ran.kernels = (await run(true)).kernels;
  return { ran: { ...ran, backend, compileSeconds: own.seconds }, program };
}

/** The module throws a refusal as a string. Anything else is a crash. */
function refusal(thrown: unknown): Refusal {
  if (typeof thrown !== "string") throw thrown;
  return JSON.parse(thrown) as Refusal;
}

const service: Service = {
  check: (source) => JSON.parse(arrc.check(source)) as Checked,
  inspect: (source) => JSON.parse(arrc.inspect(source)) as Inspected,
  relations: (source, step) => JSON.parse(arrc.relations(source, step)) as Relation[],
  hasGpu: async () => (await device()) !== null,
  text: () => last?.text() ?? new Uint8Array(),

  run: (job, profile) =>
    execute(job, profile).then(({ ran, program }) => {
      last = program;
      for (const result of ran.results) {
        const leaf = result.leaf === null ? undefined : program.leaf(result.leaf);
        if (!leaf) continue;
        const data = { element: leaf.element, shape: [...leaf.shape], bytes: leaf.bytes };
        if (data.bytes.length <= MOST_DRAWN_BYTES) result.data = data;
        leaf.free();
      }
      return ran;
    }, refusal),

  async compare(job) {
    try {
      const reference = await execute({ ...job, backend: "interpreter" }, false);
      last = (await execute({ ...job, backend: "gpu" }, false)).program;
      return { difference: last.difference(reference.program) ?? null };
    } catch (thrown) {
      return refusal(thrown);
    }
  },
};

function crash(reason: unknown): void {
  reply({ fatal: reason instanceof RangeError ? "The program nests too deeply for this browser's stack." : String(reason) });
}

// Requests are served one at a time, since a program cannot be called while it runs.
let queue = initialise().then(() => arrc.onPanic(crash));
self.addEventListener("message", ({ data }: MessageEvent<Request>) => {
  const method = service[data.method] as (...parameters: unknown[]) => unknown;
  queue = queue.then(async () => reply({ id: data.id, value: await method(...data.parameters) })).catch(crash);
});
