//! A user's own types, as parameters.

use bytemuck::{Pod, Zeroable};
#[cfg(any(unix, windows))]
use device_atomic::executor::{Error, ErrorKind, Launch};
use device_atomic::kernel::{ByReference, Pair, Parameter};
use device_atomic::prelude::*;

/// A struct whose size is not a power of two.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Rgb(pub [u8; 3]);

/// A struct that is aligned to more than an entry point's parameter can be.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
pub struct Aligned(pub [u64; 4]);

/// A struct that is larger on a GPU than on a host.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Uneven(pub [u32; if cfg!(target_arch = "nvptx64") { 2 } else { 1 }]);

macro_rules! pod {
    ($($type:ty),*) => {$(
        // SAFETY: it is an array of integers.
        unsafe impl Zeroable for $type {}
        // SAFETY: it is an array of integers, with no padding.
        unsafe impl Pod for $type {}
    )*};
}

pod!(Rgb, Aligned, Uneven);

/// A library's own parameter: four columns of one length.
pub struct Table<'a>(pub [&'a [u32]; 4]);

type Column = [u32];
type RawColumn = <Column as Parameter<ByReference>>::Raw;

// SAFETY: each column is sent and received as a `&[u32]` parameter.
unsafe impl Parameter for Table<'_> {
    // This nests deeper than the entry point splits a parameter, so its end is passed as a struct.
    type Raw = Pair<RawColumn, Pair<RawColumn, Pair<RawColumn, RawColumn>>>;
    type Received<'a> = Table<'a>;
    #[cfg(any(unix, windows))]
    type Argument<'a> = &'a [Buffer<u32>; 4];

    #[cfg(any(unix, windows))]
    fn send(columns: Self::Argument<'_>, launch: &mut Launch) -> Result<Self::Raw, Error> {
        if columns.iter().any(|column| column.len() != columns[0].len()) {
            return Err(Error::new(ErrorKind::Length, "the columns differ in length"));
        }
        let mut send = |at: usize| Column::send(&columns[at], launch);
        Ok(Pair(send(0)?, Pair(send(1)?, Pair(send(2)?, send(3)?))))
    }

    unsafe fn receive(Pair(a, Pair(b, Pair(c, d))): Self::Raw, item: &Item) -> Table<'_> {
        // SAFETY: the caller's promise covers every column.
        Table([a, b, c, d].map(|column| unsafe { Column::receive(column, item) }))
    }
}
