//! PTX's axioms, from the chapter "Memory Consistency Model" of its ISA.
//!
//! Two things that the chapter leaves open are settled as the simulator settles them. An `atom.cas`
//! that fails only reads, and a thread that has exited has arrived at its block's barrier.
//!
//! One kind of race is left out on purpose, as the manual says: an observed write stands for its
//! thread's earlier atomics on that cell. That changes no allowed outcome.

use super::model::{Candidate, Events};
use super::program::Op;
use super::relation::Relation;

impl Events<'_> {
    /// Each order of a `candidate`'s `fence.sc` that the axioms allow, and its races.
    pub fn judge_as_ptx(&self, candidate: &Candidate) -> Vec<[Relation; 2]> {
        let Self { code, sequenced, barrier, in_scope, conflict, .. } = *self;
        let Candidate { reads_from, coherence } = *candidate;
        let len = code.len();
        let strong = self.set(|event| event.is_atomic || event.is_fence);
        let morally_strong = strong.then(in_scope).then(strong) | sequenced | sequenced.inverse();
        let (writes, fences) = (self.set(|event| event.writes), self.set(|event| event.is_fence));
        // A `red` passes a value on to later reads, and is no read itself.
        let reads = Relation::on(len, |at| self.events[at].reads && code[at].op != Op::StoreAdd);
        let accesses = self.set(|event| event.reads || event.writes);
        let same_cell = Relation::of(len, |a, b| code[a].cell == code[b].cell);
        let in_order = accesses.then(sequenced & same_cell).then(accesses);

        // Sequential consistency per location. Two reads are ordered only through a write.
        let communication = reads_from | (coherence & conflict).then(writes);
        if !(communication & morally_strong | in_order).is_acyclic() {
            return Vec::new();
        }

        // A pattern relates its first operation to its last.
        let observation = (reads_from & morally_strong).closure().then(reads);
        let release = (writes.then(in_order.optional()) | fences.then(sequenced)).then(strong);
        let release = self.set(|event| event.releases).then(release);
        let acquire = strong.then(in_order.optional().then(reads) | sequenced.then(fences));
        let acquire = acquire.then(self.set(|event| event.acquires));
        let synchronizes = release.then(observation).then(acquire) & morally_strong | barrier;

        let is_sc = |&at: &usize| self.events[at].is_fence && self.events[at].is_seq_cst;
        let orders = total_orders(&Vec::from_iter((0..len).filter(is_sc))).into_iter();
        let judge = |order: Relation| {
            let base = (sequenced | synchronizes | order & morally_strong).closure();
            let causality = base | observation.then(base);
            // These are the axioms Fence-SC, Coherence and Causality. Every candidate has Atomicity.
            let is_allowed = base.is_irreflexive()
                && causality.then(reads_from | coherence.then(writes)).is_irreflexive();
            let ordered = causality | strong.then(in_order).then(observation).then(base);
            let is_safe = morally_strong | ordered | ordered.inverse();
            let races = Relation::of(len, |a, b| conflict.has(a, b) && !is_safe.has(a, b));
            is_allowed.then_some([order & morally_strong, races])
        };
        orders.filter_map(judge).collect()
    }
}

fn total_orders(members: &[usize]) -> Vec<Relation> {
    if members.is_empty() {
        return vec![Relation::default()];
    }
    let starting_with = |&first: &usize| {
        let rest: Vec<_> = members.iter().copied().filter(|&other| other != first).collect();
        total_orders(&rest).into_iter().map(move |mut order| {
            rest.iter().for_each(|&later| order.add(first, later));
            order
        })
    };
    members.iter().flat_map(starting_with).collect()
}
