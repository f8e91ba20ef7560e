//! Small buffers on the stack. One that is only loaded from and stored to needs no slot in the heap.

use super::state::*;
use crate::support;
use arrc_machine::LARGEST_VARYING;
use arrc_plan::loops::{Argument, Variable};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, StackSlotData, StackSlotKind, Value, types::I64};

impl Emitter<'_, '_> {
    fn on_stack(&mut self, bytes: usize, length: Value) -> Buffer {
        let place = self.code.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            bytes.max(8) as u32,
            4,
        ));
        Buffer {
            slot: self.word(0),
            data: self.code.ins().stack_addr(I64, place, 0),
            length,
        }
    }

    /// `on_heap` allocates it as any other.
    pub fn allocate_local(
        &mut self,
        buffer: Variable,
        sizes: &[Argument],
        on_heap: impl FnOnce(&mut Self),
    ) {
        let width = self.ty(buffer).element().bytes();
        if let Some(length) = self.local[&buffer] {
            let known = self.word(length as i64);
            let local = self.on_stack(length * width, known);
            self.held.insert(buffer, Held::Buffer(local));
            return;
        }
        let sizes = sizes.iter().filter_map(|size| {
            if let Argument::Scalar(size) = size {
                Some(*size)
            } else {
                None
            }
        });
        let sizes: Vec<Value> = sizes.map(|size| self.scalar(size)).collect();
        let length = sizes[1..]
            .iter()
            .fold(sizes[0], |length, size| self.code.ins().imul(length, *size));
        let bits = sizes
            .iter()
            .fold(length, |bits, size| self.code.ins().bor(bits, *size));
        let is_small = self.code.ins().icmp_imm_u(
            IntCC::UnsignedLessThan,
            bits,
            (LARGEST_VARYING / width) as i64,
        );
        let (large, end) = (self.cold_block(), self.code.create_block());
        let [slot, data, whole] = [(); 3].map(|()| self.code.append_block_param(end, I64));
        let finish = |this: &mut Self, own: Buffer| {
            this.code
                .ins()
                .jump(end, &arguments(&[own.slot, own.data, own.length]))
        };
        self.continue_if(is_small, large);
        let local = self.on_stack(LARGEST_VARYING, length);
        finish(self, local);
        self.code.switch_to_block(large);
        on_heap(self);
        finish(self, self.buffer(buffer));
        self.code.switch_to_block(end);
        self.held.insert(
            buffer,
            Held::Buffer(Buffer {
                slot,
                data,
                length: whole,
            }),
        );
    }

    pub fn release(&mut self, buffer: Variable) {
        let slot = self.buffer(buffer).slot;
        let release = |this: &mut Self| {
            let words = [this.context, slot].map(|word| this.parked(word));
            this.call_support(support::release as _, &words);
        };
        match self.local.get(&buffer) {
            None => release(self),
            Some(Some(_)) => {}
            Some(None) => {
                let own = self.parked(slot);
                let is_local = self.code.ins().icmp_imm_u(IntCC::Equal, own, 0);
                self.usually(is_local, |_| (), release);
            }
        }
    }
}
