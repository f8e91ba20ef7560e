//! The walk that the passes between first-order languages share.

use super::tree::*;
use super::types::Variable;
use super::writer::Writer;

/// A pass from the language `A` to `B`, which says only what becomes of each operation.
pub trait Translate<A: Language, B: Language> {
    /// May write statements that come before the operation, and add to its guards.
    fn operation(
        writer: &mut Writer<B>,
        operation: Operation<A>,
        guards: &mut Vec<Variable>,
    ) -> Operation<B>;

    fn block(
        writer: &mut Writer<B>,
        Block {
            parameters,
            statements,
            result,
        }: Block<A>,
    ) -> Block<B> {
        let (start, outer) = (writer.start(), writer.origin);
        for Statement {
            variable,
            operation,
            mut guards,
            origin,
        } in statements
        {
            writer.origin = origin;
            let operation = Self::operation(writer, operation, &mut guards);
            writer.push(variable, guards, operation);
        }
        writer.origin = outer;
        writer.finish(start, parameters, result)
    }

    fn nested(writer: &mut Writer<B>, nested: Nested<Block<A>>) -> Operation<B> {
        nested.map(&mut |block| Self::block(writer, block)).into()
    }

    fn program(
        Program {
            names,
            origins,
            functions,
            entries,
        }: Program<A>,
    ) -> Program<B> {
        let mut writer = Writer::new(names, origins);
        let function = |Function { head, body }| Function {
            head,
            body: Self::block(&mut writer, body),
        };
        let functions = functions.into_iter().map(function).collect();
        Program {
            names: writer.names,
            origins: writer.origins,
            functions,
            entries,
        }
    }
}

impl<A> Nested<A> {
    fn map<B>(self, change: &mut impl FnMut(A) -> B) -> Nested<B> {
        match self {
            Self::If {
                condition,
                arms,
                ty,
            } => Nested::If {
                condition,
                arms: arms.map(change),
                ty,
            },
            Self::Loop {
                form,
                initial,
                ty,
                body,
                levels,
            } => {
                let form = match form {
                    LoopForm::For(bound) => LoopForm::For(bound),
                    LoopForm::While(condition) => LoopForm::While(change(condition)),
                };
                Nested::Loop {
                    form,
                    initial,
                    ty,
                    body: change(body),
                    levels,
                }
            }
            Self::Map {
                count,
                body,
                output,
                parallelism,
            } => {
                let output = match output {
                    Output::Collect(ty) => Output::Collect(ty),
                    Output::Reduce(monoid) => Output::Reduce(monoid.map(change)),
                    Output::Scan(monoid) => Output::Scan(monoid.map(change)),
                    Output::Write(target) => Output::Write(target.map(change)),
                    Output::Lend(accumulator) => Output::Lend(accumulator),
                };
                Nested::Map {
                    count,
                    body: change(body),
                    output,
                    parallelism,
                }
            }
            Self::WithAccumulator { target, body } => Nested::WithAccumulator {
                target: target.map(change),
                body: change(body),
            },
            Self::Derivative {
                mode,
                function,
                point,
                seed,
                ty,
            } => Nested::Derivative {
                mode,
                function: change(function),
                point,
                seed,
                ty,
            },
            Self::CustomRule {
                function,
                rule,
                point,
                ty,
            } => Nested::CustomRule {
                function: change(function),
                rule: change(rule),
                point,
                ty,
            },
        }
    }
}

impl<A> Monoid<A> {
    fn map<B>(self, change: &mut impl FnMut(A) -> B) -> Monoid<B> {
        Monoid {
            operator: change(self.operator),
            neutral: self.neutral,
            commutative: self.commutative,
        }
    }
}

impl<A> Target<A> {
    fn map<B>(self, change: &mut impl FnMut(A) -> B) -> Target<B> {
        Target {
            array: self.array,
            combine: self.combine.map(|monoid| monoid.map(change)),
        }
    }
}
