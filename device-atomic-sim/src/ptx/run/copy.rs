//! `cp.async`. A copy writes undefined bytes when it starts, and the real ones when it is waited for.
//! So a read in between, by any thread, is seen.

use super::Run;
use super::access::Value;
use super::judge::Use;
use super::resolve::Reach;
use crate::grid::Slot;
use crate::model::Kind;
use crate::ptx::code::{Register, Space};
use crate::ptx::memory::{Cause, Taint, all_bits};
use crate::{Report, Site};

#[derive(Clone, Copy)]
pub struct AsyncCopy {
    to: Reach,
    from: u64,
    /// How many bytes it reads. It writes zeros for the rest.
    read: usize,
    site: Site,
    /// How many groups had been committed before it.
    group: u32,
}

impl Run<'_, '_> {
    pub(super) fn start_copy(
        &mut self,
        slot: Slot,
        site: Site,
        sources: &[Register],
        size: usize,
    ) -> Result<(), Report> {
        let [to, from, read] =
            [0, 1, 2].map(|nth| self.decide(slot, sources[nth], site, Use::Address));
        let to = Reach { space: Space::Generic, address: to?, size, writes: true };
        let (spot, record) =
            (self.resolve(slot, site, to)?, self.record(slot, site, Kind::PlainWrite));
        let origin = self.origin(slot, Some(spot), &record, Cause::CopyInFlight);
        let taint = Some(Taint { bits: all_bits(size), origin, is_computed: false });
        // The old value keeps two copies of the same data to one place from being a race of two values.
        let bits = self.region(slot, spot.store).load(spot.offset, size);
        self.store(slot, site, spot, Value { bits, taint })?;
        let (read, thread) = ((read? as u32 as usize).min(size), &mut self.threads[slot]);
        thread.copies.push(AsyncCopy { to, from: from?, read, site, group: thread.committed });
        Ok(())
    }

    /// Completes all the thread's copies but those of the last few `groups`, or else every one.
    pub(super) fn await_copies(&mut self, slot: Slot, groups: Option<u32>) -> Result<(), Report> {
        let thread = &mut self.threads[slot];
        let is_due = |copy: &AsyncCopy| {
            groups.is_none_or(|groups| copy.group.saturating_add(groups) < thread.committed)
        };
        let due = thread.copies.partition_point(is_due);
        for AsyncCopy { to, from, read, site, .. } in Vec::from_iter(thread.copies.drain(..due)) {
            let (mut value, part) = (Value::default(), if read == to.size { read } else { 1 });
            for at in (0..read).step_by(part) {
                let Value { bits, taint } =
                    self.load_generic(slot, site, from.wrapping_add(at as u64), part)?;
                value.bits |= bits << (8 * at);
                value.taint = Taint::union(
                    value.taint,
                    taint.and_then(|it| it.with_bits(it.bits << (8 * at))),
                );
            }
            let spot = self.resolve(slot, site, to)?;
            self.store(slot, site, spot, value)?;
        }
        Ok(())
    }
}
