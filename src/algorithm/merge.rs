//! Relaxed operations for contended addresses. Lanes on the same word share one atomic, and a write
//! that would change nothing is skipped.
//!
//! Wherever a leader acts for its group, every path ends in [`Groups::finish`]. Without it a lane
//! could return, and access the cell again, before its own update had been made.

use super::group::Group;
use crate::bits::{Bits, Op};
use crate::contract::{Backoff, BackoffOf, Groups, Operation, Returned, Warp, Word, cas};
use core::mem;
use core::sync::atomic::Ordering::Relaxed;

/// The operation code of [`update`]. No [`Operation`] uses it.
const UPDATE: u8 = u8::MAX;

/// The operation code of [`increment`].
const INCREMENT: u8 = UPDATE - 1;

/// The operation code of [`in_turn`]. One is enough, because only float addition calls it.
const IN_TURN: u8 = UPDATE - 2;

/// What the lanes of a warp share a word for, other than one operation on it.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Purpose {
    Lock = UPDATE - 3,
    Push = UPDATE - 4,
    Pop = UPDATE - 5,
    CountDown = UPDATE - 6,
}

/// The lanes that are converged at this call for the same `purpose`, grouped by their word.
#[inline(always)]
pub fn peers_for<W: Word>(word: W, purpose: Purpose) -> Option<impl Groups> {
    word.peers(key::<W::Bits>(purpose as u8, false, 1))
}

/// Identifies an operation, so that lanes merge only if they will make the same shuffles.
///
/// Converged lanes can still be running different operations, because the compiler may hoist the
/// search for peers out of two branches.
#[inline]
fn key<B: Bits>(code: u8, returns_old: bool, count: usize) -> u64 {
    (count as u64) << 16
        | (size_of::<B>() as u64) << 9
        | u64::from(returns_old) << 8
        | u64::from(code)
}

/// Runs `op`. The results are as if the lanes on this word had run it one after another, lowest
/// lane first.
#[inline(always)]
pub fn rmw<W: Word, R: Returned<W::Bits>>(
    word: W,
    op: impl Operation<W::Bits>,
    operand: W::Bits,
) -> R {
    if op.integer().is_some() && word.merges_in_hardware() {
        return op.run(word, operand, Relaxed);
    }
    let (op, operand) = op.associative(operand);
    if op.is_idempotent() {
        let old = word.load(Relaxed);
        if op.apply(old, operand) == old {
            return R::from_old(old);
        }
    }
    let Some(nothing) = R::DISCARDED else { return R::from_old(fetch(word, op, operand)) };
    reduce(
        word,
        op,
        [operand],
        #[inline(always)]
        |[total]| match op.is_idempotent() {
            true => word.rmw_after_load(op, total),
            false => op.run(word, total, Relaxed),
        },
    );
    nothing
}

/// Finds the lanes that the caller can merge `operands` with. If any lane has a float so large that
/// a total might overflow, no lane merges.
#[inline(always)]
pub fn peers<W: Word, B: Bits, const N: usize>(
    word: W,
    op: impl Operation<B>,
    operands: [B; N],
    returns_old: bool,
) -> Option<impl Groups> {
    let group = word.peers(key::<W::Bits>(op.code(), returns_old, N))?;
    if op.integer().is_some() || op.is_idempotent() {
        return Some(group);
    }
    // Testing only once a group has been found costs nothing when no two lanes share a word.
    let combines = operands.iter().fold(true, |all, &operand| all & op.can_combine(operand));
    let too_large = group.specialized(
        #[inline(always)]
        |group| group.any(!combines),
    );
    (!too_large).then_some(group)
}

/// Makes one atomic for each group. Each member computes its own result from that atomic's.
#[inline(always)]
fn fetch<W: Word>(word: W, op: impl Operation<W::Bits>, operand: W::Bits) -> W::Bits {
    let Some(group) = peers(word, op, [operand], true) else {
        return op.run(word, operand, Relaxed);
    };
    fetch_in_group(
        group,
        op,
        operand,
        #[inline(always)]
        move |total| op.run(word, total, Relaxed),
        #[inline(always)]
        move |old, earlier| op.apply(old, earlier),
    )
}

/// Combines a group's operands, and has the leader `apply` the total, which returns the old value.
///
/// Returns the value that the caller would have found if the lanes had taken turns. For every lane
/// but the first, `after` computes that from the old value and the total of the earlier lanes.
#[inline(always)]
pub fn fetch_in_group<Cell: Bits, B: Bits>(
    group: impl Groups,
    op: impl Operation<B>,
    operand: B,
    apply: impl FnOnce(B) -> Cell,
    after: impl FnOnce(Cell, B) -> Cell,
) -> Cell {
    let [through_mine] = group.scan([operand], |a, b| op.apply(a, b));
    let before_mine = group.shuffle(through_mine, group.previous().unwrap_or(group.lane()));
    let old = if group.leads() { apply(through_mine) } else { Cell::ZERO };
    let old = group.shuffle(old, group.leader());
    // ptxas drops that shuffle if the caller ignores the result.
    group.finish();
    if group.previous().is_some() { after(old, before_mine) } else { old }
}

/// Like [`rmw`] for adding 1. It needs no scan, because each lane's offset is its rank in its
/// group.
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
pub fn reduce<W: Word, B: Bits, const N: usize>(
    word: W,
    op: impl Operation<B>,
    operands: [B; N],
    apply: impl FnOnce([B; N]),
) {
    let group = peers(word, op, operands, false);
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

/// Replaces the value with `f(value)`, and returns the argument of the last call to `f`.
#[inline]
pub fn update<W: Word>(word: W, mut f: impl FnMut(W::Bits) -> W::Bits) -> W::Bits {
    let Some(group) = word.peers(key::<W::Bits>(UPDATE, true, 1)) else {
        let changed = |old| Some(f(old)).filter(|new| !new.is_same_as(old));
        let (Ok(old) | Err(old)) = word.try_update(Relaxed, Relaxed, changed);
        return old;
    };
    group.specialized(
        #[inline(always)]
        |group| relay(word, group, f),
    )
}

/// Runs `op` in one compare-exchange loop for all the lanes on this word. Unlike [`rmw`], it always
/// writes, and it rounds exactly as if the lanes had run one after another.
#[inline(always)]
#[allow(dead_code, reason = "only a GPU's float add needs it")]
pub fn in_turn<W: Word>(word: W, op: impl Operation<W::Bits>, operand: W::Bits) -> W::Bits {
    let Some(group) = word.peers(key::<W::Bits>(IN_TURN, true, 1)) else {
        return word.update(Relaxed, |old| op.apply(old, operand));
    };
    group.specialized(
        #[inline(always)]
        |group| speculate(word, group, op, operand),
    )
}

/// Applies every member's `op` to the value in lane order, and stores the result with one
/// compare-exchange for the group.
#[inline(always)]
fn speculate<W: Word>(
    word: W,
    group: impl Groups,
    op: impl Operation<W::Bits>,
    operand: W::Bits,
) -> W::Bits {
    // If the lanes ran one after another, other warps would have time to make the compare-exchange
    // fail. So they run in parallel. Each lane guesses how much it changes the bits, a scan of the
    // guesses gives each its input, and this repeats until every guess is right. Within one
    // exponent the change seldom depends on the input, so after a failed compare-exchange the old
    // guesses usually hold.
    let (mut change, mut earlier) = (W::Bits::ZERO, W::Bits::ZERO);
    group_loop(word, group, Unchanged::Write, |start, _| {
        loop {
            let found = start.apply(Op::Add, earlier);
            let new = op.apply(found, operand);
            let guess = mem::replace(&mut change, new.apply(Op::Sub, found));
            if !group.any(change != guess) {
                return [found, new];
            }
            let [through_mine] = group.scan([change], |a, b| a.apply(Op::Add, b));
            earlier = through_mine.apply(Op::Sub, change);
        }
    })
}

/// What to do about a write that would change nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unchanged {
    Skip,
    Write,
}

/// Passes the value through every member's `f` in lane order, and stores the result with one
/// compare-exchange for the group.
#[inline(always)]
fn relay<W: Word>(word: W, group: impl Groups, mut f: impl FnMut(W::Bits) -> W::Bits) -> W::Bits {
    let (rounds, mut mine) = (group.widest(), W::Bits::ZERO);
    group_loop(
        word,
        group,
        Unchanged::Skip,
        #[inline(always)]
        |old, pending| {
            let new = group.relay(rounds, old, |value| {
                if !pending {
                    return value;
                }
                mine = value;
                f(value)
            });
            [mine, new]
        },
    )
}

/// Runs a group's compare-exchange loop, and returns the old value that the calling lane saw in the
/// last attempt.
///
/// `pass` takes the value that the leader loaded. It returns the old value as this lane sees it,
/// and the new value, which only the leader uses.
///
/// A group that has finished keeps calling `pass`, with `false`, because all lanes of the warp must
/// make the same shuffles. It gets the same value each time, and must return the same old value.
#[inline(always)]
fn group_loop<W: Word>(
    word: W,
    group: impl Groups,
    unchanged: Unchanged,
    mut pass: impl FnMut(W::Bits, bool) -> [W::Bits; 2],
) -> W::Bits {
    let mut backoff = BackoffOf::<W>::new();
    let mut old = word.load(Relaxed);
    let mut pending = true;
    loop {
        old = group.shuffle(old, group.leader());
        let [mine, new] = pass(old, pending);
        let mut failed = false;
        if pending && group.leads() && (unchanged == Unchanged::Write || !new.is_same_as(old)) {
            if let Err(found) = word.compare_exchange_weak(old, new, Relaxed, Relaxed) {
                (old, failed) = (found, true);
            }
        }
        pending = group.shuffle_word(failed.into(), group.leader()) != 0;
        if !group.any(pending) {
            group.finish();
            return mine;
        }
        let next = cas::retry_from(word, old, Relaxed, &mut backoff);
        old = if pending { next } else { old };
    }
}
