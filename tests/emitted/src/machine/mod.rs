//! Runs a kernel's PTX on a grid of threads, in a chosen [`Schedule`].
//!
//! It knows the instructions that the tests meet, and fails on any other. Unlike a GPU, it also
//! fails on what PTX leaves undefined: an atomic on the stack, an address in the wrong space or out
//! of bounds, or a lane outside its own mask. Memory is sequentially consistent.

mod access;
mod alu;
mod barrier;
mod code;
mod memory;
mod mnemonic;
mod read;
mod schedule;
mod tests;
mod thread;
mod warp;

pub use code::{Function, Module};
pub use memory::Memory;
pub use schedule::Schedule;

use crate::number::Format;
use access::{Surroundings, Trace};
use anyhow::{Context, Result, anyhow};
use memory::{Allocation, Arena, UNDEFINED};
use mnemonic::Meeting;
use schedule::Scheduler;
use std::collections::BTreeMap;
use std::fmt;
use thread::{State, Thread};

/// The lanes of a whole warp.
pub const WARP: usize = 32;

/// The shape of a launch, and its schedule.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// In bytes.
    pub dynamic_shared: u32,
    pub schedule: Schedule,
}

impl Launch {
    pub const ONE_THREAD: Self = Self::new(1, 1);

    pub const fn new(blocks: u32, threads: u32) -> Self {
        let schedule = Schedule::LowFirst;
        Self { grid: [blocks, 1, 1], block: [threads, 1, 1], dynamic_shared: 0, schedule }
    }

    pub fn block_len(self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    pub fn blocks(self) -> usize {
        self.grid.iter().product::<u32>() as usize
    }

    pub fn threads(self) -> usize {
        self.blocks() * self.block_len()
    }
}

/// A way for a launch to fail that PTX defines, and that a test may expect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Panics,
    Traps,
    Hangs,
}

impl Fault {
    pub fn of<T>(result: &Result<T>) -> Option<Self> {
        result.as_ref().err()?.downcast_ref().copied()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the kernel {}", format!("{self:?}").to_lowercase())
    }
}

/// An array that a test made for a kernel.
#[derive(Clone, Copy)]
pub struct Buffer {
    /// Its generic address.
    pub address: u64,
    format: Format,
    len: usize,
}

pub struct Machine<'a> {
    module: &'a Module,
    launch: Launch,
    global: Arena,
    neighbour: Arena,
    /// One for each block.
    shared: Vec<Arena>,
    /// One for each thread.
    stacks: Vec<Arena>,
    trace: Trace<'a>,
}

impl<'a> Machine<'a> {
    pub fn new(module: &'a Module, launch: Launch) -> Self {
        let mut shared = module.shared.clone();
        shared.resize_first(launch.dynamic_shared as usize);
        let (shared, stacks) =
            (vec![shared; launch.blocks()], vec![Arena::default(); launch.threads()]);
        let (global, (neighbour, trace)) = (module.global.clone(), Default::default());
        Self { module, launch, global, neighbour, shared, stacks, trace }
    }

    /// The arena of `memory`, or that of each block or thread.
    fn arenas(&mut self, memory: Memory) -> &mut [Arena] {
        match memory {
            Memory::Global => std::slice::from_mut(&mut self.global),
            Memory::Neighbour => std::slice::from_mut(&mut self.neighbour),
            Memory::Shared => &mut self.shared,
            Memory::Stack => &mut self.stacks,
        }
    }

    /// Makes an array of `values`, padded to whole words. In shared memory each block gets its own,
    /// and on the stack each thread does.
    pub fn buffer(
        &mut self,
        memory: Memory,
        format: Format,
        values: impl IntoIterator<Item = u128>,
    ) -> Buffer {
        let size = format.bytes() as usize;
        let mut bytes = Vec::from_iter(
            values.into_iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)),
        );
        let len = bytes.len() / size;
        bytes.resize(bytes.len().next_multiple_of(4), UNDEFINED as u8);
        let mut address = 0;
        for arena in self.arenas(memory) {
            address = arena.push(Allocation { alignment: 256, bytes: bytes.clone() });
        }
        Buffer { address: memory.base() + address, format, len }
    }

    /// An array in global memory, for `len` results.
    pub fn output(&mut self, format: Format, len: usize) -> Buffer {
        self.buffer(Memory::Global, format, vec![UNDEFINED; len])
    }

    /// What `buffer` holds: for all blocks or threads in turn, if each has its own.
    pub fn values(&mut self, Buffer { address, format, len }: Buffer) -> Vec<u128> {
        let (size, mut values) = (format.bytes() as usize, Vec::new());
        for arena in self.arenas(Memory::of(address).expect("`buffer` made it")) {
            let bytes = arena.bytes(address, len * size).expect("`buffer` made it");
            values.extend(bytes.chunks(size).map(|bytes| memory::decode(bytes, format)));
        }
        values
    }

    /// Has the accesses to `buffer` show in the [`trace`](Self::trace).
    pub fn watch(&mut self, Buffer { address, format, len }: Buffer) {
        self.trace.watched = address..address + len as u64 * format.bytes();
    }

    /// The fences that ran, and the accesses to the watched buffer.
    pub fn trace(&self) -> &[&'a str] {
        &self.trace.mnemonics
    }

    /// Runs `kernel` until all of its threads have exited. All blocks are resident at once.
    pub fn run(&mut self, kernel: &str, arguments: &[u64]) -> Result<()> {
        let (code, launch) = ((self.module, self.module.function(kernel)?), self.launch);
        let stacks = self.stacks.drain(..).enumerate();
        let threads =
            stacks.map(|(index, stack)| Thread::new(code, (launch, index), stack, arguments));
        let mut threads = threads.collect::<Result<Vec<_>>>()?;
        let result = self.run_threads(&mut threads);
        self.stacks.extend(threads.into_iter().map(|thread| thread.stack));
        result.with_context(|| format!("`{kernel}` fails in {launch:?}"))
    }

    fn run_threads(&mut self, threads: &mut [Thread<'a>]) -> Result<()> {
        let Self { launch, global, neighbour, shared, trace, .. } = self;
        let (block_len, mut scheduler) = (launch.block_len(), Scheduler::new(launch.schedule));
        let warps = block_len.div_ceil(WARP);
        let can_go_on =
            |it: &Thread| matches!(it.state, State::Ready | State::At(Meeting::Converged, _));
        while threads.iter().any(can_go_on) {
            for warp in scheduler.next_round(launch.blocks() * warps) {
                let (block, first) = (warp / warps, warp % warps * WARP);
                let shared = &mut shared[block];
                let block = &mut threads[block * block_len..][..block_len];
                let lanes = &mut block[first..block_len.min(first + WARP)];
                scheduler
                    .run_warp(lanes, &mut Surroundings { global, shared, neighbour, trace })?;
                barrier::complete(block)?;
            }
        }
        let mut waiting = BTreeMap::<&str, Vec<usize>>::new();
        for (index, thread) in threads.iter().enumerate() {
            if let State::At(_, instruction) = thread.state {
                waiting.entry(&instruction.mnemonic.text).or_default().push(index);
            }
        }
        match waiting.is_empty() {
            true => Ok(()),
            false => Err(anyhow!(Fault::Hangs).context(format!("threads wait at {waiting:?}"))),
        }
    }
}
