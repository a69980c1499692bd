//! Which widths have builtin atomics? A cfg selects one kind of builtin at one width:
//! `--cfg exchange="64"` probes the 64-bit compare-exchange. The ordering is a parameter, so the
//! probe covers every ordering.
#![no_std]

use core::sync::atomic::{self, Ordering};

macro_rules! probe {
    ($name:ident, $width:literal, $atomic:ty, [$($method:ident)*]) => {
        #[cfg(load = $width)]
        pub fn $name(cell: &$atomic, order: Ordering) {
            let value = cell.load(order);
            cell.store(value, order);
            #[cfg(exchange = $width)]
            let _ = cell.compare_exchange(value, value, order, order);
            #[cfg(exchange = $width)]
            let _ = cell.compare_exchange_weak(value, value, order, order);
            #[cfg(arithmetic = $width)]
            {
                $(cell.$method(value, order);)*
            }
        }
    };
    ($name:ident, $width:literal, $atomic:ty) => {
        probe!($name, $width, $atomic, [
            swap fetch_add fetch_sub fetch_and fetch_or fetch_xor fetch_nand fetch_min fetch_max
        ]);
    };
}

probe!(bits8, "8", atomic::AtomicU8);
probe!(bits16, "16", atomic::AtomicU16);
probe!(bits32, "32", atomic::AtomicU32);
probe!(bits64, "64", atomic::AtomicU64);
probe!(pointer, "ptr", atomic::AtomicPtr<()>, [swap]);
