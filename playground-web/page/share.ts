// A piece of work as a URL fragment, and in the browser's storage.
//
// A fragment is `v1.` and then JSON, compressed with zlib, in URL-safe base 64. Links live on, so a new
// form needs a new prefix and this one must keep working.

export interface Work {
  source: string;
  entry: string;
  input: string;
}

const PREFIX = "#v1.";
const STORAGE_KEY = "arrc.work.v1";
const MOST_BYTES = 1 << 22;

function validated(json: string): Work {
  const { source, entry, input } = JSON.parse(json) as Partial<Record<keyof Work, unknown>>;
  if (typeof source !== "string" || typeof entry !== "string" || typeof input !== "string") throw new Error("Not a piece of work.");
  return { source, entry, input };
}

export async function toFragment(work: Work): Promise<string> {
  const packed = await new Response(new Blob([JSON.stringify(work)]).stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const text = Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join("");
  return PREFIX + btoa(text).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Throws if the fragment is damaged. */
export async function fromFragment(fragment: string): Promise<Work> {
  if (!fragment.startsWith(PREFIX)) throw new Error("Not a known kind of link.");
  const text = atob(fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, output) => ((size += chunk.length) > MOST_BYTES ? output.error(new Error("Too long.")) : output.enqueue(chunk)),
  });
  const packed = new Blob([Uint8Array.from(text, (character) => character.charCodeAt(0))]).stream();
  return validated(await new Response(packed.pipeThrough(new DecompressionStream("deflate")).pipeThrough(bounded)).text());
}

/** Storage may be full or forbidden, and the page works without it. */
function withStorage<T>(action: (storage: Storage) => T): T | null {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

export const save = (work: Work): unknown => withStorage((storage) => storage.setItem(STORAGE_KEY, JSON.stringify(work)));
export const saved = (): Work | null => withStorage((storage) => validated(storage.getItem(STORAGE_KEY) ?? ""));
export const saveTheme = (theme: string): unknown => withStorage((storage) => storage.setItem("arrc.theme", theme));
export const savedTheme = (): string | null => withStorage((storage) => storage.getItem("arrc.theme"));
