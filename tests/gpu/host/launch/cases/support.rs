//! What the cases share.

use device_atomic::executor::{Error, ErrorKind, Executor};
use std::fmt::Debug;

pub type Outcome = Result<(), Error>;
pub type Case = (&'static str, fn(&Executor) -> Outcome);

/// A table of functions and their names.
macro_rules! table {
    ($($test:ident),* $(,)?) => { &[$((stringify!($test), $test)),*] };
}
pub(crate) use table;

/// Whether the executor is fast enough for a large input.
pub fn is_card(executor: &Executor) -> bool {
    executor.is_gpu() && executor.name() != "simulator"
}

/// Asserts that `result` is an error of this kind, whose message has all the `words`.
#[track_caller]
pub fn assert_refused(result: Result<impl Debug, Error>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?}: {error}");
}
