//! What the host's build and the GPU's build each know of a kernel.
//!
//! The GPU's build writes it into the PTX as a comment, which the executor finds by the kernel's
//! `id` and compares with its own.
#![allow(missing_docs, reason = "these are public only for the macro's output")]

use super::Raw;
use crate::launch::Limits;

/// The most bytes of parameters that every CUDA driver takes.
const MAX_PARAMETER_BYTES: usize = 4096;

/// A kernel's identity, bounds and parameters.
pub struct Declaration {
    /// The function's path.
    pub path: &'static str,
    /// Tells the kernel from every other one in the program.
    pub id: u64,
    pub bounds: Bounds,
    pub parameters: &'static [Declared],
}

/// One parameter of a kernel.
pub struct Declared {
    pub name: &'static str,
    pub layout: u64,
    size: usize,
    align: usize,
}

/// The limits that a kernel's options put on its launches. A zero means that there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub block: [u32; 3],
    pub max_threads: u32,
    pub min_blocks: u32,
}

impl Declaration {
    /// `version` is the package's, `place` is the line and column of the attribute, and `digest` is
    /// a hash of the function's text.
    pub const fn new(
        path: &'static str,
        version: Option<&str>,
        place: [u32; 2],
        digest: u64,
        bounds: Bounds,
        parameters: &'static [Declared],
    ) -> Self {
        let (mut bytes, mut at) = (0_usize, 0);
        while at < parameters.len() {
            bytes = bytes.next_multiple_of(parameters[at].align) + parameters[at].size;
            at += 1;
        }
        assert!(
            bytes <= MAX_PARAMETER_BYTES,
            "a kernel's parameters may take 4096 bytes in all; pass large values in a buffer"
        );
        let mut id = mix_text(mix(mix(digest, place[0] as u64), place[1] as u64), path);
        if let Some(version) = version {
            id = mix_text(id, version);
        }
        Self { path, id, bounds, parameters }
    }

    /// The numbers of the comment in the PTX: the id, the bounds, and each parameter's layout.
    pub const fn number(&self, index: usize) -> u64 {
        match index {
            0 => self.id,
            1..=3 => self.bounds.block[index - 1] as u64,
            4 => self.bounds.max_threads as u64,
            5 => self.bounds.min_blocks as u64,
            _ => self.parameters[index - 6].layout,
        }
    }
}

impl Declared {
    pub const fn new<R: Raw>(name: &'static str) -> Self {
        Self { name, layout: R::__LAYOUT, size: size_of::<R>(), align: align_of::<R>() }
    }
}

impl Bounds {
    pub const NONE: Self = Self { block: [0; 3], max_threads: 0, min_blocks: 0 };

    pub const fn block(self, block @ [x, y, z]: [u32; 3]) -> Self {
        let threads = x.saturating_mul(y).saturating_mul(z);
        assert!(
            threads != 0 && threads <= Limits::CUDA.threads && z <= Limits::CUDA.block[2],
            "a kernel's `block` has 1 to 1024 threads, and at most 64 along z"
        );
        Self { block, ..self }
    }

    pub const fn max_threads(self, max_threads: u32) -> Self {
        assert!(
            max_threads != 0 && max_threads <= Limits::CUDA.threads,
            "a kernel's `max_threads` is 1 to 1024"
        );
        Self { max_threads, ..self }
    }

    pub const fn min_blocks(self, min_blocks: u32) -> Self {
        assert!(min_blocks != 0 && min_blocks <= 32, "a kernel's `min_blocks` is 1 to 32");
        Self { min_blocks, ..self }
    }

    /// The size that every block must have, if there is one.
    pub const fn required_block(self) -> Option<[u32; 3]> {
        if self.block[0] == 0 { None } else { Some(self.block) }
    }
}

/// Adds `value` to a hash. The standard hashers cannot run in a constant.
pub const fn mix(hash: u64, value: u64) -> u64 {
    let product = (hash ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

const fn mix_text(mut hash: u64, text: &str) -> u64 {
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        (hash, rest) = (mix(hash, *byte as u64), after);
    }
    hash
}
