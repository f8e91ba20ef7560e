// The protocol's values as the module's.

import * as arrc from "../../generated/arrc.js";
import type { Flat, Given, Project } from "../protocol.ts";

export function withProject<T>({ name, texts }: Project, use: (project: arrc.Project) => T): T {
  const project = new arrc.Project(name, Object.keys(texts), Object.values(texts));
  const result = attempt(() => use(project));
  project.free();
  if ("error" in result) throw result.error;
  return result.value;
}

/** The module throws what it refuses as a string. Anything else is a crash, after which it must not be called. */
export function attempt<T>(call: () => T): { value: T } | { error: string } {
  try {
    return { value: call() };
  } catch (error) {
    if (typeof error !== "string") throw error;
    return { error };
  }
}

export const leaf = ({ element, shape, bytes }: Flat): arrc.Leaf => new arrc.Leaf(element, shape, bytes);

export const given = ({ first, count, leaves }: Given): arrc.Given => new arrc.Given(first, count, leaves.map(leaf));

export function flat(leaf: arrc.Leaf): Flat {
  const copy = { element: leaf.element, shape: [...leaf.shape], bytes: leaf.bytes };
  leaf.free();
  return copy;
}
