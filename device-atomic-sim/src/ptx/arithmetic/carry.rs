//! Extended precision: the instructions that read or write the carry flag.
//!
//! A card subtracts by adding the complement, so after a subtraction its flag is set if there was
//! *no* borrow. PTX's manual has it the other way. The two differ only where one chain mixes
//! additions with subtractions, as libraries of big numbers do.

use super::decoded::{Decoded, Shared};
use super::int::Int;
use super::words::Words;

pub fn decode(opcode: &str, words: &mut Words) -> Option<Decoded> {
    let int = words.parse(Int::long)?;
    let writes = words.take("cc");
    let sum = move |a: u64, b: u64, carry: u64| {
        u128::from(a & int.mask) + u128::from(b & int.mask) + u128::from(carry & 1)
    };
    let decoded = match opcode {
        "add" if writes => split(int, 2, move |a, b, _, _| sum(a, b, 0)),
        "sub" if writes => split(int, 2, move |a, b, _, _| sum(a, !b, 1)),
        "addc" => split(int, 3, move |a, b, carry, _| sum(a, b, carry)),
        "subc" => split(int, 3, move |a, b, carry, _| sum(a, !b, carry)),
        "mad" | "madc" if writes || opcode == "madc" => {
            let (reads, is_high) = (opcode == "madc", words.one_of(&["lo", "hi"])? == "hi");
            split(int, 3 + usize::from(reads), move |a, b, c, carry| {
                let product = if is_high { int.high_product(a, b) } else { a.wrapping_mul(b) };
                sum(product, c, carry & u64::from(reads))
            })
        }
        _ => return None,
    };
    Some(Decoded { second: decoded.second.filter(|_| writes), ..decoded })
}

/// The result and the flag, from a sum that has one bit more than `int`.
fn split(
    int: Int,
    sources: usize,
    sum: impl Fn(u64, u64, u64, u64) -> u128 + Copy + Shared,
) -> Decoded {
    Decoded::new(sources, move |a, b, c, d| int.wrap(sum(a, b, c, d) as u64))
        .with_second(move |a, b, c, d| (sum(a, b, c, d) >> int.width) as u64)
}
