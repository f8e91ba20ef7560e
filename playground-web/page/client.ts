// Calls a worker, and replaces it when it crashes or is told to stop.

import type { Progress, Reply, Request, Service } from "./protocol.ts";

/** The call was cut short on purpose. */
export class Stopped extends Error {}

let loading: Promise<WebAssembly.Module> | undefined;

/** All workers share one module. If it does not arrive, the next to want it tries again. */
function compiler(): Promise<WebAssembly.Module> {
  const load = async () => WebAssembly.compile(await (await fetch(new URL("arrc_bg.wasm", import.meta.url))).arrayBuffer());
  return (loading ??= load().catch((error: Error) => {
    loading = undefined;
    throw new Error(`The compiler could not be loaded (${error.message}).`);
  }));
}

export class Client {
  private worker: { own: Worker; ready: Promise<void> } | undefined;
  private nextId = 0;
  private readonly pending = new Map<number, { resolve(value: unknown): void; reject(error: Error): void; since: number }>();

  constructor(private readonly onProgress?: (progress: Progress) => void) {}

  call<M extends keyof Service>(method: M, ...parameters: Parameters<Service[M]>): Promise<Awaited<ReturnType<Service[M]>>> {
    const [id, { own, ready }] = [this.nextId++, (this.worker ??= this.start())];
    void ready.then(() => own.postMessage({ id, method, parameters } satisfies Request));
    return new Promise((resolve, reject) => this.pending.set(id, { resolve, reject, since: performance.now() }));
  }

  /** Stops the worker if a call has waited for longer than this. */
  stopIfBusy(milliseconds = -1): void {
    if ([...this.pending.values()].some(({ since }) => performance.now() - since > milliseconds)) this.stop();
  }

  /** Ends whatever the worker is doing. The next call starts another. */
  stop(reason: Error = new Stopped()): void {
    this.worker?.own.terminate();
    this.worker = undefined;
    for (const call of this.pending.values()) call.reject(reason);
    this.pending.clear();
  }

  private start(): { own: Worker; ready: Promise<void> } {
    const own = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    const fail = (error: Error) => void (own === this.worker?.own && this.stop(error));
    own.addEventListener("message", ({ data }: MessageEvent<Reply>) => {
      if (own !== this.worker?.own) return;
      if ("fatal" in data) return fail(new Error(`arrc crashed, and has been restarted.\n\n${data.fatal}`));
      if (!("id" in data)) return this.onProgress?.(data);
      this.pending.get(data.id)?.resolve(data.value);
      this.pending.delete(data.id);
    });
    own.addEventListener("error", (event) => {
      event.preventDefault();
      fail(new Error(event.message ? `arrc crashed, and has been restarted.\n\n${event.message}` : "The compiler could not be loaded."));
    });
    return { own, ready: compiler().then((module) => own.postMessage(module), fail) };
  }
}
