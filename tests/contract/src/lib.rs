//! Checks what users rely on: core's behaviour, the public API and the package.
#![cfg(all(test, feature = "snapshots"))]

mod against_core;
mod api;
mod layers;
mod package;
