//! The report of a trap, which is how a Rust kernel ends after a panic.

use super::Run;
use crate::grid::Slot;
use crate::ptx::symbol::source_name;
use crate::{Clues, FaultKind, Report, Site};

/// The functions through which core and a scatter panic at an index.
const INDEX_PANICS: [&str; 3] = ["panic_bounds_check", "slice_index_fail", "out_of_bounds"];

/// The variable that points to the record in which the panic handler of device-atomic-build writes. An
/// executor sets it.
const RECORD: &str = "device_atomic_panic_record_1";

/// Where the record has the message's length, which its bytes follow.
const MESSAGE: u64 = 1064;

impl Run<'_, '_> {
    pub(super) fn trap(&mut self, slot: Slot, site: Site) -> Report {
        let offsets = self.sites.offsets(site).into_iter();
        let mut functions = offsets.filter_map(|offset| self.module.function_at(offset));
        let is_index = functions.any(|(symbol, _)| INDEX_PANICS.contains(&&*source_name(symbol)));
        let title = match self.panic_message() {
            Some(message) => format!("the kernel panics: {}", message.escape_debug()),
            None if is_index => "the kernel panics: index out of bounds".into(),
            None => "the kernel traps, as it does when it panics".into(),
        };
        let clues = Clues::of_thread(&self.grid, slot);
        // A bad index is seldom a matter of ordering, and any kernel with Relaxed loads has some stale ones.
        let clues = if is_index { clues.only_with_advice() } else { clues };
        clues.explain(self.fault(slot, site, FaultKind::Panic, &title))
    }

    /// The handler records only a message that needs no formatting.
    fn panic_message(&mut self) -> Option<String> {
        let variable = self.kernel.instance.variable(RECORD)?.start;
        let mut read = |address, len| self.device.read(address, len).ok();
        let message =
            u64::from_le_bytes(read(variable, 8)?.try_into().ok()?).checked_add(MESSAGE)?;
        let len = u32::from_le_bytes(read(message, 4)?.try_into().ok()?);
        let bytes = read(message + 4, len as usize).filter(|bytes| !bytes.is_empty())?;
        Some(String::from_utf8_lossy(&bytes).into())
    }
}
