//! The table of script kernels.

use super::sample::{Bytes, Sample};
use super::{Reply, Step, contended, plain};
use device_atomic::Ordering::{AcqRel, Relaxed, SeqCst};
use device_atomic::scope::{Block, Cluster, Device, System, Thread, Warp};
use device_atomic::space::{Generic, Global, Shared};
use device_atomic::{DeviceAtomic, Value};
use half::{bf16, f16};
use operations::Format;

/// One kernel: a type, a set of methods, and their scope, space and ordering.
pub struct Subject {
    /// The kernel's name.
    pub name: &'static str,
    /// The type.
    pub format: Format,
    /// The methods.
    pub family: Family,
    /// The oldest GPU that has the type.
    pub sm: u32,
    /// The builds that have the kernel.
    pub tier: Tier,
    /// The memory that its scope and space allow.
    pub reach: Reach,
    /// Runs one step on the CPU, in the arena at the pointer.
    #[cfg(not(target_arch = "nvptx64"))]
    pub perform: unsafe fn(*mut u128, &Step) -> Reply,
}

/// A set of methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// The cell's own methods.
    Plain,
    /// Those of `Contended`.
    Contended,
    /// Those of `ContendedSlice`.
    Slice,
    /// An add that is not atomic, as a control.
    Racy,
}

/// Which builds have a kernel. In the others it is empty, which saves time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Every build, including the one at opt-level 0.
    All,
    /// The optimized builds.
    Release,
    /// The optimized builds that merge lanes.
    Merging,
}

impl Tier {
    /// Whether the build for `sm` has the kernel.
    pub const fn includes(self, sm: u32, cas: bool, debug: bool) -> bool {
        match self {
            Self::All => true,
            Self::Release => !debug,
            Self::Merging => !debug && !cas && sm >= 70,
        }
    }
}

/// The memory that a scope and a space allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Any.
    Any,
    /// Global memory.
    Global,
    /// The block's shared memory.
    Shared,
    /// A cluster's shared memory.
    Cluster,
    /// The stack.
    Stack,
}

/// The part of the arena that `step` sees.
#[inline(always)]
unsafe fn view<'a, T: Value, S, A>(arena: *mut u128, step: &Step) -> &'a [DeviceAtomic<T, S, A>] {
    let [start, end] = step.view.map(|index| index as usize);
    // SAFETY: the host keeps the view inside the arena, and respects the subject's `Reach`.
    unsafe {
        core::slice::from_raw_parts(arena.cast::<DeviceAtomic<T, S, A>>().add(start), end - start)
    }
}

macro_rules! subjects {
    ($($family:ident, $reach:ident, $scope:ident, $space:ident, $order:ident {
        $($name:ident: $sm:tt, $tier:ident, $type:ty, $steps:path;)*
    })*) => {
        /// Every script kernel.
        pub const SUBJECTS: &[Subject] = &[$($(Subject {
            name: stringify!($name),
            format: <$type>::FORMAT,
            family: Family::$family,
            sm: $sm,
            tier: Tier::$tier,
            reach: Reach::$reach,
            #[cfg(not(target_arch = "nvptx64"))]
            perform: $name::perform,
        },)*)*];

        $($(from_sm! { $sm mod $name {
            use super::*;

            #[inline(always)]
            pub unsafe fn perform(arena: *mut u128, step: &Step) -> Reply {
                // SAFETY: the caller passes an arena that contains the step's view.
                $steps(unsafe { view::<$type, $scope, $space>(arena, step) }, step, $order)
            }

            #[cfg(target_arch = "nvptx64")]
            #[unsafe(export_name = stringify!($name))]
            pub unsafe extern "ptx-kernel" fn kernel(job: *const crate::atomics::script::Job) {
                if const { crate::atomics::script::arena::is_built(Tier::$tier) } {
                    // SAFETY: the host has laid out the job for this subject.
                    unsafe { (*job).run(|arena, step| perform(arena, step)) }
                }
            }
        }})*)*
    };
}

/// Keeps an item out of builds for older GPUs, where its type would not compile.
macro_rules! from_sm {
    (60 $item:item) => {
        $item
    };
    (70 $item:item) => {
        #[cfg(any(not(target_arch = "nvptx64"), target_feature = "sm_70"))]
        $item
    };
    (90 $item:item) => {
        #[cfg(any(not(target_arch = "nvptx64"), target_feature = "sm_90"))]
        $item
    };
}

subjects! {
    Contended, Any, System, Generic, Relaxed {
        contended_bool: 70, Merging, bool, contended::flag;
        contended_u8: 70, Release, u8, contended::integer;
        contended_i8: 70, Merging, i8, contended::integer;
        contended_u16: 70, Merging, u16, contended::integer;
        contended_i16: 70, Merging, i16, contended::integer;
        contended_u32: 60, All, u32, contended::integer;
        contended_i32: 60, Merging, i32, contended::integer;
        contended_u64: 60, Merging, u64, contended::integer;
        contended_i64: 60, Release, i64, contended::integer;
        contended_usize: 90, Merging, usize, contended::integer;
        contended_isize: 90, Merging, isize, contended::integer;
        contended_u128: 90, Merging, u128, contended::integer;
        contended_i128: 90, Merging, i128, contended::integer;
        contended_f16: 70, Merging, f16, contended::float;
        contended_bf16: 70, Merging, bf16, contended::float;
        contended_f32: 60, Release, f32, contended::float;
        contended_f64: 60, Merging, f64, contended::float;
        contended_pointer: 60, Merging, *mut [u32; 3], contended::value;
        contended_bytes12: 90, Merging, Bytes<12>, contended::value;
    }
    Contended, Global, Device, Global, Relaxed {
        contended_global_i32: 60, Merging, i32, contended::integer;
    }
    Contended, Shared, Block, Shared, Relaxed {
        contended_shared_f32: 60, Merging, f32, contended::float;
    }
    Slice, Any, System, Generic, Relaxed {
        slice_f16: 70, Merging, f16, contended::slice;
        slice_bf16: 70, Merging, bf16, contended::slice;
        slice_f32: 60, Release, f32, contended::slice;
        slice_f64: 60, Merging, f64, contended::slice;
    }
    Plain, Any, System, Generic, Relaxed {
        plain_bool: 70, Release, bool, plain::bitwise;
        plain_u8: 70, All, u8, plain::unsigned;
        plain_i8: 70, Release, i8, plain::integer;
        plain_u16: 70, Release, u16, plain::unsigned;
        plain_i16: 70, Release, i16, plain::integer;
        plain_u32: 60, All, u32, plain::unsigned;
        plain_i32: 60, Release, i32, plain::integer;
        plain_u64: 60, Release, u64, plain::unsigned;
        plain_i64: 60, Release, i64, plain::integer;
        plain_usize: 60, Release, usize, plain::unsigned;
        plain_isize: 60, Release, isize, plain::integer;
        plain_u128: 90, Release, u128, plain::unsigned;
        plain_i128: 90, Release, i128, plain::integer;
        plain_f16: 70, Release, f16, plain::float;
        plain_bf16: 70, Release, bf16, plain::float;
        plain_f32: 60, All, f32, plain::float;
        plain_f64: 60, Release, f64, plain::float;
        plain_pointer: 60, Release, *mut [u32; 3], plain::pointer;
        plain_bytes3: 60, Release, Bytes<3>, plain::value;
        plain_bytes8: 60, Release, Bytes<8>, plain::value;
        plain_bytes12: 90, Release, Bytes<12>, plain::value;
    }
    Plain, Global, Device, Global, SeqCst {
        device_seq_cst_u32: 60, Release, u32, plain::unsigned;
        device_seq_cst_f32: 60, Release, f32, plain::float;
    }
    Plain, Shared, Block, Shared, AcqRel {
        block_acq_rel_i64: 60, Release, i64, plain::integer;
        block_acq_rel_u16: 70, Release, u16, plain::unsigned;
    }
    Plain, Cluster, Cluster, Generic, AcqRel {
        cluster_acq_rel_u32: 90, Release, u32, plain::unsigned;
    }
    Plain, Stack, Warp, Generic, AcqRel {
        warp_acq_rel_bytes8: 60, Release, Bytes<8>, plain::value;
    }
    Plain, Stack, Thread, Generic, SeqCst {
        thread_seq_cst_pointer: 60, Release, *mut [u32; 3], plain::pointer;
    }
    Racy, Any, System, Generic, Relaxed {
        control_racy_u32: 60, Merging, u32, plain::racy;
    }
}
