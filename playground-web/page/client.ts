// Calls a worker, and replaces it when it crashes or is told to stop.

import type { Reply, Request, Service } from "./protocol.ts";

/** The call was cut short on purpose. */
export class Stopped extends Error {}

export class Client {
  private worker: Worker | undefined;
  private nextId = 0;
  private readonly pending = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();

  call<M extends keyof Service>(method: M, ...parameters: Parameters<Service[M]>): Promise<Awaited<ReturnType<Service[M]>>> {
    const request: Request = { id: this.nextId++, method, parameters };
    (this.worker ??= this.start()).postMessage(request);
    return new Promise((resolve, reject) => this.pending.set(request.id, { resolve, reject }));
  }

  get isBusy(): boolean {
    return this.pending.size > 0;
  }

  /** Ends whatever the worker is doing. The next call starts another. */
  stop(reason: Error = new Stopped()): void {
    this.worker?.terminate();
    this.worker = undefined;
    for (const call of this.pending.values()) call.reject(reason);
    this.pending.clear();
  }

  private start(): Worker {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.addEventListener("message", ({ data }: MessageEvent<Reply>) => {
      if (worker !== this.worker) return;
      if ("fatal" in data) return this.stop(new Error(data.fatal));
      this.pending.get(data.id)?.resolve(data.value);
      this.pending.delete(data.id);
    });
    worker.addEventListener("error", (event) => {
      if (worker === this.worker) this.stop(new Error(event.message || "The compiler could not be loaded."));
    });
    return worker;
  }
}
