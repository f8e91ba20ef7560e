//! Writes a module again with its functions in a better [order](super::order), short names for its imports, and no
//! custom sections.

use crate::order::by_likeness;
use std::convert::Infallible;
use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, ImportSection, Module};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, FunctionSectionReader, Import, ImportSectionReader,
    Parser, Payload, TypeRef,
};

type Outcome<T = ()> = Result<T, Error<Infallible>>;

struct Rewriter {
    glue: String,
    /// The old position of each body, and the new number of each function.
    order: Vec<usize>,
    numbers: Vec<u32>,
}

/// The module and its glue.
pub fn rewrite(bytes: &[u8], glue: String) -> Outcome<(Vec<u8>, String)> {
    let (mut imported, mut bodies) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    imported += usize::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let order = by_likeness(&bodies);
    let mut numbers = Vec::from_iter(0..(imported + bodies.len()) as u32);
    for (new, old) in order.iter().enumerate() {
        numbers[imported + old] = (imported + new) as u32;
    }
    let (mut rewriter, mut module) = (
        Rewriter {
            glue,
            order,
            numbers,
        },
        Module::new(),
    );
    rewriter.parse_core_module(&mut module, Parser::new(0), bytes)?;
    Ok((module.finish(), rewriter.glue))
}

impl Rewriter {
    fn ordered<T: Clone>(
        &self,
        items: impl IntoIterator<Item = wasmparser::Result<T>>,
    ) -> Outcome<Vec<T>> {
        let items = items.into_iter().collect::<Result<Vec<_>, _>>()?;
        Ok(self.order.iter().map(|old| items[*old].clone()).collect())
    }
}

impl Reencode for Rewriter {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Outcome<u32> {
        Ok(self.numbers[old as usize])
    }

    /// wasm-bindgen ends most names with a hash, which cannot be compressed.
    fn parse_import_section(
        &mut self,
        to: &mut ImportSection,
        from: ImportSectionReader,
    ) -> Outcome {
        for (number, import) in from.into_imports().enumerate() {
            let (import, name) = (import?, &format!("_{number}"));
            let key = format!(" {}: function", import.name);
            if self.glue.matches(&key).count() == 1 {
                self.glue = self.glue.replace(&key, &format!(" {name}: function"));
                self.parse_import(to, Import { name, ..import })?;
            } else {
                self.parse_import(to, import)?;
            }
        }
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        to: &mut FunctionSection,
        from: FunctionSectionReader,
    ) -> Outcome {
        for ty in self.ordered(from)? {
            to.function(ty);
        }
        Ok(())
    }

    fn parse_code_section(&mut self, to: &mut CodeSection, from: CodeSectionReader) -> Outcome {
        let mut bodies = self.ordered(from)?.into_iter();
        bodies.try_for_each(|body| self.parse_function_body(to, body))
    }

    fn parse_custom_section(&mut self, _: &mut Module, _: CustomSectionReader) -> Outcome {
        Ok(())
    }
}
