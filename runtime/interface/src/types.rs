//! The types that entry points mention, and their parts, under the names that Futhark gives them.

use arrc_values::{Annotation, ScalarType, Signature, Size, ValueType};
use std::collections::BTreeMap;

/// A position among an interface's types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TypeId(pub usize);

pub struct Type {
    /// As an annotation spells it, or else by its structure. No two types have the same.
    pub name: String,
    pub form: Form,
    /// Without sizes.
    pub structure: ValueType,
    /// The element type and rank of each leaf.
    pub leaves: Vec<(ScalarType, usize)>,
    /// The first type with this structure. Abbreviations of one type are interchangeable.
    pub(crate) class: TypeId,
}

pub enum Form {
    Scalar(ScalarType),
    /// The element is no array. If it is a record, the fields are the arrays that this unzips to.
    Array {
        rank: usize,
        element: TypeId,
        fields: Vec<(String, TypeId)>,
    },
    Record(Vec<(String, TypeId)>),
    Sum(Vec<(String, Vec<TypeId>)>),
    Abstract,
}

/// What becomes of a module's abstract types. One that stands for a scalar or an array of them is always revealed.
#[derive(Clone, Copy, PartialEq)]
pub enum Abstraction {
    Kept,
    Revealed,
}

/// A parameter or a result.
#[derive(Clone)]
pub struct Port {
    pub ty: TypeId,
    /// Whether it is marked `*`.
    pub unique: bool,
}

pub struct Entry {
    pub name: String,
    pub signature: Signature,
    pub inputs: Vec<Port>,
    pub output: Port,
    /// The result as Futhark gave it up to 0.25: a tuple that has no name is its components.
    pub split_outputs: Vec<Port>,
    /// Whether a parameter has a sum with arrays in its payloads, whose blanks may need other sizes.
    pub has_blanks: bool,
}

pub struct Interface {
    /// The scalars come first, and any other type after its parts.
    pub types: Vec<Type>,
    pub entries: Vec<Entry>,
    by_name: BTreeMap<String, TypeId>,
}

impl Entry {
    /// Its result, whole or [split](Self::split_outputs).
    #[inline]
    pub fn outputs(&self, is_split: bool) -> &[Port] {
        match is_split {
            true => &self.split_outputs,
            false => std::slice::from_ref(&self.output),
        }
    }
}

impl Type {
    #[inline]
    pub fn rank(&self) -> usize {
        match self.form {
            Form::Array { rank, .. } => rank,
            _ => 0,
        }
    }

    /// Whether it is neither a scalar nor an array of them.
    pub fn is_opaque(&self) -> bool {
        self.structure.primitive().is_none()
    }

    /// Those of a record, or of an array of records.
    pub fn fields(&self) -> &[(String, TypeId)] {
        match &self.form {
            Form::Record(fields) | Form::Array { fields, .. } => fields,
            _ => &[],
        }
    }
}

/// The type without sizes, and without the abstractions that are to be revealed.
pub(crate) fn structure(ty: &ValueType, abstraction: Abstraction) -> ValueType {
    let inner = |ty: &ValueType| structure(ty, abstraction);
    match ty {
        ValueType::Scalar(_) => ty.clone(),
        ValueType::Array(_, row) => ValueType::Array(Size::Any, inner(row).into()),
        ValueType::Record(fields) => {
            let fields = fields.iter().map(|(name, ty)| (name.clone(), inner(ty)));
            ValueType::Record(fields.collect())
        }
        ValueType::Sum(variants) => {
            let variant = |(name, payload): &(String, Vec<_>)| {
                (name.clone(), payload.iter().map(inner).collect())
            };
            ValueType::Sum(variants.iter().map(variant).collect())
        }
        ValueType::Opaque(name, hidden)
            if abstraction == Abstraction::Kept && ty.primitive().is_none() =>
        {
            ValueType::Opaque(name.clone(), inner(hidden).into())
        }
        ValueType::Opaque(_, hidden) => inner(hidden),
    }
}

fn has_blanks(ty: &ValueType) -> bool {
    match ty.representation() {
        ValueType::Record(fields) => fields.iter().any(|(_, ty)| has_blanks(ty)),
        ValueType::Sum(_) => ty.leaves().iter().any(|leaf| !leaf.sizes.is_empty()),
        _ => false,
    }
}

impl Interface {
    pub fn new<'a>(
        entries: impl IntoIterator<Item = (&'a str, &'a Signature)>,
        abstraction: Abstraction,
    ) -> Self {
        let mut interface = Self {
            types: Vec::new(),
            entries: Vec::new(),
            by_name: BTreeMap::new(),
        };
        for element in ScalarType::ALL {
            interface.add(&ValueType::Scalar(element), None);
        }
        for (name, signature) in entries {
            let entry = interface.entry(name, signature, abstraction);
            interface.entries.push(entry);
        }
        interface
    }

    fn entry(&mut self, name: &str, signature: &Signature, abstraction: Abstraction) -> Entry {
        let declaration = &signature.declaration;
        let mut port = |ty, annotation: Option<&Annotation>, unique| Port {
            ty: self.add(&structure(ty, abstraction), annotation),
            unique,
        };
        let inputs = (signature.parameters.iter().enumerate())
            .map(|(position, parameter)| {
                let annotation = declaration
                    .parameters
                    .get(position)
                    .and_then(Option::as_ref);
                port(&parameter.ty, annotation, parameter.consumed)
            })
            .collect();
        let output = port(
            &signature.result,
            declaration.result.as_ref(),
            declaration.unique,
        );
        let result = &self[output.ty];
        let component = |(position, (_, ty)): (usize, &(String, TypeId))| Port {
            ty: *ty,
            unique: declaration.unique_components.contains(&position),
        };
        Entry {
            name: name.into(),
            signature: signature.clone(),
            inputs,
            split_outputs: match result.name.starts_with('(') {
                true => result.fields().iter().enumerate().map(component).collect(),
                false => vec![output.clone()],
            },
            output,
            has_blanks: signature.parameters.iter().any(|own| has_blanks(&own.ty)),
        }
    }

    fn add(&mut self, ty: &ValueType, annotation: Option<&Annotation>) -> TypeId {
        let annotation = annotation.filter(|_| ty.primitive().is_none());
        let mut name = annotation.map_or_else(|| ty.to_string(), |own| own.name.clone());
        while let Some(&known) = self.by_name.get(&name) {
            if self[known].structure == *ty {
                return known;
            }
            // A later declaration has shadowed the name.
            name.push('\'');
        }
        // A type may have the name of one of its own parts, so the name is taken first.
        self.by_name.insert(name.clone(), TypeId(0));
        let form = self.form(ty, annotation);
        let id = TypeId(self.types.len());
        let first = self.types.iter().position(|known| known.structure == *ty);
        let leaves = ty.leaves().into_iter();
        self.by_name.insert(name.clone(), id);
        self.types.push(Type {
            name,
            form,
            structure: ty.clone(),
            leaves: leaves
                .map(|leaf| (leaf.element, leaf.sizes.len()))
                .collect(),
            class: first.map_or(id, TypeId),
        });
        id
    }

    fn form(&mut self, ty: &ValueType, annotation: Option<&Annotation>) -> Form {
        let mut parts = annotation.into_iter().flat_map(|own| &own.parts);
        match ty {
            ValueType::Scalar(element) => Form::Scalar(*element),
            ValueType::Opaque(..) => Form::Abstract,
            ValueType::Record(fields) => {
                let field = |(name, ty): &(String, _)| (name.clone(), self.add(ty, parts.next()));
                Form::Record(fields.iter().map(field).collect())
            }
            ValueType::Sum(variants) => {
                let variant = |(name, payload): &(String, Vec<_>)| {
                    let payload = payload.iter().map(|ty| self.add(ty, parts.next()));
                    (name.clone(), payload.collect())
                };
                Form::Sum(variants.iter().map(variant).collect())
            }
            ValueType::Array(..) => {
                let (mut rank, mut element, mut annotation) = (0, ty, annotation);
                while let ValueType::Array(_, row) = element {
                    annotation = annotation.and_then(|own| own.parts.first());
                    (rank, element) = (rank + 1, row);
                }
                let records = match element {
                    ValueType::Record(fields) => &fields[..],
                    _ => &[],
                };
                let column = |(name, ty): &(String, ValueType)| {
                    let wrap = |row, _| ValueType::Array(Size::Any, Box::new(row));
                    let column = (0..rank).fold(ty.clone(), wrap);
                    (name.clone(), self.add(&column, None))
                };
                Form::Array {
                    rank,
                    fields: records.iter().map(column).collect(),
                    element: self.add(element, annotation),
                }
            }
        }
    }

    /// The type with this name, or else the first whose structure is spelled so.
    pub fn find(&self, name: &str) -> Option<TypeId> {
        let is_spelled = |ty: &Type| ty.structure.to_string() == name;
        let by_structure = || self.types.iter().position(is_spelled).map(TypeId);
        self.by_name.get(name).copied().or_else(by_structure)
    }

    /// Differs between interfaces that number their types or entry points differently.
    pub fn fingerprint(&self) -> u32 {
        let types = self.types.iter().map(|ty| ty.name.as_str());
        let names = types.chain(self.entries.iter().map(|entry| entry.name.as_str()));
        crc32fast::hash(names.collect::<Vec<_>>().join("\n").as_bytes())
    }
}

impl std::ops::Index<TypeId> for Interface {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0]
    }
}
