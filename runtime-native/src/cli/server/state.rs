//! A server's program and variables. These stay on the device between calls.

use crate::cli::flags::now;
use crate::cli::terminal::tell;
use crate::{Backend, Error, Options, Program, Source, tuning};
use arrc_interface::{Abstraction, Entry, Interface, Object, Recorder, TypeId};
use std::collections::BTreeMap;

/// What the program is compiled from, at first and whenever a tuning parameter changes.
pub struct Recipe {
    pub source: Source,
    pub backend: Backend,
    pub options: Options,
    pub logs: bool,
    pub profiles: bool,
}

pub struct State {
    pub recipe: Recipe,
    pub program: Program,
    pub interface: Interface,
    pub variables: BTreeMap<String, Object>,
    pub recorder: Recorder,
}

pub type Reply = Result<Vec<String>, Error>;

pub fn lines<T: ToString>(items: impl IntoIterator<Item = T>) -> Reply {
    Ok(items.into_iter().map(|item| item.to_string()).collect())
}

impl Recipe {
    fn compile(&self) -> Result<Program, Error> {
        let mut program = Program::compile(&self.source, &self.backend, &self.options)?;
        program.runtime.time_kernels(self.profiles.then_some(now));
        Ok(program)
    }
}

impl State {
    pub fn new(recipe: Recipe) -> Result<Self, Error> {
        let (program, mut recorder) = (recipe.compile()?, Recorder::default());
        tell(program.warnings());
        recorder.is_enabled = recipe.profiles;
        Ok(Self {
            interface: Interface::new(program.entries(), Abstraction::Kept),
            variables: BTreeMap::new(),
            recipe,
            program,
            recorder,
        })
    }

    pub fn ty(&self, name: &str) -> Result<TypeId, Error> {
        let found = self.interface.find(name);
        found.ok_or_else(|| Error::usage(format!("Unknown type: {name}")))
    }

    pub fn entry(&self, name: &str) -> Result<&Entry, Error> {
        let entries = self.interface.entries.iter();
        let missing = || Error::no_such_entry(name, entries.clone().map(|own| own.name.as_str()));
        entries
            .clone()
            .find(|own| own.name == name)
            .ok_or_else(missing)
    }

    pub fn variable(&self, name: &str) -> Result<&Object, Error> {
        let found = self.variables.get(name);
        found.ok_or_else(|| Error::usage(format!("Unknown variable: {name}")))
    }

    pub fn objects(&self, names: &[&str]) -> Result<Vec<Object>, Error> {
        names
            .iter()
            .map(|name| self.variable(name).cloned())
            .collect()
    }

    /// Fails unless these can be the names of so many new variables.
    pub fn expect_new(&self, names: &[&str], count: usize) -> Result<(), Error> {
        if names.len() != count {
            let given = names.len();
            return Err(Error::usage(format!(
                "Expected {count} new variables, but got {given}."
            )));
        }
        let is_taken = |&(at, name): &(usize, &&str)| {
            self.variables.contains_key(*name) || names[..at].contains(name)
        };
        match names.iter().enumerate().find(is_taken) {
            Some((_, name)) => Err(Error::usage(format!("Variable already exists: {name}"))),
            None => Ok(()),
        }
    }

    /// Defines all of the variables, or on an error none.
    pub fn define(&mut self, names: &[&str], objects: Vec<Object>) -> Reply {
        self.expect_new(names, objects.len())?;
        (self.variables).extend(names.iter().map(ToString::to_string).zip(objects));
        Ok(Vec::new())
    }

    /// The parameters of one entry point or of all, with their classes.
    pub fn tuning(&self, entry: Option<&str>) -> Result<Vec<(&str, &'static str)>, Error> {
        let entries = match entry {
            Some(name) => std::slice::from_ref(self.entry(name)?),
            None => &self.interface.entries,
        };
        let is_placed = matches!(self.recipe.backend, Backend::Auto(_));
        Ok(tuning::parameters(
            entries.iter().map(|own| &own.signature),
            is_placed,
        ))
    }

    pub fn tune(&mut self, name: &str, value: i64) -> Result<(), Error> {
        // The new program may never open the device.
        let leaves = self.variables.values_mut().flat_map(|own| &mut own.leaves);
        for leaf in leaves.filter(|leaf| leaf.as_scalar().is_none()) {
            self.program.runtime.expose(leaf)?;
        }
        self.recipe.options.parameters.insert(name.into(), value);
        self.program = self.recipe.compile()?;
        Ok(())
    }
}
