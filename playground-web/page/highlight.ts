// Colours for Futhark, and for the listings: the core languages, the plan and WGSL.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";
import { element } from "./dom.ts";

const words = (list: string): Set<string> => new Set(list.split(" "));
const FUTHARK = words("assert case def do else entry for if import in include let local loop match module open then type val while with");
const LISTING = words(
  "after blank break call collect const constant continue else entry fn for function if jump kernel launch let loop map " +
    "reduce return scan struct unless var while with write yield",
);
const TOKEN = /<--|--.*|\/\/\/? .*|"(?:\\.|[^"\\])*"|#\[[^\]]*\]|#\w+|\d(?:[eE][-+]|\.\d|\w)*|[A-Za-z_][\w']*|\s+|./gy;

type Kind = "comment" | "string" | "number" | "keyword" | "typeName" | null;

function classify(token: string, keywords: Set<string>): Kind {
  if (token.startsWith("--") || (token.startsWith("//") && keywords === LISTING)) return "comment";
  if (/^["#]./.test(token)) return "string";
  if (/^(\d|true$|false$)/.test(token)) return "number";
  if (/^([iu](8|16|32|64)|f(16|32|64)|bool)$/.test(token)) return "typeName";
  return keywords.has(token) ? "keyword" : null;
}

export const futhark = [
  StreamLanguage.define({
    token(stream) {
      TOKEN.lastIndex = stream.pos;
      const found = TOKEN.exec(stream.string)?.[0] ?? " ";
      // In Futhark, two slashes divide.
      const token = found.startsWith("//") ? "//" : found;
      stream.pos += token.length;
      return classify(token, FUTHARK);
    },
    languageData: { commentTokens: { line: "--" } },
  }),
  syntaxHighlighting(
    HighlightStyle.define((["comment", "string", "number", "keyword", "typeName"] as const).map((kind) => ({ tag: tags[kind], class: kind }))),
  ),
];

export function coloured(line: string): (HTMLElement | string)[] {
  if (line.length > 2000) return [line];
  return (line.match(TOKEN) ?? []).map((token) => {
    const kind = classify(token, LISTING);
    return kind ? element("span", { className: kind }, token) : token;
  });
}
