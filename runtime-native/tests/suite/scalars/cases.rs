//! Every operator at every type, with the operands that are likeliest to go wrong and the errors allowed.

use arrc::values::{
    Array, Operator, Operator::*, Parameter, Scalar, ScalarType, ScalarType::*, Signature,
    ValueType,
};
use arrc_plan::loops::{Builder, Home, Type, View, operands as variables};
use arrc_plan::{Entry, Plan};

pub const COUNT: usize = 8192;

/// How many units in the last place a result may be from the host's.
pub fn bound(operator: Operator, ty: ScalarType) -> f64 {
    match operator {
        Divide if ty == F32 => 2.5,
        Sqrt if ty == F32 => 1.0,
        Fma => 1.0,
        Exp | Log | Log2 | Log10 | Log1p | Sin | Cos | SinPi | CosPi | Cbrt | Rsqrt | Hypot
        | Cosh
            if ty != F16 =>
        {
            3.0
        }
        Tan | TanPi | Asin | Acos | Atan | Atan2 | Sinh | Tanh | Asinh | Acosh | Atanh | Erf
            if ty != F16 =>
        {
            5.0
        }
        Erfc | LogGamma | Digamma if ty != F16 => 16.0,
        Gamma | Power if ty != F16 => 40.0,
        Power | Rsqrt | Cbrt | Hypot | Atan2 => 1.0,
        _ if (Exp..=Erfc).contains(&operator) => 1.0,
        _ => 0.0,
    }
}

fn edges(ty: ScalarType) -> Vec<u64> {
    let mut sizes = vec![0, 1, u64::MAX >> 1 >> (64 - ty.bits())];
    if ty.is_float() {
        let largest = Scalar::from_f64(ty, f64::INFINITY).bits() - 1;
        let ordinary = [
            0.5,
            1.0,
            1.5,
            2.0,
            2.5,
            3.0,
            10.0,
            100.0,
            1e-5,
            1e-20,
            88.5,
            709.5,
            65520.0,
            16777217.0,
            2147483648.0,
            4.5e15,
            1e19,
            1e22,
        ];
        sizes.extend(
            ordinary
                .map(|value| Scalar::from_f64(ty, value).bits())
                .into_iter()
                .chain([largest, largest + 1]),
        );
        return sizes
            .iter()
            .flat_map(|size| [*size, size | 1 << (ty.bits() - 1)])
            .collect();
    }
    sizes.extend([
        2,
        3,
        7,
        31,
        32,
        33,
        63,
        64,
        255,
        65535,
        1 << 31,
        1 << 32,
        (1 << 32) - 1,
        (1 << 53) + 1,
        (1 << 60) + (1 << 36) + 1,
    ]);
    sizes
        .iter()
        .flat_map(|&size| [size, !size, size.wrapping_neg()])
        .collect()
}

/// Every pair of edge values, and then random ones: any bits, and numbers of ordinary size.
fn operands(ty: ScalarType, position: usize) -> Array {
    let (edges, random) = (
        edges(ty),
        Array::random(U64, vec![COUNT], position as u64 * 77 + 1),
    );
    Array::from_fn(U64, vec![COUNT], |at| {
        let bits = random.get(at).unwrap().bits();
        let unit = bits as i64 as f64 / i64::MAX as f64;
        let bits = match at % 4 {
            _ if at < edges.len().pow(2) => {
                edges[[at, at / edges.len(), at * 7 / 3][position] % edges.len()]
            }
            0 => bits,
            _ if !ty.is_float() => (bits as i64 >> (bits % 64)) as u64,
            scale => Scalar::from_f64(ty, unit * [1.1, 12.0, 200.0][scale - 1]).bits(),
        };
        Scalar::from_bits(ty, bits).bits()
    })
}

/// An operator, and where each operand comes from: one of the three arrays, or a constant.
pub type Case = (Operator, [Result<usize, Scalar>; 3]);

#[derive(Clone, Copy, PartialEq)]
pub enum Denormals {
    Flushed,
    /// Kept by the `f64` operators that are exact.
    KeptInDoubles,
    Kept,
}

/// The error in units in the last place, or `None` where the device may differ.
fn error(
    operator: Operator,
    operands: &[Scalar],
    actual: Scalar,
    denormals: Denormals,
) -> Option<f64> {
    let (ty, expected) = (actual.ty(), operator.apply(operands));
    let exact_denormals = denormals != Denormals::Flushed;
    let is_denormal = |value: &Scalar| match value.ty() {
        _ if denormals == Denormals::Kept => false,
        F32 => f32::from_bits(value.bits() as u32).is_subnormal(),
        F64 => {
            f64::from_bits(value.bits()).is_subnormal()
                && !(exact_denormals && bound(operator, F64) == 0.0)
        }
        _ => false,
    };
    if operands.iter().chain([&expected]).any(is_denormal) && !matches!(operator, Bitcast(_)) {
        return None;
    }
    let (Some(found), Some(mut wanted)) = (actual.float(), expected.float()) else {
        return Some(if actual == expected {
            0.0
        } else {
            f64::INFINITY
        });
    };
    let [x, y, z] = [0, 1, 2].map(|position| {
        operands
            .get(position)
            .and_then(|operand| operand.float())
            .unwrap_or(0.0)
    });
    if operator == Fma
        && (ty != F64 && !(2e-38..3e38).contains(&(x * y).abs()) || !(x * y).is_normal())
    {
        return None;
    }
    // The remainder may be a denormal before the divisor is added to it.
    if operator == Modulo
        && y != 0.0
        && y.abs() < if ty == F32 { 1e-30 } else { 1e-290 }
        && !exact_denormals
    {
        return None;
    }
    if actual == expected || found.is_nan() && wanted.is_nan() {
        return Some(0.0);
    }
    if !found.is_finite() || !wanted.is_finite() || found == wanted {
        return Some(if found == wanted && matches!(operator, Min | Max) {
            0.0
        } else {
            f64::INFINITY
        });
    }
    if ty == F32 && bound(operator, ty) > 1.0 {
        let widened: Vec<Scalar> = operands
            .iter()
            .map(|operand| Convert(F64).apply(&[*operand]))
            .collect();
        wanted = operator.apply(&widened).float().unwrap();
    }
    let scale = match operator {
        // These have zeros that only an absolute bound can span, and the driver may leave `fma` unfused.
        LogGamma if x < 0.0 => wanted.abs().max(1.0),
        Digamma => wanted.abs().max(1.0),
        Fma => wanted.abs().max(z.abs()),
        _ => wanted.abs(),
    };
    let (digits, least) = match ty {
        F16 => (10, -14),
        F32 => (23, -126),
        _ => (52, -1022),
    };
    let exponent = ((scale.to_bits() >> 52) as i32 - 1023).max(least);
    let units = (found - wanted).abs() / 2f64.powi(exponent) * 2f64.powi(digits);
    Some(if operator == Power {
        units / (y.abs() / 32.0).max(1.0)
    } else {
        units
    })
}

pub fn cases(ty: ScalarType) -> Vec<Case> {
    let typed = ScalarType::ALL
        .into_iter()
        .flat_map(|to| [Convert(to), Bitcast(to)]);
    let operators = Operator::PLAIN
        .iter()
        .copied()
        .chain(typed)
        .filter(|operator| operator.accepts(ty));
    let mut cases: Vec<Case> = operators
        .map(|operator| (operator, [Ok(0), Ok(1), Ok(2)]))
        .collect();
    // What a driver's optimiser, or our own short cuts, could get wrong.
    let same =
        [Subtract, Divide, Equal, NotEqual, LessEqual].map(|operator| (operator, [Ok(0); 3]));
    let constants = [
        (Multiply, 0),
        (Add, 0),
        (Divide, 0),
        (Divide, 8),
        (Modulo, 8),
        (Modulo, 7),
        (Divide, 7),
        (Quotient, 8),
        (Remainder, 100),
        (Quotient, 1),
        (Power, 2),
        (ShiftRight, 69),
    ];
    let constants = constants
        .map(|(operator, value)| (operator, [Ok(0), Err(Scalar::from_i64(ty, value)), Ok(2)]));
    let extremes = edges(ty)
        .into_iter()
        .map(|bits| (Select, [Err(Scalar::from_bits(ty, bits)), Ok(1), Ok(2)]));
    cases.extend(
        same.into_iter()
            .chain(constants)
            .chain(extremes)
            .filter(|(operator, _)| operator.accepts(ty)),
    );
    cases
}

pub fn inputs(ty: ScalarType) -> [Array; 3] {
    [0, 1, 2].map(|position| operands(ty, position))
}

/// Gives a plan an entry point from the inputs to a row of results for each case, which `fill` computes.
pub fn with_entry(mut plan: Plan, rows: usize, fill: impl FnOnce(&mut Builder, [View; 4])) -> Plan {
    let (mut code, mut parameters) = (Builder::default(), Vec::new());
    let [a, b, c] = [(); 3].map(|()| {
        let own = code.fresh_all(&[Type::INDEX, Type::Buffer(U64), Type::INDEX, Type::INDEX]);
        parameters.extend(&own);
        View::from_parts(&variables(&own[1..]), &[own[0].into()]).unwrap()
    });
    let home = if plan.hardware.is_some() {
        Home::Undecided
    } else {
        Home::Host
    };
    let out = code.allocate(U64, &[((rows * COUNT) as i64).into()], home);
    let results = out.shape().into_iter().chain(out.parts()).collect();
    fill(&mut code, [a, b, c, out]);
    plan.functions
        .push(code.finish("main".into(), false, parameters, results));
    let vector = ValueType::array(U64, 1);
    let parameters = vec![
        Parameter {
            name: "_".into(),
            ty: vector.clone(),
            consumed: false
        };
        3
    ];
    let signature = Signature::new(parameters, vector);
    plan.entries.push(Entry {
        name: "main".into(),
        signature,
        function: 0,
        consumes: Vec::new(),
    });
    plan
}

/// Prints the greatest error of each case, and describes those that are past their bounds.
pub fn faults(
    label: &str,
    ty: ScalarType,
    cases: &[Case],
    results: &Array,
    denormals: Denormals,
) -> Vec<String> {
    let (inputs, mut faults) = (inputs(ty), Vec::new());
    for (row, &(operator, sources)) in cases.iter().enumerate() {
        let mut worst = (0.0, String::new());
        for at in 0..COUNT {
            let operand = |position: usize| match sources[position] {
                Ok(array) => Scalar::from_bits(
                    operator.operand_type(ty, position),
                    inputs[array].get(at).unwrap().bits(),
                ),
                Err(constant) => constant,
            };
            let operands = &[0, 1, 2].map(operand)[..operator.arity()];
            let bits = results.get(row * COUNT + at).unwrap().bits();
            let actual = Scalar::from_bits(operator.result_type(ty), bits);
            assert_eq!(
                actual.bits(),
                bits,
                "{operator} at {ty} leaves high bits set"
            );
            if let Some(error) =
                error(operator, operands, actual, denormals).filter(|&error| error > worst.0)
            {
                let (shown, expected) = (
                    operands.iter().map(Scalar::to_string).collect::<Vec<_>>(),
                    operator.apply(operands),
                );
                worst = (
                    error,
                    format!(
                        "{operator}({}) is {actual}, not {expected}",
                        shown.join(", ")
                    ),
                );
            }
        }
        if worst.0 > 0.0 {
            println!("{ty}{label} {operator} {:.1}", worst.0);
        }
        if worst.0
            > if ty.is_float() {
                bound(operator, ty)
            } else {
                0.0
            }
        {
            faults.push(format!(
                "{} ({:.1} ulp; operands {sources:?})",
                worst.1, worst.0
            ));
        }
    }
    faults
}
