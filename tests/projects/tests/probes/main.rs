//! The build script, seen from a crate that depends on the packaged library.
//!
//! `cargo xtask cross probes` runs this. It needs Linux, and the tools of that command.
#![cfg(target_os = "linux")]

mod compilers;
mod device;
mod header;
mod header_code;
mod header_compilers;
mod header_misuse;
mod header_orders;
mod hip;
mod host;
mod project;
mod side_effects;
mod wrappers;
