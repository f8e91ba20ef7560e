//! Reads the text of a core program, so that passes and the verifier can be tested on textual IR.
//!
//! It checks only the syntax. A spelling means one variable throughout its function, bound or not, so
//! malformed programs can be written down for the verifier to reject.

use super::lex::{Token, tokens};
use super::signatures::infer_signatures;
use crate::builder::Builder;
use crate::language::{Gate, Language};
use crate::names::Names;
use crate::origin::{Origin, Origins};
use crate::tree::*;
use crate::types::{AccumulatorType, Atom, Name, Type};
use arrc_values::{Location, Operator, Scalar, ScalarType, Signature, ValueType};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: expected {expected}")]
pub struct ParseError {
    pub line: u32,
    pub expected: String,
}

type Parsed<T> = Result<T, ParseError>;

/// Each statement's origin is its line in a file named `ir`. Entry points get empty signatures.
pub fn parse<L: Language>(text: &str) -> Parsed<Program<L>> {
    let tokens = tokens(text).map_err(|line| ParseError {
        line,
        expected: "a token".to_owned(),
    })?;
    let declared = tokens.windows(2).filter_map(|pair| match pair {
        [(Token::Word("fn"), _), (Token::Word(name), _)] => Some(*name),
        _ => None,
    });
    let functions = declared.zip((0..).map(FunctionId)).collect();
    let program = Program {
        names: Names::default(),
        origins: Origins::default(),
        functions: Vec::new(),
        entries: Vec::new(),
    };
    let mut parser = Parser {
        tokens,
        position: 0,
        functions,
        variables: FxHashMap::default(),
        program,
    };
    while parser.peek(0).is_some() {
        if parser.eat("entry") {
            let name = parser
                .text()
                .or_else(|_| parser.word().map(str::to_owned))?;
            parser.expect("=")?;
            let function = parser.callee()?;
            let signature = Signature::new(Vec::new(), ValueType::tuple([]));
            parser.program.entries.push(Entry {
                name,
                signature,
                function,
            });
        } else {
            let function = parser.function()?;
            parser.program.functions.push(function);
        }
    }
    infer_signatures(&mut parser.program);
    Ok(parser.program)
}

struct Parser<'a, L: Language> {
    tokens: Vec<(Token<'a>, u32)>,
    position: usize,
    functions: FxHashMap<&'a str, FunctionId>,
    variables: FxHashMap<&'a str, Name>,
    program: Program<L>,
}

impl<'a, L: Language> Parser<'a, L> {
    fn peek(&self, ahead: usize) -> Option<&Token<'a>> {
        self.tokens
            .get(self.position + ahead)
            .map(|(token, _)| token)
    }

    fn line(&self) -> u32 {
        self.tokens
            .get(self.position)
            .or(self.tokens.last())
            .map_or(1, |(_, line)| *line)
    }

    fn origin(&mut self) -> Origin {
        let line = self.line();
        self.program.origins.add(
            Location {
                file: "ir".into(),
                line,
                column: 1,
                end_line: line,
                end_column: 1,
            },
            Origin::default(),
        )
    }

    fn error(&self, expected: &str) -> ParseError {
        ParseError {
            line: self.line(),
            expected: expected.to_owned(),
        }
    }

    fn at(&self, ahead: usize, text: &str) -> bool {
        matches!(self.peek(ahead), Some(Token::Word(found) | Token::Symbol(found)) if *found == text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(0, text);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.error(&format!("`{text}`")))
        }
    }

    fn take<T>(
        &mut self,
        expected: &str,
        accept: impl FnOnce(&Token<'a>) -> Option<T>,
    ) -> Parsed<T> {
        let value = self
            .peek(0)
            .and_then(accept)
            .ok_or_else(|| self.error(expected))?;
        self.position += 1;
        Ok(value)
    }

    fn word(&mut self) -> Parsed<&'a str> {
        self.take("a name", |token| {
            if let Token::Word(word) = token {
                Some(*word)
            } else {
                None
            }
        })
    }

    fn text(&mut self) -> Parsed<String> {
        self.take("a string", |token| {
            if let Token::Text(text) = token {
                Some(text.clone())
            } else {
                None
            }
        })
    }

    fn constant(&mut self) -> Parsed<Scalar> {
        self.take("a constant", |token| {
            if let Token::Constant(value) = token {
                Some(*value)
            } else {
                None
            }
        })
    }

    fn number<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        self.constant()?
            .integer()
            .and_then(|number| number.try_into().ok())
            .ok_or_else(|| self.error("a small number"))
    }

    fn gate<G: Gate>(&self) -> Parsed<G> {
        G::OPEN.ok_or_else(|| self.error(&format!("a form of the language `{}`", L::NAME)))
    }

    fn callee(&mut self) -> Parsed<FunctionId> {
        let name = self.word()?;
        self.functions
            .get(name)
            .copied()
            .ok_or_else(|| self.error("a function"))
    }

    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items, up to and including `close`.
    fn until<T>(
        &mut self,
        close: &str,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let items = if self.at(0, close) {
            Vec::new()
        } else {
            self.separated(item)?
        };
        self.expect(close)?;
        Ok(items)
    }

    fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        self.until(")", item)
    }

    fn exactly<T, const N: usize>(
        &mut self,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<[T; N]> {
        self.list(item)?
            .try_into()
            .map_err(|_| self.error(&format!("{N} operands")))
    }

    /// `(first, rest...)`.
    fn headed<A, B>(
        &mut self,
        first: impl FnOnce(&mut Self) -> Parsed<A>,
        rest: impl FnMut(&mut Self) -> Parsed<B>,
    ) -> Parsed<(A, Vec<B>)> {
        self.expect("(")?;
        let first = first(self)?;
        self.eat(",");
        Ok((first, self.until(")", rest)?))
    }

    fn name(&mut self) -> Parsed<Name> {
        let word = self.word()?;
        Ok(*self
            .variables
            .entry(word)
            .or_insert_with(|| self.program.names.fresh(word, Type::SIZE)))
    }

    fn atom(&mut self) -> Parsed<Atom> {
        self.constant()
            .map(Atom::from)
            .or_else(|_| self.name().map(Atom::from))
    }

    fn ty(&mut self) -> Parsed<Type> {
        if self.eat("token") {
            return Ok(Type::Token);
        }
        if self.eat("acc") {
            let start = |parser: &mut Self| {
                Ok((
                    parser.name()?,
                    parser.expect(",").and_then(|()| parser.number())?,
                ))
            };
            let ((root, rank), arrays) = self.headed(start, Self::ty)?;
            return Ok(Type::Accumulator(Box::new(AccumulatorType {
                root,
                rank,
                arrays,
            })));
        }
        let mut shape = Vec::new();
        while self.eat("[") {
            shape.push(self.atom()?);
            self.expect("]")?;
        }
        Ok(Type::array(
            ScalarType::from_name(self.word()?).ok_or_else(|| self.error("a type"))?,
            shape,
        ))
    }

    fn binder(&mut self) -> Parsed<Name> {
        let name = self.name()?;
        self.expect(":")?;
        *self.program.names.ty_mut(name) = self.ty()?;
        Ok(name)
    }

    fn function(&mut self) -> Parsed<Function<L>> {
        self.variables.clear();
        let origin = self.origin();
        let kinds = [
            ("inline", FunctionKind::Inline),
            ("noinline", FunctionKind::NoInline),
            ("constant", FunctionKind::Constant),
        ];
        let kind = kinds
            .into_iter()
            .find(|(word, _)| self.eat(word))
            .map_or(FunctionKind::Ordinary, |(_, kind)| kind);
        self.expect("fn")?;
        let name = self.word()?.into();
        let parameters = self.list(|parser| Ok((parser.eat("*"), parser.binder()?)))?;
        let consumes = (0..parameters.len())
            .filter(|&position| parameters[position].0)
            .collect();
        self.expect("->")?;
        let results = self.list(|parser| {
            let name = parser.binder()?;
            let mut positions = |word| {
                if parser.eat(word) {
                    parser.list(Self::number)
                } else {
                    Ok(Vec::new())
                }
            };
            Ok(FunctionResult {
                name,
                aliases: positions("aliases")?,
                shares: positions("shares")?,
            })
        })?;
        let body = self.body(
            parameters
                .into_iter()
                .map(|(_, parameter)| parameter)
                .collect(),
        )?;
        Ok(Function {
            name,
            kind,
            body,
            consumes,
            results,
            origin,
        })
    }

    fn body(&mut self, parameters: Vec<Name>) -> Parsed<Block<L>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while self.at(0, "let") {
            let origin = self.origin();
            self.expect("let")?;
            let names = self.separated(Self::binder)?;
            self.expect("=")?;
            let expression = self.expression()?;
            let guards = if self.eat("after") {
                self.separated(Self::name)?
            } else {
                Vec::new()
            };
            statements.push(Statement {
                names,
                expression,
                guards,
                origin,
            });
        }
        self.expect("yield")?;
        Ok(Block {
            parameters,
            statements,
            results: self.until("}", Self::atom)?,
        })
    }

    fn lambda(&mut self) -> Parsed<Block<L>> {
        let parameters = self.list(Self::binder)?;
        self.body(parameters)
    }

    fn dimension(&mut self) -> Parsed<Dimension> {
        let start = self.atom()?;
        if !self.eat(":+") {
            return Ok(Dimension::At(start));
        }
        Ok(Dimension::Range {
            start,
            count: self.atom()?,
            step: if self.eat("*") {
                self.atom()?
            } else {
                1.into()
            },
        })
    }

    fn expression(&mut self) -> Parsed<Expression<L>> {
        Ok(if self.eat("[") {
            Expression::Literal(self.until("]", Self::atom)?)
        } else if self.eat("blank") {
            Expression::Blank
        } else if self.eat("if") {
            let (condition, then) = (self.atom()?, self.body(Vec::new())?);
            self.expect("else")?;
            Expression::If {
                condition,
                then,
                otherwise: self.body(Vec::new())?,
            }
        } else if self.eat("loop") {
            self.repeat()?
        } else if self.eat("map") {
            Expression::Map(self.map()?)
        } else if self.eat("launch") {
            Expression::Launch(
                self.gate()?,
                Launch {
                    map: self.map()?,
                    tiling: self.tiling()?,
                },
            )
        } else if self.eat("with") {
            let targets = if self.at(0, "as") {
                Vec::new()
            } else {
                self.separated(Self::target)?
            };
            self.expect("as")?;
            Expression::WithAccumulators {
                targets,
                body: self.lambda()?,
            }
        } else if self.at(2, "(") && self.eat("call") {
            Expression::Call {
                function: self.callee()?,
                arguments: self.list(Self::atom)?,
            }
        } else if self.at(1, "(") {
            self.operation()?
        } else if self.at(1, "[") {
            let array = self.name()?;
            self.expect("[")?;
            let slice = self.until("]", Self::dimension)?;
            if self.eat("<-") {
                Expression::Update {
                    array,
                    slice,
                    value: self.atom()?,
                }
            } else if self.eat("+=") {
                Expression::Accumulate {
                    accumulator: array,
                    slice,
                    values: self.separated(Self::atom)?,
                }
            } else {
                Expression::Index { array, slice }
            }
        } else {
            Expression::Atom(self.atom()?)
        })
    }

    fn operation(&mut self) -> Parsed<Expression<L>> {
        let atom = |parser: &mut Self| parser.exactly(Self::atom).map(|[value]| value);
        let array = |parser: &mut Self| parser.exactly(Self::name).map(|[array]| array);
        Ok(match self.word()? {
            "opaque" => Expression::Opaque(atom(self)?),
            "replicate" => Expression::Replicate(atom(self)?),
            "copy" => Expression::Copy(array(self)?),
            "reshape" => Expression::Reshape(array(self)?),
            "coerce" => Expression::Coerce(array(self)?),
            "concat" => Expression::Concat(self.list(Self::name)?),
            "constants" => Expression::Constants(self.list(Self::constant)?.into()),
            "iota" => self
                .exactly(Self::atom)
                .map(|[start, step]| Expression::Iota { start, step })?,
            "trace" => {
                self.headed(Self::text, Self::atom)
                    .map(|(label, values)| Expression::Trace {
                        caption: arrc_values::Caption::untyped(label).into(),
                        values,
                    })?
            }
            "transpose" => self
                .headed(Self::name, Self::number)
                .map(|(array, permutation)| Expression::Transpose { array, permutation })?,
            word @ ("check" | "check_limit" | "witness") => {
                let kind = match word {
                    "check" => CheckKind::Program,
                    "check_limit" => CheckKind::Limit,
                    _ => CheckKind::Witness,
                };
                let part = |parser: &mut Self| {
                    parser
                        .text()
                        .map(|text| MessagePart::Text(text.into()))
                        .or_else(|_| parser.atom().map(MessagePart::Value))
                };
                self.headed(Self::atom, part)
                    .map(|(condition, message)| Expression::Check {
                        kind,
                        condition,
                        message,
                    })?
            }
            word @ ("jvp" | "vjp") => {
                let (gate, arguments) = (self.gate()?, self.list(Self::atom)?);
                self.expect("seeds")?;
                let mode = if word == "jvp" {
                    Mode::Forward
                } else {
                    Mode::Reverse
                };
                Expression::Derivative {
                    gate,
                    mode,
                    arguments,
                    seeds: self.list(Self::atom)?,
                    function: self.lambda()?,
                }
            }
            word @ ("custom" | "custom_count" | "custom_replay") => {
                let kind = match word {
                    "custom" => RuleKind::Given,
                    "custom_count" => RuleKind::Count,
                    _ => RuleKind::Replay,
                };
                let (gate, arguments, function) =
                    (self.gate()?, self.list(Self::atom)?, self.lambda()?);
                self.expect("adjoint")?;
                Expression::CustomRule {
                    gate,
                    kind,
                    function,
                    adjoint: self.lambda()?,
                    arguments,
                }
            }
            word => Expression::Scalar(
                Operator::from_name(word).ok_or_else(|| self.error("an operation"))?,
                self.list(Self::atom)?,
            ),
        })
    }

    fn repeat(&mut self) -> Parsed<Expression<L>> {
        let carried = self.list(|parser| {
            Ok((
                parser.binder()?,
                parser.expect("=").and_then(|()| parser.atom())?,
            ))
        })?;
        let (mut parameters, initial): (Vec<Name>, Vec<Atom>) = carried.into_iter().unzip();
        let form = if self.eat("for") {
            parameters.insert(0, self.binder()?);
            self.expect("<")?;
            LoopForm::For(self.atom()?)
        } else {
            self.expect("while")?;
            if parameters.first() != Some(&self.name()?) {
                return Err(self.error("the loop's first parameter"));
            }
            LoopForm::While
        };
        Ok(Expression::Loop {
            form,
            initial,
            body: self.body(parameters)?,
        })
    }

    fn map(&mut self) -> Parsed<Map<L>> {
        let dimensions = self.separated(|parser| {
            Ok((
                parser.name()?,
                parser.expect("<").and_then(|()| parser.atom())?,
            ))
        })?;
        let (mut parameters, space): (Vec<Name>, Vec<Atom>) = dimensions.into_iter().unzip();
        if self.at(0, "(") {
            parameters.extend(self.list(Self::binder)?);
        }
        let advice = [
            ("sequential", Parallelism::Sequential),
            ("sequential_outer", Parallelism::SequentialOuter),
            ("sequential_inner", Parallelism::SequentialInner),
        ];
        let parallelism = advice
            .into_iter()
            .find(|(word, _)| self.eat(word))
            .map_or(Parallelism::Any, |(_, advice)| advice);
        let body = self.body(parameters)?;
        let outputs = self.separated(|parser| {
            Ok(if parser.eat("collect") {
                Output::Collect
            } else if parser.eat("reduce") {
                Output::Reduce(parser.monoid()?)
            } else if parser.eat("scan") {
                Output::Scan(parser.monoid()?)
            } else if parser.eat("lend") {
                parser
                    .exactly(Self::name)
                    .map(|[accumulator]| Output::Accumulator(accumulator))?
            } else {
                Output::Write(parser.target()?)
            })
        })?;
        Ok(Map {
            space,
            body,
            outputs,
            parallelism,
        })
    }

    fn numbers<T: TryFrom<i128>, const N: usize>(&mut self, keyword: &str) -> Parsed<[T; N]> {
        self.expect(keyword)?;
        self.exactly(Self::number)
    }

    fn tiling(&mut self) -> Parsed<Option<(L::Tiles, Tiling)>> {
        if self.eat("by_workgroups") {
            return Ok(Some((self.gate()?, Tiling::Workgroups)));
        }
        if !self.eat("tiled") {
            return Ok(None);
        }
        let (threads, registers, [staged]) = (
            self.numbers("threads")?,
            self.numbers("registers")?,
            self.numbers("staged")?,
        );
        Ok(Some((
            self.gate()?,
            Tiling::Tiles(TileShape {
                threads,
                registers,
                staged,
            }),
        )))
    }

    fn target(&mut self) -> Parsed<Target<L>> {
        self.expect("write")?;
        let (arrays, [rank]) = (self.list(Self::name)?, self.numbers("rank")?);
        Ok(Target {
            arrays,
            rank,
            combine: if self.eat("combine") {
                Some(self.monoid()?)
            } else {
                None
            },
        })
    }

    fn monoid(&mut self) -> Parsed<Monoid<L>> {
        let neutral = self.list(Self::atom)?;
        let commutative = self.eat("commutative");
        if self.at(0, "(") {
            return Ok(Monoid {
                operator: self.lambda()?,
                neutral,
                commutative,
            });
        }
        let (Some(operator), &[element]) = (Operator::from_name(self.word()?), &neutral[..]) else {
            return Err(self.error("an operator"));
        };
        let (zero, origin) = (
            Scalar::zero(self.program.names.element_of(element)),
            self.origin(),
        );
        Ok(Monoid {
            neutral,
            ..Builder::new(&mut self.program.names, origin).monoid(operator, zero)
        })
    }
}
