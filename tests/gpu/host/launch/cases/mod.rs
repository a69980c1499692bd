//! Tests that must give the same results on every executor.
//!
//! The library's own `tests/kernel` runs them on the CPU and in the simulator, so they are small.

pub mod buffers;
pub mod panics;
mod parameters;
pub mod shapes;

use device_atomic::executor::{Error, ErrorKind, Executor};
use std::fmt::Debug;

pub type Outcome = Result<(), Error>;
pub type Case = (&'static str, fn(&Executor) -> Outcome);

/// A table of functions and their names.
macro_rules! table {
    ($($test:ident),* $(,)?) => { &[$((stringify!($test), $test)),*] };
}
pub(crate) use table;

pub fn all() -> impl Iterator<Item = Case> {
    [parameters::CASES, buffers::CASES, shapes::CASES].into_iter().flatten().copied()
}

/// Asserts that `result` is an error of this kind, whose message has all the `words`.
#[track_caller]
pub fn assert_refused(result: Result<impl Debug, Error>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?}: {error}");
}
