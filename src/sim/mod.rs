//! A simulated GPU, on which `cargo test` finds a kernel's scope, ordering and barrier faults.
//!
//! It needs the feature `sim`, which belongs in `[dev-dependencies]`. Outside a simulation the
//! feature changes no behaviour.
//!
//! ```
//! use device_atomic::launch::{Item, NdRange};
//! use device_atomic::{DeviceAtomic, Ordering::*, sim};
//!
//! fn kernel(item: Item, data: &DeviceAtomic<u32>, ready: &DeviceAtomic<bool>) {
//!     if item.index() == 0 {
//!         data.store(42, Relaxed);
//!         ready.store(true, Release);
//!     } else if ready.load(Acquire) {
//!         // With Relaxed in place of Release or Acquire, some schedule would read 0.
//!         assert_eq!(data.load(Relaxed), 42);
//!     }
//! }
//!
//! let range = NdRange::covering(2, 1)?;
//! sim::check(|gpu| {
//!     let (data, ready) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
//!     gpu.launch(range, |item| kernel(item, &data, &ready));
//! });
//! # Ok::<(), device_atomic::launch::RangeError>(())
//! ```
//!
//! [`FaultKind`] lists what it finds. The model is C++20's, with PTX's scopes:
//!
//! - A load may return any older value that the model allows.
//! - A release and an acquire, or their fences, synchronize only if each one's scope includes the
//!   other's thread. Happens-before is transitive across scopes.
//! - A `store_*` continues a release sequence, and never acquires.
//! - Barriers, `lanes.sync()` and the two ends of a launch order memory. Shuffles and votes do not.
//!
//! A launch through `gpu.executor()` also runs as PTX, if the package's build script made some. That
//! sees every access, with its bounds. From source it sees only this crate's cells and collectives.
//!
//! [`check`] samples schedules, so a pass is not a proof, and its [`Summary`] says how much was tried.
//! For a launch of a few threads, [`Checker::exhaustive`] tries every execution.
//!
//! The simulator does not see load buffering, or what ptxas makes of a kernel. The manual's
//! `docs/simulator.md` has the whole model, its limits, and how it is checked.

mod checker;
#[cfg(device_atomic_cpu)]
mod compiled;
mod fault;
mod gpu;
mod memory;
mod misuse;
mod panic;
mod proof;
mod run;
mod schedule;
mod search;
mod sites;
mod summary;

pub use checker::Checker;
pub use device_atomic_sim::FaultKind;
pub use fault::Fault;
pub use gpu::Gpu;
pub use summary::Summary;

pub(crate) use memory::Target;
pub(crate) use run::{Atomic, Converged, Kernel, Offer, Outcome};
pub(crate) use sites::Caller;
#[cfg(device_atomic_cpu)]
pub(crate) use {compiled::Compiled, memory::LentBuffer};

/// Runs `test` once for each of many schedules, with the default settings of [`Checker`].
///
/// It prints a [`Summary`] of what it tried. `cargo test` hides that unless it is given
/// `-- --nocapture`, or the check was not [complete](Summary::is_complete).
///
/// # Panics
///
/// With a report, at the first [`Fault`].
///
/// ```should_panic
/// use device_atomic::{DeviceAtomic, Ordering::Relaxed, launch::NdRange, scope, sim, space};
///
/// sim::check(|gpu| {
///     let total = DeviceAtomic::new(0);
///     // SAFETY: none; two blocks use the cell, and the simulator says so.
///     let total = unsafe { total.assume::<scope::Block, space::Global>() };
///     gpu.launch(NdRange::covering(64, 32).unwrap(), |_| total.store_add(1, Relaxed));
/// });
/// ```
#[track_caller]
pub fn check(test: impl FnMut(&Gpu<'_>)) {
    match Checker::new().run(test) {
        // An incomplete check has printed its summary already.
        Ok(summary) if !summary.is_complete() => {}
        Ok(summary) => std::println!("{}: {summary}", core::panic::Location::caller()),
        Err(fault) => panic!("the simulator found a fault\n{fault:?}"),
    }
}
