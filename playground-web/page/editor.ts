// The editor: CodeMirror, with the compiler's diagnostics, types and marks drawn on the source.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { StateEffect, StateField, type StateEffectType } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType, hoverTooltip, keymap, lineNumbers } from "@codemirror/view";
import { element } from "./dom.ts";
import { futhark } from "./highlight.ts";
import type { Checked, Diagnostic, Place } from "./protocol.ts";

/** Decorations that an effect replaces, and an edit removes. */
function layer(): [StateEffectType<DecorationSet>, StateField<DecorationSet>] {
  const replace = StateEffect.define<DecorationSet>();
  const field = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (old, change) => change.effects.find((effect) => effect.is(replace))?.value ?? (change.docChanged ? Decoration.none : old),
    provide: (own) => EditorView.decorations.from(own),
  });
  return [replace, field];
}

const [setMark, markLayer] = layer();
const [setChain, chainLayer] = layer();

/** One step of an error's explanation, at the end of its line. */
class Link extends WidgetType {
  constructor(private readonly text: string) {
    super();
  }

  toDOM(): HTMLElement {
    return element("span", { className: "link" }, this.text);
  }
}

export class Editor {
  private readonly view: EditorView;
  private types: Checked["types"] = [];

  constructor(parent: HTMLElement, onEdit: () => void) {
    this.view = new EditorView({
      parent,
      extensions: [
        lineNumbers(),
        EditorView.lineWrapping,
        history(),
        bracketMatching(),
        futhark,
        markLayer,
        chainLayer,
        // The page runs the program on this key.
        keymap.of([{ key: "Mod-Enter", run: () => true }, ...defaultKeymap, ...historyKeymap]),
        hoverTooltip((_, position) => this.typeAt(position)),
        EditorView.contentAttributes.of({ "aria-label": "Futhark source" }),
        EditorView.updateListener.of((update) => {
          if (!update.docChanged) return;
          this.types = [];
          onEdit();
        }),
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  set text(insert: string) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert }, selection: { anchor: 0 }, scrollIntoView: true });
  }

  /** The compiler counts characters, and the editor UTF-16 units. */
  private range([firstLine, firstColumn, lastLine, lastColumn]: Place): { from: number; to: number } {
    const { doc } = this.view.state;
    const offset = (number: number, column: number) => {
      const line = doc.line(Math.min(Math.max(number, 1), doc.lines));
      return line.from + [...line.text].slice(0, column - 1).join("").length;
    };
    return { from: offset(firstLine, firstColumn), to: offset(lastLine, lastColumn) };
  }

  private typeAt(position: number) {
    const line = this.view.state.doc.lineAt(position).number;
    const near = this.types.filter(({ place }) => place[0] === line).map(({ place, type }) => ({ ...this.range(place), type }));
    const [found] = near.filter(({ from, to }) => from <= position && position <= to).sort((a, b) => a.to - a.from - (b.to - b.from));
    if (!found) return null;
    return { pos: found.from, end: found.to, above: true, create: () => ({ dom: element("div", { className: "hover" }, found.type) }) };
  }

  showTypes(types: Checked["types"]): void {
    this.types = types;
  }

  /** Underlines each diagnostic, and writes the first error's explanation along the source. */
  showDiagnostics(diagnostics: Diagnostic[]): void {
    const underlines = diagnostics.flatMap(({ isError, message, labels }) => {
      const place = labels.find((label) => label.place)?.place;
      return place ? [{ ...this.range(place), message, severity: isError ? ("error" as const) : ("warning" as const) }] : [];
    });
    const labels = diagnostics.find((diagnostic) => diagnostic.isError)?.labels ?? [];
    const chain = labels.flatMap(({ place, message }) => {
      if (!place || !message || labels.length < 2) return [];
      const { from, to } = this.range(place);
      const link = Decoration.widget({ widget: new Link(message), side: 1 }).range(this.view.state.doc.lineAt(from).to);
      return from < to ? [Decoration.mark({ class: "linked" }).range(from, to), link] : [link];
    });
    this.view.dispatch(setDiagnostics(this.view.state, underlines), { effects: setChain.of(Decoration.set(chain, true)) });
  }

  mark(place: Place | null): void {
    const range = place && this.range(place);
    if (!range || range.from >= range.to) return this.view.dispatch({ effects: setMark.of(Decoration.none) });
    const marked = Decoration.set(Decoration.mark({ class: "marked" }).range(range.from, range.to));
    this.view.dispatch({ effects: [setMark.of(marked), EditorView.scrollIntoView(range.from)] });
  }
}
