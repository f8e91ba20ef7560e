// Builds elements. Strings become text nodes, so nothing that a program says can become markup.

import { Stopped } from "./client.ts";
import type { Diagnostic } from "./protocol.ts";

export type Child = Node | string | null | undefined | false;

export function element<T extends keyof HTMLElementTagNameMap>(
  tag: T,
  properties: Partial<HTMLElementTagNameMap[T]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[T] {
  const made = Object.assign(document.createElement(tag), properties);
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function byId<T extends HTMLElement>(id: string, kind: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${id}.`);
  return found;
}

export const note = (text: string): HTMLElement => element("p", { className: "note" }, text);

export const button = (text: string, action: () => unknown, properties: Partial<HTMLButtonElement> = {}): HTMLButtonElement =>
  element("button", { type: "button", onclick: () => void action(), ...properties }, text);

/** `options` has each value with its text. */
export function choice(id: string, label: string, options: [string, string][], value: string, choose: (value: string) => void): HTMLSelectElement {
  const select = element("select", { id, ariaLabel: label }, ...options.map(([own, text]) => new Option(text, own)));
  return Object.assign(select, { value, onchange: () => choose(select.value) });
}

/** A part that is built when it is first opened. */
export function fold(className: string, summary: Child[], open: boolean, contents: () => Child[]): HTMLDetailsElement {
  const body = element("div");
  const build = () => void (details.open && !body.hasChildNodes() && fill(body, ...contents()));
  const details = element("details", { className, open, ontoggle: build }, element("summary", {}, ...summary), body);
  build();
  return details;
}

/** Appends a page of the items, and a button for the next. */
export function appendPaged<T>(parent: HTMLElement, items: T[], size: number, what: string, render: (item: T) => HTMLElement): HTMLElement {
  parent.append(...items.slice(0, size).map(render));
  if (items.length <= size) return parent;
  const more = button(`Show more: ${items.length - size} ${what} are left`, () => {
    more.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
    more.remove();
    appendPaged(parent, items.slice(size), size, what, render);
  }, { className: "more" });
  parent.append(more);
  return parent;
}

export function table(id: string, columns: string[], rows: Child[][]): HTMLElement {
  const row = (tag: "th" | "td", cells: Child[]) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("div", { id, className: "scrolls", tabIndex: 0 }, element("table", {}, element("thead", {}, row("th", columns)), body));
}

/** Replaces a part's contents. If the focus was in it, it goes to the new element with that id. */
export function refill(parent: HTMLElement, ...children: Child[]): void {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.id : undefined;
  fill(parent, ...children);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

export function duration(seconds: number): string {
  return seconds >= 1 ? `${seconds.toFixed(2)} s` : `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

export const problem = (kind: "error" | "warning" | "good", ...contents: Child[]): HTMLElement => element("p", { className: `problem ${kind}` }, ...contents);

export function diagnostics(list: Diagnostic[]): HTMLElement[] {
  return list.map(({ isError, rendered }) => element("pre", { className: isError ? "problem error" : "problem warning", tabIndex: 0 }, rendered));
}

/** Says why a call of a worker gave nothing. */
export function mishap(error: unknown): HTMLElement {
  return error instanceof Stopped ? note("Stopped.") : problem("error", error instanceof Error ? error.message : String(error));
}

export function download(name: string, contents: string | Uint8Array): void {
  const href = URL.createObjectURL(new Blob([contents as BlobPart]));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Shows a message under the header, until the next or an edit. */
export function say(text: string | null): void {
  const notice = byId("notice", HTMLElement);
  [notice.textContent, notice.hidden] = [text, text === null];
}
