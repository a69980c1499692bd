//! A mock of NVIDIA's driver, with one card. It is no module: the tests build it as a library.
//!
//! Its memory is the host's, and it runs no kernels. It prints each module and each launch, and
//! `MOCK_DRIVER` names the way in which it misbehaves.
#![allow(non_snake_case, unsafe_op_in_unsafe_fn)]

use std::alloc::{Layout, alloc};
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs, slice};

/// The module's variable that holds the address of the panic record.
static mut RECORD: *mut u32 = std::ptr::null_mut();
static HAS_TRAPPED: AtomicBool = AtomicBool::new(false);

struct Function {
    name: String,
    /// The size of each of the entry point's parameters, as the PTX declares them.
    sizes: Vec<usize>,
}

fn is(mode: &str) -> bool {
    env::var("MOCK_DRIVER").is_ok_and(|ours| ours == mode)
}

/// `code` in this mode, and success in any other.
fn fails(mode: &str, code: u32) -> u32 {
    if is(mode) { code } else { 0 }
}

/// Memory that is not zero.
unsafe fn allocate(bytes: usize) -> *mut u8 {
    let start = alloc(Layout::from_size_align(bytes, 256).unwrap());
    start.write_bytes(0xa5, bytes);
    start
}

unsafe fn launch(function: &Function, shape: String, parameters: *const *const u8) -> u32 {
    let bytes = |(at, &size)| format!("{:02x?}", slice::from_raw_parts(*parameters.add(at), size));
    let values: Vec<_> = function.sizes.iter().enumerate().map(bytes).collect();
    println!("launch {} {shape} {}", function.name, values.join(" ").replace(", ", ""));
    if is("traps") {
        // The flag, line, column, block and thread, then the file's length and name.
        RECORD.copy_from([1, 7, 5, 3, 0, 0, 9, 1, 0, 4, u32::from_ne_bytes(*b"k.rs")].as_ptr(), 11);
        RECORD.add(10 + 256).copy_from([4, u32::from_ne_bytes(*b"oops")].as_ptr(), 2);
        HAS_TRAPPED.store(true, Relaxed);
    }
    0
}

/// Exports functions. Each returns success, unless it returns early.
macro_rules! driver {
    ($(fn $name:ident($($argument:tt: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unreachable_code)]
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            $body;
            0
        }
    )*};
}

driver! {
    fn cuInit() { return fails("no card", 100) + fails("stub", 34) + fails("mismatch", 803) }
    fn cuGetErrorString(_: u32, text: &mut *const c_char) { *text = c"this is a mock".as_ptr() }
    fn cuDeviceGetCount(count: &mut u32) { *count = 1 }
    fn cuDeviceGet(device: &mut u32) { *device = 0 }
    fn cuDeviceGetName(name: &mut [u8; 5]) { *name = *b"Mock\0" }
    fn cuDeviceTotalMem_v2(bytes: &mut usize) { *bytes = 1 << 20 }
    fn cuDeviceGetAttribute(value: &mut u32, attribute: u32) {
        *value = match attribute {
            8 => 48 << 10,  // Shared memory for a block.
            16 => 4,        // Multiprocessors.
            75 => if is("sm_60") { 6 } else if is("sm_80") { 8 } else { 9 },
            97 => 64 << 10, // Shared memory for a block that asks.
            _ => 0,
        }
    }
    fn cuDevicePrimaryCtxRetain(context: &mut usize) { *context = 8; return fails("busy", 46) }
    fn cuDevicePrimaryCtxRelease_v2() { println!("release") }
    fn cuCtxGetCurrent(context: &mut usize) { *context = 8 }
    fn cuCtxSetCurrent() {}
    fn cuCtxSynchronize() {}
    fn cuStreamCreate(stream: &mut usize) { *stream = 16 }
    fn cuStreamDestroy_v2() {}
    fn cuStreamSynchronize() { println!("wait"); return 719 * u32::from(HAS_TRAPPED.load(Relaxed)) }

    fn cuMemHostAlloc(start: &mut *mut u8, bytes: usize) { *start = allocate(bytes) }
    fn cuMemHostGetDevicePointer_v2(address: &mut usize, host: usize) { *address = host }
    fn cuMemFreeHost() {}
    fn cuMemAlloc_v2(start: &mut *mut u8, bytes: usize) { *start = allocate(bytes); return fails("full", 2) }
    fn cuMemFree_v2() { println!("free") }
    fn cuMemsetD8Async(to: *mut u8, byte: u8, bytes: usize) { to.write_bytes(byte, bytes) }
    fn cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { to.copy_from(from, bytes) }
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { to.copy_from(from, bytes) }
    fn cuMemcpyDtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { to.copy_from(from, bytes) }

    fn cuModuleLoadDataEx(module: &mut &String, text: *const c_char, _: u32, _: usize, values: &*mut u8) {
        if is("old driver") {
            values.copy_from(b"version 99 is too new".as_ptr(), 21);
            return 222;
        }
        *module = Box::leak(Box::new(CStr::from_ptr(text).to_str().unwrap().into()));
        fs::write(env::var("MOCK_MODULE").unwrap(), module).unwrap();
        println!("load")
    }
    fn cuModuleUnload() { println!("unload") }
    fn cuModuleGetGlobal_v2(address: &mut *mut *mut u32, bytes: &mut usize, module: &String, name: *const c_char) {
        (*address, *bytes) = (&raw mut RECORD, 8);
        return 500 * u32::from(!module.contains(CStr::from_ptr(name).to_str().unwrap()))
    }
    fn cuModuleGetFunction(function: &mut &Function, module: &String, name: *const c_char) {
        let name = CStr::from_ptr(name).to_str().unwrap().to_owned();
        let Some((_, rest)) = module.split_once(&format!(".entry {name}(")) else { return 500 };
        let size = |parameter: &str| match parameter.split_once('[') {
            Some((_, len)) => len.split(']').next().unwrap().parse().unwrap(),
            None => if parameter.starts_with(".u64") { 8 } else { panic!("{parameter}") },
        };
        let sizes = rest.split(')').next().unwrap().split(".param ").skip(1).map(size).collect();
        *function = Box::leak(Box::new(Function { name, sizes }))
    }
    // The most threads in a block, the static shared memory, and the most dynamic shared memory.
    fn cuFuncGetAttribute(value: &mut u32, attribute: u32) { *value = [512, 1 << 10, 47 << 10][attribute.min(2) as usize] }
    fn cuFuncSetAttribute(_: usize, attribute: u32, value: u32) { println!("set {attribute} {value}") }
    fn cuOccupancyMaxPotentialBlockSize(blocks: &mut u32, threads: &mut u32) { (*blocks, *threads) = (8, 512) }
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: &mut u32) { *blocks = 3 }

    fn cuLaunchKernel(
        function: &Function, gx: u32, gy: u32, gz: u32, x: u32, y: u32, z: u32, shared: u32, _: usize,
        parameters: *const *const u8
    ) {
        return launch(function, format!("{:?}", [gx, gy, gz, x, y, z, shared]), parameters)
    }
    fn cuLaunchKernelEx(config: &Config, function: &Function, parameters: *const *const u8) {
        return launch(function, format!("{:?} {:?}", config.shape, config.attribute), parameters)
    }
}

#[repr(C)]
struct Config {
    shape: [u32; 7],
    stream: usize,
    /// Its id, padding, and the size of a cluster.
    attribute: &'static [u32; 5],
}
