//! Copying and filling memory.

use super::{Call, Code, Process, Result, Stop};
use crate::options::Options;
use crate::tally::Tally;
use device_atomic_sim::ptx::Device;

/// The most that is held here at once, when the host's memory is filled.
const PIECE: u64 = 1 << 20;

/// Whether a call says that its target and its source are the device's.
type Direction = [bool; 2];
const TO_DEVICE: Direction = [true, false];
const FROM_DEVICE: Direction = [false, true];
const ON_DEVICE: Direction = [true, true];
const UNSTATED: Direction = [false, false];

impl Process<'_> {
    pub(super) fn copy_call(&mut self, name: &str, call: &Call) -> Result {
        let [a, b, c, d, e, f, g, ..] = call.arguments;
        let result = match name.strip_suffix("Async").unwrap_or(name) {
            "cudaMemcpy" => self.copy(a, b, c, direction(d)?),
            "cuMemcpy" => self.copy(a, b, c, UNSTATED),
            "cuMemcpyHtoD" => self.copy(a, b, c, TO_DEVICE),
            "cuMemcpyDtoH" => self.copy(a, b, c, FROM_DEVICE),
            "cuMemcpyDtoD" => self.copy(a, b, c, ON_DEVICE),
            "cudaMemcpyPeer" | "cuMemcpyPeer" => self.copy(a, c, e, ON_DEVICE),
            "cudaMemcpyToSymbol" => {
                let to = self.symbol(a)?.start.wrapping_add(d);
                self.copy(to, b, c, [true, direction(e)?[1]])
            }
            "cudaMemcpyFromSymbol" => {
                let from = self.symbol(b)?.start.wrapping_add(d);
                self.copy(a, from, c, [direction(e)?[0], true])
            }
            "cudaMemcpy2D" if e > b || e > d => Err(Code::InvalidPitch.into()),
            "cudaMemcpy2D" => (0..if e == 0 { 0 } else { f })
                .try_for_each(|y| self.copy(row(a, b, y), row(c, d, y), e, direction(g)?)),

            "cudaMemset" | "cuMemsetD8" => self.fill(a, &[b as u8], c),
            "cuMemsetD16" => self.fill(a, &(b as u16).to_ne_bytes(), c),
            "cuMemsetD32" => self.fill(a, &(b as u32).to_ne_bytes(), c),
            "cudaMemset2D" | "cuMemsetD2D8" if d > b => Err(Code::InvalidValue.into()),
            "cudaMemset2D" | "cuMemsetD2D8" => (0..if d == 0 { 0 } else { e })
                .try_for_each(|y| self.fill(row(a, b, y), &[c as u8], d)),
            _ => Err(Stop::Unknown),
        };
        result.map_err(|stop| match stop {
            Stop::Report(report) => report.note(format!("the program called `{name}`")).into(),
            stop => stop,
        })
    }

    /// The address on the device of `len` bytes, or `None` if their true copy is the program's.
    /// As on a card, an address that is known to be the device's outweighs what the call states.
    fn on_device(&self, address: u64, len: u64, is_stated: bool) -> Option<u64> {
        match self.memory.mirror(address) {
            // The device reports an overrun of memory that it shares.
            Some((mirror, offset)) => (len > mirror.len - offset).then(|| mirror.device + offset),
            None => (is_stated || self.device.allocation_of(address).is_some()).then_some(address),
        }
    }

    fn copy(&mut self, to: u64, from: u64, len: u64, stated: Direction) -> Result {
        if len == 0 {
            return Ok(());
        }
        match (self.on_device(to, len, stated[0]), self.on_device(from, len, stated[1])) {
            (Some(to), Some(from)) => self.device.copy(to, from, len as usize)?,
            (Some(to), None) => {
                // A length that is too great is reported before the program can crash on it.
                self.device.fill(to, 0, len as usize)?;
                self.device.write(to, &self.program.read(from, len)?)?;
            }
            (None, Some(from)) => {
                let bytes = read(&mut self.device, from, len, self.options, &mut self.tally)?;
                self.program.write(to, &bytes)?;
            }
            (None, None) => {
                let bytes = self.program.read(from, len)?;
                self.program.write(to, &bytes)?;
            }
        }
        Ok(())
    }

    fn fill(&mut self, address: u64, value: &[u8], count: u64) -> Result {
        let len = count.saturating_mul(value.len() as u64);
        let on_device = self.on_device(address, len, true);
        if let Some(address) = on_device.filter(|_| len != 0) {
            self.device.fill(address, value[0], len as usize)?;
            if value.iter().all(|&byte| byte == value[0]) {
                return Ok(());
            }
        }
        let piece = value.repeat(len.min(PIECE) as usize / value.len());
        for start in (0..len).step_by(PIECE as usize) {
            let piece = &piece[..(len - start).min(PIECE) as usize];
            match on_device {
                Some(address) => self.device.write(address + start, piece)?,
                None => self.program.write(address + start, piece)?,
            }
        }
        Ok(())
    }
}

/// Reads the device's memory for the host. The device reports each unwritten source of it once.
pub fn read(
    device: &mut Device,
    address: u64,
    len: u64,
    options: &Options,
    tally: &mut Tally,
) -> Result<Vec<u8>> {
    loop {
        match device.read(address, len as usize) {
            Err(report) if tally.suppress(options, &report) => {}
            result => return Ok(result?),
        }
    }
}

/// Reads a `cudaMemcpyKind`.
fn direction(kind: u64) -> Result<Direction> {
    let kinds = [UNSTATED, TO_DEVICE, FROM_DEVICE, ON_DEVICE, UNSTATED];
    Ok(*kinds.get(kind as u32 as usize).ok_or(Code::InvalidDirection)?)
}

fn row(start: u64, pitch: u64, y: u64) -> u64 {
    start.wrapping_add(pitch.wrapping_mul(y))
}
