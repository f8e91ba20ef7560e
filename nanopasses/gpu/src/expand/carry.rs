//! The values that a loop, a reduction or a scan carries from one iteration to the next.
//!
//! A carried array is updated in place, [swapped](super::swap), or copied into its buffer. So nothing that an
//! iteration allocates outlives it.

use super::{state::Carried, thread::Thread, view::View};
use crate::imperative::Value;
use arrc_ir::*;

impl Thread<'_> {
    /// Starts to carry a copy of a value whose size does not change.
    pub fn carry(&mut self, value: &View, ty: Type) -> Carried {
        if !ty.is_array() {
            let value = value.read(&mut self.code);
            return Carried::Scalar(self.code.cell_with(value));
        }
        let buffer = self.allocate(&ty);
        self.copy(&buffer, value);
        Carried::Array(buffer, ty)
    }

    pub fn carry_neutral(&mut self, monoid: &Monoid<Tiled>) -> Vec<Carried> {
        let carry = |neutral: &Atom| {
            let value = self.view(*neutral);
            self.carry(&value, self.names.type_of(*neutral))
        };
        monoid.neutral.iter().map(carry).collect()
    }

    pub fn current(&mut self, carried: &Carried) -> View {
        match carried {
            Carried::Scalar(cell) => View::scalar(
                self.code.kernel.cells[cell.0 as usize],
                self.code.get(*cell),
            ),
            Carried::Array(view, _) => view.clone(),
            Carried::Swapped(buffer) => self.moved(buffer),
            Carried::Growing(offset, ty) => {
                let (offset, sizes) = (self.code.get(*offset), self.sizes(ty.shape()));
                self.arena_view(ty.element(), offset, &sizes)
            }
        }
    }

    pub fn all_current(&mut self, carried: &[Carried]) -> Vec<View> {
        carried
            .iter()
            .map(|carried| self.current(carried))
            .collect()
    }

    /// Binds the scalars first, since they may be the arrays' sizes.
    pub fn bind_carried(&mut self, names: &[Name], carried: &[Carried]) {
        for scalars in [true, false] {
            for (name, carried) in names
                .iter()
                .zip(carried)
                .filter(|(_, carried)| matches!(carried, Carried::Scalar(_)) == scalars)
            {
                let view = self.current(carried);
                self.locals.insert(*name, view);
            }
        }
    }

    /// Makes the results of a block the values of its parameters, and frees the stack down to the mark.
    pub fn advance(
        &mut self,
        carried: &[Carried],
        (parameters, given): (&[Name], &[Atom]),
        mut results: Vec<View>,
        mark: Option<[Value; 2]>,
    ) {
        let context = self.context;
        let is_overwritten = |result: Atom| {
            let mut buffers = carried
                .iter()
                .zip(parameters)
                .filter(|(carried, _)| matches!(carried, Carried::Array(..)));
            buffers.any(|(_, parameter)| context.buffers.may_lie_in(result, *parameter))
        };
        for ((carried, result), given) in carried.iter().zip(&mut results).zip(given) {
            let staged = match carried {
                Carried::Array(buffer, ty)
                    if buffer != result && ty.is_array() && is_overwritten(*given) =>
                {
                    self.allocate(ty)
                }
                Carried::Growing(..) => self.push_array(result.element, &result.sizes()),
                _ => continue,
            };
            self.copy(&staged, result);
            *result = staged;
        }
        self.assign(carried, &results);
        mark.into_iter().for_each(|mark| self.free_to(mark));
        self.place_growing(carried, &results);
    }

    /// Overwrites the scalars and the buffers, which the values do not read.
    pub fn assign(&mut self, carried: &[Carried], values: &[View]) {
        for (carried, result) in carried.iter().zip(values) {
            match carried {
                Carried::Scalar(cell) => {
                    let value = result.read(&mut self.code);
                    self.code.set(*cell, value);
                }
                Carried::Array(buffer, _) => self.copy(buffer, result),
                Carried::Swapped(_) | Carried::Growing(..) => {}
            }
        }
    }

    /// Copies the growing arrays onto the stack. They only ever move down, so a forward copy is safe.
    pub fn place_growing(&mut self, carried: &[Carried], values: &[View]) {
        for (carried, value) in carried.iter().zip(values) {
            if let Carried::Growing(offset, _) = carried {
                let place = self.push_array(value.element, &value.sizes());
                self.copy(&place, value);
                self.code.set(*offset, place.offset);
            }
        }
    }

    /// Combines the values into the carried ones, from the right.
    pub fn fold(&mut self, monoid: &Monoid<Tiled>, carried: &[Carried], values: &[View]) {
        let before = self.all_current(carried);
        let after = self.call(
            &monoid.operator,
            before.into_iter().chain(values.iter().cloned()),
        );
        self.advance(
            carried,
            (&monoid.operator.parameters, &monoid.operator.results),
            after,
            None,
        );
    }

    /// Copies each carried value to its row, where it has one.
    pub fn store_current(&mut self, carried: &[Carried], rows: &[Option<View>]) {
        for (carried, row) in carried.iter().zip(rows) {
            if let Some(row) = row {
                let value = self.current(carried);
                self.copy(row, &value);
            }
        }
    }
}
