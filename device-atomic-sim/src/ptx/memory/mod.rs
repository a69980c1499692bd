//! A simulated GPU's memory.

pub mod address;
mod global;
pub mod mbarrier;
mod region;
mod shared;
mod taint;

pub use address::{FUNCTIONS, PARAMETERS};
pub use global::{Allocation, Global, MAX_ALLOCATED};
pub use region::Region;
pub use shared::{LENT, SharedLayout};
pub use taint::{Cause, Location, Origin, Taint};

/// All the bits of a value of this many bytes.
#[inline]
pub fn all_bits(size: usize) -> u128 {
    u128::MAX >> (128 - 8 * size)
}

/// The name in the source of a variable or a function whose symbol may be mangled.
pub fn source_name(symbol: &str) -> &str {
    let Some(mut rest) = symbol.strip_prefix("_Z").or(symbol.strip_prefix("_R")) else {
        return symbol;
    };
    let mut name = symbol;
    // In C++ a name is followed by types, unless it is a local variable's, which comes last.
    let (has_types, is_nested) =
        (symbol.starts_with("_Z") && !rest.starts_with('Z'), rest.starts_with('N'));
    // Each part of a mangled name follows its length. The last part of a Rust name is a hash.
    while let Some(at) = rest.find(|letter: char| letter.is_ascii_digit()) {
        let digits = rest[at..].trim_start_matches(|letter: char| letter.is_ascii_digit());
        let len = rest[at..rest.len() - digits.len()].parse().unwrap_or(0);
        let Some((part, after)) = digits.split_at_checked(len) else { break };
        if !(part.is_empty() || len == 17 && part.starts_with('h')) {
            name = part;
        }
        rest = after;
        let goes_on = rest.starts_with(|letter: char| letter.is_ascii_digit() || letter == 'L');
        if has_types && !(is_nested && goes_on) {
            break;
        }
    }
    name
}
