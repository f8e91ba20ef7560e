//! What the middle end did to a program, and what it could not do, in a user's words.
//!
//! The passes keep no log. A variable keeps its identity through them, so comparing the program before
//! and after tells what happened; and fusion, asked again, says what stands in its way.

use crate::fuse::{Obstacle, obstacles};
use crate::merging::Barrier;
use arrc_ir::query::Aliases;
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A sentence about the source of a statement.
#[derive(Clone, Debug)]
pub struct Remark {
    pub origin: Origin,
    pub topic: &'static str,
    pub text: String,
}

fn statements<L: Language>(program: &Program<L>) -> Vec<&Statement<L>> {
    let mut all = Vec::new();
    program.functions.iter().for_each(|function| {
        function
            .body
            .for_each_statement(&mut |statement| all.push(statement))
    });
    all
}

fn kind<L: Language>(map: &Map<L>) -> &'static str {
    let special = map.outputs.iter().find_map(|output| match output {
        Output::Collect | Output::Accumulator(_) => None,
        Output::Reduce(_) => Some("reduction"),
        Output::Scan(_) => Some("scan"),
        Output::Write(target) => Some(if target.combine.is_some() {
            "histogram"
        } else {
            "scatter"
        }),
    });
    special.unwrap_or("map")
}

/// A program, with the statement that binds each name.
struct Indexed<'a, L: Language> {
    program: &'a Program<L>,
    binders: FxHashMap<Name, &'a Statement<L>>,
}

impl<L: Language> Indexed<'_, L> {
    fn place(&self, name: Name) -> String {
        let location = self
            .binders
            .get(&name)
            .and_then(|statement| self.program.origins.location(statement.origin));
        location.map_or(String::new(), |location| {
            format!(" on line {}", location.line)
        })
    }

    fn map(&self, name: Name) -> String {
        format!(
            "the {}{}",
            self.binders
                .get(&name)
                .and_then(|statement| statement.expression.as_map())
                .map_or("code", kind),
            self.place(name)
        )
    }

    fn reason(&self, obstacle: Obstacle, aliases: &Aliases) -> String {
        let hint = |name: Name| self.program.names.hint(name);
        match obstacle {
            Obstacle::Widths => "they run over different lengths, as far as is known".to_owned(),
            Obstacle::Outputs => "they combine their results in different ways".to_owned(),
            Obstacle::Advice => "their attributes differ".to_owned(),
            Obstacle::Unfinished => "that needs the finished result".to_owned(),
            Obstacle::Whole => "that uses whole rows, or the whole array".to_owned(),
            Obstacle::OtherIndices => {
                "that reads elements more than once, or out of step".to_owned()
            }
            Obstacle::Product => "a product is tiled better by itself".to_owned(),
            Obstacle::Order(Barrier::Between(key)) => {
                format!("the code{} has to run between them", self.place(key))
            }
            Obstacle::Order(Barrier::Consumed { array, root, by }) => {
                let views: Vec<String> = aliases
                    .chain(array, root)
                    .iter()
                    .skip(1)
                    .map(|&view| format!(", a view of `{}`{}", hint(view), self.place(view)))
                    .collect();
                format!(
                    "this reads `{}`{}, which is consumed{}",
                    hint(array),
                    views.concat(),
                    self.place(by)
                )
            }
        }
    }
}

/// `before` is the program once derivatives are expanded and simplified; `after` is the middle end's output.
pub fn remarks<L: Language>(before: &Program<L>, after: &Program<L>) -> Vec<Remark> {
    let (old, new) = (statements(before), statements(after));
    let binders = new
        .iter()
        .flat_map(|&statement| statement.names.iter().map(move |&name| (name, statement)))
        .collect();
    let indexed = Indexed {
        program: after,
        binders,
    };
    let line = |origin| {
        after
            .origins
            .location(origin)
            .map(|location| (location.file, location.line))
    };
    let mut remarks = Vec::new();
    let mut remark = |origin, topic, text: &str| {
        remarks.push(Remark {
            origin,
            topic,
            text: text.to_owned(),
        })
    };
    let accumulates =
        |statement: &&&Statement<L>| matches!(statement.expression, Expression::Accumulate { .. });
    let atomic: FxHashSet<Origin> = new
        .iter()
        .filter(accumulates)
        .map(|statement| statement.origin)
        .collect();
    for statement in old
        .iter()
        .filter(accumulates)
        .filter(|statement| !atomic.contains(&statement.origin))
    {
        remark(
            statement.origin,
            "reduced",
            "What is accumulated here is collected or summed, with no atomic updates.",
        );
    }
    // Gradients add many maps to each line, and those are rebuilt rather than fused.
    let is_derived = |statement: &Statement<L>| {
        statement
            .names
            .iter()
            .any(|&name| matches!(&**before.names.hint(name), "adjoint" | "operands"))
    };
    for (statement, map) in old
        .iter()
        .filter(|statement| !is_derived(statement))
        .filter_map(|statement| Some((statement, statement.expression.as_map()?)))
    {
        match statement
            .names
            .iter()
            .find_map(|name| indexed.binders.get(name))
        {
            None if kind(map) == "map" => remark(
                statement.origin,
                "fused",
                "This map is computed where it is read, so its array is never built.",
            ),
            Some(merged) if line(merged.origin) != line(statement.origin) => {
                remark(
                    statement.origin,
                    "fused",
                    &format!(
                        "This {} shares one traversal with the code{}.",
                        kind(map),
                        indexed.place(merged.key())
                    ),
                );
            }
            _ => {}
        }
    }
    for statement in &new {
        let marked = |mark| after.origins.has_mark(statement.origin, mark);
        match &statement.expression {
            Expression::Accumulate { .. } => remark(
                statement.origin,
                "atomic",
                "This is accumulated by atomic updates: its index depends on data, or it is under a loop.",
            ),
            Expression::Update { .. } if marked(Mark::CopiedInPlace) => remark(
                statement.origin,
                "slow",
                "For its gradient, this loop copies in each iteration an array that it updates in place, because the \
                 numbers of its reads and of its writes both vary.",
            ),
            Expression::Update { .. } if marked(Mark::Tape) => remark(
                statement.origin,
                "tape",
                "For its gradient, this loop keeps values from its iterations.",
            ),
            Expression::Update { .. } => remark(
                statement.origin,
                "in place",
                "The array is updated in place.",
            ),
            Expression::Call { .. } if marked(Mark::Recursion) => remark(
                statement.origin,
                "slow",
                "For its gradient, this recursion runs its levels again, or makes a whole adjoint of an array for each call \
                 from a map. A `loop` would do neither.",
            ),
            Expression::Loop { form, body, .. } => {
                if marked(Mark::Sequential) {
                    remark(
                        statement.origin,
                        "slow",
                        "This operator has no parallel derivative, so its gradient is a loop.",
                    );
                }
                let carried = &body.parameters[form.counters()..];
                let grows = |array: &Name| {
                    carried.contains(array)
                        && atoms(carried).contains(&after.names.shape(*array)[0])
                };
                body.for_each_statement(&mut |inner| {
                    if matches!(&inner.expression, Expression::Concat(parts) if parts.iter().any(grows)) {
                        let text = "Each iteration copies all that the loop has joined so far. Updating one array in place would not.";
                        remark(inner.origin, "slow", text);
                    }
                });
            }
            Expression::Copy(array) => remark(
                statement.origin,
                "copy",
                &format!("`{}` is copied.", after.names.hint(*array)),
            ),
            _ => {}
        }
    }
    let mut scratch = after.clone();
    for (index, function) in after.functions.iter().enumerate() {
        let aliases = Aliases::of(after, function);
        for (producer, consumer, obstacle) in obstacles(&mut scratch, index) {
            let Some(statement) = indexed.binders.get(&producer) else {
                continue;
            };
            // Nobody expects a reduction to fuse with the user of its result.
            if statement
                .names
                .iter()
                .any(|&name| after.names.ty(name).is_array())
            {
                let own = statement.expression.as_map().map_or("map", kind);
                remark(
                    statement.origin,
                    "not fused",
                    &format!(
                        "This {own} stays apart from {}: {}.",
                        indexed.map(consumer),
                        indexed.reason(obstacle, &aliases)
                    ),
                );
            }
        }
    }
    remarks
}
