//! Picks the *nests* that a device may take over, and gives each a function of its own in a second
//! program, for the device's passes. Which version runs is decided from the sizes, at run time.
//!
//! ```text
//! let ys = loop ys = xs for t < k do          nest 0:  let ys = loop ... (unchanged)
//!            map i < n do ys[i] * 2      =>   and for the device:
//!                                             entry nest0(n, k, xs) = loop ...
//! ```
//!
//! A loop is one nest if its maps have sizes that are known before it starts, so that no array crosses in
//! every step. What a device cannot do, which is to recurse or to trace, is in no nest.

use arrc_ir::query::{Aliases, Scopes};
use arrc_ir::*;
use arrc_values::{Parameter, Signature, ValueType};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

#[derive(Clone)]
pub struct Placed {
    pub program: Program<Core>,
    pub nests: Vec<Nest>,
    /// Has an entry point for each nest, in order.
    pub device: Option<Program<Core>>,
}

#[derive(Clone)]
pub struct Nest {
    /// The [key](Statement::key) of its statement.
    pub key: Name,
    pub arguments: Vec<Name>,
    pub description: arrc_plan::Nest,
}

/// With no device in prospect there are no nests.
pub struct Place {
    pub has_device: bool,
}

impl Pass for Place {
    type From = Program<Core>;
    type To = Placed;
    const NAME: &'static str = "place";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        if !self.has_device {
            return Ok(Placed {
                program,
                nests: Vec::new(),
                device: None,
            });
        }
        let (mut device, mut nests) = (
            Program {
                entries: Vec::new(),
                ..program.clone()
            },
            Vec::new(),
        );
        let obstacles = obstacles(&program);
        for function in program
            .functions
            .iter()
            .filter(|function| function.kind != FunctionKind::Constant)
        {
            let (scopes, aliases) = (
                Scopes::of(&program.names, &function.body),
                Aliases::of(&program, function),
            );
            let mut found = Vec::new();
            Finder {
                scopes: &scopes,
                obstacles: &obstacles,
            }
            .block(&function.body, &mut found);
            for statement in found {
                let arguments = arguments(&program.names, scopes.free_in_statement(statement));
                outline(&mut device, statement, &arguments, |array| {
                    aliases.consumes(statement, array)
                });
                let summary = if matches!(statement.expression, Expression::Loop { .. }) {
                    "loop"
                } else {
                    "map"
                }
                .to_owned();
                let description = arrc_plan::Nest {
                    location: program.origins.location(statement.origin),
                    summary,
                };
                nests.push(Nest {
                    key: statement.key(),
                    arguments,
                    description,
                });
            }
        }
        Ok(Placed {
            program,
            device: (!nests.is_empty()).then_some(device),
            nests,
        })
    }
}

/// The functions that a nest cannot call: all but those whose calls come to an end without a trace.
fn obstacles(program: &Program<Core>) -> FxHashSet<FunctionId> {
    let mut obstacles: FxHashSet<FunctionId> = (0..program.functions.len() as u32)
        .map(FunctionId)
        .collect();
    loop {
        let is_clear = |id: &FunctionId| {
            !program
                .function(*id)
                .body
                .any(&mut |statement| is_obstacle(statement, &obstacles))
        };
        let cleared: Vec<FunctionId> = obstacles.iter().copied().filter(is_clear).collect();
        if cleared.is_empty() {
            return obstacles;
        }
        obstacles.retain(|id| !cleared.contains(id));
    }
}

fn is_obstacle(statement: &Statement<Core>, obstacles: &FxHashSet<FunctionId>) -> bool {
    match &statement.expression {
        Expression::Call { function, .. } => obstacles.contains(function),
        other => matches!(other, Expression::Trace { .. }),
    }
}

struct Finder<'a> {
    scopes: &'a Scopes,
    obstacles: &'a FxHashSet<FunctionId>,
}

impl Finder<'_> {
    fn block<'a>(&self, block: &'a Block<Core>, found: &mut Vec<&'a Statement<Core>>) {
        for statement in &block.statements {
            let is_possible = || {
                statement.any(&mut |inner| inner.expression.as_map().is_some())
                    && !statement.any(&mut |inner| is_obstacle(inner, self.obstacles))
            };
            match &statement.expression {
                Expression::Map(_) | Expression::WithAccumulators { .. } if is_possible() => {
                    found.push(statement)
                }
                Expression::Loop { body, .. }
                    if is_possible() && self.is_regular(statement, body) =>
                {
                    found.push(statement)
                }
                Expression::Loop { body, .. } => self.block(body, found),
                Expression::If {
                    then, otherwise, ..
                } => [then, otherwise]
                    .into_iter()
                    .for_each(|arm| self.block(arm, found)),
                _ => {}
            }
        }
    }

    /// Whether the sizes of the outermost maps in a part of a loop are bound outside that loop.
    fn is_regular(&self, whole: &Statement<Core>, part: &Block<Core>) -> bool {
        part.statements
            .iter()
            .all(|statement| match &statement.expression {
                Expression::Map(map) => !self.scopes.is_bound_within(whole, map.width()),
                Expression::Call { arguments, .. } => arguments.is_empty(),
                other => other
                    .blocks()
                    .into_iter()
                    .all(|block| self.is_regular(whole, block)),
            })
    }
}

/// The values among some free variables, with their sizes, and the scalars first.
fn arguments(names: &Names, free: &[Name]) -> Vec<Name> {
    let values = free
        .iter()
        .copied()
        .filter(|name| matches!(names.ty(*name), Type::Value { .. }));
    let with_sizes = values.flat_map(|name| {
        names
            .shape(name)
            .iter()
            .filter_map(|size| size.name())
            .chain([name])
    });
    with_sizes
        .map(|name| (names.ty(name).is_array(), name))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|(_, name)| name)
        .collect()
}

/// Adds an entry point that runs the statement.
fn outline(
    device: &mut Program<Core>,
    statement: &Statement<Core>,
    arguments: &[Name],
    consumes: impl Fn(Name) -> bool,
) {
    let names = &mut device.names;
    let value_type = |names: &Names, name: Name| {
        ValueType::array(names.ty(name).element(), names.ty(name).rank())
    };
    let parameter = |&name: &Name| Parameter {
        name: "_".into(),
        ty: value_type(names, name),
        consumed: consumes(name),
    };
    let result = ValueType::tuple(statement.names.iter().map(|name| value_type(names, *name)));
    let signature = Signature::new(arguments.iter().map(parameter).collect(), result);

    // An entry point takes each array's sizes before it. Those are among the scalars already.
    let (mut parameters, mut consumed) = (Vec::new(), Vec::new());
    for &argument in arguments {
        parameters.extend((0..names.ty(argument).rank()).map(|_| names.fresh("size", Type::SIZE)));
        consumed.extend(consumes(argument).then_some(parameters.len()));
        parameters.push(argument);
    }
    let results = statement
        .names
        .iter()
        .flat_map(|&name| names.shape(name).iter().copied().chain([name.into()]))
        .collect();
    let mut body = Block {
        parameters,
        statements: vec![statement.clone()],
        results,
    };
    // The checks outside have passed by the time that it runs.
    let outside = Scopes::of(names, &body).free().to_vec();
    body.for_each_statement_mut(&mut |inner| inner.guards.retain(|guard| !outside.contains(guard)));
    let body = body.renamed(names);

    let mut declared = Vec::new();
    for copy in Substitution::default().copy_binders(names, &body.statements[0].names) {
        declared.extend(
            (0..names.ty(copy).rank())
                .map(|_| names.fresh("size", Type::SIZE))
                .chain([copy]),
        );
    }
    let results = declared
        .into_iter()
        .map(|name| FunctionResult {
            name,
            aliases: Vec::new(),
            shares: Vec::new(),
        })
        .collect();
    let (name, function) = (
        format!("nest{}", device.entries.len()),
        FunctionId(device.functions.len() as u32),
    );
    let (kind, origin) = (FunctionKind::NoInline, statement.origin);
    device.functions.push(Function {
        name: name.as_str().into(),
        kind,
        body,
        consumes: consumed,
        results,
        origin,
    });
    device.entries.push(Entry {
        name,
        signature,
        function,
    });
}
