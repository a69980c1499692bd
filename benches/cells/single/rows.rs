//! What is measured.

use Operation::*;

/// What a row does to a cell.
#[derive(Clone, Copy)]
pub enum Operation {
    AddU32,
    Ticket,
    AddF32,
    AddTiny,
    MaxRandom,
    MaxRising,
    OrU8,
    AddU16,
    AddF16,
    AddVector,
    Update,
}

/// Which cell each operation works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// `hash(i) % addresses`
    Uniform,
    /// The same, in each block's shared memory.
    Shared,
    /// Cell `k` about `1 / k` times as often as the first.
    Zipf,
    /// Always the first cell, at an address that the compiler can see is the same in every lane.
    Known,
}

/// One operation, measured at several numbers of addresses with the same kernels.
pub struct Row {
    pub title: &'static str,
    /// The prefix of its kernels' names.
    pub name: &'static str,
    pub operation: Operation,
    pub stream: Stream,
    /// Whether it has a `contended()` kernel.
    pub tuned: bool,
    /// Whether CUDA has an intrinsic for it.
    pub raw: bool,
    /// Whether the peer is so slow on hot addresses that the row runs fewer operations there.
    slow: bool,
    /// Whether it is a variant of another row, which the means leave out.
    variant: bool,
}

impl Row {
    const fn new(title: &'static str, name: &'static str, operation: Operation) -> Self {
        Self {
            title,
            name,
            operation,
            stream: Stream::Uniform,
            tuned: true,
            raw: false,
            slow: false,
            variant: false,
        }
    }

    const fn raw(self) -> Self {
        Self { raw: true, ..self }
    }

    const fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    const fn variant(self) -> Self {
        Self { variant: true, ..self }
    }

    const fn on(self, stream: Stream) -> Self {
        Self { stream, ..self }
    }

    const fn plain_only(self) -> Self {
        Self { tuned: false, ..self }
    }

    /// The numbers of addresses that it is measured at.
    pub fn columns(&self) -> &'static [u32] {
        match self.stream {
            Stream::Uniform => &COLUMNS,
            Stream::Shared => &[1, 256, 1024],
            Stream::Zipf => &COLUMNS[1..],
            Stream::Known => &[1],
        }
    }

    pub fn operations(&self, addresses: u32) -> u32 {
        match addresses {
            1 if self.slow => 1 << 15,
            256 if self.slow => 1 << 18,
            _ => 1 << 24,
        }
    }

    /// Whether it is one of the ten rows that the means are taken over.
    pub fn is_main(&self) -> bool {
        self.stream == Stream::Uniform && self.tuned && !self.variant
    }
}

pub const BLOCK: u32 = 256;
pub const BLOCKS_PER_MULTIPROCESSOR: u32 = 8;
pub const COLUMNS: [u32; 4] = [1, 256, 1 << 16, 1 << 26];

pub const ROWS: &[Row] = &[
    Row::new("u32 add", "u32_add", AddU32).raw(),
    Row::new("u32 add 1, result used", "ticket", Ticket).raw(),
    Row::new("f32 add", "f32_add", AddF32).raw(),
    Row::new("f32 max, random values", "max_random", MaxRandom),
    Row::new("f32 max, rising values", "max_rising", MaxRising).slow(),
    Row::new("u8 or", "u8_or", OrU8),
    Row::new("u16 add", "u16_add", AddU16).slow(),
    Row::new("f16 add", "f16_add", AddF16).slow(),
    Row::new("4 x f32 add", "vector", AddVector).raw(),
    Row::new("f32 update", "update", Update).slow(),
    Row::new("f32 add of 2^-120", "tiny", AddTiny).slow().variant(),
    Row::new("f32 add, flushing", "flushing", AddF32).raw().variant(),
    Row::new("4 x f32 add, flushing", "four_flushing", AddVector).raw().plain_only(),
    Row::new("float4 add, flushing", "float4_flushing", AddVector).raw().plain_only(),
    Row::new("u32 add, shared memory", "shared_u32", AddU32).raw().on(Stream::Shared),
    Row::new("f32 add, shared memory", "shared_f32", AddF32).raw().on(Stream::Shared),
    Row::new("u32 add, Zipf", "zipf_u32", AddU32).raw().on(Stream::Zipf),
    Row::new("f32 add, Zipf", "zipf_f32", AddF32).raw().on(Stream::Zipf),
    Row::new("u32 add, known address", "known_u32", AddU32).raw().on(Stream::Known),
    Row::new("f32 add, known address", "known_f32", AddF32).raw().on(Stream::Known),
    Row::new("u32 add 1, Acquire", "acquire", Ticket).plain_only(),
    Row::new("u32 add 1, Release", "release", Ticket).plain_only(),
    Row::new("u32 add 1, SeqCst", "seq_cst", Ticket).plain_only(),
];
