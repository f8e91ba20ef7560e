// The Datalog view: the faults that the rules have caught, and then every relation of every analysis.

import accumulators from "../../../analyses/src/accumulators.rs";
import aliases from "../../../analyses/src/aliases.rs";
import consumption from "../../../analyses/src/consumption.rs";
import liveness from "../../../analyses/src/liveness.rs";
import scope from "../../../analyses/src/scope.rs";
import shapes from "../../../analyses/src/shapes.rs";
import { type Child, appendPaged, choice, element, fold, note, problem } from "../dom.ts";
import type { Lesson } from "../gallery.ts";
import type { AnalysisRun, Inspected, Mistake, Place, Witnessed } from "../protocol.ts";
import { FactView, showRule } from "./facts.ts";
import { Proofs } from "./proofs.ts";

const SOURCES: Record<string, string> = { accumulators, aliases, consumption, liveness, scope, shapes };
/** A row of one of these is a fault. */
const FAULTS = ["use_after_consume", "consumes_protected", "consumes_outer", "returns_global", "finding", "unknown", "rebound", "misfit"];
const MISTAKES: Record<Mistake, string> = {
  Rank: "drop an index of an accumulator",
  Scope: "move a statement into a loop",
  Shape: "widen the slice of a write",
  Copy: "leave out every copy",
};
const CORE_LANGUAGES = /^(core.*|kernels|tiled)$/;
const USUAL_STEP = "simplify";
const PAGE_ROWS = 200;

export class Datalog {
  /** The pass to look after, or with none the source. */
  private step: string | null = USUAL_STEP;
  mistake: Mistake | null = null;

  constructor(
    private readonly mark: (...places: (Place | null)[]) => void,
    private readonly onChange: () => void,
  ) {}

  teach(lesson: Lesson | undefined): void {
    ({ step: this.step, mistake: this.mistake } = lesson ?? { step: USUAL_STEP, mistake: null });
  }

  /** A program that does not reach the chosen pass has only its source to show. */
  stepIn({ steps }: Inspected): string | null {
    return steps.some(({ name }) => name === this.step) ? this.step : null;
  }

  contents(inspected: Inspected, witnessed: Witnessed): Child[] {
    const analysed = new Map<AnalysisRun, { proofs: Proofs; view: FactView }>();
    const analyse = (run: AnalysisRun): { proofs: Proofs; view: FactView } => {
      const earlier = run.analysis === "consumption" && witnessed.runs[witnessed.runs.indexOf(run) - 1];
      const proofs = analysed.get(run)?.proofs ?? new Proofs(run, SOURCES[run.analysis] ?? "");
      const own = analysed.get(run) ?? { proofs, view: new FactView(proofs, earlier ? analyse(earlier).view : undefined, this.mark) };
      analysed.set(run, own);
      return own;
    };
    const faulty = witnessed.runs.filter(({ relations }) => relations.some(({ name, rows }) => FAULTS.includes(name) && rows.length));
    const faults = faulty.map(analyse).flatMap(({ proofs, view }) => FAULTS.flatMap((name) => proofs.relations.get(name) ?? []).map((fact) => ({ fact, view })));
    this.mark(...(faults[0]?.view.places(faults[0].fact) ?? []));
    const caught = appendPaged(element("div", { id: "faults" }), faults, 5, "faults", (own) => own.view.show(own.fact, own === faults[0] ? 3 : 0));
    const runs = witnessed.runs.filter(({ relations }) => relations.some(({ rows }) => rows.length));
    const folds = runs.map((run) => {
      const title = [element("b", {}, run.analysis), ` of ${run.function}`, element("small", {}, ` ${run.relations.filter(({ given, rows }) => rows.length > given).map(({ name }) => name).join(", ")}`)];
      return fold("analysis", title, !faults.length && run === runs[0], () => this.relations(analyse(run)));
    });
    const body = [this.verdict(inspected, witnessed, faults.length), caught, runs.length > 0 && element("h2", {}, "All the facts. Open one to see why it holds."), ...folds];
    return [this.controls(inspected), element("div", { className: "relations", tabIndex: -1 }, ...body)];
  }

  private verdict(inspected: Inspected, { isMistaken, verdict }: Witnessed, faults: number): HTMLElement {
    const [step, error] = [this.stepIn(inspected), inspected.diagnostics.find(({ isError }) => isError)];
    const mistake = step !== null && this.mistake && MISTAKES[this.mistake];
    if (!mistake && error) return problem("error", faults ? `The rules reject the program: ${error.message}.` : `The program has an error that is not for these rules: ${error.message}`);
    if (!mistake) return problem("good", "The rules find no fault.");
    if (!isMistaken) return problem("good", `After ${step}, this program has no place to ${mistake}.`);
    const made = `The page has made ${step} go wrong on purpose, and ${mistake}.`;
    return verdict ? problem("error", `${made} That is caught ${verdict}.`) : problem("good", `${made} The program is still sound.`);
  }

  private controls(inspected: Inspected): HTMLElement {
    const step = this.stepIn(inspected);
    const steps = inspected.steps.filter(({ language }) => CORE_LANGUAGES.test(language)).map(({ name }): [string, string] => [name, `After ${name}`]);
    const mistakes = Object.entries(MISTAKES).map(([name, text]): [string, string] => [name, `Mistake: ${text}`]);
    const stage = choice("stage", "Where to look", [["", "The source"], ...steps], step ?? "", (own) => {
      this.step = own || null;
      this.onChange();
    });
    const mistake = choice("mistake", "A mistake for the pass to make", [["", "No mistake"], ...mistakes], this.mistake ?? "", (own) => {
      this.mistake = (own as Mistake) || null;
      this.onChange();
    });
    return element("div", { className: "row bar" }, stage, step !== null && mistake);
  }

  /** Those that rules derive come first. */
  private relations({ proofs, view }: { proofs: Proofs; view: FactView }): Child[] {
    const rulesOf = (name: string) => proofs.rules.rules.filter(({ heads }) => heads.some(({ relation }) => relation === name));
    const shown = [...proofs.relations].filter(([name, facts]) => facts.length || FAULTS.includes(name));
    return shown.sort(([a], [b]) => Math.sign(rulesOf(b).length) - Math.sign(rulesOf(a).length)).map(([name, facts], position) => {
      const [rules, about] = [rulesOf(name), proofs.rules.about.get(name)];
      return fold("relation", [element("b", {}, name), ` (${facts.length})`], position === 0 && facts.length <= 12, () => [
        about && !rules.some(({ sentence }) => sentence === about) && note(about),
        ...rules.map((rule, at) => showRule({ ...rule, sentence: rule.sentence === rules[at - 1]?.sentence ? "" : rule.sentence })),
        appendPaged(element("div"), facts, PAGE_ROWS, "facts", (fact) => view.show(fact)),
      ]);
    });
  }
}
