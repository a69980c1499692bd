//! Noticing that the threads of a block or a warp make different numbers of collective calls.
//!
//! This is for Rust source alone, as a compiler copies and merges the calls.
//!
//! Two things are legal by themselves. Threads may reach one barrier through different branches, and
//! so from different places in the source. And a thread that has ended counts as having arrived.
//! But if some threads make one call more than the rest, both happen together: their extra call pairs
//! up with the others' next one, and in the end they wait at a call that the others never make.

use super::Task;
use crate::Site;
use crate::topology::ThreadId;
use core::ptr;

/// One thread's call of a barrier or a warp's collective.
#[derive(Clone, Copy)]
pub struct Call {
    /// Where it is.
    pub site: Site,
    /// The public method or the instruction, and its type of value, such as `sum` and `u32`. The calls
    /// that `device-atomic` makes for itself have none.
    pub name: Option<[&'static str; 2]>,
}

impl Call {
    pub(crate) fn has_name_of(&self, other: &Self) -> bool {
        match (self.name, other.name) {
            (Some(a), Some(b)) => a.into_iter().zip(b).all(|(a, b)| ptr::eq(a, b) || a == b),
            (a, b) => a.is_none() && b.is_none(),
        }
    }
}

/// Two threads whose calls at different places paired up.
pub(crate) type Pair = [(ThreadId, Site); 2];

/// What one block or warp remembers of its collectives.
#[derive(Default)]
pub(crate) struct Pairing {
    /// How many threads made the last call.
    threads: usize,
    /// Set if the last call was made at different places.
    last: Option<Pair>,
    /// Each distinct pair of places so far.
    earlier: Vec<Pair>,
}

impl Pairing {
    /// Notes that `tasks` have all arrived. Returns the calls that paired up wrongly, if this
    /// collective shows that some threads have ended a call short.
    pub fn note<'a>(&mut self, mut tasks: impl Iterator<Item = &'a Task>) -> Result<(), Pair> {
        let place = |task: &Task| (task.thread.id, task.call.site);
        let Some(first) = tasks.next().map(place) else { return Ok(()) };
        let (mut threads, mut pair) = (1, None);
        for other in tasks.map(place) {
            threads += 1;
            if pair.is_none() && first.1 != other.1 {
                pair = Some([first, other]);
            }
        }
        if threads < self.threads {
            let is_here = |pair: &Pair| pair.iter().any(|call| call.1 == first.1);
            self.last.or(self.earlier.iter().copied().find(is_here)).map_or(Ok(()), Err)?;
        }
        let sites = |pair: &Pair| pair.map(|call| call.1);
        let is_new = |new: &Pair| !self.earlier.iter().any(|old| sites(old) == sites(new));
        let new = pair.filter(is_new);
        self.earlier.extend(new);
        (self.threads, self.last) = (threads, pair);
        Ok(())
    }
}
