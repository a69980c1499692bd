//! Macros that add the three qualifiers to an instruction: ordering, scope and space.
//!
//! `asm!` takes only literal text. So each macro branches on its qualifier, appends that to the
//! mnemonic, and passes the rest to the next macro. The branches are resolved at compile time,
//! which leaves one instruction. The caller must have type parameters `S` for the scope and `A` for
//! the space.

use super::target;
use crate::contract::{ScopeKind, ScopeMarker, SpaceKind, SpaceMarker};

/// The scopes that the hardware has.
#[derive(Clone, Copy)]
pub enum PtxScope {
    Cta,
    Cluster,
    Gpu,
    Sys,
}

impl PtxScope {
    /// The narrowest hardware scope that includes `S`.
    #[inline]
    pub const fn of<S: ScopeMarker>() -> Self {
        match S::__SCOPE {
            ScopeKind::Thread | ScopeKind::Warp | ScopeKind::Block => Self::Cta,
            ScopeKind::Cluster if target::CLUSTERS => Self::Cluster,
            ScopeKind::Cluster | ScopeKind::Device => Self::Gpu,
            ScopeKind::System => Self::Sys,
        }
    }
}

/// The conditions that `in_scope!` branches on. As constants, they let rustc drop the other arms
/// before LLVM sees them, even at opt-level 0. They are named constants because rustc would
/// evaluate a `const` block again at each of the thousands of places where the macros expand.
pub trait ScopeConditions: ScopeMarker + Sized {
    const IS_CTA: bool = matches!(PtxScope::of::<Self>(), PtxScope::Cta);
    const IS_CLUSTER: bool = matches!(PtxScope::of::<Self>(), PtxScope::Cluster);
    const IS_GPU: bool = matches!(PtxScope::of::<Self>(), PtxScope::Gpu);
}

impl<S: ScopeMarker> ScopeConditions for S {}

/// The conditions that `in_space!` branches on.
pub trait SpaceConditions: SpaceMarker {
    const MAY_BE_GLOBAL: bool = !matches!(Self::__SPACE, SpaceKind::Shared);
    const MAY_BE_SHARED: bool = !matches!(Self::__SPACE, SpaceKind::Global);
    /// Whether the address may be in another block's shared memory.
    const MAY_BE_REMOTE: bool = target::CLUSTERS && matches!(Self::__SPACE, SpaceKind::Generic);
}

impl<A: SpaceMarker> SpaceConditions for A {}

/// `qualified!(order, "atom" as rmw, ptr, ".add.u32 {old}, [%a], {x};", operands...)`
///
/// `order` is the ordering that [`plan::ordered`](super::plan::ordered) gives the instruction. In
/// the text, `[%a]` stands for the address.
macro_rules! qualified {
    ($order:expr, $head:literal as load, $($rest:tt)*) => {
        match $order {
            _ if !target::MEMORY_MODEL => in_space!(concat!($head, ".volatile"), $($rest)*),
            Ordering::Relaxed => in_scope!(concat!($head, ".relaxed"), $($rest)*),
            _ => in_scope!(concat!($head, ".acquire"), $($rest)*),
        }
    };
    ($order:expr, $head:literal as store, $($rest:tt)*) => {
        match $order {
            _ if !target::MEMORY_MODEL => in_space!(concat!($head, ".volatile"), $($rest)*),
            Ordering::Relaxed => in_scope!(concat!($head, ".relaxed"), $($rest)*),
            _ => in_scope!(concat!($head, ".release"), $($rest)*),
        }
    };
    ($order:expr, $head:literal as reduction, $($rest:tt)*) => {
        match $order {
            _ if !target::MEMORY_MODEL => in_scope!($head, $($rest)*),
            Ordering::Relaxed => in_scope!(concat!($head, ".relaxed"), $($rest)*),
            _ => in_scope!(concat!($head, ".release"), $($rest)*),
        }
    };
    ($order:expr, $head:literal as rmw, $($rest:tt)*) => {
        match $order {
            _ if !target::MEMORY_MODEL => in_scope!($head, $($rest)*),
            Ordering::Relaxed => in_scope!(concat!($head, ".relaxed"), $($rest)*),
            Ordering::Acquire => in_scope!(concat!($head, ".acquire"), $($rest)*),
            Ordering::Release => in_scope!(concat!($head, ".release"), $($rest)*),
            _ => in_scope!(concat!($head, ".acq_rel"), $($rest)*),
        }
    };
}

macro_rules! in_scope {
    ($head:expr, $($rest:tt)*) => {
        if S::IS_CTA {
            in_space!(concat!($head, ".cta"), $($rest)*)
        } else if S::IS_CLUSTER {
            in_space!(concat!($head, ".cluster"), $($rest)*)
        } else if S::IS_GPU {
            in_space!(concat!($head, ".gpu"), $($rest)*)
        } else {
            in_space!(concat!($head, ".sys"), $($rest)*)
        }
    };
}

// ptxas makes its fastest code only when the instruction itself names the space.
macro_rules! in_space {
    ($head:expr, $ptr:ident, $($rest:tt)*) => {
        if A::MAY_BE_GLOBAL && address::is_global::<A, _>($ptr) {
            emit!("cvta.to.global.u64 %a, {ptr};", concat!($head, ".global"), $ptr, $($rest)*)
        } else if A::MAY_BE_REMOTE && !address::is_shared::<A, _>($ptr) {
            emit!("mov.u64 %a, {ptr};", $head, $ptr, $($rest)*)
        } else if A::MAY_BE_SHARED {
            let offset = address::in_shared_window($ptr);
            emit!("mov.u64 %a, {ptr};", concat!($head, ".shared"), offset, $($rest)*)
        } else {
            core::hint::unreachable_unchecked()
        }
    };
}

macro_rules! emit {
    ($convert:literal, $head:expr, $ptr:ident, $tail:expr, $($operands:tt)*) => {
        core::arch::asm!(
            concat!("{{ .reg .u64 %a; ", $convert, " ", $head, $tail, " }}"),
            ptr = in(reg64) $ptr,
            $($operands)*,
            options(nostack),
        )
    };
}
