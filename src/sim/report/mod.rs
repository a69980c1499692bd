//! The wording of every fault.

mod advice;
mod fault;
mod hang;
mod memory;
mod panic;
mod trail;

pub use fault::{Fault, FaultKind};
pub use hang::{
    absent_lane, deadlock, ended_short, endless_wait, long_poll, mismatched_calls, over_budget,
};
pub use memory::{
    no_stack, other_stack, out_of_memory, race, stack_overflow, too_much_shared, unwritten,
    wrong_home, wrong_space,
};
pub use panic::{PanicCapture, Stopped, abort_unwinding, kernel_panic, test_panic};
pub use trail::{StaleReads, Trail};

use super::model::{Access, Kind};
use super::topology::Topology;
use std::format;
use std::string::String;

/// As "Acquire load".
fn noun(access: &Access) -> String {
    let (kind, order) =
        access.within.map_or((access.kind, access.order), |order| (Kind::Update, order));
    let name = match kind {
        Kind::PlainRead => return "plain read".into(),
        Kind::PlainWrite => return "plain write".into(),
        Kind::Load => "load",
        Kind::Store => "store",
        Kind::Update => "read-modify-write",
        Kind::FailedExchange => "failed compare-exchange",
        Kind::Fence => "fence",
    };
    format!("{order:?} {name}")
}

/// As "Acquire load at Block scope, by thread 0 of block 1".
fn describe(access: &Access, topology: &Topology) -> String {
    let thread = topology.thread_name(access.thread());
    match access.kind.is_plain() {
        true => format!("{}, by {thread}", noun(access)),
        false => format!("{} at {:?} scope, by {thread}", noun(access), access.scope),
    }
}

/// A cell's bits. Large ones are seldom counts, so they are shown in hexadecimal.
fn bits(value: u128) -> String {
    if value < 1 << 24 { format!("{value}") } else { format!("{value:#x}") }
}

/// As "1 thread" or "2 threads".
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
