//! Calls to the atomic instructions and fences of `build/amdgcn/ir.rs`.
//!
//! There is one function for each width, scope and space, and it switches on an action and an
//! ordering. Once it is inlined with constant arguments, only one instruction is left.

use crate::bits::{Bits, Op};
use crate::contract::{ScopeKind, ScopeMarker, SpaceKind, SpaceMarker};
use core::sync::atomic::Ordering;

/// What to do to a word. `ACTIONS` in `build/amdgcn/ir.rs` has the same numbers.
#[derive(Clone, Copy)]
pub enum Action {
    Load,
    Store,
    /// A compare-exchange, with its ordering on failure.
    Exchange(Ordering),
    AddFloat,
    AddFlushing,
    Integer(Op),
}

impl Action {
    #[inline(always)]
    fn number(self) -> u32 {
        match self {
            Self::Load => 0,
            Self::Store => 1,
            Self::Exchange(Ordering::Relaxed) => 2,
            Self::Exchange(Ordering::Acquire) => 3,
            Self::Exchange(_) => 4,
            Self::AddFloat => 5,
            Self::AddFlushing => 6,
            Self::Integer(op) => 7 + op as u32,
        }
    }
}

/// The index in `ORDERS` of `build/amdgcn/ir.rs`.
#[inline(always)]
fn order_number(order: Ordering) -> u32 {
    match order {
        Ordering::Relaxed => 0,
        Ordering::Acquire => 1,
        Ordering::Release => 2,
        Ordering::AcqRel => 3,
        _ => 4,
    }
}

/// Calls `$then!` with LLVM's name for the scope `S` after its other arguments.
macro_rules! by_scope {
    ($then:ident $(, $part:literal)*) => {
        match S::__SCOPE {
            ScopeKind::Thread => $then!($($part,)* ".singlethread"),
            ScopeKind::Warp => $then!($($part,)* ".wavefront"),
            ScopeKind::Block => $then!($($part,)* ".workgroup"),
            ScopeKind::Cluster | ScopeKind::Device => $then!($($part,)* ".agent"),
            ScopeKind::System => $then!($($part,)* ".system"),
        }
    };
}

type Access = unsafe extern "C" fn(*mut u8, u32, u32, u64, u64) -> u64;

const fn access_for<B, S: ScopeMarker, A: SpaceMarker>() -> Access {
    macro_rules! function {
        ($($part:literal),*) => {{
            unsafe extern "C" {
                #[link_name = concat!("device_atomic.access", $($part),*)]
                fn access(ptr: *mut u8, action: u32, order: u32, operand: u64, current: u64) -> u64;
            }
            access
        }};
    }
    macro_rules! by_space {
        ($width:literal) => {
            match A::__SPACE {
                SpaceKind::Generic => by_scope!(function, $width, ".generic"),
                SpaceKind::Global => by_scope!(function, $width, ".global"),
                SpaceKind::Shared => by_scope!(function, $width, ".shared"),
            }
        };
    }
    match size_of::<B>() {
        1 => by_space!(".i8"),
        2 => by_space!(".i16"),
        4 => by_space!(".i32"),
        _ => by_space!(".i64"),
    }
}

/// Runs `action`, and returns the old value unless the action is a store. Only a compare-exchange
/// uses `current`.
///
/// # Safety
///
/// `ptr` must be valid for atomic access at scope `S`, in space `A`, and not on the stack. `B` must
/// have at most 64 bits, and at least 32 for a float add.
#[inline(always)]
pub unsafe fn run<B: Bits, S: ScopeMarker, A: SpaceMarker>(
    ptr: *mut B,
    action: Action,
    order: Ordering,
    [operand, current]: [B; 2],
) -> B {
    let (action, order) = (action.number(), order_number(order));
    let (operand, current) = (operand.widen() as u64, current.widen() as u64);
    // SAFETY: the caller's promise.
    let old =
        unsafe { (const { access_for::<B, S, A>() })(ptr.cast(), action, order, operand, current) };
    B::narrow(old.into())
}

#[inline(always)]
pub fn fence<S: ScopeMarker>(order: Ordering) {
    macro_rules! call {
        ($scope:literal) => {{
            unsafe extern "C" {
                #[link_name = concat!("device_atomic.fence", $scope)]
                safe fn fence(order: u32);
            }
            fence(order_number(order))
        }};
    }
    by_scope!(call);
}
