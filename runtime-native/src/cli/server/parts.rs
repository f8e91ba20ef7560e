//! The commands that build arrays, records and sums, and take them apart.

use super::state::{Reply, State, lines};
use crate::Error;
use arrc_interface::TypeId;

fn numbers(words: &[&str]) -> Result<Vec<i64>, Error> {
    let unreadable = |word| Error::usage(format!("`{word}` is not a size or an index."));
    let numbers = words
        .iter()
        .map(|word| word.parse().map_err(|_| unreadable(word)));
    numbers.collect()
}

/// The position of a field or a variant.
fn position<T>(what: &str, members: &[(String, T)], name: &str) -> Result<usize, Error> {
    let found = members.iter().position(|(own, _)| own == name);
    found.ok_or_else(|| Error::usage(format!("Unknown {what}: {name}")))
}

impl State {
    pub fn take_apart(&mut self, words: &[&str]) -> Reply {
        let interface = &self.interface;
        let name = |ty: TypeId| &interface[ty].name;
        let (names, objects) = match *words {
            ["rank", ty] => return lines([interface[self.ty(ty)?].rank()]),
            ["elemtype", ty] => return lines([name(interface.element(self.ty(ty)?)?)]),
            ["shape", array] => return lines(interface.shape(self.variable(array)?)),
            ["fields", ty] => {
                let fields = interface.fields(self.ty(ty)?)?.iter();
                return lines(fields.map(|(field, ty)| format!("{field} {}", name(*ty))));
            }
            ["variants", ty] => {
                let variants = interface.variants(self.ty(ty)?)?.iter();
                return lines(variants.flat_map(|(variant, payload)| {
                    let payload = payload.iter().map(|ty| format!("- {}", name(*ty)));
                    [variant.clone()].into_iter().chain(payload)
                }));
            }
            ["variant", sum] => {
                let sum = self.variable(sum)?;
                return lines([&interface.variants(sum.ty)?[interface.variant(sum)?].0]);
            }
            ["set", array, element, ref indices @ ..] => {
                let (element, indices) = (self.variable(element)?.clone(), numbers(indices)?);
                self.variable(array)?;
                if let Some(array) = self.variables.get_mut(array) {
                    interface.set(&mut self.program.runtime, array, &indices, &element)?;
                }
                return Ok(Vec::new());
            }
            ["index", to, array, ref indices @ ..] => {
                let (array, program) = (self.variable(array)?.clone(), &mut self.program.runtime);
                let element = interface.index(program, array.ty, &array, &numbers(indices)?)?;
                (vec![to], vec![element])
            }
            ["new_array", to, ty, ref rest @ ..] => {
                let ty = self.ty(ty)?;
                let (shape, elements) = rest.split_at(interface[ty].rank().min(rest.len()));
                let (shape, elements) = (numbers(shape)?, self.objects(elements)?);
                let array = interface.stack(&mut self.program.runtime, ty, &shape, &elements)?;
                (vec![to], vec![array])
            }
            ["new" | "zip", to, ty, ref fields @ ..] => {
                let record = interface.record(self.ty(ty)?, &self.objects(fields)?)?;
                (vec![to], vec![record])
            }
            ["project", to, record, field] => {
                let record = self.variable(record)?;
                let field = position("field", interface.fields(record.ty)?, field)?;
                (vec![to], vec![interface.project(record.ty, record, field)?])
            }
            ["unzip", array, ref names @ ..] => {
                let array = self.variable(array)?;
                let fields = 0..interface.fields(array.ty)?.len();
                let columns = fields.map(|field| interface.project(array.ty, array, field));
                (names.into(), columns.collect::<Result<_, _>>()?)
            }
            ["construct", to, ty, variant, ref payload @ ..] => {
                let ty = self.ty(ty)?;
                let variant = position("variant", interface.variants(ty)?, variant)?;
                (
                    vec![to],
                    vec![interface.construct(ty, variant, &self.objects(payload)?)?],
                )
            }
            ["destruct", sum, ref names @ ..] => {
                let sum = self.variable(sum)?;
                (
                    names.into(),
                    interface.destruct(sum.ty, sum, interface.variant(sum)?)?,
                )
            }
            _ => {
                let line = words.join(" ");
                return Err(Error::usage(format!(
                    "Unknown command, or wrong number of words: {line}"
                )));
            }
        };
        self.define(&names, objects)
    }
}
