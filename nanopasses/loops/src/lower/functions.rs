//! Functions and calls. A function is lowered when something calls it, once for each [`Version`].

use super::state::{Launcher, Lowering, Value};
use super::tables::{Side, Tables, Timing, Version};
use crate::place::Nest;
use arrc_ir::query::{Layouts, Scopes};
use arrc_ir::{Atom, Expression, FunctionId, FunctionKind, Language, Name, PassError, Program};
use arrc_plan::loops::{self, Builder, operands};
use arrc_plan::{Entry, Plan};

pub fn lower<L: Language>(
    program: &Program<L>,
    plan: Plan,
    side: Side,
    nests: &[Nest],
    launcher: Option<&dyn Launcher<L>>,
    copies_by_loops: bool,
    is_timed: bool,
) -> Result<Plan, PassError> {
    let (mut tables, names) = (Tables::new(plan), &program.names);
    for entry in &program.entries {
        let function = tables.function(Version {
            function: entry.function,
            side,
            timing: if is_timed { Timing::All } else { Timing::Off },
            dense: true,
            is_entry: true,
        });
        let (consumed, mut position) = (&program.function(entry.function).consumes, 0);
        let consumes = (0..).zip(
            entry
                .signature
                .parameters
                .iter()
                .flat_map(|parameter| parameter.ty.leaves()),
        );
        let consumes = consumes.filter_map(|(number, leaf)| {
            position += leaf.sizes.len() + 1;
            consumed.contains(&(position - 1)).then_some(number)
        });
        let (name, signature) = (entry.name.clone(), entry.signature.clone());
        tables.plan.entries.push(Entry {
            name,
            signature,
            function,
            consumes: consumes.collect(),
        });
    }
    let nests = &nests
        .iter()
        .zip(0..)
        .map(|(nest, number)| (nest.key, (number, nest)))
        .collect();
    let is_trace = &mut |statement: &arrc_ir::Statement<L>| {
        matches!(statement.expression, Expression::Trace { .. })
    };
    let traces = program
        .functions
        .iter()
        .any(|function| function.body.any(is_trace));
    while let Some(&version) = tables.versions.get(tables.plan.functions.len()) {
        let function = program.function(version.function);
        let lowering = Lowering {
            code: Builder::default(),
            names,
            origin: function.origin,
            program,
            function,
            scopes: &Scopes::of(names, &function.body),
            layouts: &Layouts::of(
                names,
                &function.body,
                if version.dense {
                    &[]
                } else {
                    &function.body.parameters
                },
            ),
            aliases: Default::default(),
            tables: &mut tables,
            nests,
            launcher,
            traces,
            copies_by_loops,
            side: version.side,
            timing: version.timing,
            may_split: true,
            values: Default::default(),
            destinations: Default::default(),
            bins: Default::default(),
            error: None,
        };
        let lowered = lowering.whole(version)?;
        tables.plan.functions.push(lowered);
    }
    Ok(tables.plan)
}

impl<L: Language> Lowering<'_, L> {
    fn whole(
        mut self,
        Version {
            dense, is_entry, ..
        }: Version,
    ) -> Result<loops::Function, PassError> {
        let (body, mut parameters, mut used) = (&self.function.body, Vec::new(), Vec::new());
        for &name in &body.parameters {
            // An entry point is handed strides that it has no need of.
            let own = self
                .code
                .fresh_all(&self.part_types(name, dense && !is_entry));
            used.extend(
                operands(&own)
                    .into_iter()
                    .take(self.part_types(name, dense).len()),
            );
            parameters.extend(own);
        }
        self.bind_parts_by(&body.parameters, &used, |_| dense);
        let mut results = Vec::new();
        for (value, result) in self.run(body).into_iter().zip(&body.results) {
            results.extend(match (value, result.name()) {
                (Value::Array(view), Some(name)) if !is_entry => {
                    Value::Array(self.reshape(name, &view, &view.shape())).parts(true)
                }
                (value, _) => value.parts(false),
            });
        }
        let (name, constant) = (
            self.function.name.to_string(),
            self.function.kind == FunctionKind::Constant,
        );
        self.error.map_or(
            Ok(self
                .code
                .finish(name, constant && !is_entry, parameters, results)),
            Err,
        )
    }

    pub(super) fn call(&mut self, function: FunctionId, arguments: &[Atom], names: &[Name]) {
        let dense = arguments
            .iter()
            .filter_map(|argument| argument.name())
            .all(|name| self.layouts.is_dense(name));
        // Both sides of a program with nests share a constant, so it lives on the host.
        let is_shared = self.program.function(function).kind == FunctionKind::Constant
            && self.launcher.is_none();
        let side = if is_shared { Side::Host } else { self.side };
        let function = self.tables.function(Version {
            function,
            side,
            // A constant has one version, since it runs once.
            timing: match self.program.function(function).kind {
                FunctionKind::Constant => Timing::Off,
                _ if self.timing == Timing::Off => Timing::Off,
                _ => Timing::Costly,
            },
            dense,
            is_entry: false,
        });
        let arguments = self
            .values(arguments)
            .iter()
            .flat_map(|value| value.parts(dense))
            .collect();
        let types: Vec<_> = names
            .iter()
            .flat_map(|name| self.part_types(*name, true))
            .collect();
        let results = self.code.push(
            &types,
            loops::Expression::Call {
                function,
                arguments,
                site: self.code.site,
            },
        );
        self.bind_parts_by(names, &operands(&results), |_| true);
    }
}
