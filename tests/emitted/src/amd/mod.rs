//! The platform for AMD GPUs. It is compiled only: nothing here runs on one.
//!
//! `cargo xtask cross amd` runs this. It needs the tools of that command.

mod case;
mod choice;
mod entries;
mod examples;
mod matrix;
mod scratch;
