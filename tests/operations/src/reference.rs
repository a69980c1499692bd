//! What each operation means, in plain arithmetic.

use crate::Op::{self, *};
use crate::{Format, Kind, STRIDE};
use core::cmp;

/// What `op` with the operand `x` leaves in a cell that held `old`, or `None` if it returns `Err`.
/// Where arithmetic gives a NaN, any payload is right.
///
/// For a compare-exchange, `other` is the expected value. A wait or a `try_update` succeeds only if
/// the cell differs from `other`. For an update, `x` is what the closure returns.
pub fn apply(format: Format, op: Op, old: u128, [x, other]: [u128; 2]) -> Option<u128> {
    let [old, x, other] = [old, x, other].map(|bits| bits & format.mask());
    let top = 1 << (format.bits - 1);
    if let Kind::Float(precision) = format.kind {
        match op {
            Neg => return Some(old ^ top),
            Abs => return Some(old & !top),
            _ if op.is_arithmetic() => {
                return Some(precision.round(on_floats(
                    op,
                    precision.widen(old),
                    precision.widen(x),
                )));
            }
            _ => {}
        }
    }
    // Flipping the sign bit sorts signed values as unsigned ones.
    let sign = if format.kind == Kind::Signed { top } else { 0 };
    let new = match op {
        Load | Fence => old,
        Store | Swap | Update => x,
        CompareExchange | CompareExchangeWeak => (old == other).then_some(x)?,
        TryUpdate => (old != other).then_some(x)?,
        Wait => (old != other).then_some(old)?,
        Add | ByteAdd => old.wrapping_add(x),
        Sub | ByteSub => old.wrapping_sub(x),
        PtrAdd => old.wrapping_add(STRIDE * x),
        PtrSub => old.wrapping_sub(STRIDE * x),
        Mul => old.wrapping_mul(x),
        Neg => old.wrapping_neg(),
        Min | Minimum => (old ^ sign).min(x ^ sign) ^ sign,
        Max | Maximum => (old ^ sign).max(x ^ sign) ^ sign,
        And => old & x,
        Or => old | x,
        Xor => old ^ x,
        Nand => !(old & x),
        Not => !old,
        BitSet => old | tested_bit(format, x),
        BitClear => old & !tested_bit(format, x),
        BitToggle => old ^ tested_bit(format, x),
        Inc if old >= x => 0,
        Inc => old + 1,
        Dec if old == 0 || old > x => x,
        Dec => old - 1,
        AddFlushing | Div | Abs => unreachable!("{op:?} is for floats"),
    };
    Some(new & format.mask())
}

fn on_floats(op: Op, old: f64, x: f64) -> f64 {
    match op {
        Add | AddFlushing => old + x,
        Sub => old - x,
        Mul => old * x,
        Div => old / x,
        Minimum | Maximum if old.is_nan() || x.is_nan() => f64::NAN,
        _ if x.is_nan() => old,
        _ if old.is_nan() => x,
        Min | Minimum => cmp::min_by(old, x, f64::total_cmp),
        _ => cmp::max_by(old, x, f64::total_cmp),
    }
}

/// The mask of the bit that `bit_set`, `bit_clear` and `bit_toggle` change and return, for the
/// operand `x`.
pub fn tested_bit(format: Format, x: u128) -> u128 {
    1 << (x % u128::from(format.bits))
}

/// The `f32` sum if subnormal operands and results become zeros of the same sign.
pub fn flushed_sum(old: u128, x: u128) -> u128 {
    let flush = |value: f32| if value.is_subnormal() { 0_f32.copysign(value) } else { value };
    let [old, x] = [old, x].map(|bits| flush(f32::from_bits(bits as u32)));
    flush(old + x).to_bits().into()
}
