// The entry point and its arguments: typed, made up, or from files.

import type { Client } from "./client.ts";
import type { Document, Documents } from "./documents.ts";
import { type Child, button, byId, element, fill, mishap, problem, refill } from "./dom.ts";
import type { Entry, FileContents, Given } from "./protocol.ts";

interface Attachment extends Given, FileContents {
  name: string;
  document: Document;
  entry: string;
  /** The parameters that it was read for. It applies only while they stay as they were. */
  parameters: string;
}

export interface InputsHost {
  /** Waits until the entry points are those of the text as it is. */
  settled(): Promise<unknown>;
  onChange(): void;
}

export class Inputs {
  private readonly choice = byId("entry", HTMLSelectElement);
  private readonly field = byId("input", HTMLTextAreaElement);
  private readonly picker = byId("file", HTMLInputElement);
  private readonly message = byId("message", HTMLElement);
  private entries: Entry[] = [];
  private attachments: Attachment[] = [];

  constructor(
    private readonly documents: Documents,
    private readonly client: Client,
    private readonly host: InputsHost,
  ) {
    this.choice.onchange = () => this.change({ entry: this.choice.value });
    this.field.oninput = () => this.change({ input: this.field.value });
    byId("random", HTMLElement).onclick = () => void this.guarded(() => this.makeUp());
  }

  /** The document's own, or the first if it has no such entry point at present. */
  get entry(): Entry | undefined {
    return this.entries.find(({ name }) => name === this.documents.current.entry) ?? this.entries[0];
  }

  get files(): Attachment[] {
    const applies = ({ document, entry, first, count, parameters }: Attachment) =>
      document === this.documents.current && entry === this.entry?.name && parameters === this.describe(first, count);
    return this.attachments.filter(applies);
  }

  /** Another document is the current one. */
  open(): void {
    this.field.value = this.documents.current.input;
    fill(this.message);
    this.showEntries([]);
  }

  showEntries(entries: Entry[]): void {
    this.entries = entries;
    const { name = this.documents.current.entry, parameters = [], heading = "" } = this.entry ?? {};
    fill(this.choice, ...(entries.length ? entries : [{ name }]).map((entry) => new Option(entry.name)));
    this.choice.value = name;
    const result = element("code", {}, heading.replace(/^.*-> |^(?=.)/, "→ "));
    refill(byId("parameters", HTMLElement), ...parameters.map((_, position) => this.chip(position)), result);
  }

  /** Lets the user choose files, and gives them to `take`. */
  choose(multiple: boolean, take: (files: File[]) => unknown): void {
    Object.assign(this.picker, { multiple, value: "", onchange: () => take([...(this.picker.files ?? [])]) }).click();
  }

  /** With no position, the file goes to the first parameters that have none, as many as it has values for. */
  attach(file: File, position: number | null, lossy = false): Promise<void> {
    return this.guarded(async () => {
      const [document, { entry }] = [this.documents.current, this];
      if (!entry) return problem("error", "The program has an error, or no entry point.");
      const { parameters } = entry.signature;
      const free = parameters.map((_, at) => !this.fileAt(at));
      const first = position ?? Math.max(free.indexOf(true), 0);
      const end = position === null ? [...free.map((own) => own || !free.includes(true)), false].indexOf(false, first) : first + 1;
      const outcome = await this.client.call("readFile", { ...entry.signature, parameters: parameters.slice(first, end) }, file, lossy);
      if ("error" in outcome) return problem("error", outcome.error, outcome.error.includes("--lossy") && button("Read it with --lossy", () => this.attach(file, position, true)));
      const { count } = outcome.value;
      const displaced = this.files.filter((other) => other.first < first + count && first < other.first + other.count);
      this.detach(displaced, { ...outcome.value, name: file.name, first, document, entry: entry.name, parameters: this.describe(first, count, entry) });
    });
  }

  private describe(first: number, count: number, entry = this.entry): string {
    return JSON.stringify(entry?.signature.parameters.slice(first, first + count));
  }

  private fileAt(position: number): Attachment | undefined {
    return this.files.find(({ first, count }) => first <= position && position < first + count);
  }

  private detach(gone: Attachment[], ...added: Attachment[]): void {
    this.attachments = [...this.attachments.filter((other) => !gone.includes(other)), ...added];
    this.showEntries(this.entries);
    this.host.onChange();
  }

  /** A parameter, which takes a file by a click or a drop, and gives it up by another click. */
  private chip(position: number): HTMLElement {
    const [{ name, type } = { name: "", type: "" }, file] = [this.entry?.parameters[position], this.fileAt(position)];
    const id = `parameter-${position}`;
    const take = ([chosen]: File[]) => chosen && this.attach(chosen, position);
    const read = file?.types.length === file?.count ? file?.types[position - file.first] : type;
    const chip = file
      ? button(`${name}: ${read} from ${file.name} ×`, () => this.detach([file]), { id, className: "attached", title: "Stop using this file" })
      : button(`${name}: ${type}`, () => this.choose(false, take), { id, title: `Choose a file for ${name}, or drop one here` });
    chip.dataset.position = `${position}`;
    return chip;
  }

  private change(changes: { entry: string } | { input: string }): void {
    this.documents.change(changes);
    this.showEntries(this.entries);
    this.host.onChange();
  }

  /** Runs a task once the text has been checked, and shows what it gives or throws. */
  private async guarded(task: () => Promise<Child>): Promise<void> {
    await this.host.settled();
    fill(this.message, await task().catch(mishap));
  }

  private async makeUp(): Promise<Child> {
    const { current, project } = this.documents;
    const positions = (this.entry?.parameters ?? []).flatMap((_, position) => (this.fileAt(position) ? [] : position));
    const sizes = Object.fromEntries(this.files.flatMap((file) => Object.entries(file.sizes)));
    const outcome = await this.client.call("sample", project, this.entry?.name ?? current.entry, positions, sizes);
    if ("error" in outcome) return problem("error", outcome.error);
    if (current === this.documents.current) this.change({ input: (this.field.value = outcome.value) });
  }
}
