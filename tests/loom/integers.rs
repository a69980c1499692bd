//! Compare-exchange loops, and narrow values whose neighbours are being changed.

use super::{Flaw, Machine, Memory, Step, is_serial, outcomes};
use crate::algorithm::merge;
use crate::algorithm::subword::Subword;
use crate::bits::{Bits, Op};
use crate::contract::Word;
use crate::contract::cas::Cas;
use core::sync::atomic::Ordering::Relaxed;

const OPS: [Op; 13] = {
    use Op::*;
    [Swap, Add, Sub, And, Or, Xor, Nand, MinUnsigned, MaxUnsigned, MinSigned, MaxSigned, Inc, Dec]
};
/// Its bytes and halves have both signs, so that adding or subtracting [`OPERAND`] carries and
/// borrows.
const START: u32 = 0xf07f_80ff;
const OPERAND: u32 = 0x0000_9191;

#[derive(Clone, Copy, Debug)]
enum Way {
    Plain(Op),
    Contended(Op),
    /// A strong compare-exchange that expects the starting value.
    Exchange,
    ContendedUpdate,
}

/// An operation on the `width` bits at `shift`. A whole word goes through the `cas` backend.
#[derive(Clone, Copy, Debug)]
struct Field {
    width: u32,
    shift: u32,
    way: Way,
}

impl Field {
    fn on<W: Word>(self, word: W) -> u32 {
        let [operand, start] = [OPERAND, START >> self.shift].map(|x| W::Bits::narrow(x.into()));
        let old = match self.way {
            Way::Plain(op) => word.rmw(op, operand, Relaxed),
            Way::Contended(op) => merge::rmw(word, op, operand),
            Way::Exchange => {
                word.compare_exchange(start, operand, Relaxed, Relaxed).unwrap_or_else(|old| old)
            }
            Way::ContendedUpdate => merge::update(word, |old| old.apply(Op::Nand, operand)),
        };
        old.widen() as u32
    }

    fn alone<B: Bits>(self, old: u32) -> u32 {
        let [old, operand, start] =
            [old, OPERAND, START >> self.shift].map(|x| B::narrow(x.into()));
        let new = match self.way {
            Way::Plain(op) | Way::Contended(op) => old.apply(op, operand),
            Way::Exchange if old == start => operand,
            Way::Exchange => old,
            Way::ContendedUpdate => old.apply(Op::Nand, operand),
        };
        new.widen() as u32
    }
}

impl Step for Field {
    fn run(self, memory: &Memory) -> u32 {
        match self.width {
            8 => self.on(Subword::<_, u8>::new(memory, self.shift)),
            16 => self.on(Subword::<_, u16>::new(memory, self.shift)),
            _ => self.on(Cas(memory)),
        }
    }

    fn expected(self, word: u32) -> (u32, u32) {
        let mask = u32::MAX >> (32 - self.width);
        let old = word >> self.shift & mask;
        let new = match self.width {
            8 => self.alone::<u8>(old),
            16 => self.alone::<u16>(old),
            _ => self.alone::<u32>(old),
        };
        (old, word ^ (old ^ new) << self.shift)
    }
}

fn every_way(width: u32, shift: u32) -> impl Iterator<Item = Field> {
    let plain = OPS.into_iter().map(Way::Plain);
    let contended = [Op::Add, Op::Sub, Op::Or, Op::MaxSigned].map(Way::Contended);
    let ways = plain.chain(contended).chain([Way::Exchange, Way::ContendedUpdate]);
    ways.map(move |way| Field { width, shift, way })
}

const fn add(width: u32, shift: u32) -> Field {
    Field { width, shift, way: Way::Plain(Op::Add) }
}

#[test]
fn loops_lose_no_update() {
    for machine in Machine::ALL {
        for field in every_way(32, 0) {
            assert!(is_serial(machine, START, field, add(32, 0)), "{field:?} on {machine:?}");
        }
    }
    assert!(!is_serial(Machine::NEW.with(Flaw::TornExchange), START, add(32, 0), add(32, 0)));
}

#[test]
fn a_change_to_a_neighbour_does_not_run_the_closure_again() {
    // The closure changes byte 1 on its first three calls, and returns the amount to add.
    let calls = |word_wide: bool| {
        outcomes(move || {
            let (memory, mut calls) = (Machine::NEW.word(0), 0);
            let mut disturb = || {
                calls += 1;
                Subword::<_, u8>::new(&memory, 8).rmw::<()>(Op::Add, (calls < 4).into(), Relaxed);
                1_u8
            };
            let wrote = match word_wide {
                true => {
                    (&memory).try_update(Relaxed, Relaxed, |old| Some(old + u32::from(disturb())))
                }
                false => Subword::<_, u8>::new(&memory, 0)
                    .try_update(Relaxed, Relaxed, |old| Some(old + disturb()))
                    .map(u32::from)
                    .map_err(u32::from),
            };
            (wrote.is_ok(), calls, (&memory).load(Relaxed))
        })
    };
    assert_eq!(calls(false), [(true, 1, 0x101)].into());
    assert_eq!(calls(true), [(true, 4, 0x301)].into());
}

#[test]
fn a_narrow_value_is_independent_of_its_neighbours() {
    for (machine, width) in Machine::ALL.into_iter().flat_map(|m| [(m, 8), (m, 16)]) {
        for shift in (0..32).step_by(width as usize) {
            // The other thread adds to the same value, or to the neighbour that a carry would
            // reach.
            for rival in [add(width, shift), add(width, (shift + width) % 32)] {
                for field in every_way(width, shift) {
                    let serial = is_serial(machine, START, field, rival);
                    assert!(serial, "{field:?} beside {rival:?} on {machine:?}");
                }
            }
        }
    }
    assert!(!is_serial(Machine::NEW.with(Flaw::TornExchange), START, add(8, 0), add(8, 8)));
}
