//! Choosing the write that an atomic access reads, or puts its own write after.

use super::Query;
use super::choices::Choices;
use crate::model::Request;

/// Searches to the oldest usable write are paid for from a credit of this many writes, and this many
/// more for each step. Without a limit, each load of a busy counter could search all its history.
const FIRST_CREDIT: u64 = 1 << 17;
const CREDIT_FOR_A_STEP: u64 = 8;

#[derive(Default)]
pub struct WritePicker {
    /// The indices that the access may use, latest first. It is kept only to reuse its memory.
    usable: Vec<usize>,
    /// How many writes all the searches have visited.
    visited: u64,
}

impl WritePicker {
    /// Returns the index of the write.
    pub fn pick(&mut self, query: Query<'_>, choices: &mut Choices) -> usize {
        let (last, site) = (query.latest(), query.access.site);
        let is_waiting = query.spin.waits_for(query.address);
        let is_stale = choices.may_be_stale(is_waiting);
        let is_cached = choices.caches()
            && matches!(query.request, Request::Load(_))
            && !is_waiting
            && !query.spin_sites.contains(site);
        if !is_stale && !is_cached {
            return last;
        }

        let is_oldest = is_stale && choices.prefers_oldest();
        let mut reach = if last < 8 { 8 } else { choices.reach() };
        if is_oldest || is_cached {
            let credit = FIRST_CREDIT + CREDIT_FOR_A_STEP * u64::from(query.model.now);
            reach += credit.saturating_sub(self.visited) as usize;
        }
        self.usable.clear();
        for index in query.usable().take(reach) {
            self.visited += 1;
            self.usable.extend(index);
        }

        let Query { history, thread, spin, spin_sites, .. } = query;
        let oldest = *self.usable.last().expect("any access may use the latest write");
        if is_cached && oldest < last && history.writes[oldest].readers.include(thread.id) {
            spin.cached_reads += 1;
            if spin.cached_reads % choices.patience() == 0 {
                spin_sites.insert(site);
            }
            return oldest;
        }
        match (is_stale, is_oldest) {
            (false, _) => last,
            (true, true) => oldest,
            (true, false) => self.usable[choices.below(self.usable.len())],
        }
    }
}
