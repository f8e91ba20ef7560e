// Wires the page together. Checking, inspecting and running each have a worker, so that none waits for another.

import { Checker } from "./checker.ts";
import { Client } from "./client.ts";
import { type Document, Documents } from "./documents.ts";
import { byId, element, say } from "./dom.ts";
import { Editor } from "./editor.ts";
import { type Example, first, gallery } from "./gallery.ts";
import { Inputs } from "./inputs.ts";
import { Inspector } from "./inspector.ts";
import { fromFragment, toFragment } from "./link.ts";
import type { Backend } from "./protocol.ts";
import { Runs } from "./runs.ts";
import { Shelf } from "./shelf.ts";
import { saveTheme, savedTheme } from "./storage.ts";
import { documentName } from "./work.ts";

const [examples, backend] = [byId("examples", HTMLSelectElement), byId("backend", HTMLSelectElement)];
const tabs = [...document.querySelectorAll<HTMLButtonElement>("[role=tab]")];
let view = "result";
let shown: Document | undefined;

const helper = new Client();
const documents: Documents = new Documents(
  {
    onListed: () => shelf.show(),
    onOpened: opened,
    onElsewhere(names) {
      if (checker.imports.some((name) => names.includes(name))) runs.markStale();
      checker.schedule(true);
    },
    onParted(before, now) {
      say(before === now ? `Another tab has removed ${before}. This tab has kept its text.` : `Another tab has changed ${before}. This tab's text is kept as ${now}.`);
      checker.schedule(false);
    },
  },
  first,
);
const shelf = new Shelf(documents);
const editor = new Editor(byId("editor", HTMLElement), {
  hover: (position) => checker.client.call("hover", documents.project, position).catch(() => null),
  complete: (position) => checker.client.call("complete", documents.project, position).catch(() => null),
  onFormat: () => void checker.format(),
  onEdit(source) {
    forgetLink();
    documents.change({ source });
    // The editor cannot be changed while it tells of a change.
    queueMicrotask(() => runs.markStale());
    checker.schedule(true);
  },
});
const checker: Checker = new Checker(editor, {
  project: () => documents.project,
  onChecked({ entries }) {
    if (entries) inputs.showEntries(entries);
    if (view !== "result") void inspector.show(view);
  },
});
const inputs = new Inputs(documents, helper, {
  settled: () => checker.settled(),
  onChange() {
    forgetLink();
    runs.markStale();
  },
});
const inspector = new Inspector(() => documents.project, (...places) => editor.mark(...places));
const runs = new Runs({ helper, onFailures: (failures) => checker.showFailures(failures), mark: (place) => editor.mark(place) });

function opened(): void {
  const { current } = documents;
  if (current !== shown) {
    forgetLink();
    inspector.teach((current as Example).lesson);
  }
  shown = current;
  checker.schedule(false);
  editor.open(current);
  inputs.open();
  runs.clear();
}

/** The link in the address bar, and what was said of it, no longer fit what is shown. */
function forgetLink(): void {
  examples.value = "";
  if (!location.hash) return;
  history.replaceState(null, "", location.pathname + location.search);
  say(null);
}

function showView(name: string): void {
  view = name;
  for (const tab of tabs) [tab.ariaSelected, tab.tabIndex] = tab.dataset.view === name ? ["true", 0] : ["false", -1];
  [byId("result", HTMLElement).hidden, byId("inspector", HTMLElement).hidden] = [name !== "result", name === "result"];
  editor.mark();
  if (name !== "result") void inspector.show(name);
}

function run(): void {
  showView("result");
  void runs.run(async () => {
    // The entry points are known only once the text has been checked.
    await checker.settled();
    const [{ project, current }, { entry }] = [documents, inputs];
    const files = inputs.files.map(({ first, count, leaves }) => ({ first, count, leaves }));
    return [{ project, entry: entry?.name ?? current.entry, input: current.input, files, backend: backend.value as Backend }, entry];
  });
}

/** A program becomes a document, and anything else gives arguments: to one parameter, if there is a position. */
async function takeFiles(files: File[], position: number | null): Promise<void> {
  for (const file of files) {
    const name = file.name.endsWith(".fut") && (documentName(file.name) ?? "main.fut");
    if (name) documents.create({ name, source: await readText(file), entry: "main", input: "" });
    else await inputs.attach(file, file === files[0] ? position : null);
  }
}

/** Unlike `File.text`, this follows a byte-order mark. */
function readText(file: File): Promise<string> {
  const reader = new FileReader();
  reader.readAsText(file);
  return new Promise((resolve, reject) => Object.assign(reader, { onload: () => resolve(reader.result as string), onerror: () => reject(reader.error) }));
}

async function share(): Promise<void> {
  await checker.settled();
  const { imports } = checker;
  const fragment = await toFragment([documents.current, ...documents.all.filter(({ name }) => imports.includes(name))]).catch(() => null);
  if (!fragment) return say("This is too long for a link. Download it instead.");
  history.replaceState(null, "", fragment);
  const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  const held = `It holds the program${imports.length ? ` and ${imports.join(", ")}` : ""}${inputs.files.length ? ", but not your data files" : ""}`;
  say(`The link is in the address bar${copied ? " and on the clipboard" : ""}. ${held}. Nothing was uploaded.`);
}

/** Opens a shared link, if there is one. It does not run until asked. */
async function openLink(): Promise<void> {
  const { hash } = location;
  if (!hash) return;
  const works = await fromFragment(hash).catch(() => null);
  if (!works) return say("This link is damaged, perhaps cut short when it was copied. Your own documents are as they were.");
  // A link that is reloaded after Share is a document that is here already.
  const isHere = works.every((work) => documents.all.some((own) => own.name === work.name && own.source === work.source));
  const own = documents.all.find(({ name, entry, input }) => isHere && name === works[0]?.name && entry === works[0].entry && input === works[0].input);
  if (own) documents.open(own);
  else documents.openDrafts(works);
  history.replaceState(null, "", hash);
  if (!own) say("This program came from a link, and your own documents are still in the list. Press Run when you want to run it.");
}

for (const [label, group] of Object.entries(gallery)) {
  examples.append(element("optgroup", { label }, ...Object.keys(group).map((title) => new Option(title))));
}
examples.onchange = () => {
  const title = examples.value;
  documents.openDrafts(Object.values(gallery).flatMap((group) => group[title] ?? []));
  // The arrow keys go on from here.
  examples.value = title;
};
byId("run", HTMLElement).onclick = run;
byId("share", HTMLElement).onclick = () => void share();
byId("tidy", HTMLElement).onclick = () => void checker.format();
byId("open", HTMLElement).onclick = () => inputs.choose(true, (files) => takeFiles(files, null));
byId("theme", HTMLElement).onclick = () => {
  const { dataset } = document.documentElement;
  saveTheme((dataset.theme = dataset.theme === "dark" ? "light" : "dark"));
};
for (const [position, tab] of tabs.entries()) {
  tab.onclick = () => showView(tab.dataset.view ?? "result");
  tab.onkeydown = ({ key }) => {
    const next = key === "ArrowRight" ? tabs[(position + 1) % tabs.length] : key === "ArrowLeft" ? tabs.at(position - 1) : undefined;
    next?.focus();
    next?.click();
  };
}
document.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && run());
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener(
  "drop",
  (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    const position = event.target instanceof HTMLElement ? event.target.dataset.position : undefined;
    void takeFiles([...event.dataTransfer.files], position === undefined ? null : Number(position));
  },
  { capture: true },
);
window.addEventListener("hashchange", () => void openLink());

document.documentElement.dataset.theme = savedTheme() ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
shown = documents.current;
documents.open(shown);
await openLink();
document.body.dataset.ready = "true";
const absence = await helper.call("whyNoGpu").catch(() => null);
if (absence) Object.assign(byId("webgpu", HTMLOptionElement), { disabled: true, text: "WebGPU (not here)", title: absence });
