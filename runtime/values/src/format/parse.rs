//! Parses one value of a known type. Recursion follows the type, never the input, so no input can nest
//! deeply enough to overflow the stack.

use super::{binary, flatten::Columns, window::Window};
use crate::array::Array;
use crate::literal::LiteralError;
use crate::scalar::{Scalar, ScalarType};
use crate::signature::ValueType;
use crate::tree::Tree;

const MOST_RANDOM_BYTES: usize = 1 << if usize::BITS == 32 { 29 } else { 33 };

pub struct Cursor<'a> {
    pub input: Window<'a>,
    /// For the next random value, where those are allowed.
    pub seed: Option<u64>,
}

type Parsed<T> = Result<T, String>;

impl Cursor<'_> {
    /// The next byte that is not in a space or a comment.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let length = match self.input.ahead(2) {
                [byte, ..] if byte.is_ascii_whitespace() => 1,
                [0xC2, 0xA0, ..] => 2,
                [b'-', b'-', ..] => self.run(|rest| !b"\r\n".contains(&rest[0])),
                rest => return rest.first().copied(),
            };
            self.input.skip(length);
        }
    }

    /// For how many bytes the test holds. It sees the byte, and the next if there is one.
    fn run(&mut self, test: impl Fn(&[u8]) -> bool) -> usize {
        let mut length = 0;
        while matches!(&self.input.ahead(length + 2)[length..], rest @ [_, ..] if test(rest)) {
            length += 1;
        }
        length
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.input.skip(found.into());
        found
    }

    fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", byte as char)))
        }
    }

    fn expected(&mut self, wanted: &str) -> String {
        let found = match (self.peek(), self.word()) {
            (None, _) => "the input ends".to_owned(),
            (Some(byte), "") => format!("found `{}`", byte.escape_ascii()),
            (_, word) => format!("found `{}`", excerpt(word)),
        };
        format!("expected {wanted}, but {found}")
    }

    /// The next word, which stays unread.
    fn word(&mut self) -> &str {
        self.peek();
        let length = self.run(|rest| {
            (rest[0].is_ascii_alphanumeric() || b"_.+-'".contains(&rest[0]))
                && !rest.starts_with(b"--")
        });
        str::from_utf8(&self.input.ahead(length)[..length]).expect("a word is ASCII")
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.word() == word;
        self.input.skip(if found { word.len() } else { 0 });
        found
    }

    /// Reads items with commas between them, up to `close`, and counts them.
    fn list(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self, usize) -> Parsed<()>,
    ) -> Parsed<usize> {
        let mut count = 0;
        while !self.eat(close) {
            item(self, count)?;
            self.input.release();
            count += 1;
            if !self.eat(b',') && self.peek() != Some(close) {
                return Err(self.expected(&format!("`,` or `{}`", close as char)));
            }
        }
        Ok(count)
    }

    /// A whole argument, which may be binary. A tuple or record may also be given as its fields in turn,
    /// and an array of them as an array for each field.
    pub fn outermost(&mut self, ty: &ValueType) -> Parsed<Tree> {
        let first = self.peek();
        match (ty.primitive(), ty.representation()) {
            (Some((element, rank)), _) => Ok(Tree::Leaves(vec![self.leaf(element, rank)?])),
            (_, ValueType::Record(fields)) if !matches!(first, Some(b'(' | b'{')) => fields
                .iter()
                .map(|(_, ty)| self.outermost(ty))
                .collect::<Parsed<_>>()
                .map(Tree::Fields),
            _ if binary::starts(self.input.ahead(2))
                || self.word() == "empty"
                || self.at_array_of_scalars() =>
            {
                let leaves = ty
                    .leaves()
                    .into_iter()
                    .map(|leaf| self.leaf(leaf.element, leaf.sizes.len()));
                leaves.collect::<Parsed<_>>().map(Tree::Leaves)
            }
            (_, ValueType::Array(_, row))
                if row.leaves().iter().all(|leaf| leaf.sizes.is_empty()) =>
            {
                let mut columns = Columns::new(row);
                self.expect(b'[')?;
                self.list(b']', |cursor, _| columns.push(cursor.value(row)?))?;
                columns.finish().map(Tree::Leaves)
            }
            _ => self.value(ty),
        }
    }

    fn at_array_of_scalars(&mut self) -> bool {
        let start = self.input.position;
        while self.eat(b'[') {}
        let found = self.input.position > start && !self.word().is_empty();
        self.input.position = start;
        found
    }

    fn leaf(&mut self, element: ScalarType, rank: usize) -> Parsed<Array> {
        if let Some(random) = self.random(element, rank) {
            return random;
        }
        if !binary::starts(self.input.ahead(2)) {
            return self.primitive(element, rank);
        }
        self.input.is_binary = true;
        let start = self.input.position;
        let array = binary::read(&mut self.input).and_then(|array| {
            let fits = (array.element(), array.shape().len()) == (element, rank);
            if fits {
                Ok(array)
            } else {
                Err(format!("the binary value has type {}", array.type_name()))
            }
        });
        array.inspect_err(|_| self.input.blame(start))
    }

    /// A random value, if a type comes next.
    fn random(&mut self, element: ScalarType, rank: usize) -> Option<Parsed<Array>> {
        self.peek();
        let (start, seed, mut shape) = (self.input.position, self.seed?, Vec::new());
        while self.eat(b'[')
            && let Ok(extent) = self.scalar(ScalarType::U32)
            && self.eat(b']')
        {
            shape.push(extent.bits() as usize);
        }
        let named = ScalarType::from_name(self.word());
        let Some(named) = named.filter(|_| self.input.position == start || !shape.is_empty())
        else {
            self.input.position = start;
            return None;
        };
        self.input.skip(named.name().len());
        self.seed = Some(seed + 1);
        Some(match Array::size_in_bytes(named, &shape) {
            _ if (named, shape.len()) != (element, rank) => Err(format!(
                "the random value has type {}",
                ValueType::array(named, shape.len())
            )),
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
                self.list(b']', |cursor, _| {
                    cursor.value(row).map(|row| rows.push(row))
                })?;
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
                (count < fields.len())
                    .then_some(count)
                    .ok_or_else(|| cursor.expected("`)`"))?
            } else {
                let unread =
                    |&field: &usize| values[field].is_none() && cursor.eat_word(&fields[field].0);
                let field = (0..fields.len())
                    .find(unread)
                    .ok_or_else(|| cursor.expected("another of its fields"))?;
                cursor.expect(b'=')?;
                field
            };
            values[field] = Some(cursor.value(&fields[field].1)?);
            Ok(())
        })?;
        let given = values.into_iter().zip(fields);
        let given = given
            .map(|(value, (name, _))| value.ok_or_else(|| format!("field `{name}` is missing")));
        given.collect::<Parsed<_>>().map(Tree::Fields)
    }

    fn constructor(&mut self, constructors: &[(String, Vec<ValueType>)]) -> Parsed<Tree> {
        let parenthesised = self.eat(b'(');
        self.expect(b'#')?;
        let tag = constructors
            .iter()
            .position(|(name, _)| self.eat_word(name));
        let tag = tag.ok_or_else(|| self.expected("one of its constructors"))?;
        let payload = constructors[tag]
            .1
            .iter()
            .map(|ty| self.value(ty))
            .collect::<Parsed<_>>()?;
        if parenthesised {
            self.expect(b')')?;
        }
        Ok(Tree::Constructor(tag, payload))
    }

    fn primitive(&mut self, element: ScalarType, rank: usize) -> Parsed<Array> {
        let (mut shape, mut bytes) = (vec![None; rank], Vec::new());
        self.rows(element, &mut shape, &mut bytes)?;
        // Nothing gives the extents below an empty list.
        let shape = shape
            .into_iter()
            .map(|extent| extent.unwrap_or(0))
            .collect();
        Array::new(element, shape, bytes).ok_or_else(|| "the array is ragged".to_owned())
    }

    /// Appends an array's elements to `bytes`. `shape` holds the extents that earlier rows have fixed.
    fn rows(
        &mut self,
        element: ScalarType,
        shape: &mut [Option<usize>],
        bytes: &mut Vec<u8>,
    ) -> Parsed<()> {
        if shape.is_empty() {
            bytes.extend_from_slice(&self.scalar(element)?.bits().to_le_bytes()[..element.bytes()]);
            return Ok(());
        }
        self.peek();
        let start = self.input.position;
        let extents = if self.eat(b'[') {
            vec![self.list(b']', |cursor, _| {
                cursor.rows(element, &mut shape[1..], bytes)
            })?]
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
                self.input.blame(start);
                return Err(format!(
                    "the array is ragged: this row has length {extent}, and the first has {first}"
                ));
            }
        }
        Ok(())
    }

    fn scalar(&mut self, element: ScalarType) -> Parsed<Scalar> {
        let parenthesised = self.eat(b'(');
        let word = self.word();
        let length = word.len();
        let scalar = Scalar::parse(word, Some(element)).map_err(|error| match error {
            LiteralError::Malformed => self.expected(&format!("a value of type {element}")),
            _ => format!("`{}` {error}", excerpt(self.word())),
        })?;
        self.input.skip(length);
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
        if shape.contains(&0) {
            Ok(shape)
        } else {
            Err("an empty array needs a dimension of size 0".to_owned())
        }
    }

    fn string(&mut self, bytes: &mut Vec<u8>) -> Parsed<usize> {
        let start = bytes.len();
        loop {
            let (byte, length) = match self.input.ahead(2) {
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
            self.input.skip(length);
            self.input.release();
        }
        self.input.skip(1);
        Ok(bytes.len() - start)
    }
}

fn excerpt(word: &str) -> String {
    word.get(..40)
        .map_or(word.to_owned(), |start| format!("{start}..."))
}
