// A piece of work, and the documents that it imports, as a URL fragment.
//
// A fragment is `v1.` and then JSON, compressed with zlib, in URL-safe base 64. Links live on, so a field may be
// added, but any other change needs a new prefix, and this one must keep working.

import { type Work, documentName, parseWork } from "./work.ts";

const PREFIX = "#v1.";
const MOST_BYTES = 1 << 22;

/** Throws if they are too long for a link that opens. */
export async function toFragment([work, ...imports]: Work[]): Promise<string> {
  const json = new Blob([JSON.stringify({ ...parseWork(work), imports: imports.map(parseWork) })]);
  if (json.size > MOST_BYTES) throw new Error("Too long.");
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const text = Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join("");
  return PREFIX + btoa(text).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Throws if the fragment is damaged. */
export async function fromFragment(fragment: string): Promise<Work[]> {
  if (!fragment.startsWith(PREFIX)) throw new Error("Not a known kind of link.");
  const text = atob(fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, output) => ((size += chunk.length) > MOST_BYTES ? output.error(new Error("Too long.")) : output.enqueue(chunk)),
  });
  const packed = new Blob([Uint8Array.from(text, (character) => character.charCodeAt(0))]).stream();
  const json = (await new Response(packed.pipeThrough(new DecompressionStream("deflate")).pipeThrough(bounded)).json()) as { imports?: unknown[] };
  const works = [json, ...(json.imports ?? [])].map(parseWork);
  if (works.some(({ name }) => documentName(name) !== name)) throw new Error("Not a document's name.");
  return works;
}
