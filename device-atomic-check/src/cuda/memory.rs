//! Allocations: the device's own, and those that the host sees too.

use super::{Call, Code, Process, Result, Stop, card, copies};
use device_atomic_sim::{FaultKind, Report};
use std::collections::BTreeMap;

/// The alignment of a pitched allocation's rows.
const PITCH: u64 = 512;
const DEFAULT_POOL: u64 = 8;

#[derive(Default)]
pub struct Memory {
    /// The length of each of the device's own allocations.
    lengths: BTreeMap<u64, u64>,
    used: u64,
    /// Keyed by their address in the program.
    mirrors: BTreeMap<u64, Mirror>,
}

/// Memory that both sides use. The program's copy is the true one, except during a launch.
pub struct Mirror {
    /// Its address in kernels. Only a `__managed__` variable has another one there.
    pub device: u64,
    pub len: u64,
    origin: Origin,
    /// What the device's copy holds. It is empty before the first launch.
    copy: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Pinned,
    Managed,
    Registered,
    Variable,
}

impl Memory {
    /// The mirror that holds the program's `address`, and the offset in it.
    pub fn mirror(&self, address: u64) -> Option<(&Mirror, u64)> {
        let (start, mirror) = self.mirrors.range(..=address).next_back()?;
        (address - start < mirror.len).then_some((mirror, address - start))
    }
}

impl Process<'_> {
    pub(super) fn memory_call(&mut self, name: &str, call: &Call) -> Result {
        let [a, b, c, d, ..] = call.arguments;
        match name {
            "cudaMalloc"
            | "cudaMallocAsync"
            | "cudaMallocFromPoolAsync"
            | "cuMemAlloc"
            | "cuMemAllocAsync"
            | "cuMemAllocFromPoolAsync" => self.allocate(a, b),
            "cudaMallocPitch" | "cuMemAllocPitch" => {
                let pitch = c.checked_next_multiple_of(PITCH).ok_or(Code::OutOfMemory)?;
                self.put_u64(b, pitch)?;
                self.allocate(a, pitch.saturating_mul(d))
            }
            "cudaMallocHost" | "cudaHostAlloc" | "cuMemAllocHost" | "cuMemHostAlloc" => {
                self.allocate_mirror(a, b, Origin::Pinned)
            }
            "cudaMallocManaged" | "cuMemAllocManaged" => {
                self.allocate_mirror(a, b, Origin::Managed)
            }
            "cudaHostRegister" | "cuMemHostRegister" if a == 0 || b == 0 => {
                Err(Code::InvalidValue.into())
            }
            "cudaHostRegister" | "cuMemHostRegister" => {
                self.share(a, b, Origin::Registered).ok_or(Code::AlreadyRegistered.into())
            }

            "cudaFree" | "cudaFreeAsync" | "cuMemFree" | "cuMemFreeAsync" => match self.origin(a) {
                _ if a == 0 => Ok(()),
                None | Some(Origin::Managed) => self.free(a),
                Some(_) => Err(wrong_free(name, a)),
            },
            "cudaFreeHost" | "cuMemFreeHost" => match self.origin(a) {
                _ if a == 0 => Ok(()),
                Some(Origin::Pinned) => self.free(a),
                _ => Err(wrong_free(name, a)),
            },
            "cudaHostUnregister" | "cuMemHostUnregister" => match self.origin(a) {
                Some(Origin::Registered) => self.free(a),
                _ => Err(Code::NotRegistered.into()),
            },

            "cudaHostGetDevicePointer" | "cuMemHostGetDevicePointer" => {
                self.memory.mirror(b).ok_or(Code::InvalidValue)?;
                self.put_u64(a, b)
            }
            "cudaPointerGetAttributes" => {
                // Its `type` and `device` share the first word.
                let words = match self.memory.mirror(b).map(|(mirror, _)| mirror.origin) {
                    Some(Origin::Pinned | Origin::Registered) => [1, b, b],
                    Some(Origin::Managed | Origin::Variable) => [3, b, b],
                    None if self.device.allocation_of(b).is_some() => [2, b, 0],
                    None => [u64::from(-2_i32 as u32) << 32, 0, b],
                };
                self.put(a, words.map(u64::to_le_bytes).as_flattened())
            }
            "cuMemGetAddressRange" => {
                let range = self.device.allocation_of(c).ok_or(Code::NotFound)?;
                self.offer(a, &range.start.to_ne_bytes())?;
                self.offer(b, &(range.end - range.start).to_ne_bytes())
            }
            "cudaMemGetInfo" | "cuMemGetInfo" => {
                self.offer(a, &(card::MEMORY - self.memory.used).to_ne_bytes())?;
                self.offer(b, &card::MEMORY.to_ne_bytes())
            }

            // Pools and hints only tune a real card.
            "cudaDeviceGetDefaultMemPool"
            | "cudaDeviceGetMemPool"
            | "cudaMemPoolCreate"
            | "cuDeviceGetDefaultMemPool"
            | "cuDeviceGetMemPool"
            | "cuMemPoolCreate" => self.put_u64(a, DEFAULT_POOL),
            "cudaMemPoolSetAttribute"
            | "cudaMemPoolTrimTo"
            | "cudaMemPoolDestroy"
            | "cudaDeviceSetMemPool"
            | "cudaMemAdvise"
            | "cudaMemPrefetchAsync"
            | "cuMemPoolSetAttribute"
            | "cuMemPoolTrimTo"
            | "cuMemPoolDestroy"
            | "cuDeviceSetMemPool"
            | "cuMemAdvise"
            | "cuMemPrefetchAsync" => Ok(()),
            _ => Err(Stop::Unknown),
        }
    }

    fn allocate(&mut self, out: u64, len: u64) -> Result {
        if len == 0 {
            return self.put_u64(out, 0);
        }
        let fits = len <= card::MEMORY - self.memory.used;
        let address = fits.then(|| self.device.allocate(len as usize)).flatten();
        let address = address.ok_or(Code::OutOfMemory)?;
        self.memory.lengths.insert(address, len);
        self.memory.used += len;
        self.put_u64(out, address)
    }

    fn allocate_mirror(&mut self, out: u64, len: u64, origin: Origin) -> Result {
        if len == 0 {
            return self.put_u64(out, 0);
        }
        if len > card::MEMORY {
            return Err(Code::OutOfMemory.into());
        }
        let address = self.program.allocate(len)?.ok_or(Code::OutOfMemory)?;
        self.share(address, len, origin).ok_or(Code::OutOfMemory)?;
        self.put_u64(out, address)
    }

    fn share(&mut self, address: u64, len: u64, origin: Origin) -> Option<()> {
        self.device.allocate_at(address, len as usize).then(|| {
            let mirror = Mirror { device: address, len, origin, copy: Vec::new() };
            self.memory.mirrors.insert(address, mirror);
        })
    }

    /// Gives the program a copy of a `__managed__` variable, and returns its address there.
    pub(super) fn share_variable(&mut self, device: u64, len: u64) -> Result<u64> {
        let address = self.program.allocate(len)?.ok_or(Code::OutOfMemory)?;
        let copy = self.device.read(device, len as usize)?;
        self.program.write(address, &copy)?;
        self.memory.mirrors.insert(address, Mirror { device, len, origin: Origin::Variable, copy });
        Ok(address)
    }

    fn origin(&self, address: u64) -> Option<Origin> {
        self.memory.mirrors.get(&address).map(|mirror| mirror.origin)
    }

    fn free(&mut self, address: u64) -> Result {
        self.device.free(address)?;
        self.memory.used -= self.memory.lengths.remove(&address).unwrap_or(0);
        match self.memory.mirrors.remove(&address) {
            Some(Mirror { origin: Origin::Pinned | Origin::Managed, len, .. }) => {
                Ok(self.program.release(address, len)?)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn free_all(&mut self) -> Result {
        let mirrors = self.memory.mirrors.iter().filter(|(_, it)| it.origin != Origin::Variable);
        let addresses = mirrors.map(|(address, _)| address).chain(self.memory.lengths.keys());
        addresses
            .copied()
            .collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|address| self.free(address))
    }

    /// Shows the device what the host has written, before a launch.
    pub(super) fn copy_mirrors_in(&mut self) -> Result {
        for (&address, mirror) in &mut self.memory.mirrors {
            let bytes = self.program.read(address, mirror.len)?;
            if bytes != mirror.copy {
                self.device.write(mirror.device, &bytes)?;
                mirror.copy = bytes;
            }
        }
        Ok(())
    }

    /// Shows the host what a launch has written. Bytes that it left alone are not touched, as
    /// another thread of the host may be using them.
    pub(super) fn copy_mirrors_out(&mut self) -> Result {
        for (&address, mirror) in &mut self.memory.mirrors {
            let bytes = copies::read(
                &mut self.device,
                mirror.device,
                mirror.len,
                self.options,
                &mut self.tally,
            )?;
            if bytes != mirror.copy {
                self.program.write_changes(address, &mirror.copy, &bytes)?;
                mirror.copy = bytes;
            }
        }
        Ok(())
    }
}

fn wrong_free(name: &str, address: u64) -> Stop {
    let title = format!("`{name}` cannot free the memory at {address:#x}");
    let help = "free pinned memory with `cudaFreeHost`, and device or managed memory with \
                `cudaFree`, once each";
    Report::new(FaultKind::InvalidAccess, title).help(help).into()
}
