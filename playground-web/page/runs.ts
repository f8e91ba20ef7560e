// Runs the program, and shows what came of it.

import { Client } from "./client.ts";
import { diagnostics, duration, element, mishap, note, table } from "./dom.ts";
import { isLive, live } from "./live.ts";
import { picture } from "./pictures.ts";
import type { Diagnostic, Entry, Job, Ran, Refusal } from "./protocol.ts";

const MOST_CHARACTERS = 20_000;

export interface RunsHost {
  panel: HTMLElement;
  onBusy(busy: boolean): void;
  onProblems(source: string, diagnostics: Diagnostic[]): void;
}

export class Runs {
  private readonly client = new Client();
  /** Counts runs, so that one that was superseded shows nothing. */
  private turn = 0;

  constructor(private readonly host: RunsHost) {}

  hasGpu(): Promise<boolean> {
    return this.client.call("hasGpu");
  }

  stop(): void {
    this.client.stop();
  }

  /** Abandons any run, and shows this instead. */
  clear(...content: HTMLElement[]): void {
    if (this.turn++ > 0 && this.client.isBusy) this.stop();
    this.host.onBusy(false);
    this.host.panel.replaceChildren(...content);
  }

  async run(job: Job, entry: Entry | undefined): Promise<void> {
    this.clear(note("Running…"));
    const ran = await this.attempt(job, () => this.client.call("run", job, true));
    if (ran) this.host.panel.replaceChildren(...this.show(job, entry, ran));
  }

  /** Gives what the call does, unless it goes wrong, which this then shows in `place`. */
  private async attempt<T extends object>(job: Job, call: () => Promise<T | Refusal>, place = this.host.panel): Promise<T | null> {
    const turn = this.turn;
    this.host.onBusy(true);
    try {
      const outcome = await call();
      if (turn !== this.turn) return null;
      if (!("deviceLost" in outcome)) return outcome;
      if (outcome.deviceLost) this.stop();
      place.replaceChildren(...diagnostics(outcome.diagnostics), outcome.deviceLost ? note("The next run opens the device afresh.") : "");
      this.host.onProblems(job.source, outcome.diagnostics);
    } catch (error) {
      if (turn === this.turn) place.replaceChildren(mishap(error));
    } finally {
      if (turn === this.turn) this.host.onBusy(false);
    }
    return null;
  }

  private show(job: Job, entry: Entry | undefined, ran: Ran): HTMLElement[] {
    const where = ran.backend === "gpu" ? "WebGPU" : job.backend === "gpu" ? "the interpreter, as this browser has no WebGPU" : "the interpreter";
    const summary = element("span", { id: "summary" }, `Compiled in ${duration(ran.compileSeconds)}. Ran in ${duration(ran.seconds)} on ${where}.`);
    const verdict = element("div", { id: "verdict", role: "status" });
    const compare = element("button", { id: "compare", onclick: () => void this.compare(job, verdict) }, "Compare with the interpreter");
    const download = element("button", { id: "download", onclick: () => void this.download() }, "Download");
    const draw = (input: string) => this.attempt(job, () => this.client.call("run", { ...job, input: new TextEncoder().encode(input) }, false));
    const animation = entry && isLive(entry) ? live(entry, new TextDecoder().decode(job.input), ran, draw) : null;
    const results = ran.results.map(({ type, text, data }, position) => {
      if (position === 0 && animation) return element("section", { className: "value" }, animation);
      const shown = text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
      return element("section", { className: "value" }, element("h2", {}, type), picture(data), element("pre", {}, shown.replaceAll("], [", "],\n [")));
    });
    const kernels = ran.kernels.map(({ name, line, launches, seconds, summary }) => [name, `${line ?? ""}`, `${launches}`, seconds ? duration(seconds) : "", summary]);
    return [
      element("div", { className: "row" }, summary, element("span", { className: "actions" }, ran.backend === "gpu" && compare, download)),
      verdict,
      ...(ran.traces.length ? [element("pre", { className: "problem" }, ran.traces.join("\n"))] : []),
      ...results,
      ...(kernels.length ? [table(["Kernel", "Line", "Launches", "Time", "Layout"], kernels)] : []),
    ];
  }

  private async compare(job: Job, verdict: HTMLElement): Promise<void> {
    verdict.replaceChildren(note("Interpreting…"));
    const compared = await this.attempt(job, () => this.client.call("compare", job), verdict);
    if (!compared) return;
    const text = compared.difference ? `They differ. ${compared.difference}` : "WebGPU and the interpreter agree, to within 0.2%.";
    verdict.replaceChildren(element("p", { className: compared.difference ? "problem warning" : "problem good" }, text));
  }

  private async download(): Promise<void> {
    const href = URL.createObjectURL(new Blob([new Uint8Array(await this.client.call("text"))]));
    element("a", { href, download: "results.txt" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  }
}
