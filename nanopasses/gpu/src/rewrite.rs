//! What the passes of this crate share: a walk over host code, and arithmetic on sizes.

use arrc_ir::*;

/// Arrays and launches have fewer elements than this, which is what lets kernels index with 32 bits.
pub const SIZE_LIMIT: i64 = 1 << 31;
/// How the message of a check on that limit begins.
pub const TOO_WIDE: &str = "a GPU runs fewer than 2^31 iterations of one parallel operation (the processor runs more), and this has ";

/// A value is stored for each point of a nest only up to this many points. More would not fit.
pub const MOST_STORED_POINTS: i64 = 1 << 24;

/// What a rule makes of a statement.
pub enum Rewritten<L: Language> {
    /// The rule has written code that gives these values in its place.
    Replaced(Vec<Name>),
    /// It stays, though the rule may have changed it or written code before it.
    Kept(Box<Statement<L>>),
}

pub use Rewritten::{Kept, Replaced};

pub type Rule<'r, L> = dyn FnMut(&mut Builder<L>, Statement<L>) -> Rewritten<L> + 'r;

/// Applies the rule to every statement, each after those inside it.
pub fn rewrite_everywhere<L: Language>(program: &mut Program<L>, rule: &mut Rule<L>) {
    for function in &mut program.functions {
        function.body.for_each_block_mut(&mut |block| {
            let mut builder = Builder::new(&mut program.names, Origin::default());
            std::mem::take(&mut block.statements)
                .into_iter()
                .for_each(|statement| apply_rule(&mut builder, statement, rule));
            block.statements = builder.finish();
        });
    }
}

/// Applies the rule to the host statements of every function.
pub fn rewrite_program<L: Language>(program: &mut Program<L>, rule: &mut Rule<L>) {
    for function in &mut program.functions {
        rewrite_block(
            &mut Builder::new(&mut program.names, function.origin),
            &mut function.body,
            rule,
        );
    }
}

/// Applies the rule to each statement that is not inside a map or an operator.
pub fn rewrite_block<L: Language>(
    builder: &mut Builder<L>,
    block: &mut Block<L>,
    rule: &mut Rule<L>,
) {
    builder.enter();
    for statement in std::mem::take(&mut block.statements) {
        rewrite_statement(builder, statement, rule);
    }
    block.statements = builder.leave(Vec::new(), Vec::new()).statements;
}

pub fn rewrite_statement<L: Language>(
    builder: &mut Builder<L>,
    mut statement: Statement<L>,
    rule: &mut Rule<L>,
) {
    match &mut statement.expression {
        Expression::If {
            then, otherwise, ..
        } => [then, otherwise]
            .into_iter()
            .for_each(|block| rewrite_block(builder, block, rule)),
        Expression::Loop { body, .. } | Expression::WithAccumulators { body, .. } => {
            rewrite_block(builder, body, rule)
        }
        _ => {}
    }
    apply_rule(builder, statement, rule);
}

pub fn apply_rule<L: Language>(
    builder: &mut Builder<L>,
    statement: Statement<L>,
    rule: &mut Rule<L>,
) {
    builder.origin = statement.origin;
    let (names, guards) = (statement.names.clone(), statement.guards.clone());
    match builder.guarded(&guards, |builder| rule(builder, statement)) {
        Replaced(values) => names
            .into_iter()
            .zip(values)
            .for_each(|(name, value)| builder.bind_to(vec![name], Expression::Atom(value.into()))),
        Kept(statement) => builder.push(*statement),
    }
}

pub fn product<L: Language>(builder: &mut Builder<L>, sizes: &[Atom]) -> Atom {
    sizes
        .iter()
        .copied()
        .reduce(|left, right| builder.binary(Operator::Multiply, left, right))
        .unwrap_or(1.into())
}

/// How many pieces of a positive size it takes to cover `whole`.
pub fn pieces<L: Language>(builder: &mut Builder<L>, whole: Atom, piece: Atom) -> Atom {
    let spare = builder.binary(
        Operator::Subtract,
        piece,
        Scalar::from_i64(builder.names.element_of(piece), 1),
    );
    let padded = builder.binary(Operator::Add, whole, spare);
    builder.binary(Operator::Quotient, padded, piece)
}

/// `value`, but at most `most` and in any case at least 1.
pub fn between_one_and<L: Language>(builder: &mut Builder<L>, value: Atom, most: Atom) -> Atom {
    let capped = builder.binary(Operator::Min, value, most);
    builder.binary(Operator::Max, capped, 1)
}

/// Any value of the type, for a place that nothing reads.
pub fn blank<L: Language>(builder: &mut Builder<L>, ty: Type) -> Atom {
    if ty.is_array() {
        builder.bind("blank", ty, Expression::Blank).into()
    } else {
        Scalar::zero(ty.element()).into()
    }
}

/// The same output, with fresh names in its operator.
pub fn renamed_output<L: Language>(names: &mut Names, output: &Output<L>) -> Output<L> {
    let mut output = output.clone();
    if let Some(monoid) = output.monoid_mut() {
        *monoid = monoid.renamed(names);
    }
    output
}

/// Builds a map over any space, in the manner of [`Builder::map`].
pub fn map_over<L: Language>(
    builder: &mut Builder<L>,
    space: &[Atom],
    mut outputs: Vec<Output<L>>,
    body: impl FnOnce(&mut Builder<L>, &[Atom], &[Name]) -> Vec<Atom>,
) -> Map<L> {
    let indices: Vec<Name> = space
        .iter()
        .map(|_| builder.names.fresh("i", Type::SIZE))
        .collect();
    let lent = |output: &Output<L>| {
        if let Output::Accumulator(accumulator) = output {
            Some(*accumulator)
        } else {
            None
        }
    };
    let accumulators: Vec<Name> = outputs
        .iter()
        .filter_map(lent)
        .map(|outer| builder.names.fresh_like(outer))
        .collect();
    let body = builder.block([&indices[..], &accumulators].concat(), |builder| {
        body(builder, &atoms(&indices), &accumulators)
    });
    let taken = outputs.iter().map(Output::takes).sum();
    outputs.extend((taken..body.results.len()).map(|_| Output::Collect));
    Map {
        space: space.to_vec(),
        body,
        outputs,
        parallelism: Parallelism::Any,
    }
}

pub fn launch(builder: &mut Builder<Kernels>, map: Map<Kernels>) -> Vec<Name> {
    builder.bind_all(
        "launched",
        builder.map_types(&map),
        Expression::Launch(Present, Launch { map, tiling: None }),
    )
}

/// Builds a launch, in the manner of [`Builder::map`].
pub fn launch_over(
    builder: &mut Builder<Kernels>,
    space: &[Atom],
    outputs: Vec<Output<Kernels>>,
    body: impl FnOnce(&mut Builder<Kernels>, &[Atom], &[Name]) -> Vec<Atom>,
) -> Vec<Name> {
    let map = map_over(builder, space, outputs, body);
    launch(builder, map)
}

/// The element of each array at the indices.
pub fn index_all<L: Language>(
    builder: &mut Builder<L>,
    arrays: &[Name],
    indices: &[Atom],
) -> Vec<Atom> {
    arrays
        .iter()
        .map(|array| builder.index(*array, indices).into())
        .collect()
}

/// Whether a block repeats anything, so that one evaluation of it may be much work.
pub fn has_loops<L: Language>(block: &Block<L>) -> bool {
    block.any(&mut |statement| {
        matches!(
            statement.expression,
            Expression::Loop { .. } | Expression::Map(_)
        )
    })
}

pub fn has_launches(block: &Block<Kernels>) -> bool {
    block.any(&mut is_launch)
}

pub fn is_launch(statement: &Statement<Kernels>) -> bool {
    matches!(statement.expression, Expression::Launch(..))
}

/// Gives the accumulators in `block` that are `chosen` the type of `new`.
pub fn retarget(
    names: &mut Names,
    block: &mut Block<Kernels>,
    new: Name,
    chosen: impl Fn(&Names, Name) -> bool,
) {
    block.for_each_block_mut(&mut |block| {
        for name in block.parameters.iter().chain(
            block
                .statements
                .iter()
                .flat_map(|statement| &statement.names),
        ) {
            if chosen(names, *name) {
                *names.ty_mut(*name) = names.ty(new).clone();
            }
        }
    });
}

/// Whether a statement builds an array, for which a thread may need memory of its own.
pub fn builds_array<L: Language>(names: &Names, statement: &Statement<L>) -> bool {
    use Expression::*;
    let view = matches!(
        statement.expression,
        Atom(_) | Opaque(_) | Index { .. } | Transpose { .. } | Reshape(_) | Coerce(_)
    );
    !view
        && statement
            .names
            .iter()
            .any(|name| names.ty(*name).is_array())
}

pub fn allocates<L: Language>(names: &Names, block: &Block<L>) -> bool {
    block.any(&mut |statement| builds_array(names, statement))
}

/// The same flat map, with a leading dimension of size 1.
pub fn with_unit_dimension<L: Language>(builder: &mut Builder<L>, map: &Map<L>) -> Map<L> {
    let mut map = Map {
        space: vec![1.into(), map.width()],
        ..map.clone()
    };
    map.body
        .parameters
        .insert(0, builder.names.fresh("only", Type::SIZE));
    map
}

/// The flat map's results, given those of [`with_unit_dimension`].
pub fn without_unit_dimension<L: Language>(
    builder: &mut Builder<L>,
    results: Vec<Name>,
) -> Vec<Name> {
    results
        .into_iter()
        .map(|result| {
            if builder.names.ty(result).is_array() {
                builder.index(result, &[0.into()])
            } else {
                result
            }
        })
        .collect()
}

/// The map's outputs with fresh operators, taking these accumulators in place of their own.
pub fn outputs_with<L: Language>(names: &mut Names, map: &Map<L>, lent: &[Name]) -> Vec<Output<L>> {
    let mut lent = lent.iter();
    let output = |output: &Output<L>| match output {
        Output::Accumulator(own) => Output::Accumulator(*lent.next().unwrap_or(own)),
        other => renamed_output(names, other),
    };
    map.outputs.iter().map(output).collect()
}

/// `start + position * step`.
pub fn along<L: Language>(
    builder: &mut Builder<L>,
    start: Atom,
    position: Atom,
    step: Atom,
) -> Atom {
    let distance = builder.binary(Operator::Multiply, position, step);
    builder.binary(Operator::Add, start, distance)
}

pub fn has_traces<L: Language>(block: &Block<L>) -> bool {
    block.any(&mut is_trace)
}

pub fn is_trace<L: Language>(statement: &Statement<L>) -> bool {
    matches!(statement.expression, Expression::Trace { .. })
}
