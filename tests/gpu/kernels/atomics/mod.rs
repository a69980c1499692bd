//! Every operation on every type, and the orderings.
//!
//! Every kernel parameter has 64 bits, so that the host needs one way to launch them all.
#![allow(clippy::missing_safety_doc, reason = "each kernel has one caller, its test")]

pub mod cases;
pub mod order;
#[cfg(target_arch = "nvptx64")]
mod panic;
pub mod script;
