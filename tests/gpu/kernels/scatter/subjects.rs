//! The scatters under test.

use super::operand::{bit, rough, small, sparse, wide};
use core::slice;
use device_atomic::launch::Item;
use device_atomic::scatter::{self, Bins, Budget, Lent, Target};
use device_atomic::{DeviceAtomic as Cell, ExactSum, FixedSum, Ordering::Relaxed};
use half::{bf16, f16};

/// An index, and the random bits of an operand.
pub type Update = [u32; 2];

/// The index of an update that is skipped, so that only some lanes call `put`.
pub const SKIP: u32 = u32::MAX;

/// One scatter under test. Its functions take the cells as an address and a length.
pub struct Subject {
    /// Its name, which is also its kernel's.
    pub name: &'static str,
    /// The size of a cell.
    pub bytes: usize,
    /// The initial value of every byte of the cells.
    pub fill: u8,
    /// Applies the updates through the scatter.
    pub scatter: unsafe fn(Item, *mut u8, usize, &[Update]),
    /// Applies the same updates with no scatter.
    pub plain: unsafe fn(Item, *mut u8, usize, &[Update]),
}

/// This thread's updates.
#[inline]
fn share(item: Item, updates: &[Update]) -> impl Iterator<Item = (usize, u32)> {
    let kept = item.grid_stride(updates.len()).map(|at| updates[at]).filter(|&[at, _]| at != SKIP);
    kept.map(|[at, random]| (at as usize, random))
}

/// Puts this thread's updates. Lanes diverge, as some skip to their next update while others put.
#[inline(always)]
fn put<C: Target<O>, O>(
    bins: &Bins<C, O>,
    item: Item,
    updates: &[Update],
    operand: impl Fn(u32) -> C::Operand,
) {
    for [at, random] in item.grid_stride(updates.len()).map(|at| updates[at]) {
        if at != SKIP {
            bins.put(at as usize, operand(random));
        }
    }
}

/// Each row is `name: Cell, fill, |random| operand, |cell, operand| plain, scatter;`. The last
/// field is the name of a function in `scatter`, or a closure in brackets that takes the item, the
/// cells and the updates.
macro_rules! subjects {
    (@run $op:ident, $operand:expr) => {
        |item, cells, updates| scatter::$op(item, cells, |bins| put(bins, item, updates, $operand))
    };
    (@run [$closure:expr], $operand:expr) => { $closure };
    ($($(#[$kernel:meta])* $name:ident: $cell:ty, $fill:literal, $operand:expr, $plain:expr, $run:tt;)*) => {
        /// Every scatter under test.
        #[cfg(not(target_arch = "nvptx64"))]
        pub const SUBJECTS: &[Subject] = &[$(Subject {
            name: stringify!($name),
            bytes: size_of::<$cell>(),
            fill: $fill,
            scatter: $name::run,
            plain: $name::plain,
        }),*];

        $(
            #[cfg(any(not(target_arch = "nvptx64"), all($($kernel),*)))]
            mod $name {
                use super::*;

                #[inline]
                pub unsafe fn run(item: Item, cells: *mut u8, len: usize, updates: &[Update]) {
                    let run: fn(Item, &[$cell], &[Update]) = subjects!(@run $run, $operand);
                    // SAFETY: the caller passes `len` aligned cells.
                    run(item, unsafe { slice::from_raw_parts(cells.cast(), len) }, updates);
                }

                #[inline]
                pub unsafe fn plain(item: Item, cells: *mut u8, len: usize, updates: &[Update]) {
                    // SAFETY: the caller passes `len` aligned cells.
                    let cells: &[$cell] = unsafe { slice::from_raw_parts(cells.cast(), len) };
                    let (operand, plain): (fn(u32) -> _, fn(&$cell, _)) = ($operand, $plain);
                    share(item, updates).for_each(|(at, random)| plain(&cells[at], operand(random)));
                }

                /// Runs `plain` if `is_plain` is set, and otherwise the scatter.
                #[cfg(target_arch = "nvptx64")]
                #[unsafe(no_mangle)]
                unsafe extern "ptx-kernel" fn $name(cells: *mut u8, len: usize, updates: *const Update, count: usize, is_plain: u32) {
                    // SAFETY: the launcher passes buffers of these lengths.
                    unsafe {
                        let (item, updates) = (Item::current(), slice::from_raw_parts(updates, count));
                        if is_plain != 0 { plain(item, cells, len, updates) } else { run(item, cells, len, updates) }
                    }
                }
            }
        )*
    };
}

subjects! {
    add_u8: Cell<u8>, 3, |r| r as u8, |c, x| c.store_add(x, Relaxed), add;
    add_u32: Cell<u32>, 3, |r| r, |c, x| c.store_add(x, Relaxed), add;
    add_i64: Cell<i64>, 3, |r| wide(r) as i64, |c, x| c.store_add(x, Relaxed), add;
    #[feature = "wide"]
    add_u128: Cell<u128>, 3, |r| u128::from(wide(r)) << 40, |c, x| c.store_add(x, Relaxed), add;
    add_f16: Cell<f16>, 0, |r| f16::from_f32(sparse(r)), |c, x| c.store_add(x, Relaxed), add;
    add_bf16: Cell<bf16>, 0, |r| bf16::from_f32(sparse(r)), |c, x| c.store_add(x, Relaxed), add;
    add_f32: Cell<f32>, 0, small, |c, x| c.store_add(x, Relaxed), add;
    add_subnormal: Cell<f32>, 0, |r| f32::from_bits(r & 0x8000_0007), |c, x| c.store_add(x, Relaxed), add;
    add_f64: Cell<f64>, 0, |r| small(r).into(), |c, x| c.store_add(x, Relaxed), add;
    min_i16: Cell<i16>, 0x7f, |r| r as i16, |c, x| c.store_min(x, Relaxed), min;
    min_f32: Cell<f32>, 0xff, f32::from_bits, |c, x| c.store_min(x, Relaxed), min;
    max_i32: Cell<i32>, 0x80, |r| r as i32, |c, x| c.store_max(x, Relaxed), max;
    max_u64: Cell<u64>, 0, wide, |c, x| c.store_max(x, Relaxed), max;
    max_f16: Cell<f16>, 0xff, |r| f16::from_bits(r as u16), |c, x| c.store_max(x, Relaxed), max;
    or_bool: Cell<bool>, 0, |r| bit::<1>(r) != 0, |c, x| c.store_or(x, Relaxed), or;
    and_u32: Cell<u32>, 0xff, |r| !bit::<32>(r) as u32, |c, x| c.store_and(x, Relaxed), and;
    rows_f32: [Cell<f32>; 4], 0, |r| [0, 4, 8, 12].map(|by| small(r << by)),
        |c, x: [f32; 4]| c.iter().zip(x).for_each(|(c, x)| c.store_add(x, Relaxed)), add;
    rows_f16: [Cell<f16>; 3], 0, |r| [0, 9, 18].map(|by| f16::from_f32(sparse(r.rotate_right(by)))),
        |c, x: [f16; 3]| c.iter().zip(x).for_each(|(c, x)| c.store_add(x, Relaxed)), add;

    put_all: Cell<u32>, 0, |r| r, |c, x| c.store_add(x, Relaxed),
        [|item, cells, updates| scatter::add(item, cells, |bins| bins.put_all(share(item, updates)))];
    tiny_budget: Cell<u32>, 0, |r| r, |c, x| c.store_add(x, Relaxed),
        [|item, cells, updates| scatter::add(Budget::<64>(item), cells, |bins| put(bins, item, updates, |r| r))];
    lent: Cell<u32>, 0, |r| r, |c, x| c.store_add(x, Relaxed),
        [|item, cells, updates| scatter::add(Lent(&mut [0_u32; 24]), cells, |bins| put(bins, item, updates, |r| r))];
    two_open_twice: Cell<u32>, 0, |r| r.wrapping_mul(2), |c, x| c.store_add(x, Relaxed), [nest_twice];

    // A float sum of these operands depends on its order. The `repeats` test checks these rows.
    rough_f32: Cell<f32>, 0, rough, |c, x| c.store_add(x, Relaxed), add;
    fixed: FixedSum, 0, |r| rough(r).into(), |c, x| c.add(x), add;
    exact_f32: ExactSum<f32>, 0, |r| 2.0 * rough(r).abs(), |c, x| c.add(x), add;
    exact_f64: ExactSum<f64>, 0, |r| f64::from_bits(wide(r) & !(1 << 62)), |c, x| c.add(x), add;
}

/// Nests two scatters on the same cells, and sends each update to one of them. The block does this
/// twice.
#[inline]
fn nest_twice(item: Item, cells: &[Cell<u32>], updates: &[Update]) {
    for _ in 0..core::hint::black_box(2) {
        scatter::add(item, cells, |outer| {
            scatter::add(item, cells, |inner| {
                share(item, updates)
                    .for_each(|(at, r)| if r & 1 == 0 { outer } else { inner }.put(at, r));
            });
        });
    }
}

/// Misuses a scatter: some threads have already exited, or the threads pass different cells.
#[cfg(target_arch = "nvptx64")]
#[unsafe(no_mangle)]
extern "ptx-kernel" fn misuse(cells: &[Cell<u32>; 4], end_early: u32) {
    let item = Item::current();
    let odd = item.local_index() as usize % 2;
    if end_early == 0 || odd == 0 {
        scatter::add(item, &cells[odd..], |bins| bins.put(0, 1));
    }
}

/// Kernels that write the bits of each sum's value.
macro_rules! round {
    ($($name:ident: $float:ty),*) => {$(
        #[cfg(target_arch = "nvptx64")]
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(sums: *mut u64, len: usize, bits: *mut u128) {
            for at in Item::current().grid_stride(len) {
                // SAFETY: the launcher passes `len` sums and `len` results.
                unsafe { *bits.add(at) = ExactSum::<$float>::from_raw_parts(sums, len)[at].value().to_bits().into() };
            }
        }
    )*};
}

round!(round_exact_f32: f32, round_exact_f64: f64);
