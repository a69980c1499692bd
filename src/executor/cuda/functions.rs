//! Loading each module and each kernel once.

use super::{Card, panic};
use crate::executor::entry::{self, Entry};
use crate::executor::launch::Kernel;
use crate::executor::shape::{Capacity, Preferred};
use crate::executor::{Error, ErrorKind};
use crate::launch::Limits;
use core::ffi::{CStr, c_void};
use core::{ptr, slice};
use cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUjit_option, CUresult};
use cudarc::driver::{DriverError, result};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::{MutexGuard, PoisonError};

/// All that a card has loaded. Kernels are keyed by the address of their static `Kernel`.
#[derive(Default)]
pub struct Functions {
    /// Keyed by the PTX's text, as each kernel may have its own copy of that.
    modules: BTreeMap<&'static str, Module>,
    kernels: BTreeMap<usize, Function>,
    /// The blocks that fill the card, for a kernel and an amount of dynamic shared memory.
    filling: BTreeMap<(usize, usize), Preferred>,
    /// The same for a kernel, a size of block and an amount of memory.
    resident: BTreeMap<(usize, u32, usize), u32>,
}

// SAFETY: the driver's handles work on any thread.
unsafe impl Send for Functions {}

struct Module(sys::CUmodule);

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the card has waited for its kernels, and has made its context current.
        let _ = unsafe { result::module::unload(self.0) };
    }
}

/// A loaded kernel. It is valid for as long as its card.
#[derive(Clone, Copy)]
pub struct Function {
    pub handle: sys::CUfunction,
    pub capacity: Capacity,
}

impl Card {
    pub(super) fn function(&self, kernel: &'static Kernel) -> Result<Function, Error> {
        let (key, mut functions) = (ptr::from_ref(kernel).addr(), self.functions());
        if let Some(&function) = functions.kernels.get(&key) {
            return Ok(function);
        }
        let text = (kernel.ptx_for)(self.sm).map_err(|why| {
            let card = std::format!("no code for {} (sm_{})", self.name, self.sm);
            Error::new(ErrorKind::NoCode, format_args!("{card}: {why}"))
        })?;
        let entry = entry::find(text, &kernel.declaration)?;
        if !functions.modules.contains_key(text) {
            let module = self.load_module(text)?;
            functions.modules.insert(text, module);
        }
        let symbol = c_string(entry.symbol)?;
        let function = self.call(|_| self.prepare(&functions.modules[text], symbol, &entry))?;
        functions.kernels.insert(key, function);
        Ok(function)
    }

    /// The blocks of `function` that fill the card once, if each has `shared_bytes`.
    pub(super) fn filling(
        &self,
        function: Function,
        shared_bytes: usize,
    ) -> Result<Preferred, Error> {
        if let Some(block) = function.capacity.bounds.required_block() {
            let threads = block.iter().product();
            return Ok(Preferred {
                blocks: self.resident(function, threads, shared_bytes)?.max(1),
                threads,
            });
        }
        let (key, mut functions) = ((function.handle.addr(), shared_bytes), self.functions());
        if let Some(&filling) = functions.filling.get(&key) {
            return Ok(filling);
        }
        let (Function { handle, capacity }, mut blocks, mut threads) = (function, 0, 0);
        let most = capacity.limits.threads as i32;
        // SAFETY: the function is loaded.
        self.call(|_| unsafe {
            sys::cuOccupancyMaxPotentialBlockSize(
                &mut blocks,
                &mut threads,
                handle,
                None,
                shared_bytes,
                most,
            )
            .result()
        })?;
        let filling = Preferred { blocks: blocks.max(1) as u32, threads: threads.max(1) as u32 };
        functions.filling.insert(key, filling);
        Ok(filling)
    }

    /// How many blocks of `function` can run at once, if each has `threads` and `shared_bytes`.
    pub(super) fn resident(
        &self,
        function: Function,
        threads: u32,
        shared_bytes: usize,
    ) -> Result<u32, Error> {
        let (key, mut functions) =
            ((function.handle.addr(), threads, shared_bytes), self.functions());
        if let Some(&blocks) = functions.resident.get(&key) {
            return Ok(blocks);
        }
        // SAFETY: the function is loaded.
        let each = self.call(|_| unsafe {
            result::occupancy::max_active_block_per_multiprocessor(
                function.handle,
                threads as i32,
                shared_bytes,
            )
        })?;
        Ok(*functions.resident.entry(key).or_insert(each as u32 * self.multiprocessors))
    }

    fn functions(&self) -> MutexGuard<'_, Functions> {
        self.functions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Compiles `text` for the card, and tells the module's panic handler where the record is.
    fn load_module(&self, text: &str) -> Result<Module, Error> {
        let text = c_string(&entry::with_bounds(text))?;
        let (mut module, mut log) = (ptr::null_mut(), [0_u8; 4096]);
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values: [*mut c_void; 2] =
            [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len())];
        // SAFETY: the text ends in a zero, and the log has the size that is given.
        let loaded = self.call(|_| unsafe {
            sys::cuModuleLoadDataEx(
                &mut module,
                text.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
            .result()
        });
        loaded.map_err(|error| match CStr::from_bytes_until_nul(&log) {
            Ok(log) if !log.is_empty() => error.note(log.to_string_lossy().trim_end()),
            _ => error,
        })?;
        let module = Module(module);

        // SAFETY: the variable holds an address, and no kernel of the module has run yet. The card
        // outlives the copy.
        self.call(|stream| unsafe {
            match result::module::get_global(module.0, panic::VARIABLE.into()) {
                Ok((variable, _)) => result::memcpy_htod_async(
                    variable,
                    slice::from_ref(&self.panic.address),
                    stream,
                ),
                // The program has a panic handler of its own.
                Err(DriverError(CUresult::CUDA_ERROR_NOT_FOUND)) => Ok(()),
                Err(error) => Err(error),
            }
        })?;
        Ok(module)
    }

    /// Finds an entry point, and lets it have all the shared memory that the card can give a block.
    fn prepare(
        &self,
        module: &Module,
        symbol: CString,
        entry: &Entry<'_>,
    ) -> Result<Function, DriverError> {
        // SAFETY: the module is loaded.
        unsafe {
            let handle = result::module::get_function(module.0, symbol)?;
            let attribute = |attribute| result::function::get_function_attribute(handle, attribute);
            let threads = attribute(Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as u32;
            let dynamic = self.shared_bytes as i32
                - attribute(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            let most = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            if dynamic > attribute(most)? {
                result::function::set_function_attribute(handle, most, dynamic)?;
            }
            let limits = Limits::new(Limits::CUDA.grid, Limits::CUDA.block, threads);
            let capacity =
                Capacity { limits, bounds: entry.bounds, shared_bytes: dynamic as usize };
            Ok(Function { handle, capacity })
        }
    }
}

fn c_string(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|_| Error::new(ErrorKind::NoCode, "the PTX holds a zero byte"))
}
