// What the page and its workers say to each other. The JSON comes from ../src/page.

/** A first line and column and a last line and column, from 1, with the end exclusive. */
export type Place = [number, number, number, number];

/** The text of every document, and the name of the one that is worked on. */
export interface Project {
  name: string;
  texts: Record<string, string>;
}

export interface Diagnostic {
  isError: boolean;
  message: string;
  hint: string | null;
  file: string | null;
  rendered: string;
  labels: { place: Place | null; message: string }[];
  /** The replacements that would follow the hint. */
  edits: { place: Place | null; text: string }[];
}

/** The page only hands these on, and compares their parameters. */
export interface Signature {
  parameters: unknown[];
}

export interface Entry {
  name: string;
  heading: string;
  signature: Signature;
  parameters: { name: string; type: string }[];
}

/** These four are the language server protocol's: lines count from 0, and characters are UTF-16 units. */
export interface Position {
  line: number;
  character: number;
}
export interface Hint {
  position: Position;
  label: string;
  tooltip?: string;
}
export interface Hover {
  contents: { value: string };
  range: { start: Position; end: Position };
}
export interface CompletionItem {
  label: string;
  kind: number;
  detail?: string;
  documentation?: { value: string };
}

export interface Checked {
  diagnostics: Diagnostic[];
  entries: Entry[] | null;
  hints: Hint[];
  /** The documents that it imports, directly or not. */
  imports: string[];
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

export type Mistake = "Rank" | "Scope" | "Shape" | "Copy";

/** One program of rules, run on one function. Rows are tuples as Rust prints them, and the first are the given ones. */
export interface AnalysisRun {
  analysis: string;
  program: string;
  function: string;
  relations: { name: string; given: number; rows: string[] }[];
  legend: Record<string, { text: string; place: Place | null } | undefined>;
}

export interface Witnessed {
  runs: AnalysisRun[];
  isMistaken: boolean;
  verdict: string | null;
}

export interface Flat {
  element: string;
  shape: number[];
  bytes: Uint8Array;
}

/** The values of some parameters, from the `first` on. */
export interface Given {
  first: number;
  count: number;
  leaves: Flat[];
}

export interface FileContents {
  /** How many parameters it gives values to. */
  count: number;
  leaves: Flat[];
  types: string[];
  sizes: Record<string, number>;
}

export type Backend = "auto" | "cpu" | "gpu" | "interpreter";

export interface Job {
  project: Project;
  entry: string;
  input: string;
  files: Given[];
  backend: Backend;
}

export interface Ran {
  /** What the job's back end came to, and why, if that is another. */
  backend: Backend;
  reason: string | null;
  signature: Signature;
  compileSeconds: number;
  seconds: number;
  isInterpreted: boolean;
  /** Why the device failed, if the processor finished the run for it. */
  setback: string | null;
  results: { type: string; text: string; isPlain: boolean; leaves: Flat[] }[];
  kernels: { name: string; summary: string; place: Place | null; launches: number; seconds: number }[];
  nests: { summary: string; place: Place | null; onProcessor: number; onDevice: number; reason: string }[];
}

export interface Refusal {
  diagnostics: Diagnostic[];
  cause: string;
}

export type Outcome<T> = { value: T } | { error: string };

export interface Service {
  check(project: Project): Checked;
  /** Those of `check`, and what became of each line. */
  hints(project: Project): Hint[];
  hover(project: Project, position: Position): Hover | null;
  complete(project: Project, position: Position): CompletionItem[];
  /** Nothing if it does not parse. */
  format(project: Project): string | null;

  inspect(project: Project, forDevice: boolean): Inspected;
  /** With no step, as the source is checked. */
  witness(project: Project, forDevice: boolean, step: string | null, mistake: Mistake | null): Witnessed;

  sample(project: Project, entry: string, positions: number[], sizes: Record<string, number>): Outcome<string>;
  /** For as many of the first parameters as the file has values. */
  readFile(signature: Signature, file: File, lossy: boolean): Promise<Outcome<FileContents>>;
  /** The leaves are those of all results, or of `only` one. */
  writeFile(signature: Signature, name: string, leaves: Flat[], only: number | null, lossy: boolean): Promise<Outcome<Uint8Array>>;

  /** Why there is no WebGPU, if there is none. */
  whyNoGpu(): Promise<string | null>;
  run(job: Job, profile: boolean): Promise<Ran | Refusal>;
  /** Says where these leaves differ from the interpreter's. */
  compare(job: Job, leaves: Flat[]): Promise<{ difference: string | null } | Refusal>;
}

/** A worker's first message is the module. */
export type Request = WebAssembly.Module | { id: number; method: keyof Service; parameters: unknown[] };

/** A line of trace, or why the processor does a run over again. */
export type Progress = { trace: string } | { startOver: string };

/** After `fatal`, the worker is of no more use. */
export type Reply = { id: number; value: unknown } | Progress | { fatal: string };
