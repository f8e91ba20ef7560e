// Shows a fact in the program's own names. Opened, it shows the rule that derived it and the facts that fired that.

import { type Child, element, fold, note } from "../dom.ts";
import { coloured } from "../highlight.ts";
import type { Place } from "../protocol.ts";
import type { Absence, Fact, Proofs } from "./proofs.ts";
import type { Rule } from "./rules.ts";
import { type Term, key } from "./terms.ts";

const LONGEST_NAME = 28;

export function showRule({ sentence, text }: Rule): HTMLElement {
  return element("div", { className: "rule" }, sentence && element("p", {}, sentence), element("pre", {}, ...coloured(text.replace(/\s+/g, " "))));
}

export class FactView {
  /** `earlier` ran before on the same function, and may have derived what these rules were given. */
  constructor(
    private readonly proofs: Proofs,
    private readonly earlier: FactView | undefined,
    private readonly mark: (...places: (Place | null)[]) => void,
  ) {}

  places({ terms }: Absence): (Place | null)[] {
    return terms.map((term) => (term !== undefined && this.proofs.run.legend[key(term)]?.place) || null);
  }

  /** It starts with this many levels of its reasons open. */
  show(fact: Fact, levels = 0): HTMLElement {
    const source = fact.isGiven ? this.earlier?.proofs.find(fact).find(({ isGiven }) => !isGiven) : undefined;
    if (source && this.earlier) return this.earlier.show(source, levels);
    if (fact.isGiven) return element("button", { className: "fact given", onclick: () => this.mark(...this.places(fact)) }, ...this.atom(fact), element("small", {}, " given"));
    return this.opening("fact derived", fact, levels, this.atom(fact), () => {
      const reason = this.proofs.why(fact);
      if (!reason) return [note("It came from a value that a lattice had on the way to its last.")];
      const { rule, premises, absences } = reason;
      return [showRule(rule), ...premises.map((premise) => this.show(premise, levels - 1)), ...absences.map((absence) => this.absent(absence, levels - 1))];
    });
  }

  private absent(absence: Absence, levels: number): HTMLElement {
    return this.opening("fact absent", absence, levels, [element("b", {}, "no "), ...this.atom(absence)], () => {
      const near = this.proofs.whyNot(absence);
      if (!near.length) return [note("The program gives no such fact.")];
      return near.flatMap(({ rule, facts }) => [showRule(rule), note(facts.length ? "This does not fire. The nearest facts are:" : "This does not fire."), ...facts.slice(0, 20).map((fact) => this.show(fact))]);
    });
  }

  private opening(className: string, about: Absence, levels: number, summary: Child[], contents: () => Child[]): HTMLElement {
    const details = fold(className, summary, levels > 0, contents);
    details.firstElementChild?.addEventListener("click", () => this.mark(...this.places(about)));
    return details;
  }

  private atom({ relation, terms }: Absence): Child[] {
    return [element("b", {}, relation), ...this.terms(terms)];
  }

  private terms(terms: (Term | undefined)[]): Child[] {
    return ["(", ...terms.flatMap((term, column) => [column > 0 && ", ", ...this.term(term)]), ")"];
  }

  private term(term: Term | undefined): Child[] {
    if (typeof term !== "object") return [`${term ?? "_"}`];
    const [{ tag, fields }, meaning] = [term, this.proofs.run.legend[key(term)]];
    const text = meaning?.text.replace(/\s+/g, " ") ?? "";
    if (tag === "Point" || tag === "Region") {
      const line = meaning?.place && element("small", {}, ` line ${meaning.place[0]}`);
      return [element("span", { className: "number", title: text }, `${tag === "Point" ? "@" : "region "}${key(fields[0] ?? 0)}`, line)];
    }
    if (meaning) return [element("span", { className: "typeName", title: text }, text.length > LONGEST_NAME ? `${text.slice(0, LONGEST_NAME)}…` : text)];
    if (tag === "Carried") return ["loop of ", ...this.term(fields.parameter)];
    const named = Object.entries(fields).filter(([name]) => !/^\d/.test(name));
    if (named.length) return [`${tag} { ${named.map(([name, value]) => `${name}: ${key(value)}`).join(", ")} }`];
    return Object.keys(fields).length ? [tag, ...this.terms(Object.values(fields))] : [tag];
  }
}
