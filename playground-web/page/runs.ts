// Runs the program in a worker of its own, which Stop ends, and shows what came of it.

import { Client } from "./client.ts";
import { type Child, button, byId, diagnostics, element, fill, mishap, note, problem } from "./dom.ts";
import { Live } from "./live.ts";
import type { Diagnostic, Entry, Flat, Job, Place, Progress, Refusal } from "./protocol.ts";
import { type Finished, downloader, pieces, summary, value } from "./results.ts";

export interface RunsHost {
  /** Writes files. */
  helper: Client;
  onFailures(diagnostics: Diagnostic[]): void;
  mark(place: Place): void;
}

/** One press of Run, and its part of the panel. */
class Session {
  /** Says what is going on, or what went wrong. */
  readonly message = element("div", { id: "verdict", role: "status" });
  readonly traces = element("pre", { id: "traces", className: "problem", tabIndex: 0 });
  readonly head = element("div", { className: "row" });
  readonly body = element("div", { className: "values" });
  readonly all = element("fieldset", {}, this.head, this.message, this.traces, this.body);
  live: Live | null = null;
  /** Whether the program or its arguments have changed since it began. */
  isStale = false;
  isStopped = false;
  /** How many things it is waiting for. */
  tasks = 0;
}

export class Runs {
  private readonly client = new Client((progress) => this.progress(progress));
  private readonly panel = byId("result", HTMLElement);
  private readonly stopButton = byId("stop", HTMLButtonElement);
  private session: Session | undefined;

  constructor(private readonly host: RunsHost) {
    this.stopButton.onclick = () => this.stop();
  }

  /** Abandons any run. */
  clear(): void {
    this.stop();
    this.session = undefined;
    this.showBusy();
    this.host.onFailures([]);
    fill(this.panel, note("Press Run, or Ctrl-Enter."));
  }

  /** What is shown no longer belongs to the program and its arguments. It stays, but can only be looked at. */
  markStale(): void {
    const { session } = this;
    if (!session || session.isStale) return;
    session.isStale = session.all.disabled = true;
    session.live?.pause();
    this.host.onFailures([]);
    this.panel.prepend(element("p", { id: "stale", className: "problem warning" }, "This is from before your last change. Run it again."));
  }

  /** `prepare` gives the job, once that is known. */
  async run(prepare: () => Promise<[Job, Entry | undefined]>): Promise<void> {
    this.clear();
    const session = (this.session = new Session());
    fill(session.message, note("Running…"));
    fill(this.panel, session.all);
    const [job, entry] = await this.busy(session, prepare);
    if (session.isStopped) return;
    const ran = await this.attempt(session, () => this.client.call("run", job, true));
    if (!ran) return;
    // A device that has failed is opened afresh by a new worker.
    if (ran.setback) this.client.stop();
    this.show(session, { job, ran }, entry);
  }

  private stop(): void {
    const { session } = this;
    if (session?.tasks && !session.live) {
      session.isStopped = true;
      fill(session.message, note("Stopped."));
    }
    session?.live?.pause();
    this.client.stopIfBusy();
  }

  private progress(progress: Progress): void {
    if (!this.session) return;
    const { traces, message } = this.session;
    if ("trace" in progress) return traces.append(`${progress.trace}\n`);
    fill(traces);
    fill(message, note(`${progress.startOver} Running on the processor…`));
  }

  private showBusy(): void {
    const isBusy = Boolean(this.session?.tasks);
    if (!isBusy && document.activeElement === this.stopButton) byId("run", HTMLElement).focus();
    this.stopButton.disabled = !isBusy;
  }

  private count(session: Session, change: number): void {
    session.tasks += change;
    this.showBusy();
  }

  private async busy<T>(session: Session, task: () => Promise<T>): Promise<T> {
    this.count(session, 1);
    // A task that follows at once keeps Stop enabled, and so keeps its focus.
    return task().finally(() => setTimeout(() => this.count(session, -1)));
  }

  /** Gives what the call does, unless it goes wrong, which this then shows. */
  private async attempt<T extends object>(session: Session, call: () => Promise<T | Refusal>): Promise<T | null> {
    fill(session.traces);
    const shown = (...children: Child[]) => (fill(session.message, ...children), null);
    try {
      const outcome = await this.busy(session, call);
      if (session !== this.session) return null;
      shown();
      if (!("cause" in outcome)) return outcome;
      if (outcome.cause === "device") this.client.stop();
      if (!session.isStale) this.host.onFailures(outcome.diagnostics);
      return shown(...diagnostics(outcome.diagnostics), outcome.cause === "device" && note("The next run opens the device afresh."));
    } catch (error) {
      return shown(mishap(error));
    }
  }

  private show(session: Session, first: Finished, entry: Entry | undefined): void {
    let latest = first;
    const [text, rest] = [element("span", { id: "summary" }), element("div", { className: "values" })];
    const update = () => {
      fill(text, summary(latest.ran));
      fill(rest, ...latest.ran.results.slice(session.live ? 1 : 0).map(value), ...pieces(latest.ran, this.host.mark));
    };
    const draw = async (input: string): Promise<Flat | undefined> => {
      const job = { ...first.job, input };
      const ran = await this.attempt(session, () => this.client.call("run", job, false));
      if (!ran) return void (session.message.querySelector(".error") && session.live?.pause());
      latest = { job, ran };
      if (!session.isStale) this.host.onFailures([]);
      update();
      return ran.results[0]?.leaves[0];
    };
    const still = first.ran.results[0]?.isPlain && !first.job.files.length ? first.ran.results[0].leaves[0] : undefined;
    session.live = entry ? Live.of(entry, first.job.input, still, { draw, onBusy: (busy) => this.count(session, busy ? 1 : -1) }) : null;
    const compare = first.ran.backend !== "interpreter" && button("Compare with the interpreter", () => this.compare(session, latest), { id: "compare" });
    fill(session.head, text, element("span", { className: "actions" }, compare, ...downloader(this.host.helper, () => latest, session.message)));
    fill(session.body, session.live?.element, rest);
    update();
  }

  private async compare(session: Session, { job, ran }: Finished): Promise<void> {
    session.live?.pause();
    fill(session.message, note("Interpreting…"));
    const compared = await this.attempt(session, () => this.client.call("compare", job, ran.results.flatMap(({ leaves }) => leaves)));
    if (!compared) return;
    const { difference } = compared;
    fill(session.message, difference ? problem("warning", `They differ. ${difference}`) : problem("good", "The interpreter agrees, to within 0.2%."));
  }
}
