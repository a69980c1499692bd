//! Relaxed operations for hot addresses: lanes share one atomic, and idle writes are skipped.
//!
//! Wherever a leader acts for its group, every path ends in [`Groups::finish`]. Without it a lane
//! could return, and access the cell again, before its own update had been made.

use super::native::Backoff;
use super::warp::Groups;
use super::{Bits, Op, Operation, Reply, Word, cas};
use core::sync::atomic::Ordering::Relaxed;

/// The code of [`update`], which no [`Operation`] has.
const UPDATE: u8 = u8::MAX;

/// The code of [`increment`].
const INCREMENT: u8 = UPDATE - 1;

/// Names an exchange, so that lanes work together only if they will make the same shuffles.
///
/// Being at one instruction does not show that: the compiler may hoist the search for peers out of
/// two branches that go on to do different things.
#[inline]
fn key<B: Bits>(code: u8, replies: bool, count: usize) -> u64 {
    (count as u64) << 16 | (size_of::<B>() as u64) << 9 | u64::from(replies) << 8 | u64::from(code)
}

/// Runs `op` as if the lanes on this word took turns, lowest first.
#[inline(always)]
pub fn rmw<W: Word, R: Reply<W::Bits>>(
    word: W,
    op: impl Operation<W::Bits>,
    operand: W::Bits,
) -> R {
    if op.is_integer() && word.is_cheap() {
        return op.run(word, operand, Relaxed);
    }
    let (op, operand) = op.associative(operand);
    if op.is_idempotent() {
        let old = word.load(Relaxed);
        if op.apply(old, operand) == old {
            return R::of(old);
        }
    }
    let Some(reply) = R::UNUSED else { return R::of(fetch(word, op, operand)) };
    reduce(
        word,
        op,
        [operand],
        #[inline(always)]
        |[total]| match op.is_idempotent() {
            true => word.follow_read(op, total),
            false => op.run(word, total, Relaxed),
        },
    );
    reply
}

/// One atomic for each group, from whose result each member works out its own.
#[inline(always)]
fn fetch<W: Word>(word: W, op: impl Operation<W::Bits>, operand: W::Bits) -> W::Bits {
    let Some(group) = word.peers(key::<W::Bits>(op.code(), true, 1)) else {
        return op.run(word, operand, Relaxed);
    };
    let [through_mine] = group.scan([operand], |a, b| op.apply(a, b));
    let before_mine = group.shuffle(through_mine, group.previous().unwrap_or(group.lane()));
    let old = if group.leads() { op.run(word, through_mine, Relaxed) } else { W::Bits::ZERO };
    let old = group.shuffle(old, group.leader());
    // ptxas drops that shuffle if the caller ignores the result.
    group.finish();
    if group.previous().is_some() { op.apply(old, before_mine) } else { old }
}

/// [`rmw`] for adding 1. It needs no scan: a lane's share is its place in its group.
#[inline]
pub fn increment<W: Word<Bits = u64>>(word: W) -> u64 {
    let Some(group) = word.peers(key::<u64>(INCREMENT, true, 1)) else {
        return word.rmw(Op::Add, 1, Relaxed);
    };
    let total = group.members().count_ones().into();
    let old = if group.leads() { word.rmw(Op::Add, total, Relaxed) } else { 0 };
    let old = group.shuffle(old, group.leader());
    group.finish();
    old.wrapping_add(group.earlier().count_ones().into())
}

/// Combines the `operands` of the lanes on this word, and has one lane `apply` the totals.
#[inline(always)]
pub fn reduce<W: Word, const N: usize>(
    word: W,
    op: impl Operation<W::Bits>,
    operands: [W::Bits; N],
    apply: impl FnOnce([W::Bits; N]),
) {
    let group = word.peers(key::<W::Bits>(op.code(), false, N));
    let totals = match group {
        Some(group) => Some(group.scan(operands, |a, b| op.apply(a, b))).filter(|_| group.leads()),
        None => Some(operands),
    };
    if let Some(totals) = totals {
        apply(totals);
    }
    if let Some(group) = group {
        group.finish();
    }
}

/// Replaces the value with `f` of it, and returns the value that `f` was last given.
#[inline]
pub fn update<W: Word>(word: W, mut f: impl FnMut(W::Bits) -> W::Bits) -> W::Bits {
    match word.peers(key::<W::Bits>(UPDATE, true, 1)) {
        Some(group) => group.specialized(
            #[inline(always)]
            |group| update_together(word, group, f),
        ),
        None => {
            let changed = |old| Some(f(old)).filter(|new| !new.repeats(old));
            let (Ok(old) | Err(old)) = word.try_update(Relaxed, Relaxed, changed);
            old
        }
    }
}

/// One exchange for each group, with the value that has been through every member's `f`.
#[inline(always)]
fn update_together<W: Word>(
    word: W,
    group: impl Groups,
    mut f: impl FnMut(W::Bits) -> W::Bits,
) -> W::Bits {
    let rounds = group.widest();
    let mut backoff = Backoff::new();
    let mut old = word.load(Relaxed);
    let (mut mine, mut pending) = (old, true);
    loop {
        // A group that is done still goes through the motions, to keep the warp in step.
        let new = group.relay(rounds, old, |value| {
            if !pending {
                return value;
            }
            mine = value;
            f(value)
        });
        let mut failed = false;
        if pending && group.leads() && !new.repeats(old) {
            if let Err(found) = word.compare_exchange_weak(old, new, Relaxed, Relaxed) {
                (old, failed) = (found, true);
            }
        }
        pending = group.shuffle_word(failed.into(), group.leader()) != 0;
        if !group.any(pending) {
            group.finish();
            return mine;
        }
        old = cas::retry_from(word, old, Relaxed, &mut backoff);
    }
}
