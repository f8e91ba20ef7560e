//! Files of named arrays, and how dotted names fill the parts of a value.
//!
//! | Names | Fill |
//! | --- | --- |
//! | `layer.w`, `layer.b` | the fields of the record `layer` |
//! | `layers.0.w`, `layers.1.w` | the rows of the array `layers` |
//! | `layers.w`, with one more dimension | the field `w` of all its rows at once |

use crate::binding::{Parsed, Request};
use arrc_values::{Array, Parameter, ScalarType, Signature, Size, ValueType};
use std::collections::BTreeMap;

/// A file of named arrays, of which only those that are asked for are read.
pub trait Archive {
    fn names(&self) -> &[String];

    /// The positions of the arrays in the order in which they were given, if the file tells that.
    fn order(&self) -> Option<Vec<usize>>;

    /// With no type wanted, the array has its own.
    fn read(&mut self, position: usize, wanted: Option<ScalarType>, lossy: bool) -> Parsed<Array>;
}

/// Where one leaf comes from.
enum Source {
    Whole(usize),
    Rows(Vec<Source>),
}

/// An archive's names, with their positions.
struct Index<'a>(BTreeMap<&'a str, usize>);

fn joined(prefix: &str, part: impl std::fmt::Display) -> String {
    match prefix {
        "" => part.to_string(),
        _ => format!("{prefix}.{part}"),
    }
}

/// What `numpy.savez` calls an array that was given no name.
pub fn unnamed(position: usize) -> String {
    format!("arr_{position}")
}

/// The fields of a record, or for an array of records, an array for each field.
fn fields(ty: &ValueType) -> Option<Vec<(&str, ValueType)>> {
    match ty.representation() {
        ValueType::Record(fields) if !fields.is_empty() => {
            Some((fields.iter().map(|(name, ty)| (&**name, ty.clone()))).collect())
        }
        ValueType::Array(_, row) => {
            let column = |(name, ty)| (name, ValueType::Array(Size::Any, Box::new(ty)));
            Some(fields(row)?.into_iter().map(column).collect())
        }
        _ => None,
    }
}

/// A name for each leaf, unless the type has a sum or a `()`.
fn leaf_names(ty: &ValueType, name: &str) -> Option<Vec<String>> {
    if ty.primitive().is_some() {
        return Some(vec![name.to_owned()]);
    }
    let of_field = |(field, ty): &(&str, ValueType)| leaf_names(ty, &joined(name, field));
    let names: Option<Vec<_>> = fields(ty)?.iter().map(of_field).collect();
    Some(names?.concat())
}

/// The names under which results are written. Those of a lone record are its fields'.
pub fn result_names(signature: &Signature) -> Option<Vec<String>> {
    if signature.result.components().is_none() && fields(&signature.result).is_some() {
        return leaf_names(&signature.result, "");
    }
    let results = signature.results().into_iter().enumerate();
    let names = results.map(|(position, ty)| leaf_names(ty, &unnamed(position)));
    Some(names.collect::<Option<Vec<_>>>()?.concat())
}

impl Index<'_> {
    /// The part that follows the prefix, in each name that has it.
    fn below(&self, prefix: &str) -> impl Iterator<Item = &str> {
        let start = joined(prefix, "");
        let later = self.0.keys().skip_while({
            let start = start.clone();
            move |name| **name < &*start
        });
        later.map_while(move |name| name.strip_prefix(&start)?.split('.').next())
    }

    fn has(&self, name: &str) -> bool {
        self.0.contains_key(name) || self.below(name).next().is_some()
    }

    /// The number of the last row under a name, if it has numbered rows.
    fn last_row(&self, name: &str) -> Option<usize> {
        let numbers = self.below(name).filter_map(|part| part.parse().ok());
        numbers.max()
    }

    /// Where each leaf of a value of this name is.
    fn sources(&self, ty: &ValueType, name: &str) -> Parsed<Vec<Source>> {
        let whole = |name: &String| self.0.get(&**name).copied().map(Source::Whole);
        let names = leaf_names(ty, name)
            .ok_or_else(|| format!("this format cannot hold a {ty}, which has a sum or a `()`"))?;
        if let Some((count, last)) = (ty.components().map(|own| own.len())).zip(self.last_row(name))
            && last >= count
        {
            let extra = joined(name, last);
            return Err(format!("it has `{extra}`, which is past the end of {ty}"));
        }
        if let Some(sources) = names.iter().map(whole).collect() {
            return Ok(sources);
        }
        if let (ValueType::Array(_, row), Some(last)) = (ty.representation(), self.last_row(name)) {
            let mut columns: Vec<Vec<Source>> = names.iter().map(|_| Vec::new()).collect();
            for number in 0..=last {
                let sources = self.sources(row, &joined(name, number))?;
                (columns.iter_mut().zip(sources)).for_each(|(column, own)| column.push(own));
            }
            return Ok(columns.into_iter().map(Source::Rows).collect());
        }
        let mut sources = Vec::new();
        for (field, ty) in fields(ty).ok_or_else(|| self.lacks(name))? {
            sources.extend(self.sources(&ty, &joined(name, field))?);
        }
        Ok(sources)
    }

    /// Lists the names that start most like the one that is missing.
    fn lacks(&self, name: &str) -> String {
        const SHOWN: usize = 6;
        let shared = |other: &str| {
            other
                .bytes()
                .zip(name.bytes())
                .take_while(|(a, b)| a == b)
                .count()
        };
        let mut names: Vec<&str> = self.0.keys().copied().collect();
        names.sort_by_key(|other| std::cmp::Reverse(shared(other)));
        let has = match names.len() {
            0 => "no arrays".to_owned(),
            1..=SHOWN => format!("`{}`", names.join("`, `")),
            count => format!(
                "`{}` and {} more",
                names[..SHOWN].join("`, `"),
                count - SHOWN
            ),
        };
        format!("nothing in it is named `{name}`. It has {has}")
    }

    /// The sources of some of the first parameters, if any of those has parts. They go by the parameters' names, or
    /// by `arr_0` and so on. Failing that, the names are those of the first parameter's own parts.
    fn of_parts(&self, parameters: &[Parameter]) -> Parsed<Option<Vec<Vec<Source>>>> {
        let bind = |name_of: &dyn Fn(usize) -> String| -> Parsed<Option<Vec<_>>> {
            let names = (0..parameters.len()).map(name_of);
            let named: Vec<String> = names.take_while(|name| self.has(name)).collect();
            let is_whole = |(name, parameter): (&String, &Parameter)| {
                let is_plain = parameter.ty.primitive().is_some() && self.last_row(name).is_none();
                is_plain || self.0.contains_key(&**name)
            };
            if named.iter().zip(parameters).all(is_whole) {
                return Ok(None);
            }
            let sources = named.iter().zip(parameters);
            let sources = sources.map(|(name, parameter)| self.sources(&parameter.ty, name));
            sources.collect::<Parsed<_>>().map(Some)
        };
        let by_name = bind(&|position| parameters[position].name.clone())
            .and_then(|found| found.map_or_else(|| bind(&unnamed), |found| Ok(Some(found))));
        match (by_name, parameters.first()) {
            (Ok(None), Some(first)) if first.ty.primitive().is_none() => {
                self.sources(&first.ty, "").map(|only| Some(vec![only]))
            }
            // A record may have a field with the parameter's own name.
            (Err(reason), Some(first)) if first.ty.primitive().is_none() => {
                let whole = self.sources(&first.ty, "");
                whole.map(|only| Some(vec![only])).map_err(|_| reason)
            }
            (by_name, _) => by_name,
        }
    }

    /// The sources of some of the first parameters, which are all arrays of scalars.
    fn of_arrays(&self, archive: &dyn Archive, request: &Request) -> Parsed<Vec<Vec<Source>>> {
        let (names, order) = (archive.names(), archive.order());
        let found = request.bind(names, order.as_deref().unwrap_or_default())?;
        let positions = (found.or(order)).ok_or_else(|| self.lacks(request.wanted[0].name))?;
        if positions.len() > request.wanted.len() {
            let wanted: Vec<&str> = request.wanted.iter().map(|wanted| wanted.name).collect();
            return Err(format!(
                "it has `{}`, where the parameters are `{}`",
                names.join("`, `"),
                wanted.join("`, `")
            ));
        }
        let source = |position| vec![Source::Whole(position)];
        Ok(positions.into_iter().map(source).collect())
    }
}

/// The leaves of each of the first parameters that the archive has values for. Any other arrays stay unread.
pub fn read_arguments(
    archive: &mut dyn Archive,
    parameters: &[Parameter],
    request: &Request,
) -> Parsed<Vec<Vec<Array>>> {
    let index = Index((archive.names().iter().map(String::as_str).zip(0..)).collect());
    let sources = match index.of_parts(parameters)? {
        Some(sources) => sources,
        None => index.of_arrays(archive, request)?,
    };
    let argument = |(sources, parameter): (&Vec<Source>, &Parameter)| {
        let leaves = sources.iter().zip(parameter.ty.leaves());
        leaves
            .map(|(source, leaf)| {
                read(
                    archive,
                    source,
                    leaf.element,
                    leaf.sizes.len(),
                    request.lossy,
                )
            })
            .collect()
    };
    sources.iter().zip(parameters).map(argument).collect()
}

fn read(
    archive: &mut dyn Archive,
    source: &Source,
    element: ScalarType,
    rank: usize,
    lossy: bool,
) -> Parsed<Array> {
    let rows = match source {
        Source::Rows(rows) => rows,
        &Source::Whole(position) => {
            let array = read_member(archive, position, Some(element), lossy)?;
            return match array.shape().len() == rank {
                true => Ok(array),
                false => Err(format!(
                    "`{}` is {}, where {} is wanted",
                    archive.names()[position],
                    array.type_name(),
                    ValueType::array(element, rank)
                )),
            };
        }
    };
    let (mut shape, mut bytes) = (vec![rows.len()], Vec::new());
    for (number, row) in rows.iter().enumerate() {
        let array = read(archive, row, element, rank - 1, lossy)?;
        if number == 0 {
            shape.extend(array.shape());
        } else if array.shape() != &shape[1..] {
            let [first, own] = [&rows[0], row].map(|source| &archive.names()[source.first()]);
            return Err(format!(
                "the rows of an array have one shape, but that of `{first}` is {:?} and that of `{own}` is {:?}",
                &shape[1..],
                array.shape()
            ));
        }
        bytes.extend_from_slice(array.bytes());
    }
    Array::new(element, shape, bytes).ok_or_else(|| "an array is too large to hold".into())
}

impl Source {
    fn first(&self) -> usize {
        match self {
            Self::Whole(position) => *position,
            Self::Rows(rows) => rows[0].first(),
        }
    }
}

pub fn read_member(
    archive: &mut dyn Archive,
    position: usize,
    wanted: Option<ScalarType>,
    lossy: bool,
) -> Parsed<Array> {
    let array = archive.read(position, wanted, lossy);
    array.map_err(|reason| format!("in `{}`, {reason}", archive.names()[position]))
}
