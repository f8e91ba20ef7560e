// Wires the page together. One worker checks and inspects while another runs, so Stop costs only the run.

import { Client } from "./client.ts";
import { byId, element, note } from "./dom.ts";
import { Editor } from "./editor.ts";
import { first, gallery } from "./gallery.ts";
import { Inspector } from "./inspector.ts";
import type { Entry } from "./protocol.ts";
import { Runs } from "./runs.ts";
import { type Work, fromFragment, save, saveTheme, saved, savedTheme, toFragment } from "./share.ts";

const TYPING_PAUSE_MS = 250;

const [examples, entryChoice, backend] = [byId("examples", HTMLSelectElement), byId("entry", HTMLSelectElement), byId("backend", HTMLSelectElement)];
const [input, fileChoice] = [byId("input", HTMLTextAreaElement), byId("file", HTMLInputElement)];
const [runButton, stopButton] = [byId("run", HTMLButtonElement), byId("stop", HTMLButtonElement)];
const [status, notice, signature] = [byId("status", HTMLElement), byId("notice", HTMLElement), byId("signature", HTMLElement)];
const [resultPanel, inspectorPanel] = [byId("result", HTMLElement), byId("inspector", HTMLElement)];
const tabs = [...document.querySelectorAll<HTMLButtonElement>("[role=tab]")];

let entries: Entry[] = [];
let entryName = "main";
let view = "result";
/** Arguments from a file, which stand in for the typed ones until those are edited. */
let dropped: Uint8Array | null = null;
let pause: number | undefined;
let checking = Promise.resolve();
let isLoading = false;

const checker = new Client();
const editor = new Editor(byId("editor", HTMLElement), edited);
const inspector = new Inspector(checker, (place) => editor.mark(place));
const runs = new Runs({
  panel: resultPanel,
  onBusy: (busy) => (stopButton.disabled = !busy),
  onProblems: (source, diagnostics) => source === editor.text && editor.showDiagnostics(diagnostics),
});

const work = (): Work => ({ source: editor.text, entry: entryName, input: input.value });
const entry = (): Entry | undefined => entries.find(({ name }) => name === entryName);

function keep(): void {
  save(work());
  notice.hidden = true;
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}

function edited(): void {
  if (!isLoading) keep();
  status.className = "";
  status.textContent = "Checking…";
  clearTimeout(pause);
  pause = window.setTimeout(checkNow, isLoading ? 0 : TYPING_PAUSE_MS);
}

function checkNow(): void {
  clearTimeout(pause);
  [pause, checking] = [undefined, check()];
}

async function check(): Promise<void> {
  const source = editor.text;
  // Whatever it is working on is out of date, and may never end.
  if (checker.isBusy) checker.stop();
  try {
    const checked = await checker.call("check", source);
    if (source !== editor.text) return;
    editor.showDiagnostics(checked.diagnostics);
    editor.showTypes(checked.types);
    const error = checked.diagnostics.find(({ isError }) => isError);
    const line = error?.labels[0]?.place?.[0];
    status.className = error ? "bad" : "fine";
    status.textContent = error ? `${line ? `Line ${line}: ` : ""}${error.message}` : "No errors.";
    showEntries(checked.entries ?? entries);
    showView(view);
  } catch (error) {
    if (source === editor.text && error instanceof Error && error.message) status.textContent = `The checker crashed: ${error.message}`;
  }
}

function showEntries(found: Entry[]): void {
  entries = found;
  entryName = entry()?.name ?? entries[0]?.name ?? entryName;
  entryChoice.replaceChildren(...(entries.length ? entries : [{ name: entryName }]).map(({ name }) => new Option(name)));
  entryChoice.value = entryName;
  signature.textContent = entry()?.signature ?? "";
}

function showView(name: string): void {
  view = name;
  for (const tab of tabs) [tab.ariaSelected, tab.tabIndex] = tab.dataset.view === name ? ["true", 0] : ["false", -1];
  [resultPanel.hidden, inspectorPanel.hidden] = [name !== "result", name === "result"];
  if (name !== "result") void inspector.show(name, editor.text, inspectorPanel);
}

async function run(): Promise<void> {
  showView("result");
  runs.clear(note("Running…"));
  // The entry points are known only once the text has been checked.
  if (pause !== undefined) checkNow();
  await checking;
  const job = { source: editor.text, entry: entryName, input: dropped ?? new TextEncoder().encode(input.value) };
  void runs.run({ ...job, backend: backend.value === "gpu" ? "gpu" : "interpreter" }, entry());
}

function setInput(text: string, file: { name: string; bytes: Uint8Array } | null = null): void {
  [input.value, dropped] = [text, file?.bytes ?? null];
  input.placeholder = file ? `${file.name} (${file.bytes.length} bytes)` : "Values, or types such as [100]f32 for random ones";
}

function load(loaded: Work): void {
  isLoading = true;
  [entries, entryName, editor.text] = [[], loaded.entry, loaded.source];
  isLoading = false;
  setInput(loaded.input);
  showEntries([]);
  runs.clear(note("Press Run, or Ctrl-Enter."));
}

async function takeFile(file: File | undefined): Promise<void> {
  if (file?.name.endsWith(".fut")) editor.text = await file.text();
  else if (file) setInput("", { name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) });
}

function say(text: string): void {
  [notice.textContent, notice.hidden] = [text, false];
}

/** Loads a shared link, if there is one. It does not run until asked. */
async function openLink(): Promise<void> {
  if (!location.hash) return;
  try {
    load(await fromFragment(location.hash));
    say("This program came from a link. Press Run when you want to run it.");
  } catch {
    say("This link is damaged, perhaps cut short when it was copied. Your own text is kept.");
  }
}

function setTheme(theme: string): void {
  document.documentElement.dataset.theme = theme;
}

for (const [label, group] of Object.entries(gallery)) {
  examples.append(element("optgroup", { label }, ...Object.keys(group).map((title) => new Option(title))));
}
examples.addEventListener("change", () => {
  load(Object.values(gallery).map((group) => group[examples.value]).find(Boolean) ?? work());
  examples.value = "";
  keep();
});
entryChoice.addEventListener("change", () => {
  entryName = entryChoice.value;
  showEntries(entries);
  keep();
});
input.addEventListener("input", () => {
  setInput(input.value);
  keep();
});
byId("random", HTMLButtonElement).addEventListener("click", () => {
  // A lone integer is usually a size, so it matches the arrays' own.
  const sample = (type: string) => (/^[iu]\d+$/.test(type) ? "32" : type.replace(/\[[^\]\d][^\]]*\]|\[\]/g, "[32]"));
  setInput(entry()?.parameters.map(({ type }) => sample(type)).join(" ") ?? "");
  keep();
});
byId("open", HTMLButtonElement).addEventListener("click", () => fileChoice.click());
fileChoice.addEventListener("change", () => void takeFile(fileChoice.files?.[0]).then(() => (fileChoice.value = "")));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener(
  "drop",
  (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    void takeFile(event.dataTransfer.files[0]);
  },
  { capture: true },
);
runButton.addEventListener("click", () => void run());
stopButton.addEventListener("click", () => runs.stop());
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void run();
});
for (const [position, tab] of tabs.entries()) {
  tab.addEventListener("click", () => showView(tab.dataset.view ?? "result"));
  tab.addEventListener("keydown", ({ key }) => {
    const next = key === "ArrowRight" ? tabs[(position + 1) % tabs.length] : key === "ArrowLeft" ? tabs.at(position - 1) : undefined;
    next?.focus();
    next?.click();
  });
}
byId("share", HTMLButtonElement).addEventListener("click", async () => {
  history.replaceState(null, "", await toFragment(work()));
  const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  say(`The link is in the address bar${copied ? " and on the clipboard" : ""}. It holds the whole program; nothing was uploaded.`);
});
byId("theme", HTMLButtonElement).addEventListener("click", () => {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  setTheme(theme);
  saveTheme(theme);
});
window.addEventListener("hashchange", () => void openLink());

setTheme(savedTheme() ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
const earlier = saved();
load(earlier ?? first);
await openLink();
if (!(await runs.hasGpu().catch(() => true))) {
  backend.replaceChildren(new Option("Interpreter (no WebGPU)", "gpu"));
}
document.body.dataset.ready = "true";
