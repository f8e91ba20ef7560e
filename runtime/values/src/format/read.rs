//! Reads values of known types from a stream. Recursion follows the type, never the input, so no input
//! can nest deeply enough to overflow the stack.

use super::flatten::flatten;
use super::{binary, decode_text};
use crate::{Array, LiteralError, Scalar, ScalarType, Signature, Tree, ValueType};
use std::borrow::Cow;

const MOST_RANDOM_BYTES: usize = 1 << if usize::BITS == 32 { 29 } else { 33 };

/// Input that is malformed, or does not have the type wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(pub String);

/// Reads an entry point's arguments from one stream, as flat leaves.
pub fn read_arguments(signature: &Signature, input: &[u8]) -> Result<Vec<Array>, ReadError> {
    let mut reader = Reader::for_arguments(signature);
    reader.feed(input)?;
    reader.finish()
}

/// The flat leaves of arguments that have the parameters' types.
#[doc(hidden)]
pub fn flatten_arguments(signature: &Signature, arguments: Vec<Tree>) -> Result<Vec<Array>, ReadError> {
    Reader { read: arguments, ..Reader::for_arguments(signature) }.finish()
}

/// Reads what a test expects an entry point to give, as flat leaves.
pub fn read_results(signature: &Signature, input: &[u8]) -> Result<Vec<Array>, ReadError> {
    let wanted = signature.results().into_iter().enumerate();
    let wanted = wanted.map(|(position, ty)| (format!("result {}", position + 1), ty)).collect();
    let mut reader = Reader { wanted, read: Vec::new() };
    reader.feed(input)?;
    reader.finish()
}

/// Gathers an entry point's arguments from any number of streams and ready-made arrays.
pub struct Reader<'a> {
    wanted: Vec<(String, &'a ValueType)>,
    read: Vec<Tree>,
}

impl<'a> Reader<'a> {
    pub fn for_arguments(signature: &'a Signature) -> Self {
        let wanted = signature.parameters.iter().enumerate();
        let wanted = wanted.map(|(position, parameter)| (signature.describe_parameter(position), &parameter.ty));
        Self { wanted: wanted.collect(), read: Vec::new() }
    }

    /// How many values have been read.
    pub fn count(&self) -> usize {
        self.read.len()
    }

    /// How messages name the next value, and its type.
    pub fn next_wanted(&self) -> Option<(&str, &'a ValueType)> {
        self.wanted.get(self.read.len()).map(|(name, ty)| (name.as_str(), *ty))
    }

    /// Reads all the values in `input`, which must end between two of them.
    pub fn feed(&mut self, input: &[u8]) -> Result<(), ReadError> {
        self.read_all(input, false)
    }

    /// As [`Self::feed`], but a type such as `[10][20]f32` stands for a [random](Array::random) value.
    pub fn feed_with_random(&mut self, input: &[u8]) -> Result<(), ReadError> {
        self.read_all(input, true)
    }

    fn read_all(&mut self, input: &[u8], random: bool) -> Result<(), ReadError> {
        let input = decode_text(input).map_err(|name| ReadError(format!("The input is {name}. Save it as UTF-8.")))?;
        let mut cursor = Cursor { input: &input, position: 0, binary: false, seed: None };
        while cursor.peek().is_some() {
            let Some((name, ty)) = self.next_wanted() else {
                return Err(self.too_many(&format!(" at {}", cursor.place())));
            };
            cursor.seed = random.then_some((self.read.len() as u64) << 16);
            let tree = cursor.outermost(ty).map_err(|problem| {
                ReadError(format!("Cannot read {name}, of type {ty}, at {}: {problem}.", cursor.place()))
            })?;
            self.read.push(tree);
        }
        Ok(())
    }

    /// Takes `array` as the next value.
    pub fn push(&mut self, array: Array) -> Result<(), ReadError> {
        let (name, ty) = self.next_wanted().ok_or_else(|| self.too_many(""))?;
        if ty.primitive() != Some((array.element(), array.shape().len())) {
            return Err(ReadError(format!("The type of {name} is {ty}, but it was given {}.", array.type_name())));
        }
        self.read.push(Tree::Leaves(vec![array]));
        Ok(())
    }

    fn too_many(&self, place: &str) -> ReadError {
        let count = self.wanted.len();
        ReadError(format!("Expected {count} value{}, but the input goes on{place}.", if count == 1 { "" } else { "s" }))
    }

    /// The leaves of all the values.
    pub fn finish(mut self) -> Result<Vec<Array>, ReadError> {
        while let Some((name, ty)) = self.next_wanted() {
            if !ty.components().is_some_and(|components| components.is_empty()) {
                return Err(ReadError(format!("The input ends before {name}, of type {ty}.")));
            }
            self.read.push(Tree::Fields(Vec::new()));
        }
        flatten(&self.wanted, self.read).map_err(ReadError)
    }
}

struct Cursor<'a> {
    input: &'a [u8],
    position: usize,
    /// Lines mean nothing once a binary value has been met.
    binary: bool,
    /// For the next random value, where those are allowed.
    seed: Option<u64>,
}

type Parsed<T> = Result<T, String>;

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.input[self.position..]
    }

    /// The next byte that is not in a space or a comment.
    fn peek(&mut self) -> Option<u8> {
        loop {
            self.position += match self.rest() {
                [byte, ..] if byte.is_ascii_whitespace() => 1,
                [0xC2, 0xA0, ..] => 2,
                [0xEF, 0xBB, 0xBF, ..] => 3,
                rest @ [b'-', b'-', ..] => rest.iter().take_while(|byte| !b"\r\n".contains(byte)).count(),
                rest => return rest.first().copied(),
            };
        }
    }

    fn place(&self) -> String {
        if self.binary {
            return format!("byte {}", self.position);
        }
        let before = String::from_utf8_lossy(&self.input[..self.position]);
        let column = before.chars().rev().take_while(|&character| character != '\n').count();
        format!("line {}, column {}", before.matches('\n').count() + 1, column + 1)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("`{}`", byte as char))) }
    }

    fn expected(&mut self, wanted: &str) -> String {
        let found = match (self.peek(), self.word()) {
            (None, _) => "the input ends".to_owned(),
            (Some(byte), word) if word.is_empty() => format!("found `{}`", byte.escape_ascii()),
            (_, word) => format!("found `{}`", excerpt(&word)),
        };
        format!("expected {wanted}, but {found}")
    }

    /// The next word, which stays unread.
    fn word(&mut self) -> Cow<'a, str> {
        self.peek();
        let rest = self.rest();
        let within = |&end: &usize| {
            (rest[end].is_ascii_alphanumeric() || b"_.+-'".contains(&rest[end])) && !rest[end..].starts_with(b"--")
        };
        String::from_utf8_lossy(&rest[..(0..rest.len()).take_while(within).count()])
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.word() == word;
        self.position += if found { word.len() } else { 0 };
        found
    }

    /// Reads items with commas between them, up to `close`, and counts them.
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self, usize) -> Parsed<()>) -> Parsed<usize> {
        let mut count = 0;
        while !self.eat(close) {
            item(self, count)?;
            count += 1;
            if !self.eat(b',') && self.peek() != Some(close) {
                return Err(self.expected(&format!("`,` or `{}`", close as char)));
            }
        }
        Ok(count)
    }

    /// A whole argument, which may be binary. A tuple or record may also be given as its fields in turn,
    /// and an array of them as an array for each field.
    fn outermost(&mut self, ty: &ValueType) -> Parsed<Tree> {
        let first = self.peek();
        match (ty.primitive(), ty.representation()) {
            (Some((element, rank)), _) => Ok(Tree::Leaves(vec![self.leaf(element, rank)?])),
            (_, ValueType::Record(fields)) if !matches!(first, Some(b'(' | b'{')) => {
                fields.iter().map(|(_, ty)| self.outermost(ty)).collect::<Parsed<_>>().map(Tree::Fields)
            }
            _ if binary::starts(self.rest()) || self.word() == "empty" || self.at_array_of_scalars() => {
                let leaves = ty.leaves().into_iter().map(|leaf| self.leaf(leaf.element, leaf.sizes.len()));
                leaves.collect::<Parsed<_>>().map(Tree::Leaves)
            }
            _ => self.value(ty),
        }
    }

    fn at_array_of_scalars(&mut self) -> bool {
        let start = self.position;
        while self.eat(b'[') {}
        let found = self.position > start && !self.word().is_empty();
        self.position = start;
        found
    }

    fn leaf(&mut self, element: ScalarType, rank: usize) -> Parsed<Array> {
        if let Some(random) = self.random(element, rank) {
            return random;
        }
        if !binary::starts(self.rest()) {
            return self.primitive(element, rank);
        }
        self.binary = true;
        let (array, length) = binary::read(self.rest())?;
        if (array.element(), array.shape().len()) != (element, rank) {
            return Err(format!("the binary value has type {}", array.type_name()));
        }
        self.position += length;
        Ok(array)
    }

    /// A random value, if a type comes next.
    fn random(&mut self, element: ScalarType, rank: usize) -> Option<Parsed<Array>> {
        self.peek();
        let (start, seed, mut shape) = (self.position, self.seed?, Vec::new());
        while self.eat(b'[')
            && let Ok(extent) = self.scalar(ScalarType::U32)
            && self.eat(b']')
        {
            shape.push(extent.bits() as usize);
        }
        let named = ScalarType::from_name(&self.word());
        let Some(named) = named.filter(|_| self.position == start || !shape.is_empty()) else {
            self.position = start;
            return None;
        };
        self.position += named.name().len();
        self.seed = Some(seed + 1);
        Some(match Array::size_in_bytes(named, &shape) {
            _ if (named, shape.len()) != (element, rank) => {
                Err(format!("the random value has type {}", ValueType::array(named, shape.len())))
            }
            Some(size) if size <= MOST_RANDOM_BYTES => Ok(Array::random(element, shape, seed)),
            _ => Err("the random value is too large".to_owned()),
        })
    }

    fn value(&mut self, ty: &ValueType) -> Parsed<Tree> {
        if let Some((element, rank)) = ty.primitive() {
            return Ok(Tree::Leaves(vec![self.primitive(element, rank)?]));
        }
        match ty.representation() {
            ValueType::Array(_, row) => {
                self.expect(b'[')?;
                let mut rows = Vec::new();
                self.list(b']', |cursor, _| cursor.value(row).map(|row| rows.push(row)))?;
                Ok(Tree::Rows(rows))
            }
            ValueType::Record(fields) => self.record(fields, ty.components().is_some()),
            ValueType::Sum(constructors) => self.constructor(constructors),
            _ => Err(self.expected("a value")),
        }
    }

    fn record(&mut self, fields: &[(String, ValueType)], is_tuple: bool) -> Parsed<Tree> {
        let positional = is_tuple && self.peek() != Some(b'{');
        self.expect(if positional { b'(' } else { b'{' })?;
        let mut values: Vec<Option<Tree>> = fields.iter().map(|_| None).collect();
        self.list(if positional { b')' } else { b'}' }, |cursor, count| {
            let field = if positional {
                (count < fields.len()).then_some(count).ok_or_else(|| cursor.expected("`)`"))?
            } else {
                let unread = |&field: &usize| values[field].is_none() && cursor.eat_word(&fields[field].0);
                let field = (0..fields.len()).find(unread).ok_or_else(|| cursor.expected("another of its fields"))?;
                cursor.expect(b'=')?;
                field
            };
            values[field] = Some(cursor.value(&fields[field].1)?);
            Ok(())
        })?;
        let given = values.into_iter().zip(fields);
        let given = given.map(|(value, (name, _))| value.ok_or_else(|| format!("field `{name}` is missing")));
        given.collect::<Parsed<_>>().map(Tree::Fields)
    }

    fn constructor(&mut self, constructors: &[(String, Vec<ValueType>)]) -> Parsed<Tree> {
        let parenthesised = self.eat(b'(');
        self.expect(b'#')?;
        let tag = constructors.iter().position(|(name, _)| self.eat_word(name));
        let tag = tag.ok_or_else(|| self.expected("one of its constructors"))?;
        let payload = constructors[tag].1.iter().map(|ty| self.value(ty)).collect::<Parsed<_>>()?;
        if parenthesised {
            self.expect(b')')?;
        }
        Ok(Tree::Constructor(tag, payload))
    }

    fn primitive(&mut self, element: ScalarType, rank: usize) -> Parsed<Array> {
        let (mut shape, mut bytes) = (vec![None; rank], Vec::new());
        self.rows(element, &mut shape, &mut bytes)?;
        let shape = shape.into_iter().map(Option::unwrap_or_default).collect();
        Array::new(element, shape, bytes).ok_or_else(|| "the array is ragged".to_owned())
    }

    /// Appends an array's elements to `bytes`. `shape` holds the extents that earlier rows have fixed.
    fn rows(&mut self, element: ScalarType, shape: &mut [Option<usize>], bytes: &mut Vec<u8>) -> Parsed<()> {
        if shape.is_empty() {
            bytes.extend_from_slice(&self.scalar(element)?.bits().to_le_bytes()[..element.bytes()]);
            return Ok(());
        }
        self.peek();
        let start = self.position;
        let extents = if self.eat(b'[') {
            vec![self.list(b']', |cursor, _| cursor.rows(element, &mut shape[1..], bytes))?]
        } else if self.eat_word("empty") {
            self.empty(element, shape.len())?
        } else if (element, shape.len()) == (ScalarType::U8, 1) && self.eat(b'"') {
            vec![self.string(bytes)?]
        } else {
            return Err(self.expected("`[`"));
        };
        for (known, extent) in shape.iter_mut().zip(extents) {
            let first = *known.get_or_insert(extent);
            if first != extent {
                self.position = start;
                return Err(format!("the array is ragged: this row has length {extent}, and the first has {first}"));
            }
        }
        Ok(())
    }

    fn scalar(&mut self, element: ScalarType) -> Parsed<Scalar> {
        let parenthesised = self.eat(b'(');
        let word = self.word();
        let scalar = Scalar::parse(&word, Some(element)).map_err(|error| match error {
            LiteralError::Malformed => self.expected(&format!("a value of type {element}")),
            _ => format!("`{}` {error}", excerpt(&word)),
        })?;
        self.position += word.len();
        if parenthesised {
            self.expect(b')')?;
        }
        Ok(scalar)
    }

    /// The shape in `empty([2][0]i32)`.
    fn empty(&mut self, element: ScalarType, rank: usize) -> Parsed<Vec<usize>> {
        self.expect(b'(')?;
        let mut shape = Vec::new();
        for _ in 0..rank {
            self.expect(b'[')?;
            let extent = self.scalar(ScalarType::I64)?.bits() as i64;
            shape.push(usize::try_from(extent).map_err(|_| format!("{extent} is not a size"))?);
            self.expect(b']')?;
        }
        if !self.eat_word(element.name()) {
            return Err(self.expected(&format!("`{element}`")));
        }
        self.expect(b')')?;
        if shape.contains(&0) { Ok(shape) } else { Err("an empty array needs a dimension of size 0".to_owned()) }
    }

    fn string(&mut self, bytes: &mut Vec<u8>) -> Parsed<usize> {
        let start = bytes.len();
        loop {
            let (byte, length) = match self.rest() {
                [] => return Err("the string has no closing `\"`".to_owned()),
                [b'"', ..] => break,
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', b'r', ..] => (b'\r', 2),
                [b'\\', byte @ (b'\\' | b'"' | b'\''), ..] => (*byte, 2),
                [b'\\', ..] => return Err("the string has an unknown escape".to_owned()),
                [byte, ..] => (*byte, 1),
            };
            bytes.push(byte);
            self.position += length;
        }
        self.position += 1;
        Ok(bytes.len() - start)
    }
}

fn excerpt(word: &str) -> String {
    word.get(..40).map_or(word.to_owned(), |start| format!("{start}..."))
}
