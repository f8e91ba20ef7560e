//! For `--debug-nans`: fails at an operation that gives a NaN, or makes an infinity of finite operands.
//!
//! ```text
//! let y = log x      =>    let t = log x
//!                          let ok = check !is_nan(t) && (!is_inf(t) || is_inf(x)) "`log {x}` gives {t}."
//!                          let y = t after ok
//! ```
//!
//! Runs before anything is speculated or folded. A value that nothing uses takes its check with it.

use arrc_ir::Operator::*;
use arrc_ir::*;
use std::marker::PhantomData;

pub struct CheckFloats<L> {
    /// Whether it checks the operators of reductions, scans and histograms, or else all other code. Those are left
    /// until the derivatives have been expanded, whose rules recognise a plain operator.
    in_operators: bool,
    language: PhantomData<L>,
}

impl<L> CheckFloats<L> {
    pub const OUTSIDE_OPERATORS: Self = Self {
        in_operators: false,
        language: PhantomData,
    };
    pub const IN_OPERATORS: Self = Self {
        in_operators: true,
        language: PhantomData,
    };
}

impl<L: Language> Pass for CheckFloats<L> {
    type From = Program<L>;
    type To = Program<L>;
    const NAME: &'static str = "check-floats";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for function in &mut program.functions {
            self.block(&mut program.names, &mut function.body, false);
        }
        Ok(program)
    }
}

impl<L: Language> CheckFloats<L> {
    fn block(&self, names: &mut Names, block: &mut Block<L>, is_operator: bool) {
        let mut builder = Builder::new(names, Origin::default());
        for mut statement in std::mem::take(&mut block.statements) {
            let body = match &statement.expression {
                Expression::Map(Map { body, .. }) | Expression::WithAccumulators { body, .. } => {
                    Some(std::ptr::from_ref(body))
                }
                _ => None,
            };
            for inner in statement.expression.blocks_mut() {
                let combines = body.is_some_and(|body| !std::ptr::eq(body, inner));
                self.block(builder.names, inner, is_operator || combines);
            }
            let name = statement.key();
            match statement.expression {
                Expression::Scalar(operator, ref operands)
                    if is_operator == self.in_operators
                        && computes(builder.names, operator, name) =>
                {
                    let (result, operands) = (builder.names.fresh_like(name), operands.clone());
                    (builder.origin, statement.names) = (statement.origin, vec![result]);
                    builder.push(statement);
                    let checked = check_operation(&mut builder, operator, &operands, result.into());
                    builder.bind_to(vec![name], Expression::Atom(checked));
                }
                _ => builder.push(statement),
            }
        }
        block.statements = builder.finish();
    }
}

/// Whether it gives a float, and does more than choose one or reinterpret bits.
fn computes(names: &Names, operator: Operator, result: Name) -> bool {
    names.ty(result).element().is_float() && !matches!(operator, Select | Min | Max | Bitcast(_))
}

fn check_operation<L: Language>(
    builder: &mut Builder<L>,
    operator: Operator,
    operands: &[Atom],
    result: Atom,
) -> Atom {
    let mut is_new = builder.unary(IsInf, result);
    for &operand in operands {
        if builder.names.element_of(operand).is_float() {
            let was_infinite = builder.unary(IsInf, operand);
            is_new = builder.select(was_infinite, false, is_new);
        }
    }
    let message = describe(
        "",
        operator,
        operands,
        [text(" gives "), MessagePart::Value(result), text(".")],
    );
    refuse(builder, result, is_new, message)
}

/// Checks what an operation's rule has made of the derivative `seed`. Inside a rule, a NaN may be on its way to be
/// discarded, so only this counts.
pub(crate) fn check_derivative<L: Language>(
    builder: &mut Builder<L>,
    operator: Operator,
    operands: &[Atom],
    seed: Atom,
    result: Atom,
) -> Atom {
    if !builder.names.element_of(result).is_float() {
        return result;
    }
    let (is_infinite, [seed, value]) = (
        builder.unary(IsInf, result),
        [seed, result].map(MessagePart::Value),
    );
    let ending = [text(", times "), seed, text(", gives "), value, text(".")];
    refuse(
        builder,
        result,
        is_infinite,
        describe("The derivative of ", operator, operands, ending),
    )
}

/// The value, which waits for a check that it is no NaN, and not `is_wrong` otherwise.
fn refuse<L: Language>(
    builder: &mut Builder<L>,
    value: Atom,
    is_wrong: Atom,
    message: Vec<MessagePart>,
) -> Atom {
    let is_nan = builder.unary(IsNan, value);
    let fails = builder.binary(Or, is_nan, is_wrong);
    let holds = builder.unary(Not, fails);
    let (token, ty) = (builder.check(holds, message), builder.names.type_of(value));
    builder.guarded(&[token], |builder| {
        builder.bind("finite", ty, Expression::Atom(value)).into()
    })
}

fn text(words: &str) -> MessagePart {
    MessagePart::Text(words.into())
}

fn describe(
    opening: &str,
    operator: Operator,
    operands: &[Atom],
    ending: impl IntoIterator<Item = MessagePart>,
) -> Vec<MessagePart> {
    let symbol = match operator {
        Add => Some(" + "),
        Subtract => Some(" - "),
        Multiply | ChainMultiply => Some(" * "),
        Divide => Some(" / "),
        Modulo => Some(" % "),
        Power => Some(" ** "),
        _ => None,
    };
    let name = symbol.map_or(format!("{operator} "), |_| String::new());
    let mut parts = vec![text(&format!("{opening}`{name}"))];
    for (position, &operand) in operands.iter().enumerate() {
        parts.extend((position > 0).then(|| text(symbol.unwrap_or(" "))));
        parts.push(MessagePart::Value(operand));
    }
    parts.into_iter().chain([text("`")]).chain(ending).collect()
}
