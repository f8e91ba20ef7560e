// Terms, and as much of Rust's expressions as the rules use. A row, as Rust prints it, is an expression too.

/** `Name(3)` has the field `0`, and a tuple has no tag. */
export type Term = number | boolean | { tag: string; fields: Record<string, Term> };
export type Bindings = ReadonlyMap<string, Term>;

export interface Expression {
  /** Nothing if it needs a variable that has no value. */
  value(bindings: Bindings): Term | undefined;
  /** Its name, if it is a lone variable or `_`. */
  variable?: string;
}

/** Equal terms have equal keys, and that of `Name(3)` is itself. */
export function key(term: Term): string {
  return typeof term === "object" ? `${term.tag}(${Object.values(term.fields).map(key).join(", ")})` : `${term}`;
}

const field = (term: Term | undefined, name: string): Term | undefined => (typeof term === "object" ? term.fields[name] : term);
const size = (term: Term): number => Number(field(term, "0"));

/** From the loosest to the tightest. */
const OPERATORS: Record<string, (a: Term, b: Term) => boolean>[] = [
  { "&&": (a, b) => a === true && b === true },
  { "==": (a, b) => key(a) === key(b), "!=": (a, b) => key(a) !== key(b), "<": (a, b) => size(a) < size(b), ">": (a, b) => size(a) > size(b) },
];

function compound(tag: string, fields: [string, Expression][]): Expression {
  return {
    value(bindings) {
      const values = fields.map(([name, own]) => [name, own.value(bindings)] as const);
      return values.every((pair): pair is [string, Term] => pair[1] !== undefined) ? { tag, fields: Object.fromEntries(values) } : undefined;
    },
  };
}

export class Parser {
  private readonly tokens: string[];
  private at = 0;

  constructor(private readonly text: string) {
    this.tokens = text.match(/<--|::|[=!]=|&&|\w+|\S/g) ?? [];
  }

  eat(token: string): boolean {
    return this.tokens[this.at] === token && ++this.at > 0;
  }

  expect(token: string): void {
    if (!this.eat(token)) throw new Error(`Expected ${token} in: ${this.text}`);
  }

  word(): string {
    const word = this.tokens[this.at++] ?? "";
    if (!/^\w+$/.test(word)) throw new Error(`Expected a name in: ${this.text}`);
    return word;
  }

  /** Items with commas between them, up to `close`. */
  list<T>(close: string, item: () => T): T[] {
    const items = [];
    while (!this.eat(close)) {
      items.push(item());
      if (!this.eat(",")) return this.expect(close), items;
    }
    return items;
  }

  expression(level = 0): Expression {
    const operators = OPERATORS[level];
    if (!operators) return this.postfix();
    const left = this.expression(level + 1);
    const apply = Object.entries(operators).find(([token]) => this.eat(token))?.[1];
    if (!apply) return left;
    const right = this.expression(level);
    return {
      value(bindings) {
        const [a, b] = [left.value(bindings), right.value(bindings)];
        return a === undefined || b === undefined ? undefined : apply(a, b);
      },
    };
  }

  private postfix(): Expression {
    this.eat("*");
    let whole = this.primary();
    while (this.eat(".")) {
      const [part, name] = [whole, this.word()];
      whole = { value: (bindings) => field(part.value(bindings), name) };
    }
    return whole;
  }

  private positional(tag: string): Expression {
    const items = this.list(")", () => this.expression());
    // `Dual` only turns a lattice's order round.
    return (tag === "Dual" && items[0]) || compound(tag, items.map((item, position) => [`${position}`, item]));
  }

  private braced(): Expression {
    this.expect("{");
    const inner = this.expression();
    this.expect("}");
    return inner;
  }

  private primary(): Expression {
    if (this.eat("(")) return this.positional("");
    if (this.eat("if")) {
      const [condition, then, , otherwise] = [this.expression(), this.braced(), this.expect("else"), this.braced()];
      return { value: (bindings) => (condition.value(bindings) ? then : otherwise).value(bindings) };
    }
    let word = this.word();
    while (this.eat("::")) word = this.word();
    if (/^(\d+|true|false)$/.test(word)) return { value: () => JSON.parse(word) as Term };
    if (!/^[A-Z]/.test(word)) return { value: (bindings) => bindings.get(word), variable: word };
    if (this.eat("(")) return this.positional(word);
    return compound(word, this.eat("{") ? this.list("}", () => [this.word(), (this.expect(":"), this.expression())]) : []);
  }
}

export function parseRow(text: string): Term[] {
  const tuple = new Parser(text).expression().value(new Map());
  return typeof tuple === "object" ? Object.values(tuple.fields) : [];
}
