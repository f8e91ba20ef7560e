//! Reads a type from parsed JSON, as serde_json would, in a quarter of the code.
//!
//! For each struct, serde derives one reader of fields in order and a far larger one of fields by name. This looks the
//! names up itself and calls only the first, so the second is never linked. That is a sixth of the npm package.

use serde::de::value::U32Deserializer;
use serde::de::{self, DeserializeSeed, Visitor};
use serde_json::Value;

/// Has the name of the innermost field that is missing, or has the wrong form.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("`{}` is not as the format says", .0.unwrap_or("the whole"))]
pub struct Misfit(Option<&'static str>);

/// The derived code describes what it expected at every field. Inlining these lets all that go.
impl de::Error for Misfit {
    #[inline(always)]
    fn custom<T>(_: T) -> Self {
        Self(None)
    }

    #[inline(always)]
    fn invalid_length(_: usize, _: &dyn de::Expected) -> Self {
        Self(None)
    }

    #[inline(always)]
    fn invalid_value(_: de::Unexpected, _: &dyn de::Expected) -> Self {
        Self(None)
    }
}

type Read<T> = Result<T, Misfit>;

#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a Value);

/// An array's items, or an object's fields in the order of their names.
struct Items<'a> {
    json: &'a Value,
    names: &'static [&'static str],
    taken: usize,
}

impl<'a> Items<'a> {
    fn next(&mut self) -> Option<Json<'a>> {
        let position = self.taken;
        self.taken += 1;
        match self.json {
            Value::Array(items) => items.get(position).map(Json),
            other => other.get(self.names.get(position)?).map(Json),
        }
    }

    fn blame(&self, Misfit(inner): Misfit) -> Misfit {
        Misfit(inner.or(self.names.get(self.taken.wrapping_sub(1)).copied()))
    }

    fn visit<V: Visitor<'a>>(mut self, visitor: V) -> Read<V::Value> {
        visitor
            .visit_seq(&mut self)
            .map_err(|misfit| self.blame(misfit))
    }
}

impl<'a> de::SeqAccess<'a> for &mut Items<'a> {
    type Error = Misfit;

    /// A field that is missing takes its default, if it has one.
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.next().map(|item| seed.deserialize(item)).transpose()
    }
}

/// The position of an enum's variant, and its contents.
struct Variant<'a>(u32, Json<'a>);

impl<'a> Json<'a> {
    fn items(self, length: Option<usize>) -> Read<Items<'a>> {
        let found = self.0.as_array().map(Vec::len);
        let items = self.fields(&[]);
        (found.is_some() && length.or(found) == found)
            .then_some(items)
            .ok_or(Misfit(None))
    }

    fn fields(self, names: &'static [&'static str]) -> Items<'a> {
        Items {
            json: self.0,
            names,
            taken: 0,
        }
    }

    fn variant(self, names: &[&str]) -> Option<Variant<'a>> {
        let (name, contents) = match self.0 {
            Value::String(name) => (name, &Value::Null),
            Value::Object(fields) if fields.len() == 1 => fields.iter().next()?,
            _ => return None,
        };
        let position = names.iter().position(|own| own == name)?;
        Some(Variant(position as u32, Json(contents)))
    }
}

/// Each row has methods of a deserializer, how they look at the JSON, and what they tell the visitor.
macro_rules! plain {
    ($($($method:ident)* => $look:ident $visit:ident;)*) => {$($(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
            visitor.$visit(self.0.$look().ok_or(Misfit(None))?)
        }
    )*)*};
}

impl<'a> de::Deserializer<'a> for Json<'a> {
    type Error = Misfit;

    plain! {
        deserialize_bool => as_bool visit_bool;
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => as_u64 visit_u64;
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => as_i64 visit_i64;
        deserialize_f32 deserialize_f64 => as_f64 visit_f64;
        deserialize_char deserialize_str deserialize_string => as_str visit_str;
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.0 {
            Value::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        self.items(None)?.visit(visitor)
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, length: usize, visitor: V) -> Read<V::Value> {
        self.items(Some(length))?.visit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Read<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.0.as_object().ok_or(Misfit(None))?;
        self.fields(names).visit(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        visitor.visit_enum(self.variant(names).ok_or(Misfit(None))?)
    }

    /// A plan has none of the other forms.
    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Read<V::Value> {
        Err(Misfit(None))
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bytes byte_buf unit unit_struct tuple_struct map identifier ignored_any
    }
}

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = Misfit;
    type Variant = Json<'a>;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Read<(S::Value, Json<'a>)> {
        Ok((seed.deserialize(U32Deserializer::new(self.0))?, self.1))
    }
}

impl<'a> de::VariantAccess<'a> for Json<'a> {
    type Error = Misfit;

    fn unit_variant(self) -> Read<()> {
        self.0.as_null().ok_or(Misfit(None))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Read<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, length: usize, visitor: V) -> Read<V::Value> {
        de::Deserializer::deserialize_tuple(self, length, visitor)
    }

    fn struct_variant<V: Visitor<'a>>(
        self,
        names: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        de::Deserializer::deserialize_struct(self, "", names, visitor)
    }
}
