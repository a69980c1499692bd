//! Tests that generate a script of steps for each thread, run it in a kernel, and check the
//! results.

mod action;
mod check;
mod contention;
mod known;
mod run;
mod uncontended;
mod values;

use crate::device::Device;
use crate::suite::{Suite, Verdict};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use gpu_tests::atomics::script::{Family, Memory, Reach, Reply, SUBJECTS, Step, Subject};

/// The cells and the steps of one launch.
pub struct Script {
    subject: &'static Subject,
    memory: Memory,
    block: [u32; 3],
    /// The number of cells in an arena. It is a multiple of 16, so that every arena is aligned for
    /// any type.
    arena: usize,
    /// The number of steps that each thread takes.
    rounds: usize,
    /// The bits that the cells of every arena start with.
    cells: Vec<u128>,
    steps: Vec<Step>,
}

/// The cells' final values, and each step's result.
pub struct Outcome {
    cells: Vec<u128>,
    replies: Vec<Reply>,
}

impl Script {
    fn block_len(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    /// The number of threads in a team, which is the threads that share an arena.
    fn team(&self) -> usize {
        match self.memory {
            Memory::Global => 3 * self.block_len(),
            Memory::Cluster => 2 * self.block_len(),
            Memory::Shared => self.block_len(),
            Memory::Stack => 1,
        }
    }

    /// The smallest number of threads that makes both whole teams and whole blocks.
    fn batch_len(&self) -> usize {
        self.team().max(self.block_len())
    }

    /// The index in `cells` of the first cell of step `index`.
    fn cell(&self, index: usize) -> usize {
        let step = &self.steps[index];
        index / self.rounds / self.team() * self.arena + (step.view[0] + step.index) as usize
    }

    fn check(&self, outcome: Result<Outcome>) -> Result<()> {
        outcome
            .and_then(|outcome| check::script(self, &outcome))
            .with_context(|| format!("in {:?} memory, blocks of {:?}", self.memory, self.block))
    }
}

/// Writes a script for a subject, a memory and a block size.
type Writer = fn(&'static Subject, Memory, [u32; 3], &mut Rng) -> Script;

pub fn add(suite: &mut Suite, seed: u64) {
    for subject in SUBJECTS {
        let built = |device: &Device| is_built(subject, device);
        if subject.family == Family::Racy {
            suite.on_gpu(subject.name, built, move |device| control(subject, device, seed));
            continue;
        }
        let blocks = contention::blocks(subject.family);
        let kinds: [(&str, Writer, &[[u32; 3]]); 2] = [
            ("uncontended", uncontended::write, &[[64, 1, 1]]),
            ("contention", contention::write, blocks),
        ];
        for (kind, write, blocks) in kinds {
            let name = format!("{}::{kind}", subject.name);
            suite.on_gpu(&name, built, move |device| {
                let mut rng = Rng::with_seed(seed ^ u64::from(device.build.sm) << 32);
                for memory in memories(subject, device.build.sm) {
                    for &block in blocks {
                        let script = write(subject, memory, block, &mut rng);
                        script.check(run::on_gpu(&script, device))?;
                    }
                }
                Ok(Verdict::Passed)
            });
            // CPU threads run the same scripts, so the suite itself is tested even without a GPU.
            suite.on_host(&name, move || {
                memories(subject, 90).try_for_each(|memory| {
                    let script = write(subject, memory, blocks[0], &mut Rng::with_seed(seed));
                    script.check(Ok(run::on_host(&script)))
                })
            });
        }
    }
    known::add(suite);
    check::add(suite, seed);
}

fn is_built(subject: &Subject, device: &Device) -> bool {
    let sm = device.build.sm;
    sm >= subject.sm && subject.tier.includes(sm, device.is_cas(), device.is_debug())
}

fn named(name: &str) -> &'static Subject {
    SUBJECTS.iter().find(|subject| subject.name == name).expect("the table has it")
}

fn memories(subject: &Subject, sm: u32) -> impl Iterator<Item = Memory> {
    let memories: &[Memory] = match subject.reach {
        Reach::Any => &[Memory::Global, Memory::Shared, Memory::Stack, Memory::Cluster],
        Reach::Global => &[Memory::Global],
        Reach::Shared => &[Memory::Shared],
        Reach::Cluster => &[Memory::Cluster],
        Reach::Stack => &[Memory::Stack],
    };
    memories.iter().copied().filter(move |&memory| sm >= 90 || memory != Memory::Cluster)
}

/// An add that is not atomic must fail the check, wherever threads share cells.
fn control(subject: &'static Subject, device: &Device, seed: u64) -> Result<Verdict> {
    for memory in memories(subject, device.build.sm).filter(|&memory| memory != Memory::Stack) {
        let script = contention::write(subject, memory, [64, 1, 1], &mut Rng::with_seed(seed));
        let outcome = run::on_gpu(&script, device)?;
        ensure!(check::script(&script, &outcome).is_err(), "lost adds passed in {memory:?} memory");
    }
    Ok(Verdict::Passed)
}
