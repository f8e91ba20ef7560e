// The named documents. Nothing but deleting one loses its text: not an example, a link, another tab or full storage.

import type { Project } from "./protocol.ts";
import * as storage from "./storage.ts";
import type { Work } from "./work.ts";

export interface Document extends Work {
  id: string;
  /** A draft is an example or a link that has not been changed, and is not stored. Storage has refused an unsaved one. */
  state: "draft" | "saved" | "unsaved";
  /** What storage held when this tab last looked. */
  json: string | null;
  /** Whether this tab has changed it since it was opened. */
  isOwn: boolean;
}

export interface DocumentsHost {
  /** The names or the states have changed. */
  onListed(): void;
  /** Another document is the current one, or another tab has changed that one. */
  onOpened(): void;
  /** Another tab has changed the documents that had these names. */
  onElsewhere(names: string[]): void;
  /** Another tab has changed what this one was editing, whose text now has a new name. */
  onParted(before: string, now: string): void;
}

const newId = (): string => crypto.getRandomValues(new Uint32Array(3)).join("-");
const draft = (work: Work): Document => ({ ...work, id: newId(), state: "draft", json: null, isOwn: false });

export class Documents {
  private list: Document[] = [];
  current: Document;

  /** `first` is what a newcomer sees. */
  constructor(
    private readonly host: DocumentsHost,
    private readonly first: Work,
  ) {
    for (const id of storage.storedIds()) this.reread(id);
    const migrated = this.migrate();
    this.current = migrated ?? this.list.find(({ id }) => id === storage.lastOpened()) ?? this.fallback();
    window.addEventListener("storage", ({ key }) => this.notice(key === null ? this.list.map(({ id }) => id) : [storage.idOf(key) ?? []].flat()));
  }

  get all(): Document[] {
    return this.list.toSorted((a, b) => a.name.localeCompare(b.name));
  }

  get project(): Project {
    const documents = [...this.all, this.current];
    return { name: this.current.name, texts: Object.fromEntries(documents.map(({ name, source }) => [name, source])) };
  }

  has(name: string): boolean {
    return this.list.some((document) => document.name === name);
  }

  freeName(wanted: string): string {
    let name = wanted;
    for (let number = 2; this.has(name); number++) name = wanted.replace(/(-\d+)?\.fut$/, `-${number}.fut`);
    return name;
  }

  open(document: Document): void {
    [this.current.isOwn, this.current] = [false, document];
    if (document.state === "saved") storage.noteOpened(document.id);
    this.host.onOpened();
    this.host.onListed();
  }

  /** Opens the first as a draft, with the others for it to import. If their names are taken, they get a folder. */
  openDrafts(works: Work[]): void {
    this.list = this.list.filter(({ state }) => state !== "draft");
    let folder = "";
    for (let number = 1; works.length > 1 && works.some(({ name }) => this.has(folder + name)); number++) folder = `link-${number}/`;
    const drafts = works.map((work) => draft({ ...work, name: this.freeName(folder + work.name) }));
    this.list.push(...drafts);
    this.open(drafts[0] ?? this.current);
  }

  create(work: Work): void {
    const made = this.added(work);
    this.store(made);
    this.open(made);
  }

  /** Changes the current document, and stores it at once. */
  change(changes: Partial<Work>): void {
    const { current } = this;
    // This tab may have been asleep when another wrote.
    if (current.json !== (storage.read(current.id)?.json ?? null)) this.part(current);
    Object.assign(current, changes, { isOwn: true });
    const companions = current.state === "draft" ? this.list.filter(({ state }) => state === "draft") : [current];
    for (const document of companions) document.state = "unsaved";
    this.storeUnsaved();
  }

  deleteCurrent(): void {
    storage.erase(this.current.id);
    this.list = this.list.filter((document) => document !== this.current);
    this.open(this.fallback());
    this.storeUnsaved();
  }

  private storeUnsaved(): void {
    for (const document of this.list) if (document.state === "unsaved") this.store(document);
    if (this.current.state === "saved") storage.noteOpened(this.current.id);
    this.host.onListed();
  }

  private store(document: Document): void {
    const json = storage.write(document.id, document);
    [document.state, document.json] = json === null ? ["unsaved", document.json] : ["saved", json];
  }

  private added(work: Work): Document {
    const made = draft({ ...work, name: this.freeName(work.name) });
    this.list.push(made);
    return made;
  }

  private fallback(): Document {
    return this.all[0] ?? this.added(this.first);
  }

  /** The old key stays until the new one has been written. */
  private migrate(): Document | null {
    const work = storage.soleWork();
    if (!work) return null;
    const document = this.added(work);
    this.store(document);
    if (document.state !== "saved") return document;
    storage.eraseSoleWork();
    storage.noteOpened(document.id);
    return document;
  }

  /** Takes what storage has under an id. */
  private reread(id: string): void {
    const [stored, known] = [storage.read(id), this.list.find((document) => document.id === id)];
    if (!stored) this.list = this.list.filter((document) => document !== known);
    else if (known) Object.assign(known, stored.work, { json: stored.json });
    else this.list.push({ ...stored.work, id, state: "saved", json: stored.json, isOwn: false });
  }

  /** Leaves a document's id to the tab that has written there, and keeps this tab's text under another. */
  private part(document: Document): void {
    const { id, name } = document;
    Object.assign(document, { id: newId(), name: "", state: "unsaved", json: null });
    this.reread(id);
    document.name = this.freeName(name);
    this.host.onParted(name, document.name);
  }

  /** Other tabs have written to these ids. */
  private notice(ids: string[]): void {
    if (!ids.length) return;
    const { current } = this;
    const [before, names] = [current.json, this.list.filter(({ id }) => ids.includes(id)).map(({ name }) => name)];
    for (const id of ids) {
      const known = this.list.find((document) => document.id === id);
      if (known && known.json === (storage.read(id)?.json ?? null)) continue;
      if (known && (known.isOwn || known.state === "unsaved")) this.part(known);
      else this.reread(id);
    }
    this.storeUnsaved();
    if (!this.list.includes(current)) this.open(this.fallback());
    else if (current.json !== before && !current.isOwn) this.open(current);
    else this.host.onElsewhere(names);
  }
}
