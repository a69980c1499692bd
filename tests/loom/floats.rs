//! The float operations, including their slow paths for NaNs, zeros and subnormals.

use super::{Flaw, Machine, Memory, Model, Step, is_serial};
use crate::algorithm::float::FloatOp;
use crate::algorithm::float::FloatStep::{self, Add, AddFlushing, Max, Maximum, Min, Minimum, Sub};
use crate::algorithm::merge;
use crate::contract::Operation;
use crate::contract::cas::Cas;
use core::sync::atomic::Ordering::Relaxed;

const TINY: f32 = f32::from_bits(1);
/// The largest power of two that the flushing instruction does not always add exactly.
const BORDERLINE: f32 = f32::from_bits((127 - 102) << 23);
const SUBNORMAL: f32 = f32::from_bits(0x007f_ffff);
const VALUES: [f32; 10] =
    [0.0, -0.0, TINY, -SUBNORMAL, BORDERLINE, 1.5, -2.5, f32::INFINITY, f32::NAN, -f32::NAN];

#[derive(Clone, Copy, Debug)]
enum Way {
    Instructions,
    Loop,
    Contended,
}

#[derive(Clone, Copy, Debug)]
struct Float(FloatStep, f32, Way);

impl Step for Float {
    fn run(self, memory: &Memory) -> u32 {
        let (op, operand) = (FloatOp::<f32, Model>::new(self.0), self.1.to_bits());
        match self.2 {
            Way::Instructions => op.run(memory, operand, Relaxed),
            Way::Loop => op.run(Cas(memory), operand, Relaxed),
            Way::Contended => merge::rmw(memory, op, operand),
        }
    }

    fn expected(self, bits: u32) -> (u32, u32) {
        let (old, operand) = (f32::from_bits(bits), self.1);
        let numbers = [old, operand].into_iter().filter(|x| !x.is_nan());
        let new = match self.0 {
            Add | AddFlushing => old + operand,
            Sub => old - operand,
            Minimum | Maximum if old.is_nan() || operand.is_nan() => f32::NAN,
            Min | Minimum => numbers.min_by(f32::total_cmp).unwrap_or(old),
            Max | Maximum => numbers.max_by(f32::total_cmp).unwrap_or(old),
        };
        (bits, new.to_bits())
    }

    fn canonical(bits: u32) -> u32 {
        if f32::from_bits(bits).is_nan() { f32::NAN.to_bits() } else { bits }
    }
}

fn check(machine: Machine, way: Way, rivals: &[Float]) {
    for (start, operand) in VALUES.into_iter().flat_map(|a| VALUES.map(|b| (a, b))) {
        for step in [Add, Sub, Min, Max, Minimum, Maximum].map(|step| Float(step, operand, way)) {
            for &rival in rivals {
                let serial = is_serial(machine, start.to_bits(), step, rival);
                assert!(serial, "{step:?} beside {rival:?} from {start:?}");
            }
        }
    }
}

const fn native(step: FloatStep, operand: f32) -> Float {
    Float(step, operand, Way::Instructions)
}

#[test]
fn slow_paths_are_linearizable() {
    let rivals = [native(Add, 0.0), native(Add, TINY), native(Min, 1.0), native(Max, -1.0)];
    check(Machine::NEW, Way::Instructions, &rivals);

    let torn = Machine::NEW.with(Flaw::TornExchange);
    assert!(!is_serial(torn, f32::NAN.to_bits(), native(Max, 1.0), native(Max, 2.0)));
    assert!(!is_serial(torn, (-0.0_f32).to_bits(), native(Add, 0.0), native(Add, 1.0)));
    let flushing = Machine::NEW.with(Flaw::AlwaysFlushes);
    assert!(!is_serial(flushing, TINY.to_bits(), native(Add, TINY), native(Add, 0.0)));
}

#[test]
fn loops_compare_bits() {
    check(Machine::ALL[2], Way::Loop, &[native(Add, 0.0)]);
    let tiny = Float(Add, TINY, Way::Loop);
    assert!(!is_serial(Machine::NEW.with(Flaw::TornExchange), 0, tiny, tiny));
}

#[test]
fn reading_first_keeps_a_serial_order() {
    check(Machine::NEW, Way::Contended, &[native(Sub, 3.0)]);
    let [one, two] = [1.0, 2.0].map(|operand| Float(Max, operand, Way::Contended));
    assert!(!is_serial(Machine::NEW.with(Flaw::TornExchange), f32::NAN.to_bits(), one, two));
}
