//! `#[kernel]` and `Executor`, on the CPU and in the simulator.
//!
//! The kernels and most of the cases are those of the GPU suite, `cargo xtask run kernel-tests`.
#![cfg(all(device_atomic_cpu, feature = "half"))]

#[path = "../gpu/host/launch/cases/mod.rs"]
mod cases;
mod cpu;
#[allow(dead_code, reason = "some are for a card")]
#[path = "../gpu/kernels/launch/mod.rs"]
mod kernels;
#[cfg(device_atomic_platform = "sim")]
mod simulator;
