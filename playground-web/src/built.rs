//! Calls a built plan on JavaScript's own values, for the npm package.
//!
//! | Futhark | JavaScript |
//! | --- | --- |
//! | `bool`; `i64`, `u64`; other scalars | `boolean`; `bigint`; `number` |
//! | a vector of scalars | a typed array |
//! | more dimensions | `{ shape, data }` |
//! | any other array, a tuple | an `Array` |
//! | a record; a sum | an object; `{ tag, payload }` |

use crate::gpu::{Gpu, thrown};
use arrc_runtime::{Plan, Processor, Program};
use arrc_values::{Array, Failure, FailureKind, Scalar, ScalarType, Tree, ValueType};
use js_sys::{Function, Object, Reflect, Uint8Array};
use std::sync::Arc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Built(Program);

/// A plan that has been read, and is yet to be loaded.
#[wasm_bindgen]
pub struct Stored(Arc<Plan>);

#[wasm_bindgen]
impl Stored {
    #[wasm_bindgen(constructor)]
    pub fn new(json: &str) -> Result<Stored, js_sys::Error> {
        let plan = Plan::from_json(json)
            .map_err(|error| thrown(Failure::new(FailureKind::Usage, error.to_string())))?;
        Ok(Self(plan.into()))
    }

    #[wasm_bindgen(getter, js_name = needsDevice)]
    pub fn needs_device(&self) -> bool {
        self.0.hardware.is_some()
    }

    #[wasm_bindgen(getter, js_name = canUseDevice)]
    pub fn can_use_device(&self) -> bool {
        self.needs_device()
            || self
                .0
                .placement
                .as_ref()
                .is_some_and(|own| own.device.is_some())
    }

    #[wasm_bindgen(js_name = withDevice)]
    pub fn with_device(&self, gpu: &Gpu) -> Result<Built, js_sys::Error> {
        Program::new(&gpu.0, self.0.clone())
            .map(Built)
            .map_err(thrown)
    }

    #[wasm_bindgen(js_name = onProcessor)]
    pub fn on_processor(&self) -> Result<Built, js_sys::Error> {
        Program::on_processor(self.0.clone(), Processor::default(), None)
            .map(Built)
            .map_err(thrown)
    }
}

#[wasm_bindgen]
impl Built {
    /// Why the device failed, if the processor has had to finish a call for it.
    #[wasm_bindgen(js_name = takeSetback)]
    pub fn take_setback(&mut self) -> Option<String> {
        self.0.take_setback().map(|failure| failure.message)
    }

    pub async fn call(
        &mut self,
        entry: &str,
        values: Vec<JsValue>,
    ) -> Result<JsValue, js_sys::Error> {
        let signature = self.0.signature(entry).map_err(thrown)?.clone();
        let misuse = |message: String| thrown(Failure::new(FailureKind::Usage, message));
        let trees = signature.parameters.iter().zip(&values).enumerate().map(
            |(position, (parameter, value))| {
                let misfit = || {
                    misuse(format!(
                        "The value of {} is not a {}.",
                        signature.describe_parameter(position),
                        parameter.ty
                    ))
                };
                to_tree(&parameter.ty, value).ok_or_else(misfit)
            },
        );
        if values.len() != signature.parameters.len() {
            return Err(misuse(format!(
                "`{entry}` takes {} arguments, not {}.",
                signature.parameters.len(),
                values.len()
            )));
        }
        let result = self
            .0
            .run_trees(entry, trees.collect::<Result<_, _>>()?)
            .await
            .map_err(thrown)?;
        Ok(from_tree(&signature.result, result).unwrap_or_default())
    }
}

fn field(object: &JsValue, name: &str) -> Option<JsValue> {
    Reflect::get(object, &name.into()).ok()
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, JsValue)>) -> Option<JsValue> {
    let object = Object::new();
    fields
        .into_iter()
        .all(|(name, value)| Reflect::set(&object, &name.into(), &value).is_ok())
        .then(|| object.into())
}

fn constructor(element: ScalarType) -> Option<Function> {
    field(&js_sys::global(), element.typed_array())?
        .dyn_into()
        .ok()
}

fn to_scalar(element: ScalarType, value: &JsValue) -> Option<Scalar> {
    let whole = match (element, value.as_f64()) {
        (ScalarType::Bool, _) => return value.as_bool().map(Scalar::from),
        (_, Some(number)) if element.is_float() => return Some(Scalar::from_f64(element, number)),
        (_, Some(number)) => (number.fract() == 0.0).then_some(number as i128)?,
        _ => i128::try_from(value.clone()).ok()?,
    };
    Some(Scalar::from_bits(element, whole as u64)).filter(|scalar| scalar.integer() == Some(whole))
}

fn to_tree(ty: &ValueType, value: &JsValue) -> Option<Tree> {
    let items = |value: &JsValue| value.dyn_ref::<js_sys::Array>().map(js_sys::Array::to_vec);
    let each = |types: Vec<&ValueType>, value: &JsValue| {
        let values = items(value).filter(|values| values.len() == types.len())?;
        types
            .into_iter()
            .zip(&values)
            .map(|(ty, value)| to_tree(ty, value))
            .collect::<Option<Vec<_>>>()
    };
    Some(
        match (ty.representation(), ty.primitive(), ty.components()) {
            (_, Some((element, 0)), _) => to_scalar(element, value)?.into(),
            (_, Some((element, rank)), _) => {
                let data = if rank == 1 {
                    value.clone()
                } else {
                    field(value, "data")?
                };
                (field(&data, "constructor")? == JsValue::from(constructor(element)?))
                    .then_some(())?;
                let extents = if rank == 1 {
                    vec![field(&data, "length")?]
                } else {
                    items(&field(value, "shape")?)?
                };
                let shape = extents
                    .iter()
                    .map(|extent| Some(to_scalar(ScalarType::U32, extent)?.bits() as usize));
                let [start, length] =
                    ["byteOffset", "byteLength"].map(|name| field(&data, name)?.as_f64());
                let bytes = Uint8Array::new_with_byte_offset_and_length(
                    &field(&data, "buffer")?,
                    start? as u32,
                    length? as u32,
                );
                Array::new(element, shape.collect::<Option<_>>()?, bytes.to_vec())
                    .filter(|array| array.shape().len() == rank)?
                    .into()
            }
            (_, _, Some(components)) => Tree::Fields(each(components, value)?),
            (ValueType::Array(_, row), ..) => Tree::Rows(
                items(value)?
                    .iter()
                    .map(|value| to_tree(row, value))
                    .collect::<Option<_>>()?,
            ),
            (ValueType::Record(fields), ..) => Tree::Fields(
                fields
                    .iter()
                    .map(|(name, ty)| to_tree(ty, &field(value, name)?))
                    .collect::<Option<_>>()?,
            ),
            (ValueType::Sum(constructors), ..) => {
                let name = field(value, "tag")?.as_string()?;
                let tag = constructors.iter().position(|(own, _)| *own == name)?;
                Tree::Constructor(
                    tag,
                    each(
                        constructors[tag].1.iter().collect(),
                        &field(value, "payload")?,
                    )?,
                )
            }
            _ => return None,
        },
    )
}

fn from_array(array: &Array) -> Option<JsValue> {
    if let Some(scalar) = array.as_scalar() {
        return Some(match scalar.ty() {
            ScalarType::Bool => (scalar.bits() != 0).into(),
            ScalarType::I64 | ScalarType::U64 => scalar.integer()?.into(),
            _ => scalar
                .float()
                .or(scalar.integer().map(|whole| whole as f64))?
                .into(),
        });
    }
    let buffer = js_sys::Array::of1(&Uint8Array::from(array.bytes()).buffer());
    let data = Reflect::construct(&constructor(array.element())?, &buffer).ok()?;
    let shape: js_sys::Array = array
        .shape()
        .iter()
        .map(|&extent| JsValue::from(extent))
        .collect();
    if shape.length() == 1 {
        Some(data)
    } else {
        object([("shape", shape.into()), ("data", data)])
    }
}

fn from_tree(ty: &ValueType, tree: Tree) -> Option<JsValue> {
    let each = |types: &mut dyn Iterator<Item = &ValueType>, tree: Tree| {
        types
            .zip(tree.into_children())
            .map(|(ty, tree)| from_tree(ty, tree))
            .collect::<Option<js_sys::Array>>()
    };
    match (ty.representation(), ty.components()) {
        _ if ty.primitive().is_some() => from_array(tree.array()?),
        (_, Some(components)) => each(&mut components.into_iter(), tree).map(JsValue::from),
        (ValueType::Array(_, row), _) => {
            each(&mut std::iter::repeat(&**row), tree).map(JsValue::from)
        }
        (ValueType::Record(fields), _) => object(
            fields
                .iter()
                .map(|(name, _)| name.as_str())
                .zip(each(&mut fields.iter().map(|(_, ty)| ty), tree)?),
        ),
        (ValueType::Sum(constructors), _) => {
            let (name, payload) = constructors.get(tree.tag()?)?;
            object([
                ("tag", name.into()),
                ("payload", each(&mut payload.iter(), tree)?.into()),
            ])
        }
        _ => None,
    }
}
