// The editor: CodeMirror, with the compiler's diagnostics and marks drawn on the source.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic as Underline, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, StateEffect, StateField, type StateEffectType } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType, keymap, lineNumbers } from "@codemirror/view";
import { diffLines } from "diff";
import { type Assistant, assistance, hintDecorations } from "./assistance.ts";
import { element } from "./dom.ts";
import { futhark } from "./highlight.ts";
import type { Diagnostic, Hint, Place } from "./protocol.ts";

export interface EditorHost extends Assistant {
  onEdit(text: string): void;
  onFormat(): void;
}

/** Decorations that an effect replaces. An edit removes them, or moves those that `stay`. */
function layer(stay: boolean): [StateEffectType<DecorationSet>, StateField<DecorationSet>] {
  const replace = StateEffect.define<DecorationSet>();
  const field = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (old, { effects, docChanged, changes }) =>
      effects.find((effect) => effect.is(replace))?.value ?? (docChanged && !stay ? Decoration.none : old.map(changes)),
    provide: (own) => EditorView.decorations.from(own),
  });
  return [replace, field];
}

const [setMarks, markLayer] = layer(false);
const [setChain, chainLayer] = layer(false);
const [setHints, hintLayer] = layer(true);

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
  private readonly extensions: Extension;
  /** Each document has its own history, so that undoing never brings another's text. */
  private readonly states = new WeakMap<object, EditorState>();
  private shown: object = {};

  constructor(parent: HTMLElement, host: EditorHost) {
    this.extensions = [
      lineNumbers(),
      EditorView.lineWrapping,
      history(),
      bracketMatching(),
      futhark,
      assistance(host),
      [markLayer, chainLayer, hintLayer],
      keymap.of([
        // The page runs the program on this key.
        { key: "Mod-Enter", run: () => true },
        { key: "Shift-Alt-f", run: () => (host.onFormat(), true) },
        ...defaultKeymap,
        ...historyKeymap,
        ...lintKeymap,
      ]),
      EditorView.contentAttributes.of({ "aria-label": "Futhark source" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && host.onEdit(state.doc.toString())),
    ];
    this.view = new EditorView({ parent });
  }

  /** This is no edit, and cannot be undone. */
  open(document: { source: string }): void {
    this.states.set(this.shown, this.view.state);
    const [kept, doc] = [this.states.get(document), document.source];
    this.view.setState(kept?.doc.toString() === doc ? kept : EditorState.create({ doc, extensions: this.extensions }));
    this.shown = document;
    this.mark();
    this.showDiagnostics([]);
  }

  /** An edit of only the lines that differ, so that the cursor stays where it is. */
  replace(text: string): void {
    let from = 0;
    const changes = diffLines(this.view.state.doc.toString(), text).flatMap(({ value, added, removed }) => {
      const start = from;
      if (added) return { from, insert: value };
      from += value.length;
      return removed ? { from: start, to: from } : [];
    });
    this.view.dispatch({ changes, annotations: isolateHistory.of("full") });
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

  showHints(hints: Hint[]): void {
    this.view.dispatch({ effects: setHints.of(hintDecorations(this.view.state.doc, hints)) });
  }

  private underline({ isError, message, hint, labels, edits }: Diagnostic): Underline[] {
    const [place, { doc }] = [labels.find((label) => label.place)?.place, this.view.state];
    const changes = edits.flatMap((edit) => (edit.place ? { ...this.range(edit.place), insert: edit.text } : []));
    const actions = changes.length ? [{ name: "Fix", apply: (view: EditorView) => view.state.doc === doc && view.dispatch({ changes }) }] : [];
    return place ? [{ ...this.range(place), message: hint ? `${message}\nhint: ${hint}` : message, severity: isError ? "error" : "warning", actions }] : [];
  }

  /** Underlines each diagnostic, and writes the first error's explanation along the source. */
  showDiagnostics(diagnostics: Diagnostic[]): void {
    const labels = diagnostics.find((diagnostic) => diagnostic.isError)?.labels ?? [];
    const chain = labels.flatMap(({ place, message }) => {
      if (!place || !message || labels.length < 2) return [];
      const { from, to } = this.range(place);
      const link = Decoration.widget({ widget: new Link(message), side: 2 }).range(this.view.state.doc.lineAt(from).to);
      return from < to ? [Decoration.mark({ class: "linked" }).range(from, to), link] : [link];
    });
    const underlines = diagnostics.flatMap((diagnostic) => this.underline(diagnostic));
    this.view.dispatch(setDiagnostics(this.view.state, underlines), { effects: setChain.of(Decoration.set(chain, true)) });
  }

  /** Brings the first place into the editor's view, without scrolling the page. */
  mark(...places: (Place | null)[]): void {
    const ranges = places.flatMap((place) => (place ? this.range(place) : [])).filter(({ from, to }) => from < to);
    const marks = Decoration.set(ranges.map(({ from, to }) => Decoration.mark({ class: "marked" }).range(from, to)), true);
    this.view.dispatch({ effects: setMarks.of(marks) });
    const [line, { scrollDOM }] = [ranges[0] && this.view.lineBlockAt(ranges[0].from), this.view];
    if (line && (line.top < scrollDOM.scrollTop || line.bottom > scrollDOM.scrollTop + scrollDOM.clientHeight)) {
      scrollDOM.scrollTop = line.top - scrollDOM.clientHeight / 3;
    }
  }
}
