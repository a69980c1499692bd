//! A simulated GPU as a host program sees it: memory, modules and launches.

use super::memory::{Allocation, FUNCTIONS, Global, MAX_ALLOCATED, Region, address};
use super::read::{Function, Module, Symbol};
use super::symbol::source_name;
use super::{Probe, run};
use crate::schedule::Scheduler;
use crate::{Clues, FaultKind, Report, Settings, Shape};
use core::ops::Range;
use std::sync::Arc;

/// A GPU with its global memory.
#[derive(Default)]
pub struct Device {
    pub(super) global: Global,
    pub(super) launches: u64,
    /// The time in nanoseconds. It passes only when a kernel reads it or sleeps.
    pub(super) clock: u64,
}

/// A module whose variables have been made on a device.
#[derive(Clone)]
pub struct Instance {
    pub(super) module: Arc<Module>,
    pub(super) base: u64,
}

/// An entry point of an [`Instance`].
#[derive(Clone)]
pub struct Kernel {
    pub(super) instance: Instance,
    pub(super) index: usize,
}

/// A kernel to run, and how.
pub struct Launch<'a> {
    /// It must have been loaded on the same device.
    pub kernel: &'a Kernel,
    /// Its blocks and threads.
    pub shape: Shape,
    /// The bytes of all its parameters, laid out as [`Kernel::parameters`] says.
    pub arguments: &'a [u8],
    /// The limits of the check.
    pub settings: &'a Settings,
    /// Makes the scheduler. A launch may run twice, and both must make the same choices.
    pub scheduler: &'a dyn Fn() -> Box<dyn Scheduler>,
    /// Whether to go on after this race or misuse of memory.
    pub tolerates: &'a dyn Fn(&Report) -> bool,
    /// For tests of compiled code.
    pub probe: Option<Probe<'a>>,
}

/// How a launch went.
pub struct Outcome {
    /// The first fault.
    pub result: Result<(), Report>,
    /// The idioms that break the model's rules and do no harm, once for each place.
    pub warnings: Vec<Report>,
    /// What it printed.
    pub output: Vec<u8>,
    /// Its accesses, fences, collectives and ends of threads.
    pub steps: u64,
    /// The instructions that its threads ran.
    pub instructions: u64,
    /// Whether a limit of the model may have hidden a fault.
    pub is_limited: bool,
    /// What may explain a wrong result.
    pub clues: Clues,
}

impl Device {
    /// A device with no allocations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the variables of `module`.
    ///
    /// # Errors
    ///
    /// If they do not fit, or one starts with the address of something that the module lacks.
    pub fn load(&mut self, module: &Arc<Module>) -> Result<Instance, Report> {
        let refuse =
            |why: String| Report::new(FaultKind::Refused, format!("cannot load a module: {why}"));
        let bytes = module.variables.iter().fold(0_usize, |sum, it| sum.saturating_add(it.size));
        let base = self.global.reserve(module.extent, bytes).ok_or_else(|| {
            refuse(format!("its variables take {bytes} bytes, and the device has {MAX_ALLOCATED}"))
        })?;
        for variable in &module.variables {
            let mut bytes = vec![0; variable.size];
            bytes[..variable.initializer.bytes.len()].copy_from_slice(&variable.initializer.bytes);
            for relocation in &variable.initializer.addresses {
                let address = match module.symbols.get(&relocation.symbol) {
                    Some(&Symbol::Function(index)) => FUNCTIONS + index as u64,
                    Some(&Symbol::Variable(index)) => base + module.variables[index].offset,
                    Some(&Symbol::Shared(index)) => {
                        address::SHARED + u64::from(module.shared.variables[index].address)
                    }
                    None => {
                        return Err(refuse(format!("it does not define `{}`", relocation.symbol)));
                    }
                };
                let value = u128::from(address.wrapping_add(relocation.addend) >> relocation.shift);
                bytes[relocation.bytes.clone()]
                    .copy_from_slice(&value.to_le_bytes()[..relocation.bytes.len()]);
            }
            let name = Some(format!("`{}`", source_name(&variable.name)).into());
            let allocation = Allocation::new(base + variable.offset, Region::new(bytes));
            self.global.insert(Allocation {
                name,
                is_constant: variable.is_constant,
                ..allocation
            });
        }
        Ok(Instance { module: module.clone(), base })
    }

    /// The address of this many bytes that are not written, or `None` if there is no room.
    pub fn allocate(&mut self, bytes: usize) -> Option<u64> {
        let start = self.global.reserve(bytes as u64, bytes)?;
        self.global.insert(Allocation::new(start, Region::unwritten(bytes))).then_some(start)
    }

    /// Makes zeroed memory at an `address` of the host's own. The caller copies it in and out. Returns
    /// whether there was room.
    pub fn allocate_at(&mut self, address: u64, bytes: usize) -> bool {
        let end = address.saturating_add(bytes as u64);
        let is_clear = (end <= FUNCTIONS || address >= address::GLOBAL.end) && end < 1 << 60;
        let allocation = || Allocation::new(address, Region::new(vec![0; bytes]));
        is_clear
            && self.global.has_room(bytes)
            && self.global.insert(Allocation { is_mapped: true, ..allocation() })
    }

    /// Gives the allocation that holds `address` the `name` that reports call it by.
    pub fn name(&mut self, address: u64, name: &str) {
        if let Some(index) = self.global.before(address) {
            self.global.allocations[index].name = Some(name.into());
        }
    }

    /// # Errors
    ///
    /// If `address` is not the start of an allocation, or that has been freed.
    pub fn free(&mut self, address: u64) -> Result<(), Report> {
        self.find_start(address).map(|index| drop(self.global.free(index)))
    }

    /// The addresses of the allocation that holds `address`, unless that has been freed.
    pub fn allocation_of(&self, address: u64) -> Option<Range<u64>> {
        let allocation = &self.global.allocations[self.global.before(address)?];
        allocation
            .offset_of(address, 1)
            .map(|_| allocation.start..allocation.start + allocation.len as u64)
    }

    /// # Errors
    ///
    /// If the bytes are not all in one allocation.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Report> {
        self.change(address, bytes.len(), |target| target.copy_from_slice(bytes))
    }

    /// # Errors
    ///
    /// If the bytes are not all in one allocation.
    pub fn fill(&mut self, address: u64, byte: u8, len: usize) -> Result<(), Report> {
        self.change(address, len, |target| target.fill(byte))
    }

    /// Copies bytes, which stay unwritten if they were.
    ///
    /// # Errors
    ///
    /// If either range is not all in one allocation.
    pub fn copy(&mut self, to: u64, from: u64, len: usize) -> Result<(), Report> {
        if len > 0 {
            let ((source, start), (target, offset)) = (self.find(from, len)?, self.find(to, len)?);
            let part = self.global.allocations[source].region.extract(start..start + len);
            self.global.allocations[target].region.insert(offset, &part);
        }
        Ok(())
    }

    /// # Errors
    ///
    /// If the bytes are not all in one allocation, or a kernel made some from unwritten memory.
    pub fn read(&mut self, address: u64, len: usize) -> Result<Vec<u8>, Report> {
        if len == 0 {
            return Ok(Vec::new());
        }
        let (index, offset) = self.find(address, len)?;
        let allocation = &self.global.allocations[index];
        let Some((at, origin)) = allocation.region.undefined_result(offset..offset + len) else {
            return Ok(allocation.region.bytes[offset..offset + len].into());
        };
        // If the caller tolerates this, it can read again.
        origin.is_excused.set(true);
        let result = allocation.location(allocation.start + at as u64, 4.min(allocation.len));
        Err(origin
            .report()
            .note(format!("the host then reads a result that depends on it: {result}")))
    }

    /// Runs a kernel to its end, or to its first fault.
    pub fn launch(&mut self, launch: Launch<'_>) -> Outcome {
        self.launches += 1;
        run::launch(self, launch)
    }

    pub(super) fn find_start(&self, address: u64) -> Result<usize, Report> {
        let found =
            self.global.before(address).map(|index| (index, &self.global.allocations[index]));
        let title = match found.filter(|(_, allocation)| allocation.start == address) {
            Some((index, allocation)) if !allocation.is_freed => return Ok(index),
            Some(_) => "an allocation is freed twice",
            None => "a pointer that is freed is not the start of an allocation",
        };
        Err(Report::new(FaultKind::InvalidAccess, title)
            .note(format!("the address is {address:#x}")))
    }

    fn change(
        &mut self,
        address: u64,
        len: usize,
        change: impl FnOnce(&mut [u8]),
    ) -> Result<(), Report> {
        if len > 0 {
            let (index, offset) = self.find(address, len)?;
            let region = &mut self.global.allocations[index].region;
            change(&mut region.bytes[offset..offset + len]);
            region.define(offset..offset + len);
        }
        Ok(())
    }

    /// The index of the allocation that holds these bytes, and their offset.
    fn find(&self, address: u64, len: usize) -> Result<(usize, usize), Report> {
        let offset =
            |index: usize| Some((index, self.global.allocations[index].offset_of(address, len)?));
        self.global.before(address).and_then(offset).ok_or_else(|| {
            let report = |title| {
                Report::new(FaultKind::InvalidAccess, format!("the host copies or sets {title}"))
            };
            match self.global.nearest(address) {
                Some(allocation) if allocation.is_freed => report("memory that has been freed"),
                Some(allocation) => report("memory that is out of bounds").note(format!(
                    "it is {len} bytes at byte {} of an allocation of {}",
                    address.wrapping_sub(allocation.start) as i64,
                    allocation.len
                )),
                None => report("memory that is not the device's")
                    .note(format!("the address is {address:#x}")),
            }
        })
    }
}

impl Instance {
    /// The entry point with this symbol.
    pub fn kernel(&self, name: &str) -> Option<Kernel> {
        let &Symbol::Function(index) = self.module.symbols.get(name)? else { return None };
        let function = &self.module.functions[index];
        (function.is_entry && function.body.is_some())
            .then(|| Kernel { instance: self.clone(), index })
    }

    /// The addresses of the global or constant variable with this symbol.
    pub fn variable(&self, name: &str) -> Option<Range<u64>> {
        let &Symbol::Variable(index) = self.module.symbols.get(name)? else { return None };
        let variable = &self.module.variables[index];
        Some(self.base + variable.offset..self.base + variable.offset + variable.size as u64)
    }
}

impl Kernel {
    /// Its symbol.
    pub fn name(&self) -> &str {
        &self.function().name
    }

    /// Its name in the source, without any path or types.
    pub fn source_name(&self) -> String {
        source_name(self.name())
    }

    /// The bytes of each parameter among the launch's arguments.
    pub fn parameters(&self) -> &[Range<usize>] {
        &self.function().parameters
    }

    /// The bytes of the shared arrays that it declares.
    pub fn static_shared_bytes(&self) -> usize {
        self.instance.module.static_shared_bytes(self.index)
    }

    /// The most threads that one of its blocks may have.
    pub fn max_threads(&self) -> u32 {
        let Function { max_threads, required_block, .. } = *self.function();
        let required = required_block.map(|block| block.into_iter().fold(1, u32::saturating_mul));
        required.or(max_threads).unwrap_or(1024).min(1024)
    }

    /// The size of cluster that it was compiled for.
    pub fn required_cluster(&self) -> Option<[u32; 3]> {
        self.function().required_cluster
    }

    pub(super) fn function(&self) -> &Function {
        &self.instance.module.functions[self.index]
    }
}
