//! The edge values of each type, and macros that make one test for each type.

use device_atomic::Value;
use std::fmt::Debug;

/// A type under test.
pub trait Sample: Value + Debug + Send + Sync {
    /// The value with the low bits of `bits`.
    fn from_wide(bits: u128) -> Self;

    /// The value's bits. Tests compare these, as the crate does.
    fn wide(self) -> u128;

    /// Values that sit at a carry, a sign change or a half-word boundary. No two are equal.
    fn edges() -> Vec<Self> {
        let width = 8 * size_of::<Self>();
        let (top, half) = (1 << (width - 1), 1 << (width / 2));
        let mixed = 0x0123_4567_89ab_cdef_fedc_ba98_7654_3296;
        [0, 1, 2, half - 1, half, top - 1, top, top + 1, !1, !0, mixed].map(Self::from_wide).into()
    }
}

impl Sample for bool {
    fn from_wide(bits: u128) -> Self {
        bits & 1 == 1
    }

    fn wide(self) -> u128 {
        self.into()
    }

    fn edges() -> Vec<Self> {
        vec![false, true]
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Sample for $integer {
            fn from_wide(bits: u128) -> Self {
                bits as Self
            }

            fn wide(self) -> u128 {
                self as u128
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64, u128, i128, usize, isize);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Sample for $float {
            fn from_wide(bits: u128) -> Self {
                Self::from_bits(bits as _)
            }

            fn wide(self) -> u128 {
                self.to_bits().into()
            }

            /// Zero, subnormals, normals, infinity and NaNs, each with both signs.
            fn edges() -> Vec<Self> {
                let [least, epsilon, most, infinity, nan] =
                    [Self::MIN_POSITIVE, Self::EPSILON, Self::MAX, Self::INFINITY, Self::NAN];
                let one = (most / most).wide();
                let [least, epsilon, most, infinity, nan] =
                    [least, epsilon, most, infinity, nan].map(Self::wide);
                let sign = 1 << (8 * size_of::<Self>() - 1);
                [0, 1, least - 1, least, epsilon, one, one + 1, most, infinity, nan, nan + 1]
                    .into_iter()
                    .flat_map(|bits| [bits, bits ^ sign].map(Self::from_wide))
                    .collect()
            }
        }
    )*};
}

floats!(f32, f64);
#[cfg(feature = "half")]
floats!(half::f16, half::bf16);

/// Makes a module with the name of the generic function `$check`, and a test in it for each type.
macro_rules! test_each {
    ($check:ident: $($(#[$cfg:meta])* $name:ident $(= $type:ty)?),* $(,)?) => {
        mod $check {$(
            $(#[$cfg])*
            #[test]
            fn $name() {
                $(#[allow(non_camel_case_types)] type $name = $type;)?
                super::$check::<$name>();
            }
        )*}
    };
}

macro_rules! test_unsigned {
    ($check:ident $($more:tt)*) => {
        test_each!($check: u8, u16, u32, u64, usize, #[cfg(feature = "portable-atomic")] u128 $($more)*);
    };
}

macro_rules! test_integers {
    ($check:ident $($more:tt)*) => {
        test_unsigned!($check, i8, i16, i32, i64, isize, #[cfg(feature = "portable-atomic")] i128 $($more)*);
    };
}

macro_rules! test_floats {
    ($check:ident) => {
        test_each!($check: f32, f64,
            #[cfg(feature = "half")] f16 = half::f16, #[cfg(feature = "half")] bf16 = half::bf16);
    };
}

macro_rules! test_primitives {
    ($check:ident) => {
        test_integers!(
            $check,
            bool,
            f32,
            f64,
            #[cfg(feature = "half")]
            f16 = half::f16,
            #[cfg(feature = "half")]
            bf16 = half::bf16
        );
    };
}

/// Checks the four forms of an operation against `$reference`: with and without a result, on the
/// cell and through `contended()`.
macro_rules! check_forms {
    ($fetch:ident, $store:ident, $reference:expr) => {{
        use $crate::support::{ORDERS, STORES, check};
        for order in ORDERS {
            check(stringify!($fetch), $reference, |cell, x| Some(cell.$fetch(x, order)));
        }
        for order in STORES {
            check(stringify!($store), $reference, |cell, x| {
                cell.$store(x, order);
                None
            });
        }
        let name = concat!("contended ", stringify!($fetch));
        check(name, $reference, |cell, x| Some(cell.contended().$fetch(x)));
        check(concat!("contended ", stringify!($store)), $reference, |cell, x| {
            cell.contended().$store(x);
            None
        });
    }};
}
