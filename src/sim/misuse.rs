//! Reports of memory that Rust source misuses, or that has run out.

use super::FaultKind;
use super::memory::Target;
use super::run::Run;
use super::sites::Caller;
use crate::contract::SpaceKind;
use device_atomic_sim::Report;
use device_atomic_sim::grid::Slot;
use device_atomic_sim::model::Access;
use std::{format, io};

fn misuse(run: &Run, title: &str, access: &Access) -> Report {
    run.grid.scene().label(Report::new(FaultKind::MisusedMemory, title), access, ["this", ""])
}

/// `write` is the latest one to the cell, if it has had one.
pub fn unwritten(run: &Run, read: &Access, write: Option<Access>) -> Report {
    let report = misuse(run, "shared memory is read before it is written", read);
    match write {
        Some(write) => {
            let report = run.grid.scene().label(report, &write, ["does not wait for this", ""]);
            report.help("put a barrier between them")
        }
        None if run.memory.has_uninit_cells => report
            .note("a cell that is set up as a `MaybeUninit` counts as unwritten, whatever it holds")
            .help("write the cell before it is read, or set it up as a type without `MaybeUninit`"),
        None => report
            .note("a block's shared memory starts unwritten, and nothing has written this cell")
            .help("store to the cell first, and put a barrier before other threads use it"),
    }
}

pub fn other_block(run: &Run, access: &Access, block: u32) -> Report {
    misuse(run, "one block uses another's shared memory", access)
        .note(format!("the cell belongs to {}", run.grid.topology().block_name(block)))
        .help("keep what blocks share in global memory")
}

pub fn wrong_space(run: &Run, target: &Target, access: &Access, is: &str) -> Report {
    let (promised, any) = (target.space, SpaceKind::Generic);
    misuse(run, "a cell is not in the space that its type names", access)
        .note(format!("the type says `space::{promised:?}`, but the cell is {is}"))
        .help(format!("use `space::{any:?}`, which is right for any address"))
}

pub fn other_stack(run: &Run, target: &Target, access: &Access) -> Report {
    let owner = match run.threads.iter().position(|it| it.stack.contains(&target.address)) {
        Some(slot) => run.grid.topology().thread_name(run.grid.thread(slot)),
        None => "a thread that has ended".into(),
    };
    misuse(run, "one thread uses another's stack", access)
        .note(format!("the cell is a variable of {owner}; on a GPU, no other can reach it"))
        .help("keep what threads share in shared or global memory")
}

/// A thread has used more than `size` bytes of stack.
pub fn stack_overflow(size: usize) -> Report {
    Report::new(FaultKind::StackOverflow, "a thread has run out of stack")
        .help(format!("give it more, as with `Checker::stack_size({})`", size.saturating_mul(4)))
}

pub fn stack_overflow_at(run: &Run, slot: Slot, caller: Caller) -> Report {
    let (thread, size) = (run.grid.topology().thread_name(run.grid.thread(slot)), run.stacks.size);
    stack_overflow(size).at(caller, format!("{thread} has used more than {size} bytes by here"))
}

pub fn no_stack(error: io::Error) -> Report {
    Report::new(FaultKind::Refused, format!("cannot allocate a thread's stack: {error}"))
        .help("lower `Checker::stack_size` or `Checker::resident_blocks`")
}

pub fn too_much_shared(bytes: usize, limit: usize, caller: Caller) -> Report {
    Report::new(FaultKind::Refused, "a kernel has too much static shared memory")
        .at(caller, format!("this brings it to {bytes} bytes, and there is room for {limit}"))
        .note("each block gets every array of the kernel, even those in branches that it skips")
        .help("use smaller arrays, or `with_dynamic_shared`")
}
