//! The scalar operators, which every layer from the core languages to WGSL shares.

use crate::scalar::ScalarType;
use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! operators {
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:literal,)*) => {
        /// An operation on scalars, applied at the type of its first operand.
        ///
        /// Every operator is total, so it may be evaluated speculatively: the checks that the language
        /// demands, such as for division by zero, are statements of their own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Operator {
            $($(#[$doc])* $variant,)*
            /// Numeric conversion. An integer is extended by its own signedness, or truncated. A float
            /// is truncated towards zero. If it is too large, an `i32` or `i64` saturates and any other type
            /// wraps, and an infinity or NaN gives the integer 0.
            Convert(ScalarType),
            /// The same bits as another type of the same width.
            Bitcast(ScalarType),
        }

        impl Operator {
            /// Every operator that does not name a type.
            pub const PLAIN: &[Self] = &[$(Self::$variant),*];

            pub fn arity(self) -> usize {
                match self {
                    $(Self::$variant => $arity,)*
                    Self::Convert(_) | Self::Bitcast(_) => 1,
                }
            }
        }

        impl fmt::Display for Operator {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                match self {
                    $(Self::$variant => f.write_str($name),)*
                    Self::Convert(to) => write!(f, "to_{to}"),
                    Self::Bitcast(to) => write!(f, "as_{to}"),
                }
            }
        }
    };
}

operators! {
    Add "add" 2,
    Subtract "subtract" 2,
    Multiply "multiply" 2,
    /// Integers round towards negative infinity, and give 0 for a zero divisor.
    Divide "divide" 2,
    /// Takes the divisor's sign, for floats too. Integers give 0 for a zero divisor.
    Modulo "modulo" 2,
    /// Integer division that rounds towards zero, and gives 0 for a zero divisor.
    Quotient "quotient" 2,
    /// Takes the dividend's sign, and gives 0 for a zero divisor.
    Remainder "remainder" 2,
    /// A negative integer exponent gives 0.
    Power "power" 2,
    /// Ignores a NaN operand.
    Min "min" 2,
    /// Ignores a NaN operand.
    Max "max" 2,
    Negate "negate" 1,
    Abs "abs" 1,
    Sign "sign" 1,
    /// Bitwise, or logical on `bool`, as are `Or`, `Xor` and `Not`.
    And "and" 2,
    Or "or" 2,
    Xor "xor" 2,
    Not "not" 1,
    /// The count has the type of the value, and is taken modulo its width.
    ShiftLeft "shift_left" 2,
    /// Arithmetic on signed types, logical on unsigned ones.
    ShiftRight "shift_right" 2,
    ShiftRightLogical "shift_right_logical" 2,
    MultiplyHigh "multiply_high" 2,
    /// Gives an `i32`, as do `LeadingZeros` and `TrailingZeros`.
    PopCount "pop_count" 1,
    LeadingZeros "leading_zeros" 1,
    TrailingZeros "trailing_zeros" 1,
    Equal "equal" 2,
    NotEqual "not_equal" 2,
    Less "less" 2,
    LessEqual "less_equal" 2,
    IsNan "is_nan" 1,
    IsInf "is_inf" 1,
    Sqrt "sqrt" 1,
    Rsqrt "rsqrt" 1,
    Cbrt "cbrt" 1,
    Exp "exp" 1,
    Log "log" 1,
    Log2 "log2" 1,
    Log10 "log10" 1,
    Log1p "log1p" 1,
    Sin "sin" 1,
    Cos "cos" 1,
    Tan "tan" 1,
    SinPi "sin_pi" 1,
    CosPi "cos_pi" 1,
    TanPi "tan_pi" 1,
    Asin "asin" 1,
    Acos "acos" 1,
    Atan "atan" 1,
    Sinh "sinh" 1,
    Cosh "cosh" 1,
    Tanh "tanh" 1,
    Asinh "asinh" 1,
    Acosh "acosh" 1,
    Atanh "atanh" 1,
    Gamma "gamma" 1,
    LogGamma "log_gamma" 1,
    /// The derivative of `LogGamma`.
    Digamma "digamma" 1,
    Erf "erf" 1,
    Erfc "erfc" 1,
    Ceil "ceil" 1,
    Floor "floor" 1,
    Trunc "trunc" 1,
    /// Halves go to the even neighbour.
    Round "round" 1,
    Atan2 "atan2" 2,
    Hypot "hypot" 2,
    NextAfter "next_after" 2,
    CopySign "copy_sign" 2,
    /// The exponent is an `i32`.
    Ldexp "ldexp" 2,
    Fma "fma" 3,
    /// `Select(a, b, c)` is `a` if the `bool` `c` is true, else `b`.
    Select "select" 3,
    /// The product in a derivative: 0 if either float is zero, whatever the other is. A pass may
    /// turn it into `Multiply` where only the sign of a zero could tell.
    ChainMultiply "chain_multiply" 2,
}

impl Operator {
    /// The inverse of `Display`.
    pub fn from_name(name: &str) -> Option<Self> {
        let typed = |prefix| name.strip_prefix(prefix).and_then(ScalarType::from_name);
        let plain = || {
            Self::PLAIN
                .iter()
                .copied()
                .find(|operator| operator.to_string() == name)
        };
        typed("to_")
            .map(Self::Convert)
            .or(typed("as_").map(Self::Bitcast))
            .or_else(plain)
    }

    /// The type of the result, when the first operand has type `ty`.
    pub fn result_type(self, ty: ScalarType) -> ScalarType {
        use Operator::*;
        match self {
            Equal | NotEqual | Less | LessEqual | IsNan | IsInf => ScalarType::Bool,
            PopCount | LeadingZeros | TrailingZeros => ScalarType::I32,
            Convert(to) | Bitcast(to) => to,
            _ => ty,
        }
    }

    /// The type of the operand at `position`, when the first has type `ty`.
    pub fn operand_type(self, ty: ScalarType, position: usize) -> ScalarType {
        match (self, position) {
            (Self::Ldexp, 1) => ScalarType::I32,
            (Self::Select, 2) => ScalarType::Bool,
            _ => ty,
        }
    }

    /// Whether the operator is defined at `ty`.
    pub fn accepts(self, ty: ScalarType) -> bool {
        use Operator::*;
        match self {
            Equal | NotEqual | Less | LessEqual | Select | Convert(_) => true,
            Bitcast(to) => {
                ty != ScalarType::Bool && to != ScalarType::Bool && to.bytes() == ty.bytes()
            }
            And | Or | Xor | Not => !ty.is_float(),
            Add | Subtract | Multiply | Divide | Modulo | Power | Min | Max | Negate | Abs
            | Sign => ty != ScalarType::Bool,
            Quotient | Remainder | ShiftLeft | ShiftRight | ShiftRightLogical | MultiplyHigh
            | PopCount | LeadingZeros | TrailingZeros => ty.is_integer(),
            _ => ty.is_float(),
        }
    }

    pub fn is_commutative(self) -> bool {
        use Operator::*;
        matches!(
            self,
            Add | Multiply
                | Min
                | Max
                | And
                | Or
                | Xor
                | Equal
                | NotEqual
                | MultiplyHigh
                | Hypot
                | ChainMultiply
        )
    }
}
