//! Packing a function's registers.
//!
//! A compiler gives nearly every value a register of its own, so an unrolled kernel has thousands.
//! Thousands of threads with such frames would not fit in the host's cache. Most values live within
//! one basic block, and those share a few registers here.

use crate::ptx::code::{Code, MODULE, Register};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Unused,
    /// It is written before it is read, and is used only in this block, up to this instruction.
    Within {
        block: u32,
        last: u32,
    },
    Long,
}

/// Renames the `count` registers of `code`. `labels` are the instructions that a jump can lead to.
pub fn pack(code: &mut Code, count: u32, constants: &FxHashMap<u64, Register>, labels: &[u32]) {
    let lives = lives(code, count, labels);
    let mut names = vec![None; count as usize];
    code.constants = vec![0; MODULE as usize + 1];
    (0..=MODULE).for_each(|fixed| names[fixed as usize] = Some(fixed));
    for (&value, &register) in constants {
        if lives[register as usize] != Life::Unused {
            names[register as usize] = Some(code.constants.len() as Register);
            code.constants.push(value);
        }
    }

    let (mut total, mut free) = (code.constants.len() as Register, Vec::new());
    for (at, instruction) in (0..).zip(&code.instructions) {
        let len = usize::from(instruction.results + instruction.sources);
        let operands = &mut code.operands[instruction.first as usize..][..len];
        let mut ending = Vec::new();
        for operand in operands {
            let life = lives[*operand as usize];
            let reused = || if life == Life::Long { None } else { free.pop() };
            let name = names[*operand as usize].or_else(reused).unwrap_or_else(|| {
                total += 1;
                total - 1
            });
            if matches!(life, Life::Within { last, .. } if last == at) && !ending.contains(&name) {
                ending.push(name);
            }
            (names[*operand as usize], *operand) = (Some(name), name);
        }
        free.append(&mut ending);
    }
    code.registers = total as usize;
}

fn lives(code: &Code, count: u32, labels: &[u32]) -> Vec<Life> {
    let mut starts_block = vec![false; code.instructions.len() + 1];
    labels.iter().for_each(|&label| starts_block[label as usize] = true);
    let (mut lives, mut block) = (vec![Life::Unused; count as usize], 0);
    for (last, instruction) in (0..).zip(&code.instructions) {
        // Only a label ends a block: code after a conditional jump can be reached in no other way.
        block += u32::from(starts_block[last as usize]);
        let (results, sources) = instruction.operands(code);
        let uses =
            sources.iter().map(|&it| (it, false)).chain(results.iter().map(|&it| (it, true)));
        for (register, is_written) in uses {
            let life = &mut lives[register as usize];
            *life = match *life {
                Life::Unused if is_written => Life::Within { block, last },
                Life::Within { block: own, .. } if own == block => Life::Within { block, last },
                _ => Life::Long,
            };
        }
    }
    lives
}
