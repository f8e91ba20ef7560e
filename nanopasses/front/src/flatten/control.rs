//! Branches and loops. A size that they change becomes one more value that they give.

use super::flattener::{Block, Flattener, Form, Source};
use super::layout::leaves;
use super::value::{Flat, Value};
use crate::first_order::{Extent, LoopForm, Type};
use arrc_ir::{self as ir, Atom, Name};
use rustc_hash::FxHashMap;

/// The flat form of what a loop carries: its changing sizes, then its leaves.
struct Carried {
    /// The initial leaves, whose other sizes every iteration keeps.
    model: Vec<Atom>,
    /// For each dimension of each leaf, its position among the changing sizes, if it is one.
    changing: Vec<Vec<Option<usize>>>,
    sizes: usize,
}

impl Carried {
    fn new(ty: &Type, initial: &Value) -> Self {
        let slot = |extent: &Extent| {
            if let Extent::Hidden(slot) = extent {
                Some(*slot)
            } else {
                None
            }
        };
        let changing: Vec<Vec<_>> = leaves(ty)
            .iter()
            .map(|leaf| leaf.shape.iter().map(|size| slot(size.extent)).collect())
            .collect();
        let sizes = changing
            .iter()
            .flatten()
            .flatten()
            .max()
            .map_or(0, |last| last + 1);
        Self {
            model: initial.leaves(),
            changing,
            sizes,
        }
    }
}

impl<'p> Flattener<'p> {
    fn arm(&mut self, arm: &'p Source) -> Flat<(Value, Block)> {
        self.builder.enter();
        let value = self.run(arm, [])?;
        let block = self.builder.leave(vec![], value.leaves());
        Ok((value, block))
    }

    /// A size on which the arms agree in the type is taken from outside them.
    pub fn branch(
        &mut self,
        condition: Atom,
        [yes, no]: &'p [Source; 2],
        ty: Option<&Type>,
    ) -> Flat<Value> {
        let ((value, mut then), (_, mut otherwise)) = (self.arm(yes)?, self.arm(no)?);
        let layout = ty.map_or(vec![], leaves);
        let (mut names, mut results, mut flat, mut chosen) =
            (vec![], vec![], vec![], FxHashMap::default());
        for position in 0..then.results.len() {
            let pair = (then.results[position], otherwise.results[position]);
            if pair.0 == pair.1 {
                flat.push(pair.0);
                continue;
            }
            let (mut joined, mut shapes) = (vec![], (self.shape(pair.0), self.shape(pair.1)));
            for (dimension, (left, right)) in shapes.0.iter_mut().zip(&mut shapes.1).enumerate() {
                if left != right
                    && let Some(leaf) = layout.get(position)
                    && let Some(agreed) = self.stated(leaf.shape[dimension])?
                {
                    (*left, *right) = (agreed, agreed);
                }
                let choose = || {
                    let size = self.fresh("size", ir::Type::SIZE);
                    names.push(size);
                    results.push((*left, *right));
                    size.into()
                };
                joined.push(if left == right {
                    *left
                } else {
                    *chosen.entry((*left, *right)).or_insert_with(choose)
                });
            }
            self.coerce_result(&mut then, position, &shapes.0);
            self.coerce_result(&mut otherwise, position, &shapes.1);
            let name = self.fresh("chosen", self.reshaped(pair.0, joined));
            names.push(name);
            results.push((then.results[position], otherwise.results[position]));
            flat.push(name.into());
        }
        (then.results, otherwise.results) = results.into_iter().unzip();
        self.builder.bind_to(
            names,
            Form::If {
                condition,
                then,
                otherwise,
            },
        );
        Ok(value.with_leaves(flat))
    }

    /// The type of an operand, with another shape if it is an array.
    fn reshaped(&self, model: Atom, shape: Vec<Atom>) -> ir::Type {
        if shape.is_empty() {
            self.builder.names.type_of(model)
        } else {
            ir::Type::array(self.element(model), shape)
        }
    }

    /// A value as a loop carries it.
    fn carry(&mut self, carried: &Carried, value: &Value) -> Vec<Atom> {
        let (mut sizes, mut flat) = (vec![None; carried.sizes], vec![]);
        for ((leaf, model), changing) in value
            .leaves()
            .into_iter()
            .zip(&carried.model)
            .zip(&carried.changing)
        {
            let dimensions = self
                .shape(leaf)
                .into_iter()
                .zip(self.shape(*model))
                .zip(changing);
            let shape: Vec<Atom> = dimensions
                .map(|((own, fixed), slot)| {
                    slot.map_or(fixed, |slot| *sizes[slot].get_or_insert(own))
                })
                .collect();
            flat.push(self.coerce(leaf, &shape));
        }
        sizes
            .into_iter()
            .map(|size| size.unwrap_or(0.into()))
            .chain(flat)
            .collect()
    }

    /// Names for what a loop carries.
    fn carriers(&mut self, carried: &Carried) -> Vec<Name> {
        let mut names: Vec<Name> = (0..carried.sizes)
            .map(|_| self.fresh("size", ir::Type::SIZE))
            .collect();
        for (leaf, changing) in carried.model.iter().zip(&carried.changing) {
            let shape = self
                .shape(*leaf)
                .into_iter()
                .zip(changing)
                .map(|(fixed, slot)| slot.map_or(fixed, |slot| names[slot].into()));
            names.push(self.fresh("carried", self.reshaped(*leaf, shape.collect())));
        }
        names
    }

    /// The core has no block for a `while` loop's condition: it runs before the loop, and at the end of the body.
    pub fn sequential_loop(
        &mut self,
        form: &'p LoopForm<Source>,
        start: &Value,
        ty: &Type,
        body: &'p Source,
        levels: u8,
    ) -> Flat<Value> {
        let carried = Carried::new(ty, start);
        let control = match form {
            LoopForm::For(bound) => self.atom(bound)?,
            LoopForm::While(condition) => self.run(condition, [start.clone()])?.atom()?,
        };
        let mut initial = self.carry(&carried, start);

        self.builder.enter();
        let counted = matches!(form, LoopForm::For(_));
        let first = self.fresh(
            if counted { "i" } else { "again" },
            self.builder.names.type_of(control),
        );
        let parameters = self.carriers(&carried);
        let current = start.with_leaves(parameters[carried.sizes..].iter().copied());
        let next = self.run(
            body,
            counted.then(|| first.into()).into_iter().chain([current]),
        )?;
        let mut results = self.carry(&carried, &next);
        if let LoopForm::While(condition) = form {
            let next = next.with_leaves(results[carried.sizes..].iter().copied());
            results.insert(0, self.run(condition, [next])?.atom()?);
            initial.insert(0, control);
        }
        let body = self
            .builder
            .leave([vec![first], parameters].concat(), results);

        let mut names = self.carriers(&carried);
        let value = start.with_leaves(names[carried.sizes..].iter().copied());
        if !counted {
            names.insert(0, self.fresh("again", ir::Type::BOOL));
        }
        let form = if counted {
            ir::LoopForm::For(control)
        } else {
            ir::LoopForm::While
        };
        if !names.is_empty() {
            let (expression, origin) = (
                Form::Loop {
                    form,
                    initial,
                    body,
                },
                self.builder.origin,
            );
            let mut statement = ir::Statement {
                names,
                expression,
                guards: Vec::new(),
                origin,
            };
            self.builder.stripmine(&mut statement, levels);
            self.builder.push(statement);
        }
        Ok(value)
    }
}
