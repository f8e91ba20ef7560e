// The browser's storage, which may be full or forbidden. Each document has a key of its own, so that a tab writes
// only what it has changed.

import { type Work, parseWork } from "./work.ts";

const DOCUMENT = "arrc.document.v2.";
/** The first release kept one piece of work, with no name. */
const SOLE_WORK = "arrc.work.v1";

function orNull<T>(action: () => T): T | null {
  try {
    return action();
  } catch {
    return null;
  }
}

/** The id of the document that a key holds, if it holds one. */
export const idOf = (key: string): string | null => (key.startsWith(DOCUMENT) ? key.slice(DOCUMENT.length) : null);

export const storedIds = (): string[] => (orNull(() => Object.keys(localStorage)) ?? []).flatMap((key) => idOf(key) ?? []);

/** The JSON is what tells whether another tab has written since. */
export function read(id: string): { work: Work; json: string } | null {
  return orNull(() => {
    const json = localStorage.getItem(DOCUMENT + id) ?? "";
    return { work: parseWork(JSON.parse(json)), json };
  });
}

/** Gives what was written, unless it could not be. */
export function write(id: string, work: Work): string | null {
  const json = JSON.stringify(parseWork(work));
  return orNull(() => (localStorage.setItem(DOCUMENT + id, json), json));
}

export const erase = (id: string): unknown => orNull(() => localStorage.removeItem(DOCUMENT + id));

export const soleWork = (): Work | null => orNull(() => parseWork(JSON.parse(localStorage.getItem(SOLE_WORK) ?? "")));
export const eraseSoleWork = (): unknown => orNull(() => localStorage.removeItem(SOLE_WORK));

/** A tab that is reloaded comes back to its own document, and a new one opens the last that any had. */
export const lastOpened = (): string | null => orNull(() => sessionStorage.getItem("arrc.open") ?? localStorage.getItem("arrc.open"));
export const noteOpened = (id: string): unknown => orNull(() => [sessionStorage, localStorage].map((storage) => storage.setItem("arrc.open", id)));

export const savedTheme = (): string | null => orNull(() => localStorage.getItem("arrc.theme"));
export const saveTheme = (theme: string): unknown => orNull(() => localStorage.setItem("arrc.theme", theme));
