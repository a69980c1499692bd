//! Reports of races, and of memory that is misused or has run out.

use super::{Fault, FaultKind, StaleReads, describe, noun};
use crate::sim::memory::Target;
use crate::sim::model::Access;
use crate::sim::run::{Grid, Slot};
use crate::sim::{ScopeKind, Site, SpaceKind};
use std::{format, io};

pub fn race(grid: &Grid, slot: Slot, earlier: &Access, later: &Access) -> Fault {
    let topology = grid.topology();
    let distance = topology.distance(earlier.thread(), later.thread());
    let is_plain = earlier.kind.is_plain() || later.kind.is_plain();
    let fault = match is_plain {
        true => Fault::new(FaultKind::DataRace, "data race"),
        false => Fault::new(FaultKind::NarrowScope, "the scope of an atomic is too narrow"),
    };
    let apart = match distance {
        ScopeKind::Thread | ScopeKind::Warp => "one warp",
        ScopeKind::Block => "different warps of one block",
        ScopeKind::Cluster => "different blocks of one cluster",
        ScopeKind::Device | ScopeKind::System => "different blocks",
    };
    let fault = fault
        .at(later.site, format!("this {}", describe(later, topology)))
        .at(earlier.site, format!("races with this {}", describe(earlier, topology)))
        .note(format!("the threads are in {apart}, and neither access happens before the other"));

    if !is_plain {
        let named = |access: &Access| format!("the {:?}-scoped {}", access.scope, noun(access));
        let which = match [later, earlier].map(|access| access.scope < distance) {
            [true, true] => "both accesses".into(),
            [true, false] => named(later),
            [false, _] => named(earlier),
        };
        return fault.help(format!("give {which} `scope::{distance:?}`"));
    }
    // One thread often acquires for its whole block, so ask them all. The last best wins.
    let slots = grid.block_of(slot).1.filter(|_| distance > ScopeKind::Block).chain([slot]);
    let advice = slots
        .map(|slot| &grid.tasks[slot])
        .filter_map(|task| task.trail.advice(&task.thread, [earlier, later], topology));
    if let Some((_, advice)) = advice.max_by_key(|(rank, _)| *rank) {
        return advice.explain(fault, topology);
    }
    // With no flag between them, the thread may have come here because of a stale load.
    let (task, mut stale) = (&grid.tasks[slot], StaleReads::default());
    stale.extend(task.trail.stale_reads(&task.thread, topology));
    match distance {
        ScopeKind::Warp => fault.help("put a barrier or `lanes.sync()` between them"),
        ScopeKind::Block => fault.help("put a barrier between them"),
        _ if !stale.is_empty() => stale.explain(fault),
        _ => fault.help(format!(
            "order them with Release and Acquire at {distance:?} scope, or put them in two launches"
        )),
    }
}

fn misuse(grid: &Grid, title: &str, access: &Access) -> Fault {
    let label = format!("this {}", describe(access, grid.topology()));
    Fault::new(FaultKind::MisusedMemory, title).at(access.site, label)
}

pub fn unwritten(grid: &Grid, target: &Target, read: &Access) -> Fault {
    let fault = misuse(grid, "shared memory is read before it is written", read);
    match grid.memory.last_write(target.address) {
        Some(write) => fault
            .at(write.site, format!("does not wait for this {}", describe(&write, grid.topology())))
            .help("put a barrier between them"),
        None if grid.memory.has_uninit_cells => fault
            .note("a cell that is set up as a `MaybeUninit` counts as unwritten, whatever it holds")
            .help("write the cell before it is read, or set it up as a type without `MaybeUninit`"),
        None => fault
            .note("a block's shared memory starts unwritten, and nothing has written this cell")
            .help("store to the cell first, and put a barrier before other threads use it"),
    }
}

/// An access that does not suit global memory, or the shared memory of `block`.
pub fn wrong_home(grid: &Grid, target: &Target, access: &Access, block: Option<u32>) -> Fault {
    match block {
        None => wrong_space(grid, target, access, "in global memory"),
        Some(block) if block == access.thread().block => {
            wrong_space(grid, target, access, "in shared memory")
        }
        Some(block) => misuse(grid, "one block uses another's shared memory", access)
            .note(format!("the cell belongs to {}", grid.topology().block_name(block)))
            .help("keep what blocks share in global memory"),
    }
}

pub fn wrong_space(grid: &Grid, target: &Target, access: &Access, is: &str) -> Fault {
    let (promised, any) = (target.space, SpaceKind::Generic);
    misuse(grid, "a cell is not in the space that its type names", access)
        .note(format!("the type says `space::{promised:?}`, but the cell is {is}"))
        .help(format!("use `space::{any:?}`, which is right for any address"))
}

pub fn other_stack(grid: &Grid, target: &Target, access: &Access) -> Fault {
    let owner = match grid.tasks.iter().find(|task| task.stack.contains(&target.address)) {
        Some(task) => grid.topology().thread_name(task.thread.id),
        None => "a thread that has ended".into(),
    };
    misuse(grid, "one thread uses another's stack", access)
        .note(format!("the cell is a variable of {owner}; on a GPU, no other can reach it"))
        .help("keep what threads share in shared or global memory")
}

pub fn stack_overflow(grid: &Grid, slot: Slot, site: Site) -> Fault {
    let (thread, size) =
        (grid.topology().thread_name(grid.tasks[slot].thread.id), grid.stacks.size);
    Fault::new(FaultKind::StackOverflow, "a thread has run out of stack")
        .at(site, format!("{thread} has used more than {size} bytes by here"))
        .help(format!("give it more, as with `Checker::stack_size({})`", size.saturating_mul(4)))
}

pub fn out_of_memory(grid: &Grid, slot: Slot) -> Fault {
    let (task, limit) = (&grid.tasks[slot], grid.plan.memory);
    let thread = grid.topology().thread_name(task.thread.id);
    Fault::new(FaultKind::OverBudget, format!("a launch needs more than {limit} bytes to check"))
        .at(task.site.expect("a step has a site"), format!("{thread} had come this far"))
        .note("the simulator keeps a record of each cell that a launch has accessed")
        .help("test on a smaller input, or allow more with `Checker::memory`")
}

pub fn no_stack(error: io::Error) -> Fault {
    Fault::new(FaultKind::Refused, format!("cannot allocate a thread's stack: {error}"))
        .help("lower `Checker::stack_size` or `Checker::resident_blocks`")
}

pub fn too_much_shared(bytes: usize, limit: usize, site: Site) -> Fault {
    Fault::new(FaultKind::Refused, "a kernel has too much static shared memory")
        .at(site, format!("this brings it to {bytes} bytes, and there is room for {limit}"))
        .note("each block gets every array of the kernel, even those in branches that it skips")
        .help("use smaller arrays, or `with_dynamic_shared`")
}
