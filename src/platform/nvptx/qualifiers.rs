//! The three tables that qualify an instruction: ordering, scope and space.
//!
//! `asm!` takes only literal text, so each table is a macro that branches, appends its qualifier
//! to the mnemonic and passes the rest on. The branches fold away, and one instruction is left.
//! They expect a scope `S` and a space `A` among the caller's type parameters.

use super::target;
use crate::contract::{ScopeKind, ScopeMarker};

/// The scopes that the hardware has.
#[derive(Clone, Copy)]
pub enum PtxScope {
    Cta,
    Cluster,
    Gpu,
    Sys,
}

impl PtxScope {
    /// The narrowest that includes `S`.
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

/// `qualified!(order, "atom" as rmw, ptr, ".add.u32 {old}, [%a], {x};", operands...)`
///
/// `order` is what [`plan::ordered`](super::plan::ordered) left for the instruction.
/// In the text, `[%a]` is the address.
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

// Each `const` block lets rustc drop the other arms before LLVM sees them, at opt-level 0 too.
macro_rules! in_scope {
    ($head:expr, $($rest:tt)*) => {
        if const { matches!(PtxScope::of::<S>(), PtxScope::Cta) } {
            in_space!(concat!($head, ".cta"), $($rest)*)
        } else if const { matches!(PtxScope::of::<S>(), PtxScope::Cluster) } {
            in_space!(concat!($head, ".cluster"), $($rest)*)
        } else if const { matches!(PtxScope::of::<S>(), PtxScope::Gpu) } {
            in_space!(concat!($head, ".gpu"), $($rest)*)
        } else {
            in_space!(concat!($head, ".sys"), $($rest)*)
        }
    };
}

// ptxas makes its fastest code only when the instruction itself names the space.
macro_rules! in_space {
    ($head:expr, $ptr:ident, $($rest:tt)*) => {
        if const { !matches!(A::__SPACE, SpaceKind::Shared) } && address::is_global::<A, _>($ptr) {
            emit!("cvta.to.global.u64 %a, {ptr};", concat!($head, ".global"), $ptr, $($rest)*)
        } else if const { target::CLUSTERS && matches!(A::__SPACE, SpaceKind::Generic) } && !address::is_shared::<A, _>($ptr) {
            // Another block's shared memory.
            emit!("mov.u64 %a, {ptr};", $head, $ptr, $($rest)*)
        } else if const { !matches!(A::__SPACE, SpaceKind::Global) } {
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
