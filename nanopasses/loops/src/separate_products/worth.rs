//! Decides, from their sizes at run time, whether a map's products are worth separating.

use arrc_ir::Operator::*;
use arrc_ir::*;

/// A product pays if no side is shorter than this, and it has this many multiplications.
const SHORTEST_SIDE: f64 = 4.0;
const LEAST_WORK: f64 = 4096.0;
/// With this many terms, two rows or columns are enough.
const LONG_SUM: f64 = 64.0;
/// Where a factor is laid out from the windows of an array, each of its elements must be used this often.
const LEAST_USES: f64 = 6.0;
/// The most elements in a matrix that the program itself would not have stored.
const MOST_ELEMENTS: f64 = (1 << 27) as f64;

pub struct Demand {
    /// The widths of the maps over the rows, the columns and the terms.
    pub sides: [Vec<Atom>; 3],
    /// Whether the result, the left factor and the right one take memory that the program would not have.
    pub is_stored: [bool; 3],
    pub assumptions: Vec<Atom>,
}

/// Whether all the products have room and none is empty, and at least one pays.
pub fn is_worthwhile(builder: &mut Builder<Core>, demands: &[Demand]) -> Atom {
    let number = |value| Atom::from(Scalar::from_f64(ScalarType::F64, value));
    let (mut necessary, mut any_pays) = (Vec::new(), Atom::from(false));
    for demand in demands {
        necessary.extend(&demand.assumptions);
        let [n, m, k] = demand.sides.each_ref().map(|widths| {
            widths.iter().fold(number(1.0), |so_far, width| {
                necessary.push(builder.binary(Less, 0, *width));
                let width = builder.unary(Convert(ScalarType::F64), *width);
                builder.binary(Multiply, so_far, width)
            })
        });
        let areas =
            [(n, m), (n, k), (k, m)].map(|(rows, columns)| builder.binary(Multiply, rows, columns));
        for (area, _) in areas
            .into_iter()
            .zip(demand.is_stored)
            .filter(|(_, is_stored)| *is_stored)
        {
            necessary.push(builder.binary(LessEqual, area, number(MOST_ELEMENTS)));
        }
        let work = builder.binary(Multiply, areas[0], k);
        let is_long = builder.binary(LessEqual, number(LONG_SUM), k);
        let shortest = builder.select(is_long, number(2.0), number(SHORTEST_SIDE));
        let least_rows = if demand.sides[1].len() > 1 {
            number(LEAST_USES)
        } else {
            shortest
        };
        let wanted = [
            (number(LEAST_WORK), work),
            (least_rows, n),
            (shortest, m),
            (number(SHORTEST_SIDE), k),
        ]
        .map(|(least, size)| builder.binary(LessEqual, least, size));
        let pays = all(builder, &wanted);
        any_pays = builder.binary(Or, any_pays, pays);
    }
    necessary.push(any_pays);
    all(builder, &necessary)
}

fn all(builder: &mut Builder<Core>, conditions: &[Atom]) -> Atom {
    (conditions.iter()).fold(true.into(), |all, next| builder.binary(And, all, *next))
}
