//! The one list of the library's operations, and the one reference for what each means.
//!
//! The GPU suite and the emitted-code matrix both test all of [`Method::all`] against [`apply`]. A
//! new operation needs a row in `list.rs` and an arm in `reference.rs`. The GPU suite then fails
//! until a kernel calls the operation, and the matrix fails until it is told which instructions to
//! expect.
#![no_std]

mod format;
mod list;
mod reference;

pub use format::{Format, Kind, Precision, STRIDE};
pub use list::{Method, Op};
pub use reference::{apply, flushed_sum, tested_bit};
