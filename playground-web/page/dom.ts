// Builds elements. Strings become text nodes, so nothing that a program says can become markup.

import { Stopped } from "./client.ts";
import type { Diagnostic } from "./protocol.ts";

type Child = Node | string | null | undefined | false;

export function element<T extends keyof HTMLElementTagNameMap>(
  tag: T,
  properties: Partial<HTMLElementTagNameMap[T]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[T] {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

export function byId<T extends HTMLElement>(id: string, kind: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${id}.`);
  return found;
}

export const note = (text: string): HTMLElement => element("p", { className: "note" }, text);

export function table(columns: string[], rows: string[][]): HTMLElement {
  const row = (tag: "th" | "td", cells: string[]) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("div", { className: "scrolls" }, element("table", {}, element("thead", {}, row("th", columns)), body));
}

export function duration(seconds: number): string {
  return seconds >= 1 ? `${seconds.toFixed(2)} s` : `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

export function diagnostics(list: Diagnostic[]): HTMLElement[] {
  return list.map(({ isError, rendered }) => element("pre", { className: isError ? "problem error" : "problem warning" }, rendered));
}

/** Says why a call of a worker gave nothing. */
export function mishap(error: unknown): HTMLElement {
  if (error instanceof Stopped) return note("Stopped.");
  const text = `arrc crashed, and has been restarted. Your text is kept.\n\n${error instanceof Error ? error.message : ""}`;
  return element("pre", { className: "problem error" }, text);
}
