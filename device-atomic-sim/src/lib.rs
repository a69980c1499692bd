//! A simulated GPU that finds races, stale reads and hangs.
//!
//! Use it through the feature `sim` of `device-atomic`, or through the command `device-atomic-check`.
//! Its own API serves those two, and may change in any release.
//!
//! One engine has two front ends. A front end runs the threads' code, and brings each access, fence,
//! barrier and warp collective to a [`Grid`]. The front end for Rust source is in `device-atomic`,
//! and the one for compiled kernels is the module `ptx`.
//!
//! | Module | Job |
//! |---|---|
//! | [`grid`] | one launch: its blocks, barriers and warps, and the steps that its threads take |
//! | [`model`] | the memory model: which writes an access may use, and what it synchronizes with |
//! | [`shadow`] | what is known of each byte, and the search for races |
//! | [`schedule`] | every choice, sampled or tried in turn: which thread runs, and which write it sees |
//! | [`report`] | the wording of faults |

pub mod grid;
pub mod model;
mod plan;
#[cfg(feature = "ptx")]
pub mod ptx;
pub mod report;
pub mod schedule;
pub mod shadow;
mod source;
mod topology;

pub use grid::Grid;
pub use plan::{MAX_RESIDENT_THREADS, MAX_SHARED_BYTES, MAX_STATIC_BYTES, Plan, Settings, Shape};
pub use report::{Clues, FaultKind, Report};
pub use source::{Language, Place, Site, Sources};
pub use topology::{Scope, ThreadId, Topology};
