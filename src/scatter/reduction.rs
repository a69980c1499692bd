//! The five operations, and what each means for a type of value.

use crate::algorithm::float::is_exact;
use crate::bits::{Bits, Op, Subnormals};
use crate::contended::is_half;
use crate::contract::{Operation, Platform, Word};
use crate::platform::Selected;
use crate::value::repr::{BitsOf, FormatOf, NumberRepr, encode};
use crate::value::wide::{ByKind, Monoid, WideOf, Widen, WidenNumber};
use crate::{Bitwise, ContendedSlice, DeviceAtomic, Float, Number, Ordering::Relaxed};
use crate::{Scope, Space, Value};

/// The operation of [`add`](super::add).
#[derive(Debug)]
pub enum Add {}

/// The operation of [`min`](super::min).
#[derive(Debug)]
pub enum Min {}

/// The operation of [`max`](super::max).
#[derive(Debug)]
pub enum Max {}

/// The operation of [`or`](super::or).
#[derive(Debug)]
pub enum Or {}

/// The operation of [`and`](super::and).
#[derive(Debug)]
pub enum And {}

pub trait Reduction<T: Value<__Repr: Widen>> {
    const SUMS_IN_F32: bool = false;
    const HAS_SLOW_ZERO: bool = false;

    fn monoid() -> Monoid<impl Operation<WideOf<T>>, WideOf<T>>;

    /// Returns `operand` in the form in which it is merged. An operand that cannot be merged is
    /// applied to `cell` at once instead, and the identity is returned.
    #[inline(always)]
    fn admit<S: Scope, A: Space>(_cell: &DeviceAtomic<T, S, A>, operand: T) -> WideOf<T> {
        T::__Repr::widen(operand)
    }

    /// Applies `totals` to the cells from `start` on.
    fn apply<S: Scope, A: Space, const N: usize>(
        cells: &[DeviceAtomic<T, S, A>],
        start: usize,
        totals: [WideOf<T>; N],
    );
}

impl<T: Number> Reduction<T> for Add {
    const SUMS_IN_F32: bool = is_half::<T>();
    // The instruction would flush a subnormal cell, so it takes a compare-exchange.
    const HAS_SLOW_ZERO: bool = size_of::<T>() == 4 && T::__Repr::FLOAT_SIGN.is_some();

    #[inline(always)]
    fn monoid() -> Monoid<impl Operation<WideOf<T>>, WideOf<T>> {
        T::__Repr::WIDE_ADD
    }

    #[inline(always)]
    fn admit<S: Scope, A: Space>(cell: &DeviceAtomic<T, S, A>, operand: T) -> WideOf<T> {
        let (Monoid { op, identity }, wide) = (T::__Repr::WIDE_ADD, T::__Repr::widen(operand));
        if op.can_combine(wide) {
            return wide;
        }
        cell.store_add(operand, Relaxed);
        identity
    }

    #[inline(always)]
    fn apply<S: Scope, A: Space, const N: usize>(
        cells: &[DeviceAtomic<T, S, A>],
        start: usize,
        totals: [WideOf<T>; N],
    ) {
        T::__Repr::dispatch(AddRow { cells, start, totals });
    }
}

struct AddRow<'a, T: Number, S, A, const N: usize> {
    cells: &'a [DeviceAtomic<T, S, A>],
    start: usize,
    totals: [WideOf<T>; N],
}

impl<T: Number, S: Scope, A: Space, const N: usize> ByKind<T> for AddRow<'_, T, S, A, N> {
    #[inline(always)]
    fn integer(self) {
        for (offset, total) in self.totals.into_iter().enumerate() {
            self.cells[self.start + offset].store_add(T::__Repr::narrow(total), Relaxed);
        }
    }

    #[inline(always)]
    fn float(self)
    where
        T: Float,
    {
        let cells = ContendedSlice::new(self.cells);
        if const { is_half::<T>() } {
            return cells.add_half_totals(self.start, self.totals);
        }
        let operands = self.totals.map(|total| encode(T::__Repr::narrow(total)));
        if size_of::<T>() != 4 {
            return cells.add_widest(self.start, operands, Subnormals::Keep);
        }
        // The cell's own exact add has code that merges lanes again for tiny operands, which would
        // cost the kernel 8 more registers. Tiny totals are rare, so a plain loop handles them.
        if operands.iter().fold(true, |all, &operand| all & is_exact::<FormatOf<T>>(operand)) {
            return cells.add_widest(self.start, operands, Subnormals::MayFlush);
        }
        for (offset, operand) in operands.into_iter().enumerate() {
            let (word, add) = (self.cells[self.start + offset].word(), T::__Repr::ADD);
            if N > 1 && is_exact::<FormatOf<T>>(operand) {
                word.add_float::<FormatOf<T>, ()>(operand, Relaxed, Subnormals::MayFlush);
            } else if Selected::IS_DEVICE && operand == Bits::ZERO {
                // Adding 0.0 changes only -0.0. The result is not used, so the thread does not wait.
                _ = word.compare_exchange(Bits::narrow(1 << 31), operand, Relaxed, Relaxed);
            } else {
                let changed = |old| Some(add.apply(old, operand)).filter(|&new| new != old);
                _ = word.try_update(Relaxed, Relaxed, changed);
            }
        }
    }
}

macro_rules! idempotent {
    ($($name:ident for $bound:ident: $op:expr, $monoid:expr;)*) => {$(
        impl<T: $bound> Reduction<T> for $name {
            #[inline(always)]
            fn monoid() -> Monoid<impl Operation<WideOf<T>>, WideOf<T>> {
                $monoid
            }

            #[inline(always)]
            fn apply<S: Scope, A: Space, const N: usize>(
                cells: &[DeviceAtomic<T, S, A>],
                start: usize,
                totals: [WideOf<T>; N],
            ) {
                for (offset, total) in totals.into_iter().enumerate() {
                    let value = T::__Repr::narrow(total);
                    write_if_changed::<T>(cells[start + offset].word(), $op, value);
                }
            }
        }
    )*};
}

idempotent! {
    Min for Number: T::__Repr::MIN, T::__Repr::WIDE_MIN;
    Max for Number: T::__Repr::MAX, T::__Repr::WIDE_MAX;
    Or for Bitwise: Op::Or, Monoid { op: Op::Or, identity: Bits::ZERO };
    And for Bitwise: Op::And, Monoid { op: Op::And, identity: Bits::narrow(u128::MAX) };
}

/// Loads the cell first, and skips the atomic if it would change nothing. A min or max soon stops
/// changing, and a load costs far less than an atomic.
#[inline(always)]
fn write_if_changed<T: Value>(
    word: impl Word<Bits = BitsOf<T>>,
    op: impl Operation<BitsOf<T>>,
    value: T,
) {
    let old = word.load(Relaxed);
    if op.apply(old, encode(value)) != old {
        word.rmw_after_load(op, encode(value));
    }
}
