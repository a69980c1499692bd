//! Checks orderings that are built from fences, or that have to hold through loops and through
//! writes that change nothing.

use super::{Flaw, Machine, Memory, Model, outcomes, race};
use crate::algorithm::float::{FloatOp, FloatStep};
use crate::algorithm::subword::Subword;
use crate::bits::Op;
use crate::contract::cas::Cas;
use crate::contract::{Operation, Word};
use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::collections::BTreeSet;

/// One side's access to the flag. It returns what it found there, if it reads.
type Side = fn(&Memory) -> u32;

fn byte(word: &Memory) -> Subword<&Memory, u8> {
    Subword::new(word, 0)
}

fn float(word: impl Word<Bits = u32>, step: FloatStep, operand: f32, order: Ordering) -> u32 {
    FloatOp::<f32, Model>::new(step).run(word, operand.to_bits(), order)
}

fn stored(word: &Memory, order: Ordering) -> u32 {
    word.store(1, order);
    0
}

/// One thread writes a payload and then calls `send`. The other calls `receive` and then reads the
/// payload. Returns each pair of their results for which the reader can miss the payload.
fn misses(machine: Machine, flag: u32, send: Side, receive: Side) -> BTreeSet<(u32, u32)> {
    let all = outcomes(move || {
        let (sent, (received, payload), _) = race(
            [machine.word(flag), machine.word(0)],
            move |[flag, payload]| {
                payload.store(1, Relaxed);
                send(flag)
            },
            |[flag, payload]| (receive(flag), payload.load(Relaxed)),
        );
        (sent, received, payload)
    });
    all.into_iter().filter(|outcome| outcome.2 == 0).map(|(sent, got, _)| (sent, got)).collect()
}

/// Ways to change a flag from 0 to 1 with Release ordering.
const SENDERS: [Side; 8] = [
    |flag| stored(flag, Release),
    |flag| stored(flag, SeqCst),
    |flag| flag.rmw(Op::Add, 1, Release),
    |flag| flag.rmw(Op::Add, 1, AcqRel),
    |flag| flag.compare_exchange(0, 1, Release, Acquire).unwrap(),
    |flag| Cas(flag).rmw(Op::Swap, 1, Release),
    |flag| byte(flag).rmw::<u8>(Op::Add, 1, Release).into(),
    |flag| float(flag, FloatStep::Add, f32::from_bits(1), Release),
];

/// Ways to read the flag with Acquire ordering, without changing it. The compare-exchanges fail,
/// and must still acquire.
const RECEIVERS: [Side; 10] = [
    |flag| flag.load(Acquire),
    |flag| flag.load(SeqCst),
    |flag| flag.rmw(Op::Or, 0, Acquire),
    |flag| flag.rmw(Op::Or, 0, SeqCst),
    |flag| flag.compare_exchange(9, 9, Release, Acquire).unwrap_err(),
    |flag| flag.compare_exchange(9, 9, Relaxed, Acquire).unwrap_err(),
    |flag| flag.compare_exchange(9, 9, Relaxed, SeqCst).unwrap_err(),
    |flag| byte(flag).compare_exchange(9, 9, Relaxed, Acquire).unwrap_err().into(),
    |flag| Cas(flag).rmw(Op::Add, 0, Acquire),
    |flag| float(flag, FloatStep::Max, f32::NAN, Acquire),
];

#[test]
fn a_message_arrives_with_its_flag() {
    for (s, send) in SENDERS.into_iter().enumerate() {
        for (r, receive) in RECEIVERS.into_iter().enumerate() {
            let loses = |machine| misses(machine, 0, send, receive).contains(&(0, 1));
            for machine in Machine::ALL {
                assert!(!loses(machine), "sender {s}, receiver {r} on {machine:?}");
            }
            assert!(loses(Machine::NEW.with(Flaw::NoOrdering)), "sender {s}, receiver {r}");
            assert!(loses(Machine::OLD.with(Flaw::NoFences)), "sender {s}, receiver {r}");
        }
    }
}

#[test]
fn an_operation_that_changes_nothing_still_releases() {
    const FLAG: u32 = 1.0_f32.to_bits();
    let idle: [Side; 9] = [
        |flag| flag.rmw(Op::MaxUnsigned, 0, Release),
        |flag| Cas(flag).rmw(Op::MaxUnsigned, 0, Release),
        |flag| FLAG | u32::from(byte(flag).rmw::<u8>(Op::MaxUnsigned, 0, Release)),
        |flag| FLAG | u32::from(byte(flag).rmw::<u8>(Op::Or, 0, Release)),
        |flag| float(flag, FloatStep::Add, 0.0, Release),
        |flag| float(flag, FloatStep::Add, f32::from_bits(1), Release),
        |flag| float(flag, FloatStep::Max, -1.0, Release),
        |flag| float(flag, FloatStep::Min, f32::NAN, Release),
        |flag| float(Cas(flag), FloatStep::Min, f32::NAN, Release),
    ];
    for (s, send) in idle.into_iter().enumerate() {
        // If the sender found the flag unchanged, it came before the receiver's add.
        let receive: Side = |flag| flag.rmw(Op::Add, 1, Acquire);
        let loses = |machine| misses(machine, FLAG, send, receive).contains(&(FLAG, FLAG));
        for machine in Machine::ALL {
            assert!(!loses(machine), "sender {s} on {machine:?}");
        }
        assert!(loses(Machine::NEW.with(Flaw::SkipsIdleWrites)), "sender {s}");
    }
}

#[test]
fn seq_cst_forbids_store_buffering() {
    let writes: [Side; 3] = [
        |word| stored(word, SeqCst),
        |word| word.rmw(Op::Swap, 1, SeqCst),
        |word| Cas(word).rmw(Op::Add, 1, SeqCst),
    ];
    for write in writes {
        let both_miss = |machine: Machine| {
            let side = move |mine: &Memory, theirs: &Memory| {
                write(mine);
                theirs.load(SeqCst)
            };
            let all = outcomes(move || {
                let words = [machine.word(0), machine.word(0)];
                let (a, b, _) = race(words, move |[x, y]| side(x, y), |[x, y]| side(y, x));
                (a, b)
            });
            all.contains(&(0, 0))
        };
        assert!(!Machine::ALL.into_iter().any(both_miss));
        assert!(both_miss(Machine::NEW.with(Flaw::NoFences)));
    }
}
