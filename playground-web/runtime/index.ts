// The npm package `arrc-runtime`, which the modules from `arrc build --target web` import.

import initialise, { Built, Gpu } from "../generated/runtime/arrc.js";

/** An array of two or more dimensions, in row-major order. */
export interface Tensor<Data> {
  shape: number[];
  data: Data;
}

let gpu: Promise<Gpu> | undefined;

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
      this.#built ??= new Built(await (gpu ??= initialise().then(() => Gpu.open())), this.#plan);
      return this.#built.call(entry, values);
    });
    this.#queue = result.catch((error: unknown) => {
      if (!(error instanceof Error) || error.cause !== "device") return;
      this.#built?.free();
      [gpu, this.#built] = [undefined, undefined];
    });
    return result;
  }
}
