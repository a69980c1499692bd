//! The errors that a call can return. The runtime and the driver give them the same numbers.

use super::{Call, Process, Result, Stop};

#[derive(Clone, Copy)]
pub enum Code {
    InvalidValue = 1,
    OutOfMemory = 2,
    InvalidPitch = 12,
    InvalidSymbol = 13,
    InvalidDirection = 21,
    InvalidDevice = 101,
    InvalidContext = 201,
    FileNotFound = 301,
    InvalidHandle = 400,
    NotFound = 500,
    AlreadyRegistered = 712,
    NotRegistered = 713,
}

impl Code {
    pub fn text(self) -> &'static str {
        describe(self as u64).text
    }
}

pub struct Description {
    pub runtime_name: &'static str,
    driver_name: &'static str,
    pub text: &'static str,
}

#[rustfmt::skip]
pub fn describe(code: u64) -> Description {
    let (runtime_name, driver_name, text) = match code as u32 {
        0 => ("cudaSuccess", "CUDA_SUCCESS", "no error"),
        1 => ("cudaErrorInvalidValue", "CUDA_ERROR_INVALID_VALUE", "invalid argument"),
        2 => ("cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"),
        12 => ("cudaErrorInvalidPitchValue", "CUDA_ERROR_UNKNOWN", "invalid pitch argument"),
        13 => ("cudaErrorInvalidSymbol", "CUDA_ERROR_UNKNOWN", "invalid device symbol"),
        21 => ("cudaErrorInvalidMemcpyDirection", "CUDA_ERROR_UNKNOWN", "invalid copy direction"),
        101 => ("cudaErrorInvalidDevice", "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"),
        201 => ("cudaErrorDeviceUninitialized", "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"),
        301 => ("cudaErrorFileNotFound", "CUDA_ERROR_FILE_NOT_FOUND", "file not found"),
        400 => ("cudaErrorInvalidResourceHandle", "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"),
        500 => ("cudaErrorSymbolNotFound", "CUDA_ERROR_NOT_FOUND", "named symbol not found"),
        712 => ("cudaErrorHostMemoryAlreadyRegistered", "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", "the memory is already mapped"),
        713 => ("cudaErrorHostMemoryNotRegistered", "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED", "the memory is not mapped"),
        800 => ("cudaErrorNotPermitted", "CUDA_ERROR_NOT_PERMITTED", "operation not permitted"),
        _ => ("cudaErrorUnknown", "CUDA_ERROR_UNKNOWN", "unknown error"),
    };
    Description { runtime_name, driver_name, text }
}

impl Process<'_> {
    pub(super) fn error_call(&mut self, name: &str, call: &Call) -> Result {
        let [code, out, ..] = call.arguments;
        let address = match name {
            "cuGetErrorName" => self.string(describe(code).driver_name)?,
            "cuGetErrorString" => self.string(describe(code).text)?,
            _ => return Err(Stop::Unknown),
        };
        self.put_u64(out, address)
    }
}
