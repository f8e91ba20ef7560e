//! Pairs the parts of a module type with those of a module. Whether their types agree is left to a [`Match`].

use super::resolver::Resolver;
use super::scope::{Body, Functor, Meaning, Module, Signature, Space};
use crate::resolved::{ItemKind, Match, Pair};
use crate::session::Checked;
use crate::symbols::{Id, Parameter};
use arrc_syntax::{Class, Diagnostic, Span};
use std::sync::Arc;

/// What a walk over a module type and a module has paired.
#[derive(Default)]
struct Pairs {
    types: Vec<Pair>,
    values: Vec<Pair>,
    functors: Vec<(String, Arc<Functor>, Arc<Functor>)>,
}

fn missing(what: &str, name: &str, span: Span) -> Diagnostic {
    let message =
        format!("the module type demands {what} `{name}`, which the module does not define");
    Diagnostic::error(Class::Module, span, message)
}

impl Resolver<'_> {
    /// The module as its type shows it.
    pub fn matched(
        &mut self,
        expected: &Signature,
        actual: &Module,
        seals: bool,
        span: Span,
    ) -> Checked<Module> {
        self.match_under("", expected, actual, seals, span)
    }

    /// `prefix` leads to both from the outermost modules being matched.
    fn match_under(
        &mut self,
        prefix: &str,
        expected: &Signature,
        actual: &Module,
        seals: bool,
        span: Span,
    ) -> Checked<Module> {
        let mut pairs = Pairs::default();
        let sealed = self.link(prefix, &expected.module, actual, &mut pairs, span)?;
        let mut abstracts = vec![];
        for (path, id) in &expected.abstracts {
            let name = format!("{prefix}{}", path.join("."));
            let given = actual
                .type_at(path)
                .ok_or_else(|| missing("a type", &name, span))?;
            self.program.modules.representations.insert(*id, given);
            abstracts.push(self.type_pair(name, *id, given, span)?);
        }
        if self.trusted {
            return Ok(sealed);
        }
        let Pairs {
            mut types,
            values,
            functors,
        } = pairs;
        types.retain(|pair| {
            !self
                .program
                .modules
                .representations
                .contains_key(&pair.wanted)
        });
        let outer = self.revealing.len();
        self.revealing
            .extend(abstracts.iter().map(|pair| pair.wanted));
        self.mentions
            .extend(values.iter().flat_map(|pair| [pair.wanted, pair.given]));
        let revealed = self.revealing.clone();
        self.add_item(ItemKind::Match(Match {
            span,
            seals,
            revealed,
            abstracts,
            types,
            values,
        }));
        let outcome = functors
            .iter()
            .try_for_each(|(name, wanted, given)| self.match_functors(name, wanted, given, span));
        self.revealing.truncate(outer);
        outcome.map(|()| sealed)
    }

    /// Two parametric modules match if their results do, for the most abstract argument.
    fn match_functors(
        &mut self,
        prefix: &str,
        wanted: &Functor,
        given: &Functor,
        span: Span,
    ) -> Checked<()> {
        let argument = self.start_application(wanted, span)?.0.module;
        let given = self.apply_functor(given, &argument, span)?.module;
        let wanted = self.apply_functor(wanted, &argument, span)?;
        self.match_under(prefix, &wanted, &given, false, span)
            .map(drop)
    }

    /// Puts the module's values and parametric modules behind the module type's.
    fn link(
        &mut self,
        prefix: &str,
        wanted: &Module,
        given: &Module,
        pairs: &mut Pairs,
        span: Span,
    ) -> Checked<Module> {
        let (wanted, given) = match (wanted, given) {
            (Module::Structure(wanted), Module::Structure(given)) => (wanted, given),
            (Module::Functor(wanted), Module::Functor(given)) => {
                pairs
                    .functors
                    .push((prefix.into(), wanted.clone(), given.clone()));
                let mut linked = (**wanted).clone();
                if let Body::Sealed(_, hidden) = &mut linked.body {
                    *hidden = Some(given.clone());
                }
                return Ok(Module::Functor(linked.into()));
            }
            _ => {
                let name = prefix
                    .strip_suffix('.')
                    .map_or("the module".into(), |path| format!("`{path}`"));
                let parametric = matches!(given, Module::Functor(_));
                let fault = if parametric {
                    "is parametric, but its module type is not"
                } else {
                    "must be parametric"
                };
                return Err(
                    Diagnostic::error(Class::Module, span, format!("{name} {fault}")).into(),
                );
            }
        };
        let mut linked = wanted.clone();
        for (key, part) in wanted.iter() {
            let name = || format!("{prefix}{}", key.1);
            self.session.note(|index| {
                let home = |meaning: &Meaning| {
                    meaning
                        .home(&self.program.symbols)
                        .filter(|_| !self.trusted)
                };
                index
                    .matches
                    .extend(home(part).zip(given.get(key).and_then(home)));
            });
            match (part, given.get(key)) {
                (_, None) if let Some(cause) = self.lost.get(&key.1) => {
                    return Err(cause.clone().into());
                }
                (Meaning::Value(wanted), Some(Meaning::Value(given))) => {
                    self.program
                        .modules
                        .suppliers
                        .insert(*wanted, self.program.modules.supplier(*given));
                    if !self.trusted {
                        pairs.values.push(Pair {
                            name: name(),
                            wanted: *wanted,
                            given: *given,
                            node: self.node(),
                        });
                    }
                }
                (Meaning::Type(wanted), Some(Meaning::Type(given))) => {
                    pairs
                        .types
                        .push(self.type_pair(name(), *wanted, *given, span)?);
                }
                (Meaning::Module(wanted, home), Some(Meaning::Module(given, _))) => {
                    let inner = self.link(&(name() + "."), wanted, given, pairs, span)?;
                    Arc::make_mut(&mut linked).insert(key.clone(), Meaning::Module(inner, *home));
                }
                (Meaning::Value(wanted), _) => {
                    let place = self.program.symbols[*wanted].span;
                    return Err(missing("a value", &name(), span)
                        .label(place, "it is declared here")
                        .into());
                }
                _ => {
                    return Err(missing(
                        if key.0 == Space::Types {
                            "a type"
                        } else {
                            "a module"
                        },
                        &name(),
                        span,
                    )
                    .into());
                }
            }
        }
        Ok(Module::Structure(linked))
    }

    fn type_pair(&mut self, name: String, wanted: Id, given: Id, span: Span) -> Checked<Pair> {
        if self.parameters_fit(self.parameters_of(wanted), self.parameters_of(given)) {
            return Ok(Pair {
                name,
                wanted,
                given,
                node: self.node(),
            });
        }
        let message = format!(
            "the module's type `{name}` has other parameters than the module type gives it"
        );
        let place = self.program.symbols[wanted].span;
        Err(Diagnostic::error(Class::Module, span, message)
            .label(place, "the module type declares it here")
            .into())
    }

    /// Whether a type with the `given` parameters can take all arguments that one with the `wanted` can.
    pub fn parameters_fit(&self, wanted: &[Parameter], given: &[Parameter]) -> bool {
        let lifting =
            |parameter: &Parameter| parameter.ty().map(|id| self.program.symbols.lifting(id));
        let fits = |(wanted, given)| match (lifting(wanted), lifting(given)) {
            (Some(wanted), Some(given)) => wanted <= given,
            (wanted, given) => wanted == given,
        };
        wanted.len() == given.len() && wanted.iter().zip(given).all(fits)
    }
}
