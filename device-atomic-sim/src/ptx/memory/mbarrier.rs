//! The 64 bits of an `mbarrier` object, whose layout PTX leaves open.

/// The bit that holds the parity of the current phase.
pub const PHASE: u32 = 63;

/// The pending arrivals, the expected arrivals and the pending transactions have 20 bits each.
const FIELD: u64 = (1 << 20) - 1;

pub fn new(count: u64) -> u64 {
    (count & FIELD) << 20 | count & FIELD
}

pub fn pending(state: u64) -> u64 {
    state & FIELD
}

/// The state after `count` arrivals, which also expect more `transactions`. If the threads `drop`
/// out, later phases expect that many fewer.
pub fn arrive(state: u64, count: u64, transactions: u64, drops: bool) -> u64 {
    let pending = state.wrapping_sub(count) & FIELD;
    let expected = (state >> 20).wrapping_sub(if drops { count } else { 0 }) & FIELD;
    let transactions = (state >> 40).wrapping_add(transactions) & FIELD;
    let phase = state & 1 << PHASE;
    match (pending, transactions) {
        (0, 0) => phase ^ 1 << PHASE | new(expected),
        _ => phase | transactions << 40 | expected << 20 | pending,
    }
}
