//! How near to the card the `.approx` and `.full` forms must be.

use crate::form::{Case, Form};
use crate::operands::{float_layout, ones};
use std::f32::consts::PI;

/// Whether two results of `form` differ by no more than a card's own error.
pub fn is_close(form: &Form, case: &Case, card: u64, interpreter: u64) -> bool {
    let Some((width, fraction)) = float_layout(&form.result) else { return false };
    let single = |bits: u64| f32::from_bits(bits as u32);
    let distance = (single(card) - single(interpreter)).abs();
    let last_places = match (form.opcode(), width) {
        // PTX promises nothing for larger angles.
        ("sin" | "cos", _) if (100.0 * PI..=f32::MAX).contains(&single(case[0]).abs()) => {
            return true;
        }
        ("sin" | "cos", _) if distance <= 2f32.powi(-14) => return true,
        ("lg2", _) if distance <= 2f32.powi(-21) => return true,
        ("tanh", 32) => 1 << 13,
        (_, 64) if form.has("ftz") => 2 << 32,
        (_, 16) => 1,
        _ => 3,
    };
    let infinity = ones(width - 1) - ones(fraction);
    (0..64).step_by(width as usize).all(|shift| {
        let [a, b] = [card, interpreter].map(|bits| bits >> shift & ones(width));
        let is_nan = |bits| bits & ones(width - 1) > infinity;
        // A flushed zero is next to the least normal number.
        let is_flushed = |bits| form.has("ftz") && bits & ones(width - 1) == 0;
        let place = |bits| if is_flushed(bits) { bits | ones(fraction) } else { bits };
        a == b || !is_nan(a) && !is_nan(b) && place(a).abs_diff(place(b)) <= last_places
    })
}
