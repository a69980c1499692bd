//! Runs kernels from a host.

#[allow(dead_code, reason = "only its tests call it so far")]
pub(crate) mod cpu;
