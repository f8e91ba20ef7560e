//! Writes the plan's instructions: registers, jumps, arithmetic on sizes, and the table of checks.

use super::host::{Host, size};
use crate::rewrite::{SIZE_LIMIT, TOO_WIDE};
use arrc_ir::*;
use arrc_plan::{self as plan, CheckKind, Instruction, Operand, Register};

impl Host<'_> {
    pub fn push(&mut self, instruction: Instruction) {
        self.code.push(instruction);
    }

    pub fn fault(&mut self, message: &str) {
        self.error.get_or_insert(PassError::internal(message).or_at(self.origin));
    }

    pub fn here(&self) -> u32 {
        self.code.len() as u32
    }

    /// A jump whose target [`Self::land`] fills in.
    pub fn jump_unless(&mut self, condition: Operand) -> u32 {
        self.push(Instruction::JumpUnless { condition, target: 0 });
        self.here() - 1
    }

    pub fn land(&mut self, jump: u32) {
        let here = self.here();
        if let Instruction::Jump(target) | Instruction::JumpUnless { target, .. } = &mut self.code[jump as usize] {
            *target = here;
        }
    }

    pub fn temporary(&mut self) -> Register {
        self.registers += 1;
        Register(self.registers - 1)
    }

    pub fn register(&mut self, name: Name) -> Register {
        if let Some(register) = self.assigned.get(&name) {
            return *register;
        }
        let register = self.temporary();
        self.assigned.insert(name, register);
        register
    }

    pub fn operand(&mut self, atom: Atom) -> Operand {
        match atom {
            Atom::Name(name) => Operand::Register(self.register(name)),
            Atom::Constant(constant) => Operand::Constant(constant),
        }
    }

    pub fn operands(&mut self, atoms: &[Atom]) -> Vec<Operand> {
        atoms.iter().map(|atom| self.operand(*atom)).collect()
    }

    pub fn set(&mut self, register: Register, value: Operand) {
        self.push(Instruction::Move { to: vec![register], from: vec![value] });
    }

    pub fn apply(&mut self, operator: Operator, operands: Vec<Operand>) -> Operand {
        let constant =
            |operand: &Operand| if let Operand::Constant(constant) = operand { Some(*constant) } else { None };
        if let Some(constants) = operands.iter().map(constant).collect::<Option<Vec<_>>>() {
            return Operand::Constant(operator.apply(&constants));
        }
        let to = self.temporary();
        self.push(Instruction::Scalar { to, operator, operands });
        Operand::Register(to)
    }

    pub fn binary(&mut self, operator: Operator, left: Operand, right: Operand) -> Operand {
        self.apply(operator, vec![left, right])
    }

    pub fn volume(&mut self, sizes: &[Operand]) -> Operand {
        let to = self.temporary();
        self.push(Instruction::Volume { to, sizes: sizes.to_vec() });
        Operand::Register(to)
    }

    /// Fails if a launch has more points than the limit.
    pub fn check_width(&mut self, volume: Operand) {
        let condition = self.binary(Operator::Less, volume, size(SIZE_LIMIT));
        let check = self.too_wide();
        self.push(Instruction::Check { condition, check, values: vec![volume] });
    }

    pub fn too_wide(&mut self) -> u32 {
        self.add_check(CheckKind::Limit, vec![TOO_WIDE.into(), String::new()])
    }

    /// Adds a check's message to the plan, and gives its number and the integers that it prints.
    pub fn describe(&mut self, kind: arrc_ir::CheckKind, message: &[MessagePart]) -> (u32, Vec<Atom>) {
        let (mut pieces, mut values, mut piece) = (Vec::new(), Vec::new(), String::new());
        for part in message {
            match part {
                MessagePart::Text(text) => piece += text,
                MessagePart::Value(value) => {
                    pieces.push(std::mem::take(&mut piece));
                    values.push(*value);
                }
            }
        }
        pieces.push(piece);
        let kind = if kind == arrc_ir::CheckKind::Limit { CheckKind::Limit } else { CheckKind::Program };
        (self.add_check(kind, pieces), values)
    }

    pub fn add_check(&mut self, kind: CheckKind, pieces: Vec<String>) -> u32 {
        let (check, checks) = (
            plan::Check { kind, pieces, locations: self.program.origins.chain(self.origin) },
            &mut self.output.plan.checks,
        );
        // Versions and tiles repeat a check, and always close together.
        let recent =
            checks.iter().enumerate().rev().take(64).find(|(_, other)| **other == check).map(|(position, _)| position);
        recent.unwrap_or_else(|| {
            checks.push(check);
            checks.len() - 1
        }) as u32
    }
}
