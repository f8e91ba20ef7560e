//! A thread's traces, which it writes to its launch's [journal](arrc_plan::journal) for the host to print.

use super::{thread::Thread, view::View};
use crate::imperative::{Source, Value};
use crate::job::Scratch;
use arrc_ir::{Caption, Operator::*, ScalarType};
use arrc_plan::journal;

impl Thread<'_> {
    pub fn trace(&mut self, caption: &Caption, values: &[View]) {
        let kinds = values.iter().map(|own| (own.element, own.dimensions.len()));
        self.call.traces.push((caption.clone(), kinds.collect()));
        let number = Value::from(self.call.traces.len() as u32);
        let point = self.point.unwrap_or_else(|| self.thread_number());
        let failed = self.code.define(ScalarType::Bool, Source::Failed);
        let is_sound = self.code.apply(Not, &[failed]);
        self.when(is_sound, |thread| {
            thread.add_to_count(journal::REACHED, 1u32.into());
            let length = thread.record_length(values);
            // A full journal's count stands still, so that it cannot wrap around.
            let before = thread.add_to_count(journal::TAKEN, 0u32.into());
            let has_room = thread.ends_within(before, length);
            thread.when(has_room, |thread| {
                let start = thread.add_to_count(journal::TAKEN, length);
                let fits = thread.ends_within(start, length);
                thread.when(fits, |thread| thread.record(start, [number, point], values));
            });
        });
    }

    /// Gives the count as it was before.
    fn add_to_count(&mut self, count: usize, value: Value) -> Value {
        let counts = self.pass_scratch(Scratch::JournalCounts, ScalarType::U32, &[]);
        let own = counts.at(&mut self.code, &[(count as i32).into()]);
        let (memory, position) = self.place(&own);
        let addition = Source::Fetch {
            operator: Some(Add),
            memory,
            position,
            value,
        };
        self.code.define(ScalarType::U32, addition)
    }

    fn ends_within(&mut self, start: Value, length: Value) -> Value {
        let start = self.code.binary(Min, start, journal::WORDS);
        let end = self.code.binary(Add, start, length);
        self.code.binary(LessEqual, end, journal::WORDS)
    }

    /// In words, and never much more than the journal has.
    fn record_length(&mut self, values: &[View]) -> Value {
        let (code, most) = (&mut self.code, i64::from(journal::WORDS));
        let mut length = Value::from(2i64);
        for value in values {
            let mut words = Value::from(journal::words_for(value.element) as i64);
            for size in value.sizes() {
                let size = code.convert(ScalarType::I64, size);
                let product = code.binary(Multiply, words, size);
                words = code.binary(Min, product, most);
            }
            let own = code.binary(Add, words, value.dimensions.len() as i64);
            length = code.binary(Add, length, own);
        }
        code.convert(ScalarType::U32, length)
    }

    fn record(&mut self, start: Value, head: [Value; 2], values: &[View]) {
        let words = self.pass_scratch(Scratch::JournalWords, ScalarType::U32, &[]);
        let start = self.code.convert(ScalarType::I32, start);
        let cursor = self.code.cell_with(start);
        let put = |thread: &mut Self, value: Value| {
            let (at, word) = (
                thread.code.get(cursor),
                thread.code.convert(ScalarType::U32, value),
            );
            let place = words.at(&mut thread.code, &[at]);
            thread.write(&place, word);
            let next = thread.code.binary(Add, at, 1);
            thread.code.set(cursor, next);
        };
        head.into_iter().for_each(|word| put(self, word));
        for value in values {
            value.sizes().into_iter().for_each(|size| put(self, size));
            self.for_each(&value.sizes(), &mut |thread, indices| {
                let element = value.at(&mut thread.code, indices).read(&mut thread.code);
                let bits = thread.bits_of(element);
                put(thread, bits);
                if journal::words_for(value.element) == 2 {
                    let high = thread.code.binary(ShiftRightLogical, bits, 32i64);
                    put(thread, high);
                }
            });
        }
    }
}
