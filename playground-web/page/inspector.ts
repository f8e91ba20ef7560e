// The views of the compiler at work: its notes, its passes, its kernels and its Datalog.

import { Client, Stopped } from "./client.ts";
import { Datalog } from "./datalog/panel.ts";
import { type Child, button, byId, choice, diagnostics, duration, element, mishap, note, refill } from "./dom.ts";
import type { Lesson } from "./gallery.ts";
import { Code, difference, linesOf, plain } from "./listing.ts";
import type { Inspected, Place, Project } from "./protocol.ts";

export class Inspector {
  private readonly client = new Client();
  private readonly panel = byId("inspector", HTMLElement);
  private readonly datalog: Datalog;
  private latest: { key: string; inspected: Promise<Inspected> } | undefined;
  /** What is selected in each view, by name. It stays selected while an edit makes it unreachable. */
  private step = "fuse-vertically";
  private kernel = "";
  private forDevice = true;
  private showDifference = true;
  private view = "";
  private turn = 0;
  /** What the contents being built want to do once they are shown. */
  private onShown: (() => void) | undefined;

  constructor(
    private readonly project: () => Project,
    private readonly mark: (...places: (Place | null)[]) => void,
  ) {
    this.datalog = new Datalog(mark, () => void this.show(this.view));
  }

  /** Another document is the current one. */
  teach(lesson: Lesson | undefined): void {
    this.datalog.teach(lesson);
    if (lesson) [this.step, this.forDevice] = [lesson.step ?? this.step, true];
  }

  async show(view: string): Promise<void> {
    const [turn, project] = [++this.turn, this.project()];
    if (view !== this.view) refill(this.panel, note("Compiling…"));
    [this.view, this.panel.ariaBusy] = [view, "true"];
    const contents = await this.contents(project).catch((error: unknown) => {
      if (!(error instanceof Stopped)) this.latest = undefined;
      return () => [mishap(error)];
    });
    if (turn !== this.turn) return;
    const scrolled = this.panel.querySelector("nav")?.scrollTop;
    refill(this.panel, ...contents());
    this.panel.ariaBusy = "false";
    const [list, chosen] = [this.panel.querySelector("nav"), document.getElementById("chosen")];
    if (list && chosen) {
      const isSeen = scrolled !== undefined && chosen.offsetTop >= scrolled && chosen.offsetTop + chosen.offsetHeight <= scrolled + list.clientHeight;
      list.scrollTop = isSeen ? scrolled : chosen.offsetTop - list.clientHeight / 2;
    }
    this.onShown?.();
    this.onShown = undefined;
  }

  private async contents(project: Project): Promise<() => Child[]> {
    const { view, forDevice } = this;
    const key = JSON.stringify([project, forDevice]);
    if (this.latest?.key !== key) {
      this.client.stopIfBusy();
      this.latest = { key, inspected: this.client.call("inspect", project, forDevice) };
    }
    const inspected = await this.latest.inspected;
    const errors = diagnostics(inspected.diagnostics.filter(({ isError }) => isError));
    if (view === "passes") return () => [...errors, this.passes(inspected)];
    if (view !== "datalog") return () => (errors.length ? errors : view === "kernels" ? [this.kernels(inspected)] : this.explanation(inspected));
    const step = this.datalog.stepIn(inspected);
    const witnessed = await this.client.call("witness", project, forDevice, step, step === null ? null : this.datalog.mistake);
    return () => this.datalog.contents(inspected, witnessed);
  }

  private change(action: () => unknown): void {
    action();
    void this.show(this.view);
  }

  private side(): HTMLElement {
    const sides: [string, string][] = [["gpu", "For WebGPU"], ["cpu", "For the processor"]];
    return choice("side", "What to compile for", sides, this.forDevice ? "gpu" : "cpu", (side) => this.change(() => (this.forDevice = side === "gpu")));
  }

  /** A list that is one stop for Tab, and whose arrow keys choose. */
  private list(label: string, items: HTMLElement[]): HTMLElement {
    const buttons = items.filter((item) => item instanceof HTMLButtonElement);
    const onkeydown = (event: KeyboardEvent) => {
      const at = buttons.findIndex((own) => own === event.target);
      const next = buttons[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: buttons.length - 1 }[event.key] ?? -1];
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.click();
    };
    return element("nav", { ariaLabel: label, onkeydown }, ...items);
  }

  private item(name: string, detail: string | null, isChosen: boolean, isChanged: boolean, choose: () => unknown): HTMLElement {
    const state = { className: isChanged ? "changed" : "", ariaCurrent: `${isChosen}`, tabIndex: isChosen ? 0 : -1, id: isChosen ? "chosen" : "" };
    const item = element("button", state, element("span", {}, name), detail && element("small", {}, detail));
    // The item that takes its place takes its focus too.
    item.onclick = () => this.change(() => [document.getElementById("chosen")?.removeAttribute("id"), (item.id = "chosen"), choose()]);
    return item;
  }

  private split(list: HTMLElement, head: Child[], ...body: Child[]): HTMLElement {
    return element("div", { className: "split" }, list, element("div", { className: "detail" }, element("div", { className: "row" }, ...head), ...body));
  }

  private explanation({ notes }: Inspected): Child[] {
    const rows = notes.map(({ place, topic, text }) => {
      const cells = [element("small", {}, place && `line ${place[0]}`), element("b", {}, topic), element("span", {}, text)];
      return element("button", { onclick: () => this.mark(place) }, ...cells);
    });
    return [element("div", { className: "row bar" }, this.side()), rows.length ? element("div", { className: "notes" }, ...rows) : note("There is nothing parallel to explain.")];
  }

  private passes({ steps }: Inspected): HTMLElement {
    const found = steps.findIndex(({ name }) => name === this.step);
    const at = found < 0 ? steps.length - 1 : found;
    const step = steps[at];
    const [before, after] = [at, at + 1].map((end) => steps.slice(0, end).findLast(({ listing }) => listing)?.listing);
    if (!step || !after) return note("No pass has run.");
    const items = steps.flatMap(({ name, language, seconds, listing }, position) => {
      const item = this.item(name, duration(seconds), position === at, listing !== null, () => (this.step = name));
      item.title = listing ? "Changed the program" : "Changed nothing";
      return language === steps[position - 1]?.language ? [item] : [element("h2", {}, language), item];
    });
    const compared = this.showDifference && before && step.listing ? difference(linesOf(before), linesOf(after)) : null;
    const code = new Code(compared?.lines ?? linesOf(after), this.mark);
    this.onShown = () => code.jump(1);
    const box = element("input", { type: "checkbox", id: "difference", checked: this.showDifference });
    box.onchange = () => this.change(() => (this.showDifference = box.checked));
    const jumps = compared ? [button("↑", () => code.jump(-1), { id: "previous", ariaLabel: "Previous change" }), button("↓", () => code.jump(1), { id: "next", ariaLabel: "Next change" })] : [];
    const head = [
      element("h2", {}, step.listing ? `After ${step.name}` : `${step.name} changed nothing`),
      element("span", { className: "actions" }, this.side(), element("label", {}, box, "Difference"), ...jumps),
    ];
    const absent = found < 0 && note(`This compilation does not reach ${this.step}, so this is its last pass.`);
    const coarse = compared?.isCoarse && note("Too much has changed to match the lines up. All the old lines come first, and then all the new.");
    return this.split(this.list("Passes", items), head, absent, coarse, code.element);
  }

  private kernels({ kernels, plan }: Inspected): HTMLElement {
    const all = [{ name: "host code", summary: "What the processor runs, in the Loops language", place: null, source: plan ?? "" }, ...kernels];
    const chosen = all.find(({ name }) => name === this.kernel) ?? all[1] ?? all[0];
    const items = all.map(({ name, place }) => this.item(name, place && `line ${place[0]}`, name === chosen?.name, true, () => [(this.kernel = name), this.mark(place)]));
    const head = [element("h2", {}, chosen?.summary), element("span", { className: "actions" }, this.side())];
    return this.split(this.list("Kernels", items), head, new Code(plain(chosen?.source ?? ""), this.mark).element);
  }
}
