//! Notes how an entry point's annotations name its types, before inference expands the abbreviations.
//!
//! C programs and Futhark's tools spell these names out, so the rules are Futhark's, oddities included: an
//! abbreviation passes names on to its fields or payloads, unless it is qualified or has type arguments.
//!
//! ```text
//! type line = {from: point, to: point}
//! entry f [n] (ls: *[n]line) = ...        =>     []line, of line, of point and point
//! ```

use crate::fields::is_tuple;
use crate::resolved::{
    Definition, ItemKind, PatternKind, Program, Size, Type, TypeArgument, TypeBody, TypeKind,
};
use crate::symbols::{Id, Name};
use crate::words::joined;
use arrc_syntax::{SourceMap, Span};
use arrc_values::{Annotation, Declaration};

struct Speller<'a> {
    program: &'a Program,
    sources: &'a SourceMap,
}

/// What the definition's own text says. What depends on its type or its callees is added later.
pub fn declare(
    definition: &Definition,
    name: Span,
    program: &Program,
    sources: &SourceMap,
) -> Declaration {
    let speller = Speller { program, sources };
    let patterns = definition.function.parameters.iter();
    let mut parameters: Vec<_> = patterns
        .map(|pattern| match &pattern.kind {
            PatternKind::Ascription(_, ty) => Some(speller.annotation(ty)),
            _ => None,
        })
        .collect();
    let mut result = definition.function.result.as_ref().map(bare);
    while let Some(TypeKind::Function(_, parameter, rest)) = result.map(|ty| &ty.kind) {
        parameters.push(Some(speller.annotation(parameter)));
        result = Some(bare(rest));
    }
    // Behind an abbreviation of a function type, the name is not the result's.
    let is_function = |ty: &Type| {
        let mut expansions = std::iter::successors(Some(ty), |ty| speller.expansion(ty));
        expansions.any(|ty| matches!(ty.kind, TypeKind::Function(..)))
    };
    let attributes = definition.attributes.iter();
    Declaration {
        parameters,
        result: result
            .filter(|ty| !is_function(ty))
            .map(|ty| speller.annotation(ty)),
        attributes: attributes.map(ToString::to_string).collect(),
        comment: sources.comment_above(name),
        ..Declaration::default()
    }
}

/// The type under any asterisks and existential sizes.
fn bare(ty: &Type) -> &Type {
    match &ty.kind {
        TypeKind::Unique(inner) | TypeKind::Exists(_, inner) => bare(inner),
        _ => ty,
    }
}

impl<'a> Speller<'a> {
    fn annotation(&self, ty: &'a Type) -> Annotation {
        let ty = bare(ty);
        Annotation {
            name: self.name(ty),
            parts: match &ty.kind {
                TypeKind::Array(_, row) => vec![self.annotation(row)],
                _ => self.members(ty),
            },
        }
    }

    fn members(&self, ty: &'a Type) -> Vec<Annotation> {
        let is_type = |argument: &TypeArgument| matches!(argument, TypeArgument::Type(_));
        match &ty.kind {
            TypeKind::Record(fields) => fields.iter().map(|(_, ty)| self.annotation(ty)).collect(),
            TypeKind::Sum(constructors) => {
                let payloads = constructors.iter().flat_map(|(_, payload)| payload);
                payloads.map(|ty| self.annotation(ty)).collect()
            }
            TypeKind::Named(_, arguments)
                if !arguments.iter().any(is_type) && !self.path(ty).contains('.') =>
            {
                self.expansion(ty)
                    .map_or_else(Vec::new, |body| self.members(body))
            }
            _ => Vec::new(),
        }
    }

    /// What an abbreviation stands for.
    fn expansion(&self, ty: &Type) -> Option<&'a Type> {
        let TypeKind::Named(id, _) = ty.kind else {
            return None;
        };
        self.body(id).map(bare)
    }

    fn body(&self, id: Id) -> Option<&'a Type> {
        let mut items = self.program.items.iter().rev();
        match &items.find(|item| item.id() == Some(id))?.kind {
            ItemKind::Type(definition)
                if let TypeBody::Abbreviation(_, body) = &definition.body =>
            {
                Some(body)
            }
            _ => None,
        }
    }

    /// A type's name with its modules, as it stands in the source.
    fn path(&self, ty: &Type) -> &'a str {
        let is_outside = |letter: char| !letter.is_alphanumeric() && !"_'.".contains(letter);
        let mut words = self.sources.text(ty.span).split(is_outside);
        words.find(|word| !word.is_empty()).unwrap_or_default()
    }

    fn name(&self, ty: &Type) -> String {
        let ty = bare(ty);
        match &ty.kind {
            TypeKind::Array(_, row) => format!("[]{}", self.name(row)),
            TypeKind::Record(fields) if is_tuple(fields) => {
                format!("({})", joined(fields, ", ", |(_, ty)| self.name(ty)))
            }
            TypeKind::Record(fields) => {
                let mut written: Vec<_> = fields.iter().collect();
                written.sort_by_key(|(_, ty)| ty.span.start);
                let field = |(name, ty): &(Name, Type)| format!("{name}:{}", self.name(ty));
                format!("{{{}}}", joined(written, ", ", field))
            }
            TypeKind::Sum(constructors) => joined(constructors, " | ", |(name, payload)| {
                format!("{name}:{}", joined(payload, " ", |ty| self.name(ty)))
            }),
            TypeKind::Named(_, arguments) => {
                let is_type = |argument: &TypeArgument| matches!(argument, TypeArgument::Type(_));
                let kept = arguments.iter().rposition(is_type).map_or(0, |at| at + 1);
                let arguments = arguments[..kept].iter().map(|each| self.argument(each));
                arguments.fold(self.path(ty).into(), |text, each| format!("{text} {each}"))
            }
            _ => self.path(ty).into(),
        }
    }

    fn argument(&self, argument: &TypeArgument) -> String {
        match argument {
            TypeArgument::Size(Size::Anonymous(_)) => "[]".into(),
            TypeArgument::Size(Size::Stated(size)) => format!("[{}]", self.sources.text(size.span)),
            TypeArgument::Type(ty) => match &ty.kind {
                TypeKind::Scalar(_) | TypeKind::Record(_) => self.name(ty),
                TypeKind::Named(_, arguments) if arguments.is_empty() => self.name(ty),
                _ => format!("({})", self.name(ty)),
            },
        }
    }
}
