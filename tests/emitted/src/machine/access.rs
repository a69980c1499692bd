//! Loads, stores and atomics. Each takes effect at once, for every thread.

use super::code::Instruction;
use super::memory::{self, Arena, Memory};
use super::mnemonic::Access;
use super::thread::Thread;
use anyhow::{Context, Result, ensure};
use std::ops::Range;

/// The fences that ran, and the accesses to some watched bytes.
#[derive(Default)]
pub struct Trace<'a> {
    pub watched: Range<u64>,
    pub mnemonics: Vec<&'a str>,
}

/// What a thread shares with others.
pub struct Surroundings<'s, 'a> {
    pub global: &'s mut Arena,
    pub shared: &'s mut Arena,
    pub neighbour: &'s mut Arena,
    pub trace: &'s mut Trace<'a>,
}

impl<'a> Surroundings<'_, 'a> {
    /// Returns whether other threads can reach the memory.
    pub fn access(
        &mut self,
        thread: &mut Thread,
        instruction: &'a Instruction,
        access: &Access,
    ) -> Result<bool> {
        let (format, operands) = (instruction.mnemonic.format, &instruction.operands);
        let (results, [address, sources @ ..]) = operands.split_at(access.loads.into()) else {
            anyhow::bail!("no address");
        };
        let results = results.first().map_or(&[][..], |results| results.elements());
        let values = sources.first().map_or(&[][..], |values| values.elements());

        let address =
            (thread.get(address) as u64).wrapping_add(access.memory.map_or(0, Memory::base));
        let memory =
            Memory::of(address).filter(|&it| access.memory.is_none_or(|named| named == it));
        let memory = memory.context("the address is in another space")?;
        ensure!(!(access.is_strong && memory == Memory::Stack), "it is undefined on the stack");
        ensure!(
            !(access.is_wrong_across_a_cluster && memory == Memory::Neighbour),
            "ptxas does not make it atomic in another block's shared memory"
        );
        // A packed register holds two elements, and any other holds one.
        let per_register = 1 + usize::from(access.is_packed);
        let (size, registers) = (format.bytes() as usize, results.len().max(values.len()));
        let stride = per_register * size;
        ensure!(address.is_multiple_of((registers * stride) as u64), "the address is misaligned");
        if self.trace.watched.contains(&address) {
            self.trace.mnemonics.push(&instruction.mnemonic.text);
        }

        for nth in 0..registers {
            let [value, second] =
                [values.get(nth), sources.get(1)].map(|it| it.map_or(0, |it| thread.get(it)));
            let arena = match memory {
                Memory::Global => &mut *self.global,
                Memory::Shared => &mut *self.shared,
                Memory::Neighbour => &mut *self.neighbour,
                Memory::Stack => &mut thread.stack,
            };
            let bytes = arena.bytes(address + (nth * stride) as u64, stride)?;
            let mut loaded = 0;
            for (bytes, shift) in bytes.chunks_exact_mut(size).zip([0, format.bits]) {
                let old = memory::decode(bytes, format);
                loaded |= old << shift;
                if let Some(formula) = &access.stores {
                    let is_global = (memory == Memory::Global).into();
                    memory::encode(bytes, formula([old, value >> shift, second, is_global]));
                }
            }
            if let Some(result) = results.get(nth) {
                thread.set(result, loaded);
            }
        }
        Ok(memory != Memory::Stack)
    }
}
