//! Writes core statements: blocks, scalar operations, checks and coercions.
//!
//! Constants are folded as they are written, since a constant tag or condition decides which closure is
//! meant. Equal operations share one result, so that a size computed twice is one size.

use super::*;
use arrc_ir::MessagePart;
use arrc_syntax::{Class, Diagnostic};
use rustc_hash::FxHashSet;
use std::{ops::Range, sync::Arc};

/// Which core names can be used here. Names are made in order, so a finished block is a range of them.
#[derive(Default)]
pub struct Scopes<'p> {
    /// The first name of the function being written.
    pub floor: usize,
    open: Vec<usize>,
    closed: Vec<Range<usize>>,
    operations: FxHashMap<(Operator, Vec<Atom>), Atom>,
    /// The values of top-level constants, where they have been fetched.
    pub constants: FxHashMap<Id, Value<'p>>,
    /// The elements of arrays of constants.
    pub literals: FxHashMap<Name, Arc<[Scalar]>>,
    /// Sizes that cannot be negative, whichever checks are later dropped.
    pub natural: FxHashSet<Atom>,
    /// The names whose hints come from the source.
    named: FxHashSet<Name>,
}

/// A message in which each `{}` stands for the next value.
pub fn message(text: &str, values: &[Atom]) -> Vec<MessagePart> {
    let mut parts = vec![];
    for (position, piece) in text.splitn(values.len() + 1, "{}").enumerate() {
        parts.extend((!piece.is_empty()).then(|| MessagePart::Text(piece.into())));
        parts.extend(values.get(position).copied().map(MessagePart::Value));
    }
    parts
}

impl<'p> Lowering<'p> {
    /// Starts a block. Its parameters are to be made after this.
    pub fn enter(&mut self) {
        self.scopes.open.push(self.builder.names.count());
        self.builder.enter();
    }

    pub fn leave(&mut self, parameters: Vec<Name>, results: Vec<Atom>) -> Block {
        let start = self.scopes.open.pop().unwrap_or_default();
        let inner = self.scopes.closed.partition_point(|range| range.start < start);
        self.scopes.closed.truncate(inner);
        self.scopes.closed.push(start..self.builder.names.count());
        self.builder.leave(parameters, results)
    }

    /// Ends a block by adding its statements to the block around it.
    pub fn splice(&mut self) {
        self.scopes.open.pop();
        let block = self.builder.leave(vec![], vec![]);
        self.builder.extend(block.statements);
    }

    pub fn in_scope(&self, atom: Atom) -> bool {
        let Some(name) = atom.name().map(Name::index) else { return true };
        let next = self.scopes.closed.partition_point(|range| range.end <= name);
        name >= self.scopes.floor && self.scopes.closed.get(next).is_none_or(|range| !range.contains(&name))
    }

    pub fn is_available(&self, value: &Value) -> bool {
        value.leaves().into_iter().all(|leaf| self.in_scope(leaf))
    }

    pub fn suggest_name(&mut self, value: &Value, name: &str) {
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '\'');
        for leaf in value.leaves().into_iter().filter_map(Atom::name).filter(|_| plain) {
            if self.scopes.named.insert(leaf) {
                self.builder.names.set_hint(leaf, name.replace('\'', "_"));
            }
        }
    }

    pub fn fresh(&mut self, hint: &str, ty: ir::Type) -> Name {
        self.builder.names.fresh(hint, ty)
    }

    /// New names with the types of a value's leaves.
    pub fn fresh_like(&mut self, hint: &str, value: &Value) -> Vec<Name> {
        self.builder.types_of(&value.leaves()).into_iter().map(|ty| self.fresh(hint, ty)).collect()
    }

    pub fn shape(&self, atom: Atom) -> Vec<Atom> {
        atom.name().map_or(vec![], |name| self.builder.names.shape(name).to_vec())
    }

    pub fn element(&self, atom: Atom) -> ScalarType {
        self.builder.names.element_of(atom)
    }

    /// The size of one dimension of an array.
    pub fn extent(&self, array: &Value, dimension: usize) -> Lowered<Atom> {
        let shape = array.first_leaf().and_then(Atom::name).map(|leaf| self.builder.names.shape(leaf));
        shape.and_then(|shape| shape.get(dimension).copied()).ok_or_else(|| ill_typed("an array"))
    }

    pub fn scalar(&mut self, operator: Operator, operands: &[Atom]) -> Atom {
        if let Some(simple) = self.simplified(operator, operands) {
            return simple;
        }
        let key = (operator, operands.to_vec());
        if let Some(&known) = self.scopes.operations.get(&key).filter(|known| self.in_scope(**known)) {
            return known;
        }
        let result = self.builder.scalar(operator, operands);
        self.scopes.operations.insert(key, result);
        result
    }

    fn simplified(&self, operator: Operator, operands: &[Atom]) -> Option<Atom> {
        use Operator::*;
        if let Some(constants) = operands.iter().map(|operand| operand.constant()).collect::<Option<Vec<_>>>() {
            return Some(operator.apply(&constants).into());
        }
        let ty = self.element(operands[0]);
        let is = |operand: Atom, value: i128| operand.integer() == Some(value);
        match (operator, operands) {
            (Convert(to), [only]) if to == ty => Some(*only),
            (Select, [yes, no, condition]) => condition.integer().map(|truth| if truth == 1 { *yes } else { *no }),
            (Equal | LessEqual, [left, right]) if left == right && !ty.is_float() => Some(true.into()),
            (And | Or, [known, other] | [other, known]) if ty == ScalarType::Bool && known.constant().is_some() => {
                Some(if is(*known, (operator == And).into()) { *other } else { *known })
            }
            (Add, [zero, other] | [other, zero]) | (Subtract, [other, zero]) if is(*zero, 0) => Some(*other),
            (Multiply, [one, other] | [other, one]) | (Quotient, [other, one]) if is(*one, 1) => Some(*other),
            _ => None,
        }
    }

    pub fn binary(&mut self, operator: Operator, left: impl Into<Atom>, right: impl Into<Atom>) -> Atom {
        self.scalar(operator, &[left.into(), right.into()])
    }

    pub fn convert(&mut self, value: Atom, to: ScalarType) -> Atom {
        self.scalar(Operator::Convert(to), &[value])
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Atom>) -> Atom {
        conditions.into_iter().fold(true.into(), |all, next| self.binary(Operator::And, all, next))
    }

    pub fn at_least_zero(&mut self, size: Atom) -> Atom {
        if self.scopes.natural.contains(&size) { size } else { self.binary(Operator::Max, size, 0) }
    }

    /// Whether `0 <= index < size`.
    pub fn within(&mut self, index: Atom, size: Atom) -> Atom {
        let conditions = [self.binary(Operator::LessEqual, 0, index), self.binary(Operator::Less, index, size)];
        self.all(conditions)
    }

    /// Checks a condition, unless it is known or the program says not to, and gives the tokens to wait for.
    pub fn check(&mut self, condition: Atom, text: &str, values: &[Atom]) -> Vec<Name> {
        if self.advice.unchecked || condition == true.into() {
            return vec![];
        }
        if self.advice.warn_of_checks
            && let Some(span) =
                self.origins.location(self.builder.origin).and_then(|place| self.session.sources.borrow().span(&place))
        {
            self.session.report(Diagnostic::warning(
                Class::Performance,
                span,
                "this needs a check when the program runs",
            ));
        }
        vec![self.builder.check(condition, message(text, values))]
    }

    /// The value, once the checks have passed.
    pub fn guard(&mut self, value: &Value<'p>, tokens: &[Name]) -> Value<'p> {
        match value {
            _ if tokens.is_empty() => value.clone(),
            Value::Leaf(atom) => {
                let ty = self.builder.names.type_of(*atom);
                Value::Leaf(
                    self.builder.guarded(tokens, |builder| builder.bind("checked", ty, Form::Atom(*atom))).into(),
                )
            }
            Value::Record(fields) => {
                Value::Record(fields.iter().map(|(name, part)| (name.clone(), self.guard(part, tokens))).collect())
            }
            Value::Closure(..) => Callee::Guarded(value.clone(), tokens.to_vec()).into(),
        }
    }

    /// The array under other names for its sizes.
    pub fn coerce(&mut self, value: Atom, shape: &[Atom], tokens: &[Name]) -> Atom {
        let Some(array) = value.name().filter(|array| self.builder.names.shape(*array) != shape) else { return value };
        let (hint, ty) = (self.builder.names.hint(array).clone(), ir::Type::array(self.element(value), shape));
        self.builder.guarded(tokens, |builder| builder.bind(hint, ty, Form::Coerce(array))).into()
    }

    /// A value's leaves, with the shapes that those of `model` have after `skipped` dimensions.
    pub fn coerce_like(&mut self, value: &Value, model: &[Atom], skipped: usize) -> Vec<Atom> {
        let coerce = |(leaf, model): (Atom, &Atom)| {
            self.coerce(leaf, self.shape(*model).get(skipped..).unwrap_or_default(), &[])
        };
        value.leaves().into_iter().zip(model).map(coerce).collect()
    }

    /// Coerces a result of a finished block.
    pub fn coerce_result(&mut self, block: &mut Block, position: usize, shape: &[Atom]) {
        self.enter();
        block.results[position] = self.coerce(block.results[position], shape, &[]);
        block.statements.extend(self.leave(vec![], vec![]).statements);
    }
}
