//! The commands that build arrays, records and sums, and take them apart.

use super::types::{constructors, fields, peel};
use super::{Reply, State, lines};
use crate::Error;
use arrc_runtime::Value;
use arrc_values::{Array, Tree, ValueType};

fn numbers(words: &[&str]) -> Result<Vec<usize>, Error> {
    words
        .iter()
        .map(|word| {
            word.parse()
                .map_err(|_| Error::usage(format!("`{word}` is not a size or an index.")))
        })
        .collect()
}

impl State {
    pub(super) fn take_apart(&mut self, words: &[&str]) -> Reply {
        let field_types = |ty: &ValueType| {
            fields(ty).map(|fields| fields.into_iter().map(|(_, ty)| ty).collect::<Vec<_>>())
        };
        match *words {
            ["rank", ty] => lines([peel(&self.ty(ty)?).0]),
            ["elemtype", ty] => lines([peel(&self.ty(ty)?).1]),
            ["shape", name] => lines(self.shape(name)?),
            ["index", to, from, ref indices @ ..] => {
                let (position, element) = self.locate(from, indices)?;
                let rows = self
                    .on_host(from)?
                    .iter()
                    .filter_map(|leaf| {
                        position
                            .iter()
                            .try_fold(leaf.clone(), |row, &at| row.row(at))
                    })
                    .collect();
                self.define(&[to], &[element], rows)
            }
            ["set", array, value, ref indices @ ..] => {
                let ((position, element), shape) =
                    (self.locate(array, indices)?, self.shape(array)?);
                self.check_types(&[value], [&element].into_iter())?;
                let flat = position
                    .iter()
                    .zip(&shape)
                    .fold(0, |flat, (at, extent)| flat * extent + at);
                let update = |(leaf, new): (Array, Array)| {
                    let (element, shape) = (leaf.element(), leaf.shape().to_vec());
                    let mut bytes = Some(leaf.into_bytes())
                        .filter(|_| shape[position.len()..] == *new.shape())?;
                    bytes[flat * new.bytes().len()..][..new.bytes().len()]
                        .copy_from_slice(new.bytes());
                    Array::new(element, shape, bytes)
                };
                let leaves = self
                    .on_host(array)?
                    .into_iter()
                    .zip(self.on_host(value)?)
                    .map(update)
                    .collect::<Option<_>>();
                let leaves: Vec<Array> = leaves.ok_or_else(|| {
                    Error::usage("The value does not have the shape of the array's elements.")
                })?;
                self.variables
                    .entry(array.into())
                    .and_modify(|(_, own)| *own = leaves.into_iter().map(Value::from).collect());
                Ok(Vec::new())
            }
            ["new_array", to, ty, ref rest @ ..] => {
                let ty = self.ty(ty)?;
                let (rank, element) = peel(&ty);
                let (shape, names) = rest.split_at(rank.min(rest.len()));
                self.check_types(names, names.iter().map(|_| element))?;
                let (shape, values) = (
                    numbers(shape)?,
                    names
                        .iter()
                        .map(|name| self.on_host(name))
                        .collect::<Result<Vec<_>, _>>()?,
                );
                let stack = |(at, leaf): (usize, &arrc_values::Leaf)| {
                    let inner = values.first().map_or(vec![0; leaf.sizes.len()], |first| {
                        first[at].shape().to_vec()
                    });
                    let fits = shape.len() == rank
                        && Array::size_in_bytes(arrc_values::ScalarType::U8, &shape)
                            == Some(values.len());
                    let bytes = values
                        .iter()
                        .flat_map(|value| value[at].bytes())
                        .copied()
                        .collect();
                    let is_regular = values.iter().all(|value| value[at].shape() == inner);
                    Array::new(leaf.element, [&shape[..], &inner].concat(), bytes)
                        .filter(|_| fits && is_regular)
                };
                let leaves = element
                    .leaves()
                    .iter()
                    .enumerate()
                    .map(stack)
                    .collect::<Option<_>>();
                let leaves =
                    leaves.ok_or_else(|| Error::usage("The values do not fill that shape."))?;
                self.define(&[to], std::slice::from_ref(&ty), leaves)
            }
            ["fields", ty] => lines(
                fields(&self.ty(ty)?)?
                    .iter()
                    .map(|(name, ty)| format!("{name} {ty}")),
            ),
            ["new" | "zip", to, ty, ref names @ ..] => {
                let ty = self.ty(ty)?;
                self.check_types(names, field_types(&ty)?.iter())?;
                let leaves = names
                    .iter()
                    .map(|name| self.on_host(name))
                    .collect::<Result<Vec<_>, _>>()?
                    .concat();
                let rank = peel(&ty).0;
                if leaves
                    .iter()
                    .any(|leaf| leaf.shape()[..rank] != leaves[0].shape()[..rank])
                {
                    return Err(Error::usage("The arrays have different shapes."));
                }
                let tree = if leaves.is_empty() {
                    Tree::Fields(Vec::new())
                } else {
                    Tree::Leaves(leaves)
                };
                self.define_trees(&[to], &[ty], vec![tree])
            }
            ["unzip", from, ref names @ ..] => {
                let (types, leaves) = (field_types(&self.variable(from)?.0)?, self.on_host(from)?);
                self.define(names, &types, leaves)
            }
            ["project", to, from, field] => {
                let fields = fields(&self.variable(from)?.0)?;
                let at = fields
                    .iter()
                    .position(|(name, _)| name == field)
                    .ok_or_else(|| Error::usage(format!("Unknown field: {field}")))?;
                let leaves = self
                    .on_host(from)?
                    .split_off(fields[..at].iter().map(|(_, ty)| ty.leaves().len()).sum());
                self.define(&[to], &[fields[at].1.clone()], leaves)
            }
            ["variants", ty] => lines(constructors(&self.ty(ty)?)?.iter().flat_map(
                |(name, payload)| {
                    [name.clone()]
                        .into_iter()
                        .chain(payload.iter().map(|ty| format!("- {ty}")))
                },
            )),
            ["construct", to, ty, variant, ref names @ ..] => {
                let ty = self.ty(ty)?;
                let found = constructors(&ty)?
                    .iter()
                    .enumerate()
                    .find(|(_, (name, _))| name == variant);
                let (tag, (_, payload)) =
                    found.ok_or_else(|| Error::usage(format!("Unknown variant: {variant}")))?;
                let tree = Tree::Constructor(tag, self.trees(names, payload)?);
                self.define_trees(&[to], std::slice::from_ref(&ty), vec![tree])
            }
            [command @ ("variant" | "destruct"), from, ref names @ ..] => {
                let ty = self.variable(from)?.0.clone();
                let tree = self.trees(&[from], std::slice::from_ref(&ty))?.remove(0);
                let (name, payload) = &constructors(&ty)?[tree.tag().unwrap_or(0)];
                if command == "variant" {
                    lines([name])
                } else {
                    self.define_trees(names, payload, tree.into_children())
                }
            }
            _ => Err(Error::usage(format!(
                "Unknown command, or wrong number of words: {}",
                words.join(" ")
            ))),
        }
    }

    fn shape(&self, name: &str) -> Result<Vec<usize>, Error> {
        let (ty, leaves) = self.variable(name)?;
        Ok(leaves
            .first()
            .map(Value::shape)
            .into_iter()
            .flatten()
            .take(peel(ty).0)
            .collect())
    }

    /// Indices that are within an array, and the type of its elements.
    fn locate(&self, name: &str, indices: &[&str]) -> Result<(Vec<usize>, ValueType), Error> {
        let (shape, indices) = (self.shape(name)?, numbers(indices)?);
        if shape.len() != indices.len()
            || indices
                .iter()
                .zip(&shape)
                .any(|(index, extent)| index >= extent)
        {
            return Err(Error::usage(format!(
                "Index {indices:?} is out of bounds for shape {shape:?}."
            )));
        }
        Ok((indices, peel(&self.variable(name)?.0).1.clone()))
    }
}
