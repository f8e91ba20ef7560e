// The npm package `arrc-runtime`, which the modules from `arrc build --target web` import.

import initialise, { Adapters, type Built, type Gpu, Stored } from "../generated/runtime/arrc.js";
import { openGpu } from "./webgpu.ts";

/** An array of two or more dimensions, in row-major order. */
export interface Tensor<Data> {
  shape: number[];
  data: Data;
}

/** As much of Node.js as this needs. */
interface Host {
  process?: { getBuiltinModule?(name: "fs"): { readFileSync(path: URL): BufferSource } };
}

let ready: Promise<unknown> | undefined;
let gpu: Promise<Gpu | undefined> | undefined;

function start(): Promise<unknown> {
  const url = new URL("arrc_bg.wasm", import.meta.url);
  // Node.js does not fetch files.
  const bytes = url.protocol === "file:" ? (globalThis as Host).process?.getBuiltinModule?.("fs").readFileSync(url) : undefined;
  return initialise({ module_or_path: bytes ?? url });
}

function carryOn(reason: string): undefined {
  console.warn(`arrc: ${reason} The processor takes over.`);
}

async function load(json: string): Promise<Built> {
  await (ready ??= start().catch((error: unknown) => {
    ready = undefined;
    throw error;
  }));
  const plan = new Stored(json);
  try {
    const opening = plan.canUseDevice ? (gpu ??= openGpu(Adapters)) : undefined;
    const device = await (plan.needsDevice ? opening : opening?.catch((error: Error) => carryOn(error.message)));
    if (device) return plan.withDevice(device);
    if (!plan.needsDevice) return plan.onProcessor();
    throw new Error("The program was built for WebGPU alone, and there is no adapter here.", { cause: "device" });
  } finally {
    plan.free();
  }
}

/**
 * A plan, loaded at its first call. A call that fails rejects with an `Error` whose `cause` is `"usage"`,
 * `"program"`, `"limit"`, `"device"` or `"internal"`, and later calls still work.
 */
export class Program {
  readonly #plan: string;
  #built: Built | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(plan: string) {
    this.#plan = plan;
  }

  /** Calls run one at a time, in order. */
  call(entry: string, values: unknown[]): Promise<unknown> {
    const result = this.#queue.then(async () => {
      const built = (this.#built ??= await load(this.#plan));
      const value: unknown = await built.call(entry, values);
      const setback = built.takeSetback();
      if (setback) {
        carryOn(setback);
        this.#leaveDevice();
      }
      return value;
    });
    this.#queue = result.catch((error: unknown) => error instanceof Error && error.cause === "device" && this.#leaveDevice());
    return result;
  }

  /** After the calls so far, destroys the program's buffers and code. A later call loads it again. */
  async free(): Promise<void> {
    await (this.#queue = this.#queue.then(() => this.#unload()));
  }

  #unload(): void {
    this.#built?.free();
    this.#built = undefined;
  }

  #leaveDevice(): void {
    gpu = undefined;
    this.#unload();
  }
}
