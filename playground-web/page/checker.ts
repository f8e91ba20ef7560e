// Checks the current document as it is typed, and answers the editor's questions about it.

import { Client, Stopped } from "./client.ts";
import { byId, say } from "./dom.ts";
import type { Editor } from "./editor.ts";
import type { Checked, Diagnostic, Project } from "./protocol.ts";

const TYPING_PAUSE_MS = 250;
/** A check that has taken this long, of a text that has changed since, may never end. */
const PATIENCE_MS = 1500;

export interface CheckerHost {
  project(): Project;
  onChecked(checked: Checked): void;
}

function summary(diagnostics: Diagnostic[]): string {
  const [first, ...others] = diagnostics.filter(({ isError }) => isError);
  if (!first) return "No errors.";
  const line = first.labels[0]?.place?.[0];
  const where = line ? `Line ${line}: ` : first.file ? `In ${first.file}: ` : "";
  return `${where}${first.message}${others.length ? ` (and ${others.length} more)` : ""}`;
}

export class Checker {
  /** Answers quickly. The hints that take a whole compilation have a worker of their own. */
  readonly client = new Client();
  private readonly explainer = new Client();
  private readonly status = byId("status", HTMLElement);
  private pause: number | undefined;
  private checking: Promise<void> = Promise.resolve();
  /** Counts changes, so that an answer about an earlier text shows nothing. */
  private turn = 0;
  private latest: Checked | undefined;
  private hasLoaded = false;
  private hasFailed = false;
  /** The documents that the current one imported when it was last checked. */
  imports: string[] = [];

  constructor(
    private readonly editor: Editor,
    private readonly host: CheckerHost,
  ) {}

  /** The text has changed. */
  schedule(isTyping: boolean): void {
    [this.turn, this.latest] = [this.turn + 1, undefined];
    this.explainer.stopIfBusy();
    this.tell("", this.hasLoaded ? "Checking…" : "Loading the compiler…");
    clearTimeout(this.pause);
    this.pause = window.setTimeout(() => this.start(), isTyping ? TYPING_PAUSE_MS : 0);
  }

  /** Waits until the text has been checked as it is, or the compiler has failed. */
  async settled(): Promise<void> {
    let turn;
    while (turn !== this.turn) {
      turn = this.turn;
      if (this.pause !== undefined || this.hasFailed) this.start();
      await this.checking;
    }
  }

  /** Shows the failures of a run beside the check's own diagnostics, or with none removes them. */
  showFailures(failures: Diagnostic[]): void {
    const own = this.latest?.diagnostics ?? [];
    this.editor.showDiagnostics([...failures.filter(({ rendered }) => !own.some((known) => known.rendered === rendered)), ...own]);
  }

  async format(): Promise<void> {
    const turn = this.turn;
    const formatted = await this.client.call("format", this.host.project()).catch(() => undefined);
    if (formatted === null) say("The program does not parse, so it was not formatted.");
    else if (formatted !== undefined && turn === this.turn) this.editor.replace(formatted);
  }

  private tell(className: string, textContent: string): void {
    Object.assign(this.status, { className, textContent });
  }

  private start(): void {
    clearTimeout(this.pause);
    [this.pause, this.hasFailed, this.checking] = [undefined, false, this.check()];
  }

  private async check(): Promise<void> {
    const [turn, project] = [this.turn, this.host.project()];
    if (this.hasLoaded) this.client.stopIfBusy(PATIENCE_MS);
    try {
      const checked = await this.client.call("check", project);
      this.hasLoaded = true;
      if (turn !== this.turn) return;
      [this.latest, this.imports] = [checked, checked.imports];
      this.showFailures([]);
      this.editor.showHints(checked.hints);
      this.tell(checked.diagnostics.some(({ isError }) => isError) ? "bad" : "fine", summary(checked.diagnostics));
      this.host.onChecked(checked);
      if (checked.entries?.length) void this.explain(turn, project);
    } catch (error) {
      if (turn !== this.turn || error instanceof Stopped) return;
      this.hasFailed = true;
      this.tell("bad", (error as Error).message);
    }
  }

  /** If this fails there are only fewer hints. */
  private async explain(turn: number, project: Project): Promise<void> {
    const hints = await this.explainer.call("hints", project).catch(() => null);
    if (hints && turn === this.turn) this.editor.showHints(hints);
  }
}
