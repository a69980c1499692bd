//! Users' own types as values.

use crate::exchange::{exchanges_compare_bits, loads_stores_and_swaps, updates};
use crate::samples::Sample;
use crate::support::{Offset, assert_panics};
use device_atomic::Ordering::Relaxed;
use device_atomic::{Custom, DeviceAtomic, DeviceAtomicRef};

/// A type that is aligned to 1. It has no `PartialEq`, so a compare-exchange cannot depend on that.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
struct Bytes<const N: usize>([u8; N]);

// SAFETY: an array of bytes has no padding.
unsafe impl<const N: usize> bytemuck::NoUninit for Bytes<N> {}

impl<const N: usize> Sample for Bytes<N>
where
    Self: Custom,
{
    fn from_wide(bits: u128) -> Self {
        Self(*bits.to_le_bytes().first_chunk().unwrap())
    }

    fn wide(self) -> u128 {
        self.0.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
    }
}

/// `$test` checks types of each `$size`, which are kept in `$bits`.
macro_rules! sizes {
    ($test:ident, $bits:ty: $($size:literal)*) => {
        $(impl Custom for Bytes<$size> {
            type Bits = $bits;
        })*

        #[test]
        fn $test() {
            $(behaves::<Bytes<$size>>(size_of::<$bits>());)*
        }
    };
}

sizes!(one_byte, u8: 1);
sizes!(two_bytes, u16: 2);
sizes!(up_to_4_bytes, u32: 3 4);
sizes!(up_to_8_bytes, u64: 5 6 7 8);
#[cfg(feature = "portable-atomic")]
sizes!(up_to_16_bytes, u128: 9 10 11 12 13 14 15 16);

fn behaves<T: Sample>(cell_size: usize) {
    assert_eq!([size_of::<DeviceAtomic<T>>(), align_of::<DeviceAtomic<T>>()], [cell_size; 2]);
    loads_stores_and_swaps::<T>();
    exchanges_compare_bits::<T>();
    updates::<T>();

    // After a plain write, the cell's unused bytes must still be what a compare-exchange expects,
    // in either byte order.
    let [ones, other] = [u128::MAX, 0x96].map(T::from_wide);
    let mut cell = DeviceAtomic::new(ones);
    *cell.get_mut() = other;
    assert!(cell.compare_exchange(other, ones, Relaxed, Relaxed).is_ok());
    assert_eq!(cell.get_mut().wide(), ones.wide());
}

#[test]
fn a_misaligned_value_is_refused() {
    let mut memory = Offset([0_u8; 4], [Bytes([0; 8]); 2]);
    let values = &mut memory.1;
    let address = values.as_ptr().addr();

    let error = DeviceAtomic::try_from_mut_slice(values).unwrap_err();
    assert_eq!((error.address, error.required), (address, 8));
    assert_eq!(DeviceAtomicRef::try_new(&mut values[0]).unwrap_err(), error);

    let error: &dyn std::error::Error = &error;
    let message = error.to_string();
    assert!(message.contains(&format!("{address:#x}")) && message.contains("8 bytes"), "{message}");
    assert_panics(&message, || DeviceAtomic::from_mut_slice(values).len());
    assert_panics(&message, || DeviceAtomicRef::new(&mut values[0]).load(Relaxed));
    assert!(DeviceAtomic::from_mut_slice(&mut values[..0]).is_empty());
}

#[test]
fn an_aligned_value_of_a_loosely_aligned_type_is_viewed_in_place() {
    let mut memory = Offset((), [Bytes([0; 8]); 2]);
    DeviceAtomic::from_mut_slice(&mut memory.1)[1].store(Bytes(*b"abcdefgh"), Relaxed);
    assert_eq!(memory.1.map(|bytes| bytes.0), [[0; 8], *b"abcdefgh"]);
}
