//! Kernels that check their own results. The same source runs on a host, in the simulator and on a
//! GPU.

mod blocks;
#[cfg(target_arch = "nvptx64")]
mod device;
mod misuse;
mod narrow;
mod own_order;
mod warps;

use core::panic::Location;
use device_atomic::launch::Item;
use device_atomic::{DeviceAtomic, DeviceCell, Ordering::Relaxed, Value};

/// What a launch's threads found. It starts as zeros.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Report {
    /// How many threads reached the end.
    pub finished: DeviceAtomic<u32>,
    /// The line of a check that failed, or 0.
    pub failed_line: DeviceAtomic<u32>,
    /// How many threads panicked, on a GPU.
    pub panicked: DeviceAtomic<u32>,
}

/// Zeroed global memory. There is one for each block.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Scratch(pub [u8; 4096]);

/// The bytes of dynamic shared memory that every launch asks for.
pub const DYNAMIC_BYTES: u32 = 4096;

/// One thread's view of its test.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The thread.
    pub item: Item,
    /// The launch's report.
    pub report: &'a Report,
    /// The scratch memory of every block.
    pub scratch: &'a [DeviceCell<Scratch>],
}

impl<'a> Job<'a> {
    /// Runs `body`, and then counts the thread as finished.
    #[inline(always)]
    pub fn run(self, body: impl FnOnce(Self)) {
        body(self);
        self.report.finished.store_add(1, Relaxed);
    }

    #[inline]
    #[track_caller]
    fn check(self, holds: bool) {
        #[inline(never)]
        fn fail(report: &Report, line: u32) {
            report.failed_line.store(line, Relaxed);
        }

        if !holds {
            fail(self.report, Location::caller().line());
        }
    }

    /// The thread's number in its block, and the block's size.
    fn thread(self) -> (u32, u32) {
        (self.item.local_index(), self.item.range().block_len())
    }

    /// The block's scratch memory, as cells. A test must always view it as the same type.
    #[inline(always)]
    fn cells<T: Value, const N: usize>(self) -> &'a [DeviceAtomic<T>; N] {
        const { assert!(N * size_of::<T>() <= size_of::<Scratch>()) };
        // SAFETY: the cells fit and are aligned, and zeros are a value of each type that tests use.
        unsafe { &*self.scratch[self.item.block_index() as usize].as_ptr().cast() }
    }
}

/// How a test must end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every thread finishes, and every check holds.
    Passes,
    /// A control: in a block of several warps, some check fails.
    Fails,
    /// In a block of at least this size, threads panic with a message that contains this text.
    Panics(&'static str, u32),
}

/// A kernel of this package.
pub struct Test {
    /// The kernel's name.
    pub name: &'static str,
    /// What each thread runs.
    pub body: fn(Job),
    /// How the test must end.
    pub ending: Ending,
}

/// ptxas is slow on unoptimized code, so that build has only the tests of the first list.
macro_rules! tests {
    (always { $($always:tt)* } optimized { $($optimized:tt)* }) => {
        tests!(@list ALWAYS, all(), $($always)*);
        tests!(@list OPTIMIZED, not(unoptimized), $($optimized)*);
    };
    (@list $list:ident, $cfg:meta, $($name:ident = $body:expr => $ending:expr;)*) => {
        /// The tests of one of the two lists.
        #[cfg(not(target_arch = "nvptx64"))]
        pub const $list: &[Test] =
            &[$(Test { name: stringify!($name), body: $body, ending: $ending }),*];

        $(
            #[cfg(all(target_arch = "nvptx64", $cfg))]
            #[unsafe(no_mangle)]
            unsafe extern "ptx-kernel" fn $name(report: &Report, scratch: *mut Scratch) {
                // SAFETY: the launcher passes a scratch for each block.
                unsafe { device::job(report, scratch) }.run($body);
            }
        )*
    };
}

#[cfg(not(target_arch = "nvptx64"))]
use Ending::{Fails, Panics, Passes};

tests! {
    always {
        own_order_u16 = own_order::integers::<u16> => Passes;
        own_order_f32 = own_order::floats::<f32> => Passes;
        own_order_tiny = own_order::tiny => Passes;
        own_order_append = own_order::append => Passes;
        narrow_neighbours = narrow::neighbours => Passes;
        narrow_statics = narrow::statics => Passes;
        block_barriers = blocks::barriers => Passes;
        block_arrays = blocks::arrays => Passes;
        block_branches = blocks::branches => Passes;
        block_dynamic = blocks::dynamic => Passes;
        warp_shape = warps::shape => Passes;
        warp_shuffles = warps::shuffles => Passes;
        warp_sums = warps::sums => Passes;
        warp_branches = warps::branches => Passes;
        misuse_recursion = misuse::recursion => Panics("already in use", 2);
    }
    optimized {
        own_order_u8 = own_order::integers::<u8> => Passes;
        own_order_u32 = own_order::integers::<u32> => Passes;
        own_order_u64 = own_order::integers::<u64> => Passes;
        own_order_widest = own_order::integers::<own_order::Widest> => Passes;
        own_order_f16 = own_order::floats::<half::f16> => Passes;
        own_order_bf16 = own_order::floats::<half::bf16> => Passes;
        own_order_f64 = own_order::floats::<f64> => Passes;
        own_order_control = own_order::control => Fails;
        block_control = blocks::control => Fails;
        misuse_too_much = misuse::too_much => Panics("1048576 bytes", 1);
        misuse_early_end = misuse::early_end => Panics("have ended", 2);
        misuse_two_arrays = misuse::two_arrays => Panics("different shared arrays", 2);
        misuse_two_lengths = misuse::two_lengths => Panics("different shared arrays", 2);
    }
}
