//! Checks the library's algorithms with loom, on a model GPU: `cargo xtask test loom`.
//!
//! The algorithms are private, so this crate compiles their source files as its own modules.
//! [`Memory`] is one word of the model's memory. Each test lists every outcome that loom can reach,
//! and then shows that a machine with a [`Flaw`] reaches a forbidden one.
#![cfg(loom)]

mod append;
mod floats;
mod integers;
mod memory;
mod model;
mod orderings;
mod warp;

#[allow(dead_code, unused_imports, reason = "the checks use only part of the library")]
#[path = "../../src"]
mod library {
    pub mod algorithm;
    #[path = "append/state.rs"]
    pub mod append_state;
    pub mod bits;
    pub mod contract;

    // These two parts of the NVIDIA platform have no inline assembly.
    #[path = "platform/nvptx/flushing.rs"]
    pub mod flushing;
    #[path = "platform/nvptx/plan.rs"]
    pub mod plan;
}

use library::{algorithm, append_state, bits, contract, flushing, plan};
use memory::{Flaw, Machine, Memory};
use model::Model;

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

/// Runs `a` and `b` concurrently on `shared`, and returns their results together with `shared`.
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

/// An operation that one thread performs on a word. It returns the old value.
trait Step: Copy + Send + Sync + 'static {
    fn run(self, memory: &Memory) -> u32;

    /// The result and the new value that it would give if it ran alone on a word that holds `old`.
    fn expected(self, old: u32) -> (u32, u32);

    /// Maps all the values that count as equal, such as NaNs, to the same bits.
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
