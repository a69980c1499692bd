//! Runs steps through a cell's own methods.
//!
//! Each function handles the operations of one class of types, and passes the others on to the
//! function for a wider class.
#![expect(clippy::unit_arg, reason = "`done` keeps each operation to one line")]

use super::Action::{Fetch, Write};
use super::sample::Sample;
use super::{Reply, Step, scramble};
use device_atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};
use device_atomic::prelude::AddressBits;
use device_atomic::{Bitwise, DeviceAtomic, Float, Integer, Number, Scope, Space, Unsigned};
use operations::Op::*;

/// The part of `order` that a load can have.
#[inline(always)]
fn reading(order: Ordering) -> Ordering {
    if matches!(order, AcqRel) { Acquire } else { order }
}

/// The part of `order` that a store can have.
#[inline(always)]
fn writing(order: Ordering) -> Ordering {
    if matches!(order, AcqRel) { Release } else { order }
}

/// The reply of an operation that has no result.
#[inline(always)]
pub fn done((): ()) -> Reply {
    Reply::Done
}

#[inline(always)]
pub fn value<T: Sample, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    order: Ordering,
) -> Reply {
    let (cell, [x, other]) = (&cells[step.index as usize], step.operands.map(T::from_bits));
    let scrambled = |old: T| T::from_bits(scramble(old.bits(), x.bits()));
    let outcome = match step.action {
        Fetch(Load) => Ok(cell.load(reading(order))),
        Write(Store) => return done(cell.store(x, writing(order))),
        Fetch(Swap) => Ok(cell.swap(x, order)),
        Fetch(CompareExchange) => cell.compare_exchange(other, x, order, reading(order)),
        Fetch(CompareExchangeWeak) => cell.compare_exchange_weak(other, x, order, reading(order)),
        Fetch(Update) => Ok(cell.update(order, reading(order), scrambled)),
        Fetch(TryUpdate) => cell.fetch_update(order, reading(order), |old| {
            (old.bits() != other.bits()).then(|| scrambled(old))
        }),
        _ => return Reply::Missing,
    };
    outcome.map_or_else(|old| Reply::Refused(old.bits()), T::reply)
}

#[inline(always)]
fn number<T: Sample + Number, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    order: Ordering,
) -> Option<Reply> {
    let (cell, x) = (&cells[step.index as usize], T::from_bits(step.operands[0]));
    Some(match step.action {
        Fetch(Add) => cell.fetch_add(x, order).reply(),
        Fetch(Sub) => cell.fetch_sub(x, order).reply(),
        Fetch(Min) => cell.fetch_min(x, order).reply(),
        Fetch(Max) => cell.fetch_max(x, order).reply(),
        Fetch(Minimum) => cell.fetch_minimum(x, order).reply(),
        Fetch(Maximum) => cell.fetch_maximum(x, order).reply(),
        Fetch(Mul) => cell.fetch_mul(x, order).reply(),
        Fetch(Neg) => cell.fetch_neg(order).reply(),
        Write(Add) => done(cell.store_add(x, writing(order))),
        Write(Sub) => done(cell.store_sub(x, writing(order))),
        Write(Min) => done(cell.store_min(x, writing(order))),
        Write(Max) => done(cell.store_max(x, writing(order))),
        Write(Minimum) => done(cell.store_minimum(x, writing(order))),
        Write(Maximum) => done(cell.store_maximum(x, writing(order))),
        Write(Mul) => done(cell.store_mul(x, writing(order))),
        _ => return None,
    })
}

#[inline(always)]
pub fn bitwise<T: Sample + Bitwise, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    order: Ordering,
) -> Reply {
    let (cell, x) = (&cells[step.index as usize], T::from_bits(step.operands[0]));
    match step.action {
        Fetch(And) => cell.fetch_and(x, order).reply(),
        Fetch(Or) => cell.fetch_or(x, order).reply(),
        Fetch(Xor) => cell.fetch_xor(x, order).reply(),
        Fetch(Nand) => cell.fetch_nand(x, order).reply(),
        Fetch(Not) => cell.fetch_not(order).reply(),
        Write(And) => done(cell.store_and(x, writing(order))),
        Write(Or) => done(cell.store_or(x, writing(order))),
        Write(Xor) => done(cell.store_xor(x, writing(order))),
        _ => value(cells, step, order),
    }
}

#[inline(always)]
pub fn integer<T: Sample + Integer, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    order: Ordering,
) -> Reply {
    let (cell, bit) = (&cells[step.index as usize], step.operands[0] as u32);
    match (number(cells, step, order), step.action) {
        (Some(reply), _) => reply,
        (_, Fetch(BitSet)) => Reply::Bit(cell.bit_set(bit, order)),
        (_, Fetch(BitClear)) => Reply::Bit(cell.bit_clear(bit, order)),
        (_, Fetch(BitToggle)) => Reply::Bit(cell.bit_toggle(bit, order)),
        _ => bitwise(cells, step, order),
    }
}

#[inline(always)]
pub fn unsigned<T: Sample + Unsigned, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    order: Ordering,
) -> Reply {
    let (cell, x) = (&cells[step.index as usize], T::from_bits(step.operands[0]));
    match step.action {
        Fetch(Inc) => cell.fetch_inc(x, order).reply(),
        Fetch(Dec) => cell.fetch_dec(x, order).reply(),
        _ => integer(cells, step, order),
    }
}

#[inline(always)]
pub fn float<T: Sample + Float, S: Scope, A: Space>(
    cells: &[DeviceAtomic<T, S, A>],
    step: &Step,
    order: Ordering,
) -> Reply {
    let (cell, x) = (&cells[step.index as usize], T::from_bits(step.operands[0]));
    match (number(cells, step, order), step.action) {
        (Some(reply), _) => reply,
        (_, Fetch(AddFlushing)) => cell.fetch_add_flushing(x, order).reply(),
        (_, Write(AddFlushing)) => done(cell.store_add_flushing(x, writing(order))),
        (_, Fetch(Abs)) => cell.fetch_abs(order).reply(),
        (_, Fetch(Div)) => cell.fetch_div(x, order).reply(),
        _ => value(cells, step, order),
    }
}

#[inline(always)]
pub fn pointer<S: Scope, A: Space>(
    cells: &[DeviceAtomic<*mut [u32; 3], S, A>],
    step: &Step,
    order: Ordering,
) -> Reply {
    let (cell, x) = (&cells[step.index as usize], step.operands[0] as usize);
    let old = match step.action {
        Fetch(PtrAdd) => cell.fetch_ptr_add(x, order),
        Fetch(PtrSub) => cell.fetch_ptr_sub(x, order),
        Fetch(ByteAdd) => cell.fetch_byte_add(x, order),
        Fetch(ByteSub) => cell.fetch_byte_sub(x, order),
        Fetch(And) => cell.fetch_and(x, order),
        Fetch(Or) => cell.fetch_or(x, order),
        Fetch(Xor) => cell.fetch_xor(x, order),
        Fetch(BitSet) => return Reply::Bit(cell.bit_set(x as u32, order)),
        Fetch(BitClear) => return Reply::Bit(cell.bit_clear(x as u32, order)),
        Fetch(BitToggle) => return Reply::Bit(cell.bit_toggle(x as u32, order)),
        _ => return value(cells, step, order),
    };
    old.reply()
}

/// The control: an add that is a load and then a store.
#[inline(always)]
pub fn racy(cells: &[DeviceAtomic<u32>], step: &Step, _: Ordering) -> Reply {
    let cell = &cells[step.index as usize];
    let old = cell.load(Relaxed);
    cell.store(old.wrapping_add(step.operands[0] as u32), Relaxed);
    if step.action == Fetch(Add) { old.reply() } else { Reply::Done }
}
