// Reads the rules from the analyses' own source, so that the page explains with the very text that the compiler runs.

import { type Expression, Parser } from "./terms.ts";

export interface Atom {
  relation: string;
  terms: Expression[];
}

export interface Rule {
  /** The comment over it. */
  sentence: string;
  text: string;
  heads: Atom[];
  present: Atom[];
  absent: Atom[];
  conditions: Expression[];
}

export interface Rules {
  rules: Rule[];
  /** What a row means, for the relations that say. */
  about: Map<string, string>;
}

function atom(parser: Parser): Atom {
  const relation = parser.word();
  parser.expect("(");
  return { relation, terms: parser.list(")", () => parser.expression()) };
}

function rule(text: string, sentence: string): Rule {
  const parser = new Parser(text);
  const made: Rule = { sentence, text, heads: parser.list("<--", () => atom(parser)), present: [], absent: [], conditions: [] };
  parser.list(";", () => {
    if (parser.eat("if")) made.conditions.push(parser.expression());
    else (parser.eat("!") ? made.absent : made.present).push(atom(parser));
  });
  return made;
}

/** The rules of the `struct` of this name that derive any of these relations. */
export function parseRules(source: string, program: string, relations: string[]): Rules {
  const block = source.replaceAll("\r", "").split(`struct ${program};\n`)[1]?.split("\n}")[0] ?? "";
  const parsed: Rules = { rules: [], about: new Map() };
  for (const paragraph of block.split("\n\n")) {
    let sentence = "";
    for (const [, comment = "", statement = ""] of paragraph.matchAll(/((?:\s*\/\/.*\n)*)\s*([^;]+;)/g)) {
      sentence = comment.replace(/\s*\/\/+ ?/g, " ").trim() || sentence;
      const [, declared, head] = /^(?:(?:relation|lattice) (\w+)|(\w+))/.exec(statement) ?? [];
      if (declared && comment) parsed.about.set(declared, sentence);
      if (head && relations.includes(head)) parsed.rules.push(rule(statement.replaceAll("\n    ", "\n"), sentence));
    }
  }
  return parsed;
}
