//! The declarations of a file, with those of its modules inside them.

use crate::view::View;
use arrc_syntax::tree::{Declaration, DeclarationKind, Module, ModuleKind};
use serde_json::{Value, json};

pub fn symbols(view: &View) -> Vec<Value> {
    declarations(
        &arrc_syntax::parse(view.file, view.text())
            .syntax
            .declarations,
        view,
    )
}

/// The numbers are the protocol's `SymbolKind`s.
fn declarations(all: &[Declaration], view: &View) -> Vec<Value> {
    let symbol = |declaration: &Declaration| {
        let (name, kind, children) = match &declaration.kind {
            DeclarationKind::Value { name, function, .. } if function.parameters.is_empty() => {
                (name, 14, vec![])
            }
            DeclarationKind::Value { name, .. } | DeclarationKind::Lost(name) => (name, 12, vec![]),
            DeclarationKind::Type(binding) => (&binding.name, 23, vec![]),
            DeclarationKind::ModuleType(name, _) => (name, 11, vec![]),
            DeclarationKind::Module(name, module) => (name, 2, contents(module, view)),
            DeclarationKind::Open(module) => return contents(module, view),
        };
        vec![json!({
            "name": &*name.name,
            "detail": view.index.types.get(&name.span).map_or("", String::as_str),
            "kind": kind,
            "range": view.range(declaration.span.to(name.span)),
            "selectionRange": view.range(name.span),
            "children": children,
        })]
    };
    all.iter().flat_map(symbol).collect()
}

fn contents(module: &Module, view: &View) -> Vec<Value> {
    match &module.kind {
        ModuleKind::Structure(inner) => declarations(inner, view),
        ModuleKind::Ascription(inner, _) | ModuleKind::Lambda(_, _, inner) => contents(inner, view),
        ModuleKind::Name(_) | ModuleKind::Import(_) | ModuleKind::Apply(..) => vec![],
    }
}
