// What a run gave: its values, where it ran, and a way to download it.

import type { Client } from "./client.ts";
import { type Child, button, choice, download, duration, element, fill, mishap, note, problem, table } from "./dom.ts";
import { picture } from "./pictures.ts";
import type { Job, Place, Ran } from "./protocol.ts";

const MOST_CHARACTERS = 20_000;
const FORMATS: [string, string][] = [["txt", "Text"], ["csv", "CSV"], ["npy", "npy"], ["npz", "npz"], ["png", "PNG"]];

/** A run, with what it was a run of. */
export interface Finished {
  job: Job;
  ran: Ran;
}

function where({ backend, isInterpreted, nests, kernels }: Ran): string {
  if (backend === "interpreter") return "on the interpreter";
  const processor = `the processor, ${isInterpreted ? "interpreted" : "as WebAssembly"}`;
  if (backend === "gpu") return kernels.length ? "on WebGPU" : "on the processor, as it has nothing parallel for WebGPU";
  return nests.some(({ onDevice }) => onDevice) ? `on WebGPU and ${processor}` : `on ${processor}`;
}

export function summary(ran: Ran): string {
  const setback = ran.setback && `${ran.setback} The processor finished the run.`;
  return [`Compiled in ${duration(ran.compileSeconds)}.`, `Ran in ${duration(ran.seconds)} ${where(ran)}.`, ran.reason, setback].join(" ").trim();
}

export function value({ type, text, isPlain, leaves }: Ran["results"][number]): HTMLElement {
  const shown = text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
  const lines = element("pre", { tabIndex: 0 }, shown.replaceAll("], [", "],\n ["));
  return element("section", { className: "value" }, element("h2", {}, type), isPlain && picture(leaves[0]), lines);
}

/** Where each piece ran, and the kernels of those that ran on WebGPU. */
export function pieces({ nests, kernels }: Ran, mark: (place: Place) => void): Child[] {
  const line = (place: Place | null) => place && button(`${place[0]}`, () => mark(place), { className: "plain", title: "Mark it in the source" });
  const nestRows = nests.map((nest) => [line(nest.place), nest.summary, `${nest.onProcessor}`, `${nest.onDevice}`, nest.reason]);
  const kernelRows = kernels.map((own) => [line(own.place), own.name, `${own.launches}`, own.seconds ? duration(own.seconds) : "", own.summary]);
  return [
    nests.length > 0 && table("nests", ["Line", "Piece", "Processor", "WebGPU", "Why"], nestRows),
    kernels.length > 0 && table("launches", ["Line", "Kernel", "Launches", "Time", "Layout"], kernelRows),
  ];
}

/** The controls that write `latest` to a file, whole. They say in `message` why they cannot. */
export function downloader(client: Client, latest: () => Finished, message: HTMLElement): Child[] {
  const { results } = latest().ran;
  let format = "txt";
  let only: number | null = null;

  async function write(lossy: boolean): Promise<Child> {
    const { job, ran } = latest();
    const name = `${job.entry}${only === null ? "" : `-${only + 1}`}.${format}`;
    const leaves = ran.results.flatMap((result, position) => ((only ?? position) === position ? result.leaves : []));
    const outcome = await client.call("writeFile", ran.signature, name, leaves, only, lossy);
    if ("value" in outcome) return void download(name, outcome.value);
    return problem("error", outcome.error, outcome.error.includes("--lossy") && button("Write it with --lossy", () => save(true)));
  }

  async function save(lossy: boolean): Promise<void> {
    fill(message, note("Writing…"));
    fill(message, await write(lossy).catch(mishap));
  }

  const each = results.map((_, position): [string, string] => [`${position}`, `Result ${position + 1}`]);
  return [
    results.length > 1 && choice("which", "What to download", [["", "All results"], ...each], "", (own) => (only = own ? Number(own) : null)),
    choice("format", "The format to download", FORMATS, format, (own) => (format = own)),
    button("Download", () => save(false), { id: "download" }),
  ];
}
