//! The parts of `#[kernel]`'s output that depend on the target.
//!
//! They are macros of this crate because it knows the platform, and because a macro can lend its
//! caller the unstable features that an entry point needs.

/// Keeps its items on a host, and drops them on a GPU.
#[cfg(device_atomic_cpu)]
#[doc(hidden)]
#[macro_export]
macro_rules! __on_host {
    ($($items:tt)*) => { $($items)* };
}

#[cfg(not(device_atomic_cpu))]
#[doc(hidden)]
#[macro_export]
macro_rules! __on_host {
    ($($items:tt)*) => {};
}

/// Defines a kernel's entry point, which a host does not have.
#[cfg(not(any(device_atomic_platform = "nvptx", device_atomic_platform = "amdgcn")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($($entry:tt)*) => {};
}

/// A module's path is no valid name in PTX, so the entry point keeps its mangled name, which is
/// unique. A comment in the PTX gives that name, followed by `Declaration::number`'s numbers.
#[cfg(device_atomic_platform = "nvptx")]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_ptx, asm_experimental_arch, linkage)]
#[allow_internal_unsafe]
macro_rules! __entry {
    ($kernel:ident $(as $name:literal)? ($($pieces:tt)*) $body:block $note:literal $($index:literal)*) => {
        #[allow(deprecated, improper_ctypes_definitions, clippy::too_many_arguments)]
        impl $kernel {
            #[linkage = "external"]
            $(#[unsafe(export_name = $name)])?
            unsafe extern "ptx-kernel" fn entry($($pieces)*) $body
        }

        ::core::arch::global_asm!(
            $note,
            sym $kernel::entry,
            $(const $kernel::__DECLARATION.number($index)),*
        );
    };
}

/// The entry point keeps its mangled name here too. A linker script cannot spell every path.
#[cfg(device_atomic_platform = "amdgcn")]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_gpu_kernel, linkage)]
#[allow_internal_unsafe]
macro_rules! __entry {
    ($kernel:ident $(as $name:literal)? ($($pieces:tt)*) $body:block $($note:tt)*) => {
        #[allow(deprecated, improper_ctypes_definitions, clippy::too_many_arguments)]
        impl $kernel {
            #[linkage = "external"]
            $(#[unsafe(export_name = $name)])?
            unsafe extern "gpu-kernel" fn entry($($pieces)*) $body
        }
    };
}
