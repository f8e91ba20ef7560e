// The views of the compiler at work: its passes, its kernels and its Datalog.

import { diffArrays } from "diff";
import type { Client } from "./client.ts";
import { diagnostics, duration, element, mishap, note, table } from "./dom.ts";
import { coloured } from "./highlight.ts";
import type { Inspected, Listing, Place, Relation } from "./protocol.ts";

const MOST_LINES = 4000;
const MOST_ROWS = 300;

interface Line {
  text: string;
  place?: Place | null;
  change?: "added" | "removed";
}

const linesOf = ({ text, places }: Listing): Line[] => text.trimEnd().split("\n").map((text, at) => ({ text, place: places[at] }));
const plain = (text: string): Line[] => linesOf({ text, places: [] });

function difference(before: Line[], after: Line[]): Line[] {
  const parts = diffArrays(before, after, { comparator: (a, b) => a.text === b.text, timeout: 200 });
  if (!parts) return after;
  return parts.flatMap(({ value, added, removed }) => value.map((line) => ({ ...line, change: added ? "added" : removed ? "removed" : undefined })));
}

export class Inspector {
  private latest: { source: string; inspected: Promise<Inspected> } | undefined;
  /** What is selected in each view, by name, so that it survives an edit. */
  private step = "fuse-vertically";
  private kernel = "";
  private showDifference = true;
  private turn = 0;

  constructor(
    private readonly client: Client,
    private readonly mark: (place: Place | null) => void,
  ) {}

  async show(view: string, source: string, panel: HTMLElement): Promise<void> {
    const turn = ++this.turn;
    if (this.latest?.source !== source) this.latest = { source, inspected: this.client.call("inspect", source) };
    const again = (focus: string) => void this.show(view, source, panel).then(() => document.querySelector<HTMLElement>(focus)?.focus());
    let content: HTMLElement[];
    try {
      const inspected = await this.latest.inspected;
      const errors = diagnostics(inspected.diagnostics.filter(({ isError }) => isError));
      if (inspected.steps.length && !inspected.steps.some(({ name }) => name === this.step)) this.step = inspected.steps.at(-1)?.name ?? "";
      if (view === "kernels") content = errors.length ? errors : [this.kernels(inspected, again)];
      else if (view === "explain") content = errors.length ? errors : [this.explanation(inspected)];
      else if (view === "passes") content = [...errors, this.passes(inspected, again)];
      else content = [...errors, this.relations(inspected, await this.client.call("relations", source, this.step), again)];
    } catch (error) {
      this.latest = undefined;
      content = [mishap(error)];
    }
    if (turn !== this.turn) return;
    const scrolled = panel.querySelector("nav")?.scrollTop;
    panel.replaceChildren(...content);
    const [list, chosen] = [panel.querySelector("nav"), panel.querySelector<HTMLElement>("[aria-current=true]")];
    list?.scrollTo({ top: scrolled ?? (chosen?.offsetTop ?? 0) - list.clientHeight / 2 });
  }

  /** Lines that mark their source when they are chosen, by pointer or by the arrow keys. */
  private code(lines: Line[]): HTMLElement {
    const rows = lines.slice(0, MOST_LINES).map(({ text, change, place }) => {
      return element("div", { className: `line ${change ?? ""} ${place ? "placed" : ""}` }, ...coloured(text));
    });
    let chosen = -1;
    const choose = (at: number) => {
      rows[chosen]?.classList.remove("chosen");
      chosen = Math.min(Math.max(at, 0), rows.length - 1);
      rows[chosen]?.classList.add("chosen");
      this.mark(lines[chosen]?.place ?? null);
    };
    const code = element("div", { className: "code", tabIndex: 0 }, element("div", {}, ...rows));
    code.addEventListener("click", ({ target }) => choose(rows.findIndex((row) => row.contains(target as Node))));
    code.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      choose(chosen + (event.key === "ArrowDown" ? 1 : -1));
      rows[chosen]?.scrollIntoView({ block: "nearest" });
    });
    if (lines.length > MOST_LINES) code.append(note(`${lines.length - MOST_LINES} more lines are left out.`));
    return code;
  }

  private explanation({ notes }: Inspected): HTMLElement {
    const rows = notes.map(({ place, topic, text }) => {
      const cells = [element("small", {}, place && `line ${place[0]}`), element("b", {}, topic), element("span", {}, text)];
      return element("button", { onclick: () => this.mark(place) }, ...cells);
    });
    return rows.length ? element("div", { className: "notes" }, ...rows) : note("This program needs no kernels.");
  }

  private stepList({ steps }: Inspected, again: (focus: string) => void): HTMLElement {
    const items = steps.flatMap(({ name, language, seconds, listing }, at) => {
      const onclick = () => {
        this.step = name;
        again("[aria-current=true]");
      };
      const properties = { className: listing ? "changed" : "", ariaCurrent: `${name === this.step}`, onclick };
      const button = element("button", { ...properties, title: listing ? "Changed the program" : "Changed nothing" }, element("span", {}, name));
      button.append(element("small", {}, duration(seconds)));
      return language === steps[at - 1]?.language ? [button] : [element("h2", {}, language), button];
    });
    return element("nav", { ariaLabel: "Passes" }, ...items);
  }

  private passes(inspected: Inspected, again: (focus: string) => void): HTMLElement {
    const at = inspected.steps.findIndex(({ name }) => name === this.step);
    const step = inspected.steps[at];
    const [before, after] = [at, at + 1].map((end) => inspected.steps.slice(0, end).findLast(({ listing }) => listing)?.listing);
    if (!step) return note("No pass has run.");
    const box = element("input", { type: "checkbox", id: "difference", checked: this.showDifference });
    box.addEventListener("change", () => {
      this.showDifference = box.checked;
      again("#difference");
    });
    const title = element("h2", {}, step.listing ? `After ${step.name}` : `${step.name} changed nothing`);
    const lines = plain(this.latest?.source ?? "");
    const shown = !after ? lines : this.showDifference && before ? difference(linesOf(before), linesOf(after)) : linesOf(after);
    const head = element("div", { className: "row" }, title, element("label", { className: "actions" }, box, "Show the difference"));
    return element("div", { className: "split" }, this.stepList(inspected, again), element("div", { className: "detail" }, head, this.code(shown)));
  }

  private kernels({ kernels, plan }: Inspected, again: (focus: string) => void): HTMLElement {
    const all = [{ name: "host plan", summary: "What the host does between launches", place: null, source: plan ?? "" }, ...kernels];
    const chosen = all.find(({ name }) => name === this.kernel) ?? all[1] ?? all[0];
    const buttons = all.map(({ name, place }) => {
      const onclick = () => {
        this.kernel = name;
        this.mark(place);
        again("[aria-current=true]");
      };
      const properties = { className: "changed", ariaCurrent: `${name === chosen?.name}`, onclick };
      return element("button", properties, element("span", {}, name), place && element("small", {}, `line ${place[0]}`));
    });
    const head = element("div", { className: "row" }, element("h2", {}, chosen?.summary));
    const detail = element("div", { className: "detail" }, head, this.code(plain(chosen?.source ?? "")));
    return element("div", { className: "split" }, element("nav", { ariaLabel: "Kernels" }, ...buttons), detail);
  }

  private relations(inspected: Inspected, relations: Relation[], again: (focus: string) => void): HTMLElement {
    const sections = relations.map(({ analysis, relation, about, rules, columns, rows }) =>
      element(
        "details",
        { className: "relation", open: rows.length > 0 },
        element("summary", {}, element("b", {}, `${analysis}: ${relation}`), ` (${rows.length})`),
        note(about),
        rows.length > 0 && table(columns, rows.slice(0, MOST_ROWS)),
        rows.length > MOST_ROWS && note(`${rows.length - MOST_ROWS} more rows are left out.`),
        element("details", {}, element("summary", {}, "The rules that derive it"), this.code(plain(rules))),
      ),
    );
    const none = note("The analyses run on the core languages. Choose a pass that gives one.");
    const head = element("div", { className: "row" }, element("h2", {}, `What the analyses derive after ${this.step}`));
    const detail = element("div", { className: "detail" }, head, element("div", { className: "relations" }, ...(sections.length ? sections : [none])));
    return element("div", { className: "split" }, this.stepList(inspected, again), detail);
  }
}
