//! Atomics that mean the same on CPU threads and in NVIDIA GPU kernels, and the rest of what a
//! kernel needs.
//!
//! # One cell
//!
//! Write an algorithm once, over [`DeviceAtomic`] cells. On a host it compiles to the instructions
//! of [`core::sync::atomic`]; for `nvptx64` it compiles to PTX that keeps every ordering and scope.
//! It also builds for AMD GPUs, where it is compiled only: no test has run on such a card.
//!
//! ```
//! use device_atomic::prelude::*;
//!
//! let largest = DeviceAtomic::new(0.0_f32);
//! std::thread::scope(|threads| {
//!     threads.spawn(|| largest.store_max(2.5, Relaxed));
//!     threads.spawn(|| largest.store_max(1.5, Relaxed));
//! });
//! assert_eq!(largest.into_inner(), 2.5);
//! ```
//!
//! # A whole kernel
//!
//! A kernel is a function of an [`Item`](launch::Item), which is one thread's place in a launch. It
//! gives access to the thread's warp, and to its block's barrier and shared memory. On a host, an
//! executor runs blocks of any size, and any loop or thread pool can run blocks of one thread.
//!
//! ```
//! use device_atomic::prelude::*;
//!
//! fn sum(item: Item, values: &[u32], total: &DeviceAtomic<u32>) {
//!     let mine: u32 = item.grid_stride(values.len()).map(|at| values[at]).sum();
//!     item.with_shared(0, |[in_block]| {
//!         in_block.store_add(mine, Relaxed);
//!         item.barrier();
//!         if item.local_index() == 0 {
//!             total.store_add(in_block.load(Relaxed), Relaxed);
//!         }
//!     });
//! }
//!
//! let total = DeviceAtomic::new(0);
//! NdRange::covering(4, 1)?.items().for_each(|item| sum(item, &[2; 100], &total));
//! assert_eq!(total.into_inner(), 200);
//! # Ok::<(), launch::RangeError>(())
//! ```
//!
//! With the attribute `#[kernel]`, an `Executor` launches that function on the CPU or on a GPU. The
//! crate `device-atomic-build` compiles it for the GPU.
//!
//! # Its test
//!
//! The feature `sim` runs the same function on a simulated GPU, in real blocks and under many
//! schedules. Take the barrier out of `sum`, and this fails.
//!
//! ```
//! # #[cfg(device_atomic_platform = "sim")] {
//! # use device_atomic::prelude::*;
//! # fn sum(item: Item, values: &[u32], total: &DeviceAtomic<u32>) {
//! #     let mine: u32 = item.grid_stride(values.len()).map(|at| values[at]).sum();
//! #     item.with_shared(0, |[in_block]| {
//! #         in_block.store_add(mine, Relaxed);
//! #         item.barrier();
//! #         if item.local_index() == 0 {
//! #             total.store_add(in_block.load(Relaxed), Relaxed);
//! #         }
//! #     });
//! # }
//! device_atomic::sim::check(|gpu| {
//!     let total = DeviceAtomic::new(0);
//!     gpu.launch(NdRange::covering(8, 4).unwrap(), |item| sum(item, &[2; 100], &total));
//!     assert_eq!(total.into_inner(), 200);
//! });
//! # }
//! ```
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | import the common names at once | [`prelude`] |
//! | declare a kernel once, and launch it on the CPU, a card or the simulator | `#[kernel]` and `Executor`, with the feature `kernel` |
//! | own an atomic value, or share a slice | [`DeviceAtomic`] |
//! | pass one value to a kernel | [`DeviceAtomicRef`] |
//! | speed up an address that many threads update | [`Contended`], [`ContendedSlice`] |
//! | update an array at skewed indices, as a histogram does | [`scatter`] |
//! | sum floats to the same bits on every run | [`ExactSum`], [`FixedSum`] |
//! | synchronize fewer threads, at a lower cost | [`scope`], [`space`], [`fence`] |
//! | size a launch; use the grid, blocks, shared memory and warps | [`launch`] |
//! | take turns on a value, or pass values through a queue | [`sync`] |
//! | share plain data under your own synchronization | [`DeviceCell`] |
//! | give an 8- or 16-bit cell a whole word of its own | [`Padded`] |
//! | set memory to a pattern | [`fill()`], [`fill_grid`] |
//! | collect results from many threads | [`AppendBuffer`] |
//! | see what the build chose | [`BUILD`] |
//!
//! # Guarantees
//!
//! - An ordering or scope is met or strengthened, never dropped.
//! - Nothing falls back to non-atomic code. What a target cannot do fails to build, with a message
//!   that names the fix.
//! - Integers wrap. Compare-exchange compares bits.
//! - Float arithmetic is IEEE 754's, subnormals included. Only NaN payloads differ between backends.
//! - Every `fetch_*` and `store_*` of a cell writes, even if the value stays the same.
//! - A thread's accesses to one cell take effect in program order, through any view.
//! - An atomic on a kernel thread's own stack variable works.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | a waiting host thread yields its core. Targets that have no `std` ignore this feature |
//! | `kernel` | `#[kernel]`, and an `Executor` that runs kernels on the CPU. It turns on `bytemuck` |
//! | `cuda` | `kernel`, and an `Executor` for NVIDIA cards, through cudarc. It needs Rust 1.88 |
//! | `cudarc` | the same, for a program that picks cudarc's CUDA version itself, as candle does |
//! | `sim` | the module `sim`: a simulated GPU, on which tests find a kernel's faults |
//! | `half` | `f16` and `bf16` as values |
//! | `bytemuck` | your own types as values, through `Custom` |
//! | `portable-atomic` | 128-bit values on hosts |
//! | `cxx` | the C++ header `device_atomic.hpp`, configured for your compilers |
//!
//! # Stability
//!
//! The crate follows Cargo's semantic versioning. A program that follows this documentation and the
//! manual keeps working in later releases, unless a change brings users a clear gain. Such a change
//! comes only with a new incompatible version, and the changelog gives the upgrade step.
//!
//! The API uses types and traits from `half` 2 and `bytemuck` 1. These may change in any release:
//!
//! - hidden items, whose names start with `__`;
//! - the wording of errors and of [`BUILD`], and which probes it lists;
//! - in C++, `device_atomic::detail`, the headers under `device_atomic/`, and any macro that the
//!   manual does not name.
#![no_std]
#![cfg_attr(
    any(device_atomic_platform = "nvptx", device_atomic_platform = "amdgcn"),
    allow(internal_features)
)]
#![cfg_attr(device_atomic_platform = "nvptx", feature(asm_experimental_arch))]
#![cfg_attr(
    all(device_atomic_platform = "nvptx", not(device_atomic_no_space_intrinsics)),
    feature(link_llvm_intrinsics)
)]
#![cfg_attr(device_atomic_platform = "amdgcn", feature(const_type_name, link_llvm_intrinsics))]
#![cfg_attr(
    all(
        feature = "kernel",
        any(device_atomic_platform = "nvptx", device_atomic_platform = "amdgcn")
    ),
    feature(allow_internal_unsafe, allow_internal_unstable)
)]

#[cfg(device_atomic_std)]
extern crate std;

#[cfg(feature = "kernel")]
mod abi;
mod algorithm;
mod alignment;
mod append;
mod bits;
mod build_info;
mod cell;
mod contended;
#[allow(dead_code, unused_imports, reason = "no single platform uses all of it")]
mod contract;
#[cfg(device_atomic_cpu)]
pub mod executor;
mod fill;
mod handle;
#[cfg(feature = "kernel")]
pub mod kernel;
pub mod launch;
pub mod number;
mod ordering;
mod padded;
mod plain;
mod platform;
pub mod prelude;
pub mod scatter;
pub mod scope;
#[cfg(device_atomic_platform = "sim")]
pub mod sim;
pub mod space;
mod sum;
pub mod sync;
mod value;

pub use alignment::AlignmentError;
pub use append::{AppendBuffer, AppendError, AppendState};
pub use build_info::{BUILD, Backend, BuildInfo};
pub use cell::DeviceAtomic;
pub use contended::{Contended, ContendedSlice};
pub use core::sync::atomic::Ordering;
#[cfg(feature = "kernel")]
#[doc = include_str!("kernel/attribute.md")]
pub use device_atomic_macros::kernel;
#[cfg(device_atomic_cpu)]
pub use executor::{Buffer, Executor, Strided};
pub use fill::{FillError, fill, fill_grid, fill_typed};
pub use handle::DeviceAtomicRef;
#[cfg(feature = "kernel")]
pub use kernel::Output;
pub use ordering::{compiler_fence, fence};
pub use padded::Padded;
pub use plain::DeviceCell;
pub use scope::Scope;
pub use space::Space;
pub use sum::{ExactSum, FixedSum, SumError, Summand};
#[cfg(feature = "bytemuck")]
pub use value::Custom;
pub use value::{Bitwise, Float, Integer, Number, Pointer, Unsigned, Value};
