//! The bit patterns that platforms store, and what each integer operation does to them.

#[cfg(not(device_atomic_platform = "nvptx"))]
#[allow(dead_code, reason = "an AMD GPU uses these only for 128-bit values")]
mod builtin;
mod float;

#[cfg(not(device_atomic_platform = "nvptx"))]
pub use builtin::Builtin;
#[allow(unused_imports, reason = "a host treats all floats alike")]
pub use float::{FloatKind, Format, Subnormals};

use core::ptr;

/// Empty on an NVIDIA GPU, where the compiler's own atomics are never used.
#[cfg(device_atomic_platform = "nvptx")]
pub trait Builtin {}

#[cfg(device_atomic_platform = "nvptx")]
impl<B> Builtin for B {}

/// A read-modify-write operation on integer bits. As in hardware, signedness belongs to the
/// operation and not to the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Swap,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Nand,
    MinUnsigned,
    MaxUnsigned,
    MinSigned,
    MaxSigned,
    /// Counts up, and wraps to zero after the operand.
    Inc,
    /// Counts down, and wraps to the operand after zero.
    Dec,
}

/// An unsigned integer, or `*mut ()` for values that have provenance.
pub trait Bits: Copy + Eq + Builtin + 'static {
    /// A type whose alignment is this one's size.
    type Align;
    const ZERO: Self;

    /// Whether writing this over `old` would change nothing.
    #[inline]
    fn is_same_as(self, old: Self) -> bool {
        self == old
    }

    /// The value that `op` leaves in a cell that held `self`.
    fn apply(self, op: Op, operand: Self) -> Self;
    /// A value with only bit number `bit` set. The number wraps at the width.
    fn only(bit: u32) -> Self;
    /// Zero-extends the bits, so that one function can handle every width. It exposes a pointer's
    /// provenance.
    fn widen(self) -> u128;
    /// Undoes [`widen`](Self::widen), dropping the bits that do not fit.
    fn narrow(wide: u128) -> Self;
}

macro_rules! integer_bits {
    ($($unsigned:ty, $signed:ty, $align:ident($bytes:literal);)*) => {$(
        // `repr(C)` and a field, so that a cell may appear in an `extern "C"` signature.
        #[repr(C, align($bytes))]
        pub struct $align(u8);

        impl Bits for $unsigned {
            type Align = $align;
            const ZERO: Self = 0;

            #[inline]
            fn apply(self, op: Op, operand: Self) -> Self {
                match op {
                    Op::Swap => operand,
                    Op::Add => self.wrapping_add(operand),
                    Op::Sub => self.wrapping_sub(operand),
                    Op::And => self & operand,
                    Op::Or => self | operand,
                    Op::Xor => self ^ operand,
                    Op::Nand => !(self & operand),
                    Op::MinUnsigned => self.min(operand),
                    Op::MaxUnsigned => self.max(operand),
                    Op::MinSigned => (self as $signed).min(operand as $signed) as Self,
                    Op::MaxSigned => (self as $signed).max(operand as $signed) as Self,
                    Op::Inc if self >= operand => 0,
                    Op::Inc => self + 1,
                    Op::Dec if self == 0 || self > operand => operand,
                    Op::Dec => self - 1,
                }
            }

            #[inline]
            fn only(bit: u32) -> Self {
                if Self::BITS <= 64 {
                    return Self::wrapping_shl(1, bit);
                }
                // On a GPU, LLVM 22 miscompiles `!(1_u128 << bit)` to clear a bit in both halves.
                let in_half = u128::from(1_u64.wrapping_shl(bit));
                Self::narrow(if bit & 64 == 0 { in_half } else { in_half << 64 })
            }

            #[inline]
            fn widen(self) -> u128 {
                self.into()
            }

            #[inline]
            fn narrow(wide: u128) -> Self {
                wide as Self
            }
        }
    )*};
}

integer_bits! {
    u8, i8, Align1(1);
    u16, i16, Align2(2);
    u32, i32, Align4(4);
    u64, i64, Align8(8);
    u128, i128, Align16(16);
}

/// The [`Bits`] as wide as a `usize`.
#[cfg(target_pointer_width = "16")]
pub type UsizeBits = u16;
/// The [`Bits`] as wide as a `usize`.
#[cfg(target_pointer_width = "32")]
pub type UsizeBits = u32;
/// The [`Bits`] as wide as a `usize`.
#[cfg(target_pointer_width = "64")]
pub type UsizeBits = u64;

impl Bits for *mut () {
    type Align = <UsizeBits as Bits>::Align;
    const ZERO: Self = ptr::null_mut();

    /// Always false, because two pointers with the same address can differ in provenance.
    #[inline]
    fn is_same_as(self, _: Self) -> bool {
        false
    }

    /// A swap takes the operand's provenance. Every other operation uses only the operand's
    /// address.
    #[inline]
    fn apply(self, op: Op, operand: Self) -> Self {
        match op {
            Op::Swap => operand,
            _ => self.map_addr(|old| (old as UsizeBits).apply(op, operand.addr() as _) as usize),
        }
    }

    #[inline]
    fn only(bit: u32) -> Self {
        ptr::without_provenance_mut(1_usize.wrapping_shl(bit))
    }

    #[inline]
    fn widen(self) -> u128 {
        self.expose_provenance() as u128
    }

    #[inline]
    fn narrow(wide: u128) -> Self {
        ptr::with_exposed_provenance_mut(wide as usize)
    }
}
