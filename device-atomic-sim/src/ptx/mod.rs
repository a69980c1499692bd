//! The front end for compiled kernels. It interprets PTX, and checks every access under PTX's model.
//!
//! ```
//! use device_atomic_sim::ptx::{Device, Launch, Module};
//! use device_atomic_sim::{FaultKind, Settings, Shape, schedule::Random};
//!
//! let module = Module::parse(
//!     ".version 7.0 .target sm_70
//!      .entry last_wins(.param .u64 out) {
//!          .reg .u64 %out; .reg .u32 %id;
//!          ld.param.u64 %out, [out]; mov.u32 %id, %tid.x; st.global.u32 [%out], %id; ret;
//!      }",
//! )?;
//! let mut device = Device::new();
//! let kernel = device.load(&module.into())?.kernel("last_wins").unwrap();
//! let out = device.allocate(4).unwrap();
//! let (grid, block, cluster) = ([1; 3], [2, 1, 1], [1; 3]);
//! let outcome = device.launch(Launch {
//!     kernel: &kernel,
//!     shape: Shape { grid, block, cluster, shared_bytes: 0, is_cooperative: false },
//!     arguments: &out.to_le_bytes(),
//!     settings: &Settings::DEFAULT,
//!     scheduler: &|| Box::new(Random::new(0, 0)),
//!     tolerates: &|_| false,
//!     probe: None,
//! });
//! assert_eq!(outcome.result.unwrap_err().kind(), FaultKind::DataRace);
//! # Ok::<(), device_atomic_sim::Report>(())
//! ```
//!
//! | Part | Job |
//! |---|---|
//! | `read` | finds a module's functions and variables, and the source line of an instruction |
//! | `decode` | turns a function into `code` when it is first called |
//! | [`arithmetic`] | what each instruction computes |
//! | `memory` | the address spaces, and which bits have been written |
//! | `run` | one launch |
//!
//! A kernel's addresses are only numbers here, so it cannot touch the checker's own memory.

pub mod arithmetic;
mod code;
mod decode;
mod device;
mod memory;
mod probe;
mod read;
mod run;
mod symbol;

pub use device::{Device, Instance, Kernel, Launch, Outcome};
pub use probe::{Event, Home, Lent, Probe};
pub use read::Module;
