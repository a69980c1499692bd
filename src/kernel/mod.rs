//! What a [`#[kernel]`](macro@crate::kernel) can take as parameters.
//!
//! Most programs need only [`Output`] from here. A library implements [`Parameter`] to add a type of
//! its own.

mod buffers;
mod entry;
mod output;
mod parameter;
mod sync;

#[doc(hidden)]
pub use crate::abi::{Bounds as __Bounds, Declaration as __Declaration, Declared as __Declared};
pub use crate::abi::{Element, Pair, Plain, Raw};
pub use buffers::{LaunchScope, LaunchSpace};
pub use output::Output;
pub use parameter::{ByReference, ByValue, Parameter};
