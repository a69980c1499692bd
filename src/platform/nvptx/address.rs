//! Which memory a generic address points into.

use super::target;
use crate::contract::{SpaceKind, SpaceMarker};

#[cfg(not(device_atomic_no_space_intrinsics))]
mod test {
    // LLVM evaluates these at compile time wherever it knows the address space, as it does for
    // kernel parameters, statics and stack variables.
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.isspacep.global"]
        pub safe fn global(ptr: *const u8) -> bool;
        #[link_name = "llvm.nvvm.isspacep.shared"]
        pub safe fn shared(ptr: *const u8) -> bool;
        #[link_name = "llvm.nvvm.isspacep.local"]
        pub safe fn local(ptr: *const u8) -> bool;
    }
}

#[cfg(device_atomic_no_space_intrinsics)]
mod test {
    macro_rules! tests {
        ($($space:ident)*) => {$(
            #[inline]
            pub fn $space(ptr: *const u8) -> bool {
                let inside: u32;
                // SAFETY: looks at the address, and not at the memory.
                unsafe {
                    core::arch::asm!(
                        concat!("{{ .reg .pred %p; isspacep.", stringify!($space), " %p, {}; selp.u32 {}, 1, 0, %p; }}"),
                        in(reg64) ptr.addr(),
                        out(reg32) inside,
                        options(pure, nomem, nostack),
                    );
                }
                inside != 0
            }
        )*};
    }

    tests!(global shared local);
}

/// The space marker for an address that a run-time test has found to be global.
pub struct Global;

impl SpaceMarker for Global {
    const __SPACE: SpaceKind = SpaceKind::Global;
}

#[inline(always)]
pub fn is_global<A: SpaceMarker, B>(ptr: *mut B) -> bool {
    match A::__SPACE {
        SpaceKind::Generic => test::global(ptr.cast()),
        space => matches!(space, SpaceKind::Global),
    }
}

/// Whether the address is in this block's own shared memory.
#[inline(always)]
pub fn is_shared<A: SpaceMarker, B>(ptr: *mut B) -> bool {
    match A::__SPACE {
        SpaceKind::Generic => test::shared(ptr.cast()),
        space => matches!(space, SpaceKind::Shared),
    }
}

/// Whether an address that is not on the stack is in another block's shared memory.
#[inline(always)]
pub fn is_remote<A: SpaceMarker, B>(ptr: *mut B) -> bool {
    target::CLUSTERS && !is_global::<A, B>(ptr) && !is_shared::<A, B>(ptr)
}

/// Whether the address is on the thread's own stack, where PTX leaves atomics undefined.
#[inline(always)]
pub fn is_local<A: SpaceMarker, B>(ptr: *mut B) -> bool {
    matches!(A::__SPACE, SpaceKind::Generic) && test::local(ptr.cast())
}

/// Tells LLVM that `ptr` is in shared memory, so that plain accesses through it use `.shared` too.
///
/// # Safety
///
/// `ptr` must be in this block's shared memory.
#[inline(always)]
pub unsafe fn assume_shared<T>(ptr: *mut T) -> *mut T {
    #[cfg(not(device_atomic_no_space_intrinsics))]
    // SAFETY: the caller's promise. The asm is a comment.
    unsafe {
        let is_shared = test::shared(ptr.cast());
        // LLVM drops an assumption about a value that has no other use, so the asm uses `flag`. It
        // also uses the shared window's base, so that later atomics can reuse that value. LLVM
        // would not hoist it out of their branches.
        let (flag, base) = (u32::from(is_shared), shared_window());
        core::arch::asm!("/* {} {} */", in(reg32) flag, in(reg64) base, options(nostack));
        core::hint::assert_unchecked(is_shared);
    }
    ptr
}

/// Does what `cvta.to.shared` does, by subtracting the base of the shared window, which is how PTX
/// defines that instruction. In this form LLVM can hoist it out of loops, and ptxas indexes in 32
/// bits.
#[inline(always)]
pub fn in_shared_window<B>(ptr: *mut B) -> *mut B {
    ptr.map_addr(|address| address.wrapping_sub(shared_window()))
}

#[inline(always)]
fn shared_window() -> usize {
    let base;
    // SAFETY: converts an address, and touches no memory.
    unsafe {
        core::arch::asm!("cvta.shared.u64 {}, 0;", out(reg64) base, options(pure, nomem, nostack));
    }
    base
}
