//! `scatter` on a host thread, and in the simulator. The scatter suite of `tests/gpu` covers each
//! type.

mod host;
#[cfg(device_atomic_platform = "sim")]
mod sim;
