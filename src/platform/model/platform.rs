//! The model as a [`Platform`], so that the public types run on it too.

use super::{Flaw, Machine, Memory, outcomes, race};
use crate::algorithm::subword::Subword;
use crate::bits::Bits;
use crate::contract::{Backoff, NoBlock, Platform, ScopeMarker, SpaceMarker, Widths};
use crate::{DeviceAtomic, Padded};
use core::cell::Cell;
use core::sync::atomic::Ordering::{self, Relaxed};
use std::boxed::Box;

pub trait Width {}

impl<B> Width for B {}

/// A little-endian machine with one word of memory, which every address leads to.
pub struct Model;

// Loom runs all of a test's threads on the test's own.
std::thread_local!(static MEMORY: Cell<Option<&'static Memory>> = const { Cell::new(None) });

impl Platform for Model {
    type Word<B: Bits, S: ScopeMarker, A: SpaceMarker> = Subword<&'static Memory, B>;
    type Widths<B: Bits> = Self;
    type Backoff = Self;
    type Block = NoBlock;

    unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B) -> Self::Word<B, S, A> {
        assert!(size_of::<B>() <= 4, "the model's word has 32 bits");
        Subword::new(MEMORY.get().expect("the test sets it"), 8 * (ptr.addr() as u32 % 4))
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

/// Loom tries every delay already.
impl Backoff for Model {
    fn new() -> Self {
        Self
    }

    fn pause(&mut self) {}
}

#[test]
fn public_cells_in_one_word_keep_apart() {
    let ends = |machine: Machine| {
        outcomes(move || {
            MEMORY.set(Some(Box::leak(Box::new(machine.word(0)))));
            let (.., bytes) = race(
                Padded([0_u8; 2].map(DeviceAtomic::new)),
                |bytes| bytes[0].store_sub(1, Relaxed),
                |bytes| bytes[1].contended().store_add(2),
            );
            bytes.each_ref().map(|byte| byte.load(Relaxed))
        })
    };
    assert_eq!(ends(Machine::NEW), [[255, 2]].into());
    assert!(ends(Machine::NEW.with(Flaw::TornExchange)).len() > 1);
}
