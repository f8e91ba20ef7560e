// Reads and writes data files, with a module that is loaded when the first is wanted.

import initialise, * as files from "../../generated/files/arrc.js";
import type { Flat, Outcome, Service } from "../protocol.ts";
import { attempt, flat } from "./values.ts";

async function withModule<T>(call: () => T): Promise<Outcome<T>> {
  const failure = await initialise({ module_or_path: new URL("files.wasm", import.meta.url) }).then(() => null, String);
  return failure ? { error: `The code for files could not be loaded (${failure}).` } : attempt(call);
}

const leaf = ({ element, shape, bytes }: Flat): files.Leaf => new files.Leaf(element, shape, bytes);

export const readFile: Service["readFile"] = async (signature, file, lossy) => {
  const bytes = await file.arrayBuffer().catch(String);
  if (typeof bytes === "string") return { error: `Cannot read ${file.name} (${bytes}).` };
  return withModule(() => {
    const contents = new files.Contents(JSON.stringify(signature), file.name, new Uint8Array(bytes), lossy);
    return { ...JSON.parse(contents.describe()), leaves: contents.intoLeaves().map(flat) };
  });
};

export const writeFile: Service["writeFile"] = (signature, name, leaves, only, lossy) =>
  withModule(() => files.write(JSON.stringify(signature), name, leaves.map(leaf), only, lossy));
