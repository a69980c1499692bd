//! Reports of launches that do not end: who waits for what.

use super::{Fault, FaultKind, bits, count, describe};
use crate::sim::Site;
use crate::sim::run::{Barrier, Collective, Grid, Pair, Slot, Status, Task};
use std::format;
use std::string::String;
use std::vec::Vec;

/// The most places in the source that a report shows.
const MAX_PLACES: usize = 6;

const SAME_COLLECTIVES: &str =
    "have every thread of a block or warp call the same collectives, in the same order";

pub fn deadlock(grid: &Grid) -> Fault {
    let fault = Fault::new(FaultKind::Hang, "deadlock: every thread waits for another");
    list_threads(grid, fault).help(SAME_COLLECTIVES)
}

pub fn endless_wait(grid: &Grid) -> Fault {
    let fault = Fault::new(FaultKind::Hang, "hang: threads wait for a write that never comes");
    explain_polls(grid, fault).help(raise_budget(grid, "if the wait would end by itself"))
}

/// A launch has spent its budget on polls, but in a loop that may end by itself.
pub fn long_poll(grid: &Grid) -> Fault {
    let fault = explain_polls(grid, past_budget(grid));
    fault.help(raise_budget(grid, "if the loop would end by itself"))
}

fn explain_polls(grid: &Grid, fault: Fault) -> Fault {
    let mut fault = list_threads(grid, fault);
    let polled = grid.tasks.iter().filter(|task| task.status == Status::Ready);
    let last_write = polled.filter_map(|task| grid.memory.last_write(task.spin.polled()?.0)).next();
    if let Some(write) = last_write {
        let label = format!("the last write there was this {}", describe(&write, grid.topology()));
        fault = fault.at(write.site, label);
    }
    fault = fault.note(format!("no cell has changed in the last {} steps", grid.budget.idle));
    let unstarted = grid.unstarted.len() * grid.topology().cluster_len as usize;
    if unstarted > 0 {
        let resident = count(grid.blocks.len(), "block");
        fault = fault
            .note(format!(
                "{} cannot start, as there is room for {resident}",
                count(unstarted, "block")
            ))
            .help(
                "wait only for blocks that have started, as by numbering them with `fetch_add`;\n\
                 for a cooperative launch, raise `Checker::resident_blocks`",
            );
    } else if grid.tasks.iter().any(is_at_collective) {
        fault = fault.help("see that no thread waits for a write that comes after a collective");
    } else {
        fault = fault.help("see that some thread makes the write, on every path");
    }
    fault
}

pub fn over_budget(grid: &Grid) -> Fault {
    list_threads(grid, past_budget(grid)).help(raise_budget(grid, "if no loop is endless"))
}

fn past_budget(grid: &Grid) -> Fault {
    let title = format!("a launch has not ended within its budget of {} steps", grid.budget.limit);
    Fault::new(FaultKind::OverBudget, title)
}

pub fn mismatched_calls(grid: &Grid, one: Slot, other: Slot) -> Fault {
    let title = match grid.tasks[one].status {
        Status::AtBarrier { .. } => "the threads of a block are at different kinds of barrier",
        _ => "the lanes of a warp are at different collectives",
    };
    let label = |fault, slot| label_threads(grid, fault, &grid.tasks[slot], 1);
    let fault = [one, other].into_iter().fold(Fault::new(FaultKind::Hang, title), label);
    let names = [one, other].map(|slot| match grid.tasks[slot].call().name {
        Some([method, "()"]) => format!("`{method}`"),
        Some([method, value]) => format!("`{method}::<{value}>`"),
        None => "a collective inside this crate".into(),
    });
    fault.note(format!("one calls {}, and the other {}", names[0], names[1])).help(SAME_COLLECTIVES)
}

/// `slot` waits for threads that have ended, after the calls of `pair` were taken for one.
pub fn ended_short(grid: &Grid, slot: Slot, [one, other]: Pair) -> Fault {
    let fault = Fault::new(FaultKind::Hang, "some threads make more collective calls than others");
    let [first, second] = [one.0, other.0].map(|thread| grid.topology().thread_name(thread));
    label_threads(grid, fault, &grid.tasks[slot], 1)
        .at(one.1, format!("earlier, this call by {first}"))
        .at(other.1, format!("paired up with this different call by {second}"))
        .note("threads that should take part in the last call have already ended")
        .help(SAME_COLLECTIVES)
        .help("give a loop with a barrier in it the same number of rounds in every thread")
}

pub fn absent_lane(grid: &Grid, slot: Slot, lane: u32) -> Fault {
    let fault = Fault::new(FaultKind::Hang, "a shuffle reads a lane that takes no part in it");
    label_threads(grid, fault, &grid.tasks[slot], 1)
        .note(format!("lane {lane} has ended, or is past the end of the block"))
        .help(SAME_COLLECTIVES)
}

fn raise_budget(grid: &Grid, when: &str) -> String {
    let more = grid.budget.limit.saturating_mul(10);
    format!("{when}, raise the budget, as with `Checker::steps({more})`")
}

fn is_at_collective(task: &Task) -> bool {
    matches!(task.status, Status::AtBarrier { .. } | Status::AtCollective { .. })
}

/// What a thread is doing, as a verb and the rest.
fn activity(task: &Task) -> (&'static str, &'static str) {
    match task.status {
        Status::AtBarrier { barrier, .. } => match barrier {
            Barrier::Plain => ("wait", "at this barrier for the rest of the block"),
            Barrier::Counting => ("wait", "at this counting barrier for the rest of the block"),
            Barrier::SetUp => ("wait", "here for the rest of the block, to share memory"),
        },
        Status::AtCollective { collective, .. } => match collective {
            Collective::Shuffle { .. } | Collective::Match(_) => {
                ("wait", "at this shuffle for the rest of the warp")
            }
            Collective::Ballot(_) => ("wait", "at this vote for the rest of the warp"),
            Collective::Sync => ("wait", "at this sync for the rest of the warp"),
        },
        _ if task.spin.polled().is_some() => ("spin", "here"),
        _ => ("run", "here"),
    }
}

/// Labels each place where threads are. Those that spin come first, as the others wait for them.
fn list_threads(grid: &Grid, mut fault: Fault) -> Fault {
    let mut tasks: Vec<_> = grid.tasks.iter().filter(|task| task.status != Status::Ended).collect();
    tasks.sort_by_key(|task| (is_at_collective(task), task.thread.id));
    let place = |task: &Task| -> (Option<Site>, _) { (task.site, activity(task)) };
    let mut groups: Vec<(&Task, usize)> = Vec::new();
    for task in tasks.into_iter().filter(|task| task.site.is_some()) {
        match groups.iter_mut().find(|(first, _)| place(first) == place(task)) {
            Some((_, threads)) => *threads += 1,
            None => groups.push((task, 1)),
        }
    }
    for &(first, threads) in groups.iter().take(MAX_PLACES) {
        fault = label_threads(grid, fault, first, threads);
    }
    match groups.iter().skip(MAX_PLACES).map(|(_, threads)| threads).sum() {
        0 => fault,
        rest => fault.note(format!("not shown: {} elsewhere", count(rest, "thread"))),
    }
}

/// Labels the place of `first`, where there are this many `threads`.
fn label_threads(grid: &Grid, fault: Fault, first: &Task, threads: usize) -> Fault {
    let (name, (verb, rest)) = (grid.topology().thread_name(first.thread.id), activity(first));
    let mut label = match threads {
        1 => format!("{name} {verb}s {rest}"),
        _ => format!("{name} and {} {verb} {rest}", count(threads - 1, "other")),
    };
    if let Some((_, value)) = first.spin.polled().filter(|_| !is_at_collective(first)) {
        label += &format!(", on a cell that holds {}", bits(value.into()));
    }
    fault.at(first.site.expect("the thread has taken a step"), label)
}
