//! Enough of NVIDIA's driver to show one sm_90 card, which cannot make a stream.

use std::ffi::c_char;

const NOT_SUPPORTED: u32 = 801;

macro_rules! succeed {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> u32 {
            0
        }
    )*};
}
succeed!(cuInit cuCtxSynchronize cuCtxSetCurrent cuDevicePrimaryCtxRelease_v2);

macro_rules! answer {
    ($($name:ident: $type:ty = $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(result: &mut $type) -> u32 {
            *result = $value;
            0
        }
    )*};
}
answer! {
    cuDeviceGetCount: u32 = 1;
    cuDeviceGet: u32 = 0;
    cuDevicePrimaryCtxRetain: usize = 8;
    cuCtxGetCurrent: usize = 8;
    cuDeviceGetName: [u8; 5] = *b"Mock\0";
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(result: &mut u32, attribute: u32) -> u32 {
    const COMPUTE_CAPABILITY_MAJOR: u32 = 75;
    *result = if attribute == COMPUTE_CAPABILITY_MAJOR { 9 } else { 0 };
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(_: u32, text: &mut *const c_char) -> u32 {
    *text = c"this is a mock".as_ptr();
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate() -> u32 {
    NOT_SUPPORTED
}
