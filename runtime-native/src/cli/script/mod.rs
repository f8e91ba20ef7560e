//! FutharkScript, in which a test's `script input` is written. An expression is evaluated as it is read.
//!
//! ```text
//! let (xs, ys) = $loaddata "pairs.in" in (normalise xs, ys[0], {rate = 0.5})
//! ```

mod text;
mod value;

use crate::{Error, Program, files};
use arrc_values::format::decode_text;
use arrc_values::{Array, ScalarType, Signature};
use std::path::Path;
use text::Text;
use value::Value;

/// Deeper nesting would overflow the stack.
const DEEPEST: usize = 100;

/// The arguments that a script gives an entry point. It calls the program's other entry points, and reads files
/// relative to `folder`.
pub fn arguments(
    bytes: &[u8],
    folder: &Path,
    program: &mut Program,
    signature: &Signature,
) -> Result<Vec<Array>, Error> {
    let text = decode_text(bytes).map_err(Error::usage)?;
    let mut script = Script::new(text.as_bytes(), folder, program);
    let value = script.expression()?;
    match script.text.peek() {
        None => value::arguments(signature, vec![value]),
        Some(_) => Err(script.text.expected("the end")),
    }
}

struct Script<'a> {
    text: Text<'a>,
    folder: &'a Path,
    program: &'a mut Program,
    /// The innermost is last.
    variables: Vec<(String, Value)>,
    depth: usize,
}

impl<'a> Script<'a> {
    fn new(text: &'a [u8], folder: &'a Path, program: &'a mut Program) -> Self {
        Self {
            text: Text(text),
            folder,
            program,
            variables: Vec::new(),
            depth: 0,
        }
    }

    /// Items between commas, up to a closing bracket.
    fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.text.eat(end) {
            items.push(item(self)?);
            if !self.text.is_at(end) {
                self.text.expect(",")?;
            }
        }
        Ok(items)
    }

    fn expression(&mut self) -> Result<Value, Error> {
        if self.depth == DEEPEST {
            return Err(Error::usage(format!(
                "The script nests more than {DEEPEST} deep."
            )));
        }
        let known = self.variables.len();
        self.depth += 1;
        while self.text.eat("let") {
            self.binding()?;
        }
        let value = self.application();
        self.variables.truncate(known);
        self.depth -= 1;
        value
    }

    fn binding(&mut self) -> Result<(), Error> {
        let names = match self.text.eat("(") {
            true => self.list(")", |script| script.text.name())?,
            false => vec![self.text.name()?],
        };
        self.text.expect("=")?;
        let values = self.expression()?.spread(names.len())?;
        self.variables.extend(names.into_iter().zip(values));
        if self.text.is_at("let") {
            Ok(())
        } else {
            self.text.expect("in")
        }
    }

    fn application(&mut self) -> Result<Value, Error> {
        if self.text.eat("$") {
            let (name, argument) = (self.text.name()?, self.operand()?);
            return self.built_in(&name, &self.folder.join(argument.file_name()?));
        }
        let mut after = self.text;
        let name = after.name().unwrap_or_default();
        let takes_arguments = |signature: &Signature| !signature.parameters.is_empty();
        if self.variable(&name).is_some()
            || !self.program.signature(&name).is_ok_and(takes_arguments)
        {
            return self.operand();
        }
        self.text = after;
        let mut arguments = Vec::new();
        while self.text.has_argument() {
            arguments.push(self.operand()?);
        }
        self.call(&name, arguments)
    }

    fn variable(&self, name: &str) -> Option<Value> {
        let found = self.variables.iter().rfind(|own| own.0 == name);
        found.map(|own| own.1.clone())
    }

    fn call(&mut self, name: &str, arguments: Vec<Value>) -> Result<Value, Error> {
        let signature = self.program.signature(name)?.clone();
        let arguments = value::arguments(&signature, arguments)
            .map_err(|error| error.within(format!("Calling `{name}`")))?;
        Ok(Value::Typed(
            signature.result,
            self.program.run(name, arguments)?.into(),
        ))
    }

    fn built_in(&mut self, name: &str, path: &Path) -> Result<Value, Error> {
        match name {
            "loadbytes" => {
                let bytes =
                    std::fs::read(path).map_err(|reason| Error::file("read", path, reason))?;
                let array = Array::new(ScalarType::U8, vec![bytes.len()], bytes);
                array
                    .map(Value::from)
                    .ok_or_else(|| Error::file("read", path, "it is too large"))
            }
            "loaddata" => self
                .load(&files::read_bytes(path)?)
                .map_err(|error| error.within(path.display())),
            _ => Err(Error::usage(format!(
                "A test's script has `$loaddata` and `$loadbytes`, but no `${name}`."
            ))),
        }
    }

    /// The values in a data file. Those that are text are also expressions.
    fn load(&mut self, bytes: &[u8]) -> Result<Value, Error> {
        let is_binary = |bytes: &[u8]| bytes.starts_with(b"b\x02");
        let decoded = (!bytes.windows(2).any(is_binary)).then(|| decode_text(bytes));
        let decoded = decoded.transpose().map_err(Error::usage)?;
        let bytes = decoded.as_ref().map_or(bytes, String::as_bytes);
        let (mut file, mut values) = (Script::new(bytes, self.folder, self.program), Vec::new());
        file.depth = self.depth;
        while file.text.peek().is_some() {
            values.push(match is_binary(file.text.0) {
                true => value::binary(&mut file.text.0)?,
                false => file.atom()?,
            });
        }
        Ok(Value::tuple(values))
    }

    /// An atom, with any fields and indices that follow it at once.
    fn operand(&mut self) -> Result<Value, Error> {
        let mut value = self.atom()?;
        loop {
            value = match self.text.0.first() {
                Some(b'.') if self.text.eat(".") => value.field(&self.text.name()?)?,
                Some(b'[') if self.text.eat("[") => {
                    let indices = self.list("]", Self::expression)?;
                    indices.iter().try_fold(value, Value::row)?
                }
                _ => return Ok(value),
            };
        }
    }

    fn atom(&mut self) -> Result<Value, Error> {
        let field = |script: &mut Self| {
            let name = script.text.name()?;
            script.text.expect("=")?;
            Ok((name, script.expression()?))
        };
        Ok(if self.text.eat("(") {
            Value::tuple(self.list(")", Self::expression)?)
        } else if self.text.eat("[") {
            Value::Array(self.list("]", Self::expression)?.into())
        } else if self.text.eat("{") {
            Value::Record(self.list("}", field)?)
        } else if let Some(literal) = self.text.literal()? {
            Value::Literal(literal)
        } else {
            let name = self.text.name()?;
            return self
                .variable(&name)
                .map_or_else(|| self.call(&name, Vec::new()), Ok);
        })
    }
}
