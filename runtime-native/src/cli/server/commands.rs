//! The general commands: types and entry points, variables and files, calls, profiles and tuning.

use super::state::{Reply, State, lines};
use crate::cli::flags::now;
use crate::{Error, files};
use arrc_interface::{Form, MAGIC, Object, Port, TypeId, describe_call};
use arrc_runtime::Value;
use arrc_values::format::{read_arguments, write_binary};
use arrc_values::{Array, Parameter, ScalarType, Signature, ValueType};
use std::path::Path;

/// Reads flat arrays, in either of Futhark's formats.
fn read_leaves(
    types: impl Iterator<Item = (ScalarType, usize)>,
    bytes: &[u8],
) -> Result<Vec<Array>, Error> {
    let parameter = |(element, rank)| Parameter {
        name: "_".into(),
        ty: ValueType::array(element, rank),
        consumed: false,
    };
    let signature = Signature::new(types.map(parameter).collect(), ValueType::tuple([]));
    Ok(read_arguments(&signature, bytes)?)
}

impl State {
    pub fn obey(&mut self, words: &[&str]) -> Reply {
        let starred = |port: &Port| {
            let star = if port.unique { "*" } else { "" };
            format!("{star}{}", self.interface[port.ty].name)
        };
        match *words {
            ["types"] => lines(self.interface.types.iter().map(|ty| &ty.name)),
            ["entry_points"] => lines(self.interface.entries.iter().map(|entry| &entry.name)),
            ["inputs", entry] => lines(self.entry(entry)?.inputs.iter().map(starred)),
            ["output", entry] => lines([starred(&self.entry(entry)?.output)]),
            // Up to Futhark 0.25, a tuple was several outputs.
            ["outputs", entry] => lines(self.entry(entry)?.split_outputs.iter().map(starred)),
            ["attributes", entry] => lines(&self.entry(entry)?.signature.declaration.attributes),
            ["call", entry, ref names @ ..] => self.call(entry, names),
            ["restore", file, ref pairs @ ..] if let (pairs, []) = pairs.as_chunks() => {
                self.restore(Path::new(file), pairs)
            }
            ["store", file, ref names @ ..] => self.store(Path::new(file), names),
            ["free", ref names @ ..] => {
                self.objects(names)?;
                names
                    .iter()
                    .for_each(|name| _ = self.variables.remove(*name));
                Ok(Vec::new())
            }
            ["rename", old, new] => {
                self.define(&[new], self.objects(&[old])?)?;
                self.obey(&["free", old])
            }
            ["type", name] => lines([&self.interface[self.variable(name)?.ty].name]),
            ["kind", ty] => lines([match self.interface[self.ty(ty)?].form {
                Form::Scalar(_) => "primitive",
                Form::Array { .. } => "array",
                Form::Record(_) => "record",
                Form::Sum(_) => "sum",
                Form::Abstract => "opaque",
            }]),
            ["clear"] => {
                self.program.runtime.release_idle_memory();
                Ok(Vec::new())
            }
            [command @ ("pause_profiling" | "unpause_profiling")] => {
                self.recorder.is_paused = command == "pause_profiling";
                Ok(Vec::new())
            }
            ["report"] => lines([self.recorder.report()]),
            ["tuning_params", entry] => {
                let parameters = self.tuning(Some(entry))?.into_iter();
                lines(parameters.map(|(name, class)| format!("{name} {class}")))
            }
            ["tuning_param_class", name] => lines([self.tuning_class(name)?]),
            ["set_tuning_param", name, value] => {
                self.tuning_class(name)?;
                let unreadable = |_| Error::usage(format!("`{value}` is not a whole number."));
                self.tune(name, value.parse().map_err(unreadable)?)?;
                Ok(Vec::new())
            }
            _ => self.take_apart(words),
        }
    }

    fn tuning_class(&self, name: &str) -> Result<&'static str, Error> {
        let found = self.tuning(None)?.into_iter().find(|own| own.0 == name);
        let unknown = || Error::usage(format!("Unknown tuning parameter: {name}"));
        found.map(|(_, class)| class).ok_or_else(unknown)
    }

    fn call(&mut self, name: &str, names: &[&str]) -> Reply {
        let entry = self.entry(name)?;
        let (outputs, inputs) = names.split_at(names.len().saturating_sub(entry.inputs.len()));
        let result = &self.interface[entry.output.ty];
        let types: Vec<TypeId> = match result.structure.components() {
            Some(_) if outputs.len() != 1 && matches!(result.form, Form::Record(_)) => {
                result.fields().iter().map(|field| field.1).collect()
            }
            _ => vec![entry.output.ty],
        };
        if names.len() != types.len() + entry.inputs.len() {
            return Err(Error::usage(format!(
                "`{name}` needs a new variable for its result, and {} for its arguments.",
                entry.inputs.len()
            )));
        }
        self.expect_new(outputs, types.len())?;
        let mut arguments = self.objects(inputs)?;
        for ((argument, port), name) in arguments.iter().zip(&entry.inputs).zip(inputs) {
            let wrong = |failure| Error::from(failure).within(format!("Wrong type of {name}"));
            self.interface.expect(argument, port.ty).map_err(wrong)?;
        }
        self.interface.size_blanks(entry, &mut arguments)?;
        let values: Vec<Value> = arguments.into_iter().flat_map(|own| own.leaves).collect();

        let started = now();
        let outcome = self.program.call(name, &values);
        let (seconds, profile) = (now() - started, self.program.take_profile());
        self.recorder.record(name, seconds, &profile);
        let mut leaves = outcome?.into_iter();
        let results = types.iter().map(|ty| self.interface.take(*ty, &mut leaves));
        self.define(outputs, results.collect())?;
        let log = self
            .recipe
            .logs
            .then(|| describe_call(name, seconds, &profile));
        lines(
            log.into_iter()
                .chain([format!("runtime: {:.0}", seconds * 1e6)]),
        )
    }

    /// An opaque value goes as one `[]u8`, which holds what the C API stores.
    fn store(&mut self, file: &Path, names: &[&str]) -> Reply {
        let mut output = Vec::new();
        for object in self.objects(names)? {
            let array = if self.interface[object.ty].is_opaque() {
                let mut bytes = vec![0; self.interface.stored_size(&object)];
                (self.interface).store(&mut self.program.runtime, &object, &mut bytes)?;
                Array::new(ScalarType::U8, vec![bytes.len()], bytes)
            } else {
                Some(self.program.download(&object.leaves[0])?)
            };
            array
                .iter()
                .for_each(|array| write_binary(array, &mut output));
        }
        // A client may hold the file open, so it is overwritten rather than replaced.
        std::fs::write(file, output).map_err(|reason| Error::file("write", file, reason))?;
        Ok(Vec::new())
    }

    /// Opaque values may also be given as their bare leaves, which is how release 0.1 stored them.
    fn restore(&mut self, file: &Path, pairs: &[[&str; 2]]) -> Reply {
        let names: Vec<&str> = pairs.iter().map(|[name, _]| *name).collect();
        let types = pairs.iter().map(|[_, ty]| self.ty(ty));
        let (types, bytes) = (
            types.collect::<Result<Vec<_>, _>>()?,
            files::read_bytes(file)?,
        );
        let may_be_sealed = types.iter().any(|ty| self.interface[*ty].is_opaque())
            && bytes.windows(MAGIC.len()).any(|window| window == MAGIC);
        let is_sealed = |ty: TypeId| may_be_sealed && self.interface[ty].is_opaque();
        let outline = types.iter().flat_map(|&ty| match is_sealed(ty) {
            true => vec![(ScalarType::U8, 1)],
            false => self.interface[ty].leaves.clone(),
        });
        let mut leaves = read_leaves(outline, &bytes)?.into_iter();
        let object = |&ty: &TypeId| -> Result<Object, Error> {
            if is_sealed(ty)
                && let Some(sealed) = leaves.next()
            {
                return Ok(self.interface.restore(ty, sealed.bytes())?);
            }
            Ok(self.interface.take(ty, leaves.by_ref().map(Value::from)))
        };
        let objects = types.iter().map(object).collect::<Result<_, _>>()?;
        self.define(&names, objects)
    }
}
