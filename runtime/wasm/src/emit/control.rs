//! Statements, branches and loops.
//!
//! A block that has [points](super::pauses) starts by jumping to the statement that holds the one being resumed:
//!
//! ```text
//! block b2: block b1: jump by `resume` to b1 or b2, unless it is 0
//!     x = ...; start the first point
//!   end b1: finish the first point; y = ...; start the second
//! end b2: finish the second
//! ```
//!
//! A host first compiles a function quickly, and well only once it is hot. A call that is running stays with the
//! quick code. So each outermost loop is a function of its own, which returns after 1, 2, 4... iterations.

use super::state::*;
use super::unit::*;
use crate::protocol::{IMPORTS, Service, status};
use arrc_plan::loops::{Block, Expression, Operand, Statement, Type, Variable};
use arrc_values::{Operator, Scalar, ScalarType};
use rustc_hash::{FxHashMap, FxHashSet};
use wasm_encoder::ValType;

/// The iterations that a loop with none inside takes before it first returns.
const FIRST_BUDGET: i64 = 1 << 12;

/// Any kind of loop. With a `bound`, the body's first parameter counts up to it, and otherwise is the condition.
struct Loop<'a> {
    first: Vec<Operand>,
    bound: Option<Operand>,
    /// For a sweep.
    lanes: Option<u8>,
    body: &'a Block,
}

impl<'a> Loop<'a> {
    fn of(expression: &'a Expression) -> Option<Self> {
        let counting = |start: &Operand, initial: &[Operand]| [&[*start], initial].concat();
        let (first, bound, lanes, body) = match expression {
            Expression::For {
                start,
                end,
                initial,
                body,
                ..
            } => (counting(start, initial), Some(*end), None, body),
            Expression::Sweep {
                start,
                end,
                lanes,
                initial,
                body,
                ..
            } => (counting(start, initial), Some(*end), Some(*lanes), body),
            Expression::Parallel { tasks, body, .. } => (vec![0.into()], Some(*tasks), None, body),
            Expression::While { initial, body } => (initial.clone(), None, None, body),
            _ => return None,
        };
        Some(Self {
            first,
            bound,
            lanes,
            body,
        })
    }
}

impl<'a> Emitter<'a> {
    pub fn function(mut self) -> Body {
        let (body, resume) = (&self.function.body, self.resume);
        self.unit().assign(&[resume], &[PAUSED_AT]);
        self.block(
            body,
            |this| this.load_words(0, &body.parameters),
            |this| this.store_words(&body.results),
        );
        self.code().i32_const(status::DONE);
        self.tables.frame_bytes.push(self.frame_bytes);
        self.scope.unit.finish()
    }

    /// `start` is skipped on the way back to a point. `finish` sees the block's results.
    fn block(
        &mut self,
        block: &'a Block,
        start: impl FnOnce(&mut Self),
        finish: impl FnOnce(&mut Self),
    ) {
        let counts = block
            .statements
            .iter()
            .map(|own| self.pauses.count(&own.expression, self.in_task));
        let counts: Vec<u32> = counts.collect();
        self.dispatch(&counts);
        start(self);
        let mut dying = last_uses(block).into_iter();
        for ((statement, count), ending) in block.statements.iter().zip(counts).zip(&mut dying) {
            let temporaries = self.unit().temporaries();
            self.statement(statement, count > 0);
            self.unit().forget_temporaries(temporaries);
            ending
                .into_iter()
                .for_each(|variable| self.forget(variable));
        }
        finish(self);
        dying.flatten().for_each(|variable| self.forget(variable));
    }

    /// Opens a block for each statement that has points, which that statement [ends](Self::land).
    fn dispatch(&mut self, counts: &[u32]) {
        let mut labels = Vec::new();
        for count in counts.iter().rev().filter(|count| **count > 0) {
            labels.extend(std::iter::repeat_n(self.unit().block(), *count as usize));
        }
        if labels.is_empty() {
            return;
        }
        labels.reverse();
        let (start, resume, first) = (self.unit().block(), self.resume, self.points as i32 + 1);
        self.push(resume).i32_eqz();
        self.unit().jump_if(start, Some(true));
        self.push(resume).i32_const(first).i32_sub();
        self.unit().jump_among(&labels, start);
        self.unit().end();
    }

    /// Where the way back to a point in this statement leads.
    fn land(&mut self) {
        self.unit().end();
    }

    fn statement(
        &mut self,
        Statement {
            results,
            expression,
        }: &'a Statement,
        has_points: bool,
    ) {
        match expression {
            Expression::Apply(operator, operands) => match self.ty(results[0]).lanes() {
                Some(lanes) => {
                    let registers = self.apply_to_vectors(*operator, operands, lanes);
                    self.bind(results[0], &registers);
                }
                None => {
                    let values: Vec<Value> = operands
                        .iter()
                        .map(|operand| self.scalar(*operand))
                        .collect();
                    self.apply(*operator, self.ty(operands[0]).element(), &values);
                    self.define(results[0]);
                }
            },
            Expression::Pack(lanes) => {
                let registers = self.pack_operands(lanes);
                self.bind(results[0], &registers);
            }
            Expression::Lane(vector, lane) => {
                let parts = match self.ty(results[0]).lanes() {
                    Some(count) => self.part(*vector, *lane..*lane + count),
                    None => vec![self.lane((*vector).into(), *lane)],
                };
                self.bind(results[0], &parts);
            }
            Expression::Prefixes(operator, vector) => {
                let registers = self.prefixes(*operator, *vector);
                self.bind(results[0], &registers);
            }
            Expression::Any(mask) => {
                self.any(*mask);
                self.define(results[0]);
            }
            Expression::Seldom => {}
            Expression::Commit => self.scope.is_committed = true,
            Expression::Assume(condition) => {
                self.push(self.scalar(*condition));
                self.assume();
            }
            Expression::Length(buffer) => self.bind(results[0], &self.parts(*buffer)[2..]),
            Expression::Load { buffer, index } => self.load(results[0], *buffer, *index),
            Expression::Store {
                buffer,
                index,
                value,
                combine,
            } => self.store(*buffer, *index, *value, *combine),
            Expression::Check {
                condition,
                check,
                values,
            } => {
                let status = status::FIRST_CHECK + self.tables.checks.len() as i32;
                let types = values
                    .iter()
                    .map(|value| self.ty(*value).element())
                    .collect();
                self.tables.checks.push((*check, types));
                self.push(self.scalar(*condition));
                self.require(status, values);
            }
            Expression::Retain(buffer) => self.retain(*buffer),
            Expression::Release(buffer) => self.release(*buffer),
            Expression::If {
                condition,
                then,
                otherwise,
            } => {
                if has_points {
                    self.land();
                }
                self.branch(*condition, [then, otherwise], results);
            }
            Expression::For { .. }
            | Expression::While { .. }
            | Expression::Sweep { .. }
            | Expression::Parallel { .. } => self.any_loop(expression, results, has_points),
            Expression::Call {
                function,
                arguments,
                site,
            } => {
                let service = Service::Call {
                    function: *function,
                    results: results.len(),
                    site: *site,
                };
                self.point(has_points, |this, point| {
                    this.store_words(arguments);
                    this.serve(service, point);
                });
                self.load_words(0, results);
            }
            Expression::Routine {
                routine,
                arguments,
                site,
            } => {
                let mut operands = Vec::new();
                expression.for_each_operand(&mut |operand| operands.push(operand));
                let call = (routine, &arguments[..], *site);
                if results
                    .first()
                    .is_some_and(|buffer| self.local.contains_key(buffer))
                {
                    return self.allocate_local(call, &operands, results[0]);
                }
                self.point(has_points, |this, point| {
                    this.routine(call, &operands, results, point)
                });
                self.load_words(operands.len(), results);
            }
        }
    }

    /// Writes a call of the runtime, which gets its number if it `is_point`.
    fn point(&mut self, is_point: bool, call: impl FnOnce(&mut Self, Option<u32>)) {
        self.points += u32::from(is_point);
        call(self, is_point.then_some(self.points));
        if is_point {
            let resume = self.resume;
            self.land();
            self.code().i32_const(0);
            self.unit().pop(resume);
        }
    }

    /// Copies operands to where they meet others.
    fn carry(&mut self, places: &[Value], operands: &[Operand]) {
        let parts = |operand: &Operand| match self.ty(*operand) {
            Type::Vector(element, lanes) => self.registers(*operand, lanes, element.bytes().max(4)),
            _ => self.parts(*operand),
        };
        let values: Vec<Value> = operands.iter().flat_map(parts).collect();
        self.unit().assign(places, &values);
    }

    fn branch(&mut self, condition: Operand, arms: [&'a Block; 2], results: &[Variable]) {
        let places = self.declare(results);
        let usually = arms
            .iter()
            .position(|arm| arm.runs_seldom())
            .map(|rare| rare == 1);
        self.push(self.scalar(condition));
        self.unit().branch(None, usually);
        self.block(
            arms[0],
            |_| (),
            |this| this.carry(&places, &arms[0].results),
        );
        self.code().else_();
        self.block(
            arms[1],
            |_| (),
            |this| this.carry(&places, &arms[1].results),
        );
        self.unit().end();
    }

    fn any_loop(&mut self, expression: &'a Expression, results: &[Variable], has_points: bool) {
        let Some(own) = Loop::of(expression) else {
            return;
        };
        let (is_task, parameters) = (
            matches!(expression, Expression::Parallel { .. }),
            &own.body.parameters,
        );
        let in_task = self.in_task;
        self.in_task |= is_task;
        if !has_points && (is_task || !self.scope.is_loop) {
            self.outline(&own);
        } else {
            let places = self.declare(parameters);
            self.carry(&places, &own.first);
            if has_points {
                self.land();
            }
            self.iterate(&own, has_points, None);
        }
        self.in_task = in_task;
        for (result, parameter) in results.iter().rev().zip(parameters.iter().rev()) {
            self.bind(*result, &self.parts(*parameter));
        }
        parameters
            .iter()
            .for_each(|parameter| self.forget(*parameter));
    }

    /// Pushes whether the loop goes on.
    fn test(&mut self, own: &Loop) {
        let (first, ty) = (
            self.scalar(own.body.parameters[0]),
            self.ty(own.body.parameters[0]).element(),
        );
        let Some(bound) = own.bound.map(|bound| self.scalar(bound)) else {
            self.push(first);
            return;
        };
        self.apply(Operator::Less, ty, &[first, bound]);
        if let Some(lanes) = own.lanes {
            // Where the counter is the less, their unsigned difference is exact.
            self.push_all(&[bound, first])
                .i64_sub()
                .i64_const(lanes.into())
                .i64_ge_u()
                .i32_and();
        }
    }

    /// The loop itself, on its parameters' places. With a `status`, it also ends when its budget does, and says so there.
    fn iterate(&mut self, own: &Loop<'a>, has_points: bool, status: Option<Value>) {
        let Loop { body, lanes, .. } = *own;
        let carried = &body.parameters[usize::from(own.bound.is_some())..];
        let places: Vec<Value> = carried
            .iter()
            .flat_map(|variable| self.parts(*variable))
            .collect();
        let (exit, derived) = (self.unit().block(), self.scope.derived.len());
        self.test(own);
        self.code().i32_eqz();
        self.unit().jump_if(exit, None);
        if lanes.is_some() {
            (self.scope.leave, self.scope.is_committed) = (Some(exit), false);
            if !has_points {
                self.derive_invariants(body);
            }
        }
        let head = self.unit().repeat();
        self.block(body, |_| (), |this| this.carry(&places, &body.results));
        if own.bound.is_some() {
            let (counter, ty) = (
                self.scalar(body.parameters[0]),
                self.ty(body.parameters[0]).element(),
            );
            let step = Value::Constant(Scalar::from_i64(ty, lanes.unwrap_or(1).into()));
            self.apply(Operator::Add, ty, &[counter, step]);
            self.unit().pop(counter);
        }
        if let Some(status) = status {
            self.code()
                .local_get(BUDGET)
                .i64_const(1)
                .i64_sub()
                .local_tee(BUDGET)
                .i64_eqz();
            self.unit().branch(None, Some(false));
            self.code().i32_const(status::AGAIN);
            self.unit().pop(status);
            self.code().i32_const(1);
            self.unit().jump_if(exit, None);
            self.unit().end();
        }
        match (lanes, own.bound) {
            // The last iteration had room, so the counter has not passed the bound.
            (Some(lanes), Some(bound)) => {
                let pair = [self.scalar(bound), self.scalar(body.parameters[0])];
                self.push_all(&pair)
                    .i64_sub()
                    .i64_const(lanes.into())
                    .i64_ge_u();
            }
            _ => self.test(own),
        }
        self.unit().jump_if(head, None);
        self.unit().end();
        self.unit().end();
        self.scope.derived.truncate(derived);
    }

    /// Runs a loop in a function of its own. Its parameters, and what it takes from outside, pass through the frame.
    fn outline(&mut self, own: &Loop<'a>) {
        let mut taken = FxHashSet::from_iter(own.bound.and_then(Operand::variable));
        own.body.for_each_use(&mut |operand| {
            taken.extend(
                operand
                    .variable()
                    .filter(|used| self.scope.held.contains_key(used)),
            )
        });
        let mut inner = Scope {
            is_loop: true,
            ..Scope::default()
        };
        let mut hand_over = |variable: Variable, homes: &[Value]| {
            let locals: Vec<Value> = homes
                .iter()
                .map(|home| inner.unit.local(home.ty()))
                .collect();
            inner.unit.assign(&locals, homes);
            inner.held.insert(variable, locals);
        };
        for variable in taken {
            let parts = self.parts(variable);
            let home = |part: Value| match part {
                Value::Frame(..) => part,
                _ => {
                    let home = self.in_frame(part.ty());
                    self.unit().assign(&[home], &[part]);
                    home
                }
            };
            hand_over(variable, &parts.into_iter().map(home).collect::<Vec<_>>());
        }
        let mut state = Vec::new();
        for parameter in &own.body.parameters {
            let homes: Vec<Value> = self
                .part_types(*parameter)
                .into_iter()
                .map(|ty| self.in_frame(ty))
                .collect();
            hand_over(*parameter, &homes);
            state.extend(&homes);
            self.scope.held.insert(*parameter, homes);
        }
        self.carry(&state, &own.first);

        let status = inner.unit.local(ValType::I32);
        inner.unit.assign(
            &[status],
            &[Value::Constant(Scalar::from_i64(
                ScalarType::I32,
                status::DONE.into(),
            ))],
        );
        let outer = std::mem::replace(&mut self.scope, inner);
        self.iterate(own, false, Some(status));
        let last: Vec<Value> = own
            .body
            .parameters
            .iter()
            .flat_map(|parameter| self.parts(*parameter))
            .collect();
        self.unit().assign(&state, &last);
        self.push(status);
        let inner = std::mem::replace(&mut self.scope, outer);
        self.loops.push(inner.unit.finish());
        let is_innermost = !own
            .body
            .any(&|inner| inner.is_loop() || matches!(inner, Expression::Call { .. }));
        self.call_until_done(if is_innermost { FIRST_BUDGET } else { 1 });
    }

    /// Calls the latest loop's function.
    fn call_until_done(&mut self, first_budget: i64) {
        let function = (IMPORTS.len() + self.pauses.functions.len() + self.loops.len() - 1) as u32;
        self.code().i64_const(first_budget);
        let (budget, again) = (self.keep(ValType::I64), self.unit().repeat());
        self.code()
            .local_get(CONTEXT)
            .local_get(WORDS)
            .local_get(FRAME);
        self.push(budget).call(function);
        let status = self.keep(ValType::I32);
        self.push_all(&[budget, budget]).i64_add();
        self.unit().pop(budget);
        self.push(status).i32_const(status::AGAIN).i32_eq();
        self.unit().jump_if(again, None);
        self.unit().end();
        self.push(status);
        self.propagate(None);
    }
}

/// For each statement, and then for the results, the variables that the block binds and needs there for the last time.
fn last_uses(block: &Block) -> Vec<Vec<Variable>> {
    let mut last = FxHashMap::default();
    let note = |last: &mut FxHashMap<Variable, usize>, operand: Operand, position| {
        if let Some(own) = operand
            .variable()
            .and_then(|variable| last.get_mut(&variable))
        {
            *own = position;
        }
    };
    for (position, statement) in block.statements.iter().enumerate() {
        statement.for_each_use(&mut |operand| note(&mut last, operand, position));
        last.extend(statement.results.iter().map(|result| (*result, position)));
    }
    block
        .results
        .iter()
        .for_each(|result| note(&mut last, *result, block.statements.len()));
    let mut dying = vec![Vec::new(); block.statements.len() + 1];
    last.into_iter()
        .for_each(|(variable, position)| dying[position].push(variable));
    dying
}
