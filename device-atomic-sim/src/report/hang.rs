//! Reports of launches that do not end: who waits for what.

use super::{FaultKind, Report, bits, count};
use crate::grid::{BarrierKind, Collective, Grid, Pair, Slot, Status, Task};
use crate::model::Time;
use crate::{Language, Site};

/// The most places in the source that a report shows.
const MAX_PLACES: usize = 6;

const SAME_COLLECTIVES: &str =
    "have every thread of a block or warp call the same collectives, in the same order";

pub(crate) fn deadlock(grid: &Grid) -> Report {
    let report = Report::new(FaultKind::Hang, "deadlock: every thread waits for another");
    let counted = (0..grid.slots()).find_map(|slot| match grid.tasks[slot].status {
        Status::AtBarrier { barrier, .. } => Some((slot, barrier.id, barrier.threads?)),
        _ => None,
    });
    let report = list_threads(grid, report);
    if grid.holders.values().any(|holders| !holders.is_empty()) {
        return list_holders(grid, report);
    }
    let Some((slot, id, threads)) = counted else { return report.help(SAME_COLLECTIVES) };
    let warps = grid.blocks[grid.block_of(slot).0].barriers.warps_at(id);
    let arrived = warps * grid.topology().warp_width;
    report
        .note(format!("barrier {id} waits for {threads} threads, and {arrived} have arrived"))
        .help("give the barrier the number of threads that reach it, counted in whole warps")
}

/// A launch in which every thread is blocked, or is in a loop that only another's write can end.
pub fn endless_wait(grid: &mut Grid) -> Report {
    let report = Report::new(FaultKind::Hang, "hang: threads wait for a write that never comes");
    explain_polls(grid, report).help(raise_budget(grid, "if the wait would end by itself"))
}

/// A launch has spent its budget on polls, but in a loop that may end by itself.
pub fn long_poll(grid: &mut Grid) -> Report {
    let report = explain_polls(grid, past_budget(grid));
    report.help(raise_budget(grid, "if the loop would end by itself"))
}

/// The blocks that have no room to start.
#[derive(Clone, Copy)]
pub(crate) struct Unstarted {
    blocks: usize,
    room: usize,
    language: Language,
}

impl Unstarted {
    pub fn of(grid: &Grid) -> Self {
        let blocks = grid.unstarted.len() * grid.topology().cluster_len as usize;
        Self { blocks, room: grid.blocks.len(), language: grid.scene().language() }
    }

    pub fn explain(self, report: Report) -> Report {
        let [blocks, room] = [self.blocks, self.room].map(|blocks| count(blocks, "block"));
        report.note(format!("{blocks} cannot start, as there is room for {room}")).help(
            self.language.pick(
                "wait only for blocks that have started, as by numbering them with `fetch_add`;\n\
                 for a cooperative launch, raise `Checker::resident_blocks`",
                "wait only for blocks that have started, as by numbering them with `atomicAdd`;\n\
                 or size the grid by its occupancy, and use a cooperative launch",
            ),
        )
    }
}

fn explain_polls(grid: &mut Grid, report: Report) -> Report {
    let mut report = list_threads(grid, report);
    let waiting = grid.tasks.iter().filter(|task| task.status == Status::Ready);
    let polled = Vec::from_iter(waiting.filter_map(|task| Some(task.spin.polled()?.0)));
    let has_holders = polled.iter().any(|it| grid.holders.get(it).is_some_and(|it| !it.is_empty()));
    if has_holders && grid.unstarted.is_empty() {
        return list_holders(grid, report);
    }
    if let Some(write) = polled.into_iter().find_map(|address| grid.shadow.last_write(address)) {
        report = grid.scene.label(report, &write, ["the last write there was this", ""]);
    }
    report = report.note(format!("no cell has changed in the last {} steps", grid.budget.idle));
    if !grid.unstarted.is_empty() {
        Unstarted::of(grid).explain(report)
    } else if grid.tasks.iter().any(is_at_collective) {
        report.help("see that no thread waits for a write that comes after a collective")
    } else {
        report.help("see that some thread makes the write, on every path")
    }
}

pub(crate) fn over_budget(grid: &Grid) -> Report {
    list_threads(grid, past_budget(grid)).help(raise_budget(grid, "if no loop is endless"))
}

pub(crate) fn out_of_time(grid: &Grid) -> Report {
    let title = format!("a launch has taken about {} steps, which is the most", Time::MAX);
    list_threads(grid, Report::new(FaultKind::OverBudget, title)).help("test on a smaller input")
}

pub(crate) fn out_of_memory(grid: &Grid, slot: Slot) -> Report {
    let settings = grid.plan.settings;
    let title = format!("a launch needs more than {} bytes to check", settings.memory);
    let thread = grid.topology().thread_name(grid.thread(slot));
    let more = (settings.spell)("memory", (settings.memory as u64).saturating_mul(4));
    let report = Report::new(FaultKind::OverBudget, title);
    let places = grid.site(slot).into_iter().map(|site| grid.scene.place(site));
    places
        .fold(report, |report, place| report.at(place, format!("{thread} had come this far")))
        .note("the simulator keeps a record of each word that a launch has accessed")
        .help(format!("test on a smaller input, or allow more, as with {more}"))
}

fn past_budget(grid: &Grid) -> Report {
    let title = format!("a launch has not ended within its budget of {} steps", grid.budget.limit);
    Report::new(FaultKind::OverBudget, title)
}

pub(crate) fn divergent_barrier(grid: &Grid, one: Slot, other: Slot) -> Report {
    let report = Report::new(FaultKind::Hang, "divergent barrier: one warp is at two barriers");
    let label = |report, slot| label_threads(grid, report, &grid.tasks[slot], 1);
    [one, other]
        .into_iter()
        .fold(report, label)
        .note("all the threads of a warp must reach the same `__syncthreads()`")
        .help(
            "move the barrier out of the branch, or make the condition the same in the whole block",
        )
}

pub(crate) fn outside_own_mask(grid: &Grid, slot: Slot, mask: u64) -> Report {
    let report = Report::new(FaultKind::Hang, "a lane is not in the mask that it gives");
    let lane = grid.topology().lane(grid.thread(slot));
    label_threads(grid, report, &grid.tasks[slot], 1)
        .note(format!("it is lane {lane}, and the mask is {mask:#010x}"))
        .help("name every lane that makes the call, as with `__ballot_sync` before the branch")
}

pub(crate) fn misused_cluster_barrier(grid: &Grid, slot: Slot) -> Report {
    let title = "a cluster's barrier is not arrived at and waited for in turn";
    label_threads(grid, Report::new(FaultKind::Hang, title), &grid.tasks[slot], 1)
        .help("follow each `barrier.cluster.arrive` with one `barrier.cluster.wait`")
}

pub(crate) fn mismatched_calls(grid: &Grid, one: Slot, other: Slot) -> Report {
    let title = match grid.tasks[one].status {
        Status::AtBarrier { .. } => "the threads of a block are at different kinds of barrier",
        _ => "the lanes of a warp are at different collectives",
    };
    let label = |report, slot| label_threads(grid, report, &grid.tasks[slot], 1);
    let report = [one, other].into_iter().fold(Report::new(FaultKind::Hang, title), label);
    let names = [one, other].map(|slot| match grid.tasks[slot].call.name {
        Some([method, "()"]) => format!("`{method}`"),
        Some([method, value]) => format!("`{method}::<{value}>`"),
        None => "a collective inside this crate".into(),
    });
    match names {
        [one, other] if one == other => report,
        [one, other] => report.note(format!("one calls {one}, and the other {other}")),
    }
    .help(SAME_COLLECTIVES)
}

/// `slot` waits for threads that have ended, after the calls of `pair` were taken for one.
pub(crate) fn ended_short(grid: &Grid, slot: Slot, [one, other]: Pair) -> Report {
    let report =
        Report::new(FaultKind::Hang, "some threads make more collective calls than others");
    let [first, second] = [one.0, other.0].map(|thread| grid.topology().thread_name(thread));
    label_threads(grid, report, &grid.tasks[slot], 1)
        .at(grid.scene.place(one.1), format!("earlier, this call by {first}"))
        .at(grid.scene.place(other.1), format!("paired up with this different call by {second}"))
        .note("threads that should take part in the last call have already ended")
        .help(SAME_COLLECTIVES)
        .help("give a loop with a barrier in it the same number of rounds in every thread")
}

/// The shuffle of `slot` reads from `lane`, which has ended or does not exist.
pub fn absent_lane(grid: &Grid, slot: Slot, lane: u32) -> Report {
    let report = Report::new(FaultKind::Hang, "a shuffle reads a lane that takes no part in it");
    let thread = grid.topology().thread_name(grid.thread(slot));
    let label = format!("{thread} waits at this shuffle for the rest of the warp");
    report
        .at(grid.scene.place(grid.tasks[slot].call.site), label)
        .note(format!("lane {lane} has ended, or is past the end of the block"))
        .help(SAME_COLLECTIVES)
}

fn raise_budget(grid: &Grid, when: &str) -> String {
    let more = grid.budget.limit.saturating_mul(10);
    format!("{when}, raise the budget, as with {}", (grid.plan.settings.spell)("steps", more))
}

fn is_at_collective(task: &Task) -> bool {
    matches!(
        task.status,
        Status::AtBarrier { .. } | Status::AtCollective { .. } | Status::AtClusterBarrier
    )
}

/// What a thread is doing, as a verb and the rest.
fn activity(task: &Task) -> (&'static str, &'static str) {
    match task.status {
        Status::AtBarrier { barrier, .. } => match barrier.kind {
            BarrierKind::Plain | BarrierKind::Arrive => {
                ("wait", "at this barrier for the rest of the block")
            }
            BarrierKind::Counting => ("wait", "at this counting barrier for the rest of the block"),
            BarrierKind::SetUp => ("wait", "here for the rest of the block, to share memory"),
        },
        Status::AtCollective { collective, .. } => match collective {
            Collective::Shuffle | Collective::Match => {
                ("wait", "at this shuffle for the rest of the warp")
            }
            Collective::Vote => ("wait", "at this vote for the rest of the warp"),
            Collective::Sync => ("wait", "at this sync for the rest of the warp"),
        },
        Status::AtClusterBarrier => ("wait", "at this barrier for the rest of the cluster"),
        _ if task.spin.polled().is_some() => ("spin", "here"),
        _ => ("run", "here"),
    }
}

/// Labels each place where threads are. Those that spin come first, as the others wait for them.
fn list_threads(grid: &Grid, mut report: Report) -> Report {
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
        report = label_threads(grid, report, first, threads);
    }
    match groups.iter().skip(MAX_PLACES).map(|(_, threads)| threads).sum() {
        0 => report,
        rest => report.note(format!("not shown: {} elsewhere", count(rest, "thread"))),
    }
}

/// Labels the places where the threads that hold a lock or a permit took it.
fn list_holders(grid: &Grid, report: Report) -> Report {
    let mut holders = Vec::from_iter(grid.holders.values().flatten().copied());
    holders.sort_by_key(|&(thread, site)| (thread, site.0));
    let label = |report: Report, &(thread, site)| {
        let runs = grid.tasks.iter().any(|it| it.thread.id == thread && it.status != Status::Ended);
        let (name, rest) = (
            grid.topology().thread_name(thread),
            if runs { "still holds it" } else { "has ended" },
        );
        report.at(grid.scene.place(site), format!("{name} took the lock here, and {rest}"))
    };
    (holders.iter().take(MAX_PLACES).fold(report, label)).help(
        "take locks in one order, and give each back before a barrier, a collective or the end",
    )
}

/// Labels the place of `first`, where there are this many `threads`.
fn label_threads(grid: &Grid, report: Report, first: &Task, threads: usize) -> Report {
    let (name, (verb, rest)) = (grid.topology().thread_name(first.thread.id), activity(first));
    let mut label = match threads {
        1 => format!("{name} {verb}s {rest}"),
        _ => format!("{name} and {} {verb} {rest}", count(threads - 1, "other")),
    };
    if let Some((_, value)) = first.spin.polled().filter(|_| !is_at_collective(first)) {
        label += &format!(", on a cell that holds {}", bits(value.into()));
    }
    report.at(grid.scene.place(first.site.unwrap_or(first.call.site)), label)
}
