//! Runs a script on the GPU, or on CPU threads.

use super::{Outcome, Script};
use crate::device::{Device, Shape};
use anyhow::Result;
use gpu_tests::atomics::script::{Action, Job, Memory, Reply};
use std::thread;

pub fn on_gpu(script: &Script, device: &Device) -> Result<Outcome> {
    let arenas = device.upload(&pack(script))?;
    let steps = device.upload(&script.steps)?;
    let replies = device.upload(&vec![Reply::Missing; script.steps.len()])?;
    let job = device.upload(&[Job {
        arenas: arenas.address(),
        arena_len: arena_len(script) as u64,
        memory: script.memory,
        team: script.team() as u64,
        rounds: script.rounds as u64,
        steps: steps.address(),
        replies: replies.address(),
    }])?;
    let shape = Shape {
        blocks: (script.steps.len() / script.rounds / script.block_len()) as u32,
        block: script.block,
        cluster: (script.memory == Memory::Cluster).then_some(2),
        shared_bytes: 16 * arena_len(script) as u32,
    };
    // SAFETY: a script has whole blocks and teams, and its views are inside its arenas.
    unsafe { device.run(script.subject.name, shape, &[job.address()])? };
    Ok(Outcome { cells: unpack(script, &arenas.download()?), replies: replies.download()? })
}

/// Runs the steps alternately on two CPU threads. The script's `memory` only decides which steps
/// share an arena.
pub fn on_host(script: &Script) -> Outcome {
    let mut arenas = pack(script);
    let start = arenas.as_mut_ptr().expose_provenance();
    let perform = |index: usize| {
        let (step, team) = (&script.steps[index], index / script.rounds / script.team());
        let arena = std::ptr::with_exposed_provenance_mut(start + 16 * team * arena_len(script));
        match step.action {
            Action::Idle | Action::Exit => Reply::Missing,
            // SAFETY: a script's views are inside its arenas, and a host ignores scope and space.
            _ => unsafe { (script.subject.perform)(arena, step) },
        }
    };
    let follow = |first| (first..script.steps.len()).step_by(2).map(perform).collect::<Vec<_>>();
    let halves = thread::scope(|threads| {
        let odd = threads.spawn(|| follow(1));
        [follow(0), odd.join().expect("steps do not panic")]
    });
    let replies = (0..script.steps.len()).map(|index| halves[index % 2][index / 2]).collect();
    Outcome { cells: unpack(script, &arenas), replies }
}

/// The size of an arena, in units of 16 bytes.
fn arena_len(script: &Script) -> usize {
    script.arena * script.subject.format.bytes / 16
}

/// The cells as they lie in memory.
fn pack(script: &Script) -> Vec<u128> {
    let bytes = script.subject.format.bytes;
    let join = |cells: &[u128]| (0..).zip(cells).map(|(i, cell)| cell << (8 * bytes * i)).sum();
    script.cells.chunks(16 / bytes).map(join).collect()
}

fn unpack(script: &Script, words: &[u128]) -> Vec<u128> {
    let bits = 8 * script.subject.format.bytes;
    let split =
        |&word| (0..128).step_by(bits).map(move |low| word >> low & u128::MAX >> (128 - bits));
    words.iter().flat_map(|word: &u128| split(word)).collect()
}
