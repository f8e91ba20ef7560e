// Shows lines of code, or the difference between two listings. A line marks its source when it is chosen.

import { diffArrays } from "diff";
import { appendPaged, element } from "./dom.ts";
import { coloured } from "./highlight.ts";
import type { Listing, Place } from "./protocol.ts";

const PAGE_LINES = 3000;
/** The unchanged lines that are shown on each side of a change. */
const CONTEXT = 8;
const MOST_EDITS = 1500;

export interface Line {
  text: string;
  place?: Place | null;
  change?: "added" | "removed" | "skipped";
}

export const linesOf = ({ text, places }: Listing): Line[] => text.trimEnd().split("\n").map((text, at) => ({ text, place: places[at] }));
export const plain = (text: string): Line[] => linesOf({ text, places: [] });

/** Where too many lines differ to be matched up, all between the first change and the last count as changed. */
export function difference(before: Line[], after: Line[]): { lines: Line[]; isCoarse: boolean } {
  const most = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < most && before[start]?.text === after[start]?.text) start++;
  while (start + end < most && before.at(-1 - end)?.text === after.at(-1 - end)?.text) end++;
  const [old, now] = [before.slice(start, before.length - end), after.slice(start, after.length - end)];
  const matched = diffArrays(old, now, { comparator: (a, b) => a.text === b.text, maxEditLength: MOST_EDITS });
  const parts = matched ?? [{ value: old, added: false, removed: true }, { value: now, added: true, removed: false }];
  const middle = parts.flatMap(({ value, added, removed }) => value.map((line): Line => ({ ...line, change: added ? "added" : removed ? "removed" : undefined })));
  return { lines: nearChanges([...after.slice(0, start), ...middle, ...after.slice(after.length - end)]), isCoarse: !matched };
}

/** Puts one line in the place of each long stretch that is far from any change. */
function nearChanges(lines: Line[]): Line[] {
  const kept: Line[] = [];
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    while (end < lines.length && !lines[end]?.change) end++;
    const [from, to] = [start && start + CONTEXT, end < lines.length ? end - CONTEXT : end];
    if (to - from <= 4 * CONTEXT) kept.push(...lines.slice(start, end + 1));
    else kept.push(...lines.slice(start, from), { text: `${to - from} unchanged lines`, change: "skipped" }, ...lines.slice(to, end + 1));
  }
  return kept;
}

export class Code {
  readonly element = element("div", { className: "code", id: "code", tabIndex: 0, role: "group", ariaLabel: "Code. The arrow keys mark each line's source." });
  private readonly rows: HTMLElement[] = [];
  private chosen = -1;

  constructor(
    private readonly lines: Line[],
    private readonly mark: (place: Place | null) => void,
  ) {
    const render = ({ text, change, place }: Line) => {
      const row = element("div", { className: `line ${change ?? ""} ${place ? "placed" : ""}` }, ...(change === "skipped" ? [text] : coloured(text)));
      const at = this.rows.push(row) - 1;
      return Object.assign(row, { onclick: () => this.choose(at) });
    };
    this.element.append(appendPaged(element("div"), lines, PAGE_LINES, "lines", render));
    this.element.onkeydown = (event) => {
      if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      this.choose(Math.min(Math.max(this.chosen + (event.key === "ArrowDown" ? 1 : -1), 0), lines.length - 1));
    };
  }

  /** Goes to the start of the next change or the one before, and round at the ends. */
  jump(direction: 1 | -1): void {
    const isChange = (line?: Line) => line?.change === "added" || line?.change === "removed";
    const starts = this.lines.flatMap((line, at) => (isChange(line) && !isChange(this.lines[at - 1]) ? at : []));
    const at = direction > 0 ? (starts.find((own) => own > this.chosen) ?? starts[0]) : (starts.findLast((own) => own < this.chosen) ?? starts.at(-1));
    if (at !== undefined) this.choose(at);
  }

  private choose(at: number): void {
    while (at >= this.rows.length) this.element.querySelector<HTMLElement>(".more")?.click();
    this.rows[this.chosen]?.classList.remove("chosen");
    const [row, { scrollTop, clientHeight }] = [this.rows[(this.chosen = at)], this.element];
    row?.classList.add("chosen");
    if (row && (row.offsetTop < scrollTop || row.offsetTop + row.offsetHeight > scrollTop + clientHeight)) this.element.scrollTop = row.offsetTop - clientHeight / 3;
    this.mark(this.lines[at]?.place ?? null);
  }
}
