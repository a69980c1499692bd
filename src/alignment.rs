//! The error for a value that is too loosely aligned for atomic instructions.

use core::fmt;

/// A value is not aligned to its own size, as every atomic must be.
///
/// Rust aligns some types less strictly: `u64` on i686, and most structs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AlignmentError {
    /// Where the value is.
    pub address: usize,
    /// The alignment that it needs, in bytes.
    pub required: usize,
}

impl AlignmentError {
    /// Checks that `ptr` is aligned for a `Cell`.
    #[inline]
    pub(crate) fn check<Cell>(ptr: *const Cell) -> Result<(), Self> {
        if ptr.is_aligned() {
            Ok(())
        } else {
            Err(Self { address: ptr.addr(), required: align_of::<Cell>() })
        }
    }

    #[cold]
    #[track_caller]
    pub(crate) fn panic(self) -> ! {
        panic!("{self}")
    }
}

impl fmt::Display for AlignmentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { address, required } = *self;
        write!(
            f,
            "address {address:#x} is not aligned to {required} bytes, as an atomic of that size must be; \
             keep the value in a `DeviceAtomic` or a `#[repr(align({required}))]` type"
        )
    }
}

impl core::error::Error for AlignmentError {}
