//! A value with its type, and how records and sums are put together and taken apart. None of that copies an array.

use crate::types::{Form, Interface, TypeId};
use arrc_runtime::Value;
use arrc_values::{Failure, FailureKind, Scalar, ValueType};
use smallvec::SmallVec;

pub type Fallible<T = ()> = Result<T, Failure>;

#[derive(Clone)]
pub struct Object {
    pub ty: TypeId,
    /// As [`arrc_values::Signature`] lays them out.
    pub leaves: SmallVec<[Value; 1]>,
}

pub fn misuse(message: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Usage, message)
}

impl Interface {
    /// The object whose leaves come next.
    #[inline]
    pub fn take(&self, ty: TypeId, mut leaves: impl Iterator<Item = Value>) -> Object {
        let leaves = match self[ty].leaves.len() {
            1 if let Some(only) = leaves.next() => [only].into(),
            count => leaves.take(count).collect(),
        };
        Object { ty, leaves }
    }

    /// Fails unless the object can stand for a value of the type.
    #[inline]
    pub fn expect(&self, object: &Object, wanted: TypeId) -> Fallible {
        let (own, wanted) = (self.types.get(object.ty.0), &self[wanted]);
        match own {
            Some(own) if own.class == wanted.class => Ok(()),
            _ => Err(misuse(format!(
                "Expected a value of type {}, but got one of {}.",
                wanted.name,
                own.map_or("another program".into(), |own| format!("type {}", own.name))
            ))),
        }
    }

    /// The leaves of objects that must have these types.
    fn joined(
        &self,
        parts: &[Object],
        types: impl ExactSizeIterator<Item = TypeId>,
    ) -> Fallible<SmallVec<[Value; 1]>> {
        if parts.len() != types.len() {
            let (wanted, given) = (types.len(), parts.len());
            return Err(misuse(format!(
                "Expected {wanted} values, but got {given}."
            )));
        }
        (parts.iter().zip(types)).try_for_each(|(part, ty)| self.expect(part, ty))?;
        Ok(parts.iter().flat_map(|part| part.leaves.clone()).collect())
    }

    /// Those of a record, or of an array of records.
    pub fn fields(&self, ty: TypeId) -> Fallible<&[(String, TypeId)]> {
        match &self[ty].form {
            Form::Record(fields) => Ok(fields),
            Form::Array { fields, .. } if !fields.is_empty() => Ok(fields),
            _ => Err(misuse(format!("{} is not a record.", self[ty].name))),
        }
    }

    /// A record from its fields, or an array of records from arrays of one shape.
    pub fn record(&self, ty: TypeId, parts: &[Object]) -> Fallible<Object> {
        let mut leaves = self.joined(parts, self.fields(ty)?.iter().map(|field| field.1))?;
        let outer = |leaf: &Value| leaf.extents().take(self[ty].rank()).collect::<Vec<_>>();
        if let Some(other) = leaves.iter().find(|leaf| outer(leaf) != outer(&leaves[0])) {
            let (first, other) = (outer(&leaves[0]), outer(other));
            let message = format!("Cannot zip arrays of the shapes {first:?} and {other:?}.");
            return Err(Failure::new(FailureKind::Program, message));
        }
        if leaves.is_empty() {
            leaves.push(Scalar::from(false).into());
        }
        Ok(Object { ty, leaves })
    }

    /// The field at this position, of an object that can stand for the type.
    pub fn project(&self, ty: TypeId, record: &Object, position: usize) -> Fallible<Object> {
        self.expect(record, ty)?;
        let fields = self.fields(ty)?;
        let (_, own) = fields
            .get(position)
            .ok_or_else(|| misuse("There is no such field."))?;
        let earlier = fields[..position]
            .iter()
            .map(|(_, ty)| self[*ty].leaves.len());
        Ok(self.take(*own, record.leaves[earlier.sum()..].iter().cloned()))
    }

    pub fn variants(&self, ty: TypeId) -> Fallible<&[(String, Vec<TypeId>)]> {
        match &self[ty].form {
            Form::Sum(variants) => Ok(variants),
            _ => Err(misuse(format!("{} is not a sum.", self[ty].name))),
        }
    }

    /// The other variants' arrays are empty, until a call [gives them sizes](Self::size_blanks).
    pub fn construct(&self, ty: TypeId, variant: usize, payload: &[Object]) -> Fallible<Object> {
        let mut leaves = SmallVec::new();
        leaves.push(Scalar::from_bits(ValueType::TAG, variant as u64).into());
        for (tag, (_, types)) in self.variants(ty)?.iter().enumerate() {
            if tag == variant {
                leaves.extend(self.joined(payload, types.iter().copied())?);
                continue;
            }
            for &(element, rank) in types.iter().flat_map(|ty| &self[*ty].leaves) {
                leaves.push(Value::zeros(element, &vec![0; rank])?);
            }
        }
        Ok(Object { ty, leaves })
    }

    /// The position of a sum's variant.
    pub fn variant(&self, sum: &Object) -> Fallible<usize> {
        let count = self.variants(sum.ty)?.len();
        let tag = sum.leaves.first().and_then(Value::as_scalar);
        let tag = tag.map(|tag| tag.bits() as usize);
        tag.filter(|tag| *tag < count)
            .ok_or_else(|| misuse("The sum's tag is damaged."))
    }

    /// The payload of an object that can stand for the type, and is of this variant.
    pub fn destruct(&self, ty: TypeId, sum: &Object, variant: usize) -> Fallible<Vec<Object>> {
        self.expect(sum, ty)?;
        let (variants, own) = (self.variants(ty)?, self.variant(sum)?);
        if own != variant {
            let (own, wanted) = (&variants[own].0, &variants[variant].0);
            return Err(misuse(format!("The value is a #{own}, not a #{wanted}.")));
        }
        let earlier = variants[..own].iter().flat_map(|(_, payload)| payload);
        let skipped: usize = earlier.map(|ty| self[*ty].leaves.len()).sum();
        let mut leaves = sum.leaves[1 + skipped..].iter().cloned();
        let payload = variants[own].1.iter();
        Ok(payload.map(|ty| self.take(*ty, &mut leaves)).collect())
    }
}
