// What the page and its workers say to each other. The JSON comes from ../src.

/** A first line and column and a last line and column, from 1, with the end exclusive. */
export type Place = [number, number, number, number];

export interface Diagnostic {
  isError: boolean;
  message: string;
  rendered: string;
  labels: { place: Place | null; message: string }[];
}

export interface Entry {
  name: string;
  signature: string;
  parameters: { name: string; type: string }[];
}

export interface Checked {
  diagnostics: Diagnostic[];
  entries: Entry[] | null;
  types: { place: Place; type: string }[];
}

export interface Listing {
  text: string;
  places: (Place | null)[];
}

export interface Inspected {
  diagnostics: Diagnostic[];
  /** A step that changed nothing has no listing. */
  steps: { name: string; language: string; seconds: number; listing: Listing | null }[];
  kernels: { name: string; summary: string; place: Place | null; source: string }[];
  plan: string | null;
  notes: { place: Place | null; topic: string; text: string }[];
}

export interface Relation {
  analysis: string;
  relation: string;
  about: string;
  rules: string;
  columns: string[];
  rows: string[][];
}

export interface Flat {
  element: string;
  shape: number[];
  bytes: Uint8Array;
}

export type Backend = "gpu" | "interpreter";

export interface Job {
  source: string;
  entry: string;
  input: Uint8Array;
  backend: Backend;
}

export interface Ran {
  backend: Backend;
  compileSeconds: number;
  seconds: number;
  results: { type: string; text: string; leaf: number | null; data?: Flat }[];
  kernels: { name: string; summary: string; line: number | null; launches: number; seconds: number }[];
  traces: string[];
}

export interface Refusal {
  diagnostics: Diagnostic[];
  deviceLost: boolean;
}

export interface Service {
  check(source: string): Checked;
  inspect(source: string): Inspected;
  relations(source: string, step: string): Relation[];
  hasGpu(): Promise<boolean>;
  run(job: Job, profile: boolean): Promise<Ran | Refusal>;
  /** Runs on both back ends, and says where they differ. */
  compare(job: Job): Promise<{ difference: string | null } | Refusal>;
  /** The last run's results in full. */
  text(): Uint8Array;
}

export interface Request {
  id: number;
  method: keyof Service;
  parameters: unknown[];
}

/** After `fatal`, the worker is of no more use. */
export type Reply = { id: number; value: unknown } | { fatal: string };
