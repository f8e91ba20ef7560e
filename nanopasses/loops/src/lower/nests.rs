//! In a program with nests, arrays may be on either side. This offers each nest to the device, and fetches
//! what a stretch of the processor's code needs once, before it starts.

use super::state::{Lowering, Value};
use super::tables::Side;
use super::work::Measure;
use arrc_ir::query::Aliases;
use arrc_ir::{Expression, Language, Statement};
use arrc_plan::loops::{Argument, Routine, Structure, Type, operands};

impl<'a, L: Language> Lowering<'a, L> {
    /// Lowers the statement if it is a nest or runs wholly on the processor, and says whether it did.
    pub(super) fn place(&mut self, statement: &'a Statement<L>) -> bool {
        let mut may_leave = |inner: &Statement<L>| {
            self.nests.contains_key(&inner.key())
                || matches!(&inner.expression, Expression::Call { arguments, .. } if !arguments.is_empty())
        };
        match (self.nests.get(&statement.key()), &statement.expression) {
            _ if self.launcher.is_some() => return false,
            (Some((number, nest)), _) => self.offer(statement, *number, &nest.arguments),
            (
                _,
                Expression::Map(_) | Expression::WithAccumulators { .. } | Expression::Iota { .. },
            ) => self.on_host(statement),
            (_, Expression::Loop { .. }) if !statement.any(&mut may_leave) => {
                self.on_host(statement)
            }
            _ => return false,
        }
        true
    }

    fn on_host(&mut self, statement: &'a Statement<L>) {
        for &name in self.scopes.free_in_statement(statement) {
            if let Value::Array(array) = self.value(name) {
                let aliases = self
                    .aliases
                    .get_or_init(|| Aliases::of(self.program, self.function));
                self.code.fetch(&array, aliases.consumes(statement, name));
            }
        }
        self.side = Side::Host;
        self.statement(statement);
        self.side = Side::Either;
    }

    fn offer(&mut self, statement: &'a Statement<L>, number: u32, arguments: &[arrc_ir::Name]) {
        // A nest is a branch only if a pass has given it a faster version. The second arm is as the device has it.
        let mut original = statement;
        while let Expression::If { otherwise, .. } = &original.expression
            && let Some(last) = otherwise.statements.last()
        {
            original = last;
        }
        let measures = [Measure::Work, Measure::Depth, Measure::Launches]
            .map(|measure| self.measure(measure, statement, original, false));
        let values = self.values(&arrc_ir::atoms(arguments));
        let arguments = measures
            .into_iter()
            .map(Argument::Scalar)
            .chain(values.iter().filter_map(Value::argument))
            .collect();
        let names = &statement.names[..];
        let types: Vec<Type> = [Type::BOOL]
            .into_iter()
            .chain(names.iter().flat_map(|name| self.part_types(*name, true)))
            .collect();
        let offloaded = operands(
            &self
                .code
                .routine(Routine::Offload(number), arguments, &types),
        );
        let parts = self.branch(offloaded[0], |this, ran| {
            if ran {
                this.bind_parts_by(names, &offloaded[1..], |_| true)
            } else {
                this.on_host(statement)
            }
            let values = this.values(&arrc_ir::atoms(names));
            this.parts(names, &values)
        });
        self.bind_parts(names, &parts);
    }
}
