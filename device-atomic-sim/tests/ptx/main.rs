//! Small kernels in PTX, for what compiled programs reach badly, and broken copies of them.

mod calls;
mod case;
mod idioms;
mod memory;
mod mutation;
mod printf;
mod sync;
