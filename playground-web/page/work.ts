// A program with the way to run it, as links and the browser's storage hold it.

export interface Work {
  /** A path that ends in `.fut`, by which other documents import it. */
  name: string;
  source: string;
  entry: string;
  input: string;
}

/** Throws if the JSON is not a piece of work. The first release's had no name. */
export function parseWork(json: unknown): Work {
  const { name = "main.fut", source, entry, input } = json as Partial<Record<keyof Work, unknown>>;
  if (typeof name !== "string" || typeof source !== "string" || typeof entry !== "string" || typeof input !== "string") {
    throw new Error("Not a piece of work.");
  }
  return { name, source, entry, input };
}

/** The name that a person means, unless an import could not reach it. */
export function documentName(typed: string): string | null {
  const stem = typed.trim().replace(/\.fut$/, "");
  return stem.split("/").every((part) => /^[^"\\\p{Cc}]+$/u.test(part) && !/^\.+$/.test(part)) ? `${stem}.fut` : null;
}
