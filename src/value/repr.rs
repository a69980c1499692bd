//! How a value becomes bits, and which operation on bits stands for each public one.

use super::Value;
use crate::bits::{Bits, Format, Op};
use crate::contract::Operation;
use core::any::TypeId;
use core::hash::{Hash, Hasher};

/// The bits in which a `T` is kept.
pub type BitsOf<T> = <<T as Value>::__Repr as Repr>::Bits;

/// The format of a float `T`.
pub type FormatOf<T> = <<T as Value>::__Repr as FloatRepr>::Format;

/// # Safety
///
/// Every byte of a `Value` must be initialized, and it must be safe to send one to another thread.
/// Unless `tag_if_partial` returns a tag, every bit pattern must be a valid `Value`.
pub unsafe trait Repr {
    type Value;
    type Bits: Bits;

    /// Returns a number that identifies the type, if some bit patterns are not a valid `Value`.
    #[inline]
    fn tag_if_partial() -> Option<u64> {
        None
    }
}

/// A number that differs between types.
#[inline]
pub fn type_tag<T: 'static>() -> u64 {
    struct Tag(u64);

    impl Hasher for Tag {
        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            // A `TypeId` is a hash already.
            self.0 = bytes.iter().fold(self.0, |tag, &byte| tag.rotate_left(8) ^ u64::from(byte));
        }

        #[inline]
        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut tag = Tag(0);
    TypeId::of::<T>().hash(&mut tag);
    tag.finish()
}

pub trait BitwiseRepr: Repr {
    /// The bits that a value uses.
    const ONES: Self::Bits;

    /// The operation and operand that leave `!(old & operand)`.
    #[inline]
    fn nand(operand: Self::Bits) -> (Op, Self::Bits) {
        (Op::Nand, operand)
    }
}

pub trait NumberRepr: Repr {
    type Operation: Operation<Self::Bits>;
    const ADD: Self::Operation;
    const SUB: Self::Operation;
    const MIN: Self::Operation;
    const MAX: Self::Operation;
    const MINIMUM: Self::Operation;
    const MAXIMUM: Self::Operation;
    /// The bit that negates a float. An integer has none.
    const FLOAT_SIGN: Option<Self::Bits>;

    fn product(a: Self::Value, b: Self::Value) -> Self::Value;
}

pub trait UnsignedRepr: Repr {}

pub trait FloatRepr: Repr {
    type Format: Format<Bits = Self::Bits>;
}

pub trait PointerRepr: Repr<Bits = *mut ()> {
    /// The size of what it points to.
    const STRIDE: usize;
}

#[repr(C)]
union Either<T: Value> {
    value: T,
    bits: BitsOf<T>,
}

/// The value's bytes, and then zeros if it is smaller than its bits.
#[inline]
pub const fn encode<T: Value>(value: T) -> BitsOf<T> {
    const { require_room::<T>() };
    let mut either = Either { bits: Bits::ZERO };
    either.value = value;
    // SAFETY: every byte is initialized, and any such bytes are bits.
    unsafe { either.bits }
}

/// # Safety
///
/// `bits` must be what [`encode`] gives for some `T`.
#[inline]
pub const unsafe fn decode<T: Value>(bits: BitsOf<T>) -> T {
    const { require_room::<T>() };
    // SAFETY: the caller's promise.
    unsafe { Either { bits }.value }
}

pub const fn require_room<T: Value>() {
    assert!(
        size_of::<T>() != 0 && size_of::<T>() <= size_of::<BitsOf<T>>(),
        "device-atomic: a `Custom` type must have 1 to 16 bytes, and fit in its `Bits`; \
         choose the smallest unsigned integer that holds it"
    );
}
