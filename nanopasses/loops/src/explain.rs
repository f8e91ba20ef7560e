//! What a plan does on the processor, in sentences for `arrc explain`.

use arrc_plan::Plan;
use arrc_plan::loops::*;
use arrc_values::Location;

/// A place in the user's code, a topic, and a sentence.
pub type Remark = (Location, &'static str, String);

pub fn remarks(plan: &Plan) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for nest in plan.placement.iter().flat_map(|placement| &placement.nests) {
        let text = format!(
            "The whole {} goes to a GPU if its sizes make that faster than the processor.",
            nest.summary
        );
        remarks.extend(
            nest.location
                .clone()
                .map(|location| (location, "placed", text)),
        );
    }
    for function in &plan.functions {
        function.body.for_each_statement(&mut |statement| {
            let Some((site, topic, text)) = describe(&statement.expression) else {
                return;
            };
            remarks.extend(
                plan.locations(site)
                    .find(|place| !place.in_prelude())
                    .map(|place| (place, topic, text.into())),
            );
        });
    }
    remarks
}

fn describe(expression: &Expression) -> Option<(Site, &'static str, &'static str)> {
    Some(match expression {
        Expression::Parallel { site, .. } => (
            *site,
            "threads",
            "The processor's threads share its points, if they are enough work.",
        ),
        Expression::Sweep { site, .. } => (
            *site,
            "vectors",
            "The processor runs several points at once, as vectors.",
        ),
        Expression::Routine {
            routine: Routine::Product { .. },
            site,
            ..
        } => (
            *site,
            "product",
            "The processor calls a tuned matrix product, unless the matrices are small.",
        ),
        Expression::For {
            body,
            combine: Some(_),
            site,
            ..
        } if !body.any(&Expression::is_loop) => {
            let calls = body.any(&|inner| matches!(inner, Expression::Call { .. }));
            let builds = body.any(&|inner| matches!(inner, Expression::Routine { .. }));
            let text = match (calls, builds) {
                (true, _) => {
                    "The processor runs one point at a time, since each calls a function that is not inlined."
                }
                (_, true) => {
                    "The processor runs one point at a time, since each builds or copies an array."
                }
                _ => return None,
            };
            (*site, "no vectors", text)
        }
        _ => return None,
    })
}
