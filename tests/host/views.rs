//! Layout, and the ways to get a cell or a handle.

use crate::samples::Sample;
use crate::support::Offset;
use device_atomic::Ordering::{AcqRel, Relaxed, SeqCst};
use device_atomic::scope::{Block, Cluster, Device, System, Thread, Warp};
use device_atomic::space::{Generic, Global, Shared};
use device_atomic::{BUILD, Backend, DeviceAtomic, DeviceAtomicRef, Scope, Space, fence};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr;

fn a_cell_is_its_value_aligned_to_its_size<T: Sample>() {
    assert_eq!([size_of::<DeviceAtomic<T>>(), align_of::<DeviceAtomic<T>>()], [size_of::<T>(); 2]);
    assert_eq!(size_of::<Option<DeviceAtomicRef<T>>>(), size_of::<*mut T>());
    for value in T::edges() {
        let mut cell = DeviceAtomic::from(value);
        assert_eq!(cell.as_ptr().addr(), (&raw const cell).addr());
        assert_eq!(cell.get_mut().wide(), value.wide());
        assert_eq!(format!("{cell:?} {:?}", cell.contended()), format!("{value:?} {value:?}"));
    }
    let always = DeviceAtomic::<T>::IS_ALWAYS_LOCK_FREE;
    assert!(always || size_of::<T>() == 16);
    assert!(!always || DeviceAtomic::<T>::is_lock_free());
}
test_primitives!(a_cell_is_its_value_aligned_to_its_size);

fn views_write_through<T: Sample>() {
    let [zero, one] = [0, 1].map(T::from_wide);
    let mut memory = Offset((), [zero; 5]);
    DeviceAtomic::from_mut_slice(&mut memory.1)[1].store(one, Relaxed);
    DeviceAtomicRef::new(&mut memory.1[3]).store(one, Relaxed);
    assert_eq!(memory.1.map(T::wide), [0, 1, 0, 1, 0]);
    assert!(DeviceAtomic::<T>::from_mut_slice(&mut []).is_empty());
}
test_primitives!(views_write_through);

#[test]
fn a_u16_slice_may_start_in_the_middle_of_a_word() {
    let mut memory = Offset(0xaaaa_u16, [0xffff_u16, 0, 0xffff]);
    let cells = DeviceAtomic::from_mut_slice(&mut memory.1);
    cells[0].fetch_add(2, Relaxed);
    cells[1].fetch_sub(2, Relaxed);
    assert_eq!((memory.0, memory.1), (0xaaaa, [1, 0xfffe, 0xffff]));
}

/// Other hosts align a `u64` to 8 bytes, so safe code cannot misalign one there.
#[test]
#[cfg(all(target_arch = "x86", target_os = "linux"))]
fn a_u64_at_4_mod_8_is_refused() {
    let mut memory = Offset(0_u32, [0_u64]);
    assert_eq!(DeviceAtomic::try_from_mut_slice(&mut memory.1).unwrap_err().required, 8);
    crate::support::assert_panics("not aligned to 8", || DeviceAtomicRef::new(&mut memory.1[0]));
}

#[test]
#[cfg(debug_assertions)]
fn a_debug_build_checks_the_alignment_of_a_raw_pointer() {
    let mut memory = Offset((), [0_u32; 2]);
    let misaligned = memory.1.as_mut_ptr().wrapping_byte_add(2);
    // SAFETY: the handle is never used, and the pointer is not null.
    let handle = || unsafe { DeviceAtomicRef::<u32>::from_ptr(misaligned) };
    crate::support::assert_panics("not aligned to 4", handle);
}

#[test]
fn a_handle_on_a_device_address_touches_no_memory() {
    let address = ptr::without_provenance_mut::<u64>(0x1000);
    // SAFETY: the cell's methods are never called, as on a host that only launches a kernel.
    let handle = unsafe { DeviceAtomicRef::<u64, Device, Global>::from_ptr(address) };
    assert_eq!(handle.as_ptr(), address);
    assert!(format!("{handle:?}").contains("1000"));
}

#[test]
fn a_handle_gives_its_cell_for_the_whole_borrow() {
    fn outlive(cell: &DeviceAtomic<u32>) -> &DeviceAtomic<u32> {
        DeviceAtomicRef::from(cell).as_cell()
    }
    let cell = DeviceAtomic::default();
    outlive(&cell).store_add(1, Relaxed);
    let view = DeviceAtomicRef::from(&cell).contended();
    view.store_add(2);
    assert_eq!(cell.into_inner(), 3);
}

fn works_on_a_stack_variable<S: Scope>() {
    fn swap<S: Scope, A: Space>() {
        let mut value = 3;
        // SAFETY: one thread uses the value, and a host has one space.
        let handle = unsafe { DeviceAtomicRef::<i32, S, A>::from_ptr(&raw mut value) };
        assert_eq!(handle.swap(123, AcqRel), 3);
        fence::<S>(SeqCst);
        // SAFETY: as above.
        assert_eq!(unsafe { handle.assume::<System, Generic>() }.load(Relaxed), 123);
        assert_eq!(value, 123);
    }
    swap::<S, Generic>();
    swap::<S, Global>();
    swap::<S, Shared>();
}

#[test]
fn every_scope_and_space_works_on_a_stack_variable() {
    works_on_a_stack_variable::<Thread>();
    works_on_a_stack_variable::<Warp>();
    works_on_a_stack_variable::<Block>();
    works_on_a_stack_variable::<Cluster>();
    works_on_a_stack_variable::<Device>();
    works_on_a_stack_variable::<System>();
}

/// Cells and their views have these traits even if the value's type does not.
const _: () = {
    const fn crosses_threads<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    crosses_threads::<DeviceAtomic<*mut u8, Block, Shared>>();
    crosses_threads::<DeviceAtomicRef<*mut u8, Block, Shared>>();
    crosses_threads::<device_atomic::Contended<*mut u8>>();
    crosses_threads::<device_atomic::ContendedSlice<f32>>();
};

#[test]
#[allow(unexpected_cfgs, reason = "it is the user's cfg, which only the build script reads")]
fn the_build_names_the_backend_that_the_rustflags_ask_for() {
    let (backend, name) = match cfg!(device_atomic_backend = "cas") {
        true => (Backend::Cas, "cas"),
        false => (Backend::Intrinsic, "intrinsic"),
    };
    assert_eq!((BUILD.backend, BUILD.sm, BUILD.ptx), (backend, None, None));
    assert_eq!(BUILD.backend.to_string(), name);
    let report = BUILD.to_string();
    assert!(report.contains(name) && report.contains(BUILD.target), "{report}");
    assert!(report.contains("rustc: builtin load and store"), "{report}");
}
