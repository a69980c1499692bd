//! The functions that CUDA's driver gives a kernel: `printf`, `assert`, `malloc` and `free`.

use super::judge::Use;
use super::{Run, printf};
use crate::grid::Slot;
use crate::ptx::code::Call;
use crate::{FaultKind, Report, Site};

/// The longest string that is read.
const MAX_STRING: u64 = 1 << 16;

/// The most bytes that a launch prints. A GPU's buffer for them is full long before that.
const MAX_OUTPUT: usize = 1 << 26;

/// Reads the arguments of a `printf`.
pub struct Arguments<'r, 'a, 'p> {
    run: &'r mut Run<'a, 'p>,
    slot: Slot,
    site: Site,
    next: u64,
}

impl Arguments<'_, '_, '_> {
    /// The next argument, which has `size` bytes.
    pub fn take(&mut self, size: usize) -> Result<u64, Report> {
        let address = self.next.wrapping_add(self.next.wrapping_neg() % size as u64);
        self.next = address.wrapping_add(size as u64);
        self.run.read_result(self.slot, self.site, address, size)
    }

    pub fn string(&mut self) -> Result<Vec<u8>, Report> {
        match self.take(8)? {
            0 => Ok(b"(null)".into()),
            address => self.run.read_string(self.slot, self.site, address),
        }
    }
}

impl Run<'_, '_> {
    /// Calls a function that the module declares and does not define.
    pub(super) fn call_library(
        &mut self,
        slot: Slot,
        site: Site,
        name: &str,
        call: &Call,
    ) -> Result<(), Report> {
        let thread = &self.threads[slot];
        let in_stack = |bytes| {
            Some((thread.in_stack(bytes), bytes.len().min(8)))
                .filter(|(at, len)| at + len <= thread.stack.bytes.len())
        };
        let arguments = call.arguments.iter().filter_map(in_stack);
        let arguments: Vec<_> =
            arguments.map(|(at, len)| thread.stack.load(at, len) as u64).collect();
        let target = call.results.first().and_then(in_stack);
        let result = match (name, &arguments[..]) {
            ("vprintf", &[format, next]) => {
                let format = self.read_string(slot, site, format)?;
                let (text, count) =
                    printf::format(&format, &mut Arguments { run: self, slot, site, next })?;
                if self.output.len() < MAX_OUTPUT {
                    self.output.extend(text);
                }
                count
            }
            ("__assertfail", &[message, ..]) => {
                let message = self.read_string(slot, site, message)?;
                return Err(self.panic(
                    slot,
                    site,
                    &format!("assertion failed: {}", String::from_utf8_lossy(&message)),
                ));
            }
            ("malloc", &[bytes]) => {
                usize::try_from(bytes).ok().and_then(|it| self.device.allocate(it)).unwrap_or(0)
            }
            ("free", [0]) => 0,
            ("free", &[address]) => {
                let place = || self.grid.scene().place(site);
                let index = self
                    .device
                    .find_start(address)
                    .map_err(|report| report.at(place(), "it is freed here"))?;
                self.freed.push((address, self.device.global.free(index)));
                0
            }
            _ => {
                let title =
                    format!("cannot check a call of `{name}`, which the module does not define");
                return Err(self
                    .fault(slot, site, FaultKind::Refused, &title)
                    .help("compile the kernel and all that it calls as one unit, and launch nothing from it"));
            }
        };
        if let Some((at, len)) = target {
            self.threads[slot].stack.replace(at, len, result.into());
        }
        Ok(())
    }

    fn read_result(
        &mut self,
        slot: Slot,
        site: Site,
        address: u64,
        size: usize,
    ) -> Result<u64, Report> {
        let value = self.load_generic(slot, site, address, size)?;
        if let Some(taint) = value.taint {
            self.judge_use(slot, site, &taint.origin, Use::Result)?;
        }
        Ok(value.bits as u64)
    }

    fn read_string(&mut self, slot: Slot, site: Site, start: u64) -> Result<Vec<u8>, Report> {
        let bytes = (0..MAX_STRING)
            .map(|at| self.read_result(slot, site, start.wrapping_add(at), 1).map(|it| it as u8));
        bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
    }
}
