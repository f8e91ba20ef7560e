//! Where code may pause, and which variables must outlast that in the frame.
//!
//! A *point* is a statement that may pause: one that may make a request, or a call of a function that has a point
//! or recurses. A function's points are numbered from 1, in the order of its text.

use arrc_machine::Module;
use arrc_plan::loops::{Block, Expression, Function, Operand, Routine, Variable};

pub struct Pauses {
    /// For each function, whether a call of it is a point.
    pub functions: Vec<bool>,
    /// Whether a buffer may be anywhere but on the host.
    has_device: bool,
}

/// On one thread, no loop has totals to combine.
fn written_blocks(expression: &Expression) -> impl Iterator<Item = &Block> {
    expression
        .blocks()
        .take(if expression.is_loop() { 1 } else { 2 })
}

impl Pauses {
    pub fn of(module: &Module) -> Self {
        let (plan, functions) = (module.plan(), module.functions());
        let mut pauses = Self {
            functions: vec![true; functions.len()],
            has_device: plan.hardware.is_some() || plan.placement.is_some(),
        };
        // A function that recurses is never cleared, since it waits for itself.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (number, function) in functions.iter().enumerate() {
                if pauses.functions[number] && pauses.in_block(&function.body, false) == 0 {
                    (pauses.functions[number], has_changed) = (false, true);
                }
            }
        }
        pauses
    }

    pub fn is_point(&self, expression: &Expression, in_task: bool) -> bool {
        match expression {
            Expression::Call { function, .. } => self.functions[*function as usize],
            Expression::Routine { routine, .. } => match routine {
                Routine::Trace(_)
                | Routine::Journal(_)
                | Routine::Enter(_)
                | Routine::Leave
                | Routine::Launch(_)
                | Routine::Offload(_) => true,
                Routine::Copy | Routine::Fetch { .. } => self.has_device && !in_task,
                Routine::Allocate(_)
                | Routine::Constants(_)
                | Routine::Volume
                | Routine::Product { .. } => false,
            },
            _ => false,
        }
    }

    /// How many points it has, at any depth.
    pub fn count(&self, expression: &Expression, in_task: bool) -> u32 {
        let is_task = in_task || matches!(expression, Expression::Parallel { .. });
        let inside: u32 = written_blocks(expression)
            .map(|block| self.in_block(block, is_task))
            .sum();
        inside + u32::from(self.is_point(expression, in_task))
    }

    fn in_block(&self, block: &Block, in_task: bool) -> u32 {
        block
            .statements
            .iter()
            .map(|statement| self.count(&statement.expression, in_task))
            .sum()
    }

    /// For each variable, whether a pause may come between its binding and a use.
    pub fn outlasting(&self, function: &Function) -> Vec<bool> {
        let count = function.types.len();
        let mut walk = Walk {
            pauses: self,
            clock: 0,
            bound: vec![0; count],
            outlasts: vec![false; count],
        };
        walk.block(&function.body, false);
        walk.outlasts
    }
}

struct Walk<'a> {
    pauses: &'a Pauses,
    /// Ticks wherever a function that resumes may have skipped what came before.
    clock: u32,
    bound: Vec<u32>,
    outlasts: Vec<bool>,
}

impl Walk<'_> {
    fn bind(&mut self, variables: &[Variable]) {
        variables
            .iter()
            .for_each(|variable| self.bound[variable.index()] = self.clock);
    }

    fn uses(&mut self, operand: Operand) {
        if let Some(variable) = operand.variable() {
            self.outlasts[variable.index()] |= self.bound[variable.index()] != self.clock;
        }
    }

    fn block(&mut self, block: &Block, in_task: bool) {
        self.bind(&block.parameters);
        for statement in &block.statements {
            let expression = &statement.expression;
            // On the way back to a point, the branches and loops around it make their tests again.
            if !self.pauses.is_point(expression, in_task)
                && self.pauses.count(expression, in_task) > 0
            {
                self.clock += 1;
                let parameters = written_blocks(expression).flat_map(|block| &block.parameters);
                parameters.for_each(|parameter| self.outlasts[parameter.index()] = true);
            }
            expression.for_each_operand(&mut |operand| self.uses(operand));
            let is_task = in_task || matches!(expression, Expression::Parallel { .. });
            written_blocks(expression).for_each(|inner| self.block(inner, is_task));
            self.clock += u32::from(self.pauses.is_point(expression, in_task));
            self.bind(&statement.results);
        }
        block.results.iter().for_each(|result| self.uses(*result));
    }
}
