//! Arguments from files and from text, and results to files. The readers and writers are the command line's.

use super::project::Project;
use arrc_files::Reading;
use arrc_values::format::{ReadError, Reader, Style};
use arrc_values::{Array, Parameter, ScalarType, Signature, Size};
use serde_json::{Map, Value, json};
use std::ops::Range;
use wasm_bindgen::prelude::*;

/// Some parameters, and their leaves.
type Given = (Range<usize>, Vec<Array>);

/// A file that gives values to some parameters.
#[wasm_bindgen]
pub struct Attached {
    name: String,
    bytes: Vec<u8>,
    /// Those that it may give values to.
    offered: Range<usize>,
    lossy: bool,
}

#[wasm_bindgen]
impl Attached {
    #[wasm_bindgen(constructor)]
    pub fn new(name: String, bytes: Vec<u8>, first: usize, end: usize, lossy: bool) -> Attached {
        Self {
            name,
            bytes,
            offered: first..end,
            lossy,
        }
    }
}

/// One flat array, as little-endian bytes.
#[wasm_bindgen]
pub struct Leaf(pub(crate) Array);

#[wasm_bindgen]
impl Leaf {
    #[wasm_bindgen(constructor)]
    pub fn new(element: &str, shape: Vec<usize>, bytes: Vec<u8>) -> Result<Leaf, String> {
        let array =
            ScalarType::from_name(element).and_then(|element| Array::new(element, shape, bytes));
        array
            .map(Self)
            .ok_or_else(|| "The bytes do not fill the shape.".into())
    }

    #[wasm_bindgen(getter)]
    pub fn element(&self) -> String {
        self.0.element().to_string()
    }

    #[wasm_bindgen(getter)]
    pub fn shape(&self) -> Vec<usize> {
        self.0.shape().to_vec()
    }

    #[wasm_bindgen(getter)]
    pub fn bytes(&self) -> js_sys::Uint8Array {
        self.0.bytes().into()
    }
}

fn taking(signature: &Signature, parameters: &[Parameter]) -> Signature {
    Signature::new(parameters.to_vec(), signature.result.clone())
}

impl Attached {
    /// The parameters that it does give values to, and their leaves.
    fn read(&self, whole: &Signature) -> Result<Given, ReadError> {
        let missing = || {
            ReadError(format!(
                "The entry point has no parameter for {}.",
                self.name
            ))
        };
        let offered = taking(
            whole,
            whole
                .parameters
                .get(self.offered.clone())
                .ok_or_else(missing)?,
        );
        let reading = Reading {
            most_arguments: usize::MAX,
            is_last: self.offered.len() == 1,
            lossy: self.lossy,
        };
        let read = |reader: &mut Reader| {
            arrc_files::read_into(
                reader,
                &offered,
                &self.name,
                self.bytes.clone().into(),
                reading,
            )
        };
        let mut reader = Reader::for_arguments(&offered);
        read(&mut reader)?;
        let count = reader.count().max(1);
        let given = taking(whole, &offered.parameters[..count]);
        // A reader gives up its values only once it has all that it wants.
        if count < offered.parameters.len() {
            reader = Reader::for_arguments(&given);
            read(&mut reader)?;
        }
        Ok((
            self.offered.start..self.offered.start + count,
            reader.finish()?,
        ))
    }
}

/// The leaves that a text gives to each of the parameters at these positions.
fn typed(whole: &Signature, positions: &[usize], text: &str) -> Result<Vec<Given>, ReadError> {
    let parameters: Vec<Parameter> = positions
        .iter()
        .map(|position| whole.parameters[*position].clone())
        .collect();
    let signature = taking(whole, &parameters);
    let mut reader = Reader::for_arguments(&signature);
    reader.feed_with_random(text.as_bytes())?;
    let mut leaves = reader.finish()?.into_iter();
    let share = |(position, parameter): (&usize, Parameter)| {
        (
            *position..position + 1,
            leaves.by_ref().take(parameter.ty.leaves().len()).collect(),
        )
    };
    Ok(positions.iter().zip(parameters).map(share).collect())
}

/// The text gives, in order, the arguments that no file does. Or it gives them all, and the files take their places.
pub fn gather(
    signature: &Signature,
    text: &str,
    files: &[Attached],
) -> Result<Vec<Array>, ReadError> {
    let mut given = files
        .iter()
        .map(|file| file.read(signature))
        .collect::<Result<Vec<_>, _>>()?;
    let all: Vec<usize> = (0..signature.parameters.len()).collect();
    let is_typed = |position: &usize| !given.iter().any(|(covered, _)| covered.contains(position));
    let others: Vec<usize> = all.iter().copied().filter(is_typed).collect();
    let values = match typed(signature, &others, text) {
        Err(error) if others != all => typed(signature, &all, text).map_err(|_| error),
        outcome => outcome,
    };
    given.extend(
        values?
            .into_iter()
            .filter(|(own, _)| others.contains(&own.start)),
    );
    given.sort_by_key(|(covered, _)| covered.start);
    Ok(given.into_iter().flat_map(|(_, leaves)| leaves).collect())
}

/// How many arguments a file gives, their types, and the sizes that they settle. An error is a sentence.
#[wasm_bindgen(js_name = examineFile)]
pub fn examine_file(project: &Project, entry: &str, file: Attached) -> Result<String, String> {
    let signature = project.signature(entry)?;
    let (covered, leaves) = file.read(&signature).map_err(|error| error.0)?;
    let declared = taking(&signature, &signature.parameters[covered.clone()]).parameter_leaves();
    let extents = declared
        .iter()
        .zip(&leaves)
        .flat_map(|(leaf, array)| leaf.sizes.iter().zip(array.shape()));
    let sizes = extents.filter_map(|(size, extent)| match size {
        Size::Named(name) => Some((name.clone(), Value::from(*extent))),
        Size::Any | Size::Constant(_) => None,
    });
    let types: Vec<String> = leaves.iter().map(Array::type_name).collect();
    Ok(
        json!({ "count": covered.len(), "types": types, "sizes": sizes.collect::<Map<_, _>>() })
            .to_string(),
    )
}

/// The contents of a file of this name, from the leaves of all results or of `only` one. An error is a sentence.
#[wasm_bindgen(js_name = writeFile)]
pub fn write_file(
    project: &Project,
    entry: &str,
    name: &str,
    leaves: Vec<Leaf>,
    only: Option<usize>,
    lossy: bool,
) -> Result<Vec<u8>, String> {
    let mut signature = project.signature(entry)?;
    if let Some(one) = only.and_then(|position| signature.results().get(position).copied()) {
        signature.result = one.clone();
    }
    let arrays: Vec<Array> = leaves.into_iter().map(|leaf| leaf.0).collect();
    arrc_files::write(name, &signature, &arrays, Style::Text, lossy)
        .map_err(|reason| format!("Cannot write {name}: {reason}."))
}
