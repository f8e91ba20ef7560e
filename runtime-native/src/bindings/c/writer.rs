//! Gathers the header's declarations and the C file's definitions, and keeps their names apart.

use super::names;
use arrc_interface::{Form, Interface, TypeId};
use std::collections::{BTreeMap, BTreeSet};

pub struct Writer<'a> {
    pub interface: &'a Interface,
    /// Of the types that get functions.
    pub stems: BTreeMap<TypeId, String>,
    functions: BTreeSet<String>,
    pub declarations: String,
    pub definitions: String,
}

/// Different Futhark names can give one C name, as the types `[]t` and `arr1d_t` do.
fn distinct(mut name: String, taken: &mut BTreeSet<String>) -> String {
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

/// An array of addresses, as an argument. C has no empty one.
pub fn addresses(ty: &str, items: impl IntoIterator<Item = String>) -> String {
    match items.into_iter().collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => "NULL".into(),
        items => format!("({ty}[]){{{items}}}"),
    }
}

impl<'a> Writer<'a> {
    /// Declares these types, and all that can be reached from them.
    pub fn new(interface: &'a Interface, mut pending: Vec<TypeId>) -> Self {
        let mut reached = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if matches!(interface[id].form, Form::Scalar(_)) || !reached.insert(id) {
                continue;
            }
            pending.extend(interface[id].fields().iter().map(|field| field.1));
            pending.extend(interface.element(id));
            let variants = interface.variants(id).unwrap_or_default().iter();
            pending.extend(variants.flat_map(|(_, payload)| payload));
        }
        let (mut taken, mut declarations) = (BTreeSet::new(), String::from("\n// Types\n"));
        let declare = |id: TypeId| {
            let stem = distinct(names::stem(interface, id), &mut taken);
            let comment = names::comment(&interface[id].name);
            declarations += &format!("struct futhark_{stem}; {comment}");
            (id, stem)
        };
        Self {
            interface,
            stems: reached.into_iter().map(declare).collect(),
            functions: BTreeSet::new(),
            declarations,
            definitions: String::new(),
        }
    }

    pub fn section(&mut self, title: &str) {
        self.declarations += &format!("\n{}", names::comment(title));
    }

    /// The C type, with the space or asterisk that parts it from a name.
    pub fn ty(&self, id: TypeId) -> String {
        match self.interface[id].form {
            Form::Scalar(scalar) => names::scalar(scalar) + " ",
            _ => format!("struct futhark_{} *", self.stems[&id]),
        }
    }

    /// Declares and defines a function, and gives its name. Each parameter ends with its own name.
    pub fn bare_function(
        &mut self,
        result: &str,
        name: String,
        parameters: &[String],
        body: &str,
    ) -> String {
        let name = distinct(name, &mut self.functions);
        let head = format!("{result}{name}({})", parameters.join(", "));
        self.declarations += &format!("{head};\n");
        self.definitions += &format!("\n{head} {{\n  {body}\n}}\n");
        name
    }

    /// As [`Self::bare_function`], for one whose name starts with `futhark_`, and which takes the context first.
    pub fn function(
        &mut self,
        result: &str,
        name: String,
        parameters: impl IntoIterator<Item = String>,
        body: String,
    ) -> String {
        let context = "struct futhark_context *ctx".to_owned();
        let parameters: Vec<String> = [context].into_iter().chain(parameters).collect();
        self.bare_function(result, format!("futhark_{name}"), &parameters, &body)
    }
}
