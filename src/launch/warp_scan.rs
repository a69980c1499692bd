//! The steps that the collectives of a warp and of a block are made of.

use super::Lanes;
use crate::bits::{Bits, Op};
use crate::contract::{Operation, Platform, Warp, WholeWarp};
use crate::platform::Selected;
use crate::value::repr::{BitsOf, NumberRepr, Repr, decode, encode};
use crate::{Number, Value};

/// `op` as a function of two numbers.
#[inline(always)]
pub fn on_values<T: Number>(op: impl Operation<BitsOf<T>>) -> impl Fn(T, T) -> T {
    // SAFETY: every bit pattern is a valid number.
    move |a, b| unsafe { decode(op.apply(encode(a), encode(b))) }
}

impl<const TILE: u32> Lanes<TILE> {
    /// Whether this is its block's first warp. On a GPU it is a vote, since ptxas knows that a branch on
    /// a vote keeps the warp converged.
    #[inline(always)]
    pub(super) fn is_in_first_warp(self) -> bool {
        match self.real().filter(|_| Selected::IS_DEVICE) {
            Some((warp, _)) => warp.any(self.index() == 0),
            None => self.index() == 0,
        }
    }

    /// The `value` of the lane `from`, which must exist.
    #[inline(always)]
    #[track_caller]
    pub(super) fn shuffle_value<T: Value>(self, value: T, from: u32) -> T {
        let Some((warp, first)) = self.real() else { return value };
        if let Some(tag) = T::__Repr::tag_if_partial() {
            assert!(
                warp.count_if_equal(tag) == self.width(),
                "lanes of this warp have ended, or are shuffling different types; \
                 have every lane make the same calls, in the same order"
            );
        }
        // SAFETY: either every bit pattern is a valid `T`, or the check above has shown that every
        // lane passed a `T`.
        unsafe { decode(warp.shuffle(encode(value), first + from)) }
    }

    /// The `value` of the lane `distance` below the caller. If there is none, it is some lane's.
    #[inline(always)]
    #[track_caller]
    fn shuffle_up<T: Value>(self, value: T, distance: u32) -> T {
        match self.real().filter(|_| TILE == 0 && T::__Repr::tag_if_partial().is_none()) {
            // SAFETY: every bit pattern is a valid `T`.
            Some((warp, _)) => unsafe { decode(warp.shuffle_up(encode(value), distance)) },
            None => self.shuffle_value(value, self.lane().saturating_sub(distance)),
        }
    }

    /// The `value` of the lane just below the caller.
    #[inline(always)]
    #[track_caller]
    pub(super) fn previous<T: Value>(self, value: T) -> Option<T> {
        Some(self.shuffle_up(value, 1)).filter(|_| self.lane() > 0)
    }

    /// An inclusive scan. Each lane reads only from lanes below it, so it works in a partial warp.
    #[inline(always)]
    #[track_caller]
    pub(super) fn scan<T: Value>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        self.scan_first(self.full_width(), value, op)
    }

    /// [`scan`](Self::scan), whose result is needed only in the first `count` lanes.
    #[inline(always)]
    #[track_caller]
    pub(super) fn scan_first<T: Value>(
        self,
        count: u32,
        mut value: T,
        op: impl Fn(T, T) -> T,
    ) -> T {
        // The platform's size is a constant, so this loop is unrolled.
        let size = if TILE == 0 { self.real().map_or(1, |(warp, _)| warp.size()) } else { TILE };
        for distance in (0..size.ilog2()).map(|round| 1 << round) {
            if distance >= count {
                break;
            }
            let below = self.shuffle_up(value, distance);
            if (distance..count).contains(&self.lane()) {
                value = op(below, value);
            }
        }
        value
    }

    /// The sum over the lanes below the caller, given the sum `through` its own `value`.
    #[inline(always)]
    #[track_caller]
    pub(super) fn sum_before<T: Number>(self, value: T, through: T) -> T {
        let bits = match T::__Repr::ADD.integer() {
            Some(_) => encode(through).apply(Op::Sub, encode(value)),
            None => self.previous(through).map_or(Bits::ZERO, encode),
        };
        // SAFETY: every bit pattern is a valid number.
        unsafe { decode(bits) }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn reduce_number<T: Number>(self, op: impl Operation<BitsOf<T>>, value: T) -> T {
        match self.reduce_at_once(op, value) {
            Some(total) => total,
            None => self.shuffle_value(self.scan(value, on_values(op)), self.width() - 1),
        }
    }

    /// The total of every lane's `value`, if the platform has one instruction for that.
    #[inline(always)]
    #[track_caller]
    pub(super) fn reduce_at_once<T: Number>(
        self,
        op: impl Operation<BitsOf<T>>,
        value: T,
    ) -> Option<T> {
        let op = op.integer().filter(|_| size_of::<T>() == 4)?;
        let total = self.real()?.0.reduce(op, encode(value).widen() as u32)?;
        // SAFETY: every bit pattern is a valid number.
        Some(unsafe { decode(Bits::narrow(total.into())) })
    }
}
