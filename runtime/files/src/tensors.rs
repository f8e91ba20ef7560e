//! `.safetensors`: the length of a header, that header in JSON, and then each array's bytes.

use crate::archive::{Archive, unnamed};
use crate::binding::Parsed;
use crate::input::Seekable;
use crate::npy::{Stored, read_elements};
use arrc_values::{Array, ScalarType};
use safetensors::tensor::{Dtype, Metadata, TensorView};
use std::io::{Read, SeekFrom};

fn dtype(element: ScalarType) -> Dtype {
    match element {
        ScalarType::Bool => Dtype::BOOL,
        ScalarType::I8 => Dtype::I8,
        ScalarType::I16 => Dtype::I16,
        ScalarType::I32 => Dtype::I32,
        ScalarType::I64 => Dtype::I64,
        ScalarType::U8 => Dtype::U8,
        ScalarType::U16 => Dtype::U16,
        ScalarType::U32 => Dtype::U32,
        ScalarType::U64 => Dtype::U64,
        ScalarType::F16 => Dtype::F16,
        ScalarType::F32 => Dtype::F32,
        ScalarType::F64 => Dtype::F64,
    }
}

fn damaged(reason: impl std::fmt::Display) -> String {
    format!("it is not a whole .safetensors file ({reason})")
}

pub struct Tensors {
    input: Box<dyn Seekable>,
    header: Metadata,
    /// Where the arrays' bytes start.
    start: u64,
    names: Vec<String>,
}

impl Tensors {
    pub fn open(mut input: Box<dyn Seekable>) -> Parsed<Self> {
        let size = input.seek(SeekFrom::End(0)).map_err(damaged)?;
        let mut length = [0; 8];
        input.rewind().map_err(damaged)?;
        input.read_exact(&mut length).map_err(damaged)?;
        if length == *b"version " {
            return Err("it is only Git LFS's pointer to the file. Run `git lfs pull`".into());
        }
        let length = u64::from_le_bytes(length);
        let start = length.checked_add(8).filter(|start| *start <= size);
        let start = start.ok_or_else(|| damaged("its header runs past its end"))?;
        let header: Metadata =
            serde_json::from_reader(input.by_ref().take(length)).map_err(damaged)?;
        if header.data_len() as u64 != size - start {
            let (announced, found) = (header.data_len(), size - start);
            return Err(damaged(format!(
                "its header announces {announced} bytes, but {found} follow"
            )));
        }
        let mut names = header.offset_keys();
        names.sort();
        Ok(Self {
            input,
            header,
            start,
            names,
        })
    }
}

impl Archive for Tensors {
    fn names(&self) -> &[String] {
        &self.names
    }

    /// Writers sort the arrays, so only names such as `arr_0` tell an order.
    fn order(&self) -> Option<Vec<usize>> {
        match self.names.len() {
            0 => None,
            1 => Some(vec![0]),
            count => (0..count)
                .map(|number| self.names.binary_search(&unnamed(number)).ok())
                .collect(),
        }
    }

    fn read(&mut self, position: usize, wanted: Option<ScalarType>, lossy: bool) -> Parsed<Array> {
        let about = self.header.info(&self.names[position]);
        let about = about.ok_or_else(|| damaged("a name has no array"))?;
        let (first, end) = about.data_offsets;
        let place = SeekFrom::Start(self.start + first as u64);
        self.input.seek(place).map_err(damaged)?;
        let mut input = self.input.by_ref().take((end - first) as u64);
        let stored = |element| Stored::packed(element, about.shape.clone());
        if about.dtype == Dtype::BF16 {
            // A bf16 is the upper half of an f32.
            let mut halves = Vec::new();
            input.read_to_end(&mut halves).map_err(damaged)?;
            let pairs = halves.as_chunks().0.iter();
            let whole: Vec<u8> = pairs.flat_map(|&[low, high]| [0, 0, low, high]).collect();
            return read_elements(&whole[..], stored(ScalarType::F32), wanted, lossy);
        }
        let element = (ScalarType::ALL.into_iter()).find(|&own| dtype(own) == about.dtype);
        let element = element
            .ok_or_else(|| format!("Futhark has nothing like its element type, {}", about.dtype))?;
        read_elements(input, stored(element), wanted, lossy)
    }
}

pub fn write(arrays: &[(&str, &Array)]) -> Parsed<Vec<u8>> {
    const RESERVED: &str = "__metadata__";
    if arrays.iter().any(|(name, _)| *name == RESERVED) {
        return Err(format!(
            "this format keeps the name `{RESERVED}` for itself"
        ));
    }
    let views = arrays.iter().map(|&(name, array)| {
        TensorView::new(
            dtype(array.element()),
            array.shape().to_vec(),
            array.bytes(),
        )
        .map(|view| (name, view))
    });
    let views = views.collect::<Result<Vec<_>, _>>();
    views
        .and_then(|views| safetensors::serialize(views, None))
        .map_err(|error| error.to_string())
}
