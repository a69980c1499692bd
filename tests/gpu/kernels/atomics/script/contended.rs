//! Runs steps through `contended()` and `ContendedSlice`, which take no ordering.
#![expect(clippy::unit_arg, reason = "`done` keeps each operation to one line")]

use super::Action::{Fetch, SliceAdd, Write};
use super::plain::done;
use super::sample::Sample;
use super::{Reply, Step, scramble};
use core::array::from_fn;
use device_atomic::{
    Bitwise, ContendedSlice, DeviceAtomic, Float, Integer, Number, Ordering, Scope, Space,
};
use operations::Op::*;

#[inline(always)]
pub fn value<T: Sample, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    _: Ordering,
) -> Reply {
    let (cell, x) = (cells[step.index as usize].contended(), T::from_bits(step.operands[0]).bits());
    match step.action {
        Fetch(Update) => cell.update(|old| T::from_bits(scramble(old.bits(), x))).reply(),
        Fetch(TryUpdate) => {
            let other = T::from_bits(step.operands[1]).bits();
            cell.try_update(|old| {
                (old.bits() != other).then(|| T::from_bits(scramble(old.bits(), x)))
            })
            .map_or_else(|old| Reply::Refused(old.bits()), T::reply)
        }
        Write(Update) => done(cell.store_update(|old| T::from_bits(old.bits().wrapping_add(x)))),
        _ => Reply::Missing,
    }
}

#[inline(always)]
fn number<T: Sample + Number, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    order: Ordering,
) -> Reply {
    let (cell, x) = (cells[step.index as usize].contended(), T::from_bits(step.operands[0]));
    match step.action {
        Fetch(Add) => cell.fetch_add(x).reply(),
        Fetch(Sub) => cell.fetch_sub(x).reply(),
        Fetch(Min) => cell.fetch_min(x).reply(),
        Fetch(Max) => cell.fetch_max(x).reply(),
        Fetch(Minimum) => cell.fetch_minimum(x).reply(),
        Fetch(Maximum) => cell.fetch_maximum(x).reply(),
        Fetch(Mul) => cell.fetch_mul(x).reply(),
        Write(Add) => done(cell.store_add(x)),
        Write(Sub) => done(cell.store_sub(x)),
        Write(Min) => done(cell.store_min(x)),
        Write(Max) => done(cell.store_max(x)),
        Write(Minimum) => done(cell.store_minimum(x)),
        Write(Maximum) => done(cell.store_maximum(x)),
        Write(Mul) => done(cell.store_mul(x)),
        _ => value(cells, step, order),
    }
}

#[inline(always)]
pub fn float<T: Sample + Float, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    order: Ordering,
) -> Reply {
    let (cell, x) = (cells[step.index as usize].contended(), T::from_bits(step.operands[0]));
    match step.action {
        Fetch(AddFlushing) => cell.fetch_add_flushing(x).reply(),
        Write(AddFlushing) => done(cell.store_add_flushing(x)),
        _ => number(cells, step, order),
    }
}

#[inline(always)]
fn bitwise<T: Sample + Bitwise, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
) -> Option<Reply> {
    let (cell, x) = (cells[step.index as usize].contended(), T::from_bits(step.operands[0]));
    Some(match step.action {
        Fetch(And) => cell.fetch_and(x).reply(),
        Fetch(Or) => cell.fetch_or(x).reply(),
        Fetch(Xor) => cell.fetch_xor(x).reply(),
        Write(And) => done(cell.store_and(x)),
        Write(Or) => done(cell.store_or(x)),
        Write(Xor) => done(cell.store_xor(x)),
        _ => return None,
    })
}

#[inline(always)]
pub fn flag(cells: &[DeviceAtomic<bool>], step: &Step, order: Ordering) -> Reply {
    bitwise(cells, step).unwrap_or_else(|| value(cells, step, order))
}

#[inline(always)]
pub fn integer<T: Sample + Integer, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    order: Ordering,
) -> Reply {
    match bitwise(cells, step) {
        Some(reply) => reply,
        None => number(cells, step, order),
    }
}

#[inline(always)]
pub fn slice<T: Sample + Float, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    _: Ordering,
) -> Reply {
    let (slice, index) = (ContendedSlice::new(cells), step.index as usize);
    let x = |i| T::from_bits(step.element(i, size_of::<T>()));
    match step.action {
        SliceAdd(1) => done(slice.store_add(index, x(0))),
        SliceAdd(2) => done(slice.store_add_array::<2>(index, from_fn(x))),
        SliceAdd(3) => done(slice.store_add_array::<3>(index, from_fn(x))),
        SliceAdd(4) => done(slice.store_add_array::<4>(index, from_fn(x))),
        SliceAdd(6) => done(slice.store_add_array::<6>(index, from_fn(x))),
        _ => Reply::Missing,
    }
}
