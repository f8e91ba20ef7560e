//! Carries a program from one language into another, once it uses only forms that both have.

use crate::language::{Gate, Language};
use crate::pass::PassError;
use crate::tree::*;

fn gate<G: Gate, To: Language>(form: &str) -> Result<G, PassError> {
    G::OPEN.ok_or_else(|| {
        PassError::internal(format!(
            "{form} is left over in the language `{}`",
            To::NAME
        ))
    })
}

fn all<A, B>(
    items: Vec<A>,
    translate: impl FnMut(A) -> Result<B, PassError>,
) -> Result<Vec<B>, PassError> {
    items.into_iter().map(translate).collect()
}

impl<L: Language> Program<L> {
    /// Fails if the program uses a form that `To` lacks.
    pub fn translate<To: Language>(self) -> Result<Program<To>, PassError> {
        let functions = all(
            self.functions,
            |Function {
                 name,
                 kind,
                 body,
                 consumes,
                 results,
                 origin,
             }| {
                Ok(Function {
                    name,
                    kind,
                    body: body.translate()?,
                    consumes,
                    results,
                    origin,
                })
            },
        )?;
        Ok(Program {
            names: self.names,
            origins: self.origins,
            functions,
            entries: self.entries,
        })
    }
}

impl<L: Language> Block<L> {
    pub fn translate<To: Language>(self) -> Result<Block<To>, PassError> {
        let statements = all(
            self.statements,
            |Statement {
                 names,
                 expression,
                 guards,
                 origin,
             }| {
                let expression = expression
                    .translate()
                    .map_err(|error| error.or_at(origin))?;
                Ok(Statement {
                    names,
                    expression,
                    guards,
                    origin,
                })
            },
        )?;
        Ok(Block {
            parameters: self.parameters,
            statements,
            results: self.results,
        })
    }
}

impl<L: Language> Expression<L> {
    fn translate<To: Language>(self) -> Result<Expression<To>, PassError> {
        use Expression::*;
        Ok(match self {
            Atom(value) => Atom(value),
            Opaque(value) => Opaque(value),
            Trace { caption, values } => Trace { caption, values },
            Scalar(operator, operands) => Scalar(operator, operands),
            Check {
                kind,
                condition,
                message,
            } => Check {
                kind,
                condition,
                message,
            },
            Literal(rows) => Literal(rows),
            Constants(values) => Constants(values),
            Blank => Blank,
            Iota { start, step } => Iota { start, step },
            Replicate(value) => Replicate(value),
            Copy(array) => Copy(array),
            Concat(arrays) => Concat(arrays),
            Index { array, slice } => Index { array, slice },
            Transpose { array, permutation } => Transpose { array, permutation },
            Reshape(array) => Reshape(array),
            Coerce(array) => Coerce(array),
            Update {
                array,
                slice,
                value,
            } => Update {
                array,
                slice,
                value,
            },
            If {
                condition,
                then,
                otherwise,
            } => If {
                condition,
                then: then.translate()?,
                otherwise: otherwise.translate()?,
            },
            Loop {
                form,
                initial,
                body,
            } => Loop {
                form,
                initial,
                body: body.translate()?,
            },
            Call {
                function,
                arguments,
            } => Call {
                function,
                arguments,
            },
            Map(map) => Map(map.translate()?),
            WithAccumulators { targets, body } => WithAccumulators {
                targets: all(targets, Target::translate)?,
                body: body.translate()?,
            },
            Accumulate {
                accumulator,
                slice,
                values,
            } => Accumulate {
                accumulator,
                slice,
                values,
            },
            Derivative {
                mode,
                function,
                arguments,
                seeds,
                ..
            } => Derivative {
                gate: gate::<_, To>("a derivative")?,
                mode,
                function: function.translate()?,
                arguments,
                seeds,
            },
            CustomRule {
                kind,
                function,
                adjoint,
                arguments,
                ..
            } => {
                let gate = gate::<_, To>("a custom rule")?;
                CustomRule {
                    gate,
                    kind,
                    function: function.translate()?,
                    adjoint: adjoint.translate()?,
                    arguments,
                }
            }
            Launch(_, crate::tree::Launch { map, tiling }) => {
                let tiling = tiling
                    .map(|(_, tiling)| Ok::<_, PassError>((gate::<_, To>("a tile")?, tiling)))
                    .transpose()?;
                Launch(
                    gate::<_, To>("a launch")?,
                    crate::tree::Launch {
                        map: map.translate()?,
                        tiling,
                    },
                )
            }
        })
    }
}

impl<L: Language> Map<L> {
    fn translate<To: Language>(self) -> Result<Map<To>, PassError> {
        let outputs = all(self.outputs, |output| {
            Ok(match output {
                Output::Collect => Output::Collect,
                Output::Reduce(monoid) => Output::Reduce(monoid.translate()?),
                Output::Scan(monoid) => Output::Scan(monoid.translate()?),
                Output::Write(target) => Output::Write(target.translate()?),
                Output::Accumulator(accumulator) => Output::Accumulator(accumulator),
            })
        })?;
        Ok(Map {
            space: self.space,
            body: self.body.translate()?,
            outputs,
            parallelism: self.parallelism,
        })
    }
}

impl<L: Language> Monoid<L> {
    fn translate<To: Language>(self) -> Result<Monoid<To>, PassError> {
        Ok(Monoid {
            operator: self.operator.translate()?,
            neutral: self.neutral,
            commutative: self.commutative,
        })
    }
}

impl<L: Language> Target<L> {
    fn translate<To: Language>(self) -> Result<Target<To>, PassError> {
        Ok(Target {
            arrays: self.arrays,
            rank: self.rank,
            combine: self.combine.map(Monoid::translate).transpose()?,
        })
    }
}
