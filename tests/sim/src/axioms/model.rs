//! The memory model as axioms on whole executions. It shares no code and no method with the
//! simulator: it lists every candidate, and keeps those that the axioms allow.

use super::program::{CELLS, Instruction, MAX_LEN, Op, Outcome, Program};
use super::relation::Relation;
use crate::scoped::Scope;
use device_atomic::Ordering::{self, *};
use device_atomic_sim::model::Rules;
use std::collections::HashSet;

/// An execution that the axioms allow, without load buffering.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Execution {
    pub outcome: Outcome,
    pub races: Relation,
    /// Whether some step must take effect after a later one of its thread. It is an update whose result
    /// is not used, or a load that lies between two `fence.sc` in the wrong order. Both are kinds of load
    /// buffering, which the simulator may give and need not.
    pub is_late: bool,
}

/// Which write each read takes, and the order of each cell's accesses.
pub struct Candidate {
    pub reads_from: Relation,
    /// Each read stands just after the write that it read.
    pub coherence: Relation,
}

pub fn executions(program: &Program) -> HashSet<Execution> {
    let mut found = HashSet::new();
    // Guess which guarded instructions are skipped and which exchanges fail, and check afterwards.
    let mask = |holds: fn(&Instruction) -> bool| -> u32 {
        program.code.iter().enumerate().map(|(at, code)| u32::from(holds(code)) << at).sum()
    };
    let subsets = |mask: u32| (0..=mask).filter(move |subset| subset & !mask == 0);
    for skipped in subsets(mask(|code| code.guarded)) {
        for failed in subsets(mask(|code| matches!(code.op, Op::Exchange { .. })) & !skipped) {
            let events = Events::new(program, skipped, failed);
            events.order_writes(&mut Vec::new(), &mut found);
        }
    }
    found
}

#[derive(Clone, Copy, Default)]
pub struct Event {
    happens: bool,
    pub reads: bool,
    pub writes: bool,
    pub is_atomic: bool,
    pub is_fence: bool,
    pub acquires: bool,
    pub releases: bool,
    pub is_seq_cst: bool,
}

impl Event {
    fn new(op: Op, order: Ordering, fails: bool) -> Self {
        let order = match op {
            Op::Exchange { failure, .. } if fails => failure,
            _ => order,
        };
        let is_access = !matches!(op, Op::Fence | Op::Barrier);
        Self {
            happens: true,
            reads: is_access && !matches!(op, Op::Store | Op::Write),
            writes: is_access && !matches!(op, Op::Load | Op::Read) && !fails,
            is_atomic: is_access && !matches!(op, Op::Read | Op::Write),
            is_fence: op == Op::Fence,
            acquires: matches!(order, Acquire | AcqRel | SeqCst),
            releases: matches!(order, Release | AcqRel | SeqCst),
            is_seq_cst: order == SeqCst,
        }
    }
}

/// A program's instructions under one guess.
pub struct Events<'a> {
    rules: Rules,
    pub code: &'a [Instruction],
    pub events: Vec<Event>,
    pub sequenced: Relation,
    /// From all that a block does before its barrier to the barrier itself, in each thread.
    pub barrier: Relation,
    /// Each one's scope includes the other's thread.
    pub in_scope: Relation,
    pub conflict: Relation,
}

impl<'a> Events<'a> {
    fn new(program: &'a Program, skipped: u32, failed: u32) -> Self {
        let (code, len) = (&program.code, program.code.len());
        let event = |at: usize| match skipped >> at & 1 {
            0 => Event::new(code[at].op, code[at].order, failed >> at & 1 == 1),
            _ => Event::default(),
        };
        let events: Vec<_> = (0..len).map(event).collect();
        let pairs = |holds: &dyn Fn(usize, usize) -> bool| {
            Relation::of(len, |a, b| {
                a != b && events[a].happens && events[b].happens && holds(a, b)
            })
        };
        let includes =
            |scope, a: usize, b: usize| program.includes(scope, code[a].thread, code[b].thread);
        let sequenced = pairs(&|a, b| a < b && code[a].thread == code[b].thread);
        let is_barrier = |at: usize| code[at].op == Op::Barrier;
        let is_early =
            |at| !is_barrier(at) && !(0..at).any(|b| is_barrier(b) && sequenced.has(b, at));
        let barrier = pairs(&|a, b| is_early(a) && is_barrier(b) && includes(Scope::Block, a, b));
        let in_scope =
            pairs(&|a, b| includes(code[a].scope, a, b) && includes(code[b].scope, b, a));
        let conflict = pairs(&|a, b| {
            let [first, second] = [events[a], events[b]];
            code[a].cell == code[b].cell
                && ((first.writes && (second.reads || second.writes))
                    || (first.reads && second.writes))
        });
        Self { rules: program.rules, code, events, sequenced, barrier, in_scope, conflict }
    }

    pub fn set(&self, holds: impl Fn(Event) -> bool) -> Relation {
        Relation::on(self.code.len(), |at| holds(self.events[at]))
    }

    /// Tries every modification order that starts with `order`. It lists the writes cell by cell.
    fn order_writes(&self, order: &mut Vec<usize>, found: &mut HashSet<Execution>) {
        let left = (0..self.code.len()).filter(|at| self.events[*at].writes && !order.contains(at));
        let left: Vec<_> = left.collect();
        let Some(cell) = left.iter().map(|&at| self.code[at].cell).min() else {
            return self.pick_sources(order, 0, &mut [None; MAX_LEN], found);
        };
        for &next in left.iter().filter(|&&at| self.code[at].cell == cell) {
            order.push(next);
            self.order_writes(order, found);
            order.pop();
        }
    }

    /// Tries every write for each read from `at` on to read from. `None` is the initial 0.
    fn pick_sources(
        &self,
        order: &[usize],
        at: usize,
        sources: &mut [Option<usize>; MAX_LEN],
        found: &mut HashSet<Execution>,
    ) {
        let Some(event) = self.events.get(at) else {
            if let Some(outcome) = self.outcome(order, sources) {
                found.extend(self.judge(order, sources, outcome));
            }
            return;
        };
        let writes =
            order.iter().copied().filter(|&write| self.code[write].cell == self.code[at].cell);
        let options: Vec<_> = match (event.reads, event.writes) {
            (false, _) => vec![None],
            // Atomicity: a read-modify-write reads the write just before its own.
            (true, true) => vec![writes.take_while(|&write| write != at).last()],
            (true, false) => writes.map(Some).chain([None]).collect(),
        };
        for source in options {
            sources[at] = source;
            self.pick_sources(order, at + 1, sources, found);
        }
    }

    /// The values, if they bear out the guess.
    fn outcome(&self, order: &[usize], sources: &[Option<usize>]) -> Option<Outcome> {
        let (mut written, mut cells) = ([0; MAX_LEN], [0; CELLS]);
        for &at in order {
            let Instruction { op, cell, .. } = self.code[at];
            let kept = if matches!(op, Op::FetchAdd | Op::StoreAdd | Op::UnusedAdd) {
                cells[cell]
            } else {
                0
            };
            cells[cell] = kept + (1 << at);
            written[at] = cells[cell];
        }
        let (mut returned, mut last) = ([None; MAX_LEN], [0; 4]);
        for (at, (code, event)) in self.code.iter().zip(&self.events).enumerate() {
            let value = sources[at].map_or(0, |source| written[source]);
            let is_wrong = match code.op {
                _ if event.happens != (!code.guarded || last[code.thread] != 0) => true,
                Op::Exchange { expected, .. } => {
                    event.happens && event.writes != (value == expected)
                }
                _ => false,
            };
            if is_wrong {
                return None;
            }
            if event.happens && code.op.returns() {
                (returned[at], last[code.thread]) = (Some(value), value);
            }
        }
        Some(Outcome { returned, cells })
    }

    /// The executions that the axioms allow with these writes and reads.
    fn judge(
        &self,
        order: &[usize],
        sources: &[Option<usize>],
        outcome: Outcome,
    ) -> Vec<Execution> {
        let Self { code, sequenced, barrier, .. } = *self;
        let (mut reads_from, mut rank) = (Relation::default(), [0; MAX_LEN]);
        for (position, &write) in order.iter().enumerate() {
            rank[write] = 2 * position + 2;
        }
        for at in (0..code.len()).filter(|&at| self.events[at].reads) {
            sources[at].inspect(|&source| reads_from.add(source, at));
            if !self.events[at].writes {
                rank[at] = sources[at].map_or(0, |source| rank[source]) + 1;
            }
        }
        // No thread gets a value that comes, through any updates, from a write that has yet to run.
        let used = reads_from.closure().then(Relation::on(code.len(), |at| code[at].op.returns()));
        if !(sequenced | barrier | used).is_acyclic() {
            return Vec::new();
        }
        let accesses = self.set(|event| event.reads || event.writes);
        let by_rank =
            Relation::of(code.len(), |a, b| code[a].cell == code[b].cell && rank[a] < rank[b]);
        let coherence = accesses.then(by_rank).then(accesses);

        let candidate = &Candidate { reads_from, coherence };
        let allowed = match self.rules {
            Rules::Cxx => {
                Vec::from_iter(self.judge_as_cxx(candidate).map(|it| [Relation::default(), it]))
            }
            Rules::Ptx => self.judge_as_ptx(candidate),
        };
        let execution = |[fences, races]: [Relation; 2]| {
            let is_late = !(sequenced | barrier | reads_from | fences).is_acyclic();
            Execution { outcome, races, is_late }
        };
        allowed.into_iter().map(execution).collect()
    }
}
