// The controls for documents: the list, the buttons beside it, and the warning that one is not saved.

import type { Documents } from "./documents.ts";
import { button, byId, download, fill } from "./dom.ts";
import { documentName } from "./work.ts";

const MARKS = { draft: " (unchanged)", saved: "", unsaved: " (not saved)" };

/** Gives the answer, unless it is cancelled. With no `name` there is nothing to type. `objection` says what is wrong with one. */
function ask(question: string, verb: string, name: string | null, objection: (typed: string) => string = () => ""): Promise<string | null> {
  const [dialog, field] = [byId("dialog", HTMLDialogElement), byId("name", HTMLInputElement)];
  [byId("question", HTMLElement).textContent, byId("confirm", HTMLElement).textContent] = [question, verb];
  Object.assign(field, { hidden: name === null, disabled: name === null, value: name ?? "", oninput: () => field.setCustomValidity(objection(field.value)) });
  field.setCustomValidity("");
  byId("cancel", HTMLElement).onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  if (name === null) byId("cancel", HTMLElement).focus();
  else field.setSelectionRange(0, name.replace(/\.fut$/, "").length);
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? field.value : null)));
}

export class Shelf {
  private readonly list = byId("documents", HTMLSelectElement);
  private readonly warning = byId("unsaved", HTMLElement);

  constructor(private readonly documents: Documents) {
    this.list.onchange = () => documents.open(documents.all.find(({ id }) => id === this.list.value) ?? documents.current);
    byId("new", HTMLElement).onclick = () => void this.create();
    byId("rename", HTMLElement).onclick = () => void this.rename();
    byId("delete", HTMLElement).onclick = () => void this.remove();
    byId("export", HTMLElement).onclick = () => download(documents.current.name, documents.current.source);
    window.addEventListener("beforeunload", (event) => this.warning.hidden || event.preventDefault());
  }

  show(): void {
    const { all, current } = this.documents;
    fill(this.list, ...all.map(({ id, name, state }) => new Option(name + MARKS[state], id)));
    this.list.value = current.id;
    const unsaved = all.filter(({ state }) => state === "unsaved");
    const text = "Your changes are not saved: this browser's storage is full, or turned off. Delete a document, or download this before you leave.";
    this.warning.hidden = !unsaved.length;
    fill(this.warning, unsaved.length > 0 && text, ...unsaved.map((own) => button(`Download ${own.name}`, () => download(own.name, own.source))));
  }

  private async askName(question: string, verb: string, suggested: string): Promise<string | null> {
    const objection = (typed: string) => {
      const name = documentName(typed);
      if (!name) return "Use a name such as model or lib/vectors.";
      return name !== suggested && this.documents.has(name) ? `There is a ${name} already.` : "";
    };
    const typed = await ask(question, verb, suggested, objection);
    return typed === null ? null : documentName(typed);
  }

  private async create(): Promise<void> {
    const name = await this.askName("Name the new document. Others can import it by this name.", "Create", this.documents.freeName("main.fut"));
    if (name) this.documents.create({ name, source: "", entry: "main", input: "" });
  }

  private async rename(): Promise<void> {
    const name = await this.askName(`Rename ${this.documents.current.name} to`, "Rename", this.documents.current.name);
    if (!name) return;
    this.documents.change({ name });
    this.documents.open(this.documents.current);
  }

  private async remove(): Promise<void> {
    const { current } = this.documents;
    const answer = await ask(`Delete ${current.name}? This cannot be undone.`, "Delete", null);
    if (answer !== null && current === this.documents.current) this.documents.deleteCurrent();
  }
}
