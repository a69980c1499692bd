//! Running a launch as PTX too, on copies of its buffers.

use super::memory::LentBuffer;
use core::ops::Range;
use core::{ptr, slice};
use device_atomic_sim::ptx::{self, Instance, Module, Outcome};
use device_atomic_sim::schedule::Scheduler;
use device_atomic_sim::{FaultKind, Report, Settings, Shape};
use std::boxed::Box;
use std::format;
use std::sync::Arc;
use std::vec::Vec;

/// A kernel's compiled form, with its arguments.
pub struct Compiled<'a> {
    pub module: &'a Arc<Module>,
    pub symbol: &'a str,
    /// The address of the value of each of the entry point's parameters.
    pub arguments: &'a [*const u8],
}

/// The simulated card of one schedule.
#[derive(Default)]
pub struct Card {
    device: ptx::Device,
    instances: Vec<(Arc<Module>, Instance)>,
}

/// Some bytes of the host's, and the address of their copy on the card.
struct Mirror {
    name: &'static str,
    start: *mut u8,
    len: usize,
    address: u64,
}

impl Mirror {
    fn range(&self) -> Range<usize> {
        self.start.addr()..self.start.addr() + self.len
    }
}

/// What a compiled kernel left in its buffers.
pub struct Results(Vec<(*mut u8, Vec<u8>)>);

impl Results {
    /// Puts them in the host's buffers.
    ///
    /// # Safety
    ///
    /// The launch must still have its buffers.
    pub unsafe fn keep(self) {
        for (start, bytes) in self.0 {
            // SAFETY: the bytes are in a buffer. One that differs was lent to be written.
            unsafe {
                if slice::from_raw_parts(start, bytes.len()) != bytes {
                    ptr::copy_nonoverlapping(bytes.as_ptr(), start, bytes.len());
                }
            }
        }
    }
}

impl Card {
    /// # Safety
    ///
    /// `kernel.arguments` must lead to values of its parameters' types, and `buffers` must be those of
    /// an executor, which are padded to whole words.
    pub unsafe fn launch(
        &mut self,
        kernel: &Compiled<'_>,
        buffers: &[LentBuffer],
        (shape, settings): (Shape, &Settings),
        scheduler: &dyn Fn() -> Box<dyn Scheduler>,
    ) -> Result<(Outcome, Results), Report> {
        let entry = self.instance(kernel.module)?.kernel(kernel.symbol);
        let entry = entry.filter(|entry| entry.parameters().len() == kernel.arguments.len());
        let entry = entry
            .ok_or_else(|| Report::new(FaultKind::Refused, "the PTX does not have the kernel"))?;
        let mut mirrors = mirrors(buffers);
        for Mirror { name, start, len, address } in &mut mirrors {
            let no_room = || {
                Report::new(FaultKind::Refused, format!("the simulator has no room for `{name}`"))
            };
            *address = self.device.allocate(*len).ok_or_else(no_room)?;
            self.device.name(*address, &format!("`{name}`"));
            // SAFETY: the caller's promise.
            self.device.write(*address, unsafe { slice::from_raw_parts(*start, *len) })?;
        }

        let mut arguments = Vec::new();
        for (bytes, &value) in entry.parameters().iter().zip(kernel.arguments) {
            arguments.resize(bytes.start, 0);
            // SAFETY: the caller's promise. The type has the same size on both sides.
            arguments.extend(
                (0..bytes.len())
                    .map(|at| unsafe { super::memory::first_bytes(value.add(at), 1) as u8 }),
            );
        }
        // An address has no mark of its own, but no other argument can equal the start of a buffer.
        for word in arguments.chunks_exact_mut(8) {
            let host =
                usize::from_le_bytes(word.try_into().expect("the simulator's hosts have 64 bits"));
            let is_buffer = buffers.iter().any(|buffer| buffer.start.addr() == host);
            if let Some(mirror) = mirrors.iter().find(|it| is_buffer && it.range().contains(&host))
            {
                word.copy_from_slice(
                    &(mirror.address + (host - mirror.start.addr()) as u64).to_le_bytes(),
                );
            }
        }

        let (kernel, arguments, tolerates) = (&entry, &*arguments, &|_: &Report| false);
        let launch =
            ptx::Launch { kernel, shape, arguments, settings, scheduler, tolerates, probe: None };
        let (mut outcome, mut results) = (self.device.launch(launch), Vec::new());
        for Mirror { start, len, address, .. } in mirrors {
            match self.device.read(address, len) {
                Ok(bytes) => results.push((start, bytes)),
                Err(report) => outcome.result = outcome.result.and(Err(report)),
            }
            self.device.free(address)?;
        }
        Ok((outcome, Results(results)))
    }

    fn instance(&mut self, module: &Arc<Module>) -> Result<Instance, Report> {
        if let Some((_, instance)) = self.instances.iter().find(|(it, _)| Arc::ptr_eq(it, module)) {
            return Ok(instance.clone());
        }
        let instance = self.device.load(module)?;
        self.instances.push((module.clone(), instance.clone()));
        Ok(instance)
    }
}

/// The bytes that a launch may access. Buffers that overlap share one mirror.
fn mirrors(buffers: &[LentBuffer]) -> Vec<Mirror> {
    let mut all =
        Vec::from_iter(buffers.iter().filter(|it| it.len * it.element > 0).map(|buffer| {
            let word = if buffer.has_atomics { 4 } else { 1 };
            let before = buffer.start.addr() % word;
            let len = (before + buffer.len * buffer.element).next_multiple_of(word);
            Mirror { name: buffer.name, start: buffer.start.wrapping_sub(before), len, address: 0 }
        }));
    all.sort_by_key(|mirror| mirror.start);
    all.dedup_by(|next, kept| {
        let overlaps = kept.range().contains(&next.start.addr());
        if overlaps {
            kept.len = kept.len.max(next.range().end - kept.start.addr());
        }
        overlaps
    });
    all
}
