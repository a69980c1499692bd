//! C++20's axioms, from [intro.races] and [atomics.order]. Scopes come in at three places: who
//! synchronizes, whom SeqCst orders, and who races.

use super::model::{Candidate, Events};
use super::program::Op;
use super::relation::Relation;

impl Events<'_> {
    /// The races of a `candidate`, or `None` if an axiom rules it out.
    pub fn judge_as_cxx(&self, candidate: &Candidate) -> Option<Relation> {
        let Self { code, sequenced, barrier, in_scope, conflict, .. } = *self;
        let Candidate { reads_from, coherence } = *candidate;
        let (atomic, fences) =
            (self.set(|event| event.is_atomic), self.set(|event| event.is_fence));
        let release = self.set(|event| event.releases).then(fences.then(sequenced).optional());
        let sequence = reads_from.then(self.set(|event| event.writes)).closure().optional();
        let returns = Relation::on(code.len(), |at| code[at].op != Op::StoreAdd);
        let acquire = sequenced.then(fences).optional().then(self.set(|event| event.acquires));
        let observed = atomic.then(sequence).then(reads_from).then(atomic).then(returns);
        let synchronizes = release.then(observed).then(acquire) & in_scope;
        let happens = (sequenced | barrier | synchronizes).closure();
        if !happens.then(coherence.optional()).is_irreflexive() {
            return None;
        }

        let seq_cst = self.set(|event| event.is_seq_cst);
        let (sc_atomic, sc_fences) = (seq_cst & atomic, seq_cst & fences);
        // A thread's arrival at a barrier is a step of its own, as it is for `std::barrier`.
        let between = (sequenced.then(happens) | barrier.then(happens.optional())).then(sequenced);
        let strongly =
            (sequenced | sc_atomic.then(synchronizes).then(sc_atomic) | between).closure();
        let observably = (sc_atomic | sc_fences.then(happens))
            .then(atomic.then(coherence).then(atomic))
            .then(sc_atomic | happens.then(sc_fences));
        if !((seq_cst.then(strongly).then(seq_cst) | observably) & in_scope).is_acyclic() {
            return None;
        }

        let is_safe = atomic.then(in_scope).then(atomic) | happens;
        Some(Relation::of(code.len(), |a, b| {
            conflict.has(a, b) && !is_safe.has(a, b) && !is_safe.has(b, a)
        }))
    }
}
