//! The form in which a parameter crosses from the host to the device.
//!
//! LLVM knows that a pointer leads to global memory only if it is a whole parameter of the entry
//! point. So the entry point takes each raw value in pieces. The macro cannot see types, so it always
//! halves a value [`DEPTH`] times. Most of the eight pieces are `()`, which takes no parameter.

use super::Plain;
use super::declaration::mix;

/// How many times the entry point halves each raw value.
#[cfg(all(device_atomic_cpu, any(feature = "cudarc", device_atomic_platform = "sim")))]
pub const DEPTH: u32 = 3;

/// What a [`Parameter`](crate::kernel::Parameter) sends to the device. Sealed.
///
/// It is the `Raw` type of a built-in parameter, or a [`Pair`] of those.
pub trait Raw: Copy + Send + Sync + 'static + sealed::Sealed {
    #[doc(hidden)]
    type __Left: Raw;
    #[doc(hidden)]
    type __Right: Raw;

    /// A hash of the size and alignment of every value in it, and of all that it points to.
    #[doc(hidden)]
    const __LAYOUT: u64;

    #[doc(hidden)]
    fn __join(left: Self::__Left, right: Self::__Right) -> Self;

    /// Visits the address of each piece that the entry point takes, after `depth` more halvings.
    #[doc(hidden)]
    fn __pieces(&self, _depth: u32, visit: &mut dyn FnMut(*const u8)) {
        visit_whole(self, visit);
    }
}

mod sealed {
    pub trait Sealed {}
}

fn visit_whole<R>(raw: &R, visit: &mut dyn FnMut(*const u8)) {
    if size_of::<R>() != 0 {
        visit(core::ptr::from_ref(raw).cast());
    }
}

const fn layout<T>() -> u64 {
    mix(mix(0, size_of::<T>() as u64), align_of::<T>() as u64)
}

/// Two [`Raw`] values, for a parameter that is made of two others. Pairs nest.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pair<A, B>(pub A, pub B);

impl<A: Raw, B: Raw> sealed::Sealed for Pair<A, B> {}

impl<A: Raw, B: Raw> Raw for Pair<A, B> {
    type __Left = A;
    type __Right = B;
    const __LAYOUT: u64 = mix(mix(0, A::__LAYOUT), B::__LAYOUT);

    #[inline(always)]
    fn __join(left: A, right: B) -> Self {
        Self(left, right)
    }

    fn __pieces(&self, depth: u32, visit: &mut dyn FnMut(*const u8)) {
        let Some(depth) = depth.checked_sub(1) else { return visit_whole(self, visit) };
        self.0.__pieces(depth, visit);
        self.1.__pieces(depth, visit);
    }
}

/// A value.
///
/// For NVIDIA, rustc cannot pass an entry point anything that is aligned to more than 16 bytes. For
/// AMD it passes every struct by address, so a number must stay a number.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "amdgpu"), repr(C, packed(16)))]
#[cfg_attr(target_arch = "amdgpu", repr(transparent))]
pub struct Copied<T>(pub T);

/// The address of a buffer's values, which only the buffer's own device can read.
#[repr(transparent)]
pub struct Address<T>(pub *mut T);

// SAFETY: it is only a number until an unsafe `receive` turns it into a reference.
unsafe impl<T> Send for Address<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Address<T> {}

impl<T> Copy for Address<T> {}

impl<T> Clone for Address<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The address and length of a buffer.
pub type Span<T> = Pair<Address<T>, usize>;

/// Implements `Raw` for types that are one piece. Halving one gives itself and `()`.
macro_rules! whole {
    ($(impl[$($generics:tt)*] for $type:ty = $layout:expr;)*) => {$(
        impl<$($generics)*> sealed::Sealed for $type {}

        impl<$($generics)*> Raw for $type {
            type __Left = Self;
            type __Right = ();
            const __LAYOUT: u64 = $layout;

            #[inline(always)]
            fn __join(left: Self, (): ()) -> Self {
                left
            }
        }
    )*};
}

whole! {
    impl[] for () = 0;
    impl[] for usize = layout::<Self>();
    impl[T: Plain] for Copied<T> = layout::<T>();
    impl[T: 'static] for Address<T> = mix(layout::<Self>(), layout::<T>());
}
