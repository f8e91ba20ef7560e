//! Puts the findings of the consumption rules into words, with the chain of aliases behind each.

use super::record::{Act, Recorder};
use crate::symbols::Role;
use arrc_analyses::consumption::{Fault, Finding};
use arrc_analyses::witness::{Meaning, Term};
use arrc_analyses::{Name, Point, aliases::Aliases};
use arrc_syntax::{Class, Diagnostic, Span};

impl Recorder<'_> {
    /// One error for each piece of memory that is misused.
    pub fn explain(&self, findings: &[Finding], aliases: &Aliases) -> Vec<Diagnostic> {
        let mut roots = rustc_hash::FxHashSet::default();
        let first = findings.iter().filter(|finding| roots.insert(finding.root));
        let mut errors: Vec<Diagnostic> = first
            .map(|finding| self.finding(finding))
            .chain(self.errors.iter().cloned())
            .collect();
        for (_, span) in self
            .read_only
            .iter()
            .filter(|parameter| aliases.loop_consumes(parameter.0))
        {
            let error = Diagnostic::error(
                Class::Consumption,
                *span,
                "the loop consumes this parameter, but its type has no `*`",
            );
            errors.push(error.hint("add the `*`, or leave the annotation out"));
        }
        errors
    }

    /// What a term of the facts stands for in the source.
    pub fn meaning(&self, term: Term, number: u32) -> Option<Meaning> {
        let (variable, span) = match term {
            Term::Name => self
                .about
                .get(number as usize)
                .map(|about| (about.variable, about.span))?,
            Term::Point => (None, self.act(Point(number)).0),
            Term::Region | Term::Size => return None,
        };
        let sources = self.session.sources.borrow();
        let at = sources.location(span);
        Some(Meaning {
            text: variable.map_or_else(
                || sources.text(span).into(),
                |variable| self.program.symbols[variable].name.to_string(),
            ),
            place: Some((
                at.file.to_string(),
                [at.line, at.column, at.end_line, at.end_column],
            )),
        })
    }

    fn act(&self, point: Point) -> (Span, Act) {
        let latest = self
            .acts
            .partition_point(|act| act.0 <= point)
            .saturating_sub(1);
        self.acts
            .get(latest)
            .map_or((Span::default(), Act::Evaluation), |act| (act.1, act.2))
    }

    /// The variables in a chain, each with the place that binds it.
    fn variables(&self, chain: &[Name]) -> Vec<(String, Span)> {
        let about = chain.iter().map(|name| &self.about[name.0 as usize]);
        let symbols =
            about.filter_map(|about| Some((&self.program.symbols[about.variable?], about.span)));
        let written = symbols.filter(|(symbol, _)| symbol.role != Role::Implicit);
        written
            .map(|(symbol, span)| (format!("`{}`", symbol.name), span))
            .collect()
    }

    /// Marks where each variable of a chain came to alias the next.
    fn with_links(error: Diagnostic, variables: &[(String, Span)]) -> Diagnostic {
        let links = variables.windows(2).filter(|pair| pair[0].0 != pair[1].0);
        links.fold(error, |error, pair| {
            error.label(pair[0].1, format!("{} may alias {}", pair[0].0, pair[1].0))
        })
    }

    fn finding(&self, finding: &Finding) -> Diagnostic {
        let (span, act) = self.act(finding.at);
        let mut chain = self.variables(&finding.chain);
        let name = |variable: Option<&(String, Span)>| {
            variable.map_or("this value".into(), |variable| variable.0.clone())
        };
        let (subject, owner) = (name(chain.first()), name(chain.last()));
        let home = chain
            .last()
            .map_or(self.about[finding.root.0 as usize].span, |variable| {
                variable.1
            });
        let error = |message: String| Diagnostic::error(Class::Consumption, span, message);
        let is_global = self.about[finding.root.0 as usize].variable.is_some();
        let deed = match act {
            Act::UniqueResult => "the result is declared with `*`, but it may alias",
            Act::LoopEntry => "the loop consumes its initial value, which may alias",
            Act::LoopExit => "the loop's next iteration consumes this, which may alias",
            Act::Evaluation => "this consumes",
        };
        let explained = match &finding.fault {
            Fault::ConsumesProtected if is_global => error(format!("{deed} the constant {owner}")).hint("use a `copy`"),
            Fault::ConsumesProtected => error(format!("{deed} {owner}, which may only be read"))
                .label(home, "this parameter's type has no `*`")
                .hint("use a `copy`, or mark the parameter's type with `*`"),
            Fault::ConsumesOuter => error(format!("{deed} {owner}, which belongs to the code outside"))
                .label(home, "it is bound here")
                .note(
                    "a loop's body or a function can run many times, so it may consume only what it makes or is given",
                )
                .hint("use a `copy`"),
            Fault::ReturnsGlobal => {
                error(format!("a function's result cannot alias the constant {owner}")).hint("return a `copy`")
            }
            Fault::UseAfterConsume { consumed_at, chain: other, .. } => {
                let ((place, cause), mut other) = (self.act(*consumed_at), self.variables(other));
                // Only the links up to where the two chains meet explain anything.
                while chain.len() > 1 && other.len() > 1 && chain[chain.len() - 2] == other[other.len() - 2] {
                    chain.pop();
                    other.pop();
                }
                let explained = match (cause, act) {
                    (Act::UniqueResult, Act::UniqueResult) => {
                        error("a part of the result is declared with `*`, but it may alias another part".into())
                    }
                    (Act::LoopExit, Act::LoopExit) => {
                        error("the loop consumes one of these results, but it may alias another".into())
                    }
                    (Act::LoopEntry, Act::LoopEntry) => {
                        error("the loop consumes one of these values, but it may alias another".into())
                    }
                    _ => {
                        let consumed = other.first().map_or("its memory".into(), |variable| variable.0.clone());
                        let by = if cause == Act::LoopEntry { "by the loop that starts from this" } else { "here" };
                        error(format!("{subject} is used after it was consumed"))
                            .label(place, format!("{consumed} is consumed {by}"))
                    }
                };
                let root = &self.about[finding.root.0 as usize];
                let explained = Self::with_links(explained, &other).hint("consume a `copy` instead");
                if chain.last() == other.last() || root.variable.is_some() {
                    explained
                } else {
                    explained.label(root.span, "both may be parts of this value")
                }
            }
        };
        Self::with_links(explained, &chain)
    }
}
