//! Runs a kernel's PTX in the simulator, with buffers of any type in any kind of memory.
//!
//! A launch fails on all that the simulator finds, on its warnings, and on code that ptxas gets wrong.

mod module;
mod ptxas;
mod schedule;
mod tests;

pub use module::{Function, Mnemonic, Module};
pub use schedule::Schedule;

use crate::number::Format;
use anyhow::{Context, Result};
use device_atomic_sim::ptx::{self, Device, Event, Home, Instance, Lent, Probe};
use device_atomic_sim::{FaultKind, Report, Settings, Shape};
use std::collections::HashMap;
use std::ops::Range;

/// The lanes of a whole warp.
pub const WARP: usize = 32;

/// What fills a buffer of results, and the padding after any buffer.
const FILLER: u8 = 0xcd;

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

/// The kind of fault that a launch ended with. A panic is a trap.
pub fn fault<T>(result: &Result<T>) -> Option<FaultKind> {
    result.as_ref().err()?.downcast_ref().map(Report::kind)
}

/// Where a buffer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Global,
    /// Each block has its own copy, at the same address.
    Shared,
    /// The shared memory of another block in the cluster.
    Neighbour,
    /// Each thread has its own copy, at the same address.
    Stack,
}

/// An array that a test made for a kernel.
#[derive(Clone, Copy)]
pub struct Buffer {
    /// Its generic address.
    pub address: u64,
    format: Format,
    len: usize,
    /// Its index among those outside global memory.
    lent: Option<usize>,
}

pub struct Machine {
    device: Device,
    instance: Instance,
    launch: Launch,
    lent: Vec<Lent>,
    watched: Range<u64>,
    trace: Vec<String>,
}

impl Machine {
    pub fn new(module: &Module, launch: Launch) -> Self {
        let (mut device, (lent, watched, trace)) = (Device::new(), Default::default());
        let instance = device.load(&module.0).expect("a test's module loads");
        Self { device, instance, launch, lent, watched, trace }
    }

    /// Makes an array of `values`, padded to whole words.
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
        bytes.resize(bytes.len().next_multiple_of(4), FILLER);
        let (home, copies) = match memory {
            Memory::Global => {
                let address = self.device.allocate(bytes.len()).expect("the buffer is small");
                self.device.write(address, &bytes).expect("it has just been allocated");
                return Buffer { address, format, len, lent: None };
            }
            Memory::Shared => (Home::Shared, self.launch.blocks()),
            Memory::Neighbour => (Home::Neighbour, 1),
            Memory::Stack => (Home::Stack, self.launch.threads()),
        };
        let (index, lent) = (self.lent.len(), Lent { home, copies: vec![bytes; copies] });
        let address = lent.address(index);
        self.lent.push(lent);
        Buffer { address, format, len, lent: Some(index) }
    }

    /// An array in global memory, for `len` results.
    pub fn output(&mut self, format: Format, len: usize) -> Buffer {
        self.buffer(Memory::Global, format, vec![u128::from_le_bytes([FILLER; 16]); len])
    }

    /// What `buffer` holds: for all blocks or threads in turn, if each has its own.
    pub fn values(&mut self, Buffer { address, format, len, lent }: Buffer) -> Vec<u128> {
        let size = format.bytes() as usize;
        let copies = match lent {
            Some(index) => self.lent[index].copies.clone(),
            None => vec![self.device.read(address, len * size).expect("every result is defined")],
        };
        let value = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u128::from(low));
        copies
            .iter()
            .flat_map(|copy| copy.chunks(size).take(len))
            .map(|it| format.wrap(value(it)))
            .collect()
    }

    /// Has the accesses to `buffer` show in the [`trace`](Self::trace).
    pub fn watch(&mut self, Buffer { address, format, len, .. }: Buffer) {
        self.watched = address..address + len as u64 * format.bytes();
    }

    /// The fences that ran, and the accesses to the watched buffer.
    pub fn trace(&self) -> &[String] {
        &self.trace
    }

    /// Runs `kernel` until all of its threads have exited.
    pub fn run(&mut self, kernel: &str, values: &[u64]) -> Result<()> {
        let entry = self.instance.kernel(kernel).with_context(|| format!("no `{kernel}`"))?;
        anyhow::ensure!(
            entry.parameters().len() == values.len(),
            "the arguments do not fit `{kernel}`"
        );
        let mut arguments = Vec::new();
        for (bytes, value) in entry.parameters().iter().zip(values) {
            arguments.resize(bytes.start, 0);
            arguments.extend(&value.to_le_bytes()[..bytes.len()]);
        }

        let Self { device, launch, lent, watched, trace, .. } = self;
        let homes =
            Vec::from_iter(lent.iter().enumerate().map(|(at, it)| (it.address(at), it.home)));
        let (mut barriers, mut mnemonics) = (ptxas::CountingBarriers::default(), HashMap::new());
        let observe = &mut |Event { mnemonic, instruction, thread, address }: Event<'_>| {
            let mnemonic =
                &*mnemonics.entry(instruction).or_insert_with(|| Mnemonic { text: mnemonic() });
            let text = &mnemonic.text;
            let Some(address) = address else {
                if text.starts_with("bar")
                    && mnemonic.has("red")
                    && !barriers.arrive(thread, instruction)
                {
                    return Err(format!("a warp is at two copies of `{text}`"));
                }
                trace.extend(text.starts_with(['f', 'm']).then(|| text.clone()));
                return Ok(());
            };
            let holds =
                |&&(start, _): &&(u64, Home)| address.wrapping_sub(start) < Lent::MAX_BYTES as u64;
            match homes.iter().find(holds).map(|&(_, home)| home) {
                Some(Home::Stack) if mnemonic.is_strong() => {
                    Err(format!("`{text}` is on the stack"))
                }
                Some(Home::Neighbour) if ptxas::is_wrong_across_a_cluster(mnemonic) => {
                    Err(format!("`{text}` is not atomic in another block's shared memory"))
                }
                _ => {
                    trace.extend(watched.contains(&address).then(|| text.clone()));
                    Ok(())
                }
            }
        };

        let (Launch { grid, block, dynamic_shared, schedule }, cluster) = (*launch, [1; 3]);
        let outcome = device.launch(ptx::Launch {
            kernel: &entry,
            shape: Shape {
                grid,
                block,
                cluster,
                shared_bytes: dynamic_shared as usize,
                is_cooperative: false,
            },
            arguments: &arguments,
            settings: &Settings { steps: Some(1_000_000), ..Settings::DEFAULT },
            scheduler: &|| schedule.scheduler(),
            tolerates: &|_| false,
            probe: Some(Probe { buffers: lent, observe }),
        });
        let result = outcome.result.and(outcome.warnings.into_iter().next().map_or(Ok(()), Err));
        result.with_context(|| format!("`{kernel}` fails in {launch:?}"))
    }
}
