//! Tiny programs, and a generator of them.

use crate::scoped::Scope::{self, *};
use device_atomic::Ordering::{self, *};
use device_atomic_sim::model::Rules;
use fastrand::Rng;
use std::fmt;

pub const CELLS: usize = 3;

/// The most instructions in a program.
pub const MAX_LEN: usize = 16;

/// Each writes, or adds, a bit of its own, so that a value tells which write it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Load,
    Store,
    Swap,
    FetchAdd,
    StoreAdd,
    /// An `atom` whose result is not used. Unlike a `red`, it is a read.
    UnusedAdd,
    Exchange {
        expected: u32,
        failure: Ordering,
    },
    Read,
    Write,
    Fence,
    Barrier,
}

impl Op {
    /// Whether its thread gets a value from it.
    pub fn returns(self) -> bool {
        matches!(self, Op::Load | Op::Swap | Op::FetchAdd | Op::Exchange { .. } | Op::Read)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub thread: usize,
    pub op: Op,
    pub cell: usize,
    pub order: Ordering,
    pub scope: Scope,
    /// Whether it is skipped unless the last value that its thread got is not 0.
    pub guarded: bool,
}

#[derive(Clone, Debug)]
pub struct Program {
    /// The model that it is judged by, and so the front end that runs it.
    pub rules: Rules,
    pub blocks: u32,
    pub block_len: u32,
    pub cluster_len: u32,
    /// Each thread's block, and its number there. The launch's other threads do nothing.
    pub threads: Vec<(u32, u32)>,
    /// Thread by thread.
    pub code: Vec<Instruction>,
}

/// What each instruction returned, if anything, and what each cell was left with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Outcome {
    pub returned: [Option<u32>; MAX_LEN],
    pub cells: [u32; CELLS],
}

impl Program {
    /// Whether `scope`, as `thread` uses it, includes `other`.
    pub fn includes(&self, scope: Scope, thread: usize, other: usize) -> bool {
        let ((block, local), (other_block, other_local)) =
            (self.threads[thread], self.threads[other]);
        match scope {
            Thread => thread == other,
            Warp => block == other_block && local / 32 == other_local / 32,
            Block => block == other_block,
            Cluster => block / self.cluster_len == other_block / self.cluster_len,
            Device | System => true,
        }
    }

    /// The cells that a thread of another block can load without a race.
    pub fn watched_cells(&self) -> Vec<usize> {
        let is_safe = |code: &Instruction| match code.op {
            Op::Load | Op::Read | Op::Fence | Op::Barrier => true,
            Op::Write => false,
            _ => code.scope >= Device,
        };
        (0..CELLS)
            .filter(|&cell| self.code.iter().all(|it| it.cell != cell || is_safe(it)))
            .collect()
    }

    pub fn random(rules: Rules, seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (blocks, block_len, cluster_len) = match rng.u8(..16) {
            0 => (2, 33, 1),
            1..6 => (4, 1, 2),
            6..11 => (2, 2, 1),
            _ => (4, 2, 2),
        };
        let locals = [0, 1, 32].into_iter().filter(|&local| local < block_len);
        let mut threads: Vec<_> =
            locals.flat_map(|local| (0..blocks).map(move |block| (block, local))).collect();
        rng.shuffle(&mut threads);
        threads.truncate(rng.usize(2..=4));

        let mut program = Self { rules, blocks, block_len, cluster_len, threads, code: Vec::new() };
        let style = Style::random(rng);
        for thread in 0..program.threads.len() {
            program.add_thread(thread, &style, rng);
        }
        if rules == Rules::Ptx {
            program.fit_to_ptx(rng);
        }
        program
    }

    /// PTX has no scope below a block's, and no SeqCst access. It does have patterns of two accesses
    /// to one cell, which chance would seldom make.
    fn fit_to_ptx(&mut self, rng: &mut Rng) {
        for code in &mut self.code {
            code.scope = code.scope.max(Block);
            code.order = match (code.op, code.order) {
                (Op::Fence, order) => order,
                (Op::Load, SeqCst) => Acquire,
                (Op::Store | Op::StoreAdd, SeqCst) => Release,
                (_, SeqCst) => AcqRel,
                (_, order) => order,
            };
            let acquires = matches!(code.order, Acquire | AcqRel);
            match &mut code.op {
                Op::Exchange { failure, .. } => *failure = if acquires { Acquire } else { Relaxed },
                Op::StoreAdd | Op::FetchAdd if rng.u8(..3) == 0 => code.op = Op::UnusedAdd,
                _ => {}
            }
        }
        let at = rng.usize(..self.code.len());
        let relaxed = Instruction { order: Relaxed, ..self.code[at] };
        match (relaxed.op, self.code[at].order) {
            (Op::Load, Acquire) => self.code.insert(at, relaxed),
            (Op::Store, Release) => self.code.insert(at + 1, relaxed),
            _ => {}
        }
    }

    fn add_thread(&mut self, thread: usize, style: &Style, rng: &mut Rng) {
        let threads = self.threads.len();
        let accesses = match threads {
            2 => rng.usize(2..=3),
            3 => 2 + usize::from(thread == 0 && rng.bool()),
            _ => rng.usize(1..=2),
        };
        // The classic shapes are rings, in which each thread starts at the cell where the last ended.
        let cells = if threads == 3 { style.cells } else { 2 };
        let (mut has_barrier, mut has_read) = (false, false);
        for step in 0..accesses {
            let mut push = |op, cell, order, scope, guarded| {
                self.code.push(Instruction { thread, op, cell, order, scope, guarded });
            };
            if step > 0 && rng.f32() < style.fences {
                let order = style.order(rng, &[Acquire, Release, AcqRel, AcqRel, SeqCst]);
                push(Op::Fence, 0, order, any_scope(rng), false);
            } else if step > 0 && !has_barrier && rng.f32() < style.barriers {
                has_barrier = true;
                push(Op::Barrier, 0, Relaxed, Block, false);
            }
            let cell = if style.is_ring { (thread + step) % cells } else { rng.usize(..cells) };
            let is_plain = cell == 0 && rng.f32() < style.plain;
            let expected = if rng.bool() { 0 } else { 1 << rng.u32(..4) };
            let failure = style.order(rng, &[Relaxed, Acquire, SeqCst]);
            let op = match rng.u8(..12) {
                roll if is_plain => [Op::Read, Op::Write][usize::from(roll % 2)],
                0..4 => Op::Load,
                4..8 => Op::Store,
                8 => Op::Swap,
                9 => Op::FetchAdd,
                10 => Op::StoreAdd,
                _ => Op::Exchange { expected, failure },
            };
            let order = match op {
                Op::Read | Op::Write => Relaxed,
                Op::Load => style.order(rng, &[Relaxed, Relaxed, Acquire, Acquire, SeqCst]),
                Op::Store | Op::StoreAdd => {
                    style.order(rng, &[Relaxed, Relaxed, Release, Release, SeqCst])
                }
                _ => style.order(rng, &[Relaxed, Relaxed, Acquire, Release, AcqRel, SeqCst]),
            };
            let is_narrow = rng.f32() < style.narrow;
            let scope = if is_narrow { any_scope(rng) } else { [Device, System][rng.usize(..2)] };
            push(op, cell, order, scope, has_read && (is_plain || is_narrow) && rng.u8(..4) > 0);
            has_read |= op.returns();
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "this program, in the threads {:?}:", self.threads)?;
        self.code.iter().try_for_each(|code| write!(f, "\n{code:?}"))
    }
}

/// How common each ingredient is in one program.
struct Style {
    is_ring: bool,
    cells: usize,
    fences: f32,
    barriers: f32,
    plain: f32,
    narrow: f32,
    seq_cst: f32,
}

impl Style {
    fn random(rng: &mut Rng) -> Self {
        let mut pick = |options: &[f32]| options[rng.usize(..options.len())];
        Self {
            fences: pick(&[0.0, 0.5, 0.9]),
            barriers: pick(&[0.0, 0.0, 0.0, 0.5]),
            plain: pick(&[0.0, 0.0, 0.0, 0.3, 1.0]),
            narrow: pick(&[0.0, 0.0, 0.2, 0.6]),
            seq_cst: pick(&[0.0, 0.0, 0.0, 0.7]),
            is_ring: rng.u8(..4) > 0,
            cells: rng.usize(2..=CELLS),
        }
    }

    fn order(&self, rng: &mut Rng, options: &[Ordering]) -> Ordering {
        if rng.f32() < self.seq_cst { SeqCst } else { options[rng.usize(..options.len())] }
    }
}

fn any_scope(rng: &mut Rng) -> Scope {
    [Thread, Warp, Block, Block, Cluster, Device, Device, System][rng.usize(..8)]
}
