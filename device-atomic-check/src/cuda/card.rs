//! The one card that a program sees, and its contexts. It is small, so that a grid sized to fill
//! it is small too.

use super::{Call, Code, Process, Result, Stop};
use crate::image::SM;

const NAME: &str = "device-atomic-check";
pub const MULTIPROCESSORS: u32 = 2;
pub const THREADS_PER_MULTIPROCESSOR: u32 = 2048;
pub const BLOCKS_PER_MULTIPROCESSOR: u32 = 32;
pub const SHARED_PER_MULTIPROCESSOR: u32 = 228 << 10;
/// What a block may have unless its kernel has asked for more.
pub const SHARED_PER_BLOCK: u32 = 48 << 10;
pub const MOST_SHARED_PER_BLOCK: u32 = 227 << 10;
pub const MOST_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
pub const MOST_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MEMORY: u64 = 4 << 30;

/// A runtime refuses a driver that is older than itself.
const DRIVER_VERSION: u32 = 13_090;
const PRIMARY_CONTEXT: u64 = 8;

/// The size of `cudaDeviceProp` in CUDA 12 and 13, and the offset of its `totalGlobalMem`.
const PROPERTIES_SIZE: [usize; 2] = [1032, 1008];
const TOTAL_MEMORY_OFFSET: usize = 288;

/// Each attribute that is not zero: its number, its value, and its offsets in the `cudaDeviceProp`
/// of CUDA 12 and 13, if it has them. Every value fits the low half of a `size_t`.
#[rustfmt::skip]
const ATTRIBUTES: &[(u32, u32, &[usize])] = &[
    (1, MOST_BLOCK[0], &[320, 320]),               // maxThreadsPerBlock
    (2, MOST_BLOCK[0], &[324, 324]),               // maxThreadsDim
    (3, MOST_BLOCK[1], &[328, 328]),
    (4, MOST_BLOCK[2], &[332, 332]),
    (5, MOST_GRID[0], &[336, 336]),                // maxGridSize
    (6, MOST_GRID[1], &[340, 340]),
    (7, MOST_GRID[2], &[344, 344]),
    (8, SHARED_PER_BLOCK, &[296, 296]),            // sharedMemPerBlock
    (9, 64 << 10, &[352, 352]),                    // totalConstMem
    (10, 32, &[308, 308]),                         // warpSize
    (11, i32::MAX as u32, &[312, 312]),            // memPitch
    (12, 64 << 10, &[304, 304]),                   // regsPerBlock
    (13, 1_000_000, &[348]),                       // clockRate
    (14, 512, &[368, 368]),                        // textureAlignment
    (16, MULTIPROCESSORS, &[388, 384]),            // multiProcessorCount
    (19, 1, &[400, 392]),                          // canMapHostMemory
    (36, 1_000_000, &[608]),                       // memoryClockRate
    (37, 256, &[612, 592]),                        // memoryBusWidth
    (38, 1 << 20, &[616, 596]),                    // l2CacheSize
    (39, THREADS_PER_MULTIPROCESSOR, &[624, 604]), // maxThreadsPerMultiProcessor
    (41, 1, &[604, 588]),                          // unifiedAddressing
    (75, SM / 10, &[360, 360]),                    // major
    (76, SM % 10, &[364, 364]),                    // minor
    (81, SHARED_PER_MULTIPROCESSOR, &[640, 624]),  // sharedMemPerMultiprocessor
    (82, 64 << 10, &[648, 632]),                   // regsPerMultiprocessor
    (83, 1, &[652, 636]),                          // managedMemory
    (91, 1, &[]),                                  // canUseHostPointerForRegisteredMem
    (95, 1, &[688, 668]),                          // cooperativeLaunch
    (97, MOST_SHARED_PER_BLOCK, &[696, 672]),      // sharedMemPerBlockOptin
    (99, 1, &[728, 704]),                          // hostRegisterSupported
    (106, BLOCKS_PER_MULTIPROCESSOR, &[712, 688]), // maxBlocksPerMultiProcessor
    (115, 1, &[744, 720]),                         // memoryPoolsSupported
    (120, 1, &[772, 748]),                         // clusterLaunch
];

impl Process<'_> {
    pub(super) fn card_call(&mut self, name: &str, call: &Call) -> Result {
        let [a, b, c, d, e, ..] = call.arguments;
        match name {
            "cudaGetDeviceCount" | "cuDeviceGetCount" => self.put_u32(a, 1),
            "cudaGetDevice" | "cudaChooseDevice" | "cuCtxGetDevice" => self.put_u32(a, 0),
            "cudaSetDevice" | "cudaInitDevice" => {
                exists(a)?;
                self.set_context(call, PRIMARY_CONTEXT);
                Ok(())
            }
            "cuDeviceGet" => exists(b).and_then(|()| self.put_u32(a, 0)),
            "cudaDeviceGetAttribute" | "cuDeviceGetAttribute" => {
                exists(c)?;
                let row = ATTRIBUTES.iter().find(|row| row.0 == b as u32);
                self.put_u32(a, row.map_or(0, |row| row.1))
            }
            "cudaGetDeviceProperties" => {
                exists(b).and_then(|()| self.put(a, &properties(call.runtime)))
            }
            "cuDeviceGetName" => {
                let len = (b as u32 as usize).checked_sub(1).ok_or(Code::InvalidValue)?;
                self.put(a, &[&NAME.as_bytes()[..len.min(NAME.len())], &[0]].concat())
            }
            "cuDeviceGetUuid" => self.put(a, &[0; 16]),
            "cuDeviceTotalMem" => self.put_u64(a, MEMORY),
            "cuDeviceComputeCapability" => {
                self.put_u32(a, SM / 10).and_then(|()| self.put_u32(b, SM % 10))
            }
            "cudaDriverGetVersion" | "cuDriverGetVersion" => self.put_u32(a, DRIVER_VERSION),
            "cudaRuntimeGetVersion" => self.put_u32(a, 1000 * call.runtime as u32),
            "cudaDeviceReset" | "cuDevicePrimaryCtxReset" => {
                self.reset_variables();
                self.free_all()
            }

            "cuDevicePrimaryCtxRetain" => exists(b).and_then(|()| self.put_u64(a, PRIMARY_CONTEXT)),
            "cuDevicePrimaryCtxGetState" => self.put_u32(b, 0).and_then(|()| self.put_u32(c, 1)),
            "cuStreamGetCtx" => self.put_u64(b, PRIMARY_CONTEXT),
            "cuCtxCreate" => {
                let context = self.handle();
                self.thread(call).contexts.push(context);
                self.put_u64(a, context)
            }
            "cuCtxDestroy" => {
                self.thread(call).contexts.retain(|&context| context != a);
                Ok(())
            }
            "cuCtxSetCurrent" => {
                self.set_context(call, a);
                Ok(())
            }
            "cuCtxGetCurrent" => {
                let context = self.thread(call).contexts.last().copied();
                self.put_u64(a, context.unwrap_or(0))
            }
            "cuCtxPushCurrent" => {
                self.thread(call).contexts.push(a);
                Ok(())
            }
            "cuCtxPopCurrent" => {
                let context = self.thread(call).contexts.pop().ok_or(Code::InvalidContext)?;
                self.offer(a, &context.to_ne_bytes())
            }

            "cuGetProcAddress" if call.name.ends_with("_v2") => self.entry_point(a, b, e),
            "cuGetProcAddress" => self.entry_point(a, b, 0),
            "cudaGetDriverEntryPoint" => self.entry_point(a, b, d),
            "cudaGetDriverEntryPointByVersion" => self.entry_point(a, b, e),

            // Settings that only tune a real card are accepted, and change nothing.
            "cudaDeviceGetLimit" | "cuCtxGetLimit" => {
                self.put_u64(a, self.streams.limits.get(&(b as u32)).copied().unwrap_or(1 << 20))
            }
            "cudaDeviceSetLimit" | "cuCtxSetLimit" => {
                self.streams.limits.insert(a as u32, b);
                Ok(())
            }
            "cudaGetDeviceFlags"
            | "cuCtxGetFlags"
            | "cudaDeviceGetCacheConfig"
            | "cuCtxGetCacheConfig"
            | "cudaDeviceCanAccessPeer"
            | "cuDeviceCanAccessPeer" => self.put_u32(a, 0),
            "cuInit"
            | "cuDevicePrimaryCtxRelease"
            | "cuDevicePrimaryCtxSetFlags"
            | "cudaSetDeviceFlags"
            | "cuCtxSetFlags"
            | "cudaDeviceSetCacheConfig"
            | "cuCtxSetCacheConfig"
            | "cudaDeviceSetSharedMemConfig"
            | "cudaProfilerStart"
            | "cudaProfilerStop"
            | "cuProfilerStart"
            | "cuProfilerStop" => Ok(()),
            _ => Err(Stop::Unknown),
        }
    }

    fn set_context(&mut self, call: &Call, context: u64) {
        let contexts = &mut self.thread(call).contexts;
        contexts.pop();
        contexts.extend((context != 0).then_some(context));
    }

    /// Finds a function of the driver by name. One that the checker lacks matters only if it is called.
    fn entry_point(&mut self, name: u64, out: u64, status: u64) -> Result {
        let name = self.program.read_name(name)?;
        let address = match self.program.look_up(&format!("{name}_v2"))? {
            0 => self.program.look_up(&name)?,
            address => address,
        };
        self.offer(status, &u32::from(address == 0).to_ne_bytes())?;
        self.put_u64(out, address)
    }
}

fn exists(device: u64) -> Result {
    if device as u32 == 0 { Ok(()) } else { Err(Code::InvalidDevice.into()) }
}

fn properties(runtime: u64) -> Vec<u8> {
    let layout = usize::from(runtime >= 13);
    let mut bytes = vec![0; PROPERTIES_SIZE[layout]];
    let mut set =
        |offset: usize, value: &[u8]| bytes[offset..][..value.len()].copy_from_slice(value);
    set(0, NAME.as_bytes());
    set(TOTAL_MEMORY_OFFSET, &MEMORY.to_le_bytes());
    for (_, value, offsets) in ATTRIBUTES {
        if let Some(&offset) = offsets.get(layout) {
            set(offset, &value.to_le_bytes());
        }
    }
    bytes
}
