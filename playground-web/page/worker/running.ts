// Chooses where a job runs, and keeps the last program that was compiled for each place.

import * as arrc from "../../generated/arrc.js";
import { openGpu } from "../../runtime/webgpu.ts";
import type { Backend, Flat, Job, Ran, Refusal } from "../protocol.ts";
import { flat, given, leaf, withProject } from "./values.ts";

/** A run within these bounds is repeated to time its kernels, which means waiting for every launch. */
const QUICK_SECONDS = 3;
const MOST_TIMED_LAUNCHES = 200;

type Report = Pick<Ran, "signature" | "seconds" | "isInterpreted" | "setback" | "kernels" | "nests"> & {
  results: { type: string; text: string; isPlain: boolean; leafCount: number }[];
};

const compiled = new Map<Backend, { key: string; program: arrc.Runnable; seconds: number }>();
let opened: Promise<arrc.Gpu | string> | undefined;

/** The device, or why there is none. */
function device(): Promise<arrc.Gpu | string> {
  return (opened ??= openGpu(arrc.Adapters).then(
    (gpu) => gpu ?? "This browser offers no WebGPU.",
    (error: Error) => error.message,
  ));
}

export const whyNoGpu = (): Promise<string | null> => device().then((gpu) => (typeof gpu === "string" ? gpu : null));

function compile({ project, entry }: Job, backend: Backend, gpu?: arrc.Gpu): { program: arrc.Runnable; seconds: number } {
  const [key, known] = [JSON.stringify([project, entry]), compiled.get(backend)];
  if (known?.key === key) return known;
  known?.program.free();
  compiled.delete(backend);
  const started = performance.now();
  const program = withProject(project, (own) => {
    if (gpu) return backend === "gpu" ? arrc.Runnable.onDevice(own, entry, gpu) : arrc.Runnable.placed(own, entry, gpu);
    return backend === "cpu" ? arrc.Runnable.onProcessor(own, entry) : arrc.Runnable.interpreted(own, entry);
  });
  const made = { key, program, seconds: (performance.now() - started) / 1000 };
  compiled.set(backend, made);
  return made;
}

async function execute(job: Job, profile: boolean, backend: Backend, reason: string | null, gpu?: arrc.Gpu): Promise<Ran | Refusal> {
  try {
    const { program, seconds } = compile(job, backend, gpu);
    const run = async (timed: boolean) => JSON.parse(await program.run(job.input, job.files.map(given), timed)) as Report;
    const [report, leaves] = [await run(false), program.takeLeaves().map(flat)];
    const launches = report.kernels.reduce((sum, kernel) => sum + kernel.launches, 0);
    if (profile && !report.setback && launches > 0 && launches <= MOST_TIMED_LAUNCHES && report.seconds < QUICK_SECONDS) {
      report.kernels = (await run(true)).kernels;
    }
    const results = report.results.map(({ leafCount, ...result }) => ({ ...result, leaves: leaves.splice(0, leafCount) }));
    return { ...report, results, backend, reason, compileSeconds: seconds };
  } catch (thrown) {
    if (typeof thrown !== "string") throw thrown;
    return JSON.parse(thrown) as Refusal;
  }
}

/** `startOver` is told why, when the processor is to do what the device has begun. */
export async function run(job: Job, profile: boolean, startOver: (reason: string) => void): Promise<Ran | Refusal> {
  if (job.backend === "cpu" || job.backend === "interpreter") return execute(job, profile, job.backend, null);
  const gpu = await device();
  if (typeof gpu === "string") return execute(job, profile, "cpu", gpu);
  if (job.backend === "auto" && gpu.isSoftware) return execute(job, profile, "cpu", "This browser's WebGPU is in software, which is slower.");
  const outcome = await execute(job, profile, job.backend, null, gpu);
  if (job.backend === "auto" || !("cause" in outcome) || outcome.cause !== "limit") return outcome;
  const reason = `It was too much for WebGPU: ${outcome.diagnostics.find(({ isError }) => isError)?.message.replace(/\.$/, "")}.`;
  startOver(reason);
  return execute(job, profile, "cpu", reason);
}

export async function compare(job: Job, leaves: Flat[]): Promise<{ difference: string | null } | Refusal> {
  const reference = await execute(job, false, "interpreter", null);
  if ("cause" in reference) return reference;
  return { difference: arrc.difference(leaves.map(leaf), reference.results.flatMap((result) => result.leaves).map(leaf)) ?? null };
}
