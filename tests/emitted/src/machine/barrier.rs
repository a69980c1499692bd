//! A block's barriers.

use super::WARP;
use super::code::Instruction;
use super::mnemonic::Meeting;
use super::thread::{State, Thread};
use anyhow::{Result, ensure};

/// The barrier that a thread waits at: its instruction, and its id.
fn waits_at<'a>(thread: &Thread<'a>) -> Option<(&'a Instruction, u32)> {
    let State::At(Meeting::Barrier, instruction) = thread.state else { return None };
    let id = &instruction.operands[usize::from(instruction.operands.len() > 2)];
    Some((instruction, thread.get(id) as u32))
}

/// Completes a barrier if every thread of the block is at it, or has exited.
pub fn complete(block: &mut [Thread]) -> Result<()> {
    let live = || block.iter().filter(|thread| !matches!(thread.state, State::Exited));
    let Some(arrivals) = live().map(waits_at).collect::<Option<Vec<_>>>() else { return Ok(()) };
    let Some(&(first, id)) = arrivals.first() else { return Ok(()) };
    if arrivals.iter().any(|&(_, other)| other != id) {
        return Ok(());
    }
    let (mnemonic, text) = (&first.mnemonic, &first.mnemonic.text);
    let (reduces, is_aligned) = (mnemonic.has("red"), mnemonic.find(&["bar", "aligned"]).is_some());
    ensure!(id < 16, "there is no barrier {id}");
    ensure!(first.operands.len() == 1 + 2 * usize::from(reduces), "the machine counts all threads");
    for &(other, _) in &arrivals {
        let other_text = &other.mnemonic.text;
        ensure!(text == other_text, "`{text}` meets `{other_text}`, which is undefined");
        ensure!(!is_aligned || std::ptr::eq(first, other), "threads are at two copies of `{text}`");
    }

    // PTX allows this, but ptxas then writes the result to the wrong register.
    for warp in block.chunks(WARP).filter(|_| reduces) {
        let mut copies = warp.iter().filter_map(waits_at).map(|(at, _)| std::ptr::from_ref(at));
        let first = copies.next();
        ensure!(copies.all(|copy| Some(copy) == first), "a warp is at two copies of `{text}`");
    }

    let votes = live().zip(&arrivals).filter(|_| reduces);
    let ayes = votes.filter(|(thread, (at, _))| thread.get(&at.operands[2]) & 1 == 1).count();
    let result = match mnemonic.find(&["and", "or"]) {
        Some("and") => (ayes == arrivals.len()).into(),
        Some(_) => (ayes > 0).into(),
        None => ayes as u128,
    };
    for thread in block {
        if let Some((instruction, _)) = waits_at(thread) {
            if reduces {
                thread.set(&instruction.operands[0], result);
            }
            thread.state = State::Ready;
        }
    }
    Ok(())
}
