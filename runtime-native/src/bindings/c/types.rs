//! The functions of each type. Each method writes some, and gives their part of the manifest.

use super::names::escaped;
use super::writer::{Writer, addresses};
use arrc_interface::{Form, TypeId};
use serde_json::{Value, json};

/// The parameters for a shape or for indices, and the array of them.
fn numbers(prefix: &str, rank: usize) -> (Vec<String>, String) {
    let names = (0..rank).map(|dimension| format!("{prefix}{dimension}"));
    let parameters = names.clone().map(|name| format!("int64_t {name}"));
    (parameters.collect(), addresses("const int64_t", names))
}

/// Joins two objects.
fn merged(mut first: Value, second: Value) -> Value {
    if let (Some(first), Value::Object(second)) = (first.as_object_mut(), second) {
        first.extend(second);
    }
    first
}

impl Writer<'_> {
    pub fn declare_type(&mut self, id: TypeId) -> Value {
        let ty = &self.interface[id];
        self.section(&ty.name);
        let (own, stem) = (self.ty(id), self.stems[&id].clone());
        let body = "(void)ctx;\n  arrc_free(obj);\n  return FUTHARK_SUCCESS;".into();
        let free = self.function("int ", format!("free_{stem}"), [format!("{own}obj")], body);
        let free = json!({ "free": free });
        if let Form::Array { rank, element, .. } = ty.form
            && !ty.is_opaque()
        {
            let operations = merged(
                self.primitive_array(id, element),
                self.any_array(id, element),
            );
            return json!({
                "kind": "array",
                "ctype": own,
                "rank": rank,
                "elemtype": self.interface[element].name,
                "ops": merged(free, operations),
            });
        }
        let common = json!({"kind": "opaque", "ctype": own, "ops": merged(free, self.stored(id))});
        let particular = match &ty.form {
            Form::Record(_) => json!({ "record": self.record(id, "new") }),
            Form::Sum(variants) => json!({ "sum": self.sum(id, variants) }),
            Form::Array {
                element, fields, ..
            } => {
                let array = merged(
                    self.opaque_array(id, *element),
                    self.any_array(id, *element),
                );
                match fields.is_empty() {
                    true => json!({ "opaque_array": array }),
                    false => json!({ "record_array": merged(array, self.record(id, "zip")) }),
                }
            }
            Form::Scalar(_) | Form::Abstract => json!({}),
        };
        merged(common, particular)
    }

    fn any_array(&mut self, id: TypeId, element: TypeId) -> Value {
        let (own, stem, number) = (self.ty(id), self.stems[&id].clone(), id.0);
        let (indices, list) = numbers("i", self.interface[id].rank());
        let (array, out) = (format!("{own}arr"), format!("{}*out", self.ty(element)));
        let index = self.function(
            "int ",
            format!("index_{stem}"),
            [out, array.clone()].into_iter().chain(indices),
            format!("return arrc_index(ctx, {number}, out, arr, {list});"),
        );
        let body = "(void)ctx;\n  return arrc_shape(arr);".into();
        let shape = self.function("const int64_t *", format!("shape_{stem}"), [array], body);
        json!({"index": index, "shape": shape})
    }

    fn primitive_array(&mut self, id: TypeId, element: TypeId) -> Value {
        let (own, stem, number) = (self.ty(id), self.stems[&id].clone(), id.0);
        let (element, (extents, shape)) =
            (self.ty(element), numbers("dim", self.interface[id].rank()));
        let mut create = |name: &str, data: String, routine: &str| {
            self.function(
                &own,
                format!("{name}_{stem}"),
                [data].into_iter().chain(extents.clone()),
                format!("return arrc_array_{routine}(ctx, {number}, {shape}, data);"),
            )
        };
        let new = create("new", format!("const {element}*data"), "new");
        let new_raw = create("new_raw", "void *data".into(), "borrow");
        let values = self.function(
            "int ",
            format!("values_{stem}"),
            [format!("{own}arr"), format!("{element}*data")],
            format!("return arrc_array_values(ctx, {number}, arr, data);"),
        );
        let values_raw = self.function(
            "unsigned char *",
            format!("values_raw_{stem}"),
            [format!("{own}arr")],
            format!("return arrc_array_expose(ctx, {number}, arr);"),
        );
        json!({"new": new, "new_raw": new_raw, "values": values, "values_raw": values_raw})
    }

    fn opaque_array(&mut self, id: TypeId, element: TypeId) -> Value {
        let (own, stem, number) = (self.ty(id), self.stems[&id].clone(), id.0);
        let (rank, part) = (self.interface[id].rank(), self.ty(element));
        let [(extents, shape), (indices, list)] = ["dim", "i"].map(|prefix| numbers(prefix, rank));
        let new = self.function(
            "int ",
            format!("new_{stem}"),
            [format!("{own}*out"), format!("{part}*elems")]
                .into_iter()
                .chain(extents),
            format!("return arrc_stack(ctx, {number}, out, elems, {shape});"),
        );
        let set = self.function(
            "int ",
            format!("set_{stem}"),
            [format!("{own}arr"), format!("{part}elem")]
                .into_iter()
                .chain(indices),
            format!("return arrc_set(ctx, {number}, arr, elem, {list});"),
        );
        json!({"rank": rank, "elemtype": self.interface[element].name, "new": new, "set": set})
    }

    fn stored(&mut self, id: TypeId) -> Value {
        let (own, stem, number) = (self.ty(id), self.stems[&id].clone(), id.0);
        let store = self.function(
            "int ",
            format!("store_{stem}"),
            [
                format!("const {own}obj"),
                "void **p".into(),
                "size_t *n".into(),
            ],
            format!("return arrc_store(ctx, {number}, obj, p, n);"),
        );
        let restore = self.function(
            &own,
            format!("restore_{stem}"),
            ["const void *p".into()],
            format!("return arrc_restore(ctx, {number}, p);"),
        );
        json!({"store": store, "restore": restore})
    }

    /// The parameters `PREFIX0`, `PREFIX1` and so on that take values, and the array of their addresses.
    pub fn inputs(&self, prefix: &str, types: &[TypeId]) -> (Vec<String>, String) {
        let names = (0..types.len()).map(|position| format!("{prefix}{position}"));
        let parameters = types.iter().zip(names.clone());
        let parameters = parameters.map(|(ty, name)| format!("const {}{name}", self.ty(*ty)));
        let list = addresses("const void *const", names.map(|name| format!("&{name}")));
        (parameters.collect(), list)
    }

    /// As [`Self::inputs`], for parameters that receive values.
    pub fn outputs(&self, prefix: &str, types: &[TypeId]) -> (Vec<String>, String) {
        let names = (0..types.len()).map(|position| format!("{prefix}{position}"));
        let parameters = types.iter().zip(names.clone());
        let parameters = parameters.map(|(ty, name)| format!("{}*{name}", self.ty(*ty)));
        (parameters.collect(), addresses("void *const", names))
    }

    /// Also of an array of records, which is made by another verb.
    fn record(&mut self, id: TypeId, verb: &str) -> Value {
        let (own, stem, number) = (self.ty(id), self.stems[&id].clone(), id.0);
        let fields = self.interface[id].fields();
        let types: Vec<TypeId> = fields.iter().map(|field| field.1).collect();
        let (mut parameters, list) = self.inputs("f", &types);
        for (parameter, (name, _)) in parameters.iter_mut().zip(fields) {
            *parameter += &format!(" /* {} */", escaped(name));
        }
        let create = self.function(
            "int ",
            format!("{verb}_{stem}"),
            [format!("{own}*out")].into_iter().chain(parameters),
            format!("return arrc_record(ctx, {number}, out, {list});"),
        );
        let field = |(position, (name, ty)): (usize, &(String, TypeId))| {
            let project = self.function(
                "int ",
                format!("project_{stem}_{}", escaped(name)),
                [format!("{}*out", self.ty(*ty)), format!("const {own}obj")],
                format!("return arrc_project(ctx, {number}, out, obj, {position});"),
            );
            json!({"name": name, "type": self.interface[*ty].name, "project": project})
        };
        json!({verb: create, "fields": fields.iter().enumerate().map(field).collect::<Value>()})
    }

    fn sum(&mut self, id: TypeId, variants: &[(String, Vec<TypeId>)]) -> Value {
        let (own, stem, number) = (self.ty(id), self.stems[&id].clone(), id.0);
        let variant = self.function(
            "int ",
            format!("variant_{stem}"),
            [format!("const {own}v")],
            format!("return arrc_variant(ctx, {number}, v);"),
        );
        let each = |(tag, (name, payload)): (usize, &(String, Vec<TypeId>))| {
            let (parameters, list) = self.inputs("v", payload);
            let construct = self.function(
                "int ",
                format!("new_{stem}_{}", escaped(name)),
                [format!("{own}*out")].into_iter().chain(parameters),
                format!("return arrc_construct(ctx, {number}, out, {list}, {tag});"),
            );
            let (parameters, list) = self.outputs("v", payload);
            let destruct = self.function(
                "int ",
                format!("destruct_{stem}_{}", escaped(name)),
                parameters.into_iter().chain([format!("const {own}obj")]),
                format!("return arrc_destruct(ctx, {number}, {list}, obj, {tag});"),
            );
            let payload: Vec<_> = payload.iter().map(|ty| &self.interface[*ty].name).collect();
            json!({"name": name, "construct": construct, "destruct": destruct, "payload": payload})
        };
        json!({"variant": variant, "variants": variants.iter().enumerate().map(each).collect::<Value>()})
    }
}
