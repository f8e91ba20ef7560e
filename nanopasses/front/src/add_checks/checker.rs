//! Writes the checks of one operation.

use crate::first_order::{Guarded, Operand, Safety, Simple, Variable, Writer};
use arrc_ir::Operator::{Equal, Less, LessEqual};

pub struct Checker<'a> {
    pub writer: &'a mut Writer<Guarded>,
    pub safety: Safety,
    /// The tokens that the operation waits for.
    pub guards: &'a mut Vec<Variable>,
}

impl Checker<'_> {
    /// Checks a condition, unless the program says not to. In the text, each `{}` stands for the next value.
    pub fn require(
        &mut self,
        text: impl Into<String>,
        values: Vec<Operand>,
        condition: impl FnOnce(&mut Writer<Guarded>) -> Operand,
    ) {
        match self.safety {
            Safety::Unchecked => return,
            Safety::Watched => self.writer.origins.watch(self.writer.origin),
            Safety::Checked => {}
        }
        let condition = condition(self.writer);
        self.guards.push(self.writer.guarded(
            &[],
            Simple::Check {
                condition,
                text: text.into(),
                values,
            },
        ));
    }

    /// Checks that two shapes are equal. In the complaint, `SHAPE` stands for one and then the other.
    pub fn same_shape(&mut self, given: Vec<Operand>, wanted: Vec<Operand>, complaint: &str) {
        if given == wanted {
            return;
        }
        let text = complaint.replace("SHAPE", &"[{}]".repeat(given.len()));
        self.require(text, [&given[..], &wanted].concat(), |writer| {
            let open = given
                .into_iter()
                .zip(wanted)
                .filter(|(given, wanted)| given != wanted);
            let equal: Vec<Operand> = open
                .map(|(given, wanted)| writer.binary(Equal, given, wanted))
                .collect();
            writer.all(equal)
        });
    }

    pub fn count(&mut self, count: &Operand) {
        let text = "An array cannot have the negative size {}.";
        self.require(text, vec![count.clone()], |writer| {
            writer.binary(LessEqual, 0, count)
        });
    }
}

impl Writer<Guarded> {
    /// Whether `0 <= index < size`.
    pub(super) fn within(&mut self, index: &Operand, size: &Operand) -> Operand {
        let conditions = [
            self.binary(LessEqual, 0, index),
            self.binary(Less, index, size),
        ];
        self.all(conditions)
    }
}
