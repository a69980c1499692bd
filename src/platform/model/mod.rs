//! A model GPU on loom's atomics, and the checks that run on it: `cargo xtask test loom`.
//!
//! [`Memory`] is one of its words. Each test lists every outcome that loom can reach, and then shows
//! that a machine with a [`Flaw`] reaches a forbidden one.

mod append;
mod floats;
mod integers;
mod memory;
mod orderings;
mod platform;
mod warp;

// The parts of the NVIDIA platform that have no asm.
#[path = "../nvptx/flushing.rs"]
mod flushing;
#[path = "../nvptx/plan.rs"]
mod plan;

use memory::{Flaw, Machine, Memory};
pub use platform::{Model, Width};

use crate::contract::Word;
use core::sync::atomic::Ordering::Relaxed;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// Every result of `scenario`.
pub fn outcomes<T: Ord + Send + 'static>(
    scenario: impl Fn() -> T + Send + Sync + 'static,
) -> BTreeSet<T> {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let shared = seen.clone();
    loom::model(move || {
        let outcome = scenario();
        shared.lock().unwrap().insert(outcome);
    });
    core::mem::take(&mut seen.lock().unwrap())
}

/// Runs `a` and `b` at once on `shared`, and gives that back with their results.
pub fn race<S: 'static, A: 'static, B>(
    shared: S,
    a: impl FnOnce(&S) -> A + 'static,
    b: impl FnOnce(&S) -> B,
) -> (A, B, Arc<S>) {
    let shared = Arc::new(shared);
    let theirs = shared.clone();
    let thread = loom::thread::spawn(move || a(&theirs));
    let b = b(&shared);
    (thread.join().unwrap(), b, shared)
}

/// What a thread does to a word, returning the old value.
trait Step: Copy + Send + Sync + 'static {
    fn run(self, memory: &Memory) -> u32;

    /// What it would return and leave, alone on a word that holds `old`.
    fn expected(self, old: u32) -> (u32, u32);

    /// One stand-in for all the values that count as equal.
    fn canonical(bits: u32) -> u32 {
        bits
    }
}

/// Whether racing `a` and `b` gives the results of both serial orders, and no other.
fn is_serial<S: Step>(machine: Machine, start: u32, a: S, b: S) -> bool {
    let raced = outcomes(move || {
        let (a, b, memory) = race(machine.word(start), move |m| a.run(m), |m| b.run(m));
        [a, b, (&*memory).load(Relaxed)].map(S::canonical)
    });
    let in_turn = |first: S, second: S| {
        let (first, between) = first.expected(start);
        let (second, end) = second.expected(between);
        [first, second, end].map(S::canonical)
    };
    let [b_got, a_got, end] = in_turn(b, a);
    raced == BTreeSet::from([in_turn(a, b), [a_got, b_got, end]])
}
