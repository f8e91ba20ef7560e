// Finds why each fact holds. The compiler has derived the facts; this fires the rules again among them, from the
// given ones on, and keeps each fact's first reason. So no explanation goes in a circle.

import type { AnalysisRun } from "../protocol.ts";
import { type Atom, type Rule, type Rules, parseRules } from "./rules.ts";
import { type Bindings, type Term, key, parseRow } from "./terms.ts";

/** What a rule needs not to hold. A term that is missing could be anything. */
export interface Absence {
  relation: string;
  terms: (Term | undefined)[];
}

export interface Fact {
  relation: string;
  terms: Term[];
  isGiven: boolean;
}

export interface Reason {
  rule: Rule;
  premises: Fact[];
  absences: Absence[];
}

/** Facts, by their relation and by each of their terms. */
class Index {
  private readonly lists = new Map<string, Fact[]>();

  add(fact: Fact): void {
    for (const name of [fact.relation, ...fact.terms.map((term, column) => `${fact.relation} ${column} ${key(term)}`)]) {
      if (!this.lists.get(name)?.push(fact)) this.lists.set(name, [fact]);
    }
  }

  find({ relation, terms }: Absence): Fact[] {
    const keys = terms.map((term) => (term === undefined ? undefined : key(term)));
    const lists = [relation, ...keys.flatMap((own, column) => (own === undefined ? [] : `${relation} ${column} ${own}`))].map((name) => this.lists.get(name) ?? []);
    const shortest = lists.reduce((best, list) => (list.length < best.length ? list : best));
    return shortest.filter((fact) => fact.terms.every((term, column) => (keys[column] ?? key(term)) === key(term)));
  }
}

const pattern = ({ relation, terms }: Atom, bindings: Bindings): Absence => ({ relation, terms: terms.map((term) => term.value(bindings)) });

/** The bindings under which an atom has these terms, unless there are none. */
function unify(atom: Atom, terms: (Term | undefined)[], bindings: Bindings): Bindings | null {
  const extended = new Map(bindings);
  for (const [column, { variable }] of atom.terms.entries()) {
    const [term, known] = [terms[column], extended.get(variable ?? "")];
    if (!variable || variable === "_" || term === undefined) continue;
    if (known !== undefined && key(known) !== key(term)) return null;
    extended.set(variable, term);
  }
  return extended;
}

export class Proofs {
  readonly rules: Rules;
  /** In an order that does not depend on how the rules fired. */
  readonly relations = new Map<string, Fact[]>();
  private readonly all = new Index();
  private reasons: Map<Fact, Reason> | undefined;

  constructor(
    readonly run: AnalysisRun,
    source: string,
  ) {
    this.rules = parseRules(source, run.program, run.relations.map(({ name }) => name));
    const { compare } = new Intl.Collator("en", { numeric: true });
    for (const { name, given, rows } of run.relations) {
      const known = new Set(rows.slice(0, given));
      const facts = [...new Set(rows)].sort(compare).map((row) => ({ relation: name, terms: parseRow(row), isGiven: known.has(row) }));
      this.relations.set(name, facts);
      for (const fact of facts) this.all.add(fact);
    }
  }

  find(wanted: Absence): Fact[] {
    return this.all.find(wanted);
  }

  /** Nothing for a given fact, nor for one that came from a value that a lattice has since left behind. */
  why(fact: Fact): Reason | undefined {
    return (this.reasons ??= this.prove()).get(fact);
  }

  /** Each rule that could have derived what is absent, with the facts that came near to firing it. */
  whyNot(absence: Absence): { rule: Rule; facts: Fact[] }[] {
    return this.rules.rules.flatMap((rule) => {
      const head = rule.heads.find(({ relation }) => relation === absence.relation);
      const bindings = head && unify(head, absence.terms, new Map());
      const patterns = bindings ? rule.present.map((atom) => pattern(atom, bindings)) : [];
      return bindings ? { rule, facts: patterns.filter(({ terms }) => terms.some((term) => term !== undefined)).flatMap((own) => this.find(own)) } : [];
    });
  }

  private prove(): Map<Fact, Reason> {
    const [reasons, known] = [new Map<Fact, Reason>(), new Index()];
    const queue = [...this.relations.values()].flat().filter(({ isGiven }) => isGiven);

    const fire = (rule: Rule, premises: Fact[], bindings: Bindings) => {
      const absences = rule.absent.map((atom) => pattern(atom, bindings));
      if (!rule.conditions.every((condition) => condition.value(bindings)) || absences.some((absence) => this.find(absence).length)) return;
      for (const fact of rule.heads.flatMap((head) => this.find(pattern(head, bindings)))) {
        if (fact.isGiven || reasons.has(fact)) continue;
        reasons.set(fact, { rule, premises, absences });
        queue.push(fact);
      }
    };
    // The newest fact stands at one position of the body, and the others are joined around it.
    const join = (rule: Rule, newest: Fact, at: number, premises: Fact[], bindings: Bindings): void => {
      const atom = rule.present[premises.length];
      if (!atom) return fire(rule, premises, bindings);
      for (const fact of premises.length === at ? [newest] : known.find(pattern(atom, bindings))) {
        const extended = unify(atom, fact.terms, bindings);
        if (extended) join(rule, newest, at, [...premises, fact], extended);
      }
    };

    for (const fact of queue) {
      known.add(fact);
      for (const rule of this.rules.rules) {
        for (const [at, atom] of rule.present.entries()) {
          const bindings = atom.relation === fact.relation && unify(atom, fact.terms, new Map());
          if (bindings) join(rule, fact, at, [], bindings);
        }
      }
    }
    return reasons;
  }
}
