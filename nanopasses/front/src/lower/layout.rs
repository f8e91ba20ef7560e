//! A type as the flat arrays that hold its values, with type parameters and abstract types looked through.

use super::frame::Meaning;
use super::value::TAG;
use super::*;
use arrc_values::ValueType;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Leaf(ScalarType, Vec<Extent>),
    Record(Vec<(crate::symbols::Name, Layout)>),
    Accumulator,
    /// A function, which has no leaves. Its result's type is in the terms of the frame.
    Function(types::Aside<Type>, FrameId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    Known(Atom),
    /// Not evaluated yet, since that writes code.
    Pending(Size, FrameId),
    /// Values of the type differ in it. Within one layout, equal numbers are equal sizes.
    Hidden(usize),
    /// That of a payload, which may be absent because its size would be negative.
    AtLeastZero(Box<Extent>),
}

impl Layout {
    pub fn leaves(&self) -> Vec<(ScalarType, Vec<Extent>)> {
        match self {
            Self::Leaf(element, shape) => vec![(*element, shape.clone())],
            Self::Record(fields) => fields.iter().flat_map(|field| field.1.leaves()).collect(),
            Self::Accumulator => vec![(ScalarType::Bool, vec![])],
            Self::Function(..) => vec![],
        }
    }

    /// Whether a core function can take and give such values.
    pub fn is_data(&self) -> bool {
        match self {
            Self::Leaf(..) => true,
            Self::Record(fields) => fields.iter().all(|field| field.1.is_data()),
            Self::Accumulator | Self::Function(..) => false,
        }
    }

    pub fn change_shapes(&mut self, change: &mut impl FnMut(&mut Vec<Extent>)) {
        match self {
            Self::Leaf(_, shape) => change(shape),
            Self::Record(fields) => fields.iter_mut().for_each(|field| field.1.change_shapes(change)),
            Self::Accumulator | Self::Function(..) => {}
        }
    }

    pub fn value<'p>(&self, leaves: &mut impl Iterator<Item = Atom>) -> Value<'p> {
        match self {
            Self::Record(fields) => {
                Value::Record(fields.iter().map(|(name, part)| (name.clone(), part.value(leaves))).collect())
            }
            Self::Function(result, frame) => Callee::Hole(result.0.clone(), *frame).into(),
            Self::Leaf(..) | Self::Accumulator => Value::Leaf(leaves.next().unwrap_or(false.into())),
        }
    }
}

/// The existential sizes around a part of a type, each with a number for the quantifier that binds it.
#[derive(Default)]
struct Hiding {
    binders: Vec<(Id, usize)>,
    sizes: Vec<(Size, usize)>,
    quantifiers: usize,
}

impl Hiding {
    fn extent(&mut self, size: &Size, frame: FrameId) -> Extent {
        let names = if self.binders.is_empty() { vec![] } else { size.free_names() };
        let Some(&(_, quantifier)) = self.binders.iter().rev().find(|binder| names.contains(&binder.0)) else {
            return Extent::Pending(size.clone(), frame);
        };
        self.number((size.clone(), quantifier))
    }

    fn number(&mut self, size: (Size, usize)) -> Extent {
        Extent::Hidden(self.sizes.iter().position(|known| *known == size).unwrap_or_else(|| {
            self.sizes.push(size);
            self.sizes.len() - 1
        }))
    }
}

impl<'p> Lowering<'p> {
    pub fn layout(&self, ty: &Type, frame: FrameId) -> Layout {
        self.lay_out(ty, frame, &mut Hiding::default())
    }

    fn lay_out(&self, ty: &Type, frame: FrameId, hiding: &mut Hiding) -> Layout {
        let mut fields =
            |ty: &Type| ty.fields().iter().map(|(name, ty)| (name.clone(), self.lay_out(ty, frame, hiding))).collect();
        match ty {
            Type::Scalar(element) => Layout::Leaf(*element, vec![]),
            Type::Record(parts) if !parts.is_empty() => Layout::Record(fields(ty)),
            Type::Record(_) | Type::Variable(_) => Layout::Leaf(ScalarType::Bool, vec![]),
            Type::Sum(constructors) => {
                let payloads =
                    constructors.iter().map(|(name, payload)| (name.clone(), Layout::Record(fields(payload))));
                let tag = (TAG.into(), Layout::Leaf(ValueType::TAG, vec![]));
                let mut layout = Layout::Record([tag].into_iter().chain(payloads).collect());
                layout.change_shapes(&mut |shape| {
                    for extent in
                        shape.iter_mut().filter(|extent| matches!(extent, Extent::Known(_) | Extent::Pending(..)))
                    {
                        *extent = Extent::AtLeastZero(extent.clone().into());
                    }
                });
                layout
            }
            Type::Array(size, row) => {
                let (extent, mut layout) = (hiding.extent(size, frame), self.lay_out(row, frame, hiding));
                layout.change_shapes(&mut |shape| shape.insert(0, extent.clone()));
                layout
            }
            Type::Function(arrow) => Layout::Function(types::Aside(arrow.result.clone()), frame),
            Type::Exists(sizes, body) => {
                hiding.quantifiers += 1;
                hiding.binders.extend(sizes.iter().map(|size| (*size, hiding.quantifiers)));
                let layout = self.lay_out(body, frame, hiding);
                hiding.binders.truncate(hiding.binders.len() - sizes.len());
                layout
            }
            Type::Named(id, arguments) => match (self.representation(ty), self.meaning(*id, frame)) {
                (Some(inner), _) => self.lay_out(&inner, frame, hiding),
                (_, Some(Meaning::Type(inner, caller))) => self.lay_out(inner, *caller, hiding),
                (_, Some(Meaning::Layout(layout))) => {
                    let mut layout = layout.clone();
                    layout.change_shapes(&mut |shape| {
                        for extent in shape.iter_mut().filter(|extent| matches!(extent, Extent::Hidden(_))) {
                            hiding.quantifiers += 1;
                            *extent = hiding.number((Size::Constant(0), hiding.quantifiers));
                        }
                    });
                    layout
                }
                // Only `acc` has neither a representation nor a meaning, unless no value has the type.
                _ if arguments.is_empty() => Layout::Leaf(ScalarType::Bool, vec![]),
                _ => Layout::Accumulator,
            },
        }
    }

    pub fn force(&mut self, extent: &Extent) -> Lowered<Option<Atom>> {
        match extent {
            Extent::Known(atom) => Ok(Some(*atom)),
            Extent::Pending(size, frame) => self.size(size, *frame),
            Extent::Hidden(_) => Ok(None),
            Extent::AtLeastZero(inner) => Ok(self.force(inner)?.map(|size| self.at_least_zero(size))),
        }
    }

    /// A value with the layout's shape, where any size that is not known is 0. Its elements are zeros, or
    /// if not `zeroed`, unspecified.
    pub fn blank(&mut self, layout: &Layout, zeroed: bool) -> Lowered<Value<'p>> {
        let mut leaves = vec![];
        for (element, extents) in layout.leaves() {
            let shape = extents
                .iter()
                .map(|extent| Ok(self.force(extent)?.unwrap_or(0.into())))
                .collect::<Lowered<Vec<_>>>()?;
            leaves.push(self.blank_leaf(element, &shape, zeroed));
        }
        Ok(layout.value(&mut leaves.into_iter()))
    }

    pub fn blank_leaf(&mut self, element: ScalarType, shape: &[Atom], zeroed: bool) -> Atom {
        let zero = Scalar::zero(element).into();
        match shape {
            [] => zero,
            _ if zeroed => self.builder.replicate(shape, zero).into(),
            _ => self.builder.bind("blank", ir::Type::array(element, shape), Form::Blank).into(),
        }
    }

    /// Gives a value the layout's sizes. With a `complaint`, it is first checked that they are its own, and
    /// this also gives the tokens of those checks.
    pub fn conform(
        &mut self,
        value: &Value<'p>,
        layout: &Layout,
        complaint: Option<&str>,
    ) -> Lowered<(Value<'p>, Vec<Name>)> {
        let (mut leaves, mut checks) = (vec![], FxHashMap::default());
        for (leaf, (_, extents)) in value.leaves().into_iter().zip(layout.leaves()) {
            let actual = self.shape(leaf);
            let wanted = extents.iter().zip(&actual).map(|(extent, own)| Ok(self.force(extent)?.unwrap_or(*own)));
            let wanted = wanted.collect::<Lowered<Vec<_>>>()?;
            let tokens = checks.entry([actual.clone(), wanted.clone()].concat()).or_insert_with_key(|sizes| {
                let Some(complaint) = complaint else { return vec![] };
                let equal: Vec<Atom> =
                    actual.iter().zip(&wanted).map(|(own, size)| self.binary(Operator::Equal, *own, *size)).collect();
                let equal = self.all(equal);
                self.check(equal, &complaint.replace("SHAPE", &"[{}]".repeat(actual.len())), sizes)
            });
            leaves.push(self.coerce(leaf, &wanted, tokens));
        }
        let mut tokens: Vec<Name> = checks.into_values().flatten().collect();
        tokens.sort_unstable();
        Ok((value.with_leaves(leaves), tokens))
    }

    /// Ends a block whose results' sizes must be bound outside it, as a map's are. Those that the block
    /// computes for itself are computed again from `layout`, after its first `skipped` dimensions.
    pub fn leave_regular(
        &mut self,
        parameters: Vec<Name>,
        result: &Value<'p>,
        layout: &Layout,
        skipped: usize,
    ) -> Lowered<Block> {
        let mut block = self.leave(parameters, result.leaves());
        for (position, (_, extents)) in layout.leaves().into_iter().enumerate().take(block.results.len()) {
            let mut shape = self.shape(block.results[position]);
            for (size, extent) in shape.iter_mut().zip(extents.iter().skip(skipped)) {
                if !self.in_scope(*size) {
                    let unknown = || {
                        PassError::unsupported(
                            "the size of this function's result cannot be computed before it is called",
                        )
                    };
                    *size = self.force(extent)?.ok_or_else(unknown)?;
                }
            }
            self.coerce_result(&mut block, position, &shape);
        }
        Ok(block)
    }
}
