// Hosts the WebAssembly, so that the page never waits for the compiler or a program.

import initialise, * as arrc from "../../generated/arrc.js";
import type { Project, Reply, Request, Service } from "../protocol.ts";
import { readFile, writeFile } from "./files.ts";
import { compare, run, whyNoGpu } from "./running.ts";
import { attempt, withProject } from "./values.ts";

const reply = (message: Reply): void => self.postMessage(message);

let latest: { key: string; examined: arrc.Examined } | undefined;

function examined(project: Project): arrc.Examined {
  const key = JSON.stringify(project);
  if (latest?.key !== key) {
    latest?.examined.free();
    latest = { key, examined: withProject(project, (own) => new arrc.Examined(own)) };
  }
  return latest.examined;
}

const service: Service = {
  check: (project) => JSON.parse(examined(project).check()),
  hints: (project) => JSON.parse(examined(project).hints()),
  hover: (project, { line, character }) => JSON.parse(examined(project).hover(line, character)),
  complete: (project, { line, character }) => JSON.parse(examined(project).complete(line, character)),
  format: (project) => examined(project).formatted() ?? null,

  inspect: (project, forDevice) => JSON.parse(withProject(project, (own) => arrc.inspect(own, forDevice))),
  witness: (project, forDevice, step, mistake) =>
    JSON.parse(withProject(project, (own) => arrc.witness(own, forDevice, step, mistake && arrc.Mistake[mistake]))),

  sample: (project, entry, positions, sizes) =>
    attempt(() => withProject(project, (own) => arrc.sample(own, entry, positions, Object.keys(sizes), Object.values(sizes), Math.random() * 2 ** 32))),
  readFile,
  writeFile,

  whyNoGpu,
  run: (job, profile) => run(job, profile, (reason) => reply({ startOver: reason })),
  compare,
};

function crash(reason: unknown): void {
  reply({ fatal: reason instanceof RangeError ? "The program nests too deeply for this browser's stack." : String(reason) });
}

async function serve(request: Request): Promise<void> {
  if (request instanceof WebAssembly.Module) {
    await initialise({ module_or_path: request });
    return arrc.listen((kind: string, text: string) => (kind === "trace" ? reply({ trace: text }) : crash(text)));
  }
  const method = service[request.method] as (...parameters: unknown[]) => unknown;
  reply({ id: request.id, value: await method(...request.parameters) });
}

// Requests are served one at a time, since a program cannot be called while it runs.
let queue = Promise.resolve();
self.addEventListener("message", ({ data }: MessageEvent<Request>) => void (queue = queue.then(() => serve(data)).catch(crash)));
// A trap in code that has waited for the device belongs to no call.
self.addEventListener("unhandledrejection", ({ reason }) => crash(reason));
