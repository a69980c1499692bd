//! The [`Platform`] that the model's words belong to. It supplies their backoff and arithmetic.

use super::Memory;
use crate::algorithm::subword::Subword;
use crate::bits::Bits;
use crate::contract::{Backoff, NoBlock, Platform, ScopeMarker, SpaceMarker, Widths};
use core::sync::atomic::Ordering;

/// A machine with no blocks, whose words are loom's atomics.
pub struct Model;

impl Platform for Model {
    type Word<B: Bits, S: ScopeMarker, A: SpaceMarker> = Subword<&'static Memory, B>;
    type Widths<B: Bits> = Self;
    type Backoff = Self;
    type Block = NoBlock;

    unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(_: *mut B) -> Self::Word<B, S, A> {
        unreachable!("the model has no addresses; a test gets its words from a `Machine`")
    }

    fn fence<S: ScopeMarker>(order: Ordering) {
        loom::sync::atomic::fence(order);
    }

    fn pause(_: u32, _: bool) {
        loom::thread::yield_now();
    }

    fn block() -> Option<NoBlock> {
        None
    }
}

impl Widths for Model {
    const ALWAYS_LOCK_FREE: bool = true;
}

/// It never waits, because loom already tries every possible delay.
impl Backoff for Model {
    fn new() -> Self {
        Self
    }

    fn pause(&mut self) {}
}
