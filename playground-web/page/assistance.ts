// The language server's completion, hover and inlay hints, as extensions of the editor.

import { type CompletionContext, type CompletionResult, autocompletion } from "@codemirror/autocomplete";
import { type Extension, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, type Tooltip, WidgetType, activateHover, hoverTooltip, keymap } from "@codemirror/view";
import { element } from "./dom.ts";
import type { CompletionItem, Hint, Hover, Position } from "./protocol.ts";

/** Each gives nothing if it was cut short. */
export interface Assistant {
  hover(position: Position): Promise<Hover | null>;
  complete(position: Position): Promise<CompletionItem[] | null>;
}

/** The protocol's `CompletionItemKind`s, as CodeMirror names them. */
const KINDS: Record<number, string> = { 3: "function", 5: "property", 6: "variable", 8: "interface", 9: "namespace", 22: "type" };
const NAME = /[\p{L}\p{N}_']*/u;

function toPosition(text: Text, offset: number): Position {
  const { number, from } = text.lineAt(offset);
  return { line: number - 1, character: offset - from };
}

function toOffset(text: Text, { line, character }: Position): number {
  const { from, to } = text.line(Math.min(line + 1, text.lines));
  return Math.min(from + character, to);
}

/** Its text is drawn by the style sheet, so that it is never copied or read out with the program. */
class HintWidget extends WidgetType {
  constructor(private readonly hint: Hint) {
    super();
  }

  override eq({ hint }: HintWidget): boolean {
    return hint.label === this.hint.label && hint.tooltip === this.hint.tooltip;
  }

  toDOM(): HTMLElement {
    const { label, tooltip = "" } = this.hint;
    const made = element("span", { className: tooltip ? "hint outcome" : "hint", title: tooltip, ariaHidden: "true" });
    made.dataset.label = label;
    return made;
  }
}

export function hintDecorations(text: Text, hints: Hint[]): DecorationSet {
  return Decoration.set(hints.map((hint) => Decoration.widget({ widget: new HintWidget(hint), side: 1 }).range(toOffset(text, hint.position))), true);
}

export function assistance(assistant: Assistant): Extension {
  async function complete(context: CompletionContext): Promise<CompletionResult | null> {
    const { state, pos, explicit } = context;
    const from = context.matchBefore(NAME)?.from ?? pos;
    const before = state.sliceDoc(state.doc.lineAt(pos).from, pos);
    if (before.includes("--") || (from === pos && !explicit && !before.endsWith("."))) return null;
    const items = (await assistant.complete(toPosition(state.doc, pos))) ?? [];
    const options = items.map(({ label, kind, detail, documentation }) => ({ label, detail, type: KINDS[kind], info: documentation?.value || undefined }));
    return { from, options, validFor: new RegExp(`^${NAME.source}$`, "u") };
  }

  const hover = hoverTooltip(async ({ state: { doc } }, offset): Promise<Tooltip | null> => {
    const found = await assistant.hover(toPosition(doc, offset));
    const [, head, comment] = /^```futhark\n(.*?)\n```\s*(.*)$/s.exec(found?.contents.value ?? "") ?? [];
    if (!found || !head) return null;
    const dom = element("div", { className: "hover" }, element("code", {}, head), comment && element("p", {}, comment));
    return { pos: toOffset(doc, found.range.start), end: toOffset(doc, found.range.end), above: true, create: () => ({ dom }) };
  });

  return [
    // Nothing is selected at first, so that Enter after a whole word such as `in` still starts a line.
    autocompletion({ override: [complete], selectOnOpen: false }),
    hover,
    keymap.of([{ key: "Mod-i", run: (view) => (activateHover(view, view.state.selection.main.head, 1, { tooltip: hover, until: () => true }), true) }]),
  ];
}
