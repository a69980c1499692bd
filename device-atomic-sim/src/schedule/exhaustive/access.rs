//! The options of an atomic access.

use super::rivals::Subject;
use super::seq_cst::Candidate;
use super::waits::Poll;
use super::{Exhaustive, Obstacle};
use crate::grid::Slot;
use crate::model::{Access, Effect, History, Request, Rules, Time};
use crate::schedule::{Pick, Query};

impl Exhaustive {
    /// Chooses the write that an access uses, or postpones the access.
    pub(super) fn access(&mut self, slot: Slot, query: &Query<'_>) -> Pick {
        let Query { request, cell: (address, size), .. } = *query;
        let subject = Subject::Cell(address, size);
        if !matches!(request, Request::Load(_)) {
            // An update takes the write that it reads from any other. So an attempt to write is its
            // rival, even if the attempt then fails.
            self.find_rivals(slot, subject, true);
        }
        if self.order.is_full() {
            return self.give_up(Obstacle::TooManySeqCst, query);
        }
        let options = self.options(slot, query);
        let taken = match request {
            // A store can go before writes that ran earlier, so it never needs to be postponed.
            Request::Store(..) if options.len() == 1 => Some(0),
            Request::Store(..) => self.path.get().choose(options.len()),
            _ => self.decide(slot, subject, options.len(), query.access.epoch.time),
        };
        let Some(taken) = taken else { return Pick::Later };
        if self.path.get().depth >= super::MAX_CHOICES {
            return self.give_up(Obstacle::TooManyChoices, query);
        }
        if !options.contains(&Pick::Write(query.latest())) {
            // Rivals are sure to show up only in the runs in which the access uses the latest write.
            let mut path = self.path.get();
            let depth = path.depth - 1;
            path.allow_postponing(depth);
        }
        self.commit(slot, query, options[taken]);
        options[taken]
    }

    fn give_up(&mut self, obstacle: Obstacle, query: &Query<'_>) -> Pick {
        self.obstacle = Some((obstacle, query.access.site));
        self.run_freely();
        Pick::Write(query.latest())
    }

    /// The latest write comes first.
    fn options(&self, slot: Slot, query: &Query<'_>) -> Vec<Pick> {
        let (thread, history) = (&self.threads[slot], query.history);
        let is_new =
            |&index: &usize| thread.since.is_none_or(|time| is_newer(history, index, time));
        // Going before an update that this thread does not depend on is the same as postponing it.
        let is_distinct = |&index: &usize| {
            let later = history.writes.range(index + 1..).filter_map(|write| write.by);
            let mut steps = later.filter_map(|by| self.writes.get(&by.epoch.time));
            history.has_room_after(index)
                || !query.request.order_and_writes(history.writes[index].value).1
                || steps.any(|&(step, _)| thread.past.includes(step))
        };
        let writes = query.usable().flatten().filter(is_new).filter(is_distinct);
        let mut options: Vec<_> = writes.map(Pick::Write).collect();
        // Inside one of the library's own loops, a spurious failure only repeats the round.
        if let Request::Exchange { current, failure, weak: true, .. } = query.request {
            if !thread.has_failed_spuriously && query.access.within.is_none() {
                let reads = query.usable_by(Request::Load(failure)).flatten().filter(is_new);
                let equal = reads.filter(|&index| history.writes[index].value == current);
                options.extend(equal.map(Pick::Spurious));
            }
        }
        if self.rules == Rules::Cxx {
            options.retain(|&pick| {
                self.order.allows(&candidate(query, pick).0, &query.model.topology)
            });
        }
        options
    }

    /// Records the access that the engine is about to make.
    fn commit(&mut self, slot: Slot, query: &Query<'_>, pick: Pick) {
        let (candidate, new) = candidate(query, pick);
        let Candidate { access, address, history, index, .. } = candidate;
        if self.rules == Rules::Cxx {
            self.order.add_access(&candidate, &query.model.topology);
        }
        let (subject, found) = (Subject::Cell(address, query.cell.1), &history.writes[index]);
        let step = match access.kind.reads() {
            true => self.take(slot, subject, new.is_some()),
            false => self.stamp(slot),
        };
        let (thread, is_spurious) = (&mut self.threads[slot], matches!(pick, Pick::Spurious(_)));
        thread.has_failed_spuriously |= is_spurious;
        if new.is_none_or(|new| new == found.value) {
            thread.round.note_poll(Poll { address, value: found.value, is_spurious });
        }
        let source = found.by.filter(|_| access.kind.reads());
        if let Some((_, past)) = source.and_then(|by| self.writes.get(&by.epoch.time)) {
            thread.past.join(past);
        }
        let latest = new.and_then(|new| history.final_value(index, new));
        self.latest.insert(address, latest.unwrap_or(history.latest().value));
        if new.is_some() {
            self.writes.insert(access.epoch.time, (step, thread.past.clone()));
            self.find_rivals(slot, subject, false);
            self.wake(subject, step);
        }
    }
}

/// The access that `pick` makes of `query`, and the value that it writes.
fn candidate<'a>(query: &Query<'a>, pick: Pick) -> (Candidate<'a>, Option<u128>) {
    let Query { history, thread, cell: (address, _), .. } = *query;
    let (index, request) = pick.of(query.request).expect("no option postpones the access");
    let Effect { kind, order, new } = request.effect(history.writes[index].value);
    let access = Access { kind, order, ..*query.access };
    (Candidate { access, thread, address, history, index }, new)
}

/// Whether the write at `index` got its value after `time`. A pending update gets a new value when
/// another goes before it.
fn is_newer(history: &History, index: usize, time: Time) -> bool {
    for write in history.writes.range(..=index).rev() {
        match write.by {
            Some(by) if by.epoch.time > time => return true,
            Some(by) if by.kind.reads() => {}
            _ => break,
        }
    }
    false
}
