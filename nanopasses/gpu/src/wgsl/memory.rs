//! Loads, stores and atomics. Every storage buffer is an array of words: a 64-bit element takes two, and
//! narrow elements share one, so writing those must leave the neighbours' bits alone.

use super::emitter::Emitter;
use crate::imperative::*;
use arrc_ir::{Operator, ScalarType};

/// The words that hold an element of device memory, or of workgroup memory that has atomics.
struct Place {
    words: Vec<String>,
    atomic: bool,
    /// For a narrow element, where its bits start, and a mask of its width.
    packing: Option<(String, u32)>,
}

impl Place {
    fn read(&self, word: usize) -> String {
        if self.atomic {
            format!("atomicLoad(&{})", self.words[word])
        } else {
            self.words[word].clone()
        }
    }

    fn unpack(&self, word: String) -> String {
        self.packing.as_ref().map_or(word.clone(), |(shift, mask)| {
            format!("(({word} >> {shift}) & {mask}u)")
        })
    }
}

impl Emitter<'_> {
    fn place_in_words(&mut self, memory: MemoryId, position: Value) -> Option<Place> {
        if self
            .bindings
            .is_atomic_in_workgroup(self.kernel, memory.0 as usize)
        {
            return Some(Place {
                words: vec![self.local_place(memory, position)],
                atomic: true,
                packing: None,
            });
        }
        let (slot, _) = self.bindings.memories[memory.0 as usize]?;
        // WGSL rejects a constant index that is negative, and a failed check can leave one behind.
        let at = position.integer().map_or_else(
            || format!("bitcast<u32>({})", self.value(position)),
            |constant| format!("{}u", constant.max(0)),
        );
        let word = |index: String| format!("slot{slot}[{index}]");
        let (words, packing) = match self.kernel.memory(memory).element.bytes() {
            1 => (
                vec![word(format!("{at} >> 2u"))],
                Some((format!("(({at} & 3u) * 8u)"), 0xff)),
            ),
            2 => (
                vec![word(format!("{at} >> 1u"))],
                Some((format!("(({at} & 1u) * 16u)"), 0xffff)),
            ),
            4 => (vec![word(at)], None),
            _ => (
                vec![word(format!("{at} * 2u")), word(format!("{at} * 2u + 1u"))],
                None,
            ),
        };
        Some(Place {
            words,
            atomic: self.bindings.slots[slot] == Use::Atomic,
            packing,
        })
    }

    fn atomic_place(&mut self, memory: MemoryId, position: Value) -> Place {
        self.place_in_words(memory, position)
            .expect("the verifier admits atomics only on memory that is kept in words")
    }

    /// An element of workgroup or private memory. Nothing else keeps such an index in bounds after a failed check.
    fn local_place(&mut self, memory: MemoryId, position: Value) -> String {
        let position = self.value(position);
        match self.kernel.memory(memory).space {
            Space::Private { length } => format!(
                "own_{}[min(bitcast<u32>({position}), {}u)]",
                memory.0,
                length - 1
            ),
            Space::Section {
                table,
                first: None,
                last,
            } => {
                format!(
                    "shared_{}[{position} >> 8u][{position} & 255][{last}]",
                    table.0
                )
            }
            Space::Section {
                table,
                first: Some(first),
                last,
            } => {
                format!("shared_{}[{first}][{position}][{last}]", table.0)
            }
            Space::Table { .. } => {
                format!(
                    "shared_{}[{position} >> 16u][({position} >> 8u) & 255][{position} & 255]",
                    memory.0
                )
            }
            _ => format!("shared_{}[{position}]", memory.0),
        }
    }

    /// Names each word, since decoding may repeat it.
    pub(super) fn decode(&mut self, ty: ScalarType, words: Vec<String>) -> String {
        let words: Vec<String> = words.into_iter().map(|word| self.temporary(word)).collect();
        self.library
            .decode(ty, &words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub(super) fn encode(&mut self, value: Value) -> Vec<String> {
        let ty = self.kernel.type_of(value);
        match value.constant() {
            Some(constant) => (0..ty.bytes().div_ceil(4))
                .map(|word| format!("{}u", (constant.bits() >> (32 * word)) as u32))
                .collect(),
            None => {
                let value = self.value(value);
                self.library.encode(ty, &value)
            }
        }
    }

    pub(super) fn load(&mut self, ty: ScalarType, memory: MemoryId, position: Value) -> String {
        match self.place_in_words(memory, position) {
            Some(place) => self.decode(
                ty,
                (0..place.words.len())
                    .map(|word| place.unpack(place.read(word)))
                    .collect(),
            ),
            None => self.local_place(memory, position),
        }
    }

    /// Declares a slot's second binding, and the function that loads four words by way of it where it can.
    pub(super) fn declare_vectors(&mut self, slot: u32, binding: usize) {
        self.line(format!(
            "@group(0) @binding({binding}) var<storage, read> vectors{slot}: array<vec4<u32>>;"
        ));
        self.open(format!("fn load_four{slot}(at: vec4<u32>) -> vec4<u32>"));
        self.line("let vector = at.x >> 2u;");
        self.open(format!("if all(at == vector * 4u + vec4(0u, 1u, 2u, 3u)) & (vector < arrayLength(&vectors{slot}))"));
        self.line(format!("return vectors{slot}[vector];"));
        self.close();
        self.line(format!(
            "return vec4(slot{slot}[at.x], slot{slot}[at.y], slot{slot}[at.z], slot{slot}[at.w]);"
        ));
        self.close();
    }

    pub(super) fn load_four(&mut self, memory: MemoryId, positions: [Value; 4], cells: [Cell; 4]) {
        let slot = self.bindings.memories[memory.0 as usize].map(|(slot, _)| slot as u32);
        let words = slot
            .filter(|slot| self.bindings.vector_slots.contains(slot))
            .map(|slot| {
                let positions = positions.map(|position| self.value(position)).join(", ");
                self.temporary(format!(
                    "load_four{slot}(bitcast<vec4<u32>>(vec4({positions})))"
                ))
            });
        for (lane, (cell, position)) in cells.into_iter().zip(positions).enumerate() {
            let ty = self.kernel.cells[cell.0 as usize];
            let value = match &words {
                Some(words) => self.decode(ty, vec![format!("{words}[{lane}]")]),
                None => self.load(ty, memory, position),
            };
            self.line(format!("cell_{} = {value};", cell.0));
        }
    }

    pub(super) fn store(&mut self, memory: MemoryId, position: Value, value: Value) {
        let Some(place) = self.place_in_words(memory, position) else {
            let (place, value) = (self.local_place(memory, position), self.value(value));
            return self.line(format!("{place} = {value};"));
        };
        for (word, bits) in place.words.iter().zip(self.encode(value)) {
            match &place.packing {
                Some((shift, mask)) => {
                    self.line(format!("atomicAnd(&{word}, ~({mask}u << {shift}));"));
                    self.line(format!("atomicOr(&{word}, ({bits}) << {shift});"));
                }
                None if place.atomic => self.line(format!("atomicStore(&{word}, {bits});")),
                None => self.line(format!("{word} = {bits};")),
            }
        }
    }

    /// Gives the last call that the operation takes, after writing any other.
    pub(super) fn atomic(
        &mut self,
        operator: Option<Operator>,
        memory: MemoryId,
        position: Value,
        value: Value,
    ) -> String {
        let function = operator.map_or("atomicExchange".into(), |operator| {
            format!("atomic{operator:?}")
        });
        let (words, bits) = (
            self.atomic_place(memory, position).words,
            self.encode(value),
        );
        let calls = |word: usize, bits: &str| format!("{function}(&{}, {bits})", words[word]);
        match &bits[..] {
            // Carries commute too, so the two halves of a sum need not arrive together.
            [low, high] if operator == Some(Operator::Add) => {
                let low = self.temporary(low.clone());
                let before = self.temporary(calls(0, &low));
                calls(1, &format!("{high} + u32({before} + {low} < {low})"))
            }
            [low, high] => {
                self.line(calls(0, low) + ";");
                calls(1, high)
            }
            _ => calls(0, &bits[0]),
        }
    }

    pub(super) fn exchange(
        &mut self,
        memory: MemoryId,
        position: Value,
        old: Variable,
        body: &[Step],
        new: Value,
    ) {
        let place = self.atomic_place(memory, position);
        let seen = format!("seen_{}", old.0);
        self.line(format!("var {seen} = {};", place.read(0)));
        self.open("loop");
        let before = self.decode(
            self.kernel.type_of(old.into()),
            vec![place.unpack(seen.clone())],
        );
        self.define(old, before);
        self.steps(body);
        let bits = self.encode(new).remove(0);
        let word = self.temporary(
            place
                .packing
                .as_ref()
                .map_or(bits.clone(), |(shift, mask)| {
                    format!("({seen} & ~({mask}u << {shift})) | (({bits}) << {shift})")
                }),
        );
        self.line(format!("if {word} == {seen} {{ break; }}"));
        let outcome = self.temporary(format!(
            "atomicCompareExchangeWeak(&{}, {seen}, {word})",
            place.words[0]
        ));
        self.line(format!("if {outcome}.exchanged {{ break; }}"));
        self.line(format!("{seen} = {outcome}.old_value;"));
        self.close();
    }
}
