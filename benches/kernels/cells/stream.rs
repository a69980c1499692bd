//! The functions that pick each operation's cell, and the digest that checks the cells.

/// MurmurHash3's finalizer.
#[inline]
pub fn hash(mut x: u32) -> u32 {
    x = (x ^ x >> 16).wrapping_mul(0x85eb_ca6b);
    x = (x ^ x >> 13).wrapping_mul(0xc2b2_ae35);
    x ^ x >> 16
}

/// What the word at `index` adds to a buffer's digest, which is the wrapping sum of these.
#[inline]
pub fn digest(index: u32, word: u32) -> u64 {
    u64::from(word).wrapping_mul(u64::from(hash(index)) << 1 | 1)
}

/// The rank of draw `i` under Zipf's law with exponent 1, from the inverse of its continuous CDF.
#[cfg(not(target_arch = "nvptx64"))]
pub fn zipf(i: u32, addresses: u32) -> u32 {
    let fraction = f64::from(hash(i)) / 2_f64.powi(32);
    f64::from(addresses + 1).powf(fraction) as u32 - 1
}
