//! The command line's readers and writers of data files. They are a module of their own, which the page loads when
//! it first needs one. A signature is the compiler's JSON, and an error is a sentence.

use crate::leaf::Leaf;
use arrc_files::Reading;
use arrc_values::format::{Reader, Style};
use arrc_values::{Array, Signature, Size};
use serde_json::{Map, Value, json};
use wasm_bindgen::prelude::*;

/// What a file has for the first parameters of a signature.
#[wasm_bindgen]
pub struct Contents {
    given: Signature,
    leaves: Vec<Array>,
}

fn parse(signature: &str) -> Result<Signature, String> {
    serde_json::from_str(signature).map_err(|error| error.to_string())
}

#[wasm_bindgen]
impl Contents {
    #[wasm_bindgen(constructor)]
    pub fn new(
        signature: &str,
        name: &str,
        bytes: Vec<u8>,
        lossy: bool,
    ) -> Result<Contents, String> {
        let offered = parse(signature)?;
        let reading = Reading {
            most_arguments: usize::MAX,
            is_last: offered.parameters.len() == 1,
            lossy,
        };
        let read = |reader: &mut Reader, bytes: Vec<u8>| {
            arrc_files::read_into(reader, &offered, name, bytes.into(), reading)
                .map_err(|error| error.0)
        };
        let (mut reader, mut given) = (Reader::for_arguments(&offered), offered.clone());
        read(&mut reader, bytes.clone())?;
        given.parameters.truncate(reader.count().max(1));
        // A reader gives up its values only once it has all that it wants.
        if given.parameters.len() < offered.parameters.len() {
            reader = Reader::for_arguments(&given);
            read(&mut reader, bytes)?;
        }
        let leaves = reader.finish().map_err(|error| error.0)?;
        Ok(Self { given, leaves })
    }

    /// How many arguments it gives, their types, and the sizes that they settle.
    pub fn describe(&self) -> String {
        let declared = self.given.parameter_leaves();
        let extents = (declared.iter().zip(&self.leaves))
            .flat_map(|(leaf, array)| leaf.sizes.iter().zip(array.shape()));
        let sizes = extents.filter_map(|(size, extent)| match size {
            Size::Named(name) => Some((name.clone(), Value::from(*extent))),
            Size::Any | Size::Constant(_) => None,
        });
        let types: Vec<String> = self.leaves.iter().map(Array::type_name).collect();
        let count = self.given.parameters.len();
        json!({ "count": count, "types": types, "sizes": sizes.collect::<Map<_, _>>() }).to_string()
    }

    #[wasm_bindgen(js_name = intoLeaves)]
    pub fn into_leaves(self) -> Vec<Leaf> {
        self.leaves.into_iter().map(Leaf).collect()
    }
}

/// The contents of a file of this name, from the leaves of all results or of `only` one.
#[wasm_bindgen]
pub fn write(
    signature: &str,
    name: &str,
    leaves: Vec<Leaf>,
    only: Option<usize>,
    lossy: bool,
) -> Result<Vec<u8>, String> {
    let mut signature = parse(signature)?;
    if let Some(one) = only.and_then(|position| signature.results().get(position).copied()) {
        signature.result = one.clone();
    }
    let arrays: Vec<Array> = leaves.into_iter().map(|leaf| leaf.0).collect();
    arrc_files::write(name, &signature, &arrays, Style::Text, lossy)
        .map_err(|reason| format!("Cannot write {name}: {reason}."))
}
