//! `arrc server`: Futhark's server protocol. Variables stay on the device between calls.

mod parts;
mod types;

use super::flags::{Flags, now};
use super::terminal::{Outcome, emit, tell};
use crate::{Error, Program, Source, files};
use arrc_runtime::Value;
use arrc_values::format::{flatten_arguments, read_arguments, write_binary};
use arrc_values::{Array, Signature, Tree, ValueType};
use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use types::collect_types;

#[derive(clap::Args)]
pub struct Server {
    file: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

struct State {
    program: Program,
    /// By name, without sizes.
    types: BTreeMap<String, ValueType>,
    variables: BTreeMap<String, (ValueType, Vec<Value>)>,
}

type Reply = Result<Vec<String>, Error>;

impl Server {
    pub fn run(self) -> Outcome {
        let program = Program::compile(
            &Source::read(&self.file)?,
            &self.flags.backend()?,
            &self.flags.options_for_many_calls(),
        )?;
        tell(program.warnings());
        let mut types = BTreeMap::new();
        let signatures = program.entries().map(|(_, signature)| signature);
        let mentioned = signatures.flat_map(|each| {
            each.parameters
                .iter()
                .map(|parameter| &parameter.ty)
                .chain([&each.result])
        });
        mentioned.for_each(|ty| collect_types(&ty.without_sizes(), &mut types));
        arrc_values::ScalarType::ALL
            .into_iter()
            .for_each(|element| collect_types(&ValueType::Scalar(element), &mut types));
        let mut state = State {
            program,
            types,
            variables: BTreeMap::new(),
        };
        emit("%%% OK\n")?;
        for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            let pieces = line.split('"').enumerate();
            let words = pieces.flat_map(|(at, piece)| {
                if at % 2 == 1 {
                    vec![piece]
                } else {
                    piece.split_whitespace().collect()
                }
            });
            let lines = state
                .obey(&words.collect::<Vec<_>>())
                .unwrap_or_else(|error| vec!["%%% FAILURE".into(), error.to_string()]);
            emit(
                lines
                    .into_iter()
                    .chain(["%%% OK".into()])
                    .map(|line| line + "\n")
                    .collect::<String>(),
            )?;
        }
        Ok(())
    }
}

fn signature_of(types: &[&ValueType]) -> Signature {
    let parameter = |ty: &&ValueType| arrc_values::Parameter {
        name: "_".into(),
        ty: (*ty).clone(),
        consumed: false,
    };
    Signature::new(types.iter().map(parameter).collect(), ValueType::tuple([]))
}

fn lines<T: ToString>(items: impl IntoIterator<Item = T>) -> Reply {
    Ok(items.into_iter().map(|item| item.to_string()).collect())
}

impl State {
    fn ty(&self, name: &str) -> Result<ValueType, Error> {
        self.types
            .get(name)
            .cloned()
            .ok_or_else(|| Error::usage(format!("Unknown type: {name}")))
    }

    fn variable(&self, name: &str) -> Result<&(ValueType, Vec<Value>), Error> {
        self.variables
            .get(name)
            .ok_or_else(|| Error::usage(format!("Unknown variable: {name}")))
    }

    fn on_host(&mut self, name: &str) -> Result<Vec<Array>, Error> {
        self.variable(name)?
            .1
            .clone()
            .iter()
            .map(|value| self.program.download(value))
            .collect()
    }

    fn check_types<'a>(
        &self,
        names: &[&str],
        types: impl ExactSizeIterator<Item = &'a ValueType>,
    ) -> Outcome {
        if names.len() != types.len() {
            return Err(Error::usage(format!(
                "Expected {} variables, but got {}.",
                types.len(),
                names.len()
            )));
        }
        names.iter().zip(types).try_for_each(|(name, wanted)| {
            match (&self.variable(name)?.0, wanted.without_sizes()) {
                (own, wanted) if own.to_string() == wanted.to_string() => Ok(()),
                (own, wanted) => Err(Error::usage(format!(
                    "Wrong type: {name} is a {own}, not a {wanted}."
                ))),
            }
        })
    }

    /// The values of variables that must have these types.
    fn trees(&mut self, names: &[&str], types: &[ValueType]) -> Result<Vec<Tree>, Error> {
        self.check_types(names, types.iter())?;
        let tree = |(name, ty): (&&str, _)| {
            Tree::gather(ty, self.on_host(name)?)
                .ok_or_else(|| Error::usage(format!("{name} is damaged.")))
        };
        names.iter().zip(types).map(tree).collect()
    }

    /// Shares out leaves among new variables: to all of them, or on an error to none.
    fn define<T: Into<Value>>(
        &mut self,
        names: &[&str],
        types: &[ValueType],
        leaves: Vec<T>,
    ) -> Reply {
        if names.len() != types.len() {
            return Err(Error::usage(format!(
                "Expected {} new variables, but got {}.",
                types.len(),
                names.len()
            )));
        }
        let mut taken = names
            .iter()
            .enumerate()
            .filter(|&(at, name)| self.variables.contains_key(*name) || names[..at].contains(name));
        if let Some((_, name)) = taken.next() {
            return Err(Error::usage(format!("Variable already exists: {name}")));
        }
        let mut leaves = leaves.into_iter();
        for (name, ty) in names.iter().zip(types) {
            self.variables.insert(
                (*name).into(),
                (
                    ty.without_sizes(),
                    leaves
                        .by_ref()
                        .take(ty.leaves().len())
                        .map(T::into)
                        .collect(),
                ),
            );
        }
        Ok(Vec::new())
    }

    fn define_trees(&mut self, names: &[&str], types: &[ValueType], trees: Vec<Tree>) -> Reply {
        let leaves = flatten_arguments(&signature_of(&types.iter().collect::<Vec<_>>()), trees)?;
        self.define(names, types, leaves)
    }

    fn obey(&mut self, words: &[&str]) -> Reply {
        let starred = |ty: &ValueType, unique: bool| {
            format!("{}{}", if unique { "*" } else { "" }, ty.without_sizes())
        };
        match *words {
            ["types"] => lines(self.types.keys()),
            ["entry_points"] => lines(self.program.entries().map(|(name, _)| name)),
            ["inputs", entry] => lines(
                self.program
                    .signature(entry)?
                    .parameters
                    .iter()
                    .map(|each| starred(&each.ty, each.consumed)),
            ),
            ["output", entry] => lines([starred(&self.program.signature(entry)?.result, false)]),
            // Before Futhark 0.26, a tuple was several outputs.
            ["outputs", entry] => lines(
                self.program
                    .signature(entry)?
                    .results()
                    .iter()
                    .map(|ty| starred(ty, false)),
            ),
            ["call", entry, ref names @ ..] => self.call(entry, names),
            ["restore", file, ref pairs @ ..] if pairs.len() % 2 == 0 => {
                let types = pairs
                    .chunks(2)
                    .map(|pair| self.ty(pair[1]))
                    .collect::<Result<Vec<_>, _>>()?;
                let flat: Vec<ValueType> = types
                    .iter()
                    .flat_map(ValueType::leaves)
                    .map(|leaf| ValueType::array(leaf.element, leaf.sizes.len()))
                    .collect();
                let leaves = read_arguments(
                    &signature_of(&flat.iter().collect::<Vec<_>>()),
                    &files::read_bytes(Path::new(file))?,
                )?;
                self.define(
                    &pairs.iter().step_by(2).copied().collect::<Vec<_>>(),
                    &types,
                    leaves,
                )
            }
            ["store", file, ref names @ ..] => {
                let mut bytes = Vec::new();
                for name in names {
                    self.on_host(name)?
                        .iter()
                        .for_each(|leaf| write_binary(leaf, &mut bytes));
                }
                // A client may hold the file open, so it is overwritten rather than replaced.
                std::fs::write(file, bytes)
                    .map_err(|reason| Error::file("write", Path::new(file), reason))
                    .map(|()| Vec::new())
            }
            ["free", ref names @ ..] => {
                names
                    .iter()
                    .try_for_each(|name| self.variable(name).map(drop))?;
                self.variables
                    .retain(|name, _| !names.contains(&name.as_str()));
                Ok(Vec::new())
            }
            ["rename", old, new] => {
                let (ty, leaves) = self.variable(old)?.clone();
                self.define(&[new], &[ty], leaves)?;
                self.obey(&["free", old])
            }
            ["type", name] => lines([&self.variable(name)?.0]),
            ["kind", ty] => lines([match self.ty(ty)?.representation() {
                ValueType::Scalar(_) => "primitive",
                ValueType::Array(..) => "array",
                ValueType::Record(_) => "record",
                _ => "sum",
            }]),
            // There are no caches to clear, no profile to report and no parameters to tune.
            ["clear" | "pause_profiling" | "unpause_profiling"] => Ok(Vec::new()),
            ["report"] => lines([r#"{"memory":{},"events":[]}"#]),
            ["tuning_params" | "attributes", entry] => {
                self.program.signature(entry).map(|_| Vec::new())
            }
            ["set_tuning_param", name, _] | ["tuning_param_class", name] => Err(Error::usage(
                format!("`{name}` cannot be tuned in a running server. Start it with `--param`."),
            )),
            _ => self.take_apart(words),
        }
    }

    fn call(&mut self, entry: &str, names: &[&str]) -> Reply {
        let signature = self.program.signature(entry)?.clone();
        let (outputs, inputs) =
            names.split_at(names.len().saturating_sub(signature.parameters.len()));
        self.check_types(
            inputs,
            signature.parameters.iter().map(|parameter| &parameter.ty),
        )?;
        let types = if outputs.len() == 1 {
            vec![signature.result.clone()]
        } else {
            signature.results().into_iter().cloned().collect()
        };
        let values: Vec<Value> = inputs
            .iter()
            .filter_map(|name| self.variables.get(*name))
            .flat_map(|(_, own)| own.clone())
            .collect();
        let started = now();
        let results = self.program.call(entry, &values)?;
        self.define(outputs, &types, results)?;
        lines([format!("runtime: {:.0}", (now() - started) * 1e6)])
    }
}
